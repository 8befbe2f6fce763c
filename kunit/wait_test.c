// SPDX-License-Identifier: GPL-2.0
/* A driver's deferred requests. The selftests race real processes. */
#include <linux/delay.h>
#include <linux/workqueue.h>

#include "objects.h"

struct sleeper {
	struct work_struct work;
	struct kheap *heap;
	struct kheap_block block;
	int err;
};

static void sleep_for_room(struct work_struct *work)
{
	struct sleeper *sleeper = container_of(work, struct sleeper, work);

	sleeper->err = kheap_object_alloc(sleeper->heap, &sleeper->block, KHEAP_FOREVER);
}

static struct sleeper *start_sleeper(struct kunit *test, struct kheap *heap)
{
	struct sleeper *sleeper = kunit_kzalloc(test, sizeof(*sleeper), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, sleeper);
	sleeper->heap = heap;
	sleeper->block.size = SZ_4K;
	INIT_WORK(&sleeper->work, sleep_for_room);
	queue_work(system_long_wq, &sleeper->work);
	while (!stats_of(test, heap)->waiters)
		usleep_range(1000, 2000);
	return sleeper;
}

static void a_wait_ends_in_a_grant_a_timeout_or_the_heaps_death(struct kunit *test)
{
	struct kheap *heap = object_heap(test, "tlsf,size=4K");
	u64 first = new_object(test, heap, 8, 0);
	struct sleeper *sleeper = start_sleeper(test, heap);
	struct kheap_block small = { .size = 8 };

	KUNIT_EXPECT_EQ(test, kheap_object_alloc(heap, &small, KHEAP_NO_WAIT), -EAGAIN);
	KUNIT_EXPECT_EQ(test, kheap_object_alloc(heap, &small, ktime_add_ms(ktime_get(), 1)),
			-ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, kheap_object_free(heap, first), 0);
	flush_work(&sleeper->work);
	KUNIT_EXPECT_EQ(test, sleeper->err, 0);
	KUNIT_EXPECT_EQ(test, sleeper->block.granted, SZ_4K);

	sleeper = start_sleeper(test, heap);
	drop_heaps(test);
	flush_work(&sleeper->work);
	KUNIT_EXPECT_EQ(test, sleeper->err, -ENODEV);
}

static struct kunit_case wait_cases[] = {
	KUNIT_CASE(a_wait_ends_in_a_grant_a_timeout_or_the_heaps_death),
	{}
};

KHEAP_SUITE("wait", wait_cases);
