// SPDX-License-Identifier: GPL-2.0
/* The parts of the core in fit.h that are off the fast path. */
#include <linux/err.h>

#include "fit.h"

/* The records that a seek may pass before it lets the heap take a pause. */
#define SEEK_STEPS 1024

int kheap_fit_init(struct kheap_arena *arena, const struct fit_index *index)
{
	struct fit *fit = kheap_state(arena);
	struct fit_block *hole;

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
	return kheap_lookup_init(arena, &fit->lookup);
}

void kheap_fit_destroy(struct kheap_arena *arena)
{
	struct fit *fit = kheap_state(arena);

	kheap_lookup_destroy(arena, &fit->lookup);
	kheap_pool_destroy(arena, &fit->records);
}

u64 kheap_fit_round(const struct kheap_arena *arena, u64 size)
{
	return fit_round(arena, size);
}

/* Cut @size bytes from @hole, after a @gap that stays a hole. */
static struct fit_block *cut_after_gap(struct fit *fit, struct fit_block *hole, u64 gap, u64 size,
				       u64 min_split)
{
	struct kheap_arena *arena = fit_arena(fit);

	if (gap) {
		struct fit_block *front = kheap_pool_get(arena, &fit->records);

		if (!front)
			return NULL;
		/* The second cut must not fail once the first is made. */
		if (!fit->records.spare && kheap_pool_grow(arena, &fit->records)) {
			kheap_pool_put(&fit->records, front);
			return NULL;
		}
		fit_split(fit, hole, front, gap);
		if (fit_is_indexed(fit, hole, fit->index))
			fit->index->shrunk(fit, hole);
		fit_add_hole(fit, front, fit->index);
	}
	return fit_cut(fit, hole, size, min_split, fit->index);
}

struct fit_block *kheap_fit_cut(struct fit *fit, struct fit_block *hole, u64 gap, u64 size)
{
	return cut_after_gap(fit, hole, gap, size, fit_arena(fit)->fit.min_split);
}

void kheap_fit_release(struct fit *fit, struct fit_block *block)
{
	fit_release(fit, block, fit->index);
}

int kheap_fit_find(struct kheap_arena *arena, struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	struct fit_block *block = fit_lookup(&fit->lookup, request->offset);

	if (!block)
		return -ENOENT;
	fit_report(block, request);
	return 0;
}

static int shrink(struct fit *fit, struct fit_block *block, u64 size)
{
	struct kheap_arena *arena = fit_arena(fit);
	struct fit_block *tail;

	if (fit_keeps_rest(block, size, arena->fit.min_split))
		return 0;
	tail = kheap_pool_get(arena, &fit->records);
	if (!tail)
		return -ENOMEM;
	kheap_note_split(arena, block->offset, block->size, size);
	tail->offset = block->offset + size;
	tail->size = block->size - size;
	block->size = size;
	fit_link_below(tail, block->above);
	kheap_fit_release(fit, tail);
	return 0;
}

static int grow(struct fit *fit, struct fit_block *block, u64 size)
{
	struct fit_block *more = block->above;

	if (!fit_is_hole(more) || !fit_consider(fit, more, size - block->size, 0))
		return -ENOSPC;
	more = kheap_fit_cut(fit, more, 0, size - block->size);
	if (!more)
		return -ENOMEM;
	block->size += more->size;
	fit_discard(fit, more);
	return 0;
}

/* Move the end of @block, so that it has at least @size bytes. */
int kheap_fit_set_size(struct fit *fit, struct fit_block *block, u64 size)
{
	return size > block->size ? grow(fit, block, size) : shrink(fit, block, size);
}

int kheap_fit_resize(struct kheap_arena *arena, struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	struct fit_block *block = fit_lookup(&fit->lookup, request->offset);
	int err = kheap_fit_set_size(fit, block, fit_round(arena, request->size));

	if (err)
		return err;
	block->slack = block->size - request->size;
	request->granted = block->size;
	return 0;
}

/* How many bytes lie between @block and @offset. */
static u64 distance(const struct fit_block *block, u64 offset)
{
	if (offset < block->offset)
		return block->offset - offset;
	return offset < fit_end(block) ? 0 : offset - fit_end(block) + 1;
}

static struct fit_block *nearer(struct fit_block *block, struct fit_block *other, u64 offset)
{
	if (!other || other->kind == FIT_SPARE)
		return block;
	return distance(other, offset) < distance(block, offset) ? other : block;
}

