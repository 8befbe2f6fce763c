// SPDX-License-Identifier: GPL-2.0
/*
 * The binary buddy system (Knowlton, 1965).
 *
 *   0       4       8               16
 *   [              16               ]     A request for 3 is rounded up to 4.
 *   [       8      ][       8       ]     The 16 is split, and then its lower half.
 *   [ used ][   4  ][       8       ]     Freeing the block merges them again.
 *
 * Sizes and addresses count granules. A block of order k has size 2^k. The two halves
 * of a split block are buddies, and a block merges with its buddy and no other neighbour.
 * A request takes the lowest free block of the smallest order that is large enough.
 *
 * The map remembers which blocks are free and which are used. It does the work of the
 * textbook's free lists, and you need not know how in order to read this file. It only
 * has to follow a block whose order changes. The kheap_note_*() calls feed --explain.
 *
 * Invariants:
 *  - A block's address is a multiple of its size.
 *  - No free block has a free buddy.
 *
 * Cost: alloc splits, and free merges, at most once for each order. So both take
 * O(log size) steps in a heap of that size, however many blocks it holds.
 */
#include "policy/core/direct.h"
#include "buddy.h"

/*
 * The addresses of two buddies differ in one bit: that of their size. For example, the
 * blocks of size 4 at 8 (binary 1000) and at 12 (binary 1100) are buddies.
 */
static __always_inline struct buddy_block buddy_of(struct buddy_block block)
{
	block.address ^= BIT_ULL(block.order);
	return block;
}

/* The block that @block and its buddy are the halves of. */
static __always_inline struct buddy_block parent_of(struct buddy_block block)
{
	block.address &= ~BIT_ULL(block.order);
	block.order++;
	map_follow_merge(&block);
	return block;
}

/* Halve @block, which becomes the lower half. Returns the upper half. */
static __always_inline struct buddy_block split(struct kheap_arena *arena,
						struct buddy_block *block)
{
	kheap_note_split(arena, buddy_offset(arena, block->address),
			 buddy_bytes(arena, block->order), buddy_bytes(arena, block->order - 1));
	block->order--;
	map_follow_split(kheap_state(arena), block);
	return buddy_of(*block);
}

/* Double @block by joining it with its buddy, which must be free. */
static __always_inline void merge(struct kheap_arena *arena, struct buddy_block *block)
{
	struct buddy_block half = *block;

	map_remove_free(kheap_state(arena), buddy_of(half));
	*block = parent_of(half);
	map_forget_half(arena, half, *block);
	kheap_note_merge(arena, buddy_offset(arena, block->address),
			 buddy_bytes(arena, block->order), buddy_bytes(arena, block->order - 1));
}

/* Mark @block as used. The map keeps its slack: the bytes granted but not asked for. */
static __always_inline void grant(struct kheap_arena *arena, struct buddy_block block,
				  struct kheap_request *request)
{
	request->granted = buddy_bytes(arena, block.order);
	map_add_used(block, request->granted - request->size);
}

/* Take the lowest free block of the order @from, and split it down to @order. */
static __always_inline int take(struct kheap_arena *arena, struct kheap_request *request,
				unsigned long from, unsigned long order)
{
	struct buddy_map *map = kheap_state(arena);
	struct buddy_block block = map_lowest_free(map, from);
	u64 offset = buddy_offset(arena, block.address);

	if (from > order && map_prepare_split(arena, block, order))
		return -ENOMEM;
	kheap_note_consider(arena, offset, buddy_bytes(arena, from));
	kheap_note_choose(arena, offset, buddy_bytes(arena, from));

	map_remove_lowest_free(map, block);
	/* The orders in between have no free block, so each upper half is its order's only one. */
	while (block.order > order)
		map_add_only_free(map, split(arena, &block));
	request->offset = offset;
	grant(arena, block, request);
	return 0;
}

static noinline int take_smallest(struct kheap_arena *arena, struct kheap_request *request,
				  unsigned long order)
{
	u64 large_enough = map_free_orders(kheap_state(arena)) >> order;

	/* The lowest bit that is set gives the smallest order that will do. */
	return large_enough ? take(arena, request, order + __ffs64(large_enough), order) : -ENOSPC;
}

