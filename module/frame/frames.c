// SPDX-License-Identifier: GPL-2.0
/* What a heap keeps for all of its records, and the registers of its activities. */
#include <linux/nospec.h>

#include "heap/stack.h"
#include "record.h"

static void destroy(struct kheap *heap)
{
	struct frames *frames = kheap_frames_find(heap);
	struct kheap_arena *arena = heap->arena;

	for (u32 index = 0; index < frames->index_count; index++) {
		if (frames->by_index[index])
			xa_destroy(&frames->by_index[index]->cells);
		cond_resched();
	}
	kheap_uncharge(heap, frames->entry_bytes);
	kheap_procedures_destroy(frames);
	kheap_pool_destroy(arena, &frames->records);
	kheap_pool_destroy(arena, &frames->cells);
	kheap_pool_destroy(arena, &frames->arrays);
	kheap_bookkeeping_free(arena, frames->by_index,
			       frames->index_count * sizeof(*frames->by_index));
	kheap_bookkeeping_free(arena, frames, sizeof(*frames));
}

/* NULL if the heap has never had a use for records. */
struct frames *kheap_frames_find(struct kheap *heap)
{
	struct kheap_holder *holder = kheap_holder_of(heap);

	return holder ? container_of(holder, struct frames, holder) : NULL;
}

static enum storage storage_of(const struct kheap *heap)
{
	if (kheap_is_static(heap))
		return STORAGE_STATIC;
	return kheap_is_stack(heap) ? STORAGE_STACK : STORAGE_HEAP;
}

static struct frames *create(struct kheap *heap)
{
	struct frames *frames;

	if (!heap->range.memory)
		return ERR_PTR(-ENXIO);
	if (heap->chained)
		return ERR_PTR(-EOPNOTSUPP);
	frames = kheap_bookkeeping_alloc(heap->arena, sizeof(*frames));
	if (!frames)
		return ERR_PTR(-ENOMEM);
	frames->heap = heap;
	frames->storage = storage_of(heap);
	xa_init_flags(&frames->procedures, XA_FLAGS_ACCOUNT);
	kheap_pool_init(&frames->records, sizeof(struct record));
	kheap_pool_init(&frames->cells, sizeof(struct cell));
	kheap_pool_init(&frames->arrays, sizeof(struct array));
	INIT_LIST_HEAD(&frames->ended);
	INIT_LIST_HEAD(&frames->dying);
	frames->holder = (struct kheap_holder){ .check = kheap_records_check, .destroy = destroy };
	if (kheap_set_holder(heap, &frames->holder)) {
		kheap_bookkeeping_free(heap->arena, frames, sizeof(*frames));
		return ERR_PTR(-ENOMEM);
	}
	return frames;
}

struct frames *kheap_frames_get(struct kheap *heap)
{
	return kheap_frames_find(heap) ?: create(heap);
}

/* Also sets *@frames, unless it returns an ERR_PTR(). */
struct activity *kheap_activity_get(struct kheap *heap, u32 number, struct frames **frames)
{
	if (number >= KHEAP_ACTIVITIES_MAX)
		return ERR_PTR(-EINVAL);
	*frames = kheap_frames_get(heap);
	if (IS_ERR(*frames))
		return ERR_CAST(*frames);
	return &(*frames)->activities[array_index_nospec(number, KHEAP_ACTIVITIES_MAX)];
}

struct kheap_registers kheap_registers(const struct frames *frames, const struct activity *activity)
{
	const struct record *record = activity->running;
	struct kheap_registers registers = { .sp = record_sp(record), .top = KHEAP_NOWHERE };

	if (frames->storage == STORAGE_STACK)
		registers.top = round_up(kheap_stack_top(frames->heap), KHEAP_WORD) +
				activity->waiting.count * KHEAP_WORD;
	else if (record)
		registers.top = record->offset + record->size;
	return registers;
}
