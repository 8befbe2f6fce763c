// SPDX-License-Identifier: GPL-2.0
/* Runs lab 7's test of placement straight on a buddy.c, with no module or device around it. */
#include <lab/buddy.h>

#include "lab/guest/tinyheap/check.h"

static struct buddy *buddy;
static struct statistics counts;
/* The size that was asked for, by each block's first unit. */
static long *sizes;

void doing(const char *format, ...)
{
}

void require(bool condition, const char *format, ...)
{
	if (!condition)
		_exit(1);
}

void require_errno(const char *call, int got, int wanted)
{
	require(got == wanted, "%s", call);
}

void require_statistic(const char *name, long got, long wanted)
{
	require(got == wanted, "%s", name);
}

long load(int order)
{
	long size = sysconf(_SC_PAGESIZE) << order;

	sizes = calloc(size / UNIT, sizeof(*sizes));
	buddy = buddy_create(size);
	require(buddy, "insmod");
	return size;
}

void unload(void)
{
	buddy_destroy(buddy);
	free(sizes);
}

int open_device(void)
{
	return -1;
}

int try_alloc(int device, uint64_t size, uint64_t *block)
{
	int err = buddy_alloc(buddy, size, block);

	if (!err) {
		sizes[*block / UNIT] = size;
		counts.blocks++;
		counts.requested += size;
	}
	return -err;
}

int try_free(int device, uint64_t block)
{
	counts.blocks--;
	counts.requested -= sizes[block / UNIT];
	return -buddy_free(buddy, block);
}

struct statistics read_statistics(void)
{
	counts.free = buddy_free_bytes(buddy);
	counts.largest_hole = buddy_largest_hole(buddy);
	return counts;
}

static int run_test(void)
{
	test_placement();
	return 0;
}
module_init(run_test);