static __always_inline int buddy_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	/* A block is aligned to its size, so one as large as the alignment will do. */
	unsigned long order = buddy_order_for(arena, max(request->size, request->align));

	/* This is only a short cut, for a request that needs no split and no notes. */
	if (map_has_at_hand(kheap_state(arena), order) && !arena->journal)
		return take(arena, request, order, order);
	return take_smallest(arena, request, order);
}

/* Find the used block that starts at @offset, which may be anything that a caller made up. */
static __always_inline bool look_up(struct kheap_arena *arena, u64 offset,
				    struct buddy_block *block)
{
	return IS_ALIGNED(offset, arena->granule) &&
	       map_find_used(kheap_state(arena), buddy_address(arena, offset), block);
}

/* Fill in @request with the sizes of a used block. */
static __always_inline void report(struct kheap_arena *arena, struct buddy_block block,
				   struct kheap_request *request)
{
	request->granted = buddy_bytes(arena, block.order);
	request->size = request->granted - map_slack(block);
}

/* Merge a block with its free buddy, and so on upwards. Most frees need not come here. */
static noinline int coalesce(struct kheap_arena *arena, struct buddy_node *node, u64 address,
			     unsigned long order)
{
	struct buddy_block block = block_in(node, address, order);

	do
		merge(arena, &block);
	while (map_is_free(buddy_of(block)));
	map_add_free(kheap_state(arena), block);
	return 0;
}

__always_inline int kheap_buddy_free(struct kheap_arena *arena, struct kheap_request *request)
{
	struct buddy_block block;

	if (unlikely(!look_up(arena, request->offset, &block)))
		return -ENOENT;
	/* This block may be just one of several that were reserved together. */
	if (unlikely(map_in_range(block)))
		return kheap_buddy_free_range(arena, request);
	report(arena, block, request);

	map_remove_used(block);
	if (map_is_free(buddy_of(block)))
		return coalesce(arena, block.node, block.address, block.order);
	map_add_free(kheap_state(arena), block);
	return 0;
}

static int buddy_find(struct kheap_arena *arena, struct kheap_request *request)
{
	struct buddy_block block;

	if (!look_up(arena, request->offset, &block))
		return -ENOENT;
	if (map_in_range(block))
		return kheap_buddy_find_range(arena, request);
	report(arena, block, request);
	request->marked = map_role(block) == BUDDY_CONSTRAINED;
	return 0;
}

/* A block can double without moving if it is a lower half, and its buddy is free. */
static bool can_grow(struct buddy_block block, unsigned int order)
{
	for (; block.order < order; block = parent_of(block))
		if (buddy_of(block).address < block.address || !map_is_free(buddy_of(block)))
			return false;
	return true;
}

static int buddy_resize(struct kheap_arena *arena, struct kheap_request *request)
{
	unsigned int order = buddy_order_for(arena, max(request->size, request->align));
	struct buddy_block block;
	enum buddy_role role;

	if (!look_up(arena, request->offset, &block) || map_in_range(block) ||
	    !can_grow(block, order))
		return -ENOSPC;
	if (map_prepare_split(arena, block, order))
		return -ENOMEM;

	role = map_role(block);
	map_remove_used(block);
	while (block.order < order)
		merge(arena, &block);
	while (block.order > order)
		map_add_free(kheap_state(arena), split(arena, &block));
	grant(arena, block, request);
	map_set_role(block, role);
	return 0;
}

/*
 * Split the free @block down to the part of this @order at @address, and leave the rest
 * free. The caller has called map_prepare_split(), and will add that part as a used block.
 */
void kheap_buddy_cut(struct kheap_arena *arena, struct buddy_block *block, u64 address,
		     unsigned int order)
{
	struct buddy_map *map = kheap_state(arena);

	map_remove_free(map, *block);
	while (block->order > order) {
		struct buddy_block other = split(arena, block);

		if (address >= other.address)
			swap(*block, other);
		map_add_free(map, other);
	}
}

