// SPDX-License-Identifier: GPL-2.0
/*
 * Sliding compaction, for the fits and tlsf.
 *
 *   before   [A][  ][B][    ][C][ ][pinned][  ][D][   ]
 *   after    [A][B][C][           ][pinned][D][       ]
 *
 * One hole rises like a bubble: it trades places with each block above it and
 * takes in each hole, until a block will not move. It is out of the index
 * meanwhile, so a move costs O(1), with no search and no sorting.
 */
#include "compact.h"
#include "fit.h"

struct slide {
	struct fit *fit;
	struct kheap_mover *mover;
	struct fit_block *bubble;
};

static void lift(struct slide *slide, struct fit_block *hole)
{
	if (!slide->bubble)
		fit_remove_hole(slide->fit, hole, slide->fit->index);
	slide->bubble = hole;
}

static void settle(struct slide *slide)
{
	if (slide->bubble)
		fit_add_hole(slide->fit, slide->bubble, slide->fit->index);
	slide->bubble = NULL;
}

/* Where @block will be, if all from @floor up to it is free. */
static u64 destination(struct kheap_arena *arena, struct kheap_mover *mover,
		       const struct fit_block *block, u64 floor)
{
	u64 align;

	if (!mover->has_pins && !mover->has_aligned)
		return floor;
	if (floor == block->offset || !mover->may_move(mover, block->offset, &align))
		return block->offset;
	return floor + kheap_align_gap(arena, floor, align);
}

/* What alignment skips stays behind, as a hole of its own. */
static int leave_gap(struct slide *slide, u64 gap)
{
	struct fit *fit = slide->fit;
	struct fit_block *front = kheap_pool_get(fit_arena(fit), &fit->records);

	if (!front)
		return -ENOMEM;
	fit_split(fit, slide->bubble, front, gap);
	fit_add_hole(fit, front, fit->index);
	return 0;
}

static void trade_places(struct slide *slide, struct fit_block *block)
{
	struct kheap_request old = { .offset = block->offset };
	struct fit_block *bubble = slide->bubble;
	struct fit *fit = slide->fit;

	fit_report(block, &old);
	fit_lookup_remove(&fit->lookup, block->offset);
	block->offset = bubble->offset;
	bubble->offset += block->size;
	fit_unlink(block);
	fit_link_below(block, bubble);
	fit_lookup_add(&fit->lookup, block);
	slide->mover->move(slide->mover, &old, block->offset);
}

/* Take @hole past the record above it, if that can be done. */
static int rise(struct slide *slide, struct fit_block *hole)
{
	struct fit_block *above = hole->above;
	struct fit *fit = slide->fit;
	u64 to;

	if (fit_is_hole(above)) {
		lift(slide, hole);
		fit_remove_hole(fit, above, fit->index);
		fit_merge(fit, hole, above, hole);
		return 0;
	}
	to = destination(fit_arena(fit), slide->mover, above, hole->offset);
	if (to == above->offset) {
		settle(slide);
		return 0;
	}
	lift(slide, hole);
	if (to > hole->offset && leave_gap(slide, to - hole->offset))
		return -ENOMEM;
	trade_places(slide, above);
	return 0;
}

int kheap_fit_compact(struct kheap_arena *arena, struct kheap_mover *mover)
{
	struct slide slide = { kheap_state(arena), mover };
	struct fit_block *edge = &slide.fit->edge, *next;
	int err = 0;

	for (struct fit_block *block = edge->above; block != edge && !err; block = next) {
		next = block->above;
		if (fit_is_hole(block->below))
			err = rise(&slide, block->below);
		kheap_yield(arena);
	}
	settle(&slide);
	return err;
}

/* The same slide, on paper. */
bool kheap_fit_compact_helps(struct kheap_arena *arena, struct kheap_mover *mover,
			     const struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	u64 size = fit_round(arena, request->size), floor = 0;

	for (struct fit_block *block = fit->edge.above; block != &fit->edge; block = block->above) {
		u64 to;

		if (fit_is_hole(block))
			continue;
		to = destination(arena, mover, block, floor);
		if (kheap_align_gap(arena, floor, request->align) + size <= to - floor)
			return true;
		floor = to + block->size;
		kheap_yield(arena);
	}
	return kheap_align_gap(arena, floor, request->align) + size <= arena->size - floor;
}
