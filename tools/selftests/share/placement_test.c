// SPDX-License-Identifier: GPL-2.0
/* Alignment and physical addresses, checked against the kernel's own page tables. */
#include <linux/capability.h>

#include "share.h"

static int try_aligned(int heap, uint32_t align)
{
	return kheap_alloc(heap, &(struct kheap_block){ .size = 8, .align = align });
}

static void align_up_to_the_most(int heap)
{
	struct kheap_info info;
	size_t size;
	char *base;

	CHECK(!kheap_info(heap, &info) && !kheap_map(heap, (void **)&base, &size));
	test_context = info.policy;
	allocated(heap, 8);
	for (uint32_t align = PAGE; align <= KHEAP_ALIGN_MAX; align *= 2) {
		struct kheap_block block = aligned_block(heap, 100, align);
		char *address = base + block.offset;

		*address = 1;
		CHECK_EQ(block.offset % align, 0);
		CHECK_EQ((uintptr_t)address % align, 0);
		CHECK_EQ(physical(heap, block.handle) % align, 0);
		CHECK_EQ(physical(heap, block.handle), physical_by_pagemap(address));
		CHECK_EQ(kheap_free(heap, block.handle), 0);
	}
	CHECK_REFUSED(heap, try_aligned(heap, 2 * KHEAP_ALIGN_MAX), EINVAL);
	munmap(base, size);
}

TEST(a_block_is_aligned_in_the_heap_in_the_mapping_and_in_memory)
{
	/* What follows this heap in the region is aligned to no more than a page. */
	private_heap("tlsf,size=8");
	on_every_policy("size=3M", align_up_to_the_most);
}

TEST(a_small_heap_is_aligned_up_to_its_size)
{
	int heap;

	private_heap("tlsf,size=8");
	heap = private_heap("first-fit,size=192K");
	CHECK_REFUSED(heap, try_aligned(heap, 256 * KIB), EINVAL);
	CHECK_EQ(physical(heap, aligned_block(heap, 8, 128 * KIB).handle) % (128 * KIB), 0);
}

TEST(a_heap_that_fits_only_unaligned_is_made_and_promises_no_more)
{
	char description[64];
	int heap;

	private_heap("tlsf,size=64K");
	sprintf(description, "first-fit,size=%llu", (unsigned long long)region_free_bytes());
	heap = private_heap(description);
	CHECK_REFUSED(heap, try_aligned(heap, 128 * KIB), EINVAL);
	CHECK_EQ(physical(heap, aligned_block(heap, 8, 64 * KIB).handle) % (64 * KIB), 0);
}

static void ask_without_rawio(void *unused)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	int heap = private_heap("tlsf,size=64K");
	struct kheap_physical request = { .handle = allocated(heap, 8).handle };

	(void)unused;
	CHECK(!syscall(SYS_capget, &header, sets));
	sets[0].effective &= ~(1U << CAP_SYS_RAWIO);
	CHECK(!syscall(SYS_capset, &header, sets));
	CHECK_EQ(raw_ioctl(heap, KHEAP_IOC_PHYSICAL, &request), -EPERM);
	CHECK_EQ(request.address, 0);
}

TEST(only_rawio_learns_a_physical_address)
{
	CHECK(child_passed(spawn(ask_without_rawio, NULL)));
}

TEST(only_a_live_block_of_bytes_has_a_physical_address)
{
	int bare = made_heap(NULL, "tlsf", KHEAP_CREATE_BARE), heap = private_heap("tlsf,size=64K");
	uint64_t handle = allocated(heap, 8).handle, address;

	CHECK_EQ(kheap_physical(bare, allocated(bare, 8).handle, &address), -ENXIO);
	CHECK_EQ(raw_ioctl(heap, KHEAP_IOC_PHYSICAL, BAD_POINTER), -EFAULT);
	CHECK_EQ(kheap_free(heap, handle), 0);
	CHECK_EQ(kheap_physical(heap, handle, &address), -ESTALE);
}

/* The address at which a region of 4M ends, or 0 if none can be had below @below. */
static uint64_t region_end(unsigned long long below)
{
	char parameters[64];
	uint64_t end;
	int heap, err;

	CHECK_EQ(rmmod("kheap"), 0);
	sprintf(parameters, "size=4M policy=none below=%llu", below);
	err = insmod("kheap", parameters);
	if (err == -ENOMEM)
		return 0;
	CHECK_EQ(err, 0);
	heap = private_heap("first-fit,size=4M");
	end = physical(heap, allocated(heap, 8).handle) + 4 * MIB;
	close(heap);
	return end;
}

TEST(the_region_does_not_pass_the_address_given)
{
	uint64_t end = region_end(4096 * MIB);

	CHECK(end && end <= 4096 * MIB);
	CHECK(region_end(end - 1) < end);
}
