// SPDX-License-Identifier: GPL-2.0
/* What is particular to zones, on one CPU. zones_rule_test.c is about what it may refuse. */
#include "context.h"
#include "fixture.h"
#include "policy/core/direct.h"
#include "policy/zones/zones.h"

static struct zones *zones_of(struct kheap *heap)
{
	return kheap_state(heap->arena);
}

/* The run that has @offset, or NULL. */
static struct zones_run *run_at(struct kheap *heap, u64 offset)
{
	struct zones_run *run = map_find(&zones_of(heap)->map, offset);

	return offset >= run->offset ? run : NULL;
}

/* Ask for @size until it has a run, and keep the block that shows it. */
static u64 heat_up(struct kunit *test, struct kheap *heap, u64 size)
{
	for (int i = 0; i < 100; i++) {
		u64 block = must_alloc(test, heap, size);

		if (run_at(heap, block))
			return block;
		must_free(test, heap, block);
	}
	KUNIT_FAIL(test, "%llu bytes never got a run", size);
	return 0;
}

static u64 *alloc_many(struct kunit *test, struct kheap *heap, unsigned int count, u64 size)
{
	u64 *blocks = kunit_kcalloc(test, count, sizeof(*blocks), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, blocks);
	for (unsigned int i = 0; i < count; i++)
		blocks[i] = must_alloc(test, heap, size);
	return blocks;
}

static void a_common_size_is_kept_together(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_1M, "zones");
	u64 first = heat_up(test, heap, 24);

	KUNIT_EXPECT_NULL(test, run_at(heap, must_alloc(test, heap, 48)));
	KUNIT_EXPECT_EQ(test, must_alloc(test, heap, 17), first + 24);
	KUNIT_EXPECT_EQ(test, kheap_realloc(heap, 3, 0, GFP_KERNEL, &first), 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->requested, 3 + 48 + 17);
}

/* The first of these is the largest whose sizes are kept in a byte. */
static void a_block_may_shrink_to_a_byte_in_its_slot(struct kunit *test)
{
	static const u64 slots[] = { 248, SZ_256, SZ_128K };

	for (const u64 *slot = slots; slot < slots + ARRAY_SIZE(slots); slot++) {
		struct kheap *heap = atomic_heap(test, SZ_16M, "zones,granule=%d",
						 *slot > SZ_256 ? SZ_4K : 8);
		const u64 sizes[] = { *slot / 2, 1, *slot, *slot - 63 };
		u64 block = heat_up(test, heap, *slot);

		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
			KUNIT_EXPECT_EQ(test, kheap_realloc(heap, sizes[i], 0, GFP_ATOMIC, &block),
					0);
			KUNIT_EXPECT_EQ(test, stats_of(test, heap)->requested, sizes[i]);
			assert_whole(test, heap);
		}
		must_free(test, heap, block);
		KUNIT_EXPECT_EQ(test, kheap_free(heap, block), -ENOENT);
		KUNIT_EXPECT_EQ(test, stats_of(test, heap)->requested, 0);
	}
}

static void a_bad_free_in_a_run_changes_nothing(struct kunit *test)
{
	struct kheap *heap = atomic_heap(test, SZ_1M, "zones");
	u64 block = heat_up(test, heap, 24);
	const struct layout *layout = layout_of(test, heap);
	const u64 bad[] = { block + 1, block + 8, block + 24, run_at(heap, block)->end,
			    block + SZ_1M, block + BIT_ULL(32), block + BIT_ULL(63), U64_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_EQ(test, kheap_free(heap, bad[i]), -ENOENT);
	ASSERT_LAYOUT(test, heap, layout);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->failures[KHEAP_CAUSE_BAD_BLOCK],
			ARRAY_SIZE(bad));
}

/* A free stalls just before its compare-and-swap. Meanwhile its run's record is used again. */
static void a_stalled_free_cannot_hit_a_later_run(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_1M, "zones");
	u64 block = heat_up(test, heap, 24);
	struct zones_run *run = run_at(heap, block);
	struct zones_slot slot;

	KUNIT_ASSERT_TRUE(test, run_find(run, block, &slot));
	must_free(test, heap, block);
	KUNIT_ASSERT_EQ(test, kheap_reserve(heap, 0, SZ_4K), 0);
	block = heat_up(test, heap, 24);
	KUNIT_ASSERT_PTR_EQ(test, run_at(heap, block), run);
	KUNIT_ASSERT_EQ(test, (u32)atomic64_read(&run->word[0]), (u32)slot.word);
	KUNIT_EXPECT_FALSE(test, run_put(run, &slot));
}

