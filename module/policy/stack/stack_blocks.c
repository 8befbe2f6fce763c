// SPDX-License-Identifier: GPL-2.0
/* The records of a stack's blocks: keeping them, finding one, walking and checking them. */
#include <linux/math64.h>

#include "stack.h"

/* So many empty chunks are kept, so that work near one depth never allocates. */
#define EMPTY_CHUNKS_KEPT 32

#define chunk_at(node) rb_entry(node, struct stack_chunk, in_tree)

static bool never_less(struct rb_node *new, const struct rb_node *other)
{
	return false;
}

static int add_chunk(struct kheap_arena *arena)
{
	struct stack_chunk *chunk = kheap_bookkeeping_alloc(arena, STACK_CHUNK_BYTES);
	struct stack *stack = kheap_state(arena);

	if (!chunk)
		return -ENOMEM;
	list_add_tail(&chunk->in_list, &stack->chunks);
	rb_add(&chunk->in_tree, &stack->tree, never_less);
	stack->chunk = chunk;
	return 0;
}

int kheap_stack_next_chunk(struct kheap_arena *arena)
{
	struct stack *stack = kheap_state(arena);

	if (list_is_last(&stack->chunk->in_list, &stack->chunks))
		return add_chunk(arena);
	stack->chunk = list_next_entry(stack->chunk, in_list);
	stack->empty_chunks--;
	return 0;
}

/* The chunk with the highest block has become empty. */
void kheap_stack_previous_chunk(struct kheap_arena *arena)
{
	struct stack *stack = kheap_state(arena);
	struct stack_chunk *last = list_last_entry(&stack->chunks, struct stack_chunk, in_list);

	stack->chunk = list_prev_entry(stack->chunk, in_list);
	if (stack->empty_chunks < EMPTY_CHUNKS_KEPT) {
		stack->empty_chunks++;
		return;
	}
	list_del(&last->in_list);
	rb_erase(&last->in_tree, &stack->tree);
	kheap_bookkeeping_free(arena, last, STACK_CHUNK_BYTES);
}

size_t kheap_stack_records_for(struct kheap_arena *arena, u64 blocks)
{
	return size_mul(DIV_ROUND_UP_ULL(blocks, STACK_CHUNK_BLOCKS), STACK_CHUNK_BYTES);
}

int kheap_stack_init(struct kheap_arena *arena, struct kheap_why *why)
{
	struct stack *stack = kheap_state(arena);

	INIT_LIST_HEAD(&stack->chunks);
	return add_chunk(arena);
}

void kheap_stack_destroy(struct kheap_arena *arena)
{
	struct stack *stack = kheap_state(arena);
	struct stack_chunk *chunk, *next;

	list_for_each_entry_safe(chunk, next, &stack->chunks, in_list) {
		kheap_bookkeeping_free(arena, chunk, STACK_CHUNK_BYTES);
		kheap_yield(arena);
	}
}

/* The last chunk with a block that starts below @offset, or else the first chunk. */
static struct stack_chunk *chunk_below(struct stack *stack, u64 offset)
{
	struct stack_chunk *found = list_first_entry(&stack->chunks, struct stack_chunk, in_list);
	struct rb_node *node = stack->tree.rb_node;

	while (node) {
		if (chunk_at(node)->count && chunk_at(node)->blocks[0].offset < offset) {
			found = chunk_at(node);
			node = node->rb_right;
		} else {
			node = node->rb_left;
		}
	}
	return found;
}

