/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Splitting and merging, which are the same for every fit.
 *
 *   [ A ][      hole      ][ B ]      fit_place() splits the hole that a search chose.
 *   [ A ][ new ][   hole  ][ B ]
 *   [ A ][      hole      ][ B ]      fit_free() merges a block with the holes beside it.
 *
 * Both take constant time, apart from the work of the index. The functions are
 * inline and take the index as an argument, so that the compiler can turn each
 * call through it into a direct one.
 */
#ifndef _KHEAP_FIT_SPLIT_MERGE_H
#define _KHEAP_FIT_SPLIT_MERGE_H

#include "fit.h"

int kheap_fit_leave_gap(struct fit *fit, struct fit_extent *hole, u64 gap);

/* Take a record out of the ring, and give it back. */
static __always_inline void fit_discard(struct fit *fit, struct fit_extent *extent)
{
	if (unlikely(extent->landmark))
		kheap_landmarks_remove(fit, extent);
	fit_unlink(extent);
	kheap_slab_put(&fit->records, extent);
}

/* Split the first @size bytes off @whole. Returns their record, or NULL if memory ran out. */
static __always_inline struct fit_extent *fit_split(struct fit *fit, struct fit_extent *whole,
						    u64 size)
{
	struct fit_extent *lower = kheap_slab_get(fit_arena(fit), &fit->records);

	if (!lower)
		return NULL;
	kheap_note_split(fit_arena(fit), whole->offset, whole->size, size);
	lower->offset = whole->offset;
	lower->size = size;
	whole->offset += size;
	whole->size -= size;
	fit_link_below(lower, whole);
	return lower;
}

/* As fit_split(), but it is the upper part that gets a record, which the caller has prepared. */
static inline struct fit_extent *fit_split_above(struct fit *fit, struct fit_extent *whole,
						 u64 size)
{
	struct fit_extent *upper = kheap_slab_take(&fit->records);

	kheap_note_split(fit_arena(fit), whole->offset, whole->size, size);
	upper->offset = whole->offset + size;
	upper->size = whole->size - size;
	whole->size = size;
	fit_link_below(upper, whole->above);
	return upper;
}

/* Merge two neighbours into one. @kept says which of their records it will have. */
static __always_inline void fit_merge(struct fit *fit, struct fit_extent *lower,
				      struct fit_extent *upper, struct fit_extent *kept)
{
	u64 offset = lower->offset, size = lower->size + upper->size;

	kheap_note_merge(fit_arena(fit), offset, size, lower->size);
	fit_discard(fit, kept == lower ? upper : lower);
	kept->offset = offset;
	kept->size = size;
}

static __always_inline bool fit_is_indexed(struct fit *fit, const struct fit_extent *hole,
					   const struct fit_index *index)
{
	return index->holds_top || hole->above != &fit->edge;
}

/* @hole is new, or has grown. */
static __always_inline void fit_tell_landmarks(struct fit *fit, const struct fit_extent *hole)
{
	if (unlikely(fit->landmarks.watchers))
		kheap_landmarks_note_hole(fit, hole);
}

static __always_inline void fit_add_hole(struct fit *fit, struct fit_extent *hole,
					 const struct fit_index *index)
{
	hole->kind = FIT_HOLE;
	fit->hole_count++;
	if (fit_is_indexed(fit, hole, index))
		index->insert(fit, hole);
	fit_tell_landmarks(fit, hole);
}

static __always_inline void fit_remove_hole(struct fit *fit, struct fit_extent *hole,
					    const struct fit_index *index)
{
	fit->hole_count--;
	if (fit_is_indexed(fit, hole, index))
		index->remove(fit, hole);
}

/* How much of @whole a block of @size takes: all of it, if less than min-split would be left. */
static __always_inline u64 fit_size_to_take(struct fit *fit, const struct fit_extent *whole,
					    u64 size)
{
	return unlikely(whole->size - size < fit_arena(fit)->fit.min_split) ? whole->size : size;
}

/* Cut a private block of @size from the low end of @hole. Returns NULL if memory ran out. */
static __always_inline struct fit_extent *fit_cut(struct fit *fit, struct fit_extent *hole,
						  u64 size, const struct fit_index *index)
{
	struct fit_extent *block = hole;

	if (hole->size == size) {
		fit_remove_hole(fit, hole, index);
	} else {
		block = fit_split(fit, hole, size);
		if (!block)
			return NULL;
		if (fit_is_indexed(fit, hole, index))
			index->shrunk(fit, hole);
	}
	block->kind = FIT_PRIVATE;
	return block;
}

/* Hand out a block that was cut. From now on, it can be looked up by its offset. */
static __always_inline void fit_grant(struct fit *fit, struct fit_extent *block,
				      struct kheap_request *request)
{
	block->kind = FIT_USED;
	block->slack = block->size - request->size;
	request->offset = block->offset;
	request->granted = block->size;
	fit_lookup_add(&fit->lookup, block);
}

/* Serve @request, which was rounded to @size, from the @hole that a search chose. */
static __always_inline int fit_place(struct fit *fit, struct fit_extent *hole, u64 size,
				     struct kheap_request *request, const struct fit_index *index)
{
	struct kheap_arena *arena = fit_arena(fit);
	struct fit_extent *block;
	u64 gap;

	if (fit_lookup_make_room(arena, &fit->lookup))
		return -ENOMEM;
	kheap_note_choose(arena, hole->offset, hole->size);
	gap = kheap_align_gap(arena, hole->offset, request->align);
	if (gap && kheap_fit_leave_gap(fit, hole, gap))
		return -ENOMEM;
	block = fit_cut(fit, hole, fit_size_to_take(fit, hole, size), index);
	if (!block)
		return -ENOMEM;
	fit_grant(fit, block, request);
	return 0;
}

/*
 * Turn @block into a hole, and merge it with the holes that it touches. A merged hole
 * keeps the record of an old one, which is already in the index.
 */
static __always_inline void fit_coalesce(struct fit *fit, struct fit_extent *block,
					 const struct fit_index *index)
{
	struct fit_extent *below = block->below, *above = block->above, *merged;
	bool may_merge = fit_arena(fit)->fit.coalesce;

	if (may_merge && fit_is_hole(above)) {
		merged = above;
		fit_merge(fit, block, above, merged);
		if (fit_is_hole(below)) {
			fit_remove_hole(fit, below, index);
			fit_merge(fit, below, above, merged);
		}
		if (fit_is_indexed(fit, merged, index))
			index->grown(fit, merged);
	} else if (may_merge && fit_is_hole(below)) {
		merged = below;
		fit_merge(fit, below, block, merged);
		if (fit_is_indexed(fit, merged, index))
			index->grown(fit, merged);
		else /* It has become the top. */
			index->remove(fit, merged);
	} else {
		fit_add_hole(fit, block, index);
		return;
	}
	fit_tell_landmarks(fit, merged);
	kheap_slab_trim(fit_arena(fit), &fit->records);
}

/* Free the block at the request's offset. */
static __always_inline int fit_free(struct fit *fit, struct kheap_request *request,
				    const struct fit_index *index)
{
	struct fit_extent *block = fit_lookup_remove(&fit->lookup, request->offset);

	if (unlikely(!block))
		return -ENOENT;
	fit_report(block, request);
	fit_coalesce(fit, block, index);
	fit_lookup_trim(fit_arena(fit), &fit->lookup);
	return 0;
}

#endif /* _KHEAP_FIT_SPLIT_MERGE_H */
