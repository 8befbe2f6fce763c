/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The core of every policy that cuts blocks out of holes of any size.
 *
 * Each block and each hole has a record, and the records form a ring in address
 * order. They do the work of Knuth's boundary tags, outside the heap:
 *
 *   edge <-> [used 0..96] <-> [hole 96..128] <-> [used] <-> [hole: the top] <-> edge
 *                  ^                 ^             ^
 *                  '---- lookup -----|-------------'    used blocks, by offset
 *                                  index                holes, in the policy's order
 *
 * A policy supplies the index and picks a hole; the core splits and merges.
 *
 * Invariants:
 *  - The records tile the arena. With coalesce=on, no two holes touch.
 *  - Every hole is in the index, except the top: the hole, if any, that ends the
 *    arena. A growing heap cuts most blocks from there, at no cost to the index.
 *  - A freed block's record becomes the hole's, so free allocates nothing.
 *
 * Splitting and merging take constant time. They are inline, and take the index
 * as an argument, so that each policy's fast path has no indirect calls.
 */
#ifndef _KHEAP_FIT_H
#define _KHEAP_FIT_H

#include <kheap/pool.h>

#include "compact.h"
#include "fit_block.h"
#include "fit_lookup.h"

/* So many readers can walk a heap at once, with none having to seek its place again. */
#define FIT_BOOKMARKS 16

struct fit;

struct fit_index {
	void (*insert)(struct fit *fit, struct fit_block *hole);
	void (*remove)(struct fit *fit, struct fit_block *hole);
	/* The hole has lost its low end. */
	void (*shrunk)(struct fit *fit, struct fit_block *hole);
	/* The hole has taken in a freed neighbour. */
	void (*grown)(struct fit *fit, struct fit_block *hole);
	/* The size of the largest hole in the index, or 0. See struct kheap_holes. */
	u64 (*largest)(struct fit *fit, bool rough);
	/* Check the index, and add its holes to @count. */
	int (*check)(struct fit *fit, u64 *count, struct kheap_why *why);
	/* How much of struct fit_block the index uses. */
	size_t record_size;
	/* The textbook's list treats the top as any other hole. */
	bool holds_top;
};

/* The start of the state of every policy that is built on the core. */
struct fit {
	/* Stands for both ends of the arena, and is never a hole. */
	struct fit_block edge;
	struct kheap_pool records;
	struct fit_lookup lookup;
	const struct fit_index *index;
	/* For a policy that lends records of its own. */
	void (*give_back)(struct fit_block *block);
	/*
	 * Places in the ring from which to seek an offset: where the last seek paused, and
	 * where each of the latest walks stopped. Any of them may have become a spare.
	 */
	struct fit_block *cursor;
	struct fit_block *bookmarks[FIT_BOOKMARKS];
	unsigned int next_bookmark;
	u64 holes;
	/* Where next fit's last block ended. */
	u64 rover;
};

int kheap_fit_init(struct kheap_arena *arena, const struct fit_index *index);
void kheap_fit_destroy(struct kheap_arena *arena);
int kheap_fit_find(struct kheap_arena *arena, struct kheap_request *request);
int kheap_fit_resize(struct kheap_arena *arena, struct kheap_request *request);
int kheap_fit_reserve(struct kheap_arena *arena, struct kheap_request *request);
u64 kheap_fit_round(const struct kheap_arena *arena, u64 size);
void kheap_fit_holes(struct kheap_arena *arena, struct kheap_holes *holes);
int kheap_fit_walk(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context);
int kheap_fit_check(struct kheap_arena *arena, struct kheap_why *why);

/* For a policy that has blocks of its own kinds: visit the extents in @block. */
typedef bool (*fit_show_t)(struct fit *fit, const struct fit_block *block, u64 from,
			   kheap_visit_t visit, void *context);

bool kheap_fit_show(struct fit *fit, const struct fit_block *block, u64 from, kheap_visit_t visit,
		    void *context);
