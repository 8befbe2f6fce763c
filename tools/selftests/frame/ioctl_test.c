// SPDX-License-Identifier: GPL-2.0
/* Records and marks through libkheap, as a C program that plays the compiler uses them. */
#include <fcntl.h>
#include <libkheap_frame.h>
#include <libkheap_reclaim.h>
#include <sys/mman.h>

#include "../heaps.h"

#define DEEP		500
#define STRANGER	1003

/* outer has the local x, and inner is nested in it. */
enum { OUTER = 1, INNER };

static struct kheap_variable x = { .name = "x", .role = KHEAP_ROLE_LOCAL, .length = 1 };

static int with_program(int heap)
{
	struct kheap_procedure outer = { .name = "outer", .count = 1 };
	struct kheap_procedure inner = { .name = "inner", .parent = OUTER };

	CHECK_EQ(kheap_declare(heap, &outer, &x), 0);
	CHECK_EQ(kheap_declare(heap, &inner, NULL), 0);
	return heap;
}

static struct kheap_call called(int heap, uint32_t procedure, uint32_t hops)
{
	struct kheap_call call = { .callee.procedure = procedure, .hops = hops };

	CHECK_EQ(kheap_call(heap, &call), 0);
	return call;
}

static int try_return(int heap)
{
	return kheap_return(heap, &(struct kheap_return){});
}

static struct kheap_mark marked(int heap)
{
	struct kheap_mark mark;

	CHECK_EQ(kheap_mark(heap, &mark), 0);
	return mark;
}

static int try_release(int heap, uint64_t top)
{
	return kheap_release(heap, &(struct kheap_release){ .top = top });
}

TEST(a_smashed_stack_misleads_only_the_program)
{
	int heap = with_program(private_heap("stack,size=4K"));
	struct kheap_access access = { .hops = 1, .offset = x.offset };
	uint64_t outer_sp = called(heap, OUTER, 0).motion.after.sp;
	struct kheap_return ret = {};
	size_t size;
	void *base;

	called(heap, INNER, 0);
	CHECK_EQ(kheap_map(heap, &base, &size), 0);
	memset(base, 0x41, size);
	munmap(base, size);
	CHECK_EQ(kheap_load(heap, &access), 0);
	CHECK_EQ(access.value.word, 0x4141414141414141);
	CHECK_EQ(access.address, outer_sp + x.offset);
	CHECK_EQ(kheap_return(heap, &ret), 0);
	CHECK_EQ(ret.motion.after.sp, outer_sp);
	CHECK_EQ(ret.return_address, 0);
	CHECK_EQ(kheap_check(heap, NULL), 0);
}

TEST(only_a_return_frees_a_record)
{
	int heap = with_program(private_heap("stack,size=4K"));
	uint64_t record = called(heap, OUTER, 0).handle;

	CHECK_REFUSED(heap, kheap_free(heap, record), EPERM);
	CHECK_REFUSED(heap, try_realloc(heap, record, 8), EPERM);
	allocated(heap, 8);
	CHECK_REFUSED(heap, try_release(heap, 0), EPERM);
}

TEST(release_withdraws_handles_or_changes_nothing)
{
	int heap = private_heap("stack,size=4K");
	uint64_t kept = allocated(heap, 8).handle, lower = allocated(heap, 8).handle;
	uint64_t upper = allocated(heap, 8).handle;
	struct kheap_release release = { .top = 8 };

	CHECK(marked(heap).handle == upper);
	CHECK_EQ(kheap_pin(heap, lower, NULL), 0);
	CHECK_REFUSED(heap, kheap_release(heap, &release), EBUSY);
	CHECK(release.handle == lower);
	CHECK_EQ(kheap_unpin(heap, lower), 0);
	CHECK_EQ(kheap_release(heap, &release), 0);
	CHECK_EQ(release.freed_blocks, 2);
	CHECK_REFUSED(heap, kheap_free(heap, lower), ESTALE);
	CHECK_REFUSED(heap, try_release(heap, 16), ESTALE);
	CHECK(marked(heap).handle == kept);
}

/* A dangling pointer holds a slot back, so the handles are not in the order of the blocks. */
TEST(release_finds_handles_in_any_order)
{
	struct kheap_block holder = { .size = 8, .pointers = 1 };
	int heap = private_heap("stack,size=4K");
	struct kheap_release release = { .top = 8 };
	uint64_t gone, last;

	CHECK_EQ(kheap_alloc(heap, &holder), 0);
	gone = allocated(heap, 8).handle;
	CHECK_EQ(kheap_link(heap, holder.handle, 0, gone), 0);
	CHECK_EQ(kheap_free(heap, gone), 0);
	allocated(heap, 8);
	CHECK_EQ(kheap_link(heap, holder.handle, 0, 0), 0);
	last = allocated(heap, 8).handle;
	CHECK(marked(heap).handle == last);
	CHECK_EQ(kheap_release(heap, &release), 0);
	CHECK_EQ(release.freed_blocks, 2);
	CHECK(marked(heap).handle == holder.handle);
}

