// SPDX-License-Identifier: GPL-2.0
/* Memory that is charged to a heap's owner. */
#include <linux/slab.h>

#include "policy/core/arena.h"
#include "charge.h"

/* Charge for memory that something else allocates, such as an xarray. */
bool kheap_charge(struct kheap *heap, size_t bytes)
{
	return kheap_arena_take(heap->arena, heap->bookkeeping, bytes);
}

/* This works on a dead heap too. */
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
	memory = kvzalloc(bytes, heap->gfp | __GFP_NOWARN);
	if (memory)
		heap->charged_bytes += bytes;
	else
		kheap_uncharge(heap, bytes);
	return memory;
}

void kheap_charged_free(struct kheap *heap, void *memory, size_t bytes)
{
	if (!memory)
		return;
	heap->charged_bytes -= bytes;
	kheap_uncharge(heap, bytes);
	kvfree(memory);
}

/* @err; or -EDQUOT if it is a lack of memory that a limit caused. */
int kheap_quota_errno(struct kheap *heap, int err)
{
	return err == -ENOMEM && heap->arena->over_quota ? -EDQUOT : err;
}
