// SPDX-License-Identifier: GPL-2.0
/* The driver API's calls on blocks: by address, from any context. */
#include <linux/export.h>
#include <linux/printk.h>
#include <linux/slab.h>

#include "policy/core/arena.h"
#include "policy/core/direct.h"
#include "policy/zones/lockless.h"
#include "driver.h"
#include "owners.h"
#include "stack.h"

/* No built-in policy needs more new bookkeeping than this for one request. */
#define PRELOADS_MAX 32
/* A CPU's tally may drift by this share of the heap, or by this many granules if that is less. */
#define DRIFT_SHARE	64
#define DRIFT_GRANULES	4096

/* For a caller that may sleep, fetch the bookkeeping that the spinlock kept it from getting. */
static bool preload(struct kheap *heap, gfp_t gfp)
	__must_hold(&heap->spinlock)
{
	struct kheap_arena *arena = heap->arena;
	size_t size = arena->wanted;
	void *memory;

	if (!heap->atomic || !gfpflags_allow_blocking(gfp))
		return false;
	kheap_unlock(heap);
	memory = kzalloc(size, kheap_records_gfp(gfp));
	kheap_lock(heap);
	if (!memory)
		return false;
	kfree(arena->preloaded);
	arena->preloaded = memory;
	arena->preloaded_size = size;
	return true;
}

/* The first @attempt failed with @err: try again while more bookkeeping may help. */
int kheap_retry_with_preload(struct kheap *heap, struct kheap_request *request,
			     kheap_driver_attempt_t attempt, int err)
	__must_hold(&heap->spinlock)
{
	for (int i = 0; i < PRELOADS_MAX && err == -ENOMEM && preload(heap, request->gfp); i++)
		err = attempt(heap, request);
	return err;
}

static noinline int alloc_failed(struct kheap *heap, struct kheap_request *request, int err)
	__releases(&heap->spinlock)
{
	err = kheap_retry_with_preload(heap, request, kheap_block_alloc, err);
	if (err)
		kheap_count_failure(heap, request, err);
	kheap_unlock(heap);
	return err;
}

static int lock_and_count_failure(struct kheap *heap, struct kheap_request *request, int err)
{
	kheap_lock(heap);
	kheap_count_failure(heap, request, err);
	kheap_unlock(heap);
	return err;
}

static __always_inline int alloc_locking(struct kheap *heap, u64 size, u64 align, gfp_t gfp,
					 u64 *address)
{
	struct kheap_request request __uninitialized;
	int err;

	kheap_request_init(&request, size, gfp);
	if (kheap_wrong_context(heap, gfp))
		return -EINVAL;
	if (align && kheap_block_set_align(heap, &request, align))
		return lock_and_count_failure(heap, &request, -EINVAL);
	kheap_lock(heap);
	err = kheap_block_alloc(heap, &request);
	if (likely(!err))
		kheap_unlock(heap);
	else
		err = alloc_failed(heap, &request, err);
	if (likely(!err))
		*address = heap->range.base + request.offset;
	return err;
}

static noinline int alloc_with_lock(struct kheap *heap, u64 size, gfp_t gfp, u64 *address)
{
	return alloc_locking(heap, size, 0, gfp, address);
}

static noinline int alloc_aligned_with_lock(struct kheap *heap, u64 size, u64 align, gfp_t gfp,
					    u64 *address)
{
	return alloc_locking(heap, size, align, gfp, address);
}

/**
 * kheap_alloc() - allocate a block
 * @heap: the heap
 * @size: in bytes
 * @gfp: how to get memory for the heap's own records, if they must grow
 * @address: where the block's address goes, on success
 *
 * The block is aligned to the granule, and is not zeroed.
 *
 * Context: On an atomic heap, any that may take a spinlock_t; it sleeps only if @gfp
 * allows. On a sleeping heap, process context.
 * Return: 0; -ENOSPC if the heap has no room; -ENOMEM if its records could not
 * grow; -EINVAL if @size is 0, or @gfp may not block and the heap is a sleeping one.
 */
int kheap_alloc(struct kheap *heap, u64 size, gfp_t gfp, u64 *address)
{
	/* The quicker ways have no tracepoints. Only the lock can keep events in order. */
	if (!trace_kheap_alloc_enabled()) {
		if (likely(heap->lockless))
			return zones_lockless_alloc(heap->arena, size, 1, gfp, address);
		if (heap->direct)
			return heap->direct->alloc(heap->arena, size, 0, gfp, address);
	}
	return alloc_with_lock(heap, size, gfp, address);
}
EXPORT_SYMBOL_GPL(kheap_alloc);

/**
 * kheap_alloc_aligned() - allocate a block at an aligned address
 * @heap: the heap
 * @size: in bytes
 * @align: a power of two, or 0 for none
 * @gfp: as for kheap_alloc()
 * @address: where the block's address goes, on success
 *
 * Context: As for kheap_alloc().
 * Return: As for kheap_alloc(); also -EINVAL for a bad @align.
 */
