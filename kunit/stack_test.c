// SPDX-License-Identifier: GPL-2.0
/* The stack and static policies, with mark, release and seal. */
#include <kheap/stack.h>

#include "fixture.h"
#include "policy/stack/stack.h"

/* Enough blocks for their records to span several chunks. */
#define MANY (3 * STACK_CHUNK_BLOCKS + 7)

static u64 mark_of(struct kunit *test, struct kheap *heap)
{
	u64 mark;

	KUNIT_ASSERT_EQ(test, kheap_mark(heap, &mark), 0);
	return mark;
}

static void only_the_top_block_is_freed_or_resized(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, 64, "stack");
	u64 lower = must_alloc(test, heap, 10), upper = must_alloc(test, heap, 20);
	const struct layout *before = layout_of(test, heap);

	KUNIT_EXPECT_EQ(test, upper, 16);
	KUNIT_EXPECT_EQ(test, kheap_free(heap, lower), -EPERM);
	KUNIT_EXPECT_EQ(test, kheap_free(heap, lower + 8), -ENOENT);
	KUNIT_EXPECT_EQ(test, kheap_realloc(heap, 30, 0, GFP_KERNEL, &lower), -EPERM);
	KUNIT_EXPECT_EQ(test, try_alloc(heap, 25), -ENOSPC);
	ASSERT_LAYOUT(test, heap, before);

	KUNIT_EXPECT_EQ(test, kheap_realloc(heap, 48, 0, GFP_KERNEL, &upper), 0);
	KUNIT_EXPECT_STREQ(test, holes_of(test, heap), "");
	must_free(test, heap, upper);
	must_free(test, heap, lower);
	KUNIT_EXPECT_STREQ(test, holes_of(test, heap), "64@0");
}

static void a_pop_gives_back_the_padding(struct kunit *test)
{
	struct kheap *heap = range_heap(test, 8, 256, true, "stack");
	u64 address;

	must_alloc(test, heap, 8);
	KUNIT_ASSERT_EQ(test, kheap_alloc_aligned(heap, 8, 64, GFP_KERNEL, &address), 0);
	KUNIT_EXPECT_EQ(test, address, 64);
	KUNIT_EXPECT_STREQ(test, extents_of(test, heap, KHEAP_EXTENT_SLOT, 1), "48@8");
	assert_whole(test, heap);
	must_free(test, heap, address);
	KUNIT_EXPECT_EQ(test, must_alloc(test, heap, 8), 16);
}

static void release_frees_all_above_the_mark(struct kunit *test)
{
	struct kheap *heap = range_heap(test, SZ_4K, SZ_64K, true, "stack");
	u64 empty = mark_of(test, heap), kept = must_alloc(test, heap, 5);
	u64 outer = mark_of(test, heap), inner = 0;

	for (unsigned int i = 0; i < MANY; i++) {
		must_alloc(test, heap, 1 + i % 40);
		if (i == MANY / 2)
			inner = mark_of(test, heap);
	}
	KUNIT_EXPECT_EQ(test, kheap_release(heap, inner), 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->live_blocks, MANY / 2 + 2);
	assert_whole(test, heap);
	KUNIT_EXPECT_EQ(test, kheap_release(heap, outer), 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->frees, MANY);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->requested, 5);

	KUNIT_EXPECT_EQ(test, kheap_release(heap, inner), -ESTALE);
	KUNIT_EXPECT_EQ(test, kheap_release(heap, kept + 4), -ESTALE);
	KUNIT_EXPECT_EQ(test, kheap_release(heap, empty - 8), -ESTALE);
	KUNIT_EXPECT_EQ(test, kheap_release(heap, empty), 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->live_blocks, 0);
}

static void every_block_is_found_at_any_depth(struct kunit *test)
{
	struct kheap *heap = atomic_heap(test, SZ_64K, "stack");
	struct kheap_segment segment;
	u64 bookkeeping;

	for (unsigned int i = 0; i < MANY; i++)
		must_alloc(test, heap, 9 + i % 8);
	/* The last chunks are now spare, and their old records must not count. */
	KUNIT_ASSERT_EQ(test, kheap_release(heap, STACK_CHUNK_BLOCKS * 16), 0);
	for (unsigned int i = 0; i < MANY; i++) {
		bool live = i < STACK_CHUNK_BLOCKS;

		KUNIT_ASSERT_EQ(test, kheap_segments(heap, i * 16, &segment, 1),
				live ? 1 : -ENOENT);
		KUNIT_ASSERT_TRUE(test, !live || segment.size == 9 + i % 8);
		KUNIT_ASSERT_EQ(test, kheap_segments(heap, i * 16 + 8, &segment, 1), -ENOENT);
	}
	bookkeeping = stats_of(test, heap)->bookkeeping;
	for (unsigned int i = STACK_CHUNK_BLOCKS; i < MANY; i++)
		KUNIT_ASSERT_EQ(test, must_alloc(test, heap, 16), i * 16);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->bookkeeping, bookkeeping);
}

static void static_storage_is_bound_in_order_until_sealed(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, 64, "static");
	u64 first = must_alloc(test, heap, 10), last = must_alloc(test, heap, 8);

	KUNIT_EXPECT_EQ(test, first, 0);
	KUNIT_EXPECT_EQ(test, last, 16);
	KUNIT_EXPECT_EQ(test, kheap_free(heap, last), -EPERM);
	KUNIT_EXPECT_EQ(test, kheap_realloc(heap, 16, 0, GFP_KERNEL, &last), -EPERM);
	KUNIT_EXPECT_EQ(test, kheap_seal(heap), 0);
	KUNIT_EXPECT_EQ(test, try_alloc(heap, 8), -EPERM);
	KUNIT_EXPECT_STREQ(test, holes_of(test, heap), "40@24");
}

static void static_storage_is_no_leak(struct kunit *test)
{
	struct kheap *heap = kheap_create(NULL, "static,size=4K", 0);
	u64 address;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, heap);
	KUNIT_EXPECT_EQ(test, kheap_alloc(heap, 8, GFP_KERNEL, &address), 0);
	KUNIT_EXPECT_EQ(test, kheap_destroy(heap), 0);
}

static void other_policies_have_no_seal_or_mark(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, 64, "tlsf");
	u64 mark;

	KUNIT_EXPECT_EQ(test, kheap_seal(heap), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, kheap_mark(heap, &mark), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, kheap_release(heap, 0), -EOPNOTSUPP);
}

static struct kunit_case stack_cases[] = {
	KUNIT_CASE(only_the_top_block_is_freed_or_resized),
	KUNIT_CASE(a_pop_gives_back_the_padding),
	KUNIT_CASE(release_frees_all_above_the_mark),
	KUNIT_CASE(every_block_is_found_at_any_depth),
	KUNIT_CASE(static_storage_is_bound_in_order_until_sealed),
	KUNIT_CASE(static_storage_is_no_leak),
	KUNIT_CASE(other_policies_have_no_seal_or_mark),
	{}
};

KHEAP_SUITE("stack", stack_cases);