/* How many of the chunk's blocks start below @offset. */
static size_t count_below(const struct stack_chunk *chunk, u64 offset)
{
	size_t low = 0, high = chunk->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (chunk->blocks[middle].offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The highest block that starts below @offset, or NULL. Constant time for the one on top. */
static const struct stack_block *block_below(struct kheap_arena *arena, u64 offset)
{
	struct stack *stack = kheap_state(arena);
	struct stack_block *highest = stack_highest(stack);
	struct stack_chunk *chunk;
	size_t count;

	if (!highest || highest->offset < offset)
		return highest;
	chunk = chunk_below(stack, offset);
	count = count_below(chunk, offset);
	return count ? &chunk->blocks[count - 1] : NULL;
}

bool kheap_stack_find_below(struct kheap_arena *arena, u64 limit, struct kheap_request *block)
{
	const struct stack_block *found = block_below(arena, limit);

	if (!found)
		return false;
	block->offset = found->offset;
	block->size = found->size;
	block->granted = kheap_round(arena, found->size);
	return true;
}

int kheap_stack_find(struct kheap_arena *arena, struct kheap_request *request)
{
	const struct stack_block *block = block_below(arena, request->offset + 1);

	if (!block || block->offset != request->offset)
		return -ENOENT;
	request->size = block->size;
	request->granted = kheap_round(arena, block->size);
	return 0;
}

/* Refuse to free a block, but tell a live one from a bad offset. */
int kheap_stack_forbid(struct kheap_arena *arena, struct kheap_request *request)
{
	return kheap_stack_find(arena, request) ?: -EPERM;
}

struct walk {
	u64 from;
	kheap_visit_t visit;
	void *context;
};

static bool visit_range(const struct walk *walk, enum kheap_extent_kind kind, u64 start, u64 end,
			u64 requested)
{
	struct kheap_extent extent = {
		.offset = start, .size = end - start, .requested = requested, .kind = kind,
	};

	return start < walk->from || start == end || walk->visit(&extent, walk->context);
}

/* Padding is free but no request can have it, so it is not a hole. */
static bool visit_block(const struct walk *walk, const struct kheap_arena *arena,
			const struct stack_block *block)
{
	return visit_range(walk, KHEAP_EXTENT_SLOT, block->floor, block->offset, 0) &&
	       visit_range(walk, KHEAP_EXTENT_BLOCK, block->offset, stack_block_end(arena, block),
			   block->size);
}

int kheap_stack_walk(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context)
{
	struct walk walk = { from, visit, context };
	struct stack *stack = kheap_state(arena);
	struct stack_chunk *chunk = chunk_below(stack, from);
	size_t i = count_below(chunk, from);

	list_for_each_entry_from(chunk, &stack->chunks, in_list) {
		for (; i < chunk->count; i++)
			if (!visit_block(&walk, arena, &chunk->blocks[i]))
				return 0;
		if (chunk == stack->chunk)
			break;
		i = 0;
	}
	visit_range(&walk, KHEAP_EXTENT_HOLE, stack->top, arena->size, 0);
	return 0;
}

void kheap_stack_holes(struct kheap_arena *arena, struct kheap_holes *holes)
{
	struct stack *stack = kheap_state(arena);

	holes->largest = arena->size - stack->top;
	holes->count = holes->largest > 0;
}

static int check_chunk(struct kheap_arena *arena, const struct stack_chunk *chunk, u64 *end,
		       struct kheap_why *why)
{
	for (size_t i = 0; i < chunk->count; i++) {
		const struct stack_block *block = &chunk->blocks[i];

		if (block->floor != *end || block->offset < *end)
			return kheap_broken(why, "the block at %llu does not rest on %llu",
					    block->offset, *end);
		*end = stack_block_end(arena, block);
	}
	return 0;
}

int kheap_stack_check(struct kheap_arena *arena, struct kheap_why *why)
{
	struct stack *stack = kheap_state(arena);
	size_t expected = STACK_CHUNK_BLOCKS;
	struct stack_chunk *chunk;
	u64 end = 0;

	list_for_each_entry(chunk, &stack->chunks, in_list) {
		int err = check_chunk(arena, chunk, &end, why);

		if (err)
			return err;
		if (chunk == stack->chunk)
			expected = 0;
		else if (chunk->count != expected)
			return kheap_broken(why, "a chunk has %zu records, not %zu", chunk->count,
					    expected);
		kheap_yield(arena);
	}
	if (end != stack->top)
		return kheap_broken(why, "the blocks end at %llu, but the top is %llu", end,
				    stack->top);
	return 0;
}
