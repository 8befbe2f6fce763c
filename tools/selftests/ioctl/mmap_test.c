// SPDX-License-Identifier: GPL-2.0
/* Mappings, and how long they keep a heap's pages. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "../heaps.h"

#define HEAP_SIZE	(256 * KIB)
#define DESCRIPTION	"first-fit,size=256K"

static char *mapped(int heap)
{
	size_t size;
	void *base;

	CHECK_EQ(kheap_map(heap, &base, &size), 0);
	CHECK_EQ(size, HEAP_SIZE);
	return base;
}

static int try_map(int heap, size_t length, int flags, off_t offset)
{
	void *base = mmap(NULL, length, PROT_READ | PROT_WRITE, flags, heap, offset);

	return base == MAP_FAILED ? -errno : 0;
}

TEST(the_mapping_and_the_ioctls_see_the_same_bytes)
{
	int heap = private_heap(DESCRIPTION);
	char *base = mapped(heap), seen[3];
	struct kheap_block block;

	allocated(heap, 5000);
	block = allocated(heap, 100);
	CHECK_EQ(kheap_write(heap, block.handle, 0, "Hello", 6), 0);
	CHECK(!strcmp(base + block.offset, "Hello"));
	base[block.offset + 4] = '!';
	CHECK_EQ(kheap_read(heap, block.handle, 3, seen, 3), 0);
	CHECK(!strcmp(seen, "l!"));

	/* The heap's own records are out of reach. */
	memset(base, 0xff, HEAP_SIZE);
	CHECK_EQ(kheap_free(heap, block.handle), 0);
	CHECK_EQ(kheap_check(heap, NULL), 0);
	munmap(base, HEAP_SIZE);
}

TEST(a_new_heap_shows_nothing_of_the_last)
{
	static char zeroes[HEAP_SIZE];

	for (int round = 0; round < 2; round++) {
		int heap = private_heap(DESCRIPTION);
		char *base = mapped(heap);

		CHECK(!memcmp(base, zeroes, HEAP_SIZE));
		memset(base, 0x5a, HEAP_SIZE);
		munmap(base, HEAP_SIZE);
		close(heap);
	}
}

TEST(a_block_can_be_copied_within_its_own_mapping)
{
	int heap = private_heap(DESCRIPTION);
	struct kheap_block block = allocated(heap, 5);
	char *base = mapped(heap);

	memcpy(base + 8192, "self", 5);
	CHECK_EQ(kheap_write(heap, block.handle, 0, base + 8192, 5), 0);
	CHECK_EQ(kheap_read(heap, block.handle, 0, base + 16384, 5), 0);
	CHECK(!strcmp(base + 16384, "self"));
	munmap(base, HEAP_SIZE);
}

static void write_and_unmap(void *base)
{
	*(char *)base = 'c';
	munmap(base, HEAP_SIZE);
}

TEST(pages_outlive_fork_close_and_a_partial_unmap)
{
	uint64_t before = region_free_bytes();
	int heap = private_heap(DESCRIPTION);
	char *base = mapped(heap);

	close(heap);
	CHECK(child_passed(spawn(write_and_unmap, base)));
	CHECK_EQ(base[0], 'c');
	munmap(base + HEAP_SIZE / 4, HEAP_SIZE / 2);
	munmap(base, HEAP_SIZE / 4);
	base[HEAP_SIZE - 1] = 'p';
	CHECK_EQ(region_free_bytes(), before - HEAP_SIZE);
	munmap(base, HEAP_SIZE);
	CHECK_EQ(region_free_bytes(), before);
}

TEST(a_mapping_alone_keeps_the_module_loaded)
{
	int heap = private_heap(DESCRIPTION);
	char *base = mapped(heap);

	close(heap);
	CHECK(syscall(SYS_delete_module, "kheap", 0) && errno == EWOULDBLOCK);
	munmap(base, HEAP_SIZE);
}

TEST(a_heap_cannot_be_destroyed_while_any_part_is_mapped)
{
	int heap = made_heap("mapped", DESCRIPTION, 0), other = connected();
	char *base = mapped(heap);

	CHECK_EQ(kheap_destroy(heap, NULL), -EBUSY);
	CHECK(child_passed(spawn(write_and_unmap, base)));
	munmap(base + HEAP_SIZE / 4, HEAP_SIZE / 2);
	munmap(base, HEAP_SIZE / 4);
	CHECK_EQ(kheap_destroy(other, "mapped"), -EBUSY);
	munmap(base, HEAP_SIZE);
	CHECK_EQ(kheap_destroy(other, "mapped"), 0);
	CHECK_EQ(try_map(heap, HEAP_SIZE, MAP_SHARED, 0), -ENODEV);
}

TEST(a_mapping_is_shared_and_stays_within_the_heap)
{
	int heap = private_heap(DESCRIPTION);
	char *base;

	CHECK_EQ(try_map(heap, HEAP_SIZE, MAP_PRIVATE, 0), -EINVAL);
	CHECK_EQ(try_map(heap, HEAP_SIZE + 1, MAP_SHARED, 0), -EINVAL);
	CHECK_EQ(try_map(heap, 1, MAP_SHARED, HEAP_SIZE), -EINVAL);
	base = mapped(heap);
	CHECK(mremap(base, HEAP_SIZE, 2 * HEAP_SIZE, MREMAP_MAYMOVE) == MAP_FAILED);
	munmap(base, HEAP_SIZE);
	CHECK_EQ(kheap_destroy(heap, NULL), 0);
}

TEST(there_must_be_bytes_to_map)
{
	CHECK_EQ(try_map(connected(), 1, MAP_SHARED, 0), -EBADFD);
	CHECK_EQ(try_map(made_heap(NULL, DESCRIPTION, KHEAP_CREATE_BARE), 1, MAP_SHARED, 0),
		 -ENXIO);
}

TEST(the_control_file_says_that_a_heap_is_mapped)
{
	int heap = made_heap("held", "buddy,size=4K", 0);
	int control = open("/proc/kheap/control", O_RDWR);
	char said[KHEAP_WHY_MAX] = {};
	size_t size;
	void *base;

	CHECK_EQ(kheap_map(heap, &base, &size), 0);
	CHECK(dprintf(control, "destroy held") < 0 && errno == EBUSY);
	CHECK(read(control, said, sizeof(said) - 1) > 0 && strstr(said, "is mapped"));
	munmap(base, size);
	CHECK_EQ(kheap_destroy(heap, "held"), 0);
}
