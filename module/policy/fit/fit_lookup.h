/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Used blocks by offset: a hash table that grows a segment at a time.
 *
 *   directory   0   1   2   3        Entry 3 shares entry 1's segment until
 *               |   |   |   |        its turn comes to split.
 *               A   B   C   B
 *
 * This is linear hashing. No insertion rehashes more than one segment, which
 * matters under a spinlock, and removal never allocates. The kernel's rhashtable
 * resizes from a workqueue and locks each bucket, at several times the cost.
 */
#ifndef _KHEAP_FIT_LOOKUP_H
#define _KHEAP_FIT_LOOKUP_H

#include <linux/hash.h>
#include <linux/swab.h>
#include <kheap/policy.h>

#include "fit_block.h"

#define LOOKUP_SEGMENT_BITS	6
#define LOOKUP_SEGMENT_BUCKETS	BIT(LOOKUP_SEGMENT_BITS)

struct lookup_segment {
	struct fit_block *bucket[LOOKUP_SEGMENT_BUCKETS];
};

struct fit_lookup {
	struct lookup_segment **directory;
	/* The directory's length, less one. */
	u32 mask;
	u32 segments;
	/* How many more blocks fit before it should grow. */
	long room;
	/* Mixed into each offset. */
	u64 key;
};

int kheap_lookup_init(struct kheap_arena *arena, struct fit_lookup *lookup);
void kheap_lookup_destroy(struct kheap_arena *arena, struct fit_lookup *lookup);
__cold int kheap_lookup_grow(struct kheap_arena *arena, struct fit_lookup *lookup);
u64 kheap_lookup_count(const struct fit_lookup *lookup);

static __always_inline struct fit_block **fit_lookup_bucket(const struct fit_lookup *lookup,
							    u64 offset)
{
	u64 hash = (offset ^ lookup->key) * GOLDEN_RATIO_64;

	/*
	 * Only the product's highest bits depend on all of the offset. They give the bucket
	 * and then, turned round to suit the mask, the segment.
	 */
	return &lookup->directory[swab64(hash << LOOKUP_SEGMENT_BITS) & lookup->mask]
		->bucket[hash >> (64 - LOOKUP_SEGMENT_BITS)];
}

static __always_inline int fit_lookup_make_room(struct kheap_arena *arena,
						struct fit_lookup *lookup)
{
	return likely(lookup->room > 0) ? 0 : kheap_lookup_grow(arena, lookup);
}

static __always_inline void fit_lookup_add(struct fit_lookup *lookup, struct fit_block *block)
{
	struct fit_block **bucket = fit_lookup_bucket(lookup, block->offset);

	block->next_in_bucket = *bucket;
	*bucket = block;
	lookup->room--;
}

/* The link that points to the block at @offset, or to NULL if there is none. */
static __always_inline struct fit_block **fit_lookup_link(const struct fit_lookup *lookup,
							  u64 offset)
{
	struct fit_block **link = fit_lookup_bucket(lookup, offset);

	while (*link && (*link)->offset != offset)
		link = &(*link)->next_in_bucket;
	return link;
}

static __always_inline struct fit_block *fit_lookup(const struct fit_lookup *lookup, u64 offset)
{
	return *fit_lookup_link(lookup, offset);
}

static __always_inline struct fit_block *fit_lookup_remove(struct fit_lookup *lookup, u64 offset)
{
	struct fit_block **link = fit_lookup_link(lookup, offset);
	struct fit_block *block = *link;

	if (likely(block)) {
		*link = block->next_in_bucket;
		lookup->room++;
	}
	return block;
}

#endif /* _KHEAP_FIT_LOOKUP_H */
