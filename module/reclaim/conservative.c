// SPDX-License-Identifier: GPL-2.0
/*
 * Conservative marking (Boehm and Weiser, 1988): any aligned word whose value is an
 * address within a live block is taken for a pointer to it. So is the address just past
 * the bytes that the block asked for, which is all that a C program need keep.
 *
 * To find that block in constant time, each collection first sets a bit where each
 * block starts. The number of bits up to an address is the rank of the one block
 * that can hold it, and by_place lists the blocks by rank.
 *
 *   granule   0  1  2  3  4  5  6  7
 *   blocks    [   A   ]  .  [B][  C ]      Granule 2 has rank 1, and A reaches it.
 *   starts    1  0  0  0  0  1  1  0       Granule 4 has rank 1, but A does not.
 */
#include <linux/pid.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "scanner.h"

/* Bytes of one block scanned between chances to reschedule. */
#define SCAN_STEP	SZ_64K

struct scan {
	struct kheap_marker marker;
	const struct kheap_objects *objects;
	const struct kheap_entry *entries;
	const struct kheap_starts *starts;
	/* The mutator's address of offset 0, and the offset past the last block. */
	unsigned long base;
	unsigned long limit;
	unsigned int granule_shift;
	unsigned int word_size;
	/* Some block is full: see struct kheap_counts. */
	bool has_full;
};

static size_t scanner_bytes(const struct kheap *heap)
{
	u64 granules = heap->range.size >> heap->arena->granule_shift;

	return sizeof(struct kheap_scanner) + BITS_TO_LONGS(granules) * sizeof(struct kheap_starts);
}

/* Only a conservative heap gets one. */
int kheap_scanner_create(struct kheap *heap, struct kheap_scanner **scanner)
{
	if (!kheap_is_conservative(heap))
		return 0;
	*scanner = kheap_charged_alloc(heap, scanner_bytes(heap));
	if (!*scanner)
		return -ENOMEM;
	(*scanner)->mutator.word_size = sizeof(long);
	if (heap->driver)
		(*scanner)->mutator.address = (uintptr_t)heap->range.memory;
	return 0;
}

void kheap_scanner_destroy(struct kheap *heap, struct kheap_scanner *scanner)
{
	if (!scanner)
		return;
	put_pid(scanner->mutator.thread);
	kvfree(scanner->snapshot);
	kheap_charged_free(heap, scanner, scanner_bytes(heap));
}

/* How many blocks start at or below @offset. */
static __always_inline unsigned long rank_of(const struct scan *scan, unsigned long offset)
{
	unsigned long granule = offset >> scan->granule_shift;
	const struct kheap_starts *starts = &scan->starts[BIT_WORD(granule)];

	return starts->below + hweight_long(starts->bits << (~granule % BITS_PER_LONG));
}

static void rank_blocks(struct scan *scan, struct kheap_starts *starts, u32 count)
{
	unsigned long words = BITS_TO_LONGS(scan->limit >> scan->granule_shift), blocks = 0;
	const struct kheap_objects *objects = scan->objects;

	memset(starts, 0, words * sizeof(*starts));
	for (u32 index = 0; index < count; index++) {
		unsigned long granule = scan->entries[index].offset >> scan->granule_shift;

		if (test_bit(index, objects->live))
			starts[BIT_WORD(granule)].bits |= BIT_MASK(granule);
		yield_now_and_then(index);
	}
	for (unsigned long word = 0; word < words; word++) {
		starts[word].below = blocks;
		blocks += hweight_long(starts[word].bits);
		yield_now_and_then(word);
	}
	for (u32 index = 0; index < count; index++) {
		if (test_bit(index, objects->live)) {
			objects->by_place[rank_of(scan, scan->entries[index].offset) - 1] = index;
			scan->has_full |= objects->counts[index].full;
		}
		yield_now_and_then(index);
	}
}

static __always_inline unsigned long end_of(const struct scan *scan, u32 index)
{
	return scan->entries[index].offset +
	       ((u64)scan->objects->counts[index].granules << scan->granule_shift);
}

/* Mark the block of this @rank, which starts at or below @offset, if it reaches that far. */
static __always_inline void consider_block(struct scan *scan, unsigned long rank,
					   unsigned long offset)
{
	u32 index = scan->objects->by_place[rank - 1];

	if (!test_bit(index, scan->marker.marked) &&
	    offset < end_of(scan, index) + scan->objects->counts[index].full)
		mark(&scan->marker, index);
}

