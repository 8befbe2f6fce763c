/* SPDX-License-Identifier: GPL-2.0 */
/* Blocks laid one on another from offset 0: what the stack and static policies share. */
#ifndef _KHEAP_STACK_H
#define _KHEAP_STACK_H

#include <linux/list.h>
#include <linux/rbtree.h>
#include <linux/sizes.h>

#include "policy/core/arena.h"

struct stack_block {
	/* Where the top was before it. Less than @offset if alignment left padding. */
	u64 floor;
	u64 offset;
	u64 size;
};

/* The records lie in address order, in chunks, so that a push never copies them. */
struct stack_chunk {
	struct list_head in_list;
	struct rb_node in_tree;
	size_t count;
	struct stack_block blocks[];
};

#define STACK_CHUNK_BYTES	SZ_2K
#define STACK_CHUNK_BLOCKS \
	((STACK_CHUNK_BYTES - sizeof(struct stack_chunk)) / sizeof(struct stack_block))

struct stack {
	/* The end of the highest block. */
	u64 top;
	/* Has the highest block, if any. Those before it are full, and those after empty. */
	struct stack_chunk *chunk;
	struct list_head chunks;
	/* The same chunks in the same order, to find a block by its offset. */
	struct rb_root tree;
	/* How many chunks come after @chunk. */
	unsigned int empty_chunks;
	bool sealed;
};

/* The block on top, or NULL. */
static __always_inline struct stack_block *stack_highest(struct stack *stack)
{
	return stack->chunk->count ? &stack->chunk->blocks[stack->chunk->count - 1] : NULL;
}

static __always_inline u64 stack_block_end(const struct kheap_arena *arena,
					   const struct stack_block *block)
{
	return block->offset + kheap_round(arena, block->size);
}

int kheap_stack_init(struct kheap_arena *arena, struct kheap_why *why);
void kheap_stack_destroy(struct kheap_arena *arena);
int kheap_stack_push(struct kheap_arena *arena, struct kheap_request *request);
int kheap_stack_next_chunk(struct kheap_arena *arena);
void kheap_stack_previous_chunk(struct kheap_arena *arena);
size_t kheap_stack_records_for(struct kheap_arena *arena, u64 blocks);
bool kheap_stack_find_below(struct kheap_arena *arena, u64 limit, struct kheap_request *block);
int kheap_stack_find(struct kheap_arena *arena, struct kheap_request *request);
int kheap_stack_forbid(struct kheap_arena *arena, struct kheap_request *request);
int kheap_stack_walk(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context);
void kheap_stack_holes(struct kheap_arena *arena, struct kheap_holes *holes);
int kheap_stack_check(struct kheap_arena *arena, struct kheap_why *why);

#define KHEAP_STACK_COMMON_OPS			\
	.state_size = sizeof(struct stack),	\
	.init = kheap_stack_init,		\
	.destroy = kheap_stack_destroy,		\
	.find = kheap_stack_find,		\
	.walk = kheap_stack_walk,		\
	.holes = kheap_stack_holes,		\
	.records_for = kheap_stack_records_for,	\
	.check = kheap_stack_check

#endif /* _KHEAP_STACK_H */
