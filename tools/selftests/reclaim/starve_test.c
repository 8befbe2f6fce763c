// SPDX-License-Identifier: GPL-2.0
/* Steps of frames and deferred requests, when memory or the caller's buffer fails them. */
#include <libkheap_frame.h>
#include <libkheap_reclaim.h>

#include "../stress/faults.h"

#define FAILSLAB "/sys/kernel/debug/failslab/"

/* An xarray tries twice for a node, so every allocation of the call must fail. */
static int with_no_memory(int heap, unsigned long request, void *argument)
{
	int doomed = open("/proc/self/make-it-fail", O_WRONLY), err;

	allow_faults();
	write_number(FAILSLAB "task-filter", 1);
	write_number(FAILSLAB "times", -1);
	write_number(FAILSLAB "probability", 100);
	CHECK_EQ(write(doomed, "1", 1), 1);
	err = raw_ioctl(heap, request, argument);
	CHECK_EQ(write(doomed, "0", 1), 1);
	write_number(FAILSLAB "probability", 0);
	write_number(FAILSLAB "task-filter", 0);
	close(doomed);
	return err;
}

/* outer(a, b), and inner(a, b) nested in it. A first call leaves spares in every pool. */
TEST(a_pointer_that_cannot_be_filed_is_not_stored_or_passed)
{
	struct kheap_variable variables[] = {
		{ .name = "a", .role = KHEAP_ROLE_PARAM, .length = 1 },
		{ .name = "b", .role = KHEAP_ROLE_PARAM, .length = 1 },
	};
	struct kheap_procedure outer = { .name = "outer", .count = 2 };
	struct kheap_procedure inner = { .name = "inner", .count = 2, .parent = 1 };
	struct kheap_access store = { .flags = KHEAP_ACCESS_DYNAMIC, .name = "b" };
	struct kheap_call call = { .callee.procedure = 1, .count = 2 };
	int heap = private_heap("stack,size=4K");
	struct kheap_param param = {};

	CHECK_EQ(kheap_declare(heap, &outer, variables), 0);
	CHECK_EQ(kheap_declare(heap, &inner, variables), 0);
	store.value.kind = KHEAP_VALUE_POINTER;
	store.value.handle = allocated(heap, 8).handle;
	CHECK_EQ(kheap_param(heap, &param) ?: kheap_param(heap, &param), 0);
	CHECK_EQ(kheap_call(heap, &call), 0);
	CHECK_REFUSED(heap, with_no_memory(heap, KHEAP_IOC_STORE, &store), ENOMEM);
	CHECK_EQ(with_no_memory(heap, KHEAP_IOC_RECORD, &(struct kheap_record){ .count = 1 }),
		 -ENOMEM);

	param.value = store.value;
	CHECK_EQ(kheap_param(heap, &param) ?: kheap_param(heap, &param), 0);
	call = (struct kheap_call){ .callee.procedure = 2, .count = 2 };
	CHECK_REFUSED(heap, with_no_memory(heap, KHEAP_IOC_CALL, &call), ENOMEM);
	CHECK_EQ(kheap_call(heap, &call), 0);
}

/* The request's @nth copy or allocation fails. */
static int starved_wait(int heap, uint32_t flags, int nth)
{
	struct kheap_wait wait = { .block.size = 8, .flags = flags };
	int fail_nth = open("/proc/thread-self/fail-nth", O_WRONLY), err;
	char digit = '0' + nth;

	CHECK_EQ(write(fail_nth, &digit, 1), 1);
	err = raw_ioctl(heap, KHEAP_IOC_WAIT, &wait);
	while (write(fail_nth, "0", 1) < 0)
		;
	close(fail_nth);
	return err;
}

TEST(a_block_or_ticket_that_the_caller_cannot_learn_of_is_taken_back)
{
	int blocks = 0, tickets = 0, no_memory = 0;

	allow_faults();
	for (int nth = 1; nth <= 9; nth++) {
		int heap = private_heap("first-fit,size=8,on-failure=wait"), err;

		CHECK_EQ(kheap_free(heap, allocated(heap, 8).handle), 0);
		err = starved_wait(heap, 0, nth);
		CHECK_EQ(stats_of(heap).live_blocks, !err);
		blocks += stats_of(heap).frees - 1;
		if (err)
			allocated(heap, 8);

		err = starved_wait(heap, KHEAP_WAIT_TICKET, nth);
		CHECK_EQ(stats_of(heap).waiters, err == -EINPROGRESS);
		tickets += err == -EFAULT && stats_of(heap).waits;
		no_memory += err == -ENOMEM;
		close(heap);
	}
	CHECK(blocks && tickets && no_memory);
}