static __always_inline void consider(struct scan *scan, unsigned long word)
{
	unsigned long offset = word - scan->base, rank;

	if (offset > scan->limit || !scan->limit)
		return;
	rank = rank_of(scan, min(offset, scan->limit - 1));
	if (rank)
		consider_block(scan, rank, offset);
	/* The start of one block may also be the end of the block before it. */
	if (scan->has_full && rank > 1)
		consider_block(scan, rank - 1, offset);
}

/* Only whole, aligned words can be pointers. */
static __always_inline void scan_words(struct scan *scan, const void *start, const void *end)
{
	unsigned int size = scan->word_size;

	for (const void *at = PTR_ALIGN(start, size); at + size <= end; at += size)
		consider(scan, kheap_read_word(at, size));
}

static __always_inline void scan_memory(struct scan *scan, const void *start, const void *end)
{
	while (unlikely(end - start > SCAN_STEP)) {
		const void *pause = PTR_ALIGN_DOWN(start + SCAN_STEP, sizeof(long));

		scan_words(scan, start, pause);
		start = pause;
		cond_resched();
	}
	scan_words(scan, start, end);
}

/* The mutator is in a system call, so its registers have been saved. */
static void scan_thread(struct scan *scan, const struct kheap_root_snapshot *snapshot)
{
	unsigned long bit, step = 0;

	scan_memory(scan, current_pt_regs(), current_pt_regs() + 1);
	for_each_set_bit(bit, snapshot->bits, snapshot->bit_count) {
		consider(scan, scan->base + (bit / 2 << scan->granule_shift) + bit % 2);
		yield_now_and_then(step++);
	}
}

static void scan_driver(struct scan *scan, const struct kheap_mutator *driver)
{
	for (unsigned int i = 0; i < driver->range_count; i++) {
		const void *start = (const void *)(uintptr_t)driver->ranges[i].start;

		scan_memory(scan, start, start + driver->ranges[i].size);
	}
}

static void trace(struct scan *scan, const void *memory)
{
	const struct kheap_objects *objects = scan->objects;
	struct kheap_marker *marker = &scan->marker;

	while (marker->head < marker->tail) {
		u32 later = coming_up(marker, 2 * PREFETCH_AHEAD);
		u32 soon = coming_up(marker, PREFETCH_AHEAD), index = *marker->head++;

		__builtin_prefetch(&scan->entries[later]);
		__builtin_prefetch(&objects->counts[later]);
		__builtin_prefetch(&objects->links[later]);
		__builtin_prefetch(memory + scan->entries[soon].offset);
		mark_links(marker, &objects->links[index]);
		if (test_bit(index, objects->live))
			scan_memory(scan, memory + scan->entries[index].offset,
				    memory + end_of(scan, index));
		if (unlikely(need_resched()))
			cond_resched();
	}
}

static int check_snapshot(struct kheap *heap, struct kheap_why *why)
{
	const struct kheap_root_snapshot *snapshot = reclaim_of(heap)->scanner->snapshot;

	if (!snapshot) {
		heap->call_unfinished = true;
		return KHEAP_CALL_AGAIN;
	}
	if (snapshot->error)
		return kheap_refuse(why, snapshot->error, "the roots at %#llx cannot be read",
				    snapshot->bad_range);
	return 0;
}

/* @marker holds the rooted blocks. */
int kheap_trace_conservative(struct kheap *heap, struct kheap_marker marker, struct kheap_why *why)
{
	struct kheap_scanner *scanner = reclaim_of(heap)->scanner;
	const struct kheap_mutator *mutator = &scanner->mutator;
	bool thread_has_roots = mutator->range_count && kheap_is_mutator(heap);
	int err = kheap_mutator_check_stopped(heap, why);
	struct scan scan = {
		.marker = marker,
		.objects = objects_of(heap),
		.entries = heap->handles.entries,
		.starts = scanner->starts,
		.base = mutator->address,
		/* A heap that was never mapped has no addresses. */
		.limit = mutator->address ? heap->tally.high_water : 0,
		.granule_shift = heap->arena->granule_shift,
		.word_size = mutator->word_size,
	};

	if (!err && thread_has_roots)
		err = check_snapshot(heap, why);
	if (err)
		return err;
	if (scan.limit)
		rank_blocks(&scan, scanner->starts, heap->handles.count);
	if (heap->driver)
		scan_driver(&scan, mutator);
	else if (thread_has_roots)
		scan_thread(&scan, scanner->snapshot);
	trace(&scan, heap->range.memory);
	return 0;
}
