// SPDX-License-Identifier: GPL-2.0
/*
 * Stack allocation: last in, first out.
 *
 *   0                        top                 size
 *   [  A  ][ B ]..[    C    ][       free        ]
 *               ^ padding, if C asked for alignment
 *
 * A push moves the top up, and a pop moves it back to where it was. There is one
 * hole and no search, so both take constant time. The price is that only the
 * block on top can be freed or resized: any other gives -EPERM.
 */
#include "stack.h"

static noinline void note_push(struct kheap_arena *arena, u64 floor, u64 top)
{
	u64 room = arena->size - floor;

	kheap_note_choose(arena, floor, room);
	if (top < arena->size)
		kheap_note(arena, KHEAP_EVENT_SPLIT, floor, room, top - floor);
}

int kheap_stack_push(struct kheap_arena *arena, struct kheap_request *request)
{
	struct stack *stack = kheap_state(arena);
	u64 floor = stack->top, offset = floor + kheap_align_gap(arena, floor, request->align);
	u64 granted = kheap_round(arena, request->size);

	if (unlikely(offset + granted > arena->size))
		return -ENOSPC;
	if (unlikely(stack->chunk->count == STACK_CHUNK_BLOCKS) && kheap_stack_next_chunk(arena))
		return -ENOMEM;
	stack->chunk->blocks[stack->chunk->count++] =
		(struct stack_block){ .floor = floor, .offset = offset, .size = request->size };
	stack->top = offset + granted;
	request->offset = offset;
	request->granted = granted;
	if (unlikely(arena->journal))
		note_push(arena, floor, stack->top);
	return 0;
}

static int pop(struct kheap_arena *arena, struct kheap_request *request)
{
	struct stack *stack = kheap_state(arena);
	struct stack_block *block = stack_highest(stack);

	if (unlikely(!block || block->offset != request->offset))
		return kheap_stack_forbid(arena, request);
	request->size = block->size;
	request->granted = stack->top - block->offset;
	stack->top = block->floor;
	if (unlikely(!--stack->chunk->count) && stack->top)
		kheap_stack_previous_chunk(arena);
	return 0;
}

static int resize(struct kheap_arena *arena, struct kheap_request *request)
{
	struct stack *stack = kheap_state(arena);
	struct stack_block *block = stack_highest(stack);
	u64 granted = kheap_round(arena, request->size);

	if (block->offset != request->offset)
		return -EPERM;
	if (block->offset + granted > arena->size)
		return -ENOSPC;
	block->size = request->size;
	stack->top = block->offset + granted;
	request->granted = granted;
	return 0;
}

const struct kheap_policy kheap_stack_policy = {
	.name = "stack",
	.summary = "last in, first out: a block goes on top, and only the top one can be freed",
	.alloc = kheap_stack_push,
	.free = pop,
	.resize = resize,
	.find_below = kheap_stack_find_below,
	KHEAP_STACK_COMMON_OPS,
};