/* The record that covers @offset. Each -EAGAIN leaves the cursor nearer to it. */
static struct fit_block *seek(struct fit *fit, u64 offset)
{
	struct fit_block *block = fit_lookup(&fit->lookup, offset);

	if (block)
		return block;
	if (offset >= fit->edge.below->offset)
		return fit->edge.below;
	block = nearer(fit->edge.above, fit->cursor, offset);
	for (unsigned int i = 0; i < FIT_BOOKMARKS; i++)
		block = nearer(block, fit->bookmarks[i], offset);

	for (unsigned int step = 0; step < SEEK_STEPS; step++) {
		if (offset < block->offset)
			block = block->below;
		else if (offset >= fit_end(block))
			block = block->above;
		else
			return block;
		fit->cursor = block;
	}
	return ERR_PTR(-EAGAIN);
}

/* A reserved range is exactly what was named: no header, and no remainder kept. */
int kheap_fit_reserve(struct kheap_arena *arena, struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	struct fit_block *hole = seek(fit, request->offset), *block;
	u64 size = kheap_round(arena, request->size);

	if (IS_ERR(hole))
		return PTR_ERR(hole);
	if (!fit_is_hole(hole) || request->offset + size > fit_end(hole))
		return -EBUSY;
	if (fit_lookup_make_room(arena, &fit->lookup))
		return -ENOMEM;

	block = cut_after_gap(fit, hole, request->offset - hole->offset, size, 0);
	if (!block)
		return -ENOMEM;
	/* To cluster, it is a chain of one piece. */
	block->next_piece = NULL;
	fit_grant(fit, block, request);
	return 0;
}

void kheap_fit_holes(struct kheap_arena *arena, struct kheap_holes *holes)
{
	struct fit *fit = kheap_state(arena);
	struct fit_block *top = fit_top(fit);

	holes->count = fit->holes;
	holes->largest = max(fit->index->largest(fit, holes->rough), top ? top->size : 0);
}

bool kheap_fit_show(struct fit *fit, const struct fit_block *block, u64 from, kheap_visit_t visit,
		    void *context)
{
	struct kheap_extent extent = { .offset = block->offset, .size = block->size };

	if (block->kind == FIT_USED) {
		extent.kind = KHEAP_EXTENT_BLOCK;
		extent.requested = block->size - block->slack;
	}
	return block->offset < from || visit(&extent, context);
}

int kheap_fit_walk_with(struct fit *fit, fit_show_t show, u64 from, kheap_visit_t visit,
			void *context)
{
	struct fit_block *block = seek(fit, from);

	if (IS_ERR(block))
		return PTR_ERR(block);
	while (block != &fit->edge && show(fit, block, from, visit, context))
		block = block->above;
	fit->bookmarks[fit->next_bookmark++ % FIT_BOOKMARKS] = block;
	return 0;
}

int kheap_fit_walk(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context)
{
	return kheap_fit_walk_with(kheap_state(arena), kheap_fit_show, from, visit, context);
}

static int check_record(struct fit *fit, const struct fit_block *block, struct kheap_why *why)
{
	if (block->above->below != block || block->kind == FIT_SPARE)
		return kheap_broken(why, "the ring of records is torn at %llu", block->offset);
	if (fit_arena(fit)->fit.coalesce && fit_is_hole(block) && fit_is_hole(block->above))
		return kheap_broken(why, "the holes at %llu and %llu touch, unmerged",
				    block->offset, block->above->offset);
	if (block->kind == FIT_USED && fit_lookup(&fit->lookup, block->offset) != block)
		return kheap_broken(why, "the block at %llu cannot be looked up", block->offset);
	return 0;
}

int kheap_fit_check(struct kheap_arena *arena, struct kheap_why *why)
{
	struct fit *fit = kheap_state(arena);
	u64 indexed = fit_top(fit) && !fit->index->holds_top;
	u64 holes = 0, used = 0;
	struct fit_block *block;
	int err;

	for (block = fit->edge.above; block != &fit->edge; block = block->above) {
		err = check_record(fit, block, why);
		if (err)
			return err;
		holes += fit_is_hole(block);
		used += block->kind == FIT_USED;
		kheap_yield(arena);
	}
	if (used != kheap_lookup_count(&fit->lookup))
		return kheap_broken(why, "%llu blocks are used, but %llu can be looked up",
				    used, kheap_lookup_count(&fit->lookup));
	err = fit->index->check(fit, &indexed, why);
	if (!err && indexed != holes)
		return kheap_broken(why, "there are %llu holes, but the index has %llu",
				    holes, indexed);
	return err;
}
