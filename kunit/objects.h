/* SPDX-License-Identifier: GPL-2.0 */
/* What the suites that use a driver's handles share. */
#ifndef _KHEAP_KUNIT_OBJECTS_H
#define _KHEAP_KUNIT_OBJECTS_H

#include <kheap/object.h>

#include "fixture.h"

#define object_heap(test, ...) \
	make_heap(test, (struct kheap_spec){ .driver = true, .by_handle = true }, __VA_ARGS__)

#define MUST(test, call) KUNIT_ASSERT_EQ(test, call, 0)

static inline u64 new_object(struct kunit *test, struct kheap *heap, u64 size, u32 pointers)
{
	struct kheap_block block = { .size = size, .pointers = pointers };

	MUST(test, kheap_object_alloc(heap, &block, KHEAP_NO_WAIT));
	return block.handle;
}

/* Good until the heap is next compacted. */
static inline u64 address_of(struct kunit *test, struct kheap *heap, u64 handle)
{
	u64 address;

	MUST(test, kheap_object_pin(heap, handle, &address));
	MUST(test, kheap_object_unpin(heap, handle));
	return address;
}

static inline bool is_live(struct kheap *heap, u64 handle)
{
	u64 target;

	return kheap_object_follow(heap, handle, 0, &target) != -ESTALE;
}

static inline u64 collected(struct kunit *test, struct kheap *heap)
{
	struct kheap_collection result;

	MUST(test, kheap_collect(heap, &result));
	return result.freed_blocks;
}

#endif /* _KHEAP_KUNIT_OBJECTS_H */
