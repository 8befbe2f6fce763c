// SPDX-License-Identifier: GPL-2.0
/*
 * The sweep: freeing the blocks that a trace did not reach.
 *
 * Giving a block back to its policy costs far more than marking one, so a large sweep is lazy
 * (Hughes, 1982). Within the pause it only makes the garbage's handles stale. Each later
 * allocation gives a few of those blocks back, and all are given back before a request is refused
 * or anyone looks at the heap.
 *
 * That changes where the next blocks go. So it is done only under a policy that itself keeps
 * freed space aside, and so promises no place: the others are swept at once.
 */
#include "scanner.h"

/* A sweep is lazy in a heap of more blocks than this. */
#define LAZY_BLOCKS	4096
#define BLOCKS_PER_STEP	32

static unsigned long garbage_in(const struct kheap *heap, u32 word)
{
	const struct kheap_objects *objects = objects_of(heap);

	if (reclaim_of(heap)->scanner)
		return kheap_scanner_garbage(heap, word);
	return objects->live[word] & ~objects->marked[word];
}

/* Counts of references must be exact under refcount, and poison must be in place at once. */
static bool may_be_lazy(const struct kheap *heap)
{
	return heap->arena->policy->trim && heap->handles.count > LAZY_BLOCKS &&
	       kheap_reclaim_mode(heap) != KHEAP_RECLAIM_REFCOUNT && !kheap_is_poisoned(heap);
}

/* From the top down, so that the lowest handles are reused first. */
static void sweep_now(struct kheap *heap, struct kheap_collection *result)
{
	struct kheap_reclaim *reclaim = reclaim_of(heap);
	struct kheap_tally before = heap->tally;
	bool refused = false;

	for (u32 word = BITS_TO_LONGS(heap->handles.count); word--;) {
		unsigned long garbage = garbage_in(heap, word);

		/* Under refcount, freeing one block may free others of this word. */
		while ((garbage &= reclaim->objects.live[word])) {
			unsigned long bit = __fls(garbage);

			garbage &= ~BIT(bit);
			if (kheap_free_at_index(heap, word * BITS_PER_LONG + bit))
				refused = true;
			else
				reclaim->reclaimed_blocks++;
			cond_resched();
		}
		yield_now_and_then(word);
	}
	reclaim->garbage_known = !refused;
	result->freed_blocks = heap->tally.frees - before.frees;
	result->freed_bytes = before.granted - heap->tally.granted;
}

static noinline u64 granted_to(struct kheap *heap, u32 index)
{
	struct kheap_request block = { .offset = heap->handles.entries[index].offset };

	kheap_block_find(heap, &block);
	return block.granted;
}

static void sweep_lazily(struct kheap *heap, struct kheap_collection *result)
{
	struct kheap_reclaim *reclaim = reclaim_of(heap);
	struct kheap_objects *objects = &reclaim->objects;
	struct kheap_entry *entries = heap->handles.entries;
	const struct kheap_counts *counts = objects->counts;
	unsigned int shift = heap->arena->granule_shift;
	u64 blocks = 0, bytes = 0;

	reclaim->unswept_words = BITS_TO_LONGS(heap->handles.count);
	for (u32 word = 0; word < reclaim->unswept_words; word++) {
		unsigned long garbage = garbage_in(heap, word);

		objects->unswept[word] = garbage;
		objects->live[word] &= ~garbage;
		for (; garbage; garbage &= garbage - 1) {
			u32 index = word * BITS_PER_LONG + __ffs(garbage);
			u64 granules = counts[index].granules;

			bytes += likely(granules) ? granules << shift : granted_to(heap, index);
			blocks++;
			kheap_entry_invalidate(&entries[index]);
		}
		yield_now_and_then(word);
	}
	reclaim->reclaimed_blocks += blocks;
	result->freed_blocks = blocks;
	result->freed_bytes = bytes;
}

/* Free what the last trace did not reach, and add that up in @result. */
void kheap_sweep(struct kheap *heap, struct kheap_collection *result)
{
	struct kheap_reclaim *reclaim = reclaim_of(heap);

	reclaim->garbage_known = true;
	reclaim->garbage_blocks = 0;
	reclaim->garbage_bytes = 0;
	if (reclaim->scanner && !kheap_scanner_found_garbage(heap))
		return;
	if (may_be_lazy(heap))
		sweep_lazily(heap, result);
	else
		sweep_now(heap, result);
}

/* Give the policy a few blocks that a lazy sweep has left. Returns whether it had any. */
bool kheap_sweep_some(struct kheap *heap)
{
	struct kheap_reclaim *reclaim = reclaim_of(heap);
	unsigned int swept = 0;

	while (reclaim->unswept_words && swept < BLOCKS_PER_STEP) {
		u32 word = reclaim->unswept_words - 1;
		unsigned long unswept = reclaim->objects.unswept[word];

		if (unswept) {
			kheap_free_at_index(heap, word * BITS_PER_LONG + __fls(unswept));
			swept++;
		} else {
			reclaim->unswept_words--;
		}
	}
	return swept;
}

void kheap_sweep_all(struct kheap *heap)
{
	while (kheap_sweep_some(heap))
		cond_resched();
}