/* Only a multiple of the size may give a small number, however far off it is. */
static void only_a_slots_start_gives_its_number(struct kunit *test)
{
	static const u64 sizes[] = { 8, 24, 40, 56, 1000, SZ_4K, 8184 };

	for (const u64 *size = sizes; size < sizes + ARRAY_SIZE(sizes); size++) {
		struct kheap *heap = sleeping_heap(test, SZ_1M, "zones");
		struct zones_run *run = run_at(heap, heat_up(test, heap, *size));
		s64 length = run->end - run->offset;

		for (s64 distance = -length; distance < 2 * length; distance++) {
			u64 number = run_slot_at(distance, run->slot_size, run->inverse);

			if (distance >= 0 && (u32)distance % run->slot_size == 0)
				KUNIT_ASSERT_EQ(test, number, (u32)distance / run->slot_size);
			else
				KUNIT_ASSERT_GE(test, number, run->slots);
		}
	}
}

static void a_slot_holds_what_is_no_larger(struct kunit *test)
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

/* The blocks fill several runs, so these are current, listed and full in turn. */
static void a_freed_slot_can_be_reserved(struct kunit *test)
{
	const unsigned int count = 300;

	for (int atomic = 0; atomic <= 1; atomic++) {
		struct kheap *heap = range_heap(test, 0, SZ_1M, atomic, "zones");
		u64 first = heat_up(test, heap, 24), *blocks = alloc_many(test, heap, count, 24);

		KUNIT_EXPECT_EQ(test, kheap_reserve(heap, first, 24), -EBUSY);
		for (u64 *block = blocks; block < blocks + count; block += 7) {
			must_free(test, heap, *block);
			KUNIT_ASSERT_EQ(test, kheap_reserve(heap, *block, 20), 0);
			KUNIT_ASSERT_EQ(test, kheap_reserve(heap, *block, 20), -EBUSY);
			assert_whole(test, heap);
		}
		must_free(test, heap, first);
		KUNIT_EXPECT_EQ(test, kheap_reserve(heap, first, 32), -EBUSY);
		KUNIT_EXPECT_EQ(test, stats_of(test, heap)->requested,
				count * 24 - DIV_ROUND_UP(count, 7) * 4);
	}
}

static void every_size_that_is_used_again_gets_a_run(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_4M, "zones");

	/* With no top at all, the heap still has room to spare. */
	KUNIT_ASSERT_EQ(test, kheap_reserve(heap, SZ_4M - 8, 8), 0);
	for (u64 size = 1; size <= zones_of(heap)->slot_max; size += size / 8 + 1)
		heat_up(test, heap, size);
}

static void empty_runs_go_back(struct kunit *test)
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
		/* The empty runs stay, until their space is needed. */
		KUNIT_EXPECT_LT(test, stats_of(test, heap)->largest_hole, SZ_64K);
		KUNIT_EXPECT_EQ(test, must_alloc(test, heap, SZ_256K - 1000), 1000);
	}
}

/* Runs lie at the very start, in the middle and at the very end. */
static void a_vast_range_needs_few_records(struct kunit *test)
{
	struct kheap *heap = range_heap(test, 3 * KHEAP_SIZE_MAX, KHEAP_SIZE_MAX, true, "zones");
	u64 *blocks[3];

	for (int place = 0; place < 3; place++) {
		if (place)
			must_alloc(test, heap, KHEAP_SIZE_MAX / 2 - SZ_256K);
		blocks[place] = alloc_many(test, heap, 1000, 96);
		KUNIT_EXPECT_NOT_NULL(test, run_at(heap, blocks[place][999] - heap->range.base));
	}
	KUNIT_EXPECT_GT(test, blocks[2][999], U64_MAX - SZ_1M);
	KUNIT_EXPECT_LT(test, stats_of(test, heap)->bookkeeping, SZ_64K);
	assert_whole(test, heap);
	for (int i = 0; i < 3000; i++)
		must_free(test, heap, blocks[i % 3][i / 3]);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->live_blocks, 2);
}

