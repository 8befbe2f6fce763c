// SPDX-License-Identifier: GPL-2.0
/* Making, finding and destroying heaps. */
#include <signal.h>

#include "../heaps.h"

TEST(a_private_heap_goes_with_its_file)
{
	uint64_t before = region_free_bytes();
	int heap = private_heap("buddy,size=1M");

	allocated(heap, 100);
	CHECK_EQ(region_free_bytes(), before - MIB);
	close(heap);
	CHECK_EQ(region_free_bytes(), before);
}

static void hold_a_mapped_heap(void *unused __attribute__((unused)))
{
	int heap = private_heap("first-fit,size=1M");
	size_t size;
	void *base;

	allocated(heap, 100);
	CHECK_EQ(kheap_map(heap, &base, &size), 0);
	raise(SIGSTOP);
}

TEST(a_private_heap_goes_with_a_killed_process)
{
	uint64_t before = region_free_bytes(), held;
	pid_t child = spawn(hold_a_mapped_heap, NULL);

	CHECK_EQ(waitpid(child, NULL, WUNTRACED), child);
	held = before - region_free_bytes();
	kill(child, SIGKILL);
	CHECK_EQ(waitpid(child, NULL, 0), child);
	CHECK_EQ(held, MIB);
	CHECK_EQ(region_free_bytes(), before);
}

TEST(a_named_heap_keeps_its_blocks_until_it_is_destroyed)
{
	uint64_t before = region_free_bytes();
	int heap = made_heap("kept", "best-fit,size=64K", 0);
	struct kheap_block block = allocated(heap, 100);

	close(heap);
	heap = connected();
	CHECK_EQ(kheap_create(heap, "kept", "buddy,size=64K", 0, NULL), -EEXIST);
	CHECK_EQ(kheap_open(heap, "kept"), 0);
	CHECK_EQ(kheap_locate(heap, block.handle, &block), 0);
	CHECK_EQ(block.size, 100);

	CHECK_EQ(kheap_destroy(connected(), "kept"), 0);
	CHECK_EQ(try_alloc(heap, 1), -ENODEV);
	CHECK_EQ(kheap_free(heap, block.handle), -ENODEV);
	CHECK_EQ(kheap_read(heap, block.handle, 0, &block, 1), -ENODEV);
	CHECK_EQ(kheap_info(heap, &(struct kheap_info){}), -ENODEV);
	CHECK_EQ(kheap_explain(heap, NULL, NULL), -ENODEV);
	CHECK_EQ(kheap_open(connected(), "kept"), -ENOENT);
	CHECK_EQ(kheap_destroy(connected(), "kept"), -ENOENT);
	CHECK_EQ(region_free_bytes(), before);
}

TEST(a_file_is_bound_once)
{
	int fd = connected();

	CHECK_EQ(try_alloc(fd, 1), -EBADFD);
	CHECK_EQ(kheap_destroy(fd, NULL), -EBADFD);
	CHECK_EQ(kheap_open(fd, "default"), 0);
	CHECK_EQ(kheap_open(fd, "default"), -EBUSY);
	CHECK_EQ(kheap_create(fd, "second", "buddy,size=4K", 0, NULL), -EBUSY);
	CHECK_EQ(kheap_open(connected(), "second"), -ENOENT);
}

TEST(a_bad_description_is_refused_in_words)
{
	static const char * const descriptions[] = {
		"", "no-such-policy", "buddy,size=0", "buddy,size=-1", "buddy,size=1X",
		"buddy,size=18446744073709551616", "buddy,size=17179869185G", "buddy,size",
		"buddy,colour=red", "buddy,granule=3", "buddy,granule=0", "buddy,size=100",
		"buddy,index=list", "first-fit,order=random", "first-fit,index=tree,order=lifo",
	};
	uint64_t before = region_free_bytes();
	char why[KHEAP_WHY_MAX];
	int fd = connected();

	for (size_t i = 0; i < ARRAY_SIZE(descriptions); i++) {
		test_context = descriptions[i];
		CHECK_EQ(kheap_create(fd, NULL, descriptions[i], 0, why), -EINVAL);
		CHECK(why[0] && strcmp(why, strerror(EINVAL)));
	}
	CHECK_EQ(region_free_bytes(), before);
}

