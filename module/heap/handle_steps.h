/* SPDX-License-Identifier: GPL-2.0 */
/* The steps of alloc and free by handle. They are inline for the sake of the batch ioctl. */
#ifndef _KHEAP_HANDLE_STEPS_H
#define _KHEAP_HANDLE_STEPS_H

#include <linux/nospec.h>

#include "handle.h"
#include "policy/core/arena.h"

#define INDEX_MASK	(BIT_ULL(HANDLE_INDEX_BITS) - 1)
#define ONE_GENERATION	BIT_ULL(HANDLE_INDEX_BITS)
#define ID_SHIFT	(HANDLE_INDEX_BITS + HANDLE_GENERATION_BITS)
#define GENERATION_MASK	GENMASK_ULL(ID_SHIFT - 1, HANDLE_INDEX_BITS)
/* XORed into a free slot's handle. */
#define SPOILT		1

int kheap_handles_grow(struct kheap *heap);
int kheap_handle_set_options(struct kheap *heap, const struct kheap_block *block,
			     struct kheap_request *request);

/* Make sure that issue() has a slot to take. */
static __always_inline int prepare_slot(struct kheap *heap)
{
	struct kheap_handles *table = &heap->handles;

	return likely(table->first_free || table->count < table->capacity) ?
		       0 :
		       kheap_handles_grow(heap);
}

static __always_inline u64 issue(struct kheap *heap, const struct kheap_request *block, bool fixed)
{
	struct kheap_handles *table = &heap->handles;
	struct kheap_slot *slot;

	if (table->first_free) {
		slot = &table->slots[table->first_free - 1];
		table->first_free = slot->next_free;
		slot->handle ^= SPOILT;
	} else {
		slot = &table->slots[table->count];
		slot->handle = (u64)heap->id << ID_SHIFT | table->count++;
	}
	slot->offset = block->offset;
	slot->align_bits = fls64(block->align);
	slot->fixed = fixed;
	slot->owned = false;
	return slot->handle;
}

static __always_inline int bury(struct kheap *heap, struct kheap_slot *slot,
				struct kheap_request *freed)
{
	int err;

	freed->offset = slot->offset;
	err = kheap_block_free(heap, freed);
	if (likely(!err))
		slot->handle = (slot->handle + ONE_GENERATION) ^ SPOILT;
	return err;
}

static __always_inline void recycle(struct kheap *heap, struct kheap_slot *slot, u32 index)
{
	/* Its generation is 0 only if it has run out of them. */
	if (likely(slot->handle & GENERATION_MASK)) {
		slot->next_free = heap->handles.first_free;
		heap->handles.first_free = index + 1;
	}
}

static __always_inline int look_up(struct kheap *heap, u64 handle, struct kheap_slot **slot)
{
	struct kheap_handles *table = &heap->handles;
	u32 index = handle & INDEX_MASK;

	if (unlikely(index >= table->count))
		return -ENOENT;
	*slot = &table->slots[array_index_nospec(index, table->count)];
	if (likely((*slot)->handle == handle))
		return 0;
	return handle >> ID_SHIFT == heap->id && handle < ((*slot)->handle & ~INDEX_MASK) ?
	       -ESTALE : -ENOENT;
}

static __always_inline void answer(const struct kheap_request *request, struct kheap_block *block)
{
	block->offset = request->offset;
	block->granted = request->granted;
	block->cause = KHEAP_CAUSE_NONE;
}

static __always_inline void note_rounding(struct kheap *heap, u64 size)
{
	struct kheap_arena *arena = heap->arena;

	if (unlikely(arena->journal) && !kheap_check_size(heap, size))
		kheap_note(arena, KHEAP_EVENT_ROUND, 0, size, kheap_arena_round(arena, size));
}

static __always_inline int parse(struct kheap *heap, const struct kheap_block *block,
				 struct kheap_request *request)
{
	*request = (struct kheap_request){ .size = block->size };
	note_rounding(heap, request->size);
	return unlikely(block->align || block->fit) ?
	       kheap_handle_set_options(heap, block, request) : 0;
}

static __always_inline int place(struct kheap *heap, struct kheap_request *request,
				 struct kheap_block *block)
{
	int err = prepare_slot(heap) ?: kheap_block_alloc(heap, request);

	if (unlikely(err))
		return err;
	block->handle = issue(heap, request, false);
	answer(request, block);
	return 0;
}

/* @request is only room to work in, so that a loop need not clear a new one for each call. */
static __always_inline int handle_alloc(struct kheap *heap, struct kheap_block *block,
					struct kheap_request *request)
{
	int err = parse(heap, block, request) ?: place(heap, request, block);

	return likely(!err) ? 0 : kheap_handle_refuse(heap, request, block, err);
}

static __always_inline int handle_free(struct kheap *heap, struct kheap_block *block,
				       struct kheap_request *request)
{
	struct kheap_slot *slot;
	int err = look_up(heap, block->handle, &slot) ?: bury(heap, slot, request);

	if (unlikely(err)) {
		*request = (struct kheap_request){};
		return kheap_handle_refuse(heap, request, block, err);
	}
	recycle(heap, slot, kheap_handle_index(block->handle));
	block->cause = KHEAP_CAUSE_NONE;
	return 0;
}

#endif /* _KHEAP_HANDLE_STEPS_H */