int kheap_fit_walk_with(struct fit *fit, fit_show_t show, u64 from, kheap_visit_t visit,
			void *context);

/* Out-of-line forms of the functions below, which use fit->index. */
struct fit_block *kheap_fit_cut(struct fit *fit, struct fit_block *hole, u64 gap, u64 size);
void kheap_fit_release(struct fit *fit, struct fit_block *block);
int kheap_fit_set_size(struct fit *fit, struct fit_block *block, u64 size);

/* The operations that most policies on the core share. */
#define KHEAP_FIT_COMMON_OPS		\
	.find = kheap_fit_find,		\
	.resize = kheap_fit_resize,	\
	.reserve = kheap_fit_reserve,	\
	.round = kheap_fit_round,	\
	.holes = kheap_fit_holes,	\
	.walk = kheap_fit_walk,		\
	.compact = kheap_fit_compact,	\
	.compact_helps = kheap_fit_compact_helps, \
	.check = kheap_fit_check

static __always_inline struct kheap_arena *fit_arena(struct fit *fit)
{
	return (void *)fit - offsetof(struct kheap_arena, state);
}

static __always_inline u64 fit_round(const struct kheap_arena *arena, u64 size)
{
	return kheap_round(arena, size + arena->fit.header);
}

static __always_inline struct fit_block *fit_top(struct fit *fit)
{
	return fit_is_hole(fit->edge.below) ? fit->edge.below : NULL;
}

static __always_inline bool fit_is_indexed(struct fit *fit, const struct fit_block *hole,
					   const struct fit_index *index)
{
	return index->holds_top || hole->above != &fit->edge;
}

/* One step of a search: is there room in @hole for @size bytes, once aligned? */
static __always_inline bool fit_consider(struct fit *fit, const struct fit_block *hole, u64 size,
					 u64 align)
{
	struct kheap_arena *arena = fit_arena(fit);

	kheap_note_consider(arena, hole->offset, hole->size);
	return kheap_align_gap(arena, hole->offset, align) + size <= hole->size;
}

static __always_inline struct fit_block *fit_consider_top(struct fit *fit, u64 size, u64 align)
{
	struct fit_block *top = fit_top(fit);

	return top && fit_consider(fit, top, size, align) ? top : NULL;
}

/* Cut the first @size bytes off @whole, into the spare record @lower. */
static __always_inline void fit_split(struct fit *fit, struct fit_block *whole,
				      struct fit_block *lower, u64 size)
{
	kheap_note_split(fit_arena(fit), whole->offset, whole->size, size);
	lower->offset = whole->offset;
	lower->size = size;
	whole->offset += size;
	whole->size -= size;
	fit_link_below(lower, whole);
}

static __always_inline void fit_discard(struct fit *fit, struct fit_block *block)
{
	fit_unlink(block);
	block->kind = FIT_SPARE;
	if (unlikely(block->borrowed))
		fit->give_back(block);
	else
		kheap_pool_put(&fit->records, block);
}

/* Merge two neighbours. @kept is the one whose record lives on. */
static __always_inline void fit_merge(struct fit *fit, struct fit_block *lower,
				      struct fit_block *upper, struct fit_block *kept)
{
	kheap_note_merge(fit_arena(fit), lower->offset, lower->size + upper->size, lower->size);
	kept->size = lower->size + upper->size;
	kept->offset = lower->offset;
	fit_discard(fit, kept == lower ? upper : lower);
}

static __always_inline void fit_add_hole(struct fit *fit, struct fit_block *hole,
					 const struct fit_index *index)
{
	hole->kind = FIT_HOLE;
	fit->holes++;
	if (fit_is_indexed(fit, hole, index))
		index->insert(fit, hole);
}

static __always_inline void fit_remove_hole(struct fit *fit, struct fit_block *hole,
					    const struct fit_index *index)
{
	fit->holes--;
	if (fit_is_indexed(fit, hole, index))
		index->remove(fit, hole);
}

