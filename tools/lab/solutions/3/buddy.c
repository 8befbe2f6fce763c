// SPDX-License-Identifier: GPL-2.0
/*
 * Lab 3: the binary buddy system.
 *
 * Every block and every hole has a record. Its size is a power of two, and its
 * address, arena->base + offset, is a multiple of that size.
 * Invariant: no hole's buddy is a hole.
 */
#include <linux/log2.h>
#include <lab/extents.h>

/* Tile the heap with the largest aligned holes that fit. */
static int buddy_init(struct kheap_arena *arena, struct kheap_why *why)
{
	struct extent *hole = NULL;

	extents_init(arena, why);
	while (end_of(hole) < arena->size) {
		u64 offset = end_of(hole), size = rounddown_pow_of_two(arena->size - offset);

		while (kheap_align_gap(arena, offset, size))
			size /= 2;
		hole = extent_add(arena, hole, offset, size);
		if (!hole)
			return -ENOMEM;
	}
	return 0;
}

/* What a request takes: a power of two, and at least a granule. */
static u64 buddy_round(const struct kheap_arena *arena, u64 size)
{
	/* BEGIN SOLUTION: see kheap_round() and roundup_pow_of_two(). */
	return roundup_pow_of_two(kheap_round(arena, size));
	/* END SOLUTION: return size; */
}

/* BEGIN SOLUTION: write functions that choose a hole, halve one, and find a buddy. */
static struct extent *smallest_hole(struct kheap_arena *arena, u64 size, u64 align)
{
	struct extent *hole, *best = NULL;

	for_each_extent(hole, arena) {
		if (!is_hole(hole) || hole->size < size ||
		    kheap_align_gap(arena, hole->offset, align))
			continue;
		if (!best || hole->size < best->size)
			best = hole;
	}
	return best;
}

static int halve(struct kheap_arena *arena, struct extent *hole)
{
	u64 half = hole->size / 2;

	if (!extent_add(arena, hole, hole->offset + half, half))
		return -ENOMEM;
	kheap_note_split(arena, hole->offset, hole->size, half);
	hole->size = half;
	return 0;
}

/* The addresses of two buddies differ in one bit: that of their size. */
static struct extent *free_buddy(struct kheap_arena *arena, struct extent *hole)
{
	bool is_upper = (arena->base + hole->offset) & hole->size;
	struct extent *buddy = is_upper ? extent_below(arena, hole) : extent_above(arena, hole);

	return is_hole(buddy) && buddy->size == hole->size ? buddy : NULL;
}

/* END SOLUTION */
/* Merge a hole with its buddy, for as long as that is free and whole. */
static void coalesce(struct kheap_arena *arena, struct extent *hole)
{
	/* BEGIN SOLUTION: the merged hole has a buddy too. */
	struct extent *buddy;

	while ((buddy = free_buddy(arena, hole))) {
		if (buddy->offset < hole->offset)
			swap(buddy, hole);
		kheap_note_merge(arena, hole->offset, 2 * hole->size, hole->size);
		hole->size *= 2;
		extent_remove(arena, buddy);
	}
	/* END SOLUTION */
}

/* Take the lowest of the smallest aligned holes that fit, and keep the lower half of each split. */
static int buddy_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	/* BEGIN SOLUTION: end with extent_grant(). A failure must change nothing. */
	u64 size = buddy_round(arena, request->size);
	struct extent *hole = smallest_hole(arena, size, request->align);

	if (!hole)
		return -ENOSPC;
	kheap_note_choose(arena, hole->offset, hole->size);
	while (hole->size > size) {
		if (halve(arena, hole)) {
			coalesce(arena, hole);
			return -ENOMEM;
		}
	}
	return extent_grant(hole, request);
	/* END SOLUTION: return -ENOSPC; */
}

static int buddy_free(struct kheap_arena *arena, struct kheap_request *request)
{
	struct extent *block = extent_look_up(arena, request);

	if (!block)
		return -ENOENT;
	block->requested = 0;
	coalesce(arena, block);
	return 0;
}

static const struct kheap_policy buddy = {
	.name = "my-buddy",
	.summary = "the smallest power of two that fits, halved as needed",
	.flags = KHEAP_POLICY_GENERAL,
	.init = buddy_init,
	.round = buddy_round,
	.alloc = buddy_alloc,
	.free = buddy_free,
	EXTENT_LIST_OPERATIONS,
};
module_kheap_policy(buddy);

MODULE_DESCRIPTION("Lab 3: the binary buddy system");
MODULE_LICENSE("GPL");
