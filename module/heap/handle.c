// SPDX-License-Identifier: GPL-2.0
/* The table of handles, and the operations on blocks that userspace reaches through it. */
#include <linux/mm.h>
#include <linux/slab.h>

#include "policy/core/arena.h"
#include "testable.h"
#include "handle_steps.h"

#define SLOTS_MIN	64U

int kheap_handles_grow(struct kheap *heap)
{
	struct kheap_handles *table = &heap->handles;
	u32 capacity = max(2 * table->capacity, SLOTS_MIN);
	size_t bytes = table->capacity * sizeof(*table->slots);
	struct kheap_slot *slots;

	if (capacity > INDEX_MASK + 1)
		return -ENOMEM;
	slots = kheap_charged_slots(heap, capacity, sizeof(*slots));
	if (!slots)
		return -ENOMEM;
	if (table->slots)
		memcpy(slots, table->slots, bytes);
	kheap_charged_free(heap, table->slots, bytes);
	table->slots = slots;
	table->capacity = capacity;
	return 0;
}

void kheap_handles_destroy(struct kheap *heap)
{
	struct kheap_handles *table = &heap->handles;

	kheap_quota_return(kheap_quota_of(heap->account, KHEAP_USER_BLOCKS), table->capacity);
	kheap_charged_free(heap, table->slots, table->capacity * sizeof(*table->slots));
}

int kheap_handles_prepare(struct kheap *heap)
{
	return prepare_slot(heap);
}

int kheap_handle_bury(struct kheap *heap, u32 index, struct kheap_request *freed)
{
	return bury(heap, &heap->handles.slots[index], freed);
}

void kheap_handle_recycle(struct kheap *heap, u32 index)
{
	recycle(heap, &heap->handles.slots[index], index);
}

int kheap_handle_look_up(struct kheap *heap, u64 handle, u32 *index)
{
	struct kheap_slot *slot;
	int err = look_up(heap, handle, &slot);

	if (!err)
		*index = slot - heap->handles.slots;
	return err;
}

noinline int kheap_handle_refuse(struct kheap *heap, struct kheap_request *request,
				 struct kheap_block *block, int err)
{
	kheap_refused(heap, request, err);
	block->cause = request->cause;
	return kheap_blame(heap, err);
}

int kheap_handle_set_options(struct kheap *heap, const struct kheap_block *block,
			     struct kheap_request *request)
{
	u64 align = kheap_align_asked(block);

	/* Beyond a page, an offset's alignment would say nothing about a mapped address's. */
	if (align > PAGE_SIZE && heap->in_region && !heap->driver)
		return -EINVAL;
	if (block->fit > KHEAP_FIT_WORST || (block->fit && !heap->description.fit.list))
		return -EINVAL;
	request->fit = block->fit;
	return kheap_block_set_align(heap, request, align);
}

int kheap_handle_parse(struct kheap *heap, const struct kheap_block *block,
		       struct kheap_request *request)
{
	return parse(heap, block, request);
}

int kheap_handle_place(struct kheap *heap, struct kheap_request *request, struct kheap_block *block)
{
	return place(heap, request, block);
}

int kheap_handle_alloc(struct kheap *heap, struct kheap_block *block)
{
	struct kheap_request request;

	return handle_alloc(heap, block, &request);
}
EXPORT_SYMBOL_FOR_TESTS(kheap_handle_alloc);

int kheap_handle_reserve(struct kheap *heap, struct kheap_block *block)
{
	struct kheap_request request = { .offset = block->offset, .size = block->size };
	int err = prepare_slot(heap) ?: kheap_block_reserve(heap, &request);

	if (err)
		return kheap_handle_refuse(heap, &request, block, err);
	block->handle = issue(heap, &request, true);
	answer(&request, block);
	return 0;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_handle_reserve);

int kheap_handle_resize(struct kheap *heap, struct kheap_slot *slot, struct kheap_block *block,
			kheap_copy_t copy)
{
	struct kheap_request request = {
		.offset = slot->offset,
		.size = block->size,
		.align = kheap_slot_align(slot),
	};
	int err;

	note_rounding(heap, request.size);
	err = kheap_block_realloc(heap, &request, slot->fixed ? NULL : copy);
	if (err)
		return err;
	slot->offset = request.offset;
	answer(&request, block);
	return 0;
}

int kheap_handle_realloc(struct kheap *heap, struct kheap_block *block)
{
	struct kheap_request request = { .size = block->size };
	struct kheap_slot *slot;
	int err = look_up(heap, block->handle, &slot);

	if (!err) {
		request.align = kheap_slot_align(slot);
		err = kheap_handle_resize(heap, slot, block, kheap_block_copy);
	}
	return err ? kheap_handle_refuse(heap, &request, block, err) : 0;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_handle_realloc);

int kheap_handle_free(struct kheap *heap, struct kheap_block *block)
{
	struct kheap_request request;

	return handle_free(heap, block, &request);
}
EXPORT_SYMBOL_FOR_TESTS(kheap_handle_free);

static int describe(struct kheap *heap, const struct kheap_slot *slot, struct kheap_block *block)
{
	struct kheap_request request = { .offset = slot->offset };
	int err = kheap_block_find(heap, &request);
	u64 align = kheap_slot_align(slot);

	block->handle = slot->handle;
	block->size = request.size;
	block->flags = align > U32_MAX ? KHEAP_BLOCK_ALIGN_ORDER : 0;
	block->align = align > U32_MAX ? ilog2(align) : align;
	block->pointers = 0;
	answer(&request, block);
	return err;
}

int kheap_handle_locate(struct kheap *heap, struct kheap_block *block)
{
	struct kheap_request request = {};
	struct kheap_slot *slot;
	int err = look_up(heap, block->handle, &slot) ?: describe(heap, slot, block);

	return err ? kheap_handle_refuse(heap, &request, block, err) : 0;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_handle_locate);

/* The handle of a live slot's block, or of the block that a tombstone stands for. */
u64 kheap_handle_at(const struct kheap *heap, u32 index)
{
	u64 handle = heap->handles.slots[index].handle;

	return kheap_slot_is_live(&heap->handles, index) ? handle :
							   (handle ^ SPOILT) - ONE_GENERATION;
}

/* Describe the first live block whose slot is *@index or later, and set *@index to that. */
bool kheap_handle_next(struct kheap *heap, u32 *index, struct kheap_block *block)
{
	struct kheap_handles *table = &heap->handles;

	for (; *index < table->count; (*index)++) {
		if (kheap_slot_is_live(table, *index) &&
		    !describe(heap, &table->slots[*index], block))
			return true;
		cond_resched();
	}
	return false;
}

int kheap_handles_check(struct kheap *heap, struct kheap_why *why)
{
	struct kheap_handles *table = &heap->handles;
	u64 blocks = heap->tally.allocs - heap->tally.frees, live = 0;
	struct kheap_block block;

	for (u32 index = 0; index < table->count; index++) {
		u64 align = kheap_slot_align(&table->slots[index]);

		cond_resched();
		if (!kheap_slot_is_live(table, index))
			continue;
		if (describe(heap, &table->slots[index], &block))
			return kheap_broken(why, "the policy has lost the block at %llu",
					    block.offset);
		if (kheap_align_gap(heap->arena, block.offset, align))
			return kheap_broken(why, "the block at %llu is not aligned to %llu",
					    block.offset, align);
		live++;
	}
	if (live != blocks)
		return kheap_broken(why, "%llu blocks are live, but %llu handles", blocks, live);
	return 0;
}
