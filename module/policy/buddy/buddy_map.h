/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where the buddy system's free and used blocks are: a radix tree of bitmaps.
 *
 *   root       [64 slots of 4096 granules]    blocks of order 12 to 17
 *                 |
 *              [64 slots of 64 granules]      order 6 to 11
 *                 |          |
 *   leaves     [64 slots of 1 granule]        order 0 to 5
 *
 * A block is recorded at its first slot, in the node that holds its order: a used
 * one by a tag, a free one by a bit in free[order]. The nodes above set the bit of
 * the slot that leads there, so bit scans from the root reach the lowest.
 *
 * Most of an order's traffic is in its lowest node, so that one is remembered, and
 * is left out of the bitmaps above it: it costs no climb. Nodes are made when a block
 * is first split that far, and are kept, so that free allocates nothing.
 *
 * A place counts granules from an address that suits the largest block, so a block
 * of order k starts at a multiple of 2^k. No cost depends on how many blocks exist.
 */
#ifndef _KHEAP_BUDDY_MAP_H
#define _KHEAP_BUDDY_MAP_H

#include <linux/bitops.h>
#include <linux/kernel.h>
#include <kheap/pool.h>

#define NODE_ORDERS	6
#define NODE_SLOTS	BIT(NODE_ORDERS)
#define TAG_SLACK_BITS	11

struct buddy_tag {
	/* 0 if no used block starts here; else 1 + its order within the node. */
	u16 rank : 3;
	/* A reserved range may take several blocks, one after the other. */
	u16 has_next : 1;
	u16 has_previous : 1;
	/* Granted less requested, unless the node is wide. */
	u16 slack : TAG_SLACK_BITS;
};

struct buddy_node {
	struct buddy_node *parent;
	u64 place;
	/* The lowest order held here, which is also that of a slot. */
	u8 shift;
	u8 slot_in_parent;
	/* It is a part of a struct buddy_wide_node. */
	bool wide;
	struct buddy_tag tag[NODE_SLOTS];
	u64 free[];
};

/* Any node but a leaf whose slack fits in its tags. */
struct buddy_wide_node {
	struct buddy_node *child[NODE_SLOTS];
	u64 slack[NODE_SLOTS];
	/* A struct buddy_node follows. */
};

/* A block of @order takes @span slots of @node, from @slot. */
struct buddy_block {
	struct buddy_node *node;
	unsigned long slot;
	unsigned long span;
	unsigned long order;
};

struct buddy_map {
	struct buddy_node *root;
	/* The place of offset 0, and the first past the arena. */
	u64 first;
	u64 end;
	u64 free_orders;
	struct buddy_order {
		u64 free_blocks;
		/* No lower node has a free block of this order. This one may have none left. */
		struct buddy_node *lowest;
	} order[64];
	/* One for each level of the tree. */
	struct kheap_pool nodes[DIV_ROUND_UP(64, NODE_ORDERS)];
};

int kheap_buddy_map_init(struct kheap_arena *arena);
void kheap_buddy_map_destroy(struct kheap_arena *arena);
int kheap_buddy_map_check(struct kheap_arena *arena, struct kheap_why *why);
struct buddy_node *kheap_buddy_make_node(struct kheap_arena *arena, struct buddy_node *from,
					 u64 place, unsigned int order);
bool kheap_buddy_block_at(const struct buddy_map *map, u64 place, struct buddy_block *block);

static __always_inline struct buddy_wide_node *wide_part(const struct buddy_node *node)
{
	return (struct buddy_wide_node *)node - 1;
}

static __always_inline unsigned int slot_of(const struct buddy_node *node, u64 place)
{
	return (place >> node->shift) % NODE_SLOTS;
}

static __always_inline struct buddy_node *child_at(const struct buddy_node *node, u64 place)
{
	return wide_part(node)->child[slot_of(node, place)];
}

static __always_inline struct buddy_block block_in(struct buddy_node *node, unsigned long slot,
						   unsigned long order)
{
	return (struct buddy_block){ node, slot, BIT(order - node->shift), order };
}

static __always_inline u64 start_of(const struct buddy_block *block)
{
	return block->node->place + ((u64)block->slot << block->node->shift);
}

static __always_inline u64 end_of(const struct buddy_block *block)
{
	return start_of(block) + BIT_ULL(block->order);
}

static __always_inline u64 offset_of(struct kheap_arena *arena, u64 place)
{
	struct buddy_map *map = kheap_state(arena);

	return (place - map->first) << arena->granule_shift;
}

static __always_inline u64 block_offset(struct kheap_arena *arena, const struct buddy_block *block)
{
	return offset_of(arena, start_of(block));
}

static __always_inline struct buddy_tag *tag_of(const struct buddy_block *block)
{
	return &block->node->tag[block->slot];
}

