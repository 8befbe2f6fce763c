/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of constraints share, on plain heaps and on managed ones. */
#ifndef KHEAP_SELFTEST_PLACING_H
#define KHEAP_SELFTEST_PLACING_H

#include "heaps.h"

#define PLACEMENT(...) (&(struct kheap_placement){ __VA_ARGS__ })

static inline struct kheap_block placed(int heap, uint64_t size,
					const struct kheap_placement *placement)
{
	struct kheap_block block = { .size = size };

	CHECK_EQ(kheap_place(heap, &block, placement), 0);
	return block;
}

static inline void reserve(int heap, uint64_t offset, uint64_t size)
{
	CHECK_EQ(kheap_reserve(heap, &(struct kheap_block){ .offset = offset, .size = size }), 0);
}

static inline void grow_within_constraints(int heap)
{
	struct kheap_block block;
	char bytes[3];

	reserve(heap, 1024, 8);
	block = placed(heap, 64, PLACEMENT(.low = 1024, .high = 2048, .flags = KHEAP_PLACE_TOP));
	CHECK_EQ(kheap_write(heap, block.handle, 0, "abc", 3), 0);
	/* The space after it is free, but lies outside the window. */
	block.size = 512;
	CHECK_EQ(kheap_realloc(heap, &block), 0);
	CHECK(block.offset >= 1024 && block.offset + block.granted <= 2048);
	CHECK_EQ(kheap_read(heap, block.handle, 0, bytes, 3), 0);
	CHECK(!memcmp(bytes, "abc", 3));
	block.size = 1024;
	CHECK_REFUSED(heap, kheap_realloc(heap, &block), ENOSPC);
	CHECK_EQ(block.cause, KHEAP_CAUSE_WINDOW);

	/* The next block to have this handle's entry has no constraints. */
	CHECK_EQ(kheap_free(heap, block.handle), 0);
	CHECK_EQ(try_realloc(heap, allocated(heap, 8).handle, 2048), 0);
}

#endif
