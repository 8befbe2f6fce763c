// SPDX-License-Identifier: GPL-2.0
/* What is particular to tlsf, zones and cluster, on one CPU. */
#include "fixture.h"
#include "policy/zones/zones.h"

static void tlsf_takes_a_hole_near_the_best(struct kunit *test)
{
	static const u64 sizes[] = { 4000, 1096, 1200, 1088 };
	struct kheap *heap = sleeping_heap(test, SZ_64K, "tlsf");
	u64 holes[ARRAY_SIZE(sizes)];

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		holes[i] = must_alloc(test, heap, sizes[i]);
		must_alloc(test, heap, 8);
	}
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		must_free(test, heap, holes[i]);
	/* 1088 heads the bin that it shares with 1096, and is too small. */
	KUNIT_EXPECT_EQ(test, must_alloc(test, heap, 1096), holes[2]);
	must_alloc(test, heap, 4000);
	must_alloc(test, heap, stats_of(test, heap)->largest_hole);
	/* With nothing else left, it looks behind the head. */
	KUNIT_EXPECT_EQ(test, must_alloc(test, heap, 1096), holes[1]);
}

/* The one hole that fits is the oldest of many in its bin, so it is the last on the list. */
static void find_the_one_hole_that_fits(struct kunit *test, const char *policy)
{
	const u64 holes = 100, small = SZ_64K + 8, large = SZ_64K + 16, step = large + 8;
	struct kheap *heap = atomic_heap(test, holes * step, "%s", policy);

	KUNIT_ASSERT_EQ(test, kheap_reserve(heap, large, step - large), 0);
	for (u64 start = step; start < holes * step; start += step)
		KUNIT_ASSERT_EQ(test, kheap_reserve(heap, start + small, step - small), 0);
	KUNIT_EXPECT_EQ(test, must_alloc(test, heap, large), 0);
	KUNIT_EXPECT_EQ(test, try_alloc(heap, large), -ENOSPC);
}

static void the_one_hole_that_fits_is_found(struct kunit *test)
{
	find_the_one_hole_that_fits(test, "tlsf");
	find_the_one_hole_that_fits(test, "zones");
}

/* Whether the live block at @offset is a slot of a run. */
static bool in_a_run(struct kheap *heap, u64 offset)
{
	struct zones *zones = kheap_state(heap->arena);
	unsigned long slot;

	return run_slot_at(zones_map_find(&zones->map, offset), offset, &slot);
}

/* Ask for @size until it has a run, and keep the block that shows it. */
static u64 heat_up(struct kunit *test, struct kheap *heap, u64 size)
{
	for (int i = 0; i < 10; i++) {
		u64 block = must_alloc(test, heap, size);

		if (in_a_run(heap, block))
			return block;
		must_free(test, heap, block);
	}
	KUNIT_FAIL(test, "%llu bytes never got a run", size);
	return 0;
}

static void zones_keeps_a_common_size_together(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_1M, "zones");
	u64 first = heat_up(test, heap, 24);

	KUNIT_EXPECT_FALSE(test, in_a_run(heap, must_alloc(test, heap, 48)));
	KUNIT_EXPECT_EQ(test, must_alloc(test, heap, 17), first + 24);
	KUNIT_EXPECT_EQ(test, kheap_realloc(heap, 3, 0, GFP_KERNEL, &first), 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->requested, 3 + 48 + 17);
}

static void zones_shrinks_a_block_in_its_slot(struct kunit *test)
{
	static const u64 sizes[] = { 100, 1, 250, 193 };
	struct kheap *heap = atomic_heap(test, SZ_1M, "zones");
	u64 block = heat_up(test, heap, 256);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		KUNIT_EXPECT_EQ(test, kheap_realloc(heap, sizes[i], 0, GFP_ATOMIC, &block), 0);
		KUNIT_EXPECT_EQ(test, stats_of(test, heap)->requested, sizes[i]);
		assert_whole(test, heap);
	}
	must_free(test, heap, block);
	KUNIT_EXPECT_EQ(test, kheap_free(heap, block), -ENOENT);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->requested, 0);
}

static void zones_refuses_only_when_no_slot_would_do(struct kunit *test)
{
	struct kheap *heap = atomic_heap(test, SZ_8K, "zones");
	u64 slot = heat_up(test, heap, 24);

	while (!try_alloc(heap, 24) || !try_alloc(heap, 8))
		;
	must_free(test, heap, slot);
	KUNIT_EXPECT_EQ(test, must_alloc(test, heap, 16), slot);
}