static __always_inline bool is_free(struct buddy_block block)
{
	return (block.node->free[block.order] >> block.slot) & 1;
}

/*
 * Tell the nodes above that @node has free blocks of @order. Both climbs go to the
 * root, which costs less than a mispredicted stop on the way.
 */
static __always_inline void publish(const struct buddy_node *node, unsigned long order)
{
	for (struct buddy_node *parent; (parent = node->parent); node = parent)
		parent->free[order] |= BIT_ULL(node->slot_in_parent);
}

static __always_inline void unpublish(const struct buddy_node *node, unsigned long order)
{
	u64 empty = 1;

	for (struct buddy_node *parent; (parent = node->parent); node = parent) {
		parent->free[order] &= ~(empty << node->slot_in_parent);
		empty = !parent->free[order];
	}
}

/* For an order that has no free block at all. */
static __always_inline void add_first_free(struct buddy_map *map, struct buddy_block block)
{
	block.node->free[block.order] = BIT_ULL(block.slot);
	map->order[block.order] = (struct buddy_order){ 1, block.node };
	map->free_orders |= BIT_ULL(block.order);
}

static __always_inline void add_free(struct buddy_map *map, struct buddy_block block)
{
	struct buddy_order *same = &map->order[block.order];
	struct buddy_node *node = block.node;
	u64 others = node->free[block.order];

	if (!same->free_blocks) {
		add_first_free(map, block);
		return;
	}
	same->free_blocks++;
	node->free[block.order] = others | BIT_ULL(block.slot);
	if (others || node == same->lowest)
		return;
	if (node->place < same->lowest->place)
		swap(node, same->lowest);
	if (node->free[block.order])
		publish(node, block.order);
}

/* This alone is enough in the order's lowest node. Returns whether the node has others. */
static __always_inline bool clear_free(struct buddy_map *map, struct buddy_block block)
{
	u64 others = block.node->free[block.order] ^ BIT_ULL(block.slot);

	block.node->free[block.order] = others;
	map->free_orders ^= (u64)!--map->order[block.order].free_blocks << block.order;
	return others;
}

static __always_inline void remove_free(struct buddy_map *map, struct buddy_block block)
{
	if (!clear_free(map, block) && block.node != map->order[block.order].lowest)
		unpublish(block.node, block.order);
}

/* The lowest free block of an @order that has one. */
static __always_inline struct buddy_block lowest_free(struct buddy_map *map, unsigned long order)
{
	struct buddy_node *node = map->order[order].lowest;

	if (unlikely(!node->free[order])) {
		for (node = map->root; node->shift > order;)
			node = wide_part(node)->child[__ffs64(node->free[order])];
		unpublish(node, order);
		map->order[order].lowest = node;
	}
	return block_in(node, __ffs64(node->free[order]), order);
}

/* Make sure of the nodes that splitting @block down to @order at @place will need. */
static __always_inline int prepare_split(struct kheap_arena *arena, const struct buddy_block *block,
					 u64 place, unsigned int order)
{
	if (likely(order >= block->node->shift) ||
	    kheap_buddy_make_node(arena, block->node, place, order))
		return 0;
	return -ENOMEM;
}

static __always_inline void mark_used(const struct buddy_block *block, u64 slack)
{
	struct buddy_node *node = block->node;

	*tag_of(block) = (struct buddy_tag){ block->order - node->shift + 1, .slack = slack };
	if (unlikely(node->wide))
		wide_part(node)->slack[block->slot] = slack;
}

static __always_inline u64 slack_of(const struct buddy_block *block)
{
	return unlikely(block->node->wide) ? wide_part(block->node)->slack[block->slot] :
					     tag_of(block)->slack;
}

/* Find the used block that starts at @place. */
static __always_inline bool find_used(const struct buddy_map *map, u64 place,
				      struct buddy_block *block)
{
	struct buddy_node *node = map->root, *child;
	unsigned long shift, slot, rank;

	/* Most blocks are small, so go to the bottom, and look from there up. */
	for (shift = node->shift; shift; shift -= NODE_ORDERS, node = child) {
		child = wide_part(node)->child[(place >> shift) % NODE_SLOTS];
		if (unlikely(!child)) {
			if (place & (BIT_ULL(shift) - 1))
				return false;
			break;
		}
	}
	slot = (place >> shift) % NODE_SLOTS;
	while (unlikely(!(rank = node->tag[slot].rank))) {
		/* A block of the node above would start at this one's first slot. */
		if (slot || !node->parent)
			return false;
		slot = node->slot_in_parent;
		node = node->parent;
		shift += NODE_ORDERS;
	}
	*block = (struct buddy_block){ node, slot, BIT(rank - 1), shift + rank - 1 };
	return true;
}

#endif /* _KHEAP_BUDDY_MAP_H */
