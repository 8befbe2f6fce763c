// SPDX-License-Identifier: GPL-2.0
#include <libkheap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int must(int result, const char *what)
{
	if (result < 0) {
		fprintf(stderr, "%s: %s\n", what, strerror(-result));
		exit(1);
	}
	return result;
}

int main(void)
{
	int heap = must(kheap_connect(), KHEAP_DEVICE);
	struct kheap_block block = { .size = 100 };
	size_t size;
	void *base;

	must(kheap_create(heap, NULL, "buddy,size=16M", 0, NULL), "create");
	must(kheap_alloc(heap, &block), "alloc");
	must(kheap_write(heap, block.handle, 0, "Hello buddy", 12), "write");
	must(kheap_map(heap, &base, &size), "map");
	puts((char *)base + block.offset + 3);

	/* The heap is private, so it goes with the process. */
	return 0;
}
