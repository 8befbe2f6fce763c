// SPDX-License-Identifier: GPL-2.0
/* Arguments that the kernel cannot read or write. */
#include <fcntl.h>
#include <sys/mman.h>

#include "../heaps.h"

static void *read_only_copy(const void *bytes, size_t size)
{
	void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(page != MAP_FAILED);
	memcpy(page, bytes, size);
	CHECK_EQ(mprotect(page, size, PROT_READ), 0);
	return page;
}

TEST(every_request_refuses_a_bad_argument)
{
	static const unsigned long requests[] = {
		KHEAP_IOC_REGION, KHEAP_IOC_POLICY, KHEAP_IOC_LIST, KHEAP_IOC_DESTROY,
		KHEAP_IOC_ALLOC, KHEAP_IOC_RESERVE, KHEAP_IOC_REALLOC, KHEAP_IOC_LOCATE,
		KHEAP_IOC_FREE, KHEAP_IOC_BATCH, KHEAP_IOC_READ, KHEAP_IOC_WRITE, KHEAP_IOC_INFO,
		KHEAP_IOC_STATS, KHEAP_IOC_WALK, KHEAP_IOC_CHECK, KHEAP_IOC_EXPLAIN,
	};
	int heap = made_heap(NULL, "buddy,size=4K", KHEAP_CREATE_EXPLAIN);

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
		CHECK_REFUSED(heap, raw_ioctl(heap, requests[i], BAD_POINTER), EFAULT);
	CHECK_EQ(raw_ioctl(connected(), KHEAP_IOC_CREATE, BAD_POINTER), -EFAULT);
	CHECK_EQ(raw_ioctl(connected(), KHEAP_IOC_OPEN, BAD_POINTER), -EFAULT);
}

TEST(a_bad_buffer_is_refused)
{
	int heap = made_heap(NULL, "buddy,size=4K", KHEAP_CREATE_EXPLAIN);
	uint64_t handle = allocated(heap, 100).handle, from = 0;

	CHECK_REFUSED(heap, kheap_read(heap, handle, 0, BAD_POINTER, 10), EFAULT);
	CHECK_REFUSED(heap, kheap_write(heap, handle, 0, BAD_POINTER, 10), EFAULT);
	CHECK_REFUSED(heap, kheap_walk(heap, &from, BAD_POINTER, 10), EFAULT);
	CHECK_REFUSED(heap, kheap_batch(heap, BAD_POINTER, 10, NULL), EFAULT);
	CHECK_REFUSED(heap, kheap_explain(heap, BAD_POINTER, NULL), EFAULT);
}

TEST(a_bad_command_buffer_is_refused)
{
	void *command = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(write(open("/proc/kheap/control", O_WRONLY), command, 10) < 0 && errno == EFAULT);
}

TEST(a_write_from_a_bad_buffer_keeps_the_old_bytes)
{
	int heap = private_heap("buddy,size=4K");
	uint64_t handle = allocated(heap, 5).handle;
	char seen[5];

	CHECK_EQ(kheap_write(heap, handle, 0, "kept", 5), 0);
	CHECK_EQ(kheap_write(heap, handle, 0, BAD_POINTER, 5), -EFAULT);
	CHECK_EQ(kheap_read(heap, handle, 0, seen, 5), 0);
	CHECK(!strcmp(seen, "kept"));
}

TEST(a_block_whose_handle_cannot_be_delivered_is_not_kept)
{
	struct kheap_op op = { .code = KHEAP_OP_ALLOC, .block.size = 104 };
	struct kheap_op *fixed = read_only_copy(&op, sizeof(op));
	int heap = private_heap("first-fit,size=4K");

	CHECK_REFUSED(heap, kheap_alloc(heap, &fixed->block), EFAULT);
	CHECK_REFUSED(heap, kheap_reserve(heap, &fixed->block), EFAULT);
	CHECK_REFUSED(heap, kheap_batch(heap, fixed, 1, NULL), EFAULT);
}

TEST(a_realloc_that_cannot_answer_changes_nothing)
{
	int heap = private_heap("first-fit,size=4K");
	struct kheap_block block = { .handle = allocated(heap, 8).handle, .size = 100 };

	allocated(heap, 8);
	CHECK_REFUSED(heap, kheap_realloc(heap, read_only_copy(&block, sizeof(block))), EFAULT);
}
