// SPDX-License-Identifier: GPL-2.0
/* The driver API's calls on whole heaps, and what it refuses. */
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>

#include "fixture.h"
#include "region.h"

static u64 region_free_bytes(void)
{
	struct kheap_region_info info;

	kheap_region_info(&info);
	return info.free_bytes;
}

static void a_heap_from_the_region_has_physical_addresses(struct kunit *test)
{
	u64 before = region_free_bytes(), address;
	struct kheap *heap = kheap_create("physical", NULL, 0);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, heap);
	KUNIT_EXPECT_STREQ(test, heap->arena->policy->name, "zones");
	KUNIT_EXPECT_EQ(test, region_free_bytes(), before - heap->range.size);
	KUNIT_EXPECT_EQ(test, PTR_ERR(kheap_create("physical", "tlsf,size=4K", 0)), -EEXIST);
	KUNIT_EXPECT_EQ(test, kheap_alloc(heap, 100, GFP_KERNEL, &address), 0);
	KUNIT_EXPECT_EQ(test, kheap_phys(heap, address + 5), address + 5);
	KUNIT_EXPECT_EQ(test, virt_to_phys(kheap_virt(heap, address)), address);
	KUNIT_EXPECT_NULL(test, kheap_virt(heap, heap->range.base + heap->range.size));
	KUNIT_EXPECT_EQ(test, kheap_phys(heap, heap->range.base - 1), PHYS_ADDR_MAX);
	KUNIT_EXPECT_EQ(test, kheap_destroy(heap), 1);
	KUNIT_EXPECT_EQ(test, region_free_bytes(), before);
}

/* The log lists only the first few. */
static void destroy_counts_every_leak(struct kunit *test)
{
	struct kheap *heap = kheap_create(NULL, "first-fit,size=4K", 0);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, heap);
	for (int i = 0; i < 20; i++)
		KUNIT_EXPECT_EQ(test, try_alloc(heap, 8), 0);
	KUNIT_EXPECT_EQ(test, kheap_free(heap, heap->range.base), 0);
	KUNIT_EXPECT_EQ(test, kheap_destroy(heap), 19);
}

static void a_new_heap_never_shows_an_old_one(struct kunit *test)
{
	for (int round = 0; round < 2; round++) {
		struct kheap *heap = memory_heap(test, "tlsf,size=5000");

		KUNIT_EXPECT_NULL(test, memchr_inv(heap->range.memory, 0, PAGE_ALIGN(5000)));
		memset(heap->range.memory, 0xff, PAGE_ALIGN(5000));
		drop_heaps(test);
	}
}

/* The first heap leaves the next free page at an odd address. */
static void a_buddy_heap_from_the_region_is_one_block(struct kunit *test)
{
	memory_heap(test, "tlsf,size=4K");
	must_alloc(test, memory_heap(test, "buddy,size=1M"), SZ_1M);
}

static void a_range_translates_its_addresses(struct kunit *test)
{
	struct kheap_range range = { .base = 0, .size = SZ_1M, .phys = SZ_1G };
	struct kheap *heap = kheap_create_range(NULL, "first-fit", &range, 0);
	u64 address = 1;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, heap);
	KUNIT_EXPECT_EQ(test, kheap_alloc(heap, 8, GFP_ATOMIC, &address), 0);
	KUNIT_EXPECT_EQ(test, address, 0);
	KUNIT_EXPECT_EQ(test, kheap_phys(heap, 100), SZ_1G + 100);
	KUNIT_EXPECT_NULL(test, kheap_virt(heap, 100));
	KUNIT_EXPECT_EQ(test, kheap_free(heap, 0), 0);
	KUNIT_EXPECT_EQ(test, kheap_destroy(heap), 0);
}

static void a_range_need_have_no_physical_address(struct kunit *test)
{
	struct kheap *heap = range_heap(test, SZ_1G, SZ_1M, true, "first-fit");

	KUNIT_EXPECT_EQ(test, kheap_phys(heap, SZ_1G), PHYS_ADDR_MAX);
	KUNIT_EXPECT_EQ(test, kheap_phys(heap, SZ_1G + 100), PHYS_ADDR_MAX);
}

static void size_takes_the_start_of_a_range(struct kunit *test)
{
	struct kheap *heap = range_heap(test, SZ_1G, SZ_1M, true, "first-fit,size=4K");

	KUNIT_EXPECT_EQ(test, must_alloc(test, heap, SZ_4K), SZ_1G);
	KUNIT_EXPECT_EQ(test, try_alloc(heap, 8), -ENOSPC);
	must_alloc(test, atomic_heap(test, SZ_4K, "first-fit,size=4K"), SZ_4K);
}

