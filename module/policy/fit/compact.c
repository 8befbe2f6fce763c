// SPDX-License-Identifier: GPL-2.0
/*
 * Compaction for the fits, by sliding each block down as far as it will go.
 *
 *   before   [A][  ][B][    ][C][ ][pinned][  ][D][   ]
 *   after    [A][B][C][           ][pinned][D][       ]
 *
 * One hole moves up through the arena. It trades places with each block above it, and
 * merges with each hole, until it meets a block that cannot move. It is out of the
 * index for that time, so moving a block takes O(1), with no search and no sorting.
 */
#include "policy/core/arena.h"
#include "split_merge.h"

struct slide {
	struct fit *fit;
	struct kheap_mover *mover;
	/* The hole that is on its way up, and so is out of the index; or NULL. */
	struct fit_extent *moving;
};

static void start_moving(struct slide *slide, struct fit_extent *hole)
{
	if (!slide->moving)
		fit_remove_hole(slide->fit, hole, slide->fit->index);
	slide->moving = hole;
}

static void stop_moving(struct slide *slide)
{
	if (slide->moving)
		fit_add_hole(slide->fit, slide->moving, slide->fit->index);
	slide->moving = NULL;
}

/* The offset that @block slides to, if everything from @free_from up to it is free. */
static u64 destination(struct kheap_arena *arena, struct kheap_mover *mover,
		       const struct fit_extent *block, u64 free_from)
{
	u64 align;

	if (!mover->has_pins && !mover->has_aligned)
		return free_from;
	if (free_from == block->offset || !mover->may_move(mover, block->offset, &align))
		return block->offset;
	return free_from + kheap_align_gap(arena, free_from, align);
}

static void trade_places(struct slide *slide, struct fit_extent *hole, struct fit_extent *block)
{
	struct kheap_request old = { .offset = block->offset };
	struct fit *fit = slide->fit;

	/* The landmarks must stay in address order. */
	if (hole->landmark)
		kheap_landmarks_remove(fit, hole);
	fit_report(block, &old);
	fit_lookup_remove(&fit->lookup, block->offset);
	block->offset = hole->offset;
	hole->offset += block->size;
	fit_unlink(block);
	fit_link_below(block, hole);
	fit_lookup_add(&fit->lookup, block);
	slide->mover->move(slide->mover, &old, block->offset);
}

/* Move @hole past the extent above it, if that can be done. */
static int move_hole_up(struct slide *slide, struct fit_extent *hole)
{
	struct fit_extent *above = hole->above;
	struct fit *fit = slide->fit;
	u64 to;

	if (fit_is_hole(above)) {
		start_moving(slide, hole);
		fit_remove_hole(fit, above, fit->index);
		fit_merge(fit, hole, above, hole);
		kheap_slab_trim(fit_arena(fit), &fit->records);
		return 0;
	}
	to = destination(fit_arena(fit), slide->mover, above, hole->offset);
	if (to == above->offset) {
		stop_moving(slide);
		return 0;
	}
	start_moving(slide, hole);
	if (to > hole->offset) {
		/* The gap in front of an aligned block stays behind, as a hole of its own. */
		struct fit_extent *gap = fit_split(fit, hole, to - hole->offset);

		if (!gap)
			return -ENOMEM;
		fit_add_hole(fit, gap, fit->index);
	}
	trade_places(slide, hole, above);
	return 0;
}

int kheap_fit_compact(struct kheap_arena *arena, struct kheap_mover *mover)
{
	struct slide slide = { .fit = kheap_state(arena), .mover = mover };
	struct fit_extent *edge = &slide.fit->edge, *next;
	int err = 0;

	for (struct fit_extent *extent = edge->above; extent != edge && !err; extent = next) {
		next = extent->above;
		if (fit_is_hole(extent->below))
			err = move_hole_up(&slide, extent->below);
		kheap_yield(arena);
	}
	stop_moving(&slide);
	return err;
}

/* Work out where each block would go, but move none, and see whether the request then fits. */
bool kheap_fit_compact_helps(struct kheap_arena *arena, struct kheap_mover *mover,
			     const struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	struct fit_extent *extent;
	u64 free_from = 0;

	for (extent = fit->edge.above; extent != &fit->edge; extent = extent->above) {
		u64 to;

		if (fit_is_hole(extent))
			continue;
		to = destination(arena, mover, extent, free_from);
		if (to > free_from &&
		    kheap_arena_has_place(arena, request, mover->constraints, free_from, to))
			return true;
		free_from = to + extent->size;
		kheap_yield(arena);
	}
	return kheap_arena_has_place(arena, request, mover->constraints, free_from, arena->size);
}
