// SPDX-License-Identifier: GPL-2.0
/* The memory of the table in handle_table.h. Each entry counts against its owner's user_blocks. */
#include "policy/core/arena.h"
#include "charge.h"

#define CAPACITY_MIN 64U

int kheap_handles_grow(struct kheap *heap)
{
	struct kheap_quota *blocks = kheap_quota_of(heap->account, KHEAP_USER_BLOCKS);
	struct kheap_handles *table = &heap->handles;
	u32 capacity = max(2 * table->capacity, CAPACITY_MIN), added = capacity - table->capacity;
	size_t old_bytes = table->capacity * sizeof(*table->entries);
	struct kheap_entry *entries;

	if (capacity > HANDLE_INDEX_MASK + 1 || !kheap_arena_take(heap->arena, blocks, added))
		return -ENOMEM;
	entries = kheap_charged_alloc(heap, capacity * sizeof(*entries));
	if (!entries) {
		kheap_quota_return(blocks, added);
		return -ENOMEM;
	}
	if (table->entries)
		memcpy(entries, table->entries, old_bytes);
	kheap_charged_free(heap, table->entries, old_bytes);
	table->entries = entries;
	table->capacity = capacity;
	table->heap_id = heap->id;
	return 0;
}

/* Make sure that every entry can have constraints. */
int kheap_handles_grow_constraints(struct kheap *heap)
{
	struct kheap_handles *table = &heap->handles;
	size_t old_bytes = table->constraints_capacity * sizeof(*table->constraints);
	struct kheap_constraints *constraints;

	if (table->constraints_capacity == table->capacity)
		return 0;
	constraints = kheap_charged_alloc(heap, table->capacity * sizeof(*constraints));
	if (!constraints)
		return -ENOMEM;
	if (table->constraints)
		memcpy(constraints, table->constraints, old_bytes);
	kheap_charged_free(heap, table->constraints, old_bytes);
	table->constraints = constraints;
	table->constraints_capacity = table->capacity;
	return 0;
}

void kheap_handles_destroy(struct kheap *heap)
{
	struct kheap_handles *table = &heap->handles;

	kheap_quota_return(kheap_quota_of(heap->account, KHEAP_USER_BLOCKS), table->capacity);
	kheap_charged_free(heap, table->entries, table->capacity * sizeof(*table->entries));
	kheap_charged_free(heap, table->constraints,
			   table->constraints_capacity * sizeof(*table->constraints));
}