int kheap_alloc_aligned(struct kheap *heap, u64 size, u64 align, gfp_t gfp, u64 *address)
{
	if (!trace_kheap_alloc_enabled()) {
		if (likely(heap->lockless))
			return zones_lockless_alloc(heap->arena, size, align, gfp, address);
		if (heap->direct)
			return heap->direct->alloc(heap->arena, size, align, gfp, address);
	}
	return alloc_aligned_with_lock(heap, size, align, gfp, address);
}
EXPORT_SYMBOL_GPL(kheap_alloc_aligned);

/**
 * kheap_reserve() - allocate a block at a fixed address
 * @heap: the heap
 * @address: a multiple of the granule, which kheap_free() takes as for any block
 * @size: in bytes
 *
 * Under ``zones``, the range must lie in a hole, or else start a free slot and fit in it. The
 * block then takes the whole slot. With n blocks in the heap, this takes O(log n) time on average.
 *
 * Context: Process context. May sleep.
 * Return: 0; -EBUSY if any of the range is in a block, or in a run that cannot give it;
 * -ERANGE if it is not all in the heap; -EINVAL; -ENOMEM; -EOPNOTSUPP if the policy cannot
 * reserve.
 */
int kheap_reserve(struct kheap *heap, u64 address, u64 size)
{
	struct kheap_request request __uninitialized;
	int err;

	if (kheap_wrong_context(heap, GFP_KERNEL))
		return -EINVAL;
	kheap_request_init(&request, size, GFP_KERNEL);
	request.offset = address - heap->range.base;
	kheap_lock(heap);
	err = kheap_block_reserve(heap, &request);
	if (unlikely(err))
		err = kheap_retry_with_preload(heap, &request, kheap_block_reserve, err);
	if (unlikely(err))
		kheap_count_failure(heap, &request, err);
	kheap_unlock(heap);
	return err;
}
EXPORT_SYMBOL_GPL(kheap_reserve);

static int attempt_realloc(struct kheap *heap, struct kheap_request *request)
{
	u64 from = request->offset;
	int err = kheap_block_realloc(heap, request,
				      kheap_can_copy(heap) ? kheap_block_copy : NULL);

	if (!err && request->offset != from)
		kheap_owner_move(heap, from, request->offset);
	return err;
}

/**
 * kheap_realloc() - change a block's size
 * @heap: the heap
 * @size: the new size, in bytes
 * @align: the alignment that the block must have, as for kheap_alloc_aligned()
 * @gfp: as for kheap_alloc()
 * @address: the block's address, which changes if the block moves
 *
 * The block stays in place if it can. Otherwise a sleeping heap that can reach its
 * memory allocates, copies and frees. A failure changes nothing.
 *
 * A block that kheap_place() gave constraints keeps to them: it never moves, and never
 * grows beyond the bytes that it was granted. A block keeps its owner.
 *
 * Context: As for kheap_alloc().
 * Return: As for kheap_alloc_aligned(); also -ENOENT if no block starts at @address,
 * and -EOPNOTSUPP if the block would have to move, and cannot.
 */
int kheap_realloc(struct kheap *heap, u64 size, u64 align, gfp_t gfp, u64 *address)
{
	struct kheap_request request = { *address - heap->range.base, size, .gfp = gfp };
	int err;

	if (kheap_wrong_context(heap, gfp))
		return -EINVAL;
	kheap_lock(heap);
	err = kheap_block_set_align(heap, &request, align) ?: attempt_realloc(heap, &request);
	err = kheap_retry_with_preload(heap, &request, attempt_realloc, err);
	if (err)
		kheap_count_failure(heap, &request, err);
	else
		*address = heap->range.base + request.offset;
	kheap_unlock(heap);
	return err;
}
EXPORT_SYMBOL_GPL(kheap_realloc);

/* When a stack refuses a free, say which block it would have taken. */
static void log_top(struct kheap *heap)
{
	struct kheap_request highest;
	s64 offset;

	kheap_lock(heap);
	offset = kheap_stack_highest(heap, &highest) ? highest.offset : -1;
	kheap_unlock(heap);
	pr_err_ratelimited("heap %u (%s): the block on top is at offset %lld\n", heap->id,
			   heap->name, offset);
}

static noinline __cold int free_failed(struct kheap *heap, u64 offset, int err)
{
	struct kheap_request request = {};
	const char *reason = "the policy will not free it now";

	if (offset >= heap->range.size)
		reason = "it is outside the heap";
	else if (err == -ENOENT)
		reason = "it was freed already, or is not the start of a block";
	pr_err_ratelimited("heap %u (%s): bad free at offset %lld: %s\n", heap->id, heap->name,
			   offset < heap->range.size ? offset : -1, reason);
	if (err == -EPERM && kheap_is_stack(heap))
		log_top(heap);
	return lock_and_count_failure(heap, &request, err);
}

