// SPDX-License-Identifier: GPL-2.0
/* Part 4: random allocations and frees, judged against a map of the units in use. */
#include <sys/param.h>

#include "check.h"

#define STEPS		150
#define BLOCKS_MAX	24

struct block {
	uint64_t offset;
	long size;
};

static struct {
	int device;
	long size, requested, granted;
	bool *taken;
	struct block blocks[BLOCKS_MAX];
	int count;
} heap;

static long granted_for(long size)
{
	long granted = UNIT;

	while (granted < size)
		granted *= 2;
	return granted;
}

/* The size of the hole that covers @offset, once all free buddies have merged; or 0. */
static long hole_around(long offset)
{
	long size = UNIT;

	while (size <= heap.size &&
	       !memchr(heap.taken + (offset & -size) / UNIT, true, size / UNIT))
		size *= 2;
	return size == UNIT ? 0 : size / 2;
}

/* The size of the smallest hole that has @size bytes, or 0. It also finds the largest of all. */
static long smallest_hole(long size, long *largest)
{
	long smallest = 0, hole;

	*largest = 0;
	for (long offset = 0; offset < heap.size; offset += MAX(hole, UNIT)) {
		hole = hole_around(offset);
		*largest = MAX(*largest, hole);
		if (hole >= size && (!smallest || hole < smallest))
			smallest = hole;
	}
	return smallest;
}

static void mark(struct block block, bool taken)
{
	long granted = granted_for(block.size);

	memset(heap.taken + block.offset / UNIT, taken, granted / UNIT);
	heap.requested += taken ? block.size : -block.size;
	heap.granted += taken ? granted : -granted;
}

static void check_statistics(void)
{
	struct statistics statistics = read_statistics();
	long largest;

	smallest_hole(UNIT, &largest);
	require_statistic("blocks", statistics.blocks, heap.count);
	require_statistic("requested", statistics.requested, heap.requested);
	require_statistic("free", statistics.free, heap.size - heap.granted);
	require_statistic("largest_hole", statistics.largest_hole, largest);
}

static void alloc_block(long size)
{
	long granted = granted_for(size), largest, hole = smallest_hole(granted, &largest);
	struct block block = { .size = size };

	doing("Allocating %ld bytes of %ld, with %d blocks live", size, heap.size, heap.count);
	require_errno("TINYHEAP_ALLOC", try_alloc(heap.device, size, &block.offset),
		      hole ? 0 : ENOSPC);
	if (hole) {
		uintmax_t offset = block.offset;

		require(offset < (uintmax_t)heap.size && offset % granted == 0,
			"the block is at %ju, which is no multiple of %ld in the region", offset,
			granted);
		require(hole_around(offset) >= granted, "the block at %ju overlaps another",
			offset);
		require(hole_around(offset) == hole,
			"the block at %ju was cut from a hole of %ld, but there is one of %ld",
			offset, hole_around(offset), hole);
		heap.blocks[heap.count++] = block;
		mark(block, true);
	}
	check_statistics();
}

static void free_block(int index)
{
	struct block block = heap.blocks[index];

	doing("Freeing the block of %ld bytes at %ju", block.size, (uintmax_t)block.offset);
	require_errno("TINYHEAP_FREE", try_free(heap.device, block.offset), 0);
	heap.blocks[index] = heap.blocks[--heap.count];
	mark(block, false);
	check_statistics();
}

/* Most sizes are a power of two or next to one, where rounding goes wrong. */
static long random_size(void)
{
	return (UNIT / 2 << random() % 6) + random() % 3 - 1;
}

static void play(int order, int steps)
{
	heap.size = load(order);
	heap.taken = calloc(heap.size / UNIT, sizeof(*heap.taken));
	heap.device = open_device();
	alloc_block(heap.size + 1);
	alloc_block(heap.size);
	alloc_block(1);
	free_block(0);
	alloc_block(1);
	while (steps--) {
		if (!heap.count || (heap.count < BLOCKS_MAX && random() % 5 < 3))
			alloc_block(random_size());
		else
			free_block(random() % heap.count);
	}
	while (heap.count)
		free_block(0);
	close(heap.device);
	free(heap.taken);
	unload();
}

void test_placement(void)
{
	play(0, STEPS);
	play(TINYHEAP_ORDER_MAX, 2);
}
