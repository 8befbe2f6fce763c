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

/* Take a record out of the ring, and give it back to where it came from. */
static __always_inline void fit_discard(struct fit *fit, struct fit_extent *extent)
{
	fit_unlink(extent);
	extent->kind = FIT_SPARE;
	if (unlikely(extent->embedded))
		fit->put_embedded(extent);
	else
		kheap_pool_put(&fit->records, extent);
}

/* Split the first @size bytes off @whole. Returns their record, or NULL if memory ran out. */
static __always_inline struct fit_extent *fit_split(struct fit *fit, struct fit_extent *whole,
						    u64 size)
{
	struct fit_extent *lower = kheap_pool_get(fit_arena(fit), &fit->records);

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

/* Merge two neighbours into one. @kept says which of their records it will have. */
static __always_inline void fit_merge(struct fit *fit, struct fit_extent *lower,
				      struct fit_extent *upper, struct fit_extent *kept)
{
	kheap_note_merge(fit_arena(fit), lower->offset, lower->size + upper->size, lower->size);
	kept->size = lower->size + upper->size;
	kept->offset = lower->offset;
	fit_discard(fit, kept == lower ? upper : lower);
}

static __always_inline bool fit_is_indexed(struct fit *fit, const struct fit_extent *hole,
					   const struct fit_index *index)
{
	return index->holds_top || hole->above != &fit->edge;
}

static __always_inline void fit_add_hole(struct fit *fit, struct fit_extent *hole,
					 const struct fit_index *index)
{
	hole->kind = FIT_HOLE;
	fit->hole_count++;
	if (fit_is_indexed(fit, hole, index))
		index->insert(fit, hole);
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
	struct fit_extent *below = block->below, *above = block->above;
	bool may_merge = fit_arena(fit)->fit.coalesce;

	if (may_merge && fit_is_hole(above)) {
		fit_merge(fit, block, above, above);
		if (fit_is_hole(below)) {
			fit_remove_hole(fit, below, index);
			fit_merge(fit, below, above, above);
		}
		if (fit_is_indexed(fit, above, index))
			index->grown(fit, above);
	} else if (may_merge && fit_is_hole(below)) {
		fit_merge(fit, below, block, below);
		if (fit_is_indexed(fit, below, index))
			index->grown(fit, below);
		else /* It has become the top. */
			index->remove(fit, below);
	} else {
		fit_add_hole(fit, block, index);
	}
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
	return 0;
}

/*
 * Replace a private block's record with @record, which is a part of a larger structure of
 * the policy's. It serves as any other record until a merge discards it, perhaps long after
 * the block was freed. The fit then passes it to put_embedded().
 */
static inline void fit_embed(struct fit *fit, struct fit_extent *block, struct fit_extent *record)
{
	/* The policy may read its own structure without the heap's lock. */
	WRITE_ONCE(record->offset, block->offset);
	record->size = block->size;
	record->kind = FIT_PRIVATE;
	record->embedded = true;
	fit_link_below(record, block);
	fit_discard(fit, block);
}

#endif /* _KHEAP_FIT_SPLIT_MERGE_H */
