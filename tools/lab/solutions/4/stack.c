// SPDX-License-Identifier: GPL-2.0
/*
 * Lab 4: a stack of activation records, in which a record may outlive its call.
 *
 *   [main][       ][counter][f][                ]
 *          returned  retained   ^ the top
 *
 * Only blocks have records. A new one goes at the top, which is the end of the
 * highest. Space below the top comes back once everything above it has gone.
 */
#include <lab/extents.h>

static int push(struct kheap_arena *arena, struct kheap_request *request)
{
	/* BEGIN SOLUTION: see highest_extent(), end_of(), extent_add() and extent_grant(). */
	struct extent *top = highest_extent(arena), *block;
	u64 offset = end_of(top) + kheap_align_gap(arena, end_of(top), request->align);
	u64 size = kheap_round(arena, request->size);

	if (offset + size > arena->size)
		return -ENOSPC;
	block = extent_add(arena, top, offset, size);
	return block ? extent_grant(block, request) : -ENOMEM;
	/* END SOLUTION: return -ENOSPC; */
}

/* Any block may be freed, not only the highest. */
static int pop(struct kheap_arena *arena, struct kheap_request *request)
{
	/* BEGIN SOLUTION: see extent_look_up() and extent_remove(). */
	struct extent *block = extent_look_up(arena, request);

	if (!block)
		return -ENOENT;
	extent_remove(arena, block);
	return 0;
	/* END SOLUTION: return -ENOENT; */
}

static const struct kheap_policy stack = {
	.name = "my-stack",
	.summary = "above the highest live block",
	.init = extents_init,
	.alloc = push,
	.free = pop,
	EXTENT_LIST_OPERATIONS,
};
module_kheap_policy(stack);

MODULE_DESCRIPTION("Lab 4: a stack with retention");
MODULE_LICENSE("GPL");
