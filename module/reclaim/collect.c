// SPDX-License-Identifier: GPL-2.0
/*
 * Mark and sweep (McCarthy, 1960): clear the marks, trace from the roots, and free
 * each live block that has no mark. The freeing is in sweep.c.
 *
 * Marks, roots and live blocks are bitmaps, so only the trace costs anything for a
 * block that lives, and only the sweep for one that does not. Neither recurs or allocates.
 */
#include "scanner.h"

#define PREFETCH_AHEAD 12

/*
 * The blocks that are marked, and whose pointers are still to be followed. A block is queued
 * when it is marked, and so at most once, which means that the work array cannot overflow. It is
 * a queue and not a stack so that the next few blocks are known, and can be prefetched.
 */
struct marker {
	unsigned long *marked;
	u32 *head;
	u32 *tail;
};

/* This has no branch, since the CPU could not predict whether a block is marked already. */
static __always_inline void mark(struct marker *marker, u32 index)
{
	unsigned long *word = &marker->marked[BIT_WORD(index)], old = *word;

	*word = old | BIT_MASK(index);
	*marker->tail = index;
	marker->tail += !(old & BIT_MASK(index));
}

/* A tombstone may be marked too. It has no pointers, and the sweep ignores it. */
static __always_inline void mark_links(struct marker *marker, union kheap_links *links)
{
	const u32 *slot = targets_of(links), *end = slot + links->count;

	for (; slot < end; slot++)
		if (*slot != NULL_LINK)
			mark(marker, *slot);
	if (unlikely(links->count > NEAR_LINKS))
		cond_resched();
}

static __always_inline u32 coming_up(const struct marker *marker, unsigned int ahead)
{
	return marker->tail - marker->head > ahead ? marker->head[ahead] : *marker->head;
}

static struct marker mark_roots(struct kheap_objects *objects)
{
	struct marker marker = { objects->marked, objects->work, objects->work };
	unsigned long index;

	bitmap_copy(objects->marked, objects->rooted, objects->capacity);
	for_each_set_bit(index, objects->rooted, objects->capacity) {
		*marker.tail++ = index;
		yield_now_and_then(marker.tail - marker.head);
	}
	return marker;
}

static void trace_declared(struct kheap_objects *objects)
{
	struct marker marker = mark_roots(objects);
	union kheap_links *links = objects->links;

	for (unsigned long step = 0; marker.head < marker.tail; step++) {
		__builtin_prefetch(&links[coming_up(&marker, PREFETCH_AHEAD)]);
		mark_links(&marker, &links[*marker.head++]);
		yield_now_and_then(step);
	}
}

/* If the trace cannot be finished, nothing is freed. */
int kheap_mark_and_sweep(struct kheap *heap, struct kheap_collection *result, struct kheap_why *why)
{
	int err = 0;

	kheap_sweep_all(heap);
	if (reclaim_of(heap)->scanner)
		err = kheap_trace_conservative(heap, why);
	else
		trace_declared(objects_of(heap));
	if (err)
		return err;
	kheap_sweep(heap, result);
	reclaim_of(heap)->collections++;
	return 0;
}

/* For the statistics: a trace with no sweep, unless nothing has changed since the last. */
void kheap_count_garbage(struct kheap *heap)
{
	struct kheap_reclaim *reclaim = reclaim_of(heap);
	struct kheap_objects *objects = &reclaim->objects;
	unsigned long index;

	if (reclaim->garbage_known || reclaim->scanner)
		return;
	trace_declared(objects);
	reclaim->garbage_blocks = 0;
	reclaim->garbage_bytes = 0;
	for_each_andnot_bit(index, objects->live, objects->marked, objects->capacity) {
		struct kheap_request block = { .offset = heap->handles.entries[index].offset };

		kheap_block_find(heap, &block);
		reclaim->garbage_bytes += block.granted;
		yield_now_and_then(reclaim->garbage_blocks++);
	}
	reclaim->garbage_known = true;
}

int kheap_reclaim_collect(struct kheap *heap, struct kheap_collection *result)
{
	struct kheap_why why = {};
	int err;

	*result = (struct kheap_collection){};
	if (kheap_reclaim_mode(heap) == KHEAP_RECLAIM_MANUAL)
		err = kheap_refuse(&why, -EOPNOTSUPP,
				   "under reclaim=manual only free frees a block: use reclaim=mark-sweep, refcount or conservative");
	else
		err = kheap_mark_and_sweep(heap, result, &why);
	strscpy(result->why, why.text, sizeof(result->why));
	if (!err)
		kheap_queue_serve(heap);
	return err;
}
