// SPDX-License-Identifier: GPL-2.0
/*
 * Compaction for the buddy system, which cannot slide, by repacking.
 *
 *   before   [ A ][    ][B][C][    ]      Two holes of one order: what is in the
 *   after    [ A ][B][C][          ]      buddy of one moves to the other.
 *
 * Going from the smallest order up leaves at most one hole of each, which is the
 * best that can be, and needs no spare room. A block may move more than once.
 *
 * A hole is stuck if its buddy holds a pin or is outside the arena. It cannot grow,
 * so stuck holes are filled first.
 */
#include "policy/core/arena.h"
#include "buddy_map.h"
#include "policy/fit/compact.h"

#define NOWHERE U64_MAX

struct repack {
	struct kheap_arena *arena;
	struct buddy_map *map;
	struct kheap_mover *mover;
	unsigned int order;
};

/* The free block in the bitmaps that is nearest to @place, up or down. Recurs for each level. */
static u64 seek(const struct buddy_node *node, unsigned int order, u64 place, bool up)
{
	u64 bits = node->free[order], found = NOWHERE;

	if ((place - node->place) >> node->shift < NODE_SLOTS)
		bits &= up ? GENMASK_ULL(63, slot_of(node, place)) :
			     GENMASK_ULL(slot_of(node, place), 0);
	while (bits && found == NOWHERE) {
		unsigned int slot = up ? __ffs64(bits) : fls64(bits) - 1;

		if (node->shift <= order)
			return node->place + ((u64)slot << node->shift);
		found = seek(wide_part(node)->child[slot], order, place, up);
		bits &= ~BIT_ULL(slot);
	}
	return found;
}

/* The order's lowest node is not in the bitmaps above it, so it is searched by itself. */
static u64 hole_from(const struct repack *job, u64 place)
{
	const struct buddy_node *lowest = job->map->order[job->order].lowest;
	u64 found = NOWHERE;

	if (place >= job->map->end || !lowest)
		return NOWHERE;
	if (place < lowest->place + (NODE_SLOTS << lowest->shift))
		found = seek(lowest, job->order, place, true);
	return found != NOWHERE ? found : seek(job->map->root, job->order, place, true);
}

static u64 hole_below(const struct repack *job, u64 place)
{
	const struct buddy_node *lowest = job->map->order[job->order].lowest;
	u64 found;

	if (!lowest || place <= lowest->place)
		return NOWHERE;
	found = seek(job->map->root, job->order, place - 1, false);
	return found != NOWHERE ? found : seek(lowest, job->order, place - 1, false);
}

/* Find the first used block from *@place up to @end, and move *@place past it. */
static bool next_used(const struct repack *job, u64 *place, u64 end, struct buddy_block *block)
{
	while (*place < end) {
		bool used = find_used(job->map, *place, block);

		if (!used && !kheap_buddy_block_at(job->map, *place, block))
			break;
		*place = end_of(block);
		kheap_yield(job->arena);
		if (used)
			return true;
	}
	return false;
}

static bool is_stuck(const struct repack *job, u64 hole)
{
	u64 place = hole ^ BIT_ULL(job->order), end = place + BIT_ULL(job->order), align;
	struct buddy_block block;

	if (place < job->map->first || end > job->map->end)
		return true;
	while (job->mover->has_pins && next_used(job, &place, end, &block))
		if (!job->mover->may_move(job->mover, block_offset(job->arena, &block), &align))
			return true;
	return false;
}

/* Make a used block like @like at @place, which is free. */
static int occupy(const struct repack *job, u64 place, const struct buddy_block *like)
{
	struct kheap_arena *arena = job->arena;
	struct buddy_block block = {};

	if (job->map->order[like->order].free_blocks)
		block = lowest_free(job->map, like->order);
	if (block.node && start_of(&block) == place) {
		remove_free(job->map, block);
	} else {
		struct kheap_request range = {
			.offset = offset_of(arena, place),
			.size = arena->granule << like->order,
		};
		int err = arena->policy->reserve(arena, &range);

		if (err)
			return err;
		find_used(job->map, place, &block);
	}
	mark_used(&block, slack_of(like));
	return 0;
}

/* Move all that is in the buddy of the hole @from to the hole @to, laid out as it was. */
static int evacuate(const struct repack *job, u64 from, u64 to)
{
	u64 start = from ^ BIT_ULL(job->order), place = start;
	struct buddy_block block;

	while (next_used(job, &place, start + BIT_ULL(job->order), &block)) {
		struct kheap_request old = { .offset = block_offset(job->arena, &block) };
		u64 target = to + (start_of(&block) - start);
		int err = occupy(job, target, &block) ?: job->arena->policy->free(job->arena, &old);

		if (err)
			return err;
		job->mover->move(job->mover, &old, offset_of(job->arena, target));
	}
	return 0;
}

/* With no pins only a hole at an edge can be stuck, and that is the lowest or the highest. */
static u64 next_to_fill(const struct repack *job, u64 hole, bool fill_stuck)
{
	u64 highest;

	if (!fill_stuck || job->mover->has_pins)
		return hole_from(job, hole + BIT_ULL(job->order));
	highest = hole_below(job, job->map->end);
	return highest > hole ? highest : NOWHERE;
}

/* Two fingers: one goes up over the holes to fill, and one down over the holes to widen. */
static int pair_holes(const struct repack *job, bool fill_stuck)
{
	u64 to = hole_from(job, 0), from = job->map->end;
	int err = 0;

	for (; to != NOWHERE && !err; to = next_to_fill(job, to, fill_stuck)) {
		kheap_yield(job->arena);
		if (fill_stuck && !is_stuck(job, to))
			continue;
		do {
			from = hole_below(job, from);
			if (from == NOWHERE || (!fill_stuck && from <= to))
				return 0;
		} while (is_stuck(job, from));
		err = evacuate(job, from, to);
	}
	return err;
}

int kheap_buddy_compact(struct kheap_arena *arena, struct kheap_mover *mover)
{
	struct repack job = { arena, kheap_state(arena), mover };
	int err = 0;

	for (; job.map->free_orders >> job.order && !err; job.order++)
		err = pair_holes(&job, true) ?: pair_holes(&job, false);
	return err;
}

/* The search for room for one aligned block between the pins. */
struct window {
	struct kheap_arena *arena;
	struct kheap_mover *mover;
	u64 size;
	/* Where the last pinned block ended. */
	u64 floor;
	bool found;
};

static bool look_for_window(const struct kheap_extent *extent, void *context)
{
	struct window *window = context;
	u64 end = extent->offset + extent->size, align, gap;

	if (extent->kind == KHEAP_EXTENT_BLOCK &&
	    !window->mover->may_move(window->mover, extent->offset, &align))
		window->floor = end;
	gap = kheap_align_gap(window->arena, window->floor, window->size);
	window->found = window->floor + gap + window->size <= end;
	kheap_yield(window->arena);
	return !window->found;
}

/* With pins this is a hope: what is in the window may not fit anywhere else. */
bool kheap_buddy_compact_helps(struct kheap_arena *arena, struct kheap_mover *mover,
			       const struct kheap_request *request)
{
	struct window window = {
		.arena = arena,
		.mover = mover,
		.size = kheap_arena_round(arena, max(request->size, request->align)),
	};

	kheap_arena_walk(arena, look_for_window, &window);
	return window.found;
}
