// SPDX-License-Identifier: GPL-2.0
/* Allocating, resizing and freeing the blocks of a managed heap. */
#include "policy/core/arena.h"
#include "testable.h"
#include "scanner.h"

/* Free space becomes a part of a block. Old words in it would keep garbage alive. */
static void take_space(struct kheap *heap, u64 offset, u64 size)
{
	kheap_poison_verify(heap, offset, size);
	if (kheap_is_poisoned(heap) || kheap_is_conservative(heap))
		kheap_fill(heap, offset, size, 0);
}

static void note_extent(struct kheap *heap, const struct kheap_block *block)
{
	struct kheap_counts *counts = &objects_of(heap)->counts[kheap_handle_index(block->handle)];
	u64 granules = block->granted >> heap->arena->granule_shift;

	counts->granules = granules < BIT(KHEAP_LENGTH_BITS) ? granules : 0;
	kheap_scanner_add(heap, block);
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
	note_extent(heap, block);
	__set_bit(index, objects->live);
	__set_bit(index, objects->rooted);
	take_space(heap, block->offset, block->granted);
}

int kheap_reclaim_parse(struct kheap *heap, const struct kheap_block *block,
			struct kheap_request *request)
{
	int err = kheap_handle_parse(heap, block, request);

	if (!block->size)
		return -EINVAL;
	if (block->pointers > KHEAP_POINTERS_MAX)
		return -E2BIG;
	return err ?: kheap_reclaim_attach(heap);
}

int kheap_reclaim_place(struct kheap *heap, struct kheap_request *request,
			struct kheap_block *block)
{
	union kheap_links links = {};
	int err = kheap_objects_make_room(heap) ?: kheap_links_init(heap, &links, block->pointers);

	if (unlikely(request->constrained))
		err = err ?: kheap_handle_place_constrained(heap, request, block);
	else
		err = err ?: kheap_handle_place(heap, request, block);
	if (err)
		kheap_links_destroy(heap, &links);
	else
		add_object(heap, block, links);
	return err;
}

/* -EAGAIN if others are waiting, since a request that cannot wait may not pass them. */
static int alloc_now(struct kheap *heap, struct kheap_request *request, struct kheap_block *block)
{
	if (reclaim_of(heap)->waiters && !kheap_never_fits(heap, request)) {
		request->cause = KHEAP_CAUSE_FULL;
		return -EAGAIN;
	}
	return kheap_try_on_failure(heap, request, block, kheap_reclaim_place);
}

int kheap_reclaim_alloc(struct kheap *heap, struct kheap_block *block,
			const struct kheap_placement *placement, struct kheap_client *client)
{
	bool unrooted = block->flags & KHEAP_BLOCK_UNROOTED;
	struct kheap_constrained asked;
	int err;

	if (unrooted && !kheap_is_mutator(heap))
		return -EPERM;
	if (client && (kheap_on_failure(heap) & KHEAP_TRY_WAIT)) {
		err = kheap_reclaim_wait(heap, client, block, placement, KTIME_MAX);
	} else {
		err = kheap_reclaim_parse(heap, block, &asked.request);
		if (unlikely(placement) && !err)
			err = kheap_constrain(heap, &asked, placement);
		err = err ?: alloc_now(heap, &asked.request, block);
		if (err)
			err = kheap_handle_fail(heap, &asked.request, block, err);
	}
	if (!err && unrooted) {
		/* The queue is not served, since the caller has no pointer to the block yet. */
		objects_of(heap)->counts[kheap_handle_index(block->handle)].roots = 0;
		kheap_update_rooted(heap, kheap_handle_index(block->handle));
	}
	return err;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_reclaim_alloc);

int kheap_reclaim_reserve(struct kheap *heap, struct kheap_block *block)
{
	struct kheap_request request = {};
	int err;

	kheap_sweep_all(heap);
	err = kheap_objects_make_room(heap) ?: kheap_handle_place_at(heap, &request, block);
	if (err)
		return kheap_handle_fail(heap, &request, block, err);
	add_object(heap, block, (union kheap_links){});
	return 0;
}

