// SPDX-License-Identifier: GPL-2.0
/* The nodes of the tree in buddy_map.h: making them, searching them, checking them. */
#include <linux/log2.h>
#include <linux/overflow.h>
#include <linux/string.h>

#include "buddy_map.h"

static bool is_wide(const struct kheap_arena *arena, unsigned int shift)
{
	return shift || arena->granule_shift + NODE_ORDERS - 1 > TAG_SLACK_BITS;
}

static size_t node_bytes(const struct kheap_arena *arena, unsigned int shift)
{
	return sizeof(struct buddy_node) + (shift + NODE_ORDERS) * sizeof(u64) +
	       (is_wide(arena, shift) ? sizeof(struct buddy_wide_node) : 0);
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
	node = memory + (wide ? sizeof(struct buddy_wide_node) : 0);
	node->shift = shift;
	node->wide = wide;
	return node;
}

/* The node under @from that holds @order at @place, or NULL if memory ran out. */
struct buddy_node *kheap_buddy_make_node(struct kheap_arena *arena, struct buddy_node *from,
					 u64 place, unsigned int order)
{
	while (from->shift > order) {
		struct buddy_node *child = child_at(from, place);

		if (!child) {
			child = new_node(arena, from->shift - NODE_ORDERS);
			if (!child)
				return NULL;
			child->parent = from;
			child->place = round_down(place, BIT_ULL(from->shift));
			child->slot_in_parent = slot_of(from, place);
			wide_part(from)->child[child->slot_in_parent] = child;
		}
		from = child;
	}
	return from;
}

/* A map with no blocks yet. */
int kheap_buddy_map_init(struct kheap_arena *arena)
{
	struct buddy_map *map = kheap_state(arena);
	u64 largest_block = BIT_ULL(ilog2(arena->size));

	map->first = (arena->base & (largest_block - 1)) >> arena->granule_shift;
	map->end = map->first + (arena->size >> arena->granule_shift);
	for (unsigned int level = 0; level < ARRAY_SIZE(map->nodes); level++)
		kheap_pool_init(&map->nodes[level], node_bytes(arena, level * NODE_ORDERS));
	map->root = new_node(arena, rounddown(ilog2(map->end), NODE_ORDERS));
	return map->root ? 0 : -ENOMEM;
}

void kheap_buddy_map_destroy(struct kheap_arena *arena)
{
	struct buddy_map *map = kheap_state(arena);

	for (unsigned int level = 0; level < ARRAY_SIZE(map->nodes); level++)
		kheap_pool_destroy(arena, &map->nodes[level]);
}

/* Find the block of at most @order, free or used, that covers @place. */
static bool search_down(const struct buddy_map *map, u64 place, int order,
			struct buddy_block *block)
{
	struct buddy_node *node = map->root;

	for (; order >= 0; order--) {
		while (node && order < node->shift)
			node = child_at(node, place);
		if (!node)
			return false;
		*block = block_in(node, slot_of(node, round_down(place, BIT_ULL(order))), order);
		if (tag_of(block)->rank == order - node->shift + 1 || is_free(*block))
			return true;
	}
	return false;
}

/* Find the block that covers @place. There is one, unless the map is broken. */
bool kheap_buddy_block_at(const struct buddy_map *map, u64 place, struct buddy_block *block)
{
	int largest = ilog2(map->end);

	/* A walk asks for blocks by their start, whose alignment limits their order. */
	return search_down(map, place, __ffs64(place | BIT_ULL(largest)), block) ||
	       search_down(map, place, largest, block);
}

static bool should_be_published(const struct buddy_map *map, const struct buddy_node *node,
				unsigned int order)
{
	return node && node->free[order] && node != map->order[order].lowest;
}

/* Recurs once for each level. Adds to @marked the free blocks of each order. */
static int check_node(struct kheap_arena *arena, const struct buddy_node *node, u32 *marked,
		      struct kheap_why *why)
{
	struct buddy_map *map = kheap_state(arena);
	int err = 0;

	for (unsigned int order = node->shift; order < node->shift + NODE_ORDERS; order++) {
		if (!node->free[order])
			continue;
		marked[order] += hweight64(node->free[order]);
		if (!map->order[order].lowest || node->place < map->order[order].lowest->place)
			return kheap_broken(why, "order %u is free below its lowest node", order);
	}
	for (unsigned int slot = 0; node->shift && slot < NODE_SLOTS && !err; slot++) {
		const struct buddy_node *child = wide_part(node)->child[slot];

		for (unsigned int order = 0; order < node->shift; order++) {
			bool published = (node->free[order] >> slot) & 1;

			if (published != should_be_published(map, child, order))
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
	u32 marked[ARRAY_SIZE(map->order)] = {};
	int err = check_node(arena, map->root, marked, why);

	for (unsigned int order = 0; order < ARRAY_SIZE(marked) && !err; order++) {
		if (marked[order] != (u32)map->order[order].free_blocks)
			return kheap_broken(why,
					    "order %u has %u blocks marked free, but counts %llu",
					    order, marked[order], map->order[order].free_blocks);
		if (((map->free_orders >> order) & 1) != !!marked[order])
			return kheap_broken(why, "the mask is wrong about order %u", order);
	}
	return err;
}
