// SPDX-License-Identifier: GPL-2.0
/* The tlsf policy, and the parts of tlsf.h that are off the fast path. */
#include "policy/core/arena.h"
#include "tlsf.h"

u64 kheap_tlsf_largest(struct fit *fit, bool rough)
{
	unsigned int bin = bins_last(bins_of(fit));
	struct fit_block *hole;
	u64 size = 0;

	if (bin == BIN_NONE)
		return 0;
	if (rough || bin_is_exact(bins_of(fit), bin))
		return tlsf_head(bins_of(fit), bin)->size;
	hlist_for_each_entry(hole, &bins_of(fit)->bin[bin].list, in_bin) {
		size = max(size, hole->size);
		kheap_yield_if_asked(fit_arena(fit));
	}
	return size;
}

int kheap_tlsf_check(struct fit *fit, u64 *count, struct kheap_why *why)
{
	struct fit_bins *bins = bins_of(fit);
	struct fit_block *hole;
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

/* No bin's head fits, and nor does the top. Before refusing, try every hole that could. */
struct fit_block *kheap_tlsf_last_resort(struct fit *fit, u64 size, u64 align)
{
	struct fit_bins *bins = bins_of(fit);
	unsigned int bin = bin_of(bins, size);
	struct fit_block *hole;

	for (; (bin = bins_next(bins, bin)) != BIN_NONE; bin++) {
		hlist_for_each_entry(hole, &bins->bin[bin].list, in_bin) {
			if (fit_consider(fit, hole, size, align))
				return hole;
			kheap_yield_if_asked(fit_arena(fit));
		}
	}
	return NULL;
}

static int tlsf_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	u64 size = kheap_round(arena, request->size), align = request->align;

	return fit_place(fit, tlsf_find(fit, size, align), size, align, request, &tlsf_index);
}

static int tlsf_free(struct kheap_arena *arena, struct kheap_request *request)
{
	return fit_free(kheap_state(arena), request, &tlsf_index);
}

static int tlsf_init(struct kheap_arena *arena, struct kheap_why *why)
{
	return kheap_bins_init(arena, &tlsf_index, BIN_STEP_BITS);
}

const struct kheap_policy kheap_tlsf_policy = {
	.name = "tlsf",
	.summary = "two-level segregated fit: a hole of about the best size, in constant time",
	.flags = KHEAP_POLICY_GENERAL,
	.state_size = sizeof(struct fit_bins),
	.init = tlsf_init,
	.destroy = kheap_bins_destroy,
	.alloc = tlsf_alloc,
	.free = tlsf_free,
	KHEAP_FIT_COMMON_OPS,
};
