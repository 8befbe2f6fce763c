// SPDX-License-Identifier: GPL-2.0
/* What every registered policy must do, wherever it places blocks. */
#include "fixture.h"

#define ANY 0
#define GENERAL KHEAP_POLICY_GENERAL

static void expect_empty(struct kunit *test, struct kheap *heap, const struct layout *fresh_layout)
{
	const struct kheap_stats *stats = stats_of(test, heap);

	KUNIT_EXPECT_EQ(test, stats->live_blocks, 0);
	KUNIT_EXPECT_EQ(test, stats->requested, 0);
	KUNIT_EXPECT_EQ(test, stats->free_bytes, stats->size);
	ASSERT_LAYOUT(test, heap, fresh_layout);
}

POLICY_CASE(statistics_follow_blocks, ANY)
{
	struct kheap *heap = sleeping_heap(test, SZ_64K, "%s", policy->name);
	const struct kheap_stats *stats = stats_of(test, heap);
	u64 first, second;

	KUNIT_EXPECT_EQ(test, stats->holes, 1);
	KUNIT_EXPECT_EQ(test, stats->largest_hole, SZ_64K);
	KUNIT_EXPECT_GT(test, stats->bookkeeping, 0);
	first = must_alloc(test, heap, 100);
	second = must_alloc(test, heap, 3000);
	KUNIT_EXPECT_TRUE(test, first + 100 <= second || second + 3000 <= first);

	stats = stats_of(test, heap);
	KUNIT_EXPECT_EQ(test, stats->live_blocks, 2);
	KUNIT_EXPECT_EQ(test, stats->requested, 3100);
	KUNIT_EXPECT_EQ(test, stats->peak, 3100);
	KUNIT_EXPECT_GE(test, stats->granted, 3104);
	KUNIT_EXPECT_GE(test, stats->high_water, max(first + 104, second + 3000));
	KUNIT_EXPECT_EQ(test, stats->internal_ppm,
			div64_u64((stats->granted - 3100) * 1000000, stats->granted));
}

/* Rounding must not wrap a huge size into a small one. */
POLICY_CASE(sizes_at_the_limits, ANY)
{
	static const u64 too_large[] = { SZ_64K + 1, U32_MAX, BIT_ULL(32), BIT_ULL(63),
					 U64_MAX - 8, U64_MAX - 7, U64_MAX };

	for (u64 size = SZ_64K - 1; size <= SZ_64K; size++) {
		struct kheap *heap = sleeping_heap(test, SZ_64K, "%s", policy->name);

		ASSERT_ERRNO(test, try_alloc(heap, 0), -EINVAL);
		for (size_t i = 0; i < ARRAY_SIZE(too_large); i++)
			ASSERT_ERRNO(test, try_alloc(heap, too_large[i]), -ENOSPC);
		KUNIT_EXPECT_EQ(test, stats_of(test, heap)->failures[KHEAP_CAUSE_FULL],
				ARRAY_SIZE(too_large));
		KUNIT_EXPECT_EQ(test, must_alloc(test, heap, size), 0);
		ASSERT_ERRNO(test, try_alloc(heap, 1), -ENOSPC);
	}
}

POLICY_CASE(a_heap_of_one_granule, ANY)
{
	struct kheap *heap = sleeping_heap(test, 1, "%s,granule=1", policy->name);

	KUNIT_EXPECT_EQ(test, must_alloc(test, heap, 1), 0);
	ASSERT_ERRNO(test, try_alloc(heap, 1), -ENOSPC);
}

POLICY_CASE(a_freed_block_can_be_had_again, GENERAL)
{
	static const u64 sizes[] = { 24, 100, 1000, 1096 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct kheap *heap = sleeping_heap(test, SZ_16K + 8, "%s", policy->name);
		u64 victim;

		must_alloc(test, heap, sizes[i]);
		victim = must_alloc(test, heap, sizes[i]);
		while (!try_alloc(heap, sizes[i]))
			;
		must_free(test, heap, victim);
		must_alloc(test, heap, sizes[i]);
	}
}

