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
#include "map_search.h"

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
static __always_inline u64 try_range(const struct search *search, u64 start, u64 end)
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
	address = search->where->top ? kheap_buddy_map_free_below(search->map, order, end) :
				       kheap_buddy_map_free_from(search->map, order, start);
	return address < end && address + BIT_ULL(order) > start ? address : BUDDY_NOWHERE;
}

/* Try the free blocks that @among finds. One can lack a place only if the window cuts it. */
static __always_inline u64 search_order(const struct search *search, struct map_search among,
					struct buddy_block *block)
{
	while (map_search(search->map, &among, block)) {
		u64 place = try_range(search, block->address, buddy_end(*block));

		if (likely(place != KHEAP_NO_PLACE))
			return place;
		if (among.down)
			among.end = block->address;
		else
			among.start = buddy_end(*block);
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

/* Look quickly for a free block that is smaller than the alignment, but happens to have it. */
static u64 search_aligned(const struct search *search)
{
	struct kheap_arena *arena = search->arena;
	struct map_search among = {
		.order = buddy_order_for(arena, search->size),
		/* The map's addresses say nothing of a larger alignment than the arena's size. */
		.align_order = ilog2(min(search->align, arena->size)) - arena->granule_shift,
		.start = search->start,
		.end = search->end,
		.down = search->where->top,
	};
	u64 place = KHEAP_NO_PLACE;
	struct buddy_block block;

	for (; among.order < among.align_order; among.order++) {
		if (!map_count_free(search->map, among.order))
			continue;
		place = search_order(search, among, &block);
		if (place != KHEAP_NO_PLACE)
			break;
		kheap_pause(arena);
	}
	return place;
}

static __always_inline struct search search_for(struct kheap_arena *arena,
						const struct kheap_request *request,
						const struct kheap_constraints *where)
{
	u64 size = where->exact ? kheap_round(arena, request->size) :
				  buddy_bytes(arena, buddy_order_for(arena, request->size));

	return (struct search){
		.arena = arena,
		.map = kheap_state(arena),
		.where = where,
		.size = size,
		.align = where->exact ? request->align : max(request->align, size),
		.start = buddy_address(arena, where->low),
		.end = buddy_address(arena, where->high),
	};
}

/* No free block that is as large as the size and the alignment has a place. */
static noinline int last_search(struct kheap_arena *arena, struct kheap_request *request,
				const struct kheap_constraints *where)
{
	struct search search = search_for(arena, request, where);
	bool aligned = search.align > search.size;
	u64 place = KHEAP_NO_PLACE;

	if (aligned)
		place = search_aligned(&search);
	if (place == KHEAP_NO_PLACE && (aligned || where->exact))
		place = search_runs(&search, buddy_order_in_run(arena, search.size, where->exact));
	if (place == KHEAP_NO_PLACE)
		return -ENOSPC;
	return kheap_buddy_take_range(arena, place, search.size, BUDDY_CONSTRAINED, request);
}

static __always_inline int alloc(struct kheap_arena *arena, struct kheap_request *request,
				 const struct kheap_constraints *where, bool down)
{
	const struct search search = search_for(arena, request, where);
	unsigned int least = buddy_order_for(arena, max(search.size, search.align));
	struct map_search among = { .start = search.start, .end = search.end, .down = down };

	if (unlikely(where->boundary) && search.size > where->boundary)
		return -ENOSPC;
	for (u64 orders = map_free_orders(search.map) >> least << least; orders;
	     orders &= orders - 1) {
		struct buddy_block block;
		u64 place;

		among.order = __ffs64(orders);
		place = search_order(&search, among, &block);
		if (place == KHEAP_NO_PLACE)
			continue;
		if (where->exact)
			return kheap_buddy_take_range(arena, place, search.size, BUDDY_CONSTRAINED,
						      request);
		return buddy_take_part(arena, block, buddy_address(arena, place),
				       __ffs64(search.size) - arena->granule_shift,
				       BUDDY_CONSTRAINED, request);
	}
	return last_search(arena, request, where);
}

/* The search is compiled once for each direction. */
int kheap_buddy_alloc_constrained(struct kheap_arena *arena, struct kheap_request *request,
				  const struct kheap_constraints *where)
{
	return where->top ? alloc(arena, request, where, true) :
			    alloc(arena, request, where, false);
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
