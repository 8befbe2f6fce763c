// SPDX-License-Identifier: GPL-2.0
/* Memory that is charged to a heap's owner. */
#include <linux/slab.h>

#include "policy/core/arena.h"
#include "charge.h"

/* For memory that a library allocates. */
bool kheap_charge(struct kheap *heap, size_t bytes)
{
	return kheap_arena_take(heap->arena, heap->bookkeeping, bytes);
}

/* The heap may be dead. */
void kheap_uncharge(struct kheap *heap, size_t bytes)
{
	kheap_quota_return(heap->bookkeeping, bytes);
}

/* Returns zeroed memory, or NULL. */
void *kheap_charged_alloc(struct kheap *heap, size_t bytes)
{
	void *memory;

	if (!kheap_charge(heap, bytes))
		return NULL;
	memory = kvzalloc(bytes, heap->arena->gfp | __GFP_NOWARN);
	if (memory)
		heap->handles.bytes += bytes;
	else
		kheap_uncharge(heap, bytes);
	return memory;
}

void kheap_charged_free(struct kheap *heap, void *memory, size_t bytes)
{
	if (!memory)
		return;
	heap->handles.bytes -= bytes;
	kheap_uncharge(heap, bytes);
	kvfree(memory);
}

/* A larger table of handles. Its slots count as blocks until the heap is destroyed. */
void *kheap_charged_slots(struct kheap *heap, u32 capacity, size_t slot_size)
{
	struct kheap_quota *blocks = kheap_quota_of(heap->account, KHEAP_USER_BLOCKS);
	u32 more = capacity - heap->handles.capacity;
	void *slots;

	if (!kheap_arena_take(heap->arena, blocks, more))
		return NULL;
	slots = kheap_charged_alloc(heap, capacity * slot_size);
	if (!slots)
		kheap_quota_return(blocks, more);
	return slots;
}

/* @err; or -EDQUOT if it is a lack of memory that a limit caused. */
int kheap_blame(struct kheap *heap, int err)
{
	return err == -ENOMEM && heap->arena->over_quota ? -EDQUOT : err;
}