static noinline int free_with_lock(struct kheap *heap, u64 offset)
{
	struct kheap_request request __uninitialized;
	int err;

	if (kheap_wrong_context(heap, GFP_KERNEL))
		return -EINVAL;
	kheap_request_init(&request, 0, 0);
	request.offset = offset;
	kheap_lock(heap);
	err = kheap_block_free(heap, &request);
	kheap_unlock(heap);
	return likely(!err) ? 0 : free_failed(heap, offset, err);
}

/**
 * kheap_free() - free a block
 * @heap: the heap that it came from
 * @address: its address
 *
 * It works from any CPU, and never needs memory. A double, interior or foreign free
 * is logged and counted, and changes nothing.
 *
 * Context: On an atomic heap, any that may take a spinlock_t. On a sleeping heap,
 * process context.
 * Return: 0; -ENOENT if no live block starts at @address; -EPERM if the policy will not
 * free it now, as with a stack's lower blocks; -EINVAL on a heap with %KHEAP_HANDLES.
 */
int kheap_free(struct kheap *heap, u64 address)
{
	u64 offset = address - heap->range.base;

	if (!trace_kheap_free_enabled()) {
		if (likely(heap->lockless))
			return zones_lockless_free(heap->arena, offset);
		if (heap->direct)
			return heap->direct->free(heap->arena, offset);
	}
	return free_with_lock(heap, offset);
}
EXPORT_SYMBOL_GPL(kheap_free);

/* Others may use the arena's request once the lock is dropped, so this goes on with a copy. */
static int direct_alloc_failed(struct kheap_arena *arena, int err, unsigned long flags,
			       u64 *address)
{
	struct kheap_request request = { .size = arena->request.size,
					 .align = arena->request.align,
					 .gfp = arena->gfp };
	struct kheap *heap = arena->heap;

	__acquire(&heap->spinlock);
	heap->irq_flags = flags;
	if (err != -EINVAL && arena->policy->last_search)
		err = kheap_block_alloc_by(heap, arena->policy->last_search, &request);
	err = alloc_failed(heap, &request, err);
	if (!err)
		*address = heap->range.base + request.offset;
	return err;
}

static int free_for_policy(struct kheap_arena *arena, u64 offset)
{
	return free_with_lock(arena->heap, offset);
}

static void pause_for_policy(struct kheap_arena *arena)
{
	kheap_drop_spinlock(arena->heap);
	kheap_take_spinlock(arena->heap);
}

/* Connect a new atomic heap and its policy, as policy/core/direct.h describes. */
void kheap_driver_init(struct kheap *heap)
{
	static const struct kheap_heap_ops ops = {
		.alloc_failed = direct_alloc_failed,
		.free = free_for_policy,
		.pause = pause_for_policy,
	};
	struct kheap_arena *arena = heap->arena;

	arena->heap = heap;
	arena->heap_ops = &ops;
	arena->lock = &heap->spinlock;
	arena->tally = &heap->tally;
	/* A plug-in may be a changed copy of a built-in policy. Its quicker ways are not. */
	heap->lockless = !arena->policy->owner && arena->policy->lockless;
	heap->direct = arena->policy->owner ? NULL : arena->policy->direct;
	tally_init(&heap->tally, arena->cpu_tallies,
		   min(arena->size / DRIFT_SHARE, DRIFT_GRANULES * arena->granule));
}

struct segment_list {
	struct kheap_segment *segments;
	unsigned int room;
	int count;
	u64 base;
	u64 bytes_left;
};

static bool add_segment(const struct kheap_extent *piece, void *context)
{
	struct segment_list *list = context;
	u64 size = min(piece->size, list->bytes_left);

	if (list->count < list->room)
		list->segments[list->count] = (struct kheap_segment){ list->base + piece->offset,
								      size };
	list->count++;
	list->bytes_left -= size;
	return list->bytes_left;
}

/**
 * kheap_segments() - find where a block's bytes are
 * @heap: the heap
 * @address: the block's address
 * @segments: where to store them, in order; their sizes add up to the size asked for
 * @count: the length of @segments
 *
 * Only a ``cluster`` block can have more than one segment.
 *
 * Context: As for kheap_free().
 * Return: how many the block has, which may be more than @count; or -ENOENT.
 */
int kheap_segments(struct kheap *heap, u64 address, struct kheap_segment *segments,
		   unsigned int count)
{
	struct segment_list list = { .segments = segments,
				     .room = count,
				     .base = heap->range.base };
	struct kheap_request block = { .offset = address - heap->range.base };
	int err;

	kheap_lock(heap);
	err = kheap_is_gap(heap, block.offset) ? -ENOENT : kheap_block_find(heap, &block);
	list.bytes_left = block.size;
	if (!err)
		kheap_block_pieces(heap, &block, add_segment, &list);
	kheap_unlock(heap);
	return err ?: list.count;
}
EXPORT_SYMBOL_GPL(kheap_segments);