TEST(a_heap_may_have_a_devices_name)
{
	static const char * const names[] = { "0000:03:00.0", "40000000.sram", "soc@0:qcom,sram" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		CHECK_EQ(kheap_destroy(made_heap(names[i], "buddy,size=4K", 0), names[i]), 0);
}

TEST(a_bad_name_is_refused)
{
	static const char * const names[] = { "a/b", "..", "a b", "a\n", "\xff" };
	int fd = connected();

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		test_context = names[i];
		CHECK_EQ(kheap_create(fd, names[i], "buddy,size=4K", 0, NULL), -EINVAL);
	}
	CHECK_EQ(kheap_open(fd, "a-name-of-just-thirty-two-bytes_"), -ENAMETOOLONG);
}

TEST(create_refuses_unknown_flags_padding_and_endless_text)
{
	struct kheap_create good = { .description = "buddy,size=4K" }, bad;
	int fd = connected();

	bad = good;
	bad.flags = 1U << 31;
	CHECK_EQ(raw_ioctl(fd, KHEAP_IOC_CREATE, &bad), -EINVAL);
	bad = good;
	bad.pad = 1;
	CHECK_EQ(raw_ioctl(fd, KHEAP_IOC_CREATE, &bad), -EINVAL);
	bad = good;
	memset(bad.name, 'a', sizeof(bad.name));
	CHECK_EQ(raw_ioctl(fd, KHEAP_IOC_CREATE, &bad), -EINVAL);
	bad = good;
	memset(bad.description, 'a', sizeof(bad.description));
	CHECK_EQ(raw_ioctl(fd, KHEAP_IOC_CREATE, &bad), -EINVAL);
	CHECK_EQ(raw_ioctl(fd, KHEAP_IOC_CREATE, &good), 0);
}

TEST(only_a_bare_heap_can_outgrow_the_region)
{
	uint64_t before = region_free_bytes();
	int heap = connected();
	struct kheap_block block;
	char byte = 0;

	CHECK_EQ(kheap_create(heap, NULL, "first-fit,size=64G", 0, NULL), -ENOSPC);
	CHECK_EQ(kheap_create(heap, NULL, "first-fit,size=64G", KHEAP_CREATE_BARE, NULL), 0);
	CHECK_EQ(region_free_bytes(), before);
	allocated(heap, 5ULL << 30);
	block = allocated(heap, 1);
	CHECK_EQ(block.offset, 5ULL << 30);
	CHECK_EQ(kheap_read(heap, block.handle, 0, &byte, 1), -ENXIO);
	CHECK_EQ(kheap_write(heap, block.handle, 0, &byte, 1), -ENXIO);
}

TEST(the_list_has_each_heap_and_a_description_that_makes_its_like)
{
	int heap = private_heap("next-fit,size=12K,granule=2,order=lifo,header=4");
	struct kheap_info own, listed, copy;

	CHECK_EQ(kheap_info(heap, &own), 0);
	CHECK_EQ(own.size, 12 * KIB);
	CHECK_EQ(own.granule, 2);
	CHECK_EQ(kheap_list(heap, own.id, &listed), 0);
	CHECK(!memcmp(&own, &listed, sizeof(own)));
	CHECK_EQ(kheap_list(heap, UINT32_MAX, &listed), -ENOENT);

	heap = private_heap(own.description);
	CHECK_EQ(kheap_info(heap, &copy), 0);
	CHECK(!strcmp(own.description, copy.description));
	CHECK_EQ(allocated(heap, 1).granted, 6);
}

TEST(an_unknown_request_is_not_ours)
{
	int heap = private_heap("buddy,size=4K");

	CHECK_EQ(raw_ioctl(heap, _IO(KHEAP_IOC_MAGIC, 0xff), NULL), -ENOTTY);
	CHECK_EQ(raw_ioctl(heap, _IOWR(KHEAP_IOC_MAGIC, 0x10, __u32), &(__u32){ 0 }), -ENOTTY);
}
