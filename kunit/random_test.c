// SPDX-License-Identifier: GPL-2.0
/*
 * Seeded random runs on every registered policy. A bitmap of the granules in use is
 * an independent witness against overlap, and check() runs after each step.
 */
#include <linux/bitmap.h>
#include <linux/module.h>

#include "fixture.h"

#define GRANULES	5000
#define BLOCKS		48
#define SEGMENTS	256

static uint steps = 300;
module_param(steps, uint, 0444);
MODULE_PARM_DESC(steps, "the length of each random run (default 300)");

struct live_block {
	u64 address;
	u64 size;
	u64 align;
};

struct run {
	struct kunit *test;
	struct kheap *heap;
	bool general;
	/* Make the nth kernel allocation of each call fail, for n = 1, 2 ... */
	bool starve;
	unsigned int starved;
	u64 granule;
	u64 requested;
	unsigned int count;
	struct live_block blocks[BLOCKS];
	struct kheap_segment segments[SEGMENTS];
	DECLARE_BITMAP(taken, GRANULES);
};

static void witness(struct run *run, const struct live_block *block, bool take)
{
	int count = kheap_segments(run->heap, block->address, run->segments, SEGMENTS);
	struct kunit *test = run->test;
	u64 total = 0;

	KUNIT_ASSERT_TRUE(test, count > 0 && count <= SEGMENTS);
	KUNIT_ASSERT_EQ(test, run->segments[0].address, block->address);
	KUNIT_ASSERT_EQ(test, block->address & (max(block->align, run->granule) - 1), 0);
	for (struct kheap_segment *segment = run->segments; count--; segment++) {
		u64 first = div64_u64(segment->address - run->heap->range.base, run->granule);
		u64 length = div64_u64(segment->size + run->granule - 1, run->granule);

		KUNIT_ASSERT_TRUE(test, first < GRANULES && length <= GRANULES - first);
		if (take) {
			KUNIT_ASSERT_EQ_MSG(test, find_next_bit(run->taken, first + length, first),
					    first + length, "the block at %llu overlaps another",
					    block->address);
			bitmap_set(run->taken, first, length);
		} else {
			bitmap_clear(run->taken, first, length);
		}
		total += segment->size;
	}
	KUNIT_ASSERT_EQ(test, total, block->size);
	run->requested += take ? total : -total;
}

static int call(struct run *run, struct live_block *block,
		int (*function)(struct kheap *heap, struct live_block *block))
{
	for (unsigned int n = 1; run->starve; n++) {
		const struct layout *layout = layout_of(run->test, run->heap);
		int err;

		fail_nth_allocation(n);
		err = function(run->heap, block);
		fail_nth_allocation(0);
		if (err != -ENOMEM)
			return err;
		run->starved++;
		ASSERT_LAYOUT(run->test, run->heap, layout);
		assert_whole(run->test, run->heap);
	}
	return function(run->heap, block);
}

static int call_alloc(struct kheap *heap, struct live_block *block)
{
	return kheap_alloc_aligned(heap, block->size, block->align, GFP_KERNEL, &block->address);
}

static int call_reserve(struct kheap *heap, struct live_block *block)
{
	return kheap_reserve(heap, block->address, block->size);
}

static int call_realloc(struct kheap *heap, struct live_block *block)
{
	return kheap_realloc(heap, block->size, block->align, GFP_KERNEL, &block->address);
}

/* The one errno with which a reserve of this range may be refused. */
static int reserve_refusal(struct run *run, const struct live_block *block)
{
	const struct kheap *heap = run->heap;

	if (!heap->arena->policy->reserve)
		return -EOPNOTSUPP;
	if (block->address - heap->range.base + block->size > heap->range.size)
		return -ERANGE;
	return -EBUSY;
}

static bool is_realloc_refusal(struct run *run, int err)
{
	const struct kheap *heap = run->heap;
	bool can_copy = heap->range.memory && !heap->atomic;

	/* A policy that frees only in order also resizes only its last block, if any. */
	if (!run->general && err == -EPERM)
		return true;
	return err == (can_copy || heap->chained ? -ENOSPC : -EOPNOTSUPP);
}

static void add_block(struct run *run)
{
	struct live_block *block = &run->blocks[run->count];
	struct kunit *test = run->test;
	u32 kind = random_below(test, 10);
	int err;

	*block = (struct live_block){ .size = random_size(test, 600 * run->granule) };
	/* A few common sizes, as programs have, so that size classes come into play. */
	if (kind > 6)
		block->size = (kind - 6) * 5 * run->granule - random_below(test, 2);
	if (kind) {
		if (kind < 3)
			block->align = run->granule << random_below(test, 7);
		err = call(run, block, call_alloc);
		KUNIT_ASSERT_TRUE_MSG(test, !err || err == -ENOSPC, "alloc gave %s",
				      errno_name(run->test, err));
	} else {
		block->address = run->heap->range.base +
				 random_below(test, GRANULES) * run->granule;
		err = call(run, block, call_reserve);
		KUNIT_ASSERT_TRUE_MSG(test, !err || err == reserve_refusal(run, block),
				      "reserve gave %s", errno_name(run->test, err));
	}
	if (!err)
		witness(run, &run->blocks[run->count++], true);
}

