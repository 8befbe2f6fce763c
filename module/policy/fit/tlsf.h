/* SPDX-License-Identifier: GPL-2.0 */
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
 *
 * This is the index and the search, which zones uses too. The state is struct fit_bins.
 */
#ifndef _KHEAP_TLSF_H
#define _KHEAP_TLSF_H

#include "bins.h"

u64 kheap_tlsf_largest(struct fit *fit, bool rough);
int kheap_tlsf_check(struct fit *fit, u64 *count, struct kheap_why *why);
struct fit_block *kheap_tlsf_last_resort(struct fit *fit, u64 size, u64 align);

static __always_inline struct fit_block *tlsf_head(struct fit_bins *bins, unsigned int bin)
{
	return hlist_entry(bins->bin[bin].list.first, struct fit_block, in_bin);
}

static __always_inline void tlsf_file(struct fit_bins *bins, struct fit_block *hole,
				      unsigned int bin)
{
	hole->bin = bin;
	bins_mark(bins, bin);
	hlist_add_head(&hole->in_bin, &bins->bin[bin].list);
}

static __always_inline void tlsf_insert(struct fit *fit, struct fit_block *hole)
{
	tlsf_file(bins_of(fit), hole, bin_of(bins_of(fit), hole->size));
}

static __always_inline void tlsf_remove(struct fit *fit, struct fit_block *hole)
{
	struct fit_bins *bins = bins_of(fit);

	__hlist_del(&hole->in_bin);
	if (hlist_empty(&bins->bin[hole->bin].list))
		bins_unmark(bins, hole->bin);
}

static __always_inline void tlsf_refile(struct fit *fit, struct fit_block *hole)
{
	unsigned int bin = bin_of(bins_of(fit), hole->size);

	if (bin == hole->bin)
		return;
	tlsf_remove(fit, hole);
	tlsf_file(bins_of(fit), hole, bin);
}

static const struct fit_index tlsf_index __maybe_unused = {
	.insert = tlsf_insert,
	.remove = tlsf_remove,
	.shrunk = tlsf_refile,
	.grown = tlsf_refile,
	.largest = kheap_tlsf_largest,
	.check = kheap_tlsf_check,
	.record_size = FIT_SHORT_RECORD,
};

static __always_inline struct fit_block *tlsf_find(struct fit *fit, u64 size, u64 align)
{
	struct fit_bins *bins = bins_of(fit);
	unsigned int bin = bin_of(bins, size);

	for (; (bin = bins_next(bins, bin)) != BIN_NONE; bin++) {
		struct fit_block *hole = tlsf_head(bins, bin);

		if (fit_consider(fit, hole, size, align))
			return hole;
	}
	return fit_consider_top(fit, size, align) ?: kheap_tlsf_last_resort(fit, size, align);
}

#endif /* _KHEAP_TLSF_H */