/* Whether what @whole has beyond @size is too little to be a hole of its own. */
static __always_inline bool fit_keeps_rest(const struct fit_block *whole, u64 size, u64 min_split)
{
	return whole->size == size || whole->size - size < min_split;
}

/* Cut @size bytes from the low end of @hole. Returns their record, or NULL. */
static __always_inline struct fit_block *fit_cut(struct fit *fit, struct fit_block *hole, u64 size,
						 u64 min_split, const struct fit_index *index)
{
	struct kheap_arena *arena = fit_arena(fit);
	struct fit_block *block = hole;

	if (fit_keeps_rest(hole, size, min_split)) {
		fit_remove_hole(fit, hole, index);
	} else {
		block = kheap_pool_get(arena, &fit->records);
		if (!block)
			return NULL;
		fit_split(fit, hole, block, size);
		if (fit_is_indexed(fit, hole, index))
			index->shrunk(fit, hole);
	}
	block->kind = FIT_USED;
	return block;
}

/* Turn @block into a hole, merged with the holes beside it. */
static __always_inline void fit_release(struct fit *fit, struct fit_block *block,
					const struct fit_index *index)
{
	struct fit_block *below = block->below, *above = block->above;
	bool coalesce = fit_arena(fit)->fit.coalesce;

	if (coalesce && fit_is_hole(above)) {
		fit_merge(fit, block, above, above);
		if (fit_is_hole(below)) {
			fit_remove_hole(fit, below, index);
			fit_merge(fit, below, above, above);
		}
		if (fit_is_indexed(fit, above, index))
			index->grown(fit, above);
	} else if (coalesce && fit_is_hole(below)) {
		fit_merge(fit, below, block, below);
		if (fit_is_indexed(fit, below, index))
			index->grown(fit, below);
		else /* It has become the top. */
			index->remove(fit, below);
	} else {
		fit_add_hole(fit, block, index);
	}
}

/* Hand out a used block, so that it can be found again by its offset. */
static __always_inline void fit_grant(struct fit *fit, struct fit_block *block,
				      struct kheap_request *request)
{
	block->slack = block->size - request->size;
	request->offset = block->offset;
	request->granted = block->size;
	fit_lookup_add(&fit->lookup, block);
}

static __always_inline void fit_report(const struct fit_block *block, struct kheap_request *request)
{
	request->granted = block->size;
	request->size = block->size - block->slack;
}

/* Next fit starts each search where the last block ended. */
static __always_inline void fit_move_rover(struct fit *fit, const struct kheap_request *placed)
{
	fit->rover = placed->offset + placed->granted;
}

/* The second half of alloc: place @size bytes in the @hole that a search found. */
static __always_inline int fit_place(struct fit *fit, struct fit_block *hole, u64 size, u64 align,
				     struct kheap_request *request, const struct fit_index *index)
{
	struct kheap_arena *arena = fit_arena(fit);
	struct fit_block *block;
	u64 gap;

	if (!hole)
		return -ENOSPC;
	if (fit_lookup_make_room(arena, &fit->lookup))
		return -ENOMEM;
	kheap_note_choose(arena, hole->offset, hole->size);
	gap = kheap_align_gap(arena, hole->offset, align);
	block = gap ? kheap_fit_cut(fit, hole, gap, size) :
		      fit_cut(fit, hole, size, arena->fit.min_split, index);
	if (!block)
		return -ENOMEM;
	fit_grant(fit, block, request);
	return 0;
}

static __always_inline int fit_free(struct fit *fit, struct kheap_request *request,
				    const struct fit_index *index)
{
	struct fit_block *block = fit_lookup_remove(&fit->lookup, request->offset);

	if (unlikely(!block))
		return -ENOENT;
	fit_report(block, request);
	fit_release(fit, block, index);
	return 0;
}

#endif /* _KHEAP_FIT_H */
