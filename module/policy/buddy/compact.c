// SPDX-License-Identifier: GPL-2.0
/*
 * Compaction for the buddy system. Blocks must stay aligned to their size, so they
 * cannot slide. Instead, two holes of one order are made into one of the next:
 *
 *   before   [ A ][    ][B][C][    ]      The blocks in the buddy of one hole move into
 *   after    [ A ][B][C][          ]      the other hole. The first can then merge.
 *
 * Doing so from the smallest order up leaves at most one hole of each order, which is
 * the best possible, and needs no spare room. But a block may move once for each order.
 * So if there are many holes, the stretch where the free space should end up is cleared
 * first. Its blocks go straight to holes outside it, which leaves little to pair.
 *
 * A hole is stuck if its buddy holds a pinned block or lies outside the arena. Such a
 * hole can never merge, so the stuck holes are filled first. If only stuck holes are left,
 * two of them take in the two halves of some split block, which then becomes one hole.
 *
 * In the end, no arrangement of the blocks could have a larger hole. That is why
 * kheap_buddy_compact_helps() can tell the outcome for a plain request just by counting.
 */
#include "buddy.h"

/* With fewer holes than this of every order, pairing alone moves the fewest blocks. */
#define MANY_HOLES 16

struct repack {
	struct kheap_arena *arena;
	struct buddy_map *map;
	struct kheap_mover *mover;
	/* The order of the holes that are being paired. A hole is known by its address. */
	unsigned int order;
};

/* Find the first used block from *@address up to @end, and move *@address past it. */
static __always_inline bool next_used(const struct repack *job, u64 *address, u64 end,
				      struct buddy_block *block)
{
	while (*address < end) {
		bool used = map_find_used(job->map, *address, block);

		if (!used && !kheap_buddy_map_block_at(job->map, *address, block))
			break;
		*address = buddy_end(*block);
		kheap_yield(job->arena);
		if (used)
			return true;
	}
	return false;
}

/* Whether the stretch from @address to @end lies in the arena, and holds no pinned block. */
static bool can_be_emptied(const struct repack *job, u64 address, u64 end)
{
	struct kheap_mover *mover = job->mover;
	struct buddy_block block;
	u64 align;

	if (address < job->map->start || end > job->map->end)
		return false;
	while (mover->has_pins && next_used(job, &address, end, &block))
		if (!mover->may_move(mover, buddy_offset(job->arena, block.address), &align))
			return false;
	return true;
}

static bool is_stuck(const struct repack *job, u64 hole)
{
	u64 buddy = hole ^ BIT_ULL(job->order);

	return !can_be_emptied(job, buddy, buddy + BIT_ULL(job->order));
}

/* Move a used @block to the address @to, which is in the free block @target. */
static int move_block(const struct repack *job, struct buddy_block block,
		      struct buddy_block target, u64 to)
{
	struct kheap_arena *arena = job->arena;
	struct kheap_request old = { .offset = buddy_offset(arena, block.address) };
	int err;

	if (map_prepare_split(arena, target, block.order))
		return -ENOMEM;
	kheap_buddy_cut(arena, &target, to, block.order);
	map_add_used(target, map_slack(block));
	err = kheap_buddy_free(arena, &old);
	if (!err)
		job->mover->move(job->mover, &old, buddy_offset(arena, to));
	return err;
}

/* Move all the blocks in the buddy of the hole @from into the hole @to, in the same layout. */
static int empty_buddy(const struct repack *job, u64 from, u64 to)
{
	u64 start = from ^ BIT_ULL(job->order), address = start;
	struct buddy_block block, target;
	int err = 0;

	while (!err && next_used(job, &address, start + BIT_ULL(job->order), &block)) {
		kheap_buddy_map_block_at(job->map, to + (block.address - start), &target);
		err = move_block(job, block, target, to + (block.address - start));
	}
	return err;
}

/* The next hole after @hole that may be worth filling. */
static u64 next_to_fill(const struct repack *job, u64 hole, bool only_stuck)
{
	u64 highest;

	if (!only_stuck || job->mover->has_pins)
		return kheap_buddy_map_free_from(job->map, job->order, hole + BIT_ULL(job->order));
	/* With no pins, only the lowest hole and the highest can be stuck, so skip the rest. */
	highest = kheap_buddy_map_free_below(job->map, job->order, job->map->end);
	return highest > hole ? highest : BUDDY_NOWHERE;
}

