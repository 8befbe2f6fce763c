// SPDX-License-Identifier: GPL-2.0
/* The parts of map.h that alloc and free seldom need: making nodes, searching, and checking. */
#include <linux/log2.h>
#include <linux/string.h>

#include "map.h"

/* Only a leaf has no children, and only with a small granule does its slack fit in a tag. */
static bool is_wide(const struct kheap_arena *arena, unsigned int shift)
{
	return shift || arena->granule_shift + NODE_ORDERS - 1 > TAG_SLACK_BITS;
}

static size_t node_bytes(const struct kheap_arena *arena, unsigned int shift)
{
	return sizeof(struct buddy_node) + (shift + NODE_ORDERS) * sizeof(u64) +
	       (is_wide(arena, shift) ? sizeof(struct buddy_wide_part) : 0);
}

static struct buddy_node *new_node(struct kheap_arena *arena, unsigned int shift)
{
	struct buddy_map *map = kheap_state(arena);
	void *memory = kheap_pool_get(arena, &map->nodes[shift / NODE_ORDERS]);
	bool wide = is_wide(arena, shift);
	struct buddy_node *node;

	if (!memory)
		return NULL;
	memset(memory, 0, node_bytes(arena, shift));
	node = memory + (wide ? sizeof(struct buddy_wide_part) : 0);
	node->shift = shift;
	node->wide = wide;
	return node;
}

/* The node under @node that holds @order at @address, or NULL if memory ran out. */
struct buddy_node *kheap_buddy_map_make_node(struct kheap_arena *arena, struct buddy_node *node,
					     u64 address, unsigned int order)
{
	while (node->shift > order) {
		unsigned int cell = cell_at(address, node->shift);
		struct buddy_node *child = wide_part(node)->child[cell];

		if (!child) {
			child = new_node(arena, node->shift - NODE_ORDERS);
			if (!child)
				return NULL;
			child->parent = node;
			child->address = round_down(address, BIT_ULL(node->shift));
			child->cell_in_parent = cell;
			wide_part(node)->child[cell] = child;
		}
		node = child;
	}
	return node;
}

/* Make a map that has no blocks yet. */
int kheap_buddy_map_init(struct kheap_arena *arena)
{
	struct buddy_map *map = kheap_state(arena);
	u64 largest_block = BIT_ULL(ilog2(arena->size));

	/* The higher bits of the base affect no block's alignment, and would only add levels. */
	map->start = (arena->base & (largest_block - 1)) >> arena->granule_shift;
	map->end = map->start + (arena->size >> arena->granule_shift);
	for (unsigned int level = 0; level < ARRAY_SIZE(map->nodes); level++)
		kheap_pool_init(&map->nodes[level], node_bytes(arena, level * NODE_ORDERS));
	map->root = new_node(arena, rounddown(ilog2(map->end), NODE_ORDERS));
	return map->root ? 0 : -ENOMEM;
}

/* Add one of the free blocks that the arena starts with. */
int kheap_buddy_map_add_tile(struct kheap_arena *arena, u64 address, unsigned int order)
{
	struct buddy_map *map = kheap_state(arena);
	struct buddy_node *node = kheap_buddy_map_make_node(arena, map->root, address, order);

	if (!node)
		return -ENOMEM;
	map_add_free(map, block_in(node, address, order));
	return 0;
}

void kheap_buddy_map_destroy(struct kheap_arena *arena)
{
	struct buddy_map *map = kheap_state(arena);

	for (unsigned int level = 0; level < ARRAY_SIZE(map->nodes); level++)
		kheap_pool_destroy(arena, &map->nodes[level]);
}

/* Find the block, free or used, that covers @address. There is one, unless the map is broken. */
bool kheap_buddy_map_block_at(struct buddy_map *map, u64 address, struct buddy_block *found)
{
	struct buddy_block block = { .address = address };

	map_descend(map, &block);
	/* Try each order in turn, from the smallest that can be there. */
	for (block.order = block.shift; block.order <= ilog2(map->end); block.order++) {
		map_follow_merge(&block);
		block.address = round_down(address, BIT_ULL(block.order));
		if (tag_of(block)->rank == rank_of(block) || map_is_free(block)) {
			*found = block;
			return true;
		}
	}
	return false;
}

