// SPDX-License-Identifier: GPL-2.0
/* The operations that are the same for every fit: all but alloc, free and compaction. */
#include <linux/err.h>

#include "split_merge.h"

/* A seek passes at most this many records, and then lets the heap drop its lock. */
#define SEEK_STEPS 1024

/* Make the whole arena one hole. */
int kheap_fit_init(struct kheap_arena *arena, const struct fit_index *index)
{
	struct fit *fit = kheap_state(arena);
	struct fit_extent *hole;

	fit->index = index;
	fit->edge.kind = FIT_SPARE;
	fit->edge.below = &fit->edge;
	fit->edge.above = &fit->edge;
	kheap_pool_init(&fit->records, index->record_size);

	hole = kheap_pool_get(arena, &fit->records);
	if (!hole)
		return -ENOMEM;
	hole->offset = 0;
	hole->size = arena->size;
	fit_link_below(hole, &fit->edge);
	fit_add_hole(fit, hole, index);
	return kheap_fit_lookup_init(arena, &fit->lookup);
}

void kheap_fit_destroy(struct kheap_arena *arena)
{
	struct fit *fit = kheap_state(arena);

	kheap_fit_lookup_destroy(arena, &fit->lookup);
	kheap_pool_destroy(arena, &fit->records);
}

/*
 * Split the first @gap bytes off @hole, as a hole of their own. Two holes then touch, so
 * the caller must go on to cut a block from @hole. That cut will not run out of memory.
 */
int kheap_fit_leave_gap(struct fit *fit, struct fit_extent *hole, u64 gap)
{
	void **spare = fit->records.spare;
	struct fit_extent *front;

	/* Each split needs a spare record. A spare points to the next, and growth adds several. */
	if ((!spare || !*spare) && kheap_pool_grow(fit_arena(fit), &fit->records))
		return -ENOMEM;
	front = fit_cut(fit, hole, gap, fit->index);
	fit_add_hole(fit, front, fit->index);
	return 0;
}

int kheap_fit_find(struct kheap_arena *arena, struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	struct fit_extent *block = fit_lookup_find(&fit->lookup, request->offset);

	if (!block)
		return -ENOENT;
	fit_report(block, request);
	return 0;
}

/* The block keeps its record, which is in the lookup table, and its tail gets a new one. */
static int shrink(struct fit *fit, struct fit_extent *block, u64 size)
{
	struct kheap_arena *arena = fit_arena(fit);
	struct fit_extent *tail;

	if (fit_size_to_take(fit, block, size) == block->size)
		return 0;
	tail = kheap_pool_get(arena, &fit->records);
	if (!tail)
		return -ENOMEM;
	kheap_note_split(arena, block->offset, block->size, size);
	tail->offset = block->offset + size;
	tail->size = block->size - size;
	block->size = size;
	fit_link_below(tail, block->above);
	fit_coalesce(fit, tail, fit->index);
	return 0;
}

/* A block can grow only into a hole just above it. */
static int grow(struct fit *fit, struct fit_extent *block, u64 size)
{
	struct fit_extent *hole = block->above, *more;
	u64 needed = size - block->size;

	if (!fit_is_hole(hole) || !fit_consider(fit, hole, needed, 0))
		return -ENOSPC;
	more = fit_cut(fit, hole, fit_size_to_take(fit, hole, needed), fit->index);
	if (!more)
		return -ENOMEM;
	block->size += more->size;
	fit_discard(fit, more);
	return 0;
}

/* Move the end of @block, so that it has at least @size bytes. */
int kheap_fit_set_size(struct fit *fit, struct fit_extent *block, u64 size)
{
	return size > block->size ? grow(fit, block, size) : shrink(fit, block, size);
}

int kheap_fit_resize(struct kheap_arena *arena, struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	struct fit_extent *block = fit_lookup_find(&fit->lookup, request->offset);
	int err = kheap_fit_set_size(fit, block, fit_round(arena, request->size));

	if (err)
		return err;
	block->slack = block->size - request->size;
	request->granted = block->size;
	return 0;
}

/* How far @offset is from @extent, or 0 if it is inside. */
static u64 distance(const struct fit_extent *extent, u64 offset)
{
	if (offset < extent->offset)
		return extent->offset - offset;
	return offset < fit_end(extent) ? 0 : offset - fit_end(extent) + 1;
}

/* Whichever of the two is nearer to @offset. A @hint may be NULL, or no longer in the ring. */
static struct fit_extent *nearer(struct fit_extent *extent, struct fit_extent *hint, u64 offset)
{
	if (!hint || hint->kind == FIT_SPARE)
		return extent;
	return distance(hint, offset) < distance(extent, offset) ? hint : extent;
}

/*
 * Find the extent that covers @offset, by going along the ring from the nearest known
 * place. If that is too far, return -EAGAIN. The next call then goes on from the cursor.
 */
