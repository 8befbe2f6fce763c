// SPDX-License-Identifier: GPL-2.0
/*
 * Conservative marking (Boehm and Weiser, 1988): any aligned word whose value is an
 * address within a live block is taken for a pointer to it. So is the address just past
 * the bytes that the block asked for, which is all that a C program need keep.
 *
 * The collector knows the blocks from a map with a few bits for each granule:
 *
 *   granule    0  1  2  3  4  5  6  7
 *   blocks     [   A   ]  .  [B][  C ]
 *   used       1  1  1  0  0  1  1  1
 *   first      1  0  0  0  0  1  1  0
 *   unmarked   0  0  0  0  0  1  1  1      after a pointer to granule 2 has been seen
 *
 * One bit tells whether a word points to a block that has not been reached yet. Only then are
 * the block's bounds looked for, and all its granules marked, so that happens once for each block.
 * Blocks that are reached wait in a queue, so that the next few can be prefetched.
 */
#include <linux/pid.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "scanner.h"

/* Bytes of one block scanned between chances to reschedule. */
#define SCAN_STEP	SZ_64K
#define PREFETCH_AHEAD	16

struct scan {
	struct kheap_granules *map;
	/* The first granules of the blocks that are marked, but have not been scanned yet. */
	u32 *head;
	u32 *tail;
	/* The mutator's address of offset 0, and the lowest offset that keeps no block. */
	unsigned long base;
	unsigned long limit;
	unsigned int granule_shift;
	unsigned int word_size;
};

static size_t map_length(const struct kheap *heap, u64 bytes)
{
	return (bytes >> heap->arena->granule_shift) / BITS_PER_LONG + 1;
}

