// SPDX-License-Identifier: GPL-2.0
/* Allocating, resizing and freeing the blocks of a managed heap. */
#include "policy/core/arena.h"
#include "testable.h"
#include "hold.h"
#include "state.h"

/* Free space becomes a part of a block. Old words in it would keep garbage alive. */
static void take_space(struct kheap *heap, u64 offset, u64 size)
{
	kheap_poison_verify(heap, offset, size);
	if (heap->description.poison || kheap_is_conservative(&heap->description))
		kheap_fill(heap, offset, size, 0);
}

static void set_length(struct kheap *heap, struct kheap_counts *counts,
		       const struct kheap_block *block)
{
	counts->granules = block->granted >> heap->arena->granule_shift;
	counts->full = block->size == block->granted && !counts->padded;
}

static void add_object(struct kheap *heap, const struct kheap_block *block, union kheap_links links)
{
	struct kheap_objects *objects = objects_of(heap);
	u32 index = kheap_handle_index(block->handle);

	objects->links[index] = links;
	objects->counts[index] = (struct kheap_counts){
		.roots = 1,
		.padded = !!(block->flags & KHEAP_BLOCK_PADDED),
	};
	set_length(heap, &objects->counts[index], block);
	__set_bit(index, objects->live);
	__set_bit(index, objects->rooted);
	take_space(heap, block->offset, block->granted);
}

int kheap_object_parse(struct kheap *heap, const struct kheap_block *block,
		       struct kheap_request *request)
{
	int err = kheap_handle_parse(heap, block, request);

	if (!block->size)
		return -EINVAL;
	if (block->pointers > KHEAP_POINTERS_MAX)
		return -E2BIG;
	return err ?: kheap_manage(heap);
}

int kheap_object_place(struct kheap *heap, struct kheap_request *request, struct kheap_block *block)
{
	union kheap_links links = {};
	int err = kheap_objects_prepare(heap) ?: kheap_links_init(heap, &links, block->pointers);

	err = err ?: kheap_handle_place(heap, request, block);
	if (err)
		kheap_links_destroy(heap, &links);
	else
		add_object(heap, block, links);
	return err;
}

/* -EAGAIN if others are waiting, since a request that cannot wait may not pass them. */
static int alloc(struct kheap *heap, struct kheap_request *request, struct kheap_block *block)
{
	int err = kheap_object_parse(heap, block, request);

	if (err)
		return err;
	if (heap->reclaim->waiters && !kheap_never_fits(heap, request)) {
		request->cause = KHEAP_CAUSE_FULL;
		return -EAGAIN;
	}
	return kheap_persist(heap, request, block, kheap_object_place);
}

int kheap_managed_alloc(struct kheap *heap, struct kheap_block *block)
{
	struct kheap_request request;
	int err = alloc(heap, &request, block);

	return err ? kheap_handle_refuse(heap, &request, block, err) : 0;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_managed_alloc);

int kheap_reclaim_reserve(struct kheap *heap, struct kheap_block *block)
{
	int err;

	if (!heap->managed)
		return kheap_handle_reserve(heap, block);
	err = kheap_manage(heap) ?: kheap_objects_prepare(heap);
	if (err)
		return kheap_handle_refuse(heap, &(struct kheap_request){}, block, err);
	err = kheap_handle_reserve(heap, block);
	if (!err)
		add_object(heap, block, (union kheap_links){});
	return err;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_reclaim_reserve);

int kheap_reclaim_locate(struct kheap *heap, struct kheap_block *block)
{
	int err = kheap_handle_locate(heap, block);

	if (!err && heap->reclaim)
		block->pointers = objects_of(heap)->links[kheap_handle_index(block->handle)].count;
	return err;
}

static void copy_to_new_space(struct kheap *heap, const struct kheap_request *from,
			      const struct kheap_request *to)
{
	take_space(heap, to->offset, to->granted);
	kheap_block_copy(heap, from, to);
}

static void resized(struct kheap *heap, const struct kheap_request *old,
		    const struct kheap_block *new)
{
	struct kheap_counts *counts = &objects_of(heap)->counts[kheap_handle_index(new->handle)];

	set_length(heap, counts, new);
	heap->reclaim->garbage_known &= is_rooted(counts);
	if (new->offset != old->offset)
		kheap_poison(heap, old->offset, old->granted);
	else if (new->granted < old->granted)
		kheap_poison(heap, new->offset + new->granted, old->granted - new->granted);
	else
		take_space(heap, old->offset + old->granted, new->granted - old->granted);
}