/* One finger goes up over the holes to fill, and another down over the holes to merge. */
static int pair_holes(const struct repack *job, bool only_stuck)
{
	u64 to = kheap_buddy_map_free_from(job->map, job->order, 0), from = job->map->end;
	int err = 0;

	for (; to != BUDDY_NOWHERE && !err; to = next_to_fill(job, to, only_stuck)) {
		kheap_yield(job->arena);
		if (only_stuck && !is_stuck(job, to))
			continue;
		do {
			from = kheap_buddy_map_free_below(job->map, job->order, from);
			if (from == BUDDY_NOWHERE || (!only_stuck && from <= to))
				return 0;
		} while (is_stuck(job, from));
		err = empty_buddy(job, from, to);
	}
	return err;
}

/* The first split block of the next order, from @address on, that can be emptied. */
static u64 next_split(const struct repack *job, u64 address)
{
	u64 size = BIT_ULL(job->order + 1);
	struct buddy_block block;

	address = round_up(address, size);
	while (address < job->map->end && kheap_buddy_map_block_at(job->map, address, &block)) {
		if (block.order <= job->order && can_be_emptied(job, address, address + size))
			return address;
		address = max(address + size, buddy_end(block));
		kheap_yield(job->arena);
	}
	return BUDDY_NOWHERE;
}

/* If pair_holes() has left several holes, all are stuck. Trade each two for one larger hole. */
static int trade_stuck_holes(const struct repack *job)
{
	u64 half = BIT_ULL(job->order), split = job->map->start;
	int err = 0;

	while (!err && map_count_free(job->map, job->order) > 1) {
		u64 first = kheap_buddy_map_free_from(job->map, job->order, 0);
		u64 second = kheap_buddy_map_free_from(job->map, job->order, first + half);

		split = next_split(job, split);
		if (split == BUDDY_NOWHERE)
			break;
		err = empty_buddy(job, split + half, first) ?: empty_buddy(job, split, second);
	}
	return err;
}

/* The stretch that is to be cleared, and whether there are so many holes that it is worth it. */
struct clearing {
	u64 start;
	u64 end;
	bool worthwhile;
};

/* Free space forms the fewest blocks if it ends where the largest block that could be ends. */
static struct clearing plan_clearing(struct buddy_map *map)
{
	struct clearing clearing = {};
	u64 largest = BIT_ULL(ilog2(map->end - map->start)), free = 0;

	for (int order = 0; order < BUDDY_ORDERS; order++) {
		free += map_count_free(map, order) << order;
		if (map_count_free(map, order) >= MANY_HOLES)
			clearing.worthwhile = true;
	}
	if (round_up(map->start, largest) + largest > map->end)
		largest /= 2;
	clearing.end = max(round_down(map->end, largest), map->start + free);
	clearing.start = clearing.end - free;
	return clearing;
}

/* Find the lowest free block outside the clearing, of the first order from @order that has one. */
static bool hole_outside(struct buddy_map *map, const struct clearing *clearing, int order,
			 struct buddy_block *hole)
{
	for (; order < BUDDY_ORDERS; order++) {
		u64 above;

		if (!map_count_free(map, order))
			continue;
		*hole = map_lowest_free(map, order);
		if (hole->address < clearing->start)
			return true;
		above = kheap_buddy_map_free_from(map, order, clearing->end);
		if (above != BUDDY_NOWHERE)
			return kheap_buddy_map_block_at(map, above, hole);
	}
	return false;
}

/* Find another hole of @order in the node of the last @hole, which needs no search. */
static bool hole_nearby(const struct clearing *clearing, unsigned long order,
			struct buddy_block *hole)
{
	struct buddy_node *node = hole->node;

	if (!node || order < node->shift || order > hole->order || !node->free[order])
		return false;
	*hole = block_in(node, node->address + ((u64)__ffs64(node->free[order]) << node->shift),
			 order);
	return hole->address < clearing->start || hole->address >= clearing->end;
}

/*
 * The blocks and the holes are each taken in address order, and a move would spend most of its
 * time waiting for their nodes. So on coming to a node, fetch the next one into the cache.
 */
