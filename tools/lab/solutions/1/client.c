// SPDX-License-Identifier: GPL-2.0
/*
 * Lab 1: a first client of /dev/kheap.
 *
 *   client NAME DESCRIPTION TEXT
 *
 * Makes a named heap, stores TEXT in a new block of just its length, and prints
 * the block's handle. If a step is refused it says why, and exits with 1.
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include <kheap.h>

static void create_heap(int device, const char *name, const char *description)
{
	/* BEGIN SOLUTION: KHEAP_IOC_CREATE. If it fails, its why field has the reason. */
	struct kheap_create create = {};

	if (strlen(name) >= sizeof(create.name) ||
	    strlen(description) >= sizeof(create.description))
		errx(1, "the name or the description is too long");
	memcpy(create.name, name, strlen(name));
	memcpy(create.description, description, strlen(description));
	if (ioctl(device, KHEAP_IOC_CREATE, &create))
		errx(1, "%s", create.why);
	/* END SOLUTION: errx(1, "create_heap() is not written yet"); */
}

/* Returns the block's handle. */
static uint64_t allocate(int device, size_t size)
{
	/* BEGIN SOLUTION: KHEAP_IOC_ALLOC. If it fails, call err(). */
	struct kheap_block block = { .size = size };

	if (ioctl(device, KHEAP_IOC_ALLOC, &block))
		err(1, "alloc");
	return block.handle;
	/* END SOLUTION: errx(1, "allocate() is not written yet"); */
}

static void store(int device, uint64_t handle, const char *text)
{
	/* BEGIN SOLUTION: KHEAP_IOC_WRITE. */
	struct kheap_io io = {
		.handle = handle,
		.length = strlen(text),
		.buffer = (uintptr_t)text,
	};

	if (ioctl(device, KHEAP_IOC_WRITE, &io))
		err(1, "write");
	/* END SOLUTION: errx(1, "store() is not written yet"); */
}

int main(int argc, char **argv)
{
	uint64_t handle;
	int device;

	if (argc != 4)
		errx(2, "usage: client NAME DESCRIPTION TEXT");
	device = open("/dev/kheap", O_RDWR);
	if (device < 0)
		err(1, "/dev/kheap");
	create_heap(device, argv[1], argv[2]);
	handle = allocate(device, strlen(argv[3]));
	store(device, handle, argv[3]);
	printf("0x%jx\n", (uintmax_t)handle);
	return 0;
}
