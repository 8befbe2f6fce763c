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
#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "scanner.h"

/* The bytes below the stack pointer that a function may use: the most of any ABI. */
#define RED_ZONE	512
/* Bytes of one block scanned between chances to reschedule. */
#define SCAN_STEP	SZ_64K

struct scan {
	struct kheap_marker marker;
	const struct kheap_objects *objects;
	const struct kheap_slot *slots;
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

/* Other heaps have none. */
int kheap_scanner_create(struct kheap *heap, struct kheap_scanner **scanner)
{
	if (!kheap_is_conservative(&heap->description))
		return 0;
	*scanner = kheap_charged_alloc(heap, scanner_bytes(heap));
	return *scanner ? 0 : -ENOMEM;
}

void kheap_scanner_destroy(struct kheap *heap, struct kheap_scanner *scanner)
{
	kheap_charged_free(heap, scanner, scanner_bytes(heap));
}

/* How many blocks start at or below @offset. */
static __always_inline unsigned long rank_of(const struct scan *scan, unsigned long offset)
{
	unsigned long granule = offset >> scan->granule_shift;
	const struct kheap_starts *starts = &scan->starts[BIT_WORD(granule)];

	return starts->below + hweight_long(starts->bits << (~granule % BITS_PER_LONG));
}

static void rank_blocks(struct scan *scan, struct kheap_starts *starts, u32 slots)
{
	unsigned long words = BITS_TO_LONGS(scan->limit >> scan->granule_shift), blocks = 0;
	const struct kheap_objects *objects = scan->objects;

	memset(starts, 0, words * sizeof(*starts));
	for (u32 index = 0; index < slots; index++) {
		unsigned long granule = scan->slots[index].offset >> scan->granule_shift;

		if (test_bit(index, objects->live))
			starts[BIT_WORD(granule)].bits |= BIT_MASK(granule);
		yield_now_and_then(index);
	}
	for (unsigned long word = 0; word < words; word++) {
		starts[word].below = blocks;
		blocks += hweight_long(starts[word].bits);
		yield_now_and_then(word);
	}
	for (u32 index = 0; index < slots; index++) {
		if (test_bit(index, objects->live)) {
			objects->by_place[rank_of(scan, scan->slots[index].offset) - 1] = index;
			scan->has_full |= objects->counts[index].full;
		}
		yield_now_and_then(index);
	}
}

static __always_inline unsigned long end_of(const struct scan *scan, u32 index)
{
	return scan->slots[index].offset +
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

/* Only whole, aligned words. The mutator's other threads may be writing them. */
static __always_inline void scan_words(struct scan *scan, const void *start, const void *end)
{
	unsigned int size = scan->word_size;

	for (const void *at = PTR_ALIGN(start, size); at + size <= end; at += size)
		consider(scan, size == sizeof(long) ? READ_ONCE(*(const unsigned long *)at) :
						      READ_ONCE(*(const u32 *)at));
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

static int scan_user_range(struct scan *scan, const struct kheap_roots *range, u8 *buffer)
{
	u64 stack = user_stack_pointer(current_pt_regs()) - RED_ZONE;
	u64 at = range->start, end = at + range->size;

	if ((range->flags & KHEAP_ROOTS_STACK) && stack >= at && stack < end)
		at = stack;
	for (at = ALIGN(at, scan->word_size); at < end; at += SCAN_BUFFER) {
		size_t size = min_t(u64, end - at, SCAN_BUFFER);

		if (copy_from_user(buffer, u64_to_user_ptr(at), size))
			return -EFAULT;
		if (fatal_signal_pending(current))
			return -EINTR;
		scan_memory(scan, buffer, buffer + size);
		cond_resched();
	}
	return 0;
}

/* The mutator is in a system call, so its registers are saved and its stack is still. */
static int scan_mutator(struct scan *scan, struct kheap_scanner *scanner, struct kheap_why *why)
{
	scan_memory(scan, current_pt_regs(), current_pt_regs() + 1);
	for (unsigned int i = 0; i < scanner->range_count; i++) {
		int err = scan_user_range(scan, &scanner->ranges[i], scanner->buffer);

		if (err)
			return kheap_refuse(why, err, "the roots at %#llx cannot be read",
					    scanner->ranges[i].start);
	}
	return 0;
}

static void scan_driver(struct scan *scan, const struct kheap_scanner *scanner)
{
	for (unsigned int i = 0; i < scanner->range_count; i++) {
		const void *start = (const void *)(uintptr_t)scanner->ranges[i].start;

		scan_memory(scan, start, start + scanner->ranges[i].size);
	}
}

static void trace(struct scan *scan, const void *memory)
{
	const struct kheap_objects *objects = scan->objects;
	struct kheap_marker *marker = &scan->marker;

	while (marker->head < marker->tail) {
		u32 later = coming_up(marker, 2 * PREFETCH_AHEAD);
		u32 soon = coming_up(marker, PREFETCH_AHEAD), index = *marker->head++;

		__builtin_prefetch(&scan->slots[later]);
		__builtin_prefetch(&objects->counts[later]);
		__builtin_prefetch(&objects->links[later]);
		__builtin_prefetch(memory + scan->slots[soon].offset);
		mark_links(marker, &objects->links[index]);
		if (test_bit(index, objects->live))
			scan_memory(scan, memory + scan->slots[index].offset,
				    memory + end_of(scan, index));
		if (unlikely(need_resched()))
			cond_resched();
	}
}

/* @marker holds the rooted blocks. */
int kheap_trace_conservative(struct kheap *heap, struct kheap_marker marker, struct kheap_why *why)
{
	struct kheap_scanner *scanner = heap->reclaim->scanner;
	struct kheap_mutator mutator;
	int err = kheap_mutator_get(heap, &mutator, why);
	struct scan scan = {
		.marker = marker,
		.objects = objects_of(heap),
		.slots = heap->handles.slots,
		.starts = scanner->starts,
		.base = mutator.address,
		/* A heap that was never mapped has no addresses. */
		.limit = mutator.address ? heap->tally.high_water : 0,
		.granule_shift = heap->arena->granule_shift,
		.word_size = mutator.word_size ?: sizeof(long),
	};

	if (err)
		return err;
	if (scan.limit)
		rank_blocks(&scan, scanner->starts, heap->handles.count);
	if (heap->driver)
		scan_driver(&scan, scanner);
	else if (scanner->range_owner && scanner->range_owner == kheap_mutator_number(heap))
		err = scan_mutator(&scan, scanner, why);
	if (!err)
		trace(&scan, heap->range.memory);
	return err;
}