static struct fit_extent *seek(struct fit *fit, u64 offset)
{
	struct fit_extent *extent = fit_lookup_find(&fit->lookup, offset);

	if (extent)
		return extent;
	if (offset >= fit->edge.below->offset)
		return fit->edge.below;
	extent = nearer(fit->edge.above, fit->cursor, offset);
	for (unsigned int i = 0; i < FIT_BOOKMARKS; i++)
		extent = nearer(extent, fit->bookmarks[i], offset);

	for (unsigned int step = 0; step < SEEK_STEPS; step++) {
		if (offset < extent->offset)
			extent = extent->below;
		else if (offset >= fit_end(extent))
			extent = extent->above;
		else
			return extent;
		fit->cursor = extent;
	}
	return ERR_PTR(-EAGAIN);
}

/* A reserved range is exactly what was named, so header= and min-split= do not apply. */
int kheap_fit_reserve(struct kheap_arena *arena, struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	struct fit_extent *hole = seek(fit, request->offset), *block;
	u64 size = kheap_round(arena, request->size);

	if (IS_ERR(hole))
		return PTR_ERR(hole);
	if (!fit_is_hole(hole) || request->offset + size > fit_end(hole))
		return -EBUSY;
	if (fit_lookup_make_room(arena, &fit->lookup))
		return -ENOMEM;

	if (request->offset > hole->offset &&
	    kheap_fit_leave_gap(fit, hole, request->offset - hole->offset))
		return -ENOMEM;
	block = fit_cut(fit, hole, size, fit->index);
	if (!block)
		return -ENOMEM;
	fit_grant(fit, block, request);
	return 0;
}

void kheap_fit_holes(struct kheap_arena *arena, struct kheap_holes *holes)
{
	struct fit *fit = kheap_state(arena);
	struct fit_extent *top = fit_top(fit);

	holes->count = fit->hole_count;
	holes->largest = max(fit->index->largest(fit, holes->rough), top ? top->size : 0);
}

bool kheap_fit_show(struct fit *fit, const struct fit_extent *extent, u64 from,
		    kheap_visit_t visit, void *context)
{
	struct kheap_extent shown = { .offset = extent->offset, .size = extent->size };

	if (extent->kind == FIT_USED) {
		shown.kind = KHEAP_EXTENT_BLOCK;
		shown.requested = extent->size - extent->slack;
	}
	return extent->offset < from || visit(&shown, context);
}

int kheap_fit_walk_with(struct fit *fit, fit_show_t show, u64 from, kheap_visit_t visit,
			void *context)
{
	struct fit_extent *extent = seek(fit, from);

	if (IS_ERR(extent))
		return PTR_ERR(extent);
	while (extent != &fit->edge && show(fit, extent, from, visit, context))
		extent = extent->above;
	fit->bookmarks[fit->next_bookmark++ % FIT_BOOKMARKS] = extent;
	return 0;
}

int kheap_fit_walk(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context)
{
	return kheap_fit_walk_with(kheap_state(arena), kheap_fit_show, from, visit, context);
}

static int check_record(struct fit *fit, const struct fit_extent *extent, struct kheap_why *why)
{
	if (extent->above->below != extent || extent->kind == FIT_SPARE)
		return kheap_broken(why, "the ring of records is torn at %llu", extent->offset);
	if (fit_arena(fit)->fit.coalesce && fit_is_hole(extent) && fit_is_hole(extent->above))
		return kheap_broken(why, "the holes at %llu and %llu touch, unmerged",
				    extent->offset, extent->above->offset);
	if (extent->kind == FIT_USED && fit_lookup_find(&fit->lookup, extent->offset) != extent)
		return kheap_broken(why, "the block at %llu cannot be looked up", extent->offset);
	return 0;
}

int kheap_fit_check(struct kheap_arena *arena, struct kheap_why *why)
{
	struct fit *fit = kheap_state(arena);
	/* A top that is not in the index is counted here. */
	u64 indexed = fit_top(fit) && !fit->index->holds_top;
	u64 holes = 0, used = 0;
	struct fit_extent *extent;
	int err;

	for (extent = fit->edge.above; extent != &fit->edge; extent = extent->above) {
		err = check_record(fit, extent, why);
		if (err)
			return err;
		holes += fit_is_hole(extent);
		used += extent->kind == FIT_USED;
		kheap_yield(arena);
	}
	if (used != kheap_fit_lookup_count(&fit->lookup))
		return kheap_broken(why, "%llu blocks are used, but %llu can be looked up",
				    used, kheap_fit_lookup_count(&fit->lookup));
	err = fit->index->check(fit, &indexed, why);
	if (!err && indexed != holes)
		return kheap_broken(why, "there are %llu holes, but the index has %llu",
				    holes, indexed);
	return err;
}
