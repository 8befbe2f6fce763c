// SPDX-License-Identifier: GPL-2.0
/* Where the buddy system puts blocks. */
#include "fixture.h"
#include "policy/buddy/map.h"

static void expect_holes(struct kunit *test, struct kheap *heap, const char *kibibytes)
{
	KUNIT_EXPECT_STREQ(test, extents_of(test, heap, KHEAP_EXTENT_HOLE, SZ_1K), kibibytes);
}

static void stallings(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_1M, "buddy");
	u64 a, b, c, d, e;

	a = must_alloc(test, heap, 100 * SZ_1K);
	expect_holes(test, heap, "128@128 256@256 512@512");
	b = must_alloc(test, heap, 240 * SZ_1K);
	expect_holes(test, heap, "128@128 512@512");
	c = must_alloc(test, heap, 64 * SZ_1K);
	expect_holes(test, heap, "64@192 512@512");
	d = must_alloc(test, heap, 256 * SZ_1K);
	expect_holes(test, heap, "64@192 256@768");
	KUNIT_EXPECT_STREQ(test, extents_of(test, heap, KHEAP_EXTENT_BLOCK, SZ_1K),
			   "128@0 64@128 256@256 256@512");
	must_free(test, heap, b);
	must_free(test, heap, a);
	expect_holes(test, heap, "128@0 64@192 256@256 256@768");
	e = must_alloc(test, heap, 75 * SZ_1K);
	expect_holes(test, heap, "64@192 256@256 256@768");
	must_free(test, heap, c);
	must_free(test, heap, e);
	expect_holes(test, heap, "512@0 256@768");
	must_free(test, heap, d);
	expect_holes(test, heap, "1024@0");
}

static void opendsa(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, 256, "buddy");

	KUNIT_EXPECT_EQ(test, must_alloc(test, heap, 5), 0);
	KUNIT_EXPECT_EQ(test, must_alloc(test, heap, 20), 32);
	KUNIT_EXPECT_EQ(test, must_alloc(test, heap, 30), 64);
	KUNIT_EXPECT_EQ(test, must_alloc(test, heap, 50), 128);
	KUNIT_EXPECT_STREQ(test, extents_of(test, heap, KHEAP_EXTENT_BLOCK, 1),
			   "8@0 32@32 32@64 64@128");
}

static void rounding_may_not_pass_the_end(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, 10 * SZ_4K, "buddy,granule=4K");
	u64 eight, two;

	KUNIT_EXPECT_EQ(test, try_alloc(heap, 9 * SZ_4K), -ENOSPC);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->failures[KHEAP_CAUSE_ROUNDING], 1);
	eight = must_alloc(test, heap, 8 * SZ_4K);
	two = must_alloc(test, heap, 2 * SZ_4K);
	must_free(test, heap, two);
	must_free(test, heap, eight);
	expect_holes(test, heap, "32@0 8@32");
}

static void blocks_tile_the_addresses(struct kunit *test)
{
	expect_holes(test, range_heap(test, 3 * SZ_1K, 15 * SZ_1K, false, "buddy"),
		     "1@0 4@1 8@5 2@13");
}

static void realloc_takes_in_free_buddies(struct kunit *test)
{
	struct kheap *heap = atomic_heap(test, SZ_8K, "buddy");
	u64 lower = must_alloc(test, heap, SZ_1K), upper = must_alloc(test, heap, SZ_1K);

	KUNIT_EXPECT_EQ(test, kheap_realloc(heap, SZ_2K, 0, GFP_KERNEL, &lower), -EOPNOTSUPP);
	must_free(test, heap, upper);
	KUNIT_EXPECT_EQ(test, kheap_realloc(heap, SZ_4K, 0, GFP_KERNEL, &lower), 0);
	expect_holes(test, heap, "4@4");
}

/* The range from 1K to 6K takes blocks of 1K, 2K and 2K, but only its start names it. */
static void a_reserved_range_is_one_block(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_8K, "buddy");

	KUNIT_ASSERT_EQ(test, kheap_reserve(heap, SZ_1K, 5 * SZ_1K - 3), 0);
	KUNIT_EXPECT_STREQ(test, extents_of(test, heap, KHEAP_EXTENT_BLOCK, SZ_1K), "5@1");
	KUNIT_EXPECT_EQ(test, kheap_free(heap, SZ_2K), -ENOENT);
	KUNIT_EXPECT_EQ(test, kheap_free(heap, SZ_4K), -ENOENT);
	expect_holes(test, heap, "1@0 2@6");
	must_free(test, heap, SZ_1K);
	expect_holes(test, heap, "8@0");
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->requested, 0);
}

/* These addresses share one entry of the map's cache of leaves. */
static void a_cached_leaf_serves_only_its_own_addresses(struct kunit *test)
{
	const u64 apart = RECENT_LEAVES * NODE_CELLS;
	struct kheap *heap = sleeping_heap(test, 4 * apart, "buddy,granule=1");

	KUNIT_ASSERT_EQ(test, kheap_reserve(heap, 0, 1), 0);
	KUNIT_ASSERT_EQ(test, kheap_reserve(heap, apart, 2), 0);
	KUNIT_EXPECT_EQ(test, kheap_free(heap, 2 * apart), -ENOENT);
	must_free(test, heap, 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->requested, 2);
	KUNIT_EXPECT_EQ(test, kheap_free(heap, 0), -ENOENT);
	must_free(test, heap, apart);
}

/* The rule as the textbook states it, worked out from a walk. */
static s64 lowest_of_the_smallest(struct kheap *heap, u64 size)
{
	struct kheap_extent extents[16], best = { .offset = -ENOSPC, .size = U64_MAX };
	u64 from = 0;
	int count;

	while ((count = kheap_walk(heap, &from, extents, ARRAY_SIZE(extents))) > 0)
		for (struct kheap_extent *extent = extents; count--; extent++)
			if (extent->kind == KHEAP_EXTENT_HOLE && extent->size >= size &&
			    extent->size < best.size)
				best = *extent;
	return best.offset;
}

static void takes_the_lowest_block_of_the_smallest_order(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, 70000, "buddy,granule=1");
	u64 blocks[80];

	for (size_t i = 0; i < 8 * ARRAY_SIZE(blocks); i++) {
		u64 *block = &blocks[i < ARRAY_SIZE(blocks) ? i : random_below(test, 80)];
		u64 size = random_size(test, 512);
		s64 expected;

		if (i >= ARRAY_SIZE(blocks))
			must_free(test, heap, *block);
		expected = lowest_of_the_smallest(heap, size);
		*block = must_alloc(test, heap, size);
		KUNIT_ASSERT_EQ(test, *block, expected);
	}
}

static struct kunit_case buddy_cases[] = {
	KUNIT_CASE(stallings),
	KUNIT_CASE(opendsa),
	KUNIT_CASE(rounding_may_not_pass_the_end),
	KUNIT_CASE(blocks_tile_the_addresses),
	KUNIT_CASE(realloc_takes_in_free_buddies),
	KUNIT_CASE(a_reserved_range_is_one_block),
	KUNIT_CASE(a_cached_leaf_serves_only_its_own_addresses),
	KUNIT_CASE(takes_the_lowest_block_of_the_smallest_order),
	{}
};

KHEAP_SUITE("buddy", buddy_cases);