/* There are more sizes than classes, so each in turn must be able to take one over. */
static void zones_gives_any_hot_size_a_class(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_1M, "zones");

	for (u64 size = 1024; size < 1024 + 8 * 2 * ZONES_CLASSES; size += 8)
		heat_up(test, heap, size);
}

static void zones_lends_a_larger_slot_before_it_grows(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_1M, "zones");
	u64 blocks[100], high_water;

	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		blocks[i] = must_alloc(test, heap, 64);
	for (size_t i = 10; i < ARRAY_SIZE(blocks); i += 2)
		must_free(test, heap, blocks[i]);
	high_water = stats_of(test, heap)->high_water;
	for (int i = 0; i < 10; i++)
		must_alloc(test, heap, 56);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->high_water, high_water);
}

/* Few sizes, so that most blocks are in runs, and classes are fought over. */
static void zones_survives_shifting_sizes(struct kunit *test)
{
	u64 *blocks = kunit_kcalloc(test, 400, sizeof(*blocks), GFP_KERNEL);
	struct kheap *heap = range_heap(test, 8, SZ_4M, true, "zones");
	u32 sizes[6] = { 8, 40, 64, 300, 1100, 4096 };

	KUNIT_ASSERT_NOT_NULL(test, blocks);
	for (int step = 0; step < 12000; step++) {
		u64 *block = &blocks[random_below(test, step % 3000 < 1500 ? 400 : 20)];

		if (*block)
			must_free(test, heap, *block);
		*block = must_alloc(test, heap, sizes[random_below(test, ARRAY_SIZE(sizes))]);
		if (step % 100 == 0) {
			sizes[random_below(test, ARRAY_SIZE(sizes))] = 1 + random_below(test, 1500);
			assert_whole(test, heap);
		}
	}
	for (int i = 0; i < 400; i++)
		if (blocks[i])
			must_free(test, heap, blocks[i]);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->largest_hole, SZ_4M);
}

static void zones_gives_empty_runs_back(struct kunit *test)
{
	const unsigned int count = 2000;
	u64 *blocks = kunit_kcalloc(test, count, sizeof(*blocks), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, blocks);
	for (int atomic = 0; atomic <= 1; atomic++) {
		struct kheap *heap = range_heap(test, 0, SZ_256K, atomic, "zones");

		must_alloc(test, heap, 1000);
		for (unsigned int i = 0; i < count; i++)
			blocks[i] = must_alloc(test, heap, 100);
		for (unsigned int i = count; i--;)
			must_free(test, heap, blocks[i]);
		/* Two empty runs may stay, until their space is needed. */
		KUNIT_EXPECT_GT(test, stats_of(test, heap)->largest_hole, SZ_64K);
		KUNIT_EXPECT_EQ(test, must_alloc(test, heap, SZ_256K - 1000), 1000);
	}
}

static void zones_refuses_tables_that_would_be_too_large(struct kunit *test)
{
	struct kheap_range range = { .size = (BIT_ULL(28) + 1) * 8 };

	KUNIT_EXPECT_EQ(test, PTR_ERR(kheap_create_range(NULL, "zones", &range, 0)), -E2BIG);
}

static void cluster_chains_the_lowest_free_units(struct kunit *test)
{
	struct kheap *heap = atomic_heap(test, 8 * 512, "cluster,granule=512");
	struct kheap_segment segments[3];
	u64 block;

	for (int unit = 0; unit < 8; unit++)
		must_alloc(test, heap, 1);
	for (int unit = 7; unit > 0; unit -= 2)
		must_free(test, heap, unit * 512);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->external_ppm, 0);

	block = must_alloc(test, heap, 1100);
	KUNIT_ASSERT_EQ(test, kheap_segments(heap, block, segments, 3), 3);
	for (int i = 0; i < 3; i++) {
		KUNIT_EXPECT_EQ(test, segments[i].address, (2 * i + 1) * 512);
		KUNIT_EXPECT_EQ(test, segments[i].size, i < 2 ? 512 : 76);
	}
	KUNIT_EXPECT_EQ(test, kheap_free(heap, 3 * 512), -ENOENT);
	KUNIT_EXPECT_EQ(test, kheap_realloc(heap, 4 * 512, 0, GFP_ATOMIC, &block), 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->free_bytes, 0);
	KUNIT_EXPECT_EQ(test, kheap_realloc(heap, 513, 0, GFP_ATOMIC, &block), 0);
	KUNIT_EXPECT_STREQ(test, extents_of(test, heap, KHEAP_EXTENT_HOLE, 512), "1@5 1@7");
}

