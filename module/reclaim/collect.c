// SPDX-License-Identifier: GPL-2.0
/*
 * Mark and sweep (McCarthy, 1960): clear the marks, trace from the roots, and free
 * each live block that has no mark.
 *
 * Marks, roots and live blocks are bitmaps, so only the trace costs anything for a
 * block that lives, and only the sweep for one that does not. Neither recurs or allocates.
 */
#include "scanner.h"

static struct kheap_marker mark_roots(struct kheap_objects *objects)
{
	struct kheap_marker marker = { objects->marked, objects->work, objects->work };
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
	struct kheap_marker marker = mark_roots(objects);
	union kheap_links *links = objects->links;

	for (unsigned long step = 0; marker.head < marker.tail; step++) {
		__builtin_prefetch(&links[coming_up(&marker, PREFETCH_AHEAD)]);
		mark_links(&marker, &links[*marker.head++]);
		yield_now_and_then(step);
	}
}

static unsigned long garbage_in(const struct kheap_objects *objects, u32 word)
{
	return objects->live[word] & ~objects->marked[word];
}

/* From the top down, so that the lowest handles are reused first. */
static void sweep(struct kheap *heap)
{
	struct kheap_reclaim *reclaim = reclaim_of(heap);
	struct kheap_objects *objects = &reclaim->objects;
	bool refused = false;

	for (u32 word = BITS_TO_LONGS(heap->handles.count); word--;) {
		while (garbage_in(objects, word)) {
			u32 index = word * BITS_PER_LONG + __fls(garbage_in(objects, word));

			__set_bit(index, objects->marked);
			if (kheap_free_at_index(heap, index))
				refused = true;
			else
				reclaim->reclaimed_blocks++;
			cond_resched();
		}
		yield_now_and_then(word);
	}
	reclaim->garbage_known = !refused;
	reclaim->garbage_blocks = 0;
	reclaim->garbage_bytes = 0;
}

/* If the trace cannot be finished, nothing is freed. */
int kheap_mark_and_sweep(struct kheap *heap, struct kheap_why *why)
{
	if (reclaim_of(heap)->scanner) {
		int err = kheap_trace_conservative(heap, mark_roots(objects_of(heap)), why);

		if (err)
			return err;
	} else {
		trace_declared(objects_of(heap));
	}
	sweep(heap);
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
	struct kheap_tally before = heap->tally;
	struct kheap_why why = {};
	int err;

	if (kheap_reclaim_mode(heap) == KHEAP_RECLAIM_MANUAL)
		err = kheap_refuse(&why, -EOPNOTSUPP,
				   "under reclaim=manual only free frees a block: use reclaim=mark-sweep, refcount or conservative");
	else
		err = kheap_reclaim_attach(heap) ?: kheap_mark_and_sweep(heap, &why);
	*result = (struct kheap_collection){
		.freed_blocks = heap->tally.frees - before.frees,
		.freed_bytes = before.granted - heap->tally.granted,
	};
	strscpy(result->why, why.text, sizeof(result->why));
	if (!err)
		kheap_queue_serve(heap);
	return err;
}
