// SPDX-License-Identifier: GPL-2.0
/* The driver API's calls that look at a heap's blocks. */
#include <linux/export.h>
#include <linux/seq_file.h>

#include "driver.h"
#include "inspect.h"
#include "owners.h"

/* How many free extents a search may pass without letting interrupts in. */
#define EXTENTS_AT_ONCE	16
#define PRINT_BATCH	16

/* Find the first block that overlaps the offsets from @at up to @end, which is in the heap. */
static int first_block(struct kheap *heap, u64 at, u64 end, struct kheap_extent *extent)
{
	for (unsigned int passed = 1; at < end; passed++) {
		int err = kheap_extent_at(heap, at, extent);

		if (err && err != -EAGAIN)
			return err;
		if (!err && extent->kind == KHEAP_EXTENT_BLOCK)
			return 0;
		if (!err)
			at = extent->offset + extent->size;
		if (err || passed % EXTENTS_AT_ONCE == 0)
			kheap_pause(heap->arena);
	}
	return -ENOENT;
}

/**
 * kheap_next_block() - walk the blocks that overlap a window, in address order
 * @heap: the heap
 * @window: any addresses. Each call cuts off its start, up to the end of the block found.
 * @block: where the block's address, size, granted bytes and owner go
 *
 * No lock is held between calls, so the caller may free each block as it goes::
 *
 *	while (!kheap_next_block(heap, &window, &block))
 *		evict(block.owner);
 *
 * Each call takes O(log n), or O(n) under a policy that has no &kheap_policy.extent_at.
 *
 * Context: As for kheap_free().
 * Return: 0; -ENOENT if the window has no block; -EOPNOTSUPP under ``cluster``; -EINVAL if
 * the heap's blocks are known by handle.
 */
int kheap_next_block(struct kheap *heap, struct kheap_segment *window,
		     struct kheap_allocation *block)
{
	u64 base = heap->range.base, last, taken;
	struct kheap_extent extent;
	int err;

	if (heap->by_handle || heap->chained)
		return heap->by_handle ? -EINVAL : -EOPNOTSUPP;
	/* The window and the heap may both end at 2^64, so this works with their last bytes. */
	last = window->address + min(window->size - 1, ~window->address);
	if (!window->size || last < base)
		return -ENOENT;
	kheap_lock(heap);
	err = first_block(heap, max(window->address, base) - base,
			  min(last - base, heap->arena->size - 1) + 1, &extent);
	if (!err)
		*block = (struct kheap_allocation){
			.size = extent.requested,
			.owner = kheap_owner_of(heap, extent.offset),
			.address = base + extent.offset,
			.granted = extent.size,
		};
	kheap_unlock(heap);
	if (err)
		return err;
	taken = min(block->address + block->granted - 1, last) - window->address + 1;
	window->size = taken - 1 == last - window->address ? 0 : window->size - taken;
	window->address += taken;
	return 0;
}
EXPORT_SYMBOL_GPL(kheap_next_block);

/**
 * kheap_find() - find the block that has an address
 * @heap: the heap
 * @address: any address, such as one in the middle of a block
 * @block: as for kheap_next_block()
 *
 * The heap does not keep the block or its owner alive: that is for the caller's own lock.
 *
 * Context: As for kheap_free().
 * Return: As for kheap_next_block().
 */
int kheap_find(struct kheap *heap, u64 address, struct kheap_allocation *block)
{
	return kheap_next_block(heap, &(struct kheap_segment){ address, 1 }, block);
}
EXPORT_SYMBOL_GPL(kheap_find);

/**
 * kheap_free_bytes() - how many bytes no block has taken
 * @heap: the heap
 *
 * It takes no lock, so it is exact only while nobody allocates or frees.
 *
 * Context: Any.
 * Return: the bytes, which need not be in one hole.
 */
u64 kheap_free_bytes(const struct kheap *heap)
{
	s64 size = heap->arena->size - READ_ONCE(heap->gap_bytes);
	s64 granted = data_race(heap->tally.granted); /* The caller expects it to be changing. */
	unsigned int cpu;

	if (heap->tally.cpus)
		for_each_possible_cpu(cpu)
			granted += local64_read(&per_cpu_ptr(heap->tally.cpus, cpu)->granted);
	return size - clamp_t(s64, granted, 0, size);
}
EXPORT_SYMBOL_GPL(kheap_free_bytes);

/**
 * kheap_print() - print a heap's map, as for a file in debugfs
 * @heap: the heap
 * @file: where to print a line for each extent, and then one of totals
 *
 * The lock is taken for a few lines at a time, so while the heap changes they are not one
 * snapshot.
 *
 * Context: Process context. May sleep.
 * Return: 0, or -EINTR if the caller is being killed.
 */
int kheap_print(struct kheap *heap, struct seq_file *file)
{
	struct kheap_extent extents[PRINT_BATCH];
	u64 from = 0, used = 0, unused = 0;
	int count;

	while ((count = kheap_walk(heap, &from, extents, PRINT_BATCH)) > 0) {
		for (const struct kheap_extent *each = extents; each < extents + count; each++) {
			u64 address = heap->range.base + each->offset;

			seq_printf(file, "%#018llx-%#018llx %llu %s\n", address,
				   address + each->size - 1, each->size,
				   kheap_extent_name(each->kind));
			if (each->kind == KHEAP_EXTENT_BLOCK || each->kind == KHEAP_EXTENT_PIECE)
				used += each->size;
			else if (each->kind != KHEAP_EXTENT_GAP)
				unused += each->size;
		}
	}
	if (!count)
		seq_printf(file, "total %llu, used %llu, free %llu\n", used + unused, used, unused);
	return count;
}
EXPORT_SYMBOL_GPL(kheap_print);