/* Besides the blocks that their slots fix. */
static bool must_stay(const struct kheap *heap, u32 index)
{
	return objects_of(heap)->counts[index].pins || kheap_is_conservative(&heap->description) ||
	       (heap->driver && !heap->range.memory);
}

static int attempt_resize(struct kheap *heap, struct kheap_request *request,
			  struct kheap_block *block)
{
	u32 index = kheap_handle_index(block->handle);
	struct kheap_slot *slot = &heap->handles.slots[index];
	struct kheap_request old = { .offset = slot->offset };
	int err = kheap_block_find(heap, &old);

	err = err ?: kheap_handle_resize(heap, slot, block,
					 must_stay(heap, index) ? NULL : copy_to_new_space);
	if (!err)
		resized(heap, &old, block);
	return err;
}

/* A realloc never waits: its block may be the very room that the queue is waiting for. */
static int resize(struct kheap *heap, u32 index, struct kheap_block *block)
{
	struct kheap_request request = {
		.size = block->size,
		.align = kheap_slot_align(&heap->handles.slots[index]),
	};
	struct kheap_objects *objects = objects_of(heap);
	/* For now it is a root, or the collection that makes room could take it. */
	bool unrooted = !__test_and_set_bit(index, objects->rooted);
	int err = kheap_persist(heap, &request, block, attempt_resize);

	if (unrooted) {
		__clear_bit(index, objects->rooted);
		heap->reclaim->garbage_known = false;
	}
	if (err == -EOPNOTSUPP && objects->counts[index].pins) {
		request.cause = KHEAP_CAUSE_PINNED;
		err = -EBUSY;
	}
	return err ? kheap_handle_refuse(heap, &request, block, err) : 0;
}

static int look_up_unowned(struct kheap *heap, u64 handle, u32 *index)
{
	int err = kheap_handle_look_up(heap, handle, index);

	return !err && heap->handles.slots[*index].owned ? -EPERM : err;
}

int kheap_managed_realloc(struct kheap *heap, struct kheap_block *block)
{
	u32 index;
	int err = look_up_unowned(heap, block->handle, &index);

	if (err)
		return kheap_handle_refuse(heap, &(struct kheap_request){}, block, err);
	err = resize(heap, index, block);
	/* Even a refusal may have collected. Serving may in turn move the block, or collect it. */
	kheap_serve_waiters(heap);
	if (!err && !kheap_handle_look_up(heap, block->handle, &index))
		block->offset = heap->handles.slots[index].offset;
	return err;
}

/* What kheap_reclaim_free() says of a block before it asks the policy. */
int kheap_reclaim_may_free(struct kheap *heap, u64 handle)
{
	u32 index;
	int err = look_up_unowned(heap, handle, &index);

	return !err && heap->reclaim && objects_of(heap)->counts[index].pins ? -EBUSY : err;
}

int kheap_managed_free(struct kheap *heap, struct kheap_block *block)
{
	int err = kheap_reclaim_may_free(heap, block->handle);
	enum kheap_cause cause = err == -EBUSY ? KHEAP_CAUSE_PINNED : KHEAP_CAUSE_NONE;

	err = err ?: kheap_object_release(heap, kheap_handle_index(block->handle));
	if (err)
		return kheap_handle_refuse(heap, &(struct kheap_request){ .cause = cause }, block,
					   err);
	block->cause = KHEAP_CAUSE_NONE;
	kheap_serve_waiters(heap);
	return 0;
}

int kheap_owned_alloc(struct kheap *heap, struct kheap_request *request, struct kheap_block *block)
{
	int err = alloc(heap, request, block);
	struct kheap_slot *slot;

	if (err)
		return err;
	slot = &heap->handles.slots[kheap_handle_index(block->handle)];
	slot->owned = true;
	slot->fixed = true;
	kheap_fill(heap, block->offset, block->size, 0);
	return 0;
}

int kheap_owned_grow(struct kheap *heap, u64 handle, u64 size, u64 more)
{
	struct kheap_block block = { .handle = handle, .size = size + more };
	int err = attempt_resize(heap, NULL, &block);

	if (!err)
		kheap_fill(heap, block.offset + size, more, 0);
	return err == -EOPNOTSUPP ? -ENOSPC : err;
}

void kheap_owned_free(struct kheap *heap, u64 handle)
{
	kheap_object_release(heap, kheap_handle_index(handle));
}