/* The range takes over a hole's record, whose old contents must not pass for a next piece. */
static void cluster_reserves_a_single_piece(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, 8 * 512, "cluster,granule=512");
	struct kheap_segment segments[2];

	for (int unit = 0; unit < 8; unit++)
		must_alloc(test, heap, 1);
	for (int unit = 0; unit < 6; unit += 2)
		must_free(test, heap, unit * 512);
	KUNIT_ASSERT_EQ(test, kheap_reserve(heap, 2 * 512, 512), 0);
	KUNIT_EXPECT_EQ(test, kheap_segments(heap, 2 * 512, segments, 2), 1);
}

/* Thousands of holes that are all too small, or all misaligned, must not be searched one by one. */
POLICY_CASE(useless_holes_are_skipped, KHEAP_POLICY_GENERAL)
{
	const unsigned int count = 4000, churn = 100;
	struct kheap *heap = atomic_heap(test, SZ_2M, "%s", policy->name);
	u64 *blocks = kunit_kcalloc(test, count, sizeof(*blocks), GFP_KERNEL), steps, address;

	KUNIT_ASSERT_NOT_NULL(test, blocks);
	/* Only the built-in policies promise this. */
	if (heap->arena->policy->owner)
		return;
	for (unsigned int i = 0; i < count; i++)
		blocks[i] = must_alloc(test, heap, 8);
	for (int i = count - 1; i > 0; i -= 2)
		must_free(test, heap, blocks[i]);

	steps = stats_of(test, heap)->search_steps;
	for (unsigned int i = 0; i < churn; i++) {
		must_free(test, heap, must_alloc(test, heap, 16));
		KUNIT_ASSERT_EQ(test, kheap_alloc_aligned(heap, 8, 256, GFP_KERNEL, &address), 0);
	}
	KUNIT_EXPECT_LT(test, stats_of(test, heap)->search_steps - steps, 2 * churn * 16);
}

/* Slab warns of these flags when it needs a new page, and a warning fails the run. */
static void records_ignore_flags_that_are_not_for_slab(struct kunit *test)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_DMA32 | __GFP_NOFAIL;
	u64 address;

	for (int atomic = 0; atomic <= 1; atomic++) {
		struct kheap *heap = range_heap(test, 0, SZ_1M, atomic, "tlsf");

		for (int i = 0; i < 4000; i++)
			KUNIT_ASSERT_EQ(test, kheap_alloc(heap, 8, gfp, &address), 0);
	}
}

static void zones_refuses_what_its_free_slots_are_too_small_for(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_4K, "zones");
	u64 slot = 0;

	for (int i = 0; i < 10; i++)
		slot = must_alloc(test, heap, 16);
	while (!try_alloc(heap, 16))
		;
	must_free(test, heap, slot);
	KUNIT_EXPECT_EQ(test, try_alloc(heap, 17), -ENOSPC);
	KUNIT_EXPECT_EQ(test, must_alloc(test, heap, 1), slot);
}

static struct kunit_case segregated_cases[] = {
	KUNIT_CASE(tlsf_takes_a_hole_near_the_best),
	KUNIT_CASE(the_one_hole_that_fits_is_found),
	KUNIT_CASE(zones_keeps_a_common_size_together),
	KUNIT_CASE(zones_shrinks_a_block_in_its_slot),
	KUNIT_CASE(zones_refuses_only_when_no_slot_would_do),
	KUNIT_CASE(zones_refuses_what_its_free_slots_are_too_small_for),
	KUNIT_CASE(zones_gives_any_hot_size_a_class),
	KUNIT_CASE(zones_lends_a_larger_slot_before_it_grows),
	KUNIT_CASE(zones_survives_shifting_sizes),
	KUNIT_CASE(zones_gives_empty_runs_back),
	KUNIT_CASE(zones_refuses_tables_that_would_be_too_large),
	KUNIT_CASE(cluster_chains_the_lowest_free_units),
	KUNIT_CASE(cluster_reserves_a_single_piece),
	KUNIT_CASE(useless_holes_are_skipped),
	KUNIT_CASE(records_ignore_flags_that_are_not_for_slab),
	{}
};

KHEAP_SUITE("segregated", segregated_cases);
