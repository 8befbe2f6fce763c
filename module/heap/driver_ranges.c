// SPDX-License-Identifier: GPL-2.0
/*
 * Sparse heaps, whose ranges are added one by one.
 *
 *   span    [    gap    ][ range ][ gap ][ range  range ][        gap        ]
 *
 * The policy manages the whole span, and takes each gap for a reserved block. So it needs to
 * know nothing of ranges, compares the holes of all of them, and merges two that touch. A gap
 * is told from a real block by its owner, and is in no statistic.
 *
 * A block's bytes must be contiguous. So where two ranges touch but their memory does not, one
 * granule of the later range stays a gap, and keeps the holes on its two sides apart.
 */
#include <linux/export.h>
#include <linux/mutex.h>
#include <linux/rculist.h>
#include <linux/slab.h>

#include "driver.h"
#include "owners.h"

/* The list only grows until the heap is destroyed, so it is read with no lock. */
struct added_range {
	struct list_head in_heap;
	struct kheap_range range;
};

/* Held, outside the heap's lock, from when a range is compared with the others until it is in. */
static DEFINE_MUTEX(additions_lock);

/* This does not pause, since nobody may see a gap that is not reserved. */
static int reserve_gap(struct kheap_arena *arena, u64 start, u64 end, gfp_t gfp)
{
	struct kheap_request gap = { .offset = start, .size = end - start, .gfp = gfp };
	int err = start < end ? -EAGAIN : 0;

	while (err == -EAGAIN)
		err = kheap_arena_serve(arena, arena->policy->reserve, &gap);
	return err;
}

static void free_gap(struct kheap_arena *arena, u64 start, u64 end)
{
	if (start < end)
		arena->policy->free(arena, &(struct kheap_request){ .offset = start });
}

/* Replace the gap from @start to @end by its parts on each side of @range. */
static int cut_gap(struct kheap *heap, u64 start, u64 end, const struct kheap_request *range)
{
	struct kheap_arena *arena = heap->arena;
	int err;

	free_gap(arena, start, end);
	err = reserve_gap(arena, start, range->offset, range->gfp);
	if (!err) {
		err = reserve_gap(arena, range->offset + range->size, end, range->gfp);
		if (!err)
			return 0;
		free_gap(arena, start, range->offset);
	}
	/* It needs no more than it has just given up. Should even this fail, serve nobody. */
	if (WARN_ON(reserve_gap(arena, start, end, GFP_ATOMIC | __GFP_MEMALLOC))) {
		heap->range.size = 0;
		return -EUCLEAN;
	}
	return err;
}

/* Whether @upper starts where @lower ends, while its physical addresses or its mapping do not. */
static bool has_seam(const struct kheap_range *lower, const struct kheap_range *upper)
{
	return lower->base + lower->size == upper->base &&
	       (upper->phys != (lower->phys ? lower->phys + lower->size : 0) ||
		upper->memory != (lower->memory ? lower->memory + lower->size : NULL));
}

/* Narrow @part, which starts as all of @range, to what blocks may use. That may be nothing. */
static int avoid_seams(struct kheap *heap, const struct kheap_range *range,
		       struct kheap_request *part)
{
	const struct added_range *other;

	list_for_each_entry(other, &heap->ranges, in_heap) {
		if (range->base - other->range.base < other->range.size ||
		    other->range.base - range->base < range->size)
			return -EBUSY;
		if (has_seam(&other->range, range))
			part->offset += heap->arena->granule;
		else if (!has_seam(range, &other->range))
			continue;
		part->size -= min(part->size, heap->arena->granule);
	}
	return 0;
}