int kheap_reclaim_locate(struct kheap *heap, struct kheap_block *block)
{
	int err = kheap_handle_describe(heap, block);

	if (!err)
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

	kheap_scanner_remove(heap, kheap_handle_index(new->handle), old);
	note_extent(heap, new);
	reclaim_of(heap)->garbage_known &= is_rooted(counts);
	if (new->offset != old->offset)
		kheap_poison(heap, old->offset, old->granted);
	else if (new->granted < old->granted)
		kheap_poison(heap, new->offset + new->granted, old->granted - new->granted);
	else
		take_space(heap, old->offset + old->granted, new->granted - old->granted);
}

/* Whether a realloc must leave the block in place, even if its entry does not say so. */
static bool must_stay(const struct kheap *heap, u32 index)
{
	return objects_of(heap)->counts[index].pins || kheap_is_conservative(heap) ||
	       (heap->driver && !heap->range.memory);
}

static int attempt_resize(struct kheap *heap, struct kheap_request *request,
			  struct kheap_block *block)
{
	u32 index = kheap_handle_index(block->handle);
	struct kheap_request old = { .offset = heap->handles.entries[index].offset };
	int err = kheap_block_find(heap, &old);

	err = err ?: kheap_handle_resize(heap, block,
					 must_stay(heap, index) ? NULL : copy_to_new_space);
	if (!err)
		resized(heap, &old, block);
	return err;
}

/* A realloc never waits: its block may be the very room that the queue is waiting for. */
static int resize(struct kheap *heap, u32 index, struct kheap_block *block)
{
	struct kheap_objects *objects = objects_of(heap);
	/* For now it is a root, or the collection that makes room could take it. */
	bool unrooted = !__test_and_set_bit(index, objects->rooted);
	struct kheap_constrained asked;
	int err;

	kheap_handle_parse_realloc(heap, block, &asked);
	err = kheap_try_on_failure(heap, &asked.request, block, attempt_resize);
	if (unrooted) {
		__clear_bit(index, objects->rooted);
		reclaim_of(heap)->garbage_known = false;
	}
	if (err == -EOPNOTSUPP && objects->counts[index].pins) {
		asked.request.cause = KHEAP_CAUSE_PINNED;
		err = -EBUSY;
	}
	return err ? kheap_handle_fail(heap, &asked.request, block, err) : 0;
}

static int look_up_unowned(struct kheap *heap, u64 handle, u32 *index)
{
	int err = kheap_handle_find(heap, handle, index);

	return !err && objects_of(heap)->counts[*index].owned ? -EPERM : err;
}

int kheap_reclaim_realloc(struct kheap *heap, struct kheap_block *block)
{
	u32 index;
	int err = look_up_unowned(heap, block->handle, &index);

	if (err)
		return kheap_handle_fail(heap, NULL, block, err);
	kheap_sweep_all(heap);
	err = resize(heap, index, block);
	/* Even a refusal may have collected. Serving may in turn move the block, or collect it. */
	kheap_queue_serve(heap);
	if (!err && !kheap_handle_find(heap, block->handle, &index))
		block->offset = heap->handles.entries[index].offset;
	return err;
}

int kheap_reclaim_may_free(struct kheap *heap, u64 handle)
{
	u32 index;
	int err = look_up_unowned(heap, handle, &index);

	return !err && objects_of(heap)->counts[index].pins ? -EBUSY : err;
}

int kheap_reclaim_free(struct kheap *heap, struct kheap_block *block)
{
	int err = kheap_reclaim_may_free(heap, block->handle);
	enum kheap_cause cause = err == -EBUSY ? KHEAP_CAUSE_PINNED : KHEAP_CAUSE_NONE;

	err = err ?: kheap_free_at_index(heap, kheap_handle_index(block->handle));
	if (err)
		return kheap_handle_fail(heap, &(struct kheap_request){ .cause = cause }, block,
					   err);
	block->cause = KHEAP_CAUSE_NONE;
	kheap_queue_serve(heap);
	return 0;
}

int kheap_owned_alloc(struct kheap *heap, struct kheap_request *request, struct kheap_block *block)
{
	int err = kheap_reclaim_parse(heap, block, request) ?: alloc_now(heap, request, block);
	u32 index;

	if (err)
		return err;
	index = kheap_handle_index(block->handle);
	objects_of(heap)->counts[index].owned = true;
	heap->handles.entries[index].fixed = true;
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
	kheap_free_at_index(heap, kheap_handle_index(handle));
}