static void an_idle_heap_is_small_on_128_cpus(struct kunit *test)
{
	s64 more = (128 - (s64)num_possible_cpus()) * sizeof(struct zones_cpu);

	for (int granule = 8; granule <= SZ_4K; granule *= 8) {
		struct kheap *heap = atomic_heap(test, BIT_ULL(47), "zones,granule=%d", granule);

		KUNIT_EXPECT_LT(test, stats_of(test, heap)->bookkeeping + more, SZ_64K);
	}
	/* One byte more would take twice the memory. */
	KUNIT_EXPECT_LE(test, sizeof(struct kheap_arena) + sizeof(struct zones), SZ_2K);
}

/* Slots this large make the map a large part of the records. */
static void records_go_back_after_a_burst(struct kunit *test)
{
	const unsigned int count = 60000;
	struct kheap *heap = atomic_heap(test, SZ_1G, "zones");
	u64 *blocks = alloc_many(test, heap, count, SZ_2K);

	KUNIT_EXPECT_GT(test, stats_of(test, heap)->bookkeeping, SZ_512K + SZ_256K);
	/* While a block is left, the heap keeps some empty runs. */
	for (unsigned int i = 1; i < count; i++)
		must_free(test, heap, blocks[i]);
	KUNIT_EXPECT_LT(test, stats_of(test, heap)->bookkeeping, SZ_256K + SZ_64K);
	must_free(test, heap, blocks[0]);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->holes, 1);
	KUNIT_EXPECT_EQ(test, zones_of(heap)->map.shift, zones_of(heap)->map.cell_shift);
}

#define TWIN_BLOCKS	400
#define TWIN_SIZES	6

struct twins {
	struct kheap *heaps[2];
	u64 blocks[TWIN_BLOCKS];
	u32 sizes[TWIN_SIZES];
	struct kunit *test;
};

static void step_twins(void *data)
{
	struct twins *twins = data;
	struct kunit *test = twins->test;

	for (int step = 0; step < 1000 && test->status != KUNIT_FAILURE; step++) {
		u64 *block = &twins->blocks[random_below(test, TWIN_BLOCKS)], placed[2] = {};
		u32 size = twins->sizes[random_below(test, TWIN_SIZES)];
		u64 align = random_below(test, 8) ? 0 : 64;

		for (int i = 0; i < 2; i++) {
			if (*block)
				KUNIT_EXPECT_EQ(test, kheap_free(twins->heaps[i], *block), 0);
			if (kheap_alloc_aligned(twins->heaps[i], size, align, GFP_KERNEL,
						&placed[i]))
				placed[i] = 0;
		}
		KUNIT_EXPECT_EQ(test, placed[0], placed[1]);
		*block = placed[0];
		if (step % 100 == 0)
			twins->sizes[step / 100 % TWIN_SIZES] = random_size(test, 3000);
	}
}

/* So a trace that is replayed from userspace shows what a driver would get. */
static void a_sleeping_heap_places_as_an_atomic_one(struct kunit *test)
{
	struct twins *twins = kunit_kzalloc(test, sizeof(*twins), GFP_KERNEL);
	u64 peak;

	KUNIT_ASSERT_NOT_NULL(test, twins);
	twins->test = test;
	memset32(twins->sizes, 40, TWIN_SIZES);
	for (int atomic = 0; atomic <= 1; atomic++)
		twins->heaps[atomic] = range_heap(test, 8, SZ_256K, atomic, "zones");
	for (int round = 0; round < 10; round++) {
		call_in(1, IN_TASK, step_twins, twins);
		assert_whole(test, twins->heaps[1]);
		peak = stats_of(test, twins->heaps[0])->peak;
		KUNIT_ASSERT_EQ(test, stats_of(test, twins->heaps[1])->peak, peak);
	}
}

/* A heap whose pauses are counted, and which does some work of its own in the third. */
static struct {
	const struct kheap_heap_ops *real;
	unsigned int count;
	u64 *blocks;
} pauses;

#define SEARCHED_BLOCKS 8000