/*
 * Follow the bitmaps under @node to the free block of @order that is nearest to @address,
 * at or above it if @up, and otherwise at or below it. This recurses once for each level.
 */
static u64 nearest_free(const struct buddy_node *node, unsigned int order, u64 address, bool up)
{
	unsigned int cell = cell_at(address, node->shift);
	u64 cells = node->free[order], found = BUDDY_NOWHERE;

	/* In a node that covers @address, leave out the cells on the wrong side of it. */
	if ((address - node->address) >> node->shift < NODE_CELLS)
		cells &= up ? GENMASK_ULL(NODE_CELLS - 1, cell) : GENMASK_ULL(cell, 0);
	while (cells && found == BUDDY_NOWHERE) {
		cell = up ? __ffs64(cells) : fls64(cells) - 1;
		if (node->shift <= order)
			return node->address + ((u64)cell << node->shift);
		found = nearest_free(wide_part(node)->child[cell], order, address, up);
		cells &= ~BIT_ULL(cell);
	}
	return found;
}

/* The address of the first free block of @order at or after @address, or BUDDY_NOWHERE. */
u64 kheap_buddy_map_free_from(const struct buddy_map *map, unsigned int order, u64 address)
{
	const struct buddy_node *lowest = map->order[order].lowest;
	u64 found = BUDDY_NOWHERE;

	if (address >= map->end || !lowest)
		return BUDDY_NOWHERE;
	/* No bitmap leads to the order's lowest node, so it needs a search of its own. */
	if (address < lowest->address + (NODE_CELLS << lowest->shift))
		found = nearest_free(lowest, order, address, true);
	return found != BUDDY_NOWHERE ? found : nearest_free(map->root, order, address, true);
}

/* The address of the last free block of @order that starts below @address, or BUDDY_NOWHERE. */
u64 kheap_buddy_map_free_below(const struct buddy_map *map, unsigned int order, u64 address)
{
	const struct buddy_node *lowest = map->order[order].lowest;
	u64 found;

	if (!lowest || address <= lowest->address)
		return BUDDY_NOWHERE;
	found = nearest_free(map->root, order, address - 1, false);
	return found != BUDDY_NOWHERE ? found : nearest_free(lowest, order, address - 1, false);
}

static bool needs_mark(const struct buddy_map *map, const struct buddy_node *node,
		       unsigned int order)
{
	return node && node->free[order] && node != map->order[order].lowest;
}

/* Check the subtree at @node, and add its free blocks of each order to @marked. */
static int check_node(struct kheap_arena *arena, const struct buddy_node *node, u32 *marked,
		      struct kheap_why *why)
{
	struct buddy_map *map = kheap_state(arena);
	int err = 0;

	for (unsigned int order = node->shift; order < node->shift + NODE_ORDERS; order++) {
		if (!node->free[order])
			continue;
		marked[order] += hweight64(node->free[order]);
		if (!map->order[order].lowest || node->address < map->order[order].lowest->address)
			return kheap_broken(why, "order %u is free below its lowest node", order);
	}
	for (unsigned int cell = 0; node->shift && cell < NODE_CELLS && !err; cell++) {
		const struct buddy_node *child = wide_part(node)->child[cell];

		for (unsigned int order = 0; order < node->shift; order++) {
			bool has_mark = (node->free[order] >> cell) & 1;

			if (has_mark != needs_mark(map, child, order))
				return kheap_broken(why, "a bitmap is wrong about order %u", order);
		}
		if (child)
			err = check_node(arena, child, marked, why);
	}
	kheap_yield(arena);
	return err;
}

int kheap_buddy_map_check(struct kheap_arena *arena, struct kheap_why *why)
{
	struct buddy_map *map = kheap_state(arena);
	u32 marked[BUDDY_ORDERS] = {};
	int err = check_node(arena, map->root, marked, why);

	for (unsigned int order = 0; order < BUDDY_ORDERS && !err; order++) {
		if (marked[order] != (u32)map->order[order].free_blocks)
			return kheap_broken(why,
					    "order %u has %u blocks marked free, but counts %llu",
					    order, marked[order], map->order[order].free_blocks);
		if (((map->free_orders >> order) & 1) != !!marked[order])
			return kheap_broken(why, "the mask is wrong about order %u", order);
	}
	return err;
}