POLICY_CASE(freeing_everything_restores_the_heap, GENERAL)
{
	struct kheap *heap = sleeping_heap(test, 3 * SZ_64K, "%s", policy->name);
	const struct layout *fresh = layout_of(test, heap);
	u64 blocks[64];

	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		blocks[i] = must_alloc(test, heap, random_size(test, SZ_2K));
	/* 37 is prime to 64, so this is a shuffle. */
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		must_free(test, heap, blocks[i * 37 % ARRAY_SIZE(blocks)]);
	expect_empty(test, heap, fresh);
	must_alloc(test, heap, SZ_128K);
}

POLICY_CASE(the_address_is_aligned_not_the_offset, ANY)
{
	struct kheap *heap = range_heap(test, SZ_1G + SZ_4K, SZ_1M, false, "%s", policy->name);
	u64 address;

	for (u64 align = 1; align <= SZ_64K; align *= 4) {
		ASSERT_ERRNO(test, kheap_alloc_aligned(heap, 24, align, GFP_KERNEL, &address), 0);
		KUNIT_EXPECT_EQ(test, address & (align - 1), 0);
		KUNIT_EXPECT_LT(test, address - (SZ_1G + SZ_4K), SZ_1M);
	}
	ASSERT_ERRNO(test, kheap_alloc_aligned(heap, 8, 48, GFP_KERNEL, &address), -EINVAL);
	ASSERT_ERRNO(test, kheap_alloc_aligned(heap, 8, SZ_2M, GFP_KERNEL, &address), -ENOSPC);
	ASSERT_ERRNO(test, kheap_alloc_aligned(heap, 8, BIT_ULL(62), GFP_KERNEL, &address),
		     -ENOSPC);
}

POLICY_CASE(a_range_may_end_the_address_space, ANY)
{
	const u64 size = BIT_ULL(44);
	struct kheap *heap = range_heap(test, -size, size, true, "%s,granule=64K", policy->name);
	u64 small = must_alloc(test, heap, 1), large = must_alloc(test, heap, size / 2 - 1);

	KUNIT_EXPECT_GE(test, small, -size);
	KUNIT_EXPECT_GE(test, large, -size);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->requested, size / 2);
	ASSERT_ERRNO(test, kheap_free(heap, 0), -ENOENT);
}

POLICY_CASE(bad_frees_change_nothing, GENERAL)
{
	for (int atomic = 0; atomic <= 1; atomic++) {
		struct kheap *heap = range_heap(test, SZ_1M, SZ_64K, atomic, "%s", policy->name);
		u64 small = must_alloc(test, heap, 40), large = must_alloc(test, heap, 4000);
		u64 gone_small = must_alloc(test, heap, 40);
		u64 gone_large = must_alloc(test, heap, 4000);
		const u64 bad[] = { gone_small, gone_large, small + 1, small + 8, large + 8,
				    large + 512, 0, SZ_1M - 8, SZ_1M + SZ_64K - 8, SZ_1M + SZ_64K,
				    small + BIT_ULL(32), U64_MAX };
		const struct layout *layout;

		must_free(test, heap, gone_small);
		must_free(test, heap, gone_large);
		layout = layout_of(test, heap);
		for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
			ASSERT_ERRNO(test, kheap_free(heap, bad[i]), -ENOENT);
		ASSERT_LAYOUT(test, heap, layout);
		KUNIT_EXPECT_EQ(test, stats_of(test, heap)->failures[KHEAP_CAUSE_BAD_BLOCK],
				ARRAY_SIZE(bad));
	}
}