/* No range overlaps @part, so all of it lies in one gap. */
static int attempt_add(struct kheap *heap, struct kheap_request *part)
{
	u64 end = part->offset + part->size;
	struct kheap_owner *node;
	struct kheap_extent gap;
	int err;

	while ((err = kheap_extent_at(heap, part->offset, &gap)) == -EAGAIN)
		kheap_pause(heap->arena);
	if (err)
		return err;
	node = kheap_owner_get(heap, part->gfp);
	if (!node)
		return -ENOMEM;
	err = cut_gap(heap, gap.offset, gap.offset + gap.size, part);
	if (!err && end < gap.offset + gap.size)
		kheap_owner_add(heap, node, end, KHEAP_GAP_OWNER, false);
	else
		kheap_owner_put(heap, node);
	if (err)
		return err;
	if (gap.offset == part->offset)
		kheap_owner_remove(heap, gap.offset);
	WRITE_ONCE(heap->gap_bytes, heap->gap_bytes - part->size);
	return 0;
}

static int add(struct kheap *heap, struct added_range *added, struct kheap_request *part)
{
	int err = avoid_seams(heap, &added->range, part);

	if (err)
		return err;
	kheap_lock(heap);
	if (part->size)
		err = kheap_retry_with_preload(heap, part, attempt_add, attempt_add(heap, part));
	if (!err)
		list_add_rcu(&added->in_heap, &heap->ranges);
	kheap_unlock(heap);
	return err;
}

/**
 * kheap_add_range() - give a sparse heap more to hand out
 * @heap: a heap that was made with %KHEAP_SPARSE
 * @range: a part of the heap's span, with its own physical address and memory if it has them
 *
 * A block may lie across two ranges that touch, if their physical addresses and their mappings
 * touch too. If they do not, the granule of @range that is next to the other is never handed out.
 * A range cannot be taken away again.
 *
 * Context: Process context. May sleep.
 * Return: 0; -ERANGE if it is not all in the span; -EBUSY if a part of it has been added
 * already; -EINVAL if it is empty or not in whole granules, or the heap is not sparse; -ENOMEM.
 */
int kheap_add_range(struct kheap *heap, const struct kheap_range *range)
{
	struct kheap_request request = { range->base - heap->range.base, range->size };
	struct kheap_arena *arena = heap->arena;
	struct added_range *added;
	int err;

	if (!heap->sparse || !range->size || !IS_ALIGNED(range->base | range->size, arena->granule))
		return -EINVAL;
	if (request.offset >= arena->size || request.size > arena->size - request.offset)
		return -ERANGE;
	added = kmalloc(sizeof(*added), GFP_KERNEL);
	if (!added)
		return -ENOMEM;
	added->range = *range;
	request.gfp = GFP_KERNEL;

	mutex_lock(&additions_lock);
	err = add(heap, added, &request);
	mutex_unlock(&additions_lock);
	if (err)
		kfree(added);
	return err;
}
EXPORT_SYMBOL_GPL(kheap_add_range);

const struct kheap_range *kheap_added_range(const struct kheap *heap, u64 address)
{
	const struct added_range *added;

	list_for_each_entry_lockless(added, &heap->ranges, in_heap)
		if (address - added->range.base < added->range.size)
			return &added->range;
	return NULL;
}

static int attempt_init(struct kheap *heap, struct kheap_request *span)
{
	struct kheap_owner *node = kheap_owner_get(heap, span->gfp);
	int err = node ? reserve_gap(heap->arena, 0, span->size, span->gfp) : -ENOMEM;

	if (err && node)
		kheap_owner_put(heap, node);
	if (err)
		return err;
	kheap_owner_add(heap, node, 0, KHEAP_GAP_OWNER, false);
	heap->gap_bytes = span->size;
	heap->sparse = true;
	INIT_LIST_HEAD(&heap->ranges);
	return 0;
}

/* Make the whole of a new heap, which has owners, one gap. */
int kheap_ranges_init(struct kheap *heap)
{
	struct kheap_request span = { .size = heap->arena->size, .gfp = GFP_KERNEL };
	int err;

	kheap_lock(heap);
	err = kheap_retry_with_preload(heap, &span, attempt_init, attempt_init(heap, &span));
	kheap_unlock(heap);
	return err;
}

void kheap_ranges_destroy(struct kheap *heap)
{
	struct added_range *added, *next;

	if (heap->sparse)
		list_for_each_entry_safe(added, next, &heap->ranges, in_heap)
			kfree(added);
}