TEST(bad_requests_change_nothing)
{
	int heap = with_program(private_heap("first-fit,size=4K"));
	struct kheap_call calls[] = {
		{ .callee.procedure = 3 },
		{ .callee.procedure = INNER, .hops = UINT32_MAX },
		{ .callee.procedure = INNER, .callee.handle = 12345 },
		{ .callee.procedure = OUTER, .count = 1 },
		{ .callee.procedure = OUTER, .activity = KHEAP_ACTIVITIES_MAX },
	};
	const int call_errors[] = { ENOENT, EACCES, ESTALE, EINVAL, EINVAL };
	struct kheap_access stores[] = {
		{ .offset = 0 },
		{ .offset = x.offset, .hops = 1 },
		{ .offset = x.offset, .index = UINT64_MAX },
		{ .offset = x.offset, .flags = 2 },
		{ .offset = x.offset, .value.kind = KHEAP_VALUE_LINK },
		{ .offset = x.offset, .value = { .kind = KHEAP_VALUE_POINTER, .handle = 999 } },
	};
	const int store_errors[] = { ENOENT, ENOENT, ERANGE, EINVAL, EINVAL, ENOENT };
	struct kheap_array huge = { .name = "a", .length = (1ULL << 61) + 1 };
	struct kheap_procedure many = { .name = "many", .count = KHEAP_VARIABLES_MAX + 1 };
	struct kheap_activity activity = { .activity = KHEAP_ACTIVITIES_MAX };
	struct kheap_closure closure = { .activity = KHEAP_ACTIVITIES_MAX };
	struct kheap_record record = { .fields = (uintptr_t)BAD_POINTER, .count = 1 };

	CHECK_REFUSED(heap, try_return(heap), ESRCH);
	called(heap, OUTER, 0);
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		CHECK_REFUSED(heap, kheap_call(heap, &calls[i]), call_errors[i]);
	for (size_t i = 0; i < ARRAY_SIZE(stores); i++)
		CHECK_REFUSED(heap, kheap_store(heap, &stores[i]), store_errors[i]);
	CHECK_REFUSED(heap, kheap_array(heap, &huge), ENOSPC);
	CHECK_REFUSED(heap, kheap_declare(heap, &many, NULL), E2BIG);
	CHECK_REFUSED(heap, kheap_param(heap, &(struct kheap_param){ .pad = 1 }), EINVAL);
	CHECK_REFUSED(heap, kheap_call(heap, BAD_POINTER), EFAULT);
	CHECK_REFUSED(heap, kheap_array(heap, &(struct kheap_array){ .name = "a" }), EINVAL);
	CHECK_REFUSED(heap, raw_ioctl(heap, KHEAP_IOC_ACTIVITY, &activity), EINVAL);
	CHECK_REFUSED(heap, raw_ioctl(heap, KHEAP_IOC_CLOSURE, &closure), EINVAL);
	CHECK_REFUSED(heap, raw_ioctl(heap, KHEAP_IOC_RECORD, &record), EFAULT);
}

TEST(a_destroyed_heap_refuses_every_kind_of_call)
{
	int heap = private_heap("static,size=4K");

	CHECK_EQ(kheap_destroy(heap, NULL), 0);
	CHECK_EQ(kheap_seal(heap), -ENODEV);
	CHECK_EQ(try_return(heap), -ENODEV);
	CHECK_EQ(kheap_drop(heap, 1), -ENODEV);
	CHECK_EQ(kheap_alloc_wait(heap, &(struct kheap_block){ .size = 8 }, 1), -ENODEV);
	CHECK_EQ(kheap_claim(heap, &(struct kheap_wait){}), -ENODEV);
}

TEST(a_call_that_cannot_be_answered_is_not_made)
{
	static const struct kheap_call read_only = { .callee.procedure = OUTER };
	int heap = with_program(private_heap("stack,size=4K"));

	CHECK_REFUSED(heap, raw_ioctl(heap, KHEAP_IOC_CALL, (void *)&read_only), EFAULT);
}

TEST(a_refused_request_can_be_mended_and_made_again)
{
	int heap = private_heap("stack,size=4K");
	struct kheap_procedure procedure = { .name = "p", .count = 2, .pad = 1 };
	struct kheap_variable variables[] = { x, x };

	CHECK_EQ(kheap_declare(heap, &procedure, variables), -EINVAL);
	procedure.pad = 0;
	CHECK_EQ(kheap_declare(heap, &procedure, variables), -EEXIST);
	variables[1].name[0] = 'y';
	CHECK_EQ(kheap_declare(heap, &procedure, variables), 0);
}

