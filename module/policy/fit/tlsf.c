// SPDX-License-Identifier: GPL-2.0
/*
 * Two-level segregated fit (Masmano and others, 2004): a good fit in constant time.
 *
 *   bin   1    2    3   ..  48         the bins of bins.h
 *         |         |       |
 *        list      list    list        each unsorted, with its newest hole first
 *
 * A search looks only at the first hole of each list, from the request's own bin up.
 * The top of the arena comes last. The published algorithm skips the request's own
 * bin, and so can refuse the very block that was just freed. Trying it costs one step.
 *
 * Invariant: every hole in a higher bin than the request's is large enough. So, unless
 * alignment gets in the way, the search ends at the second bin that it tries, with a
 * hole that is within one bin (6%) of the best.
 *
 * Cost: alloc and free take O(1). Only a request that would otherwise be refused
 * goes through whole lists. Bins know nothing of addresses, so a request with
 * constraints goes to the index in landmarks.h instead, and takes O(log n).
 */
#include "policy/core/direct.h"
#include "tlsf.h"

/* How many holes of a list may be looked at without letting interrupts in. */
#define HOLES_AT_ONCE 256
/* How many holes a constrained request tries, before it looks for one that is sure to do. */
#define CLOSE_FITS 8

static __always_inline struct fit_extent *first_in_bin(struct fit_bins *bins, unsigned int bin)
{
	return hlist_entry(bins->bin[bin].list.first, struct fit_extent, in_bin);
}

static struct fit_extent *search_by_address(struct fit *fit, u64 size, u64 align)
{
	const struct kheap_constraints anywhere = { .high = fit_arena(fit)->size };
	struct fit_query query = { size, align, &anywhere, .misses_left = U64_MAX };

	return kheap_landmarks_search(fit, &query, size);
}

/*
 * Try every hole that may be large enough. If another caller changes the lists during a pause,
 * a hole could slip past from one to another. It cannot slip past a search by address.
 */
static noinline struct fit_extent *search_whole_lists(struct fit *fit, u64 size, u64 align)
{
	struct fit_bins *bins = bins_of(fit);
	unsigned int bin = bin_for(bins, size), tried = 0;
	struct fit_extent *hole;

	for (; (bin = bins_next(bins, bin)) != BIN_NONE; bin++) {
		hlist_for_each_entry(hole, &bins->bin[bin].list, in_bin) {
			if (fit_consider(fit, hole, size, align))
				return hole;
			if (++tried % HOLES_AT_ONCE == 0 && !kheap_fit_pause(fit))
				return search_by_address(fit, size, align);
		}
	}
	return NULL;
}

static __always_inline struct fit_extent *search_first_holes(struct fit *fit, u64 size, u64 align)
{
	struct fit_bins *bins = bins_of(fit);
	unsigned int bin = bin_for(bins, size);

	for (; (bin = bins_next(bins, bin)) != BIN_NONE; bin++) {
		struct fit_extent *hole = first_in_bin(bins, bin);

		if (fit_consider(fit, hole, size, align))
			return hole;
	}
	return fit_try_top(fit, size, align);
}

__always_inline struct fit_extent *kheap_tlsf_search(struct fit *fit, u64 size, u64 align)
{
	return search_first_holes(fit, size, align) ?: search_whole_lists(fit, size, align);
}

/* Take the lowest hole that has a place, or the highest. After a few misses, prefer large ones. */
static __always_inline struct fit_extent *search_constrained(struct fit *fit,
							     struct fit_query *query)
{
	struct fit_extent *hole;
	u64 slack;

	query->misses_left = CLOSE_FITS;
	hole = kheap_landmarks_search(fit, query, query->size);
	if (likely(hole) || query->misses_left)
		return hole;
	/* A block moves by less than this to be aligned, and to avoid a boundary. */
	slack = min(query->align + (query->where->boundary ? query->size : 0), KHEAP_SIZE_MAX);
	query->misses_left = U64_MAX;
	return kheap_landmarks_search(fit, query, query->size + slack) ?:
	       kheap_landmarks_search(fit, query, query->size);
}

static __always_inline void add_to_bin(struct fit_bins *bins, struct fit_extent *hole,
				       unsigned int bin)
{
	hole->bin = bin;
	bins_mark(bins, bin);
	hlist_add_head(&hole->in_bin, &bins->bin[bin].list);
}

static __always_inline void insert(struct fit *fit, struct fit_extent *hole)
{
	add_to_bin(bins_of(fit), hole, bin_for(bins_of(fit), hole->size));
}

static __always_inline void remove(struct fit *fit, struct fit_extent *hole)
{
	struct fit_bins *bins = bins_of(fit);

	__hlist_del(&hole->in_bin);
	if (hlist_empty(&bins->bin[hole->bin].list))
		bins_unmark(bins, hole->bin);
}