POLICY_CASE(realloc_keeps_bytes_and_alignment, GENERAL)
{
	struct kheap *heap = memory_heap(test, "%s,size=64K", policy->name);
	u64 address, before;
	const struct layout *layout;

	must_alloc(test, heap, 8);
	ASSERT_ERRNO(test, kheap_alloc_aligned(heap, 100, 128, GFP_KERNEL, &address), 0);
	strscpy(kheap_virt(heap, address), "the same bytes", 100);
	must_alloc(test, heap, 600);

	ASSERT_ERRNO(test, kheap_realloc(heap, 5000, 128, GFP_KERNEL, &address), 0);
	KUNIT_EXPECT_EQ(test, address & 127, 0);
	KUNIT_EXPECT_STREQ(test, (char *)kheap_virt(heap, address), "the same bytes");
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->peak, 5608);

	before = address;
	layout = layout_of(test, heap);
	ASSERT_ERRNO(test, kheap_realloc(heap, SZ_64K - 8, 128, GFP_KERNEL, &address), -ENOSPC);
	ASSERT_ERRNO(test, kheap_realloc(heap, U64_MAX, 128, GFP_KERNEL, &address), -ENOSPC);
	ASSERT_ERRNO(test, kheap_realloc(heap, 0, 128, GFP_KERNEL, &address), -EINVAL);
	KUNIT_EXPECT_EQ(test, address, before);
	ASSERT_LAYOUT(test, heap, layout);
}

POLICY_CASE(a_block_shrinks_in_place, GENERAL)
{
	struct kheap *heap = memory_heap(test, "%s,size=64K", policy->name);

	if (!heap->arena->policy->resize)
		return;
	for (u64 size = 400; size <= 4000; size *= 10) {
		u64 address = must_alloc(test, heap, size), before = address;

		ASSERT_ERRNO(test, kheap_realloc(heap, 20, 0, GFP_KERNEL, &address), 0);
		KUNIT_EXPECT_EQ(test, address, before);
	}
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->requested, 40);
}

POLICY_CASE(a_reserved_range_is_kept_and_given_back, GENERAL)
{
	const u64 base = SZ_1M + SZ_4K, start = base + 1000, size = 5001;
	struct kheap *heap = range_heap(test, base, SZ_32K, true, "%s", policy->name);
	const struct layout *fresh = layout_of(test, heap);
	int err = kheap_reserve(heap, start, size);

	if (!heap->arena->policy->reserve) {
		ASSERT_ERRNO(test, err, -EOPNOTSUPP);
		return;
	}
	ASSERT_ERRNO(test, err, 0);
	KUNIT_EXPECT_STREQ(test, extents_of(test, heap, KHEAP_EXTENT_BLOCK, 1), "5008@1000");
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->requested, size);
	ASSERT_ERRNO(test, kheap_reserve(heap, start - 8, 16), -EBUSY);
	ASSERT_ERRNO(test, kheap_reserve(heap, start + 5000, 8), -EBUSY);
	ASSERT_ERRNO(test, kheap_reserve(heap, base, SZ_32K), -EBUSY);
	ASSERT_ERRNO(test, kheap_reserve(heap, base + 4, 8), -EINVAL);
	ASSERT_ERRNO(test, kheap_reserve(heap, base - 8, 16), -ERANGE);
	ASSERT_ERRNO(test, kheap_reserve(heap, base + SZ_16K, U64_MAX), -ERANGE);
	ASSERT_ERRNO(test, kheap_free(heap, base + 1024), -ENOENT);
	assert_whole(test, heap);
	must_free(test, heap, start);
	expect_empty(test, heap, fresh);
}

static struct kunit_case conformance_cases[] = {
	KUNIT_CASE(statistics_follow_blocks),
	KUNIT_CASE(sizes_at_the_limits),
	KUNIT_CASE(a_heap_of_one_granule),
	KUNIT_CASE(a_freed_block_can_be_had_again),
	KUNIT_CASE(freeing_everything_restores_the_heap),
	KUNIT_CASE(the_address_is_aligned_not_the_offset),
	KUNIT_CASE(a_range_may_end_the_address_space),
	KUNIT_CASE(bad_frees_change_nothing),
	KUNIT_CASE(realloc_keeps_bytes_and_alignment),
	KUNIT_CASE(a_block_shrinks_in_place),
	KUNIT_CASE(a_reserved_range_is_kept_and_given_back),
	{}
};

KHEAP_SUITE("conformance", conformance_cases);
