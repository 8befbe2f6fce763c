/* SPDX-License-Identifier: GPL-2.0 */
/* The statistics that change with every block. A heap has one, and so has each CPU's cache. */
#ifndef _KHEAP_TALLY_H
#define _KHEAP_TALLY_H

#include <kheap/policy.h>

/* Signed, since one CPU may free what another allocated. */
struct kheap_tally {
	s64 requested;
	s64 peak;
	s64 granted;
	u64 high_water;
	u64 allocs;
	u64 frees;
};

static __always_inline void tally_add(struct kheap_tally *tally, const struct kheap_request *block,
				      u64 end)
{
	tally->requested += block->size;
	tally->granted += block->granted;
	tally->peak = max(tally->peak, tally->requested);
	tally->high_water = max(tally->high_water, end);
}

static __always_inline void tally_subtract(struct kheap_tally *tally,
					   const struct kheap_request *block)
{
	tally->requested -= block->size;
	tally->granted -= block->granted;
}

/* Move @part's bytes into @whole, whose peak is exact if no other part has any. */
static __always_inline void tally_fold_peak(struct kheap_tally *whole, struct kheap_tally *part)
{
	whole->peak = max(whole->peak, whole->requested + part->peak);
	whole->requested += part->requested;
	part->requested = 0;
	part->peak = 0;
}

#endif /* _KHEAP_TALLY_H */
