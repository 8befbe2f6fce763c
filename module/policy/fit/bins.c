// SPDX-License-Identifier: GPL-2.0
/* Making, freeing and checking the table of bins in bins.h. */
#include "bins.h"

unsigned int kheap_bins_count(struct fit_bins *bins)
{
	return bin_for(bins, fit_arena(&bins->fit)->size) + 1;
}

static size_t table_bytes(struct fit_bins *bins)
{
	return kheap_bins_count(bins) * sizeof(union bin);
}

int kheap_bins_init(struct kheap_arena *arena, const struct fit_index *index,
		    unsigned int step_bits)
{
	struct fit_bins *bins = kheap_state(arena);

	bins->step_bits = step_bits;
	bins->bin = kheap_bookkeeping_alloc(arena, table_bytes(bins));
	return bins->bin ? kheap_fit_init(arena, index) : -ENOMEM;
}

/* This also serves a heap whose table was never made. */
void kheap_bins_destroy(struct kheap_arena *arena)
{
	struct fit_bins *bins = kheap_state(arena);

	kheap_bookkeeping_free(arena, bins->bin, table_bytes(bins));
	kheap_fit_destroy(arena);
}

int kheap_bins_check_mark(struct fit_bins *bins, unsigned int bin, bool empty,
			  struct kheap_why *why)
{
	bool word_marked = bins->words_in_use & BIT_ULL(bin / 64);

	if ((bins_next(bins, bin) == bin) == empty || word_marked != !!bins->in_use[bin / 64])
		return kheap_broken(why, "the bitmap is wrong about bin %u", bin);
	return 0;
}

int kheap_bins_check_hole(struct fit_bins *bins, unsigned int bin, const struct fit_extent *hole,
			  struct kheap_why *why)
{
	if (!fit_is_hole(hole) || hole->bin != bin || bin_for(bins, hole->size) != bin)
		return kheap_broken(why, "the record at %llu does not belong in bin %u",
				    hole->offset, bin);
	kheap_yield(fit_arena(&bins->fit));
	return 0;
}