static void resize_block(struct run *run, struct live_block *block)
{
	struct live_block resized = *block;
	int err;

	resized.size = random_size(run->test, 600 * run->granule);
	witness(run, block, false);
	err = call(run, &resized, call_realloc);
	KUNIT_ASSERT_TRUE_MSG(run->test, !err || is_realloc_refusal(run, err), "realloc gave %s",
			      errno_name(run->test, err));
	if (!err)
		*block = resized;
	witness(run, block, true);
}

static void free_block(struct run *run, struct live_block *block)
{
	bool took_no_memory;
	int err;

	witness(run, block, false);
	fail_nth_allocation(1);
	err = kheap_free(run->heap, block->address);
	took_no_memory = fail_nth_allocation(0);
	KUNIT_ASSERT_TRUE(run->test, took_no_memory);
	KUNIT_ASSERT_TRUE_MSG(run->test, !err || (!run->general && err == -EPERM),
			      "free gave %s", errno_name(run->test, err));
	if (err)
		witness(run, block, true);
	else
		*block = run->blocks[--run->count];
}

static void step(struct run *run)
{
	u32 choice = random_below(run->test, 10);
	struct live_block *block;

	if (!run->count || (choice < 5 && run->count < BLOCKS)) {
		add_block(run);
		return;
	}
	block = &run->blocks[run->general ? random_below(run->test, run->count) : run->count - 1];
	if (choice < 7)
		resize_block(run, block);
	else
		free_block(run, block);
}

static struct run *random_run(struct kunit *test, struct kheap *heap, bool starve)
{
	struct run *run = kunit_kzalloc(test, sizeof(*run), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, run);
	run->test = test;
	run->heap = heap;
	run->general = heap->arena->policy->flags & KHEAP_POLICY_GENERAL;
	run->granule = heap->arena->granule;
	run->starve = starve;
	for (unsigned int i = 0; i < steps; i++) {
		step(run);
		assert_whole(test, heap);
		KUNIT_ASSERT_EQ(test, stats_of(test, heap)->requested, run->requested);
	}
	/* A policy that refuses everything breaks no other rule here. */
	KUNIT_EXPECT_GT(test, stats_of(test, heap)->allocs, 0);
	return run;
}

POLICY_CASE(on_a_sleeping_heap_that_moves_blocks, 0)
{
	random_run(test, memory_heap(test, "%s,size=%u,granule=1", policy->name, GRANULES), false);
}

POLICY_CASE(on_an_atomic_heap_with_an_odd_base, 0)
{
	random_run(test, range_heap(test, 8 * 12345, 8 * GRANULES, true, "%s", policy->name),
		   false);
}

POLICY_CASE(with_a_granule_of_a_page, 0)
{
	random_run(test, range_heap(test, 3 * SZ_4K, GRANULES * SZ_4K, true, "%s,granule=4K",
				    policy->name), false);
}

POLICY_CASE(with_each_kernel_allocation_failing_in_turn, KHEAP_POLICY_GENERAL)
{
	struct kheap *heap = memory_heap(test, "%s,size=%u", policy->name, 8 * GRANULES);
	size_t fresh_bookkeeping = heap->arena->bookkeeping_peak;
	unsigned int starved;

	need_fault_injection(test);
	starved = random_run(test, heap, true)->starved;
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->failures[KHEAP_CAUSE_BOOKKEEPING], starved);
	if (heap->arena->bookkeeping_peak > fresh_bookkeeping)
		KUNIT_EXPECT_GT(test, starved, 0);
}

POLICY_CASE(with_the_options_of_a_fit, KHEAP_POLICY_FIT)
{
	static const char *const options[] = {
		"order=lifo,header=12", "order=fifo,min-split=64", "order=smallest,coalesce=off",
		"order=largest",
	};

	/* Each fit gets one of the orders, since they share the list's code. */
	random_run(test, memory_heap(test, "%s,size=%u,%s", policy->name, 8 * GRANULES,
				     options[policy->index % ARRAY_SIZE(options)]), false);
}

static struct kunit_case random_cases[] = {
	KUNIT_CASE(on_a_sleeping_heap_that_moves_blocks),
	KUNIT_CASE(on_an_atomic_heap_with_an_odd_base),
	KUNIT_CASE(with_a_granule_of_a_page),
	KUNIT_CASE(with_each_kernel_allocation_failing_in_turn),
	KUNIT_CASE(with_the_options_of_a_fit),
	{}
};

KHEAP_SUITE("random", random_cases);