TEST(a_return_serves_the_queue_once_however_many_pointers_it_drops)
{
	int heap = with_program(private_heap("first-fit,size=4K,on-failure=collect"));
	struct kheap_param param = { .value.kind = KHEAP_VALUE_POINTER };
	struct kheap_block all = { .size = 4 * KIB };
	struct kheap_wait wait;
	uint64_t ticket, before;

	called(heap, OUTER, 0);
	for (int i = 0; i < 8; i++) {
		param.value.handle = allocated(heap, 8).handle;
		CHECK_EQ(kheap_param(heap, &param), 0);
		CHECK_EQ(kheap_drop(heap, param.value.handle), 0);
	}
	CHECK_EQ(kheap_alloc_ticket(heap, &all, &ticket), -EINPROGRESS);
	before = stats_of(heap).collections;
	CHECK_EQ(try_return(heap), 0);
	CHECK_EQ(stats_of(heap).collections, before + 1);
	CHECK_EQ(kheap_claim(heap, &wait), 0);
	CHECK_EQ(wait.block.granted, all.size);
}

static size_t rows_in(const char *path, size_t piece)
{
	int fd = open(path, O_RDONLY);
	char buffer[4096];
	size_t rows = 0;
	ssize_t length;

	CHECK(fd >= 0);
	while ((length = read(fd, buffer, piece)) > 0)
		while (length--)
			rows += buffer[length] == '\n';
	CHECK_EQ(length, 0);
	close(fd);
	return rows - 1;
}

TEST(a_deep_stack_is_walked_and_listed)
{
	int heap = with_program(made_heap("deep", "stack,size=1M", 0));
	struct kheap_access dynamic = { .flags = KHEAP_ACCESS_DYNAMIC, .name = "x" };

	called(heap, OUTER, 0);
	for (int depth = 1; depth < DEEP; depth++)
		called(heap, INNER, depth > 1);
	CHECK_EQ(kheap_load(heap, &dynamic), 0);
	CHECK_EQ(dynamic.hops, DEEP - 1);
	CHECK_EQ(dynamic.offset, x.offset);
	CHECK_EQ(rows_in("/proc/kheap/heap/deep/frames", 4096), DEEP);
	CHECK_EQ(kheap_destroy(heap, NULL), 0);
}

TEST(proc_shows_arrays_and_procedure_values)
{
	int heap = with_program(private_heap("stack,size=4K"));
	struct kheap_access store = {
		.offset = x.offset,
		.value = { .kind = KHEAP_VALUE_PROCEDURE, .procedure = OUTER },
	};
	char text[512] = {};

	called(heap, OUTER, 0);
	CHECK_EQ(kheap_store(heap, &store), 0);
	CHECK_EQ(kheap_array(heap, &(struct kheap_array){ .name = "a", .length = 2 }), 0);
	CHECK(read(open("/proc/kheap/frames", O_RDONLY), text, sizeof(text) - 1) > 0);
	CHECK(strstr(text, " x=proc1 a[2]@48\n"));
}

TEST(a_block_may_be_freed_under_a_records_pointer)
{
	int heap = with_program(private_heap("first-fit,size=4K"));
	struct kheap_block block = allocated(heap, 64);
	struct kheap_access store = {
		.offset = x.offset,
		.value = { .kind = KHEAP_VALUE_POINTER, .handle = block.handle },
	};
	char text[512] = {};

	called(heap, OUTER, 0);
	CHECK_EQ(kheap_store(heap, &store), 0);
	CHECK(read(open("/proc/kheap/frames", O_RDONLY), text, sizeof(text) - 1) > 0);
	CHECK(strstr(text, " x=&0"));
	CHECK_EQ(kheap_free(heap, block.handle), 0);
	CHECK_EQ(try_return(heap), 0);
	CHECK_EQ(stats_of(heap).live_blocks, 0);
	CHECK_EQ(kheap_check(heap, NULL), 0);
}

static void stranger_sees_no_record(void *unused __attribute__((unused)))
{
	CHECK_EQ(setuid(STRANGER), 0);
	CHECK_EQ(rows_in("/proc/kheap/frames", 4096), 0);
}

TEST(proc_lists_private_heaps_to_their_owner_alone)
{
	int first = with_program(private_heap("stack,size=4K"));

	private_heap("tlsf,size=4K");
	with_program(private_heap("static,size=4K"));
	called(first, OUTER, 0);
	CHECK_EQ(rows_in("/proc/kheap/frames", 4096), 3);
	CHECK_EQ(rows_in("/proc/kheap/frames", 1), 3);
	CHECK(child_passed(spawn(stranger_sees_no_record, NULL)));
}
