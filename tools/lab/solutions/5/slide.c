// SPDX-License-Identifier: GPL-2.0
/*
 * Lab 5: sliding compaction.
 *
 *   before   [A][  ][B][    ][pinned][  ][C][   ]
 *   after    [A][B][        ][pinned][C][       ]
 *
 * Only blocks have records, so a hole is the gap between two, and needs no merging.
 */
#include <lab/extents.h>

/* First fit, as in lab 2: the block goes at the low end of the lowest gap that has room. */
static int slide_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	/* BEGIN SOLUTION: go up from lowest_extent(). end_of() is where each gap starts. */
	struct extent *below = NULL, *above = lowest_extent(arena), *block;
	u64 size = kheap_round(arena, request->size), offset;

	for (;;) {
		offset = end_of(below) + kheap_align_gap(arena, end_of(below), request->align);
		if (offset + size <= (above ? above->offset : arena->size))
			break;
		if (!above)
			return -ENOSPC;
		below = above;
		above = extent_above(arena, above);
	}
	block = extent_add(arena, below, offset, size);
	return block ? extent_grant(block, request) : -ENOMEM;
	/* END SOLUTION: return -ENOSPC; */
}

static int slide_free(struct kheap_arena *arena, struct kheap_request *request)
{
	/* BEGIN SOLUTION: with its record gone, the block is a gap. */
	struct extent *block = extent_look_up(arena, request);

	if (block)
		extent_remove(arena, block);
	return block ? 0 : -ENOENT;
	/* END SOLUTION: return -ENOENT; */
}

/* Move each block that may move as far down as its alignment and the block below allow. */
static int slide_compact(struct kheap_arena *arena, struct kheap_mover *mover)
{
	/* BEGIN SOLUTION: ask mover->may_move(), and tell mover->move() of each move. */
	struct extent *block;
	u64 floor = 0, align;

	for_each_extent(block, arena) {
		struct kheap_request old = { block->offset, block->requested, block->size };

		if (mover->may_move(mover, block->offset, &align))
			block->offset = floor + kheap_align_gap(arena, floor, align);
		if (block->offset != old.offset)
			mover->move(mover, &old, block->offset);
		floor = end_of(block);
		kheap_yield(arena);
	}
	/* END SOLUTION */
	return 0;
}

static const struct kheap_policy slide = {
	.name = "my-slide",
	.summary = "the first hole that fits",
	.flags = KHEAP_POLICY_GENERAL,
	.init = extents_init,
	.alloc = slide_alloc,
	.free = slide_free,
	.compact = slide_compact,
	EXTENT_LIST_OPERATIONS,
};
module_kheap_policy(slide);

MODULE_DESCRIPTION("Lab 5: sliding compaction");
MODULE_LICENSE("GPL");
