/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holes filed by size, with a two-level bitmap of the bins that are not empty.
 *
 *   granules   1 2 .. 31 | 32 34 .. 62 | 64 68 .. 124 | 128 136 ..
 *   bin        1 2 .. 31 | 32 33 .. 47 | 48 49 .. 63  | 64  65  ..
 *
 * Small sizes have a bin each; above them, each doubling is cut into 16 bins.
 * Finding the first bin in use at or above a given one takes two bit scans.
 */
#ifndef _KHEAP_FIT_BINS_H
#define _KHEAP_FIT_BINS_H

#include <linux/bitops.h>
#include <linux/limits.h>
#include <linux/log2.h>

#include "fit.h"

/* A doubling has at most 2^4 bins. With fewer, the table is smaller and the fit is coarser. */
#define BIN_STEP_BITS	4
#define BIN_NONE	UINT_MAX
/* There are at most 64 doublings of 16 bins, so their bitmap needs 16 words of 64 bits. */
#define BIN_WORDS	BIT(BIN_STEP_BITS)

/* The policy chooses how the holes in a bin are kept. */
union bin {
	struct hlist_head list;
	struct rb_root tree;
};

struct fit_bins {
	struct fit fit;
	union bin *bin;
	/* Each doubling of size has 2^step_bits bins. */
	unsigned int step_bits;
	/* A bit for each word of @in_use that is not 0. */
	u64 words_in_use;
	/* A bit for each bin that has a hole. */
	u64 in_use[BIN_WORDS];
};

int kheap_bins_init(struct kheap_arena *arena, const struct fit_index *index,
		    unsigned int step_bits);
void kheap_bins_destroy(struct kheap_arena *arena);
unsigned int kheap_bins_count(struct fit_bins *bins);
int kheap_bins_check_mark(struct fit_bins *bins, unsigned int bin, bool empty,
			  struct kheap_why *why);
int kheap_bins_check_hole(struct fit_bins *bins, unsigned int bin, const struct fit_extent *hole,
			  struct kheap_why *why);

static __always_inline struct fit_bins *bins_of(struct fit *fit)
{
	return container_of(fit, struct fit_bins, fit);
}

/* The highest bit of the size gives the doubling, and the next few give the bin within it. */
static __always_inline unsigned int bin_for(struct fit_bins *bins, u64 size)
{
	u64 granules = size >> fit_arena(&bins->fit)->granule_shift;
	unsigned int shift = ilog2((granules >> bins->step_bits) | 1);

	return (shift << bins->step_bits) + (granules >> shift);
}

static __always_inline bool bin_has_one_size(const struct fit_bins *bins, unsigned int bin)
{
	return bin < 2U << bins->step_bits;
}

static __always_inline void bins_mark(struct fit_bins *bins, unsigned int bin)
{
	bins->in_use[bin / 64] |= BIT_ULL(bin % 64);
	bins->words_in_use |= BIT_ULL(bin / 64);
}

static __always_inline void bins_unmark(struct fit_bins *bins, unsigned int bin)
{
	bins->in_use[bin / 64] &= ~BIT_ULL(bin % 64);
	/* The word's own bit goes if the word is now 0. A branch here would be hard to predict. */
	bins->words_in_use &= ~((u64)!bins->in_use[bin / 64] << (bin / 64));
}

/* The first bin in use from @bin up, or BIN_NONE. */
static __always_inline unsigned int bins_next(const struct fit_bins *bins, unsigned int bin)
{
	u64 bits = bins->in_use[bin / 64] >> (bin % 64);
	unsigned int word;

	if (bits)
		return bin + __ffs64(bits);
	/* Nothing is left in this word, so look among the words after it. */
	bits = bins->words_in_use & (~1ULL << (bin / 64));
	if (!bits)
		return BIN_NONE;
	word = __ffs64(bits);
	return word * 64 + __ffs64(bins->in_use[word]);
}

/* The highest bin in use, or BIN_NONE. */
static __always_inline unsigned int bins_last(const struct fit_bins *bins)
{
	unsigned int word;

	if (!bins->words_in_use)
		return BIN_NONE;
	word = ilog2(bins->words_in_use);
	return word * 64 + ilog2(bins->in_use[word]);
}

#endif /* _KHEAP_FIT_BINS_H */
