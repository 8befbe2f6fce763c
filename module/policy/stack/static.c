// SPDX-License-Identifier: GPL-2.0
/*
 * Static allocation, as a FORTRAN compiler does it: all storage is bound before
 * the program runs.
 *
 *   0                   top                size
 *   [  A  ][ B ][   C   ][   never used    ]
 *
 * Blocks are bound in order, as on a stack, until the arena is sealed. No block is
 * ever freed or resized, and none is added after sealing: each gives -EPERM.
 */
#include "stack.h"

static void seal(struct kheap_arena *arena)
{
	struct stack *stack = kheap_state(arena);

	stack->sealed = true;
}

static int bind(struct kheap_arena *arena, struct kheap_request *request)
{
	struct stack *stack = kheap_state(arena);

	return stack->sealed ? -EPERM : kheap_stack_push(arena, request);
}

static int refuse_resize(struct kheap_arena *arena, struct kheap_request *request)
{
	return -EPERM;
}

const struct kheap_policy kheap_static_policy = {
	.name = "static",
	.summary = "bound in order and then sealed: nothing is ever freed",
	.alloc = bind,
	.free = kheap_stack_forbid,
	.resize = refuse_resize,
	.seal = seal,
	KHEAP_STACK_COMMON_OPS,
};