static void bad_heaps_are_refused(struct kunit *test)
{
	static const struct {
		const char *description;
		struct kheap_range range;
		unsigned int flags;
	} cases[] = {
		{ "tlsf", { 0, 0 } },
		{ "tlsf", { 4, SZ_4K } },
		{ "tlsf", { 0, 100 } },
		{ "tlsf", { -8ULL, 16 } },
		{ "tlsf", { 0, BIT_ULL(63) } },
		{ "tlsf,size=8K", { 0, SZ_4K } },
		{ "tlsf", { 0, SZ_4K }, BIT(31) },
		{ "first-fit,index=list", { 0, SZ_4K } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		KUNIT_EXPECT_EQ_MSG(test,
				    PTR_ERR(kheap_create_range(NULL, cases[i].description,
							       &cases[i].range, cases[i].flags)),
				    -EINVAL, "case %zu", i);
	KUNIT_EXPECT_EQ(test, PTR_ERR(kheap_create("a/b", NULL, 0)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(kheap_create(NULL, "tlsf,size=1T", 0)), -ENOSPC);
	KUNIT_EXPECT_EQ(test, kheap_destroy(ERR_PTR(-EINVAL)), 0);
}

static void a_sleeping_heap_refuses_an_atomic_caller(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_4K, "zones");
	u64 address;

	KUNIT_EXPECT_EQ(test, kheap_alloc(heap, 8, GFP_ATOMIC, &address), -EINVAL);
	KUNIT_EXPECT_EQ(test, kheap_alloc_aligned(heap, 8, 64, GFP_ATOMIC, &address), -EINVAL);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->allocs, 0);
}

/* Under the spinlock the records cannot wait for memory, but the caller can. */
static void a_caller_that_may_sleep_waits_for_bookkeeping(struct kunit *test)
{
	/* A policy that has a last search would try again, and so get past a single failure. */
	struct kheap *heap = atomic_heap(test, SZ_1M, "first-fit");
	int err = 0;
	u64 address;

	need_fault_injection(test);
	fail_nth_allocation(1);
	while (!err)
		err = kheap_alloc(heap, 8, GFP_NOWAIT, &address);
	KUNIT_EXPECT_EQ(test, err, -ENOMEM);
	fail_nth_allocation(1);
	err = kheap_alloc(heap, 8, GFP_KERNEL, &address);
	fail_nth_allocation(0);
	KUNIT_EXPECT_EQ(test, err, 0);
}

/* Lockdep judges this, and its report fails the run. */
static void an_atomic_heap_may_be_used_in_reclaim(struct kunit *test)
{
	struct kheap *heap = atomic_heap(test, SZ_1M, "first-fit");
	struct kheap *sleeper = sleeping_heap(test, SZ_1M, "first-fit");
	struct kheap_stats stats;
	int err;

	fs_reclaim_acquire(GFP_KERNEL);
	err = kheap_stats(heap, &stats);
	fs_reclaim_release(GFP_KERNEL);
	KUNIT_ASSERT_EQ(test, err, 0);
	for (u64 address = 0; address < SZ_4K; address += 16) {
		/* Records that cannot be had under the spinlock are waited for. */
		fail_nth_allocation(1);
		err = kheap_reserve(heap, address, 8);
		fail_nth_allocation(0);
		KUNIT_ASSERT_EQ(test, err, 0);
		must_alloc(test, sleeper, 8);
	}
}

POLICY_CASE(each_allocation_in_create_may_fail, 0)
{
	u64 before = region_free_bytes();
	unsigned int refused = 0;
	char description[64];
	bool unspent = false;

	need_fault_injection(test);
	snprintf(description, sizeof(description), "%s,size=12K", policy->name);
	for (unsigned int n = 1; !unspent; n++) {
		struct kheap *heap;

		fail_nth_allocation(n);
		heap = kheap_create("starved", description, 0);
		unspent = fail_nth_allocation(0);
		if (IS_ERR(heap))
			KUNIT_EXPECT_EQ(test, PTR_ERR(heap), -ENOMEM);
		refused += IS_ERR(heap);
		kheap_destroy(heap);
		KUNIT_ASSERT_EQ(test, region_free_bytes(), before);
	}
	KUNIT_EXPECT_GT(test, refused, 2);
}

static struct kunit_case driver_cases[] = {
	KUNIT_CASE(a_heap_from_the_region_has_physical_addresses),
	KUNIT_CASE(destroy_counts_every_leak),
	KUNIT_CASE(a_new_heap_never_shows_an_old_one),
	KUNIT_CASE(a_buddy_heap_from_the_region_is_one_block),
	KUNIT_CASE(a_range_translates_its_addresses),
	KUNIT_CASE(a_range_need_have_no_physical_address),
	KUNIT_CASE(size_takes_the_start_of_a_range),
	KUNIT_CASE(bad_heaps_are_refused),
	KUNIT_CASE(a_sleeping_heap_refuses_an_atomic_caller),
	KUNIT_CASE(a_caller_that_may_sleep_waits_for_bookkeeping),
	KUNIT_CASE(an_atomic_heap_may_be_used_in_reclaim),
	KUNIT_CASE(each_allocation_in_create_may_fail),
	{}
};

KHEAP_SUITE("driver", driver_cases);
