// SPDX-License-Identifier: GPL-2.0
/*
 * A worker that lends out pages in every way, and holds them long after it has closed their
 * heap. Were they given to a later heap, they would be zeroed or written over.
 */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "../share/importer.h"
#include "../share/ring.h"
#include "stress.h"

#define HOLDS		6
#define PAGES_MAX	3
#define PAGE_SIZE_MAX	65536

enum holder { BY_PIPE, BY_RING, BY_MAPPING, BY_DRIVER, HOLDERS };

static struct hold {
	/* 0 if nothing is held. */
	size_t size;
	enum holder holder;
	uint8_t byte;
	/* What the bytes are read through. Only a pipe and a ring use the pipe. */
	int pipe[2];
	struct ring ring;
	uint8_t *mapping;
	int importer;
} holds[HOLDS];

static bool importer_loaded;

/* A kernel without dma-buf has no importer, and its kheap has no export. */
void load_importer(void)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/tools/selftests/stress/module/%s.ko",
		 getenv("KHEAP_MODULES"), IMPORTER_NAME);
	fd = open(path, O_RDONLY);
	importer_loaded = fd >= 0;
	REQUIRE(!importer_loaded || !syscall(SYS_finit_module, fd, "", 0), "no importer: %m");
	close(fd);
}

void unload_importer(void)
{
	REQUIRE(!importer_loaded || !syscall(SYS_delete_module, IMPORTER_NAME, O_NONBLOCK),
		"the importer is still in use: %m");
}

static bool hold_by_pin(struct hold *hold, uint8_t *bytes, size_t size)
{
	int err = hold->holder == BY_RING ? ring_pin(&hold->ring, bytes, size) : 0;

	if (err == -EOPNOTSUPP)
		return false;
	REQUIRE(!err && !pipe(hold->pipe), "cannot pin: %d", err);
	if (hold->holder == BY_PIPE)
		REQUIRE(vmsplice(hold->pipe[1], &(struct iovec){ bytes, size }, 1, 0) > 0,
			"cannot splice: %m");
	board->counts[COUNT_LONG_PINS]++;
	return true;
}

static bool hold_by_export(struct hold *hold, int heap, uint64_t handle, size_t size)
{
	int buffer = kheap_export(heap, handle, O_RDONLY);
	struct import import;

	if (buffer == -ENOTTY)
		return false;
	REQUIRE(buffer >= 0, "export gave %d", buffer);
	board->counts[COUNT_EXPORTS]++;
	if (hold->holder == BY_MAPPING) {
		hold->mapping = mmap(NULL, size, PROT_READ, MAP_SHARED, buffer, 0);
		REQUIRE(hold->mapping != MAP_FAILED, "cannot map a dma-buf: %m");
	} else {
		hold->importer = import_buffer(buffer, &import);
		REQUIRE(hold->importer >= 0 && import.segments == 1 && import.length == size,
			"the import is not one segment");
		board->counts[COUNT_IMPORTS]++;
	}
	close(buffer);
	REQUIRE(kheap_free(heap, handle) == -EBUSY, "an exported block was freed");
	return true;
}

static void verify_and_let_go(struct hold *hold)
{
	static uint8_t seen[PAGES_MAX * PAGE_SIZE_MAX];
	ssize_t size = hold->size;

	if (hold->holder == BY_MAPPING) {
		memcpy(seen, hold->mapping, size);
		munmap(hold->mapping, size);
	} else if (hold->holder == BY_DRIVER) {
		size = read(hold->importer, seen, size);
		close(hold->importer);
	} else {
		if (hold->holder == BY_RING)
			REQUIRE(ring_transfer(&hold->ring, IORING_OP_WRITE_FIXED, hold->pipe[1],
					      size) == size, "the ring has lost its buffer");
		size = read(hold->pipe[0], seen, size);
		if (hold->holder == BY_RING)
			ring_unpin(&hold->ring);
		close(hold->pipe[0]);
		close(hold->pipe[1]);
	}
	REQUIRE((size_t)size == hold->size && seen[0] == hold->byte &&
		!memcmp(seen, seen + 1, size - 1),
		"the pages of holder %d have changed", hold->holder);
	hold->size = 0;
	board->counts[COUNT_VERIFIED]++;
}

void lend_pages(void)
{
	struct kheap_block block = { .size = (1 + below(PAGES_MAX)) * getpagesize() };
	struct hold *hold = &PICK(holds);
	int heap = connect_device();
	uint8_t *base;
	size_t size;

	context = "the lender of pages";
	if (hold->size)
		verify_and_let_go(hold);
	REQUIRE(!kheap_create(heap, NULL, "first-fit,size=256K", 0, NULL) &&
		!kheap_map(heap, (void **)&base, &size) && !kheap_alloc(heap, &block),
		"cannot get a block");
	hold->holder = below(HOLDERS);
	hold->byte = 1 + below(UINT8_MAX);
	memset(base + block.offset, hold->byte, block.size);
	if (hold->holder <= BY_RING ? hold_by_pin(hold, base + block.offset, block.size) :
				      hold_by_export(hold, heap, block.handle, block.size))
		hold->size = block.size;
	munmap(base, size);
	close(heap);
	/* As with the shared heaps, system calls alone would take most of the machine. */
	usleep(20000);
}
