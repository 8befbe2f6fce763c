// SPDX-License-Identifier: GPL-2.0
/*
 * Two-level segregated fit (Masmano and others, 2004): a good fit in constant time.
 *
 *   bin   1    2    3   ..  48
 *         |         |       |
 *        list      list    list        unsorted, newest first
 *
 * A search looks only at the head of each list, from the request's own bin up.
 * The head of any higher bin fits, unless alignment gets in the way, so the hole
 * taken is within one bin (6%) of the best. The top of the arena comes last.
 *
 * The published algorithm skips the request's own bin, and so can refuse the very
 * block that was just freed. Trying that bin's head costs one step.
 */
#include "arena.h"
#include "tlsf.h"

/* Before it refuses, a search looks past the heads, at this many holes. */
#define LAST_RESORT_STEPS 32

static __always_inline struct fit_block *head_of(struct fit_bins *bins, unsigned int bin)
{
	return hlist_entry(bins->bin[bin].list.first, struct fit_block, in_bin);
}

static __always_inline void insert(struct fit *fit, struct fit_block *hole)
{
	struct fit_bins *bins = bins_of(fit);
	unsigned int bin = bin_of(bins, hole->size);

	hole->bin = bin;
	bins_mark(bins, bin);
	hlist_add_head(&hole->in_bin, &bins->bin[bin].list);
}

static __always_inline void remove(struct fit *fit, struct fit_block *hole)
{
	struct fit_bins *bins = bins_of(fit);

	__hlist_del(&hole->in_bin);
	if (hlist_empty(&bins->bin[hole->bin].list))
		bins_unmark(bins, hole->bin);
}

static __always_inline void refile(struct fit *fit, struct fit_block *hole)
{
	if (bin_of(bins_of(fit), hole->size) == hole->bin)
		return;
	remove(fit, hole);
	insert(fit, hole);
}

static u64 largest(struct fit *fit)
{
	unsigned int bin = bins_last(bins_of(fit));
	struct fit_block *hole;
	u64 size = 0;

	if (bin == BIN_NONE)
		return 0;
	if (bin_is_exact(bins_of(fit), bin))
		return head_of(bins_of(fit), bin)->size;
	hlist_for_each_entry(hole, &bins_of(fit)->bin[bin].list, in_bin)
		size = max(size, hole->size);
	return size;
}

static int check(struct fit *fit, u64 *count, struct kheap_why *why)
{
	struct fit_bins *bins = bins_of(fit);
	struct fit_block *hole;
	int err = 0;

	for (unsigned int bin = 0; bin < kheap_bins_count(bins_of(fit)) && !err; bin++) {
		err = kheap_bins_check_mark(bins, bin, hlist_empty(&bins->bin[bin].list), why);
		hlist_for_each_entry(hole, &bins->bin[bin].list, in_bin) {
			err = err ?: kheap_bins_check_hole(bins, bin, hole, why);
			(*count)++;
		}
	}
	return err;
}

static const struct fit_index tlsf_index = {
	.insert = insert,
	.remove = remove,
	.shrunk = refile,
	.grown = refile,
	.largest = largest,
	.check = check,
	.record_size = FIT_SHORT_RECORD,
};

static noinline struct fit_block *find_last_resort(struct fit *fit, u64 size, u64 align)
{
	struct fit_bins *bins = bins_of(fit);
	unsigned int bin = bin_of(bins, size), steps = 0;
	struct fit_block *hole;

	for (; (bin = bins_next(bins, bin)) != BIN_NONE; bin++) {
		hlist_for_each_entry(hole, &bins->bin[bin].list, in_bin) {
			if (steps++ == LAST_RESORT_STEPS)
				return NULL;
			if (fit_consider(fit, hole, size, align))
				return hole;
		}
	}
	return NULL;
}

static __always_inline struct fit_block *find_good(struct fit *fit, u64 size, u64 align)
{
	struct fit_bins *bins = bins_of(fit);
	unsigned int bin = bin_of(bins, size);

	for (; (bin = bins_next(bins, bin)) != BIN_NONE; bin++)
		if (fit_consider(fit, head_of(bins, bin), size, align))
			return head_of(bins, bin);
	return fit_consider_top(fit, size, align) ?: find_last_resort(fit, size, align);
}

struct fit_block *kheap_tlsf_find(struct fit *fit, u64 size, u64 align)
{
	return align ? find_good(fit, size, align) : find_good(fit, size, 0);
}

int kheap_tlsf_place(struct kheap_arena *arena, struct fit_block *hole,
		     struct kheap_request *request)
{
	return fit_place(kheap_state(arena), hole, kheap_round(arena, request->size), request->align,
			 request, &tlsf_index);
}

static int tlsf_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	u64 size = kheap_round(arena, request->size), align = request->align;

	return fit_place(fit, find_good(fit, size, align), size, align, request, &tlsf_index);
}

int kheap_tlsf_free(struct kheap_arena *arena, struct kheap_request *request)
{
	return fit_free(kheap_state(arena), request, &tlsf_index);
}

int kheap_tlsf_init(struct kheap_arena *arena, unsigned int step_bits)
{
	return kheap_bins_init(arena, &tlsf_index, step_bits);
}

static int tlsf_init(struct kheap_arena *arena, struct kheap_why *why)
{
	return kheap_tlsf_init(arena, BIN_STEP_BITS);
}

const struct kheap_policy kheap_tlsf_policy = {
	.name = "tlsf",
	.summary = "two-level segregated fit: a hole of about the best size, in constant time",
	.flags = KHEAP_POLICY_GENERAL,
	.state_size = sizeof(struct fit_bins),
	.init = tlsf_init,
	.destroy = kheap_bins_destroy,
	.alloc = tlsf_alloc,
	.free = kheap_tlsf_free,
	KHEAP_FIT_COMMON_OPS,
};
