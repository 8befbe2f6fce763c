// SPDX-License-Identifier: GPL-2.0
/*
 * The binary buddy system (Knowlton, 1965).
 *
 *   [               16               ]     A request for 3 is rounded up to 4.
 *   [       8       ][       8       ]     The 16 is split, then its lower half.
 *   [ used ][   4   ]                      Freeing merges them again.
 *
 * A block of order k has 2^k granules and starts at a multiple of that, so its
 * buddy is found by flipping bit k of its place. A request takes the lowest free
 * block of the smallest order that fits. Blocks are aligned to their size, so an
 * aligned request is one for at least its alignment.
 *
 * Invariant: no free block has a free buddy.
 * Cost: one step for each split or merge, however many blocks there are.
 */
#include <linux/log2.h>

#include "policy/core/arena.h"
#include "buddy_map.h"
#include "policy/fit/compact.h"

static __always_inline unsigned int order_for(const struct kheap_arena *arena, u64 size)
{
	return ilog2(((size - 1) >> arena->granule_shift) * 2 + 1);
}

static __always_inline u64 bytes_in(const struct kheap_arena *arena, unsigned int order)
{
	return arena->granule << order;
}

static __always_inline u64 place_of(struct kheap_arena *arena, u64 offset)
{
	struct buddy_map *map = kheap_state(arena);

	return map->first + (offset >> arena->granule_shift);
}

static __always_inline struct buddy_block buddy_of(struct buddy_block block)
{
	block.slot ^= block.span;
	return block;
}

static __always_inline bool buddy_is_free(const struct buddy_block *block)
{
	return is_free(buddy_of(*block));
}

/* Make @block its own lower half. */
static __always_inline void halve(struct kheap_arena *arena, struct buddy_block *block)
{
	kheap_note_split(arena, block_offset(arena, block), bytes_in(arena, block->order),
			 bytes_in(arena, block->order - 1));
	if (unlikely(block->span == 1)) {
		block->node = wide_part(block->node)->child[block->slot];
		block->slot = 0;
		block->span = NODE_SLOTS;
	}
	block->span /= 2;
	block->order--;
}

/* Keep one half of @block, and free the other. */
static void split(struct kheap_arena *arena, struct buddy_block *block, bool keep_upper)
{
	halve(arena, block);
	if (keep_upper)
		*block = buddy_of(*block);
	add_free(kheap_state(arena), buddy_of(*block));
}

/* Make @block the one that it and its buddy were split from. */
static __always_inline void widen(struct buddy_block *block)
{
	block->slot &= ~block->span;
	block->span *= 2;
	block->order++;
	if (unlikely(block->span == NODE_SLOTS)) {
		block->slot = block->node->slot_in_parent;
		block->span = 1;
		block->node = block->node->parent;
	}
}

static __always_inline void merge(struct kheap_arena *arena, struct buddy_block *block)
{
	remove_free(kheap_state(arena), buddy_of(*block));
	widen(block);
	kheap_note_merge(arena, block_offset(arena, block), bytes_in(arena, block->order),
			 bytes_in(arena, block->order - 1));
}

static __always_inline void release(struct kheap_arena *arena, struct buddy_block block)
{
	*tag_of(&block) = (struct buddy_tag){};
	while (buddy_is_free(&block))
		merge(arena, &block);
	add_free(kheap_state(arena), block);
}

static __always_inline void grant(struct kheap_arena *arena, const struct buddy_block *block,
				  struct kheap_request *request)
{
	request->granted = bytes_in(arena, block->order);
	mark_used(block, request->granted - request->size);
}

static int buddy_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct buddy_map *map = kheap_state(arena);
	unsigned int order = order_for(arena, max(request->size, request->align));
	struct buddy_block block;

	if (unlikely(!(map->free_orders >> order)))
		return -ENOSPC;
	block = lowest_free(map, order + __ffs64(map->free_orders >> order));
	if (prepare_split(arena, &block, start_of(&block), order))
		return -ENOMEM;

	request->offset = block_offset(arena, &block);
	kheap_note_consider(arena, request->offset, bytes_in(arena, block.order));
	kheap_note_choose(arena, request->offset, bytes_in(arena, block.order));
	clear_free(map, block);
	while (block.order > order) {
		halve(arena, &block);
		/* Had this order a free block, the search would have stopped at it. */
		add_first_free(map, buddy_of(block));
	}
	grant(arena, &block, request);
	return 0;
}

