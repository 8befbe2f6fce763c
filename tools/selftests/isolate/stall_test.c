// SPDX-License-Identifier: GPL-2.0
/*
 * A user can make a page fault last for ever. Each case stalls one call of a thread in that
 * way, and then does all that others must still be able to do with the heap.
 */
#include <fcntl.h>
#include <libkheap_reclaim.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "../heaps.h"

#define STALLING_BYTES	(64 * KIB)
#define HEAP		"first-fit,size=128K,reclaim=conservative,on-failure=collect+wait"

static struct stall {
	int heap;
	uint64_t handle;
	/* Memory whose faults go to @faults, where nobody answers them. */
	char *memory;
	int faults;
	int (*call)(void);
	int result;
} stall;

static void *make_call(void *unused)
{
	stall.result = stall.call();
	return unused;
}

static void set_up(void)
{
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register area = { .mode = UFFDIO_REGISTER_MODE_MISSING };

	stall.faults = syscall(SYS_userfaultfd, O_CLOEXEC);
	skip_unless(stall.faults >= 0, "this kernel has no userfaultfd");
	stall.heap = made_heap("stalled", HEAP, KHEAP_CREATE_EXPLAIN);
	stall.handle = allocated(stall.heap, STALLING_BYTES).handle;
	stall.memory = mmap(NULL, STALLING_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	area.range = (struct uffdio_range){ (uintptr_t)stall.memory, STALLING_BYTES };
	/* The first page is there, so that a copy stalls part of the way through. */
	stall.memory[0] = 1;
	CHECK_EQ(raw_ioctl(stall.faults, UFFDIO_API, &api), 0);
	CHECK_EQ(raw_ioctl(stall.faults, UFFDIO_REGISTER, &area), 0);
}

static pthread_t start(int (*call)(void))
{
	pthread_t thread;

	stall.call = call;
	CHECK_EQ(pthread_create(&thread, NULL, make_call, NULL), 0);
	return thread;
}

static void await_fault(void)
{
	struct uffd_msg fault;

	CHECK_EQ(read(stall.faults, &fault, sizeof(fault)), sizeof(fault));
}

/* Lets the call go on, and returns its result. */
static int finish(pthread_t thread)
{
	close(stall.faults);
	CHECK_EQ(pthread_join(thread, NULL), 0);
	return stall.result;
}

static void read_file(const char *path)
{
	char text[4 * KIB];

	CHECK(read(open(path, O_RDONLY), text, sizeof(text)) > 0);
}

/* If any of this waited for the stalled thread, the alarm would end the test. */
static void use_and_destroy_heap(void)
{
	int other = connected();

	alarm(120);
	CHECK_EQ(kheap_open(other, "stalled"), 0);
	CHECK_EQ(kheap_pin(other, allocated(other, 8).handle, NULL), 0);
	close(other);
	read_file("/proc/kheap/frames");
	read_file("/proc/kheap/heaps");
	CHECK_EQ(kheap_destroy(stall.heap, "stalled"), 0);
	alarm(0);
}

static int outcome_of_stalling(int (*call)(void))
{
	pthread_t thread;

	set_up();
	thread = start(call);
	await_fault();
	use_and_destroy_heap();
	return finish(thread);
}

static int call_read(void)
{
	return kheap_read(stall.heap, stall.handle, 0, stall.memory, STALLING_BYTES);
}

static int call_write(void)
{
	return kheap_write(stall.heap, stall.handle, 0, stall.memory, STALLING_BYTES);
}

static void *missing_page(void)
{
	return stall.memory + STALLING_BYTES / 2;
}

static int call_explain(void)
{
	return kheap_explain(stall.heap, missing_page(), NULL);
}

static int call_claim(void)
{
	return raw_ioctl(stall.heap, KHEAP_IOC_CLAIM, missing_page());
}

/* It unmaps the heap again, since a mapped heap cannot be destroyed. */
static int become_mutator(void)
{
	size_t size;
	void *base;

	return kheap_map(stall.heap, &base, &size) ?: munmap(base, size) ?:
	       kheap_set_roots(stall.heap, stall.memory, STALLING_BYTES, 0);
}

static int call_collect(void)
{
	return become_mutator() ?: kheap_collect(stall.heap, &(struct kheap_collection){});
}

static int call_alloc_that_collects(void)
{
	return become_mutator() ?: try_alloc(stall.heap, STALLING_BYTES + 8);
}

TEST(a_stalled_buffer_holds_up_nobody)
{
	CHECK_EQ(outcome_of_stalling(call_read), -ENODEV);
	CHECK_EQ(outcome_of_stalling(call_write), -ENODEV);
	CHECK_EQ(outcome_of_stalling(call_explain), -ENODEV);
	CHECK_EQ(outcome_of_stalling(call_claim), -ENODEV);
}

TEST(stalled_roots_hold_up_nobody)
{
	CHECK_EQ(outcome_of_stalling(call_collect), -ENODEV);
	CHECK_EQ(outcome_of_stalling(call_alloc_that_collects), -ENODEV);
}

static int call_alloc_that_waits(void)
{
	struct kheap_block *block = (void *)stall.memory;

	*block = (struct kheap_block){ .size = STALLING_BYTES + 8 };
	return kheap_alloc(stall.heap, block);
}

/* The request's page goes while it waits, so that only its answer stalls. */
TEST(a_stalled_answer_holds_up_nobody)
{
	pthread_t thread;

	set_up();
	thread = start(call_alloc_that_waits);
	while (!stats_of(stall.heap).waiters)
		usleep(1000);
	CHECK_EQ(madvise(stall.memory, STALLING_BYTES, MADV_DONTNEED), 0);
	CHECK_EQ(kheap_free(stall.heap, stall.handle), 0);
	await_fault();
	use_and_destroy_heap();
	CHECK_EQ(finish(thread), 0);
}

TEST(a_read_goes_on_from_where_it_stalled)
{
	static char bytes[STALLING_BYTES];
	pthread_t thread;

	set_up();
	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = i % 251;
	CHECK_EQ(kheap_write(stall.heap, stall.handle, 0, bytes, sizeof(bytes)), 0);
	thread = start(call_read);
	await_fault();
	CHECK_EQ(finish(thread), 0);
	CHECK(!memcmp(stall.memory, bytes, sizeof(bytes)));
	CHECK_EQ(kheap_destroy(stall.heap, NULL), 0);
}

static int call_read_of_map(void)
{
	return read(open("/proc/kheap/heap/stalled/map", O_RDONLY), missing_page(), 6);
}

/* It is the last case, since the heap's name stays taken until the reader has gone on. */
TEST(a_stalled_reader_of_proc_holds_up_nobody)
{
	CHECK_EQ(outcome_of_stalling(call_read_of_map), 6);
}
