// SPDX-License-Identifier: GPL-2.0
/*
 * A user can stall a copy, and so stay in a heap or in one of its /proc files for ever.
 * Each case stands where that user would, and does what others must still be able to do.
 */
#include <kunit/test.h>
#include <linux/kthread.h>
#include <linux/sched/signal.h>

#include "heap/inspect.h"
#include "heap/table.h"

static struct kheap *make(const char *name)
{
	struct kheap_spec spec = { .name = name, .description = "tlsf,size=4K" };
	struct kheap_why why;

	return kheap_heap_create(&spec, &why);
}

static int destroy(struct kheap *heap)
{
	int err = kheap_heap_destroy(heap);

	kheap_put(heap);
	return err;
}

static void an_entered_heap_can_be_listed(struct kunit *test)
{
	struct kheap *heap = make("stalled");
	struct kheap_info info = {};

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, heap);
	KUNIT_ASSERT_EQ(test, kheap_enter(heap), 0);
	KUNIT_EXPECT_EQ(test, kheap_info(heap, &info), 0);
	kheap_leave(heap);
	KUNIT_EXPECT_STREQ(test, &info.name[0], "stalled");
	destroy(heap);
}

struct destroyer {
	struct kheap *heap;
	struct completion done;
	int err;
};

static int destroy_while_being_killed(void *data)
{
	struct destroyer *destroyer = data;

	allow_signal(SIGKILL);
	send_sig(SIGKILL, current, 1);
	destroyer->err = kheap_heap_destroy_killable(destroyer->heap);
	kthread_complete_and_exit(&destroyer->done, 0);
}

static void a_destroy_that_must_wait_can_be_killed(struct kunit *test)
{
	struct destroyer destroyer = { .heap = make("stalled") };

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, destroyer.heap);
	init_completion(&destroyer.done);
	KUNIT_ASSERT_EQ(test, kheap_enter(destroyer.heap), 0);
	if (!IS_ERR(kthread_run(destroy_while_being_killed, &destroyer, "kheap_destroyer")))
		wait_for_completion(&destroyer.done);
	kheap_leave(destroyer.heap);
	KUNIT_EXPECT_EQ(test, destroyer.err, -EINTR);
	KUNIT_EXPECT_EQ(test, destroy(destroyer.heap), 0);
}

struct watcher {
	struct notifier_block notifier;
	int err;
};

static int use_another_heap(struct notifier_block *notifier, unsigned long event, void *data)
{
	struct watcher *watcher = container_of(notifier, struct watcher, notifier);

	if (event == KHEAP_REMOVED) {
		struct kheap *other = make("");

		watcher->err = PTR_ERR_OR_ZERO(other) ?: destroy(other);
	}
	return NOTIFY_OK;
}

static void heaps_come_and_go_while_a_folder_is_being_removed(struct kunit *test)
{
	struct watcher watcher = { .notifier.notifier_call = use_another_heap, .err = -EAGAIN };
	struct kheap *heap = make("stalled");

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, heap);
	kheap_table_watch(&watcher.notifier);
	destroy(heap);
	kheap_table_unwatch(&watcher.notifier);
	KUNIT_EXPECT_EQ(test, watcher.err, 0);
}

static struct kunit_case stall_cases[] = {
	KUNIT_CASE(an_entered_heap_can_be_listed),
	KUNIT_CASE(a_destroy_that_must_wait_can_be_killed),
	KUNIT_CASE(heaps_come_and_go_while_a_folder_is_being_removed),
	{}
};

static struct kunit_suite stall_suite = { .name = "kheap_stall", .test_cases = stall_cases };

kunit_test_suite(stall_suite);
