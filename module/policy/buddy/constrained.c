// SPDX-License-Identifier: GPL-2.0
/*
 * The buddy system, for a request with constraints.
 *
 * It takes the lowest free block of the smallest order that has a place for the request, or
 * the highest if the request is from the top. The request is rounded up to a power of two, but
 * not to its alignment. An exact one is not rounded, and is tiled as a reserved range is:
 *
 *   0               4   5   6       8
 *   [      used     ][  ][  ][      ]     An exact 5 takes the 4 and the 1 after it.
 *
 * Two kinds of place do not lie in a free block that is as large as the request's size and
 * alignment: a smaller block that happens to be aligned, and a run of free blocks that are not
 * buddies. They are looked for last, before a refusal.
 *
 * Cost: O(log size) for each order. The last search takes as much for each run that it tries.
 */
#include "buddy.h"

struct search {
	struct kheap_arena *arena;
	struct buddy_map *map;
	const struct kheap_constraints *where;
	/* In bytes. */
	u64 size;
	u64 align;
	/* The window, as addresses in granules. */
	u64 start;
	u64 end;
};

/* The offset at which the request goes among the free addresses from @start to @end. */
static u64 try_range(const struct search *search, u64 start, u64 end)
{
	struct kheap_arena *arena = search->arena;
	u64 offset = buddy_offset(arena, start), size = (end - start) << arena->granule_shift;
	u64 place = kheap_place_in_hole(arena, offset, size, search->size, search->align,
					search->where);

	kheap_note_consider(arena, offset, size);
	if (place != KHEAP_NO_PLACE)
		kheap_note_choose(arena, offset, size);
	return place;
}

/* The first free block of @order that reaches into the window, from the end that is wanted. */
static u64 first_free(const struct search *search, unsigned int order, u64 start, u64 end)
{
	u64 address;

	if (start >= end)
		return BUDDY_NOWHERE;
	if (search->where->top)
		address = kheap_buddy_map_free_below(search->map, order, end);
	else
		address = kheap_buddy_map_free_from(search->map, order,
						    round_down(start, BIT_ULL(order)));
	return address < end && address + BIT_ULL(order) > start ? address : BUDDY_NOWHERE;
}

/* A block of this @order can lack a place only if an end of the window cuts it. */
static u64 search_order(const struct search *search, unsigned int order)
{
	u64 start = search->start, end = search->end, address;

	while ((address = first_free(search, order, start, end)) != BUDDY_NOWHERE) {
		u64 place = try_range(search, address, address + BIT_ULL(order));

		if (place != KHEAP_NO_PLACE)
			return place;
		if (search->where->top)
			end = address;
		else
			start = address + BIT_ULL(order);
	}
	return KHEAP_NO_PLACE;
}

static bool is_free_at(struct buddy_map *map, u64 address, struct buddy_block *block)
{
	return address >= map->start && address < map->end &&
	       kheap_buddy_map_block_at(map, address, block) && map_is_free(*block);
}

/* Try in turn each run of free blocks that has a block of at least the order @least. */
static u64 search_runs(struct search *search, unsigned int least)
{
	struct buddy_map *map = search->map;
	bool top = search->where->top;

	for (;; kheap_pause(search->arena)) {
		u64 start = BUDDY_NOWHERE, end, place;
		struct buddy_block block;

		for (u64 orders = map_free_orders(map) >> least << least; orders;
		     orders &= orders - 1) {
			u64 address = first_free(search, __ffs64(orders), search->start,
						 search->end);

			if (address != BUDDY_NOWHERE &&
			    (start == BUDDY_NOWHERE || (top ? address > start : address < start)))
				start = address;
		}
		if (start == BUDDY_NOWHERE)
			return KHEAP_NO_PLACE;
		for (end = start; is_free_at(map, end, &block);)
			end = buddy_end(block);
		while (is_free_at(map, start - 1, &block))
			start = block.address;

		place = try_range(search, start, end);
		if (place != KHEAP_NO_PLACE)
			return place;
		if (top)
			search->end = start;
		else
			search->start = end;
	}
}

static u64 find_place(struct search *search)
{
	struct kheap_arena *arena = search->arena;
	unsigned int order = buddy_order_for(arena, max(search->size, search->align));
	u64 granules = search->size >> arena->granule_shift;

	if (search->where->boundary && search->size > search->where->boundary)
		return KHEAP_NO_PLACE;
	for (u64 orders = map_free_orders(search->map) >> order << order; orders;
	     orders &= orders - 1) {
		u64 place = search_order(search, __ffs64(orders));

		if (place != KHEAP_NO_PLACE)
			return place;
	}
	/* Any run of n granules holds a block of half of n + 1, rounded down to a power of two. */
	if (search->where->exact)
		return search_runs(search, ilog2(granules + 1) - 1);
	return search->align > search->size ? search_runs(search, ilog2(granules)) : KHEAP_NO_PLACE;
}

int kheap_buddy_alloc_constrained(struct kheap_arena *arena, struct kheap_request *request,
				  const struct kheap_constraints *where)
{
	u64 size = where->exact ? kheap_round(arena, request->size) :
				  kheap_arena_round(arena, request->size);
	struct search search = {
		.arena = arena,
		.map = kheap_state(arena),
		.where = where,
		.size = size,
		.align = where->exact ? request->align : max(request->align, size),
		.start = buddy_address(arena, where->low),
		.end = buddy_address(arena, where->high),
	};
	u64 place = find_place(&search);

	if (place == KHEAP_NO_PLACE)
		return -ENOSPC;
	return kheap_buddy_take_range(arena, place, size, request);
}

/* Unless it is exact, a block starts at a multiple of its size. */
void kheap_buddy_room_in(struct kheap_arena *arena, const struct kheap_request *request,
			 const struct kheap_constraints *where, struct kheap_extent *room)
{
	u64 size = kheap_round(arena, request->size), align = request->align;

	if (!where->exact) {
		size = kheap_arena_round(arena, request->size);
		align = max(align, size);
	}
	if (!kheap_constraints_needed(arena, where))
		size = align;
	room->offset = kheap_place_in_hole(arena, room->offset, room->size, size, align, where);
	room->size = size;
}
