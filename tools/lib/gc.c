// SPDX-License-Identifier: GPL-2.0
/* A conservative heap as a C program's malloc. */
#include <errno.h>
#include <pthread.h>
#include <stdalign.h>
#include <sys/mman.h>

#include "globals.h"
#include "libkheap_reclaim.h"

static int add_stack(int fd)
{
	pthread_attr_t attributes;
	int err = -pthread_getattr_np(pthread_self(), &attributes);
	size_t size;
	void *start;

	if (err)
		return err;
	pthread_attr_getstack(&attributes, &start, &size);
	pthread_attr_destroy(&attributes);
	return kheap_set_roots(fd, start, size, KHEAP_ROOTS_STACK);
}

int kheap_gc_init(struct kheap_gc *gc, int fd)
{
	size_t size;
	void *base;
	int err = kheap_map(fd, &base, &size);

	if (err)
		return err;
	err = add_stack(fd) ?: kheap_globals_follow(fd);
	if (err)
		munmap(base, size);
	else
		*gc = (struct kheap_gc){ fd, ~(uintptr_t)base };
	return err;
}

void *kheap_gc_malloc(const struct kheap_gc *gc, size_t size)
{
	/* With a byte of padding, a pointer past one object is not also a pointer to the next. */
	struct kheap_block block = {
		.size = size + (size < SIZE_MAX),
		.align = alignof(max_align_t),
		.flags = KHEAP_BLOCK_UNROOTED | KHEAP_BLOCK_PADDED,
	};
	int err = kheap_alloc(gc->fd, &block);

	if (!err)
		return (void *)(~gc->hidden_base + (uintptr_t)block.offset);
	errno = -err;
	return NULL;
}