/* A hole whose size has changed moves only if it now belongs in another bin. */
static __always_inline void resized(struct fit *fit, struct fit_extent *hole)
{
	unsigned int bin = bin_for(bins_of(fit), hole->size);

	if (bin != hole->bin) {
		remove(fit, hole);
		add_to_bin(bins_of(fit), hole, bin);
	}
}

static u64 largest(struct fit *fit, const struct kheap_holes *how)
{
	struct fit_bins *bins = bins_of(fit);
	unsigned int bin = bins_last(bins), seen = 0;
	struct fit_extent *hole;
	u64 size = 0;

	if (bin == BIN_NONE)
		return 0;
	if (how->rough || bin_has_one_size(bins, bin))
		return first_in_bin(bins, bin)->size;
	hlist_for_each_entry(hole, &bins->bin[bin].list, in_bin) {
		size = max(size, hole->size);
		kheap_yield_if_asked(fit_arena(fit));
		/* If the holes change, any answer is out of date, and this one is within a bin. */
		if (how->may_pause && ++seen % HOLES_AT_ONCE == 0 && !kheap_fit_pause(fit))
			break;
	}
	return size;
}

static int check(struct fit *fit, u64 *count, struct kheap_why *why)
{
	struct fit_bins *bins = bins_of(fit);
	struct fit_extent *hole;
	int err = 0;

	for (unsigned int bin = 0; bin < kheap_bins_count(bins) && !err; bin++) {
		err = kheap_bins_check_mark(bins, bin, hlist_empty(&bins->bin[bin].list), why);
		hlist_for_each_entry(hole, &bins->bin[bin].list, in_bin) {
			err = err ?: kheap_bins_check_hole(bins, bin, hole, why);
			(*count)++;
		}
	}
	return err;
}

const struct fit_index kheap_tlsf_index = {
	.insert = insert,
	.remove = remove,
	.shrunk = resized,
	.grown = resized,
	.largest = largest,
	.check = check,
	.record_size = FIT_SHORT_RECORD,
};

__always_inline int kheap_tlsf_place(struct fit *fit, struct fit_extent *hole, u64 size,
				     struct kheap_request *request)
{
	return fit_place(fit, hole, size, request, &kheap_tlsf_index);
}

static int tlsf_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	u64 size = kheap_round(arena, request->size);
	struct fit_extent *hole = kheap_tlsf_search(fit, size, request->align);

	return hole ? kheap_tlsf_place(fit, hole, size, request) : -ENOSPC;
}

int kheap_tlsf_place_constrained(struct kheap_arena *arena, struct kheap_request *request,
				 const struct kheap_constraints *where)
{
	struct fit_query query = fit_query_for(arena, request, where);
	struct fit *fit = kheap_state(arena);

	return fit_place_constrained(fit, search_constrained(fit, &query), &query, request,
				     &kheap_tlsf_index);
}

static int tlsf_alloc_constrained(struct kheap_arena *arena, struct kheap_request *request,
				  const struct kheap_constraints *where)
{
	/* Every block of a fit is exact, so that constraint alone changes nothing. */
	if (where->exact && kheap_constraints_needed(arena, where) == KHEAP_TAKES_EXACT)
		return tlsf_alloc(arena, request);
	return kheap_tlsf_place_constrained(arena, request, where);
}

__always_inline int kheap_tlsf_free(struct kheap_arena *arena, struct kheap_request *request)
{
	return fit_free(kheap_state(arena), request, &kheap_tlsf_index);
}

static int tlsf_init(struct kheap_arena *arena, struct kheap_why *why)
{
	return kheap_bins_init(arena, &kheap_tlsf_index, BIN_STEP_BITS);
}

/* If this refuses, the heap goes on with tlsf_alloc(). */
static __always_inline int alloc_without_pausing(struct kheap_arena *arena,
						 struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	u64 size = kheap_round(arena, request->size);
	struct fit_extent *hole = search_first_holes(fit, size, request->align);

	return hole ? kheap_tlsf_place(fit, hole, size, request) : -ENOSPC;
}

DEFINE_DIRECT_OPS(direct, alloc_without_pausing, kheap_tlsf_free);

const struct kheap_policy kheap_tlsf_policy = {
	.name = "tlsf",
	.summary = "two-level segregated fit: a hole of about the best size, in constant time",
	.flags = KHEAP_POLICY_GENERAL,
	.state_size = sizeof(struct fit_bins),
	.init = tlsf_init,
	.destroy = kheap_bins_destroy,
	.alloc = tlsf_alloc,
	.alloc_constrained = tlsf_alloc_constrained,
	.free = kheap_tlsf_free,
	.direct = &direct,
	.last_search = tlsf_alloc,
	KHEAP_FIT_COMMON_OPS,
};