static void pause_and_free(struct kheap_arena *arena)
{
	pauses.real->pause(arena);
	if (++pauses.count != 3)
		return;
	kheap_drop_spinlock(arena->heap);
	for (unsigned int i = 1; i < SEARCHED_BLOCKS; i += 2)
		kheap_free(arena->heap, pauses.blocks[i]);
	kheap_take_spinlock(arena->heap);
}

/* Every run has free slots and none is aligned. In mid-search, all the runs become one hole. */
static void the_last_search_lets_others_in(struct kunit *test)
{
	struct kheap *heap = range_heap(test, 8, SEARCHED_BLOCKS * 64, true, "zones");
	struct kheap_heap_ops ops = *heap->arena->heap_ops;
	u64 address;
	int err;

	pauses.real = heap->arena->heap_ops;
	pauses.count = 0;
	pauses.blocks = alloc_many(test, heap, SEARCHED_BLOCKS, 64);
	for (unsigned int i = 0; i < SEARCHED_BLOCKS; i += 2)
		must_free(test, heap, pauses.blocks[i]);
	ops.pause = pause_and_free;
	heap->arena->heap_ops = &ops;
	err = kheap_alloc_aligned(heap, 64, 64, GFP_ATOMIC, &address);
	heap->arena->heap_ops = pauses.real;
	KUNIT_EXPECT_EQ(test, err, 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->live_blocks, 1);
}

/* A reader may add up one CPU before it allocates a block, and another after that is freed. */
static void a_free_seen_without_its_alloc_wraps_no_count(struct kunit *test)
{
	struct kheap *heap = atomic_heap(test, SZ_1M, "zones");
	struct kheap_cpu_tally *part = raw_cpu_ptr(heap->tally.cpus);
	const struct kheap_stats *stats;

	local64_sub(64, &part->excess);
	local64_sub(64, &part->granted);
	local64_inc(&part->frees);
	stats = stats_of(test, heap);
	local64_add(64, &part->excess);
	local64_add(64, &part->granted);
	local64_dec(&part->frees);
	KUNIT_EXPECT_EQ(test, stats->live_blocks, 0);
	KUNIT_EXPECT_EQ(test, stats->requested, 0);
	KUNIT_EXPECT_EQ(test, stats->granted, 0);
}

static void check_notices_damage_to_a_run(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_64K, "zones");
	struct zones_run *run = run_at(heap, heat_up(test, heap, 16));
	struct zones *zones = zones_of(heap);

	expect_noticed(test, heap, &run->slots, 1, "does not fill");
	expect_noticed(test, heap, &run->generation, 2, "another generation");
	expect_noticed(test, heap, &zones->classes[1].slots, 1, "lost count");
	expect_noticed(test, heap, &run->place, 2, "current runs");
	expect_noticed(test, heap, &zones->map.shift, 8, "missing from the map");
	while (run->place == RUN_CURRENT)
		must_alloc(test, heap, 16);
	expect_noticed(test, heap, &run->word[0], 1, "no list leads to");
	must_free(test, heap, run->offset);
	expect_noticed(test, heap, &run->place, 4, "not on their lists");
}

static struct kunit_case zones_cases[] = {
	KUNIT_CASE(a_common_size_is_kept_together),
	KUNIT_CASE(a_block_may_shrink_to_a_byte_in_its_slot),
	KUNIT_CASE(a_bad_free_in_a_run_changes_nothing),
	KUNIT_CASE(a_stalled_free_cannot_hit_a_later_run),
	KUNIT_CASE(only_a_slots_start_gives_its_number),
	KUNIT_CASE(a_slot_holds_what_is_no_larger),
	KUNIT_CASE(a_freed_slot_can_be_reserved),
	KUNIT_CASE(every_size_that_is_used_again_gets_a_run),
	KUNIT_CASE(empty_runs_go_back),
	KUNIT_CASE(a_vast_range_needs_few_records),
	KUNIT_CASE(an_idle_heap_is_small_on_128_cpus),
	KUNIT_CASE(records_go_back_after_a_burst),
	KUNIT_CASE(a_sleeping_heap_places_as_an_atomic_one),
	KUNIT_CASE(the_last_search_lets_others_in),
	KUNIT_CASE(a_free_seen_without_its_alloc_wraps_no_count),
	KUNIT_CASE(check_notices_damage_to_a_run),
	{}
};

KHEAP_SUITE("zones", zones_cases);
