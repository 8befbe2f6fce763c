/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests in C that use the module have in common. */
#ifndef KHEAP_SELFTEST_HEAPS_H
#define KHEAP_SELFTEST_HEAPS_H

#include <libkheap.h>
#include <libkheap_reclaim.h>
#include <sys/ioctl.h>

#include "harness.h"

#define KIB		1024ULL
#define MIB		(1024 * KIB)
#define BAD_POINTER	((void *)8)

/* Checks that @call gives -@error, and leaves the heap's blocks and holes as they were. */
#define CHECK_REFUSED(heap, call, error) ({ \
	int watched = (heap); \
	uint64_t before = fingerprint(watched); \
	CHECK_EQ(call, -(error)); \
	CHECK(fingerprint(watched) == before); \
})

static inline int raw_ioctl(int fd, unsigned long request, void *argument)
{
	return ioctl(fd, request, argument) ? -errno : 0;
}

static inline int connected(void)
{
	int fd = kheap_connect();

	CHECK(fd >= 0);
	return fd;
}

static inline int made_heap(const char *name, const char *description, unsigned int flags)
{
	int heap = connected();

	CHECK_EQ(kheap_create(heap, name, description, flags, NULL), 0);
	return heap;
}

static inline int private_heap(const char *description)
{
	return made_heap(NULL, description, 0);
}

static inline int try_alloc(int heap, uint64_t size)
{
	return kheap_alloc(heap, &(struct kheap_block){ .size = size });
}

static inline int try_realloc(int heap, uint64_t handle, uint64_t size)
{
	return kheap_realloc(heap, &(struct kheap_block){ .handle = handle, .size = size });
}

static inline struct kheap_block allocated(int heap, uint64_t size)
{
	struct kheap_block block = { .size = size };

	CHECK_EQ(kheap_alloc(heap, &block), 0);
	return block;
}

static inline struct kheap_stats stats_of(int heap)
{
	struct kheap_stats stats;

	CHECK_EQ(kheap_stats(heap, &stats), 0);
	return stats;
}

/* Collects, and returns how many blocks that freed. */
static inline uint64_t freed_blocks(int heap)
{
	struct kheap_collection result;

	CHECK_EQ(kheap_collect(heap, &result), 0);
	return result.freed_blocks;
}

static inline uint64_t region_free_bytes(void)
{
	struct kheap_region_info region;
	int fd = connected();

	CHECK_EQ(kheap_region(fd, &region), 0);
	close(fd);
	return region.free_bytes;
}

/* A hash of a sound heap's layout. */
static inline uint64_t fingerprint(int heap)
{
	struct kheap_stats stats = stats_of(heap);
	uint64_t hash = stats.requested * 31 + stats.live_blocks, from = 0;
	struct kheap_extent extents[64];
	int count;

	CHECK_EQ(kheap_check(heap, NULL), 0);
	while ((count = kheap_walk(heap, &from, extents, ARRAY_SIZE(extents))) > 0)
		for (int i = 0; i < count; i++)
			hash = (hash * 1000003 + extents[i].size) * 31 + extents[i].kind;
	CHECK_EQ(count, 0);
	return hash;
}

/* Calls @test with a new heap of each registered policy that can free in any order. */
static inline void on_every_policy(const char *options, void (*test)(int heap))
{
	static char description[KHEAP_DESCRIPTION_MAX];
	struct kheap_policy_info policy;
	int fd = connected(), tested = 0;

	for (unsigned int i = 0; !kheap_policy(fd, i, &policy); i++) {
		int heap;

		if (!(policy.flags & KHEAP_POLICY_GENERAL))
			continue;
		snprintf(description, sizeof(description), "%s,%s", policy.name, options);
		test_context = description;
		heap = private_heap(description);
		test(heap);
		CHECK_EQ(kheap_check(heap, NULL), 0);
		close(heap);
		tested++;
	}
	CHECK(tested > 0);
}

#endif
