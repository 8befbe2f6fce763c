// SPDX-License-Identifier: GPL-2.0
/*
 * Lab 2: first fit and best fit, with coalescing.
 *
 * Every block and every hole has a record, and together they tile the heap.
 * Invariant: no two holes touch.
 */
#include <lab/extents.h>

static int fit_init(struct kheap_arena *arena, struct kheap_why *why)
{
	extents_init(arena, why);
	return extent_add(arena, NULL, 0, arena->size) ? 0 : -ENOMEM;
}

/* Is this a hole with room for the rounded request, after the gap that alignment needs? */
static bool fits(struct kheap_arena *arena, const struct extent *hole,
		 const struct kheap_request *request)
{
	/* BEGIN SOLUTION: see is_hole(), kheap_round() and kheap_align_gap(). */
	u64 gap = kheap_align_gap(arena, hole->offset, request->align);

	if (!is_hole(hole))
		return false;
	kheap_note_consider(arena, hole->offset, hole->size);
	return gap + kheap_round(arena, request->size) <= hole->size;
	/* END SOLUTION: return false; */
}

/* The lowest hole that fits, or NULL. */
static struct extent *first_hole(struct kheap_arena *arena, const struct kheap_request *request)
{
	struct extent *hole;

	for_each_extent(hole, arena)
		if (fits(arena, hole, request))
			return hole;
	return NULL;
}

/* The smallest hole that fits, and of those the lowest; or NULL. */
static struct extent *best_hole(struct kheap_arena *arena, const struct kheap_request *request)
{
	/* BEGIN SOLUTION: look at every hole. */
	struct extent *hole, *best = NULL;

	for_each_extent(hole, arena)
		if (fits(arena, hole, request) && (!best || hole->size < best->size))
			best = hole;
	return best;
	/* END SOLUTION: return NULL; */
}

/* Cut a hole after @lower bytes. Returns the upper part, or NULL if memory ran out. */
static inline struct extent *split(struct kheap_arena *arena, struct extent *hole, u64 lower)
{
	/* BEGIN SOLUTION: see extent_add(), and tell kheap_note_split(). */
	struct extent *upper = extent_add(arena, hole, hole->offset + lower, hole->size - lower);

	if (!upper)
		return NULL;
	kheap_note_split(arena, hole->offset, hole->size, lower);
	hole->size = lower;
	return upper;
	/* END SOLUTION: return NULL; */
}

/* Make one hole of two that touch. The record of @upper is freed. */
static inline void merge(struct kheap_arena *arena, struct extent *lower, struct extent *upper)
{
	/* BEGIN SOLUTION: see extent_remove(), and tell kheap_note_merge(). */
	kheap_note_merge(arena, lower->offset, lower->size + upper->size, lower->size);
	lower->size += upper->size;
	extent_remove(arena, upper);
	/* END SOLUTION */
}

/* Merge a hole with the holes that it touches. */
static void coalesce(struct kheap_arena *arena, struct extent *hole)
{
	/* BEGIN SOLUTION: see extent_above() and extent_below(). */
	struct extent *above = extent_above(arena, hole), *below = extent_below(arena, hole);

	if (is_hole(above))
		merge(arena, hole, above);
	if (is_hole(below))
		merge(arena, below, hole);
	/* END SOLUTION */
}

/* Cut the request's block from the low end of @hole. A failure must change nothing. */
static int place(struct kheap_arena *arena, struct extent *hole, struct kheap_request *request)
{
	/* BEGIN SOLUTION: split off the gap and the remainder, then call extent_grant(). */
	u64 gap = kheap_align_gap(arena, hole->offset, request->align);
	u64 size = kheap_round(arena, request->size);
	struct extent *block;

	kheap_note_choose(arena, hole->offset, hole->size);
	block = gap ? split(arena, hole, gap) : hole;
	if (!block)
		return -ENOMEM;
	if (block->size > size && !split(arena, block, size)) {
		coalesce(arena, block);
		return -ENOMEM;
	}
	return extent_grant(block, request);
	/* END SOLUTION: return -ENOSPC; */
}

static int my_first_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct extent *hole = first_hole(arena, request);

	return hole ? place(arena, hole, request) : -ENOSPC;
}

static int my_best_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct extent *hole = best_hole(arena, request);

	return hole ? place(arena, hole, request) : -ENOSPC;
}

static int fit_free(struct kheap_arena *arena, struct kheap_request *request)
{
	struct extent *block = extent_look_up(arena, request);

	if (!block)
		return -ENOENT;
	block->requested = 0;
	coalesce(arena, block);
	return 0;
}

static const struct kheap_policy first_fit = {
	.name = "my-first-fit",
	.summary = "the first hole that fits",
	.flags = KHEAP_POLICY_GENERAL,
	.init = fit_init,
	.alloc = my_first_alloc,
	.free = fit_free,
	EXTENT_LIST_OPERATIONS,
};

static const struct kheap_policy best_fit = {
	.name = "my-best-fit",
	.summary = "the smallest hole that fits",
	.flags = KHEAP_POLICY_GENERAL,
	.init = fit_init,
	.alloc = my_best_alloc,
	.free = fit_free,
	EXTENT_LIST_OPERATIONS,
};

static int __init fits_load(void)
{
	int err = kheap_policy_register(&first_fit) ?: kheap_policy_register(&best_fit);

	if (err)
		kheap_policy_unregister(&first_fit);
	return err;
}
module_init(fits_load);

static void __exit fits_unload(void)
{
	kheap_policy_unregister(&best_fit);
	kheap_policy_unregister(&first_fit);
}
module_exit(fits_unload);

MODULE_DESCRIPTION("Lab 2: first fit and best fit");
MODULE_LICENSE("GPL");
