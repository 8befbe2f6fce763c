/* SPDX-License-Identifier: GPL-2.0 */
/* The checker's own record of the live blocks: a tree of ranges that never overlap. */
#ifndef _KHEAP_SHADOW_H
#define _KHEAP_SHADOW_H

#include <linux/rbtree.h>

#include "arena.h"

struct shadow {
	struct rb_node node;
	u64 offset;
	u64 size;
	u64 granted;
};

#define shadow_of(link) rb_entry_safe(link, struct shadow, node)

/* A block that shares a byte with this range, which must lie in the arena; or NULL. */
static inline struct shadow *shadow_within(struct rb_root *blocks, u64 offset, u64 size)
{
	struct shadow *block = shadow_of(blocks->rb_node);

	while (block) {
		if (offset + size <= block->offset)
			block = shadow_of(block->node.rb_left);
		else if (offset >= block->offset + block->granted)
			block = shadow_of(block->node.rb_right);
		else
			break;
	}
	return block;
}

static inline struct shadow *shadow_at(struct rb_root *blocks, u64 offset)
{
	struct shadow *block = shadow_within(blocks, offset, 1);

	return block && block->offset == offset ? block : NULL;
}

static inline bool shadow_is_lower(struct rb_node *one, const struct rb_node *other)
{
	return shadow_of(one)->offset < shadow_of(other)->offset;
}

static inline void shadow_add(struct rb_root *blocks, struct shadow *block,
			      const struct kheap_request *placed)
{
	block->offset = placed->offset;
	block->size = placed->size;
	block->granted = placed->granted;
	rb_add(&block->node, blocks, shadow_is_lower);
}

static inline void shadow_free(struct kheap_arena *arena, struct shadow *block)
{
	kheap_arena_free_memory(arena, block, sizeof(*block));
}

static inline void shadow_destroy(struct kheap_arena *arena, struct rb_root *blocks)
{
	struct shadow *block, *next;

	rbtree_postorder_for_each_entry_safe(block, next, blocks, node) {
		shadow_free(arena, block);
		kheap_yield(arena);
	}
}

#endif /* _KHEAP_SHADOW_H */