static void look_ahead(const struct buddy_node **last, const struct buddy_node *node)
{
	const struct buddy_node *next;

	if (node == *last || !node->parent || node->cell_in_parent == NODE_CELLS - 1)
		return;
	*last = node;
	next = wide_part(node->parent)->child[node->cell_in_parent + 1];
	if (!next)
		return;
	for (const void *line = node->wide ? (void *)wide_part(next) : next;
	     line < (void *)&next->free[node->shift + NODE_ORDERS]; line += L1_CACHE_BYTES)
		__builtin_prefetch(line);
}

static int clear_stretch(const struct repack *job)
{
	struct clearing clearing = plan_clearing(job->map);
	const struct buddy_node *from = NULL, *to = NULL;
	u64 address = clearing.start;
	struct buddy_block block, hole = {};
	int err = 0;

	while (clearing.worthwhile && !err && next_used(job, &address, clearing.end, &block)) {
		if (block.address < clearing.start)
			continue;
		if (!hole_nearby(&clearing, block.order, &hole) &&
		    !hole_outside(job->map, &clearing, block.order, &hole)) {
			hole.node = NULL;
			continue;
		}
		look_ahead(&from, block.node);
		look_ahead(&to, hole.node);
		err = move_block(job, block, hole, hole.address);
	}
	return err;
}

int kheap_buddy_compact(struct kheap_arena *arena, struct kheap_mover *mover)
{
	struct repack job = { .arena = arena, .map = kheap_state(arena), .mover = mover };
	int err = mover->has_pins ? 0 : clear_stretch(&job);

	for (; job.order < BUDDY_ORDERS && !err; job.order++)
		if (map_count_free(job.map, job.order) > 1)
			err = pair_holes(&job, true) ?: pair_holes(&job, false) ?:
			      trade_stuck_holes(&job);
	return err;
}

/*
 * The pinned blocks cut the arena into stretches, and each stretch is tiled with the largest
 * free blocks that it could have. A block can move only into a tile of its own order or above.
 */
struct forecast {
	struct kheap_arena *arena;
	struct kheap_mover *mover;
	/* Where the last pinned block ended. */
	u64 stretch;
	/* For each order, the granules in its tiles less those in its blocks that may move. */
	s64 room[BUDDY_ORDERS];
};

static void count_tiles(struct forecast *forecast, u64 up_to)
{
	u64 address = buddy_address(forecast->arena, forecast->stretch);
	u64 end = buddy_address(forecast->arena, up_to);

	while (address < end) {
		unsigned int order = buddy_largest_order(address, end);

		forecast->room[order] += BIT_ULL(order);
		address += BIT_ULL(order);
	}
}

static bool count_extent(const struct kheap_extent *extent, void *context)
{
	struct forecast *forecast = context;
	u64 granules = extent->size >> forecast->arena->granule_shift, align;

	kheap_yield(forecast->arena);
	if (extent->kind != KHEAP_EXTENT_BLOCK)
		return true;
	if (forecast->mover->may_move(forecast->mover, extent->offset, &align)) {
		forecast->room[ilog2(granules)] -= granules;
	} else {
		count_tiles(forecast, extent->offset);
		forecast->stretch = extent->offset + extent->size;
	}
	return true;
}

/*
 * The order of a free block that @request cannot do without. For a plain request that block is also
 * enough. Whether it meets any constraints is known only once the blocks have moved.
 */
static int order_needed(struct kheap_arena *arena, const struct kheap_request *request,
			const struct kheap_constraints *constraints)
{
	if (!constraints)
		return buddy_order_for(arena, max(request->size, request->align));
	return buddy_order_in_run(arena, request->size, constraints->exact);
}

/*
 * Powers of two pack with no waste. So that block can be had if, at every order, the tiles of that
 * order and above can hold all the blocks of that order and above, with the new one among them.
 */
bool kheap_buddy_compact_helps(struct kheap_arena *arena, struct kheap_mover *mover,
			       const struct kheap_request *request)
{
	int wanted = order_needed(arena, request, mover->constraints);
	struct forecast forecast = { .arena = arena, .mover = mover };
	s64 room = 0;

	kheap_arena_walk(arena, count_extent, &forecast);
	count_tiles(&forecast, arena->size);
	forecast.room[wanted] -= BIT_ULL(wanted);
	for (int order = BUDDY_ORDERS - 1; order >= 0 && room >= 0; order--)
		room += forecast.room[order];
	return room >= 0;
}