static size_t scanner_bytes(const struct kheap *heap)
{
	return sizeof(struct kheap_scanner) +
	       map_length(heap, heap->range.size) * sizeof(struct kheap_granules);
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

/* In the element of the map that has granule @from: the bits from there up to @end. */
static __always_inline unsigned long bits_between(unsigned long from, unsigned long end)
{
	return BITMAP_FIRST_WORD_MASK(from) & (BIT_WORD(end) > BIT_WORD(from) ? ~0UL :
										 BIT_MASK(end) - 1);
}

static __always_inline unsigned long next_element(unsigned long granule)
{
	return (granule | (BITS_PER_LONG - 1)) + 1;
}

/* On a conservative heap, put a block on the map. Its counts and pointer slots are set. */
void kheap_scanner_add(struct kheap *heap, const struct kheap_block *block)
{
	struct kheap_scanner *scanner = reclaim_of(heap)->scanner;
	unsigned long first = block->offset >> heap->arena->granule_shift;
	unsigned long end = first + (block->granted >> heap->arena->granule_shift);
	u32 index = kheap_handle_index(block->handle);

	if (!scanner)
		return;
	for (unsigned long at = first; at < end; at = next_element(at))
		scanner->map[BIT_WORD(at)].used |= bits_between(at, end);
	scanner->map[BIT_WORD(first)].first |= BIT_MASK(first);
	if (block->size == block->granted && !objects_of(heap)->counts[index].padded)
		scanner->map[BIT_WORD(end - 1)].full |= BIT_MASK(end - 1);
	scanner->linked_blocks += !!objects_of(heap)->links[index].count;
}

void kheap_scanner_remove(struct kheap *heap, u32 index, const struct kheap_request *block)
{
	struct kheap_scanner *scanner = reclaim_of(heap)->scanner;
	unsigned long first = block->offset >> heap->arena->granule_shift;
	unsigned long end = first + (block->granted >> heap->arena->granule_shift);

	if (!scanner)
		return;
	for (unsigned long at = first; at < end; at = next_element(at))
		scanner->map[BIT_WORD(at)].used &= ~bits_between(at, end);
	scanner->map[BIT_WORD(first)].first &= ~BIT_MASK(first);
	scanner->map[BIT_WORD(end - 1)].full &= ~BIT_MASK(end - 1);
	scanner->linked_blocks -= !!objects_of(heap)->links[index].count;
}

/* The first granule of the block that has @granule. */
static __always_inline unsigned long first_of(const struct kheap_granules *map,
					      unsigned long granule)
{
	unsigned long word = BIT_WORD(granule);
	unsigned long firsts = map[word].first & BITMAP_LAST_WORD_MASK(granule + 1);

	while (unlikely(!firsts))
		firsts = map[--word].first;
	return word * BITS_PER_LONG + __fls(firsts);
}

/* The granule that follows the block that has @granule. */
static __always_inline unsigned long end_of(const struct kheap_granules *map, unsigned long granule)
{
	unsigned long word = BIT_WORD(granule);
	unsigned long above = ~1UL << granule % BITS_PER_LONG;
	unsigned long ends = (map[word].first | ~map[word].used) & above;

	while (unlikely(!ends)) {
		word++;
		ends = map[word].first | ~map[word].used;
	}
	return word * BITS_PER_LONG + __ffs(ends);
}

static __always_inline bool is_unmarked(const struct kheap_granules *map, unsigned long granule)
{
	return map[BIT_WORD(granule)].unmarked & BIT_MASK(granule);
}

/* If @granule is a part of a block that has no mark yet, mark and queue that block. */
static __always_inline void mark(struct scan *scan, unsigned long granule)
{
	struct kheap_granules *map = scan->map;
	unsigned long at, end;

	if (!is_unmarked(map, granule))
		return;
	at = map[BIT_WORD(granule)].first & BIT_MASK(granule) ? granule : first_of(map, granule);
	end = end_of(map, granule);
	*scan->tail++ = at;
	for (; at < end; at = next_element(at))
		map[BIT_WORD(at)].unmarked &= ~bits_between(at, end);
}

static __always_inline void consider(struct scan *scan, unsigned long word)
{
	unsigned long offset = word - scan->base, before = (offset - 1) >> scan->granule_shift;

	if (offset >= scan->limit)
		return;
	mark(scan, offset >> scan->granule_shift);
	/* The word may also point just past the block before. */
	if (offset && unlikely(scan->map[BIT_WORD(before)].full & BIT_MASK(before)))
		mark(scan, before);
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

static void mark_index(struct scan *scan, const struct kheap *heap, u32 index)
{
	mark(scan, heap->handles.entries[index].offset >> scan->granule_shift);
}

static int compare_offsets(const void *a, const void *b, const void *heap)
{
	const struct kheap_entry *entries = ((const struct kheap *)heap)->handles.entries;

	cond_resched();
	return entries[*(const u32 *)a].offset < entries[*(const u32 *)b].offset ? -1 : 1;
}

/* Few conservative heaps have blocks with pointer slots. List those in by_place, by offset. */
static void sort_linked_blocks(const struct kheap *heap)
{
	const struct kheap_objects *objects = objects_of(heap);
	unsigned long index, count = 0;

	for_each_set_bit(index, objects->live, objects->capacity) {
		if (objects->links[index].count)
			objects->by_place[count++] = index;
		yield_now_and_then(index);
	}
	sort_r(objects->by_place, count, sizeof(u32), compare_offsets, NULL, heap);
}

/* If the block at @offset has pointer slots, mark their targets. Returns the new tail. */
static noinline u32 *follow_links(struct scan scan, const struct kheap *heap, u64 offset)
{
	const struct kheap_objects *objects = objects_of(heap);
	const struct kheap_entry *entries = heap->handles.entries;
	u32 low = 0, high = reclaim_of(heap)->scanner->linked_blocks - 1;
	union kheap_links *links;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (entries[objects->by_place[middle]].offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	if (entries[objects->by_place[low]].offset != offset)
		return scan.tail;
	links = &objects->links[objects->by_place[low]];
	for (u32 slot = 0; slot < links->count; slot++) {
		u32 target = targets_of(links)[slot];

		if (target != NULL_LINK && test_bit(target, objects->live))
			mark_index(&scan, heap, target);
		yield_now_and_then(slot);
	}
	return scan.tail;
}

/* Scan the blocks in the queue until it is empty. @scan is a copy, to be kept in registers. */
static noinline void trace(struct scan scan, const struct kheap *heap)
{
	bool has_links = reclaim_of(heap)->scanner->linked_blocks;
	const void *memory = heap->range.memory;
	unsigned int shift = scan.granule_shift;

	for (unsigned long step = 0; scan.head < scan.tail; step++) {
		unsigned long first = *scan.head++, end = end_of(scan.map, first);

		if (scan.tail - scan.head > PREFETCH_AHEAD)
			__builtin_prefetch(memory + ((size_t)scan.head[PREFETCH_AHEAD] << shift));
		if (unlikely(has_links))
			scan.tail = follow_links(scan, heap, first << shift);
		scan_memory(&scan, memory + (first << shift), memory + (end << shift));
		yield_now_and_then(step);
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

static void mark_rooted_blocks(struct scan *scan, const struct kheap *heap)
{
	const struct kheap_objects *objects = objects_of(heap);
	unsigned long index;

	for (size_t word = 0; word < map_length(heap, heap->tally.high_water); word++) {
		scan->map[word].unmarked = scan->map[word].used;
		yield_now_and_then(word);
	}
	for_each_set_bit(index, objects->rooted, objects->capacity) {
		mark_index(scan, heap, index);
		yield_now_and_then(scan->tail - scan->head);
	}
}

int kheap_trace_conservative(struct kheap *heap, struct kheap_why *why)
{
	struct kheap_scanner *scanner = reclaim_of(heap)->scanner;
	const struct kheap_mutator *mutator = &scanner->mutator;
	bool thread_has_roots = mutator->range_count && kheap_is_mutator(heap);
	int err = kheap_mutator_check_stopped(heap, why);
	struct scan scan = {
		.map = scanner->map,
		.head = objects_of(heap)->work,
		.tail = objects_of(heap)->work,
		.base = mutator->address,
		/* A heap that was never mapped has no addresses. */
		.limit = mutator->address ? heap->tally.high_water + 1 : 0,
		.granule_shift = heap->arena->granule_shift,
		.word_size = mutator->word_size,
	};

	if (!err && thread_has_roots)
		err = check_snapshot(heap, why);
	if (err)
		return err;
	mark_rooted_blocks(&scan, heap);
	if (scanner->linked_blocks)
		sort_linked_blocks(heap);
	if (heap->driver)
		scan_driver(&scan, mutator);
	else if (thread_has_roots)
		scan_thread(&scan, scanner->snapshot);
	trace(scan, heap);
	return 0;
}

/* After a trace: whether any block was not reached. */
bool kheap_scanner_found_garbage(const struct kheap *heap)
{
	const struct kheap_granules *map = reclaim_of(heap)->scanner->map;

	for (size_t word = 0; word < map_length(heap, heap->tally.high_water); word++) {
		if (map[word].unmarked)
			return true;
		yield_now_and_then(word);
	}
	return false;
}

/* After a trace: of the live blocks in this @word of the bitmap, those that were not reached. */
unsigned long kheap_scanner_garbage(const struct kheap *heap, u32 word)
{
	const struct kheap_entry *entries = &heap->handles.entries[word * BITS_PER_LONG];
	const struct kheap_granules *map = reclaim_of(heap)->scanner->map;
	unsigned int shift = heap->arena->granule_shift;
	unsigned long garbage = 0;

	for (unsigned long live = objects_of(heap)->live[word]; live; live &= live - 1)
		if (is_unmarked(map, entries[__ffs(live)].offset >> shift))
			garbage |= live & -live;
	return garbage;
}
