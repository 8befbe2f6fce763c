// SPDX-License-Identifier: GPL-2.0
/* The cost of reading, writing and looking at a heap, with few blocks and with a million. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "user.h"

#define NAME "bench"
#define LARGE (1 << 20)

static char buffer[LARGE];

static uint64_t alloc(int fd, uint64_t size)
{
	struct kheap_block block = { .size = size };

	must(kheap_alloc(fd, &block), "alloc");
	return block.handle;
}

/* Leave @count blocks, with a hole after every other. */
static void fill(int fd, unsigned int count)
{
	uint64_t *doomed = calloc(count / 2, sizeof(*doomed));

	if (!doomed)
		err(1, "calloc");
	for (unsigned int i = 0; i < count / 2; i++) {
		alloc(fd, 16 + i % 9);
		doomed[i] = alloc(fd, 16);
		alloc(fd, 16);
	}
	for (unsigned int i = 0; i < count / 2; i++)
		must(kheap_free(fd, doomed[i]), "free");
	free(doomed);
}

static void time_copies(int fd, uint64_t handle, size_t size)
{
	double start = now(), middle;

	must(kheap_write(fd, handle, 0, buffer, size), "write");
	middle = now();
	must(kheap_read(fd, handle, 0, buffer, size), "read");
	printf(" %.0f %.0f", middle - start, now() - middle);
}

static double time_file(const char *name)
{
	char path[64];
	double start;
	int fd;

	snprintf(path, sizeof(path), "/proc/kheap/heap/" NAME "/%s", name);
	start = now();
	fd = open(path, O_RDONLY);
	if (fd < 0)
		err(1, "%s", path);
	while (read(fd, buffer, 128 * 1024) > 0)
		;
	close(fd);
	return now() - start;
}

static double time_walk(int fd)
{
	double start = now();
	uint64_t from = 0;

	while (must(kheap_walk(fd, &from, (void *)buffer, LARGE / sizeof(struct kheap_extent)),
		    "walk"))
		;
	return now() - start;
}

static void measure(const char *policy, unsigned int count)
{
	int fd = make_heap(NAME, policy, "48M", 0);
	uint64_t large = alloc(fd, LARGE);

	fill(fd, count);
	/* Fault the buffer in. */
	must(kheap_read(fd, large, 0, buffer, LARGE), "read");
	printf("%s %u", policy, count);
	time_copies(fd, large, 64);
	time_copies(fd, large, LARGE);
	printf(" %.0f", time_file("stats"));
	printf(" %.0f", time_walk(fd) / count);
	printf(" %.0f", time_file("holes") / count);
	printf(" %.0f", time_file("map") / count);
	printf(" %.0f\n", time_file("handles") / count);
	must(kheap_destroy(fd, NAME), "destroy");
	close(fd);
}

void bench_views(const char *policy)
{
	measure(policy, 100);
	measure(policy, 1000000);
}