static u64 buddy_round(const struct kheap_arena *arena, u64 size)
{
	return buddy_bytes(arena, buddy_order_for(arena, size));
}

static void buddy_holes(struct kheap_arena *arena, struct kheap_holes *holes)
{
	for (unsigned int order = 0; order < BUDDY_ORDERS; order++) {
		u64 count = map_count_free(kheap_state(arena), order);

		holes->count += count;
		if (count)
			holes->largest = buddy_bytes(arena, order);
	}
}

/* Describe the extent that covers @offset: a free block, a used one, or a whole range. */
static int buddy_extent_at(struct kheap_arena *arena, u64 offset, struct kheap_extent *extent)
{
	struct kheap_request used = {};
	struct buddy_block block;

	if (!kheap_buddy_map_block_at(kheap_state(arena), buddy_address(arena, offset), &block))
		return -EUCLEAN;
	kheap_buddy_range_start(kheap_state(arena), &block);
	used.offset = buddy_offset(arena, block.address);
	if (map_is_free(block) || buddy_find(arena, &used))
		*extent = (struct kheap_extent){ used.offset, buddy_bytes(arena, block.order) };
	else
		*extent = (struct kheap_extent){ used.offset, used.granted, used.size,
						 KHEAP_EXTENT_BLOCK };
	return 0;
}

static int buddy_walk(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context)
{
	struct kheap_extent extent;

	for (u64 offset = from; offset < arena->size && !buddy_extent_at(arena, offset, &extent);
	     offset = extent.offset + extent.size)
		if (extent.offset >= from && !visit(&extent, context))
			break;
	return 0;
}

static int buddy_check(struct kheap_arena *arena, struct kheap_why *why)
{
	struct buddy_map *map = kheap_state(arena);
	struct buddy_block block;

	for (u64 address = map->start; address < map->end; address = buddy_end(block)) {
		if (!kheap_buddy_map_block_at(map, address, &block) || block.address != address)
			return kheap_broken(why, "no block starts at %llu",
					    buddy_offset(arena, address));
		if (map_is_free(block) && map_is_free(buddy_of(block)))
			return kheap_broken(why, "the free block at %llu has a free buddy",
					    buddy_offset(arena, address));
		kheap_yield(arena);
	}
	return kheap_buddy_map_check(arena, why);
}

/* Tile the arena with the largest blocks that fit, so that it can have any size and base. */
static int buddy_init(struct kheap_arena *arena, struct kheap_why *why)
{
	struct buddy_map *map = kheap_state(arena);
	int err = kheap_buddy_map_init(arena);

	for (u64 address = map->start; address < map->end && !err;) {
		unsigned int order = buddy_largest_order(address, map->end);

		err = kheap_buddy_map_add_tile(arena, address, order);
		address += BIT_ULL(order);
	}
	return err;
}

DEFINE_DIRECT_OPS(direct, buddy_alloc, kheap_buddy_free);

const struct kheap_policy kheap_buddy_policy = {
	.name = "buddy",
	.summary = "the lowest of the smallest powers of two that fit, halved as needed",
	.flags = KHEAP_POLICY_GENERAL,
	.state_size = sizeof(struct buddy_map),
	.init = buddy_init,
	.destroy = kheap_buddy_map_destroy,
	.alloc = buddy_alloc,
	.find = buddy_find,
	.free = kheap_buddy_free,
	.walk = buddy_walk,
	.check = buddy_check,
	.resize = buddy_resize,
	.reserve = kheap_buddy_reserve,
	.round = buddy_round,
	.holes = buddy_holes,
	.constraints = KHEAP_TAKES_ALL,
	.marks = true,
	.alloc_constrained = kheap_buddy_alloc_constrained,
	.extent_at = buddy_extent_at,
	.room_in = kheap_buddy_room_in,
	.records_for = kheap_buddy_map_records_for,
	.compact = kheap_buddy_compact,
	.compact_helps = kheap_buddy_compact_helps,
	.direct = &direct,
};