/* Find the block that was handed out at @offset. */
static __always_inline bool find_block(struct kheap_arena *arena, u64 offset,
				       struct buddy_block *block)
{
	return !(offset & (arena->granule - 1)) &&
	       find_used(kheap_state(arena), place_of(arena, offset), block) &&
	       !tag_of(block)->has_previous;
}

/* Step to the next block of a reserved range, if there is one. */
static bool next_of_range(const struct buddy_map *map, struct buddy_block *block)
{
	return tag_of(block)->has_next && find_used(map, end_of(block), block);
}

static int buddy_find(struct kheap_arena *arena, struct kheap_request *request)
{
	struct buddy_block block;

	if (!find_block(arena, request->offset, &block))
		return -ENOENT;
	request->granted = 0;
	do {
		request->granted += bytes_in(arena, block.order);
	} while (next_of_range(kheap_state(arena), &block));
	request->size = request->granted - slack_of(&block);
	return 0;
}

static noinline int free_range(struct kheap_arena *arena, struct kheap_request *request)
{
	struct buddy_block block, next;
	bool more = find_block(arena, request->offset, &next);
	int err = buddy_find(arena, request);

	while (more) {
		block = next;
		more = next_of_range(kheap_state(arena), &next);
		release(arena, block);
	}
	return err;
}

static int buddy_free(struct kheap_arena *arena, struct kheap_request *request)
{
	struct buddy_block block;

	if (unlikely(!find_block(arena, request->offset, &block)))
		return -ENOENT;
	if (unlikely(tag_of(&block)->has_next))
		return free_range(arena, request);
	request->granted = bytes_in(arena, block.order);
	request->size = request->granted - slack_of(&block);
	release(arena, block);
	return 0;
}

/* A block grows in place while it is a lower half and its buddy is free. */
static bool can_grow(struct buddy_block block, unsigned int order)
{
	for (; block.order < order; widen(&block))
		if (buddy_of(block).slot < block.slot || !buddy_is_free(&block))
			return false;
	return true;
}

static int buddy_resize(struct kheap_arena *arena, struct kheap_request *request)
{
	unsigned int order = order_for(arena, max(request->size, request->align));
	struct buddy_block block;

	if (!find_block(arena, request->offset, &block) || tag_of(&block)->has_next ||
	    !can_grow(block, order))
		return -ENOSPC;
	if (prepare_split(arena, &block, start_of(&block), order))
		return -ENOMEM;

	*tag_of(&block) = (struct buddy_tag){};
	while (block.order < order)
		merge(arena, &block);
	while (block.order > order)
		split(arena, &block, false);
	grant(arena, &block, request);
	return 0;
}

/* The order of the largest block that starts at @place and does not pass @end. */
static unsigned int tile_order(u64 place, u64 end)
{
	return __ffs64(place | BIT_ULL(ilog2(end - place)));
}

static int prepare_range(struct kheap_arena *arena, u64 place, u64 end)
{
	struct buddy_block block;

	for (; place < end; place += BIT_ULL(tile_order(place, end))) {
		if (!kheap_buddy_block_at(kheap_state(arena), place, &block) ||
		    tag_of(&block)->rank || block.order < tile_order(place, end))
			return -EBUSY;
		if (prepare_split(arena, &block, place, tile_order(place, end)))
			return -ENOMEM;
	}
	return 0;
}

