// SPDX-License-Identifier: GPL-2.0
/* A record's storage: getting it, extending it, giving it back, and checking all records. */
#include <linux/nospec.h>

#include "heap/handle.h"
#include "heap/stack.h"
#include "record.h"

#define INDEX_MIN 64U

struct record *kheap_record_find(const struct frames *frames, u64 handle)
{
	u32 index = kheap_handle_index(handle);
	struct record *record;

	if (index >= frames->index_count)
		return NULL;
	record = frames->by_index[array_index_nospec(index, frames->index_count)];
	return record && record->handle == handle ? record : NULL;
}

/* Make room for whichever index the next handle has. */
static int make_room_in_index(struct frames *frames)
{
	struct kheap *heap = frames->heap;
	size_t old_size = frames->index_count * sizeof(*frames->by_index);
	struct record **by_index;
	u32 count;

	if (likely(kheap_entries_needed(&heap->handles) <= frames->index_count))
		return 0;
	count = max(2 * heap->handles.count, INDEX_MIN);
	by_index = kheap_bookkeeping_alloc(heap->arena, count * sizeof(*by_index));
	if (!by_index)
		return -ENOMEM;
	if (old_size)
		memcpy(by_index, frames->by_index, old_size);
	kheap_bookkeeping_free(heap->arena, frames->by_index, old_size);
	frames->by_index = by_index;
	frames->index_count = count;
	return 0;
}

/* Kept records that nothing needs may be holding the room, or the handles. */
static int take_block(struct frames *frames, u64 size, struct kheap_block *block)
{
	struct kheap_request request;
	int err;

	do {
		*block = (struct kheap_block){ .size = size, .align = KHEAP_WORD };
		err = kheap_owned_alloc(frames->heap, &request, block);
	} while ((err == -ENOSPC || err == -ENOMEM) && kheap_kept_sweep(frames));
	return err ? kheap_handle_fail(frames->heap, &request, block, err) : 0;
}

/* The record is zeroed, and has no links yet. */
struct record *kheap_record_new(struct frames *frames, struct procedure *procedure)
{
	struct record *record = kheap_pool_get(frames->heap->arena, &frames->records);
	struct kheap_block block;
	int err;

	if (!record)
		return ERR_PTR(-ENOMEM);
	err = make_room_in_index(frames) ?: take_block(frames, procedure->size, &block);
	if (err) {
		kheap_pool_put(&frames->records, record);
		return ERR_PTR(err);
	}
	*record = (struct record){
		.procedure = procedure,
		.handle = block.handle,
		.offset = block.offset,
		.size = procedure->size,
	};
	xa_init_flags(&record->cells, XA_FLAGS_ACCOUNT);
	frames->by_index[kheap_handle_index(record->handle)] = record;
	frames->record_count++;
	return record;
}

/* Find zeroed room for the array's length, and set its address and handle. */
int kheap_record_extend(struct frames *frames, struct record *record, struct array *array)
{
	u64 size = array->span.length * KHEAP_WORD;
	int err = kheap_owned_grow(frames->heap, record->handle, record->size, size);
	struct kheap_block block;

	if (!err) {
		array->span.address = record->offset + record->size;
		record->size += size;
		return 0;
	}
	if (frames->storage == STORAGE_STACK)
		return kheap_count_failure(frames->heap, &(struct kheap_request){ .size = size },
					   err);

	/* A neighbour is in the way, and a record cannot move. */
	err = take_block(frames, size, &block);
	array->span.address = block.offset;
	array->handle = block.handle;
	return err;
}

/* Only for a stack heap. */
bool kheap_record_on_top(const struct frames *frames, const struct record *record)
{
	struct kheap_request highest;

	return kheap_stack_highest(frames->heap, &highest) && highest.offset == record->offset;
}

/* Its access link and its cells have been dropped. On a stack heap, it is on top. */
void kheap_record_free(struct frames *frames, struct record *record)
{
	for (struct array *array = record->arrays, *next; array; array = next) {
		next = array->next;
		if (array->handle)
			kheap_owned_free(frames->heap, array->handle);
		kheap_pool_put(&frames->arrays, array);
	}
	if (!xa_empty(&record->cells))
		xa_destroy(&record->cells);
	kheap_owned_free(frames->heap, record->handle);
	frames->by_index[kheap_handle_index(record->handle)] = NULL;
	frames->record_count--;
	kheap_pool_put(&frames->records, record);
}

static void discount_value(struct frames *frames, const struct kheap_value *value)
{
	struct record *needed = kheap_value_needs(frames, value);

	if (needed)
		kheap_discount_need(frames, needed);
}

static void discount_waiting(struct frames *frames, const struct waiting *waiting)
{
	for (const struct cell *cell = waiting->latest; cell; cell = cell->next)
		discount_value(frames, &cell->value);
}

static int check_record(struct frames *frames, struct record *record, struct kheap_why *why)
{
	struct kheap_block block = { .handle = record->handle };
	u32 depth = record->caller ? record->caller->depth + 1 : 1;

	if (kheap_handle_describe(frames->heap, &block) || block.offset != record->offset ||
	    block.size != record->size)
		return kheap_broken(why, "the record at %llu has lost its block", record->offset);
	if (record->state == KHEAP_RECORD_RUNNING && record->depth != depth)
		return kheap_broken(why, "the record at %llu is at depth %u, not %u",
				    record->offset, depth, record->depth);
	if (record->outside_needs)
		return kheap_broken(why, "the record at %llu counts %llu needs, but has %llu",
				    record->offset, record->needs,
				    record->needs - record->outside_needs);
	return 0;
}

/* The first record whose index is *@index or later, past which *@index then moves. */
static struct record *next_record(struct frames *frames, u32 *index)
{
	struct record *record = NULL;

	for (; !record && *index < frames->index_count; cond_resched())
		record = frames->by_index[(*index)++];
	return record;
}

int kheap_records_check(struct kheap *heap, struct kheap_why *why)
{
	struct frames *frames = kheap_frames_find(heap);
	struct record *record;
	int err = 0;

	for (u32 index = 0; (record = next_record(frames, &index));)
		record->outside_needs = record->needs;
	for (u32 index = 0; (record = next_record(frames, &index));) {
		kheap_visit_needs(frames, record, kheap_discount_need);
		discount_waiting(frames, &record->left_waiting);
	}
	for (u32 i = 0; i < KHEAP_ACTIVITIES_MAX; i++) {
		discount_waiting(frames, &frames->activities[i].waiting);
		discount_value(frames, &frames->activities[i].result);
	}
	for (u32 index = 0; !err && (record = next_record(frames, &index));)
		err = check_record(frames, record, why);
	return err;
}
