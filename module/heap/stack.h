/* SPDX-License-Identifier: GPL-2.0 */
/* Heaps whose blocks lie one on another: stacks and static heaps. The caller has the lock. */
#ifndef _KHEAP_HEAP_STACK_H
#define _KHEAP_HEAP_STACK_H

#include <uapi/kheap_frame.h>

#include "heap.h"

int kheap_static_seal(struct kheap *heap);
int kheap_stack_mark(struct kheap *heap, struct kheap_mark *mark);
int kheap_stack_release(struct kheap *heap, struct kheap_release *release);

/* Whether its policy frees only the last block. */
static inline bool kheap_is_stack(const struct kheap *heap)
{
	return heap->arena->policy->find_below;
}

/* Whether its policy frees no block at all. */
static inline bool kheap_is_static(const struct kheap *heap)
{
	return heap->arena->policy->seal;
}

/* On a stack: find the highest block that starts below @limit, if there is one. */
static inline bool kheap_stack_below(struct kheap *heap, u64 limit, struct kheap_request *block)
{
	return heap->arena->policy->find_below(heap->arena, limit, block);
}

static inline bool kheap_stack_highest(struct kheap *heap, struct kheap_request *block)
{
	return kheap_stack_below(heap, U64_MAX, block);
}

/* The end of the highest block that starts below @limit, or 0. */
static inline u64 kheap_stack_top_below(struct kheap *heap, u64 limit)
{
	struct kheap_request block;

	return kheap_stack_below(heap, limit, &block) ? block.offset + block.granted : 0;
}

static inline u64 kheap_stack_top(struct kheap *heap)
{
	return kheap_stack_top_below(heap, U64_MAX);
}

#endif /* _KHEAP_HEAP_STACK_H */