/* Reserve exactly the range named, as the blocks that tile it. */
static int buddy_reserve(struct kheap_arena *arena, struct kheap_request *request)
{
	struct buddy_map *map = kheap_state(arena);
	u64 size = kheap_round(arena, request->size);
	u64 start = place_of(arena, request->offset), end = place_of(arena, request->offset + size);
	int err = prepare_range(arena, start, end);
	struct buddy_block block;

	if (err)
		return err;
	for (u64 place = start; place < end; place = end_of(&block)) {
		kheap_buddy_block_at(map, place, &block);
		remove_free(map, block);
		while (block.order > tile_order(place, end))
			split(arena, &block, place & BIT_ULL(block.order - 1));
		mark_used(&block, size - request->size);
		tag_of(&block)->has_previous = place != start;
		tag_of(&block)->has_next = end_of(&block) != end;
	}
	request->granted = size;
	return 0;
}

static u64 buddy_round(const struct kheap_arena *arena, u64 size)
{
	return bytes_in(arena, order_for(arena, size));
}

static void buddy_holes(struct kheap_arena *arena, struct kheap_holes *holes)
{
	struct buddy_map *map = kheap_state(arena);

	for (unsigned int order = 0; order < ARRAY_SIZE(map->order); order++)
		holes->count += map->order[order].free_blocks;
	holes->largest = map->free_orders ? bytes_in(arena, ilog2(map->free_orders)) : 0;
}

/* A reserved range shows as one extent. */
static int buddy_walk(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context)
{
	struct buddy_map *map = kheap_state(arena);
	struct buddy_block block;

	for (u64 place = place_of(arena, from);
	     place < map->end && kheap_buddy_block_at(map, place, &block); place = end_of(&block)) {
		struct kheap_request used = { .offset = block_offset(arena, &block) };
		struct kheap_extent extent = { used.offset, bytes_in(arena, block.order) };

		if (extent.offset < from || tag_of(&block)->has_previous)
			continue;
		if (tag_of(&block)->rank && !buddy_find(arena, &used))
			extent = (struct kheap_extent){ used.offset, used.granted, used.size,
							KHEAP_EXTENT_BLOCK };
		if (!visit(&extent, context))
			break;
	}
	return 0;
}

static int buddy_check(struct kheap_arena *arena, struct kheap_why *why)
{
	struct buddy_map *map = kheap_state(arena);
	struct buddy_block block;

	for (u64 place = map->first; place < map->end; place = end_of(&block)) {
		if (!kheap_buddy_block_at(map, place, &block) || start_of(&block) != place)
			return kheap_broken(why, "no block starts at %llu",
					    offset_of(arena, place));
		if (!tag_of(&block)->rank && buddy_is_free(&block))
			return kheap_broken(why, "the free block at %llu has a free buddy",
					    offset_of(arena, place));
		kheap_yield(arena);
	}
	return kheap_buddy_map_check(arena, why);
}

static int buddy_init(struct kheap_arena *arena, struct kheap_why *why)
{
	struct buddy_map *map = kheap_state(arena);
	struct buddy_block block;

	if (kheap_buddy_map_init(arena))
		return -ENOMEM;
	for (u64 place = map->first; place < map->end; place = end_of(&block)) {
		unsigned int order = tile_order(place, map->end);
		struct buddy_node *node = kheap_buddy_make_node(arena, map->root, place, order);

		if (!node)
			return -ENOMEM;
		block = block_in(node, slot_of(node, place), order);
		add_free(map, block);
	}
	return 0;
}

const struct kheap_policy kheap_buddy_policy = {
	.name = "buddy",
	.summary = "the lowest of the smallest powers of two that fit, halved as needed",
	.flags = KHEAP_POLICY_GENERAL,
	.state_size = sizeof(struct buddy_map),
	.init = buddy_init,
	.destroy = kheap_buddy_map_destroy,
	.alloc = buddy_alloc,
	.find = buddy_find,
	.free = buddy_free,
	.walk = buddy_walk,
	.check = buddy_check,
	.resize = buddy_resize,
	.reserve = buddy_reserve,
	.round = buddy_round,
	.holes = buddy_holes,
	.compact = kheap_buddy_compact,
	.compact_helps = kheap_buddy_compact_helps,
};
