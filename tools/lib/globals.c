// SPDX-License-Identifier: GPL-2.0
/*
 * The dynamic linker tells nobody when a library comes or goes. So before each call on a heap,
 * the libraries' variables are listed again, and the module is told of any difference.
 */
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "globals.h"
#include "libkheap_reclaim.h"

/* In a struct heap that is free to be used again. */
#define NO_FD (-1)

/* A list stops at one more range than the module takes, so a list that was cut is refused. */
#define LISTED_MAX (KHEAP_RANGES_MAX + 1)

struct range {
	void *start;
	size_t size;
};

struct ranges {
	size_t count;
	struct range at[LISTED_MAX];
};

struct heap {
	int fd;
	/* The ranges of globals that the module has been given. */
	struct ranges roots;
};

/* A thread's heaps are one allocation, so that free() is enough when the thread ends. */
struct heaps {
	size_t count;
	struct heap at[];
};

static pthread_key_t heaps_key;
static atomic_bool has_key;

/*
 * Listing takes a lock of the dynamic linker's. A child that another thread forked just then
 * would inherit that lock held, and hang in dlopen(). So fork() waits for this one. It is
 * recursive for the sake of signal handlers.
 */
static pthread_mutex_t listing = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void lock_listing(void)
{
	pthread_mutex_lock(&listing);
}

static void unlock_listing(void)
{
	pthread_mutex_unlock(&listing);
}

/* A child has a new thread ID, and so may not unlock the mutex. */
static void reset_listing(void)
{
	listing = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

static int list_object(struct dl_phdr_info *object, size_t size __attribute__((unused)), void *data)
{
	struct ranges *globals = data;

	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		__auto_type segment = &object->dlpi_phdr[i];
		struct range range = { .size = segment->p_memsz };

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
			range.start = (void *)(object->dlpi_addr + segment->p_vaddr);
		else if (segment->p_type == PT_TLS)
			range.start = object->dlpi_tls_data;
		if (range.start && range.size && globals->count < LISTED_MAX)
			globals->at[globals->count++] = range;
	}
	return 0;
}

static void list_globals(struct ranges *globals)
{
	globals->count = 0;
	lock_listing();
	dl_iterate_phdr(list_object, globals);
	unlock_listing();
}

static bool contains(const struct ranges *ranges, struct range range)
{
	for (size_t i = 0; i < ranges->count; i++)
		if (ranges->at[i].start == range.start && ranges->at[i].size == range.size)
			return true;
	return false;
}

static void remove_unloaded(struct heap *heap, const struct ranges *globals)
{
	struct ranges *roots = &heap->roots;

	for (size_t i = roots->count; i--;) {
		if (contains(globals, roots->at[i]))
			continue;
		/* If this fails, the program has removed the range itself. */
		kheap_set_roots(heap->fd, roots->at[i].start, 0, 0);
		roots->at[i] = roots->at[--roots->count];
	}
}

static int add_loaded(struct heap *heap, const struct ranges *globals)
{
	struct ranges *roots = &heap->roots;

	for (size_t i = 0; i < globals->count; i++) {
		struct range range = globals->at[i];
		int err;

		if (contains(roots, range))
			continue;
		err = kheap_set_roots(heap->fd, range.start, range.size, 0);
		if (err)
			return err;
		roots->at[roots->count++] = range;
	}
	return 0;
}

static int update(struct heap *heap)
{
	struct ranges globals;
	size_t bytes;
	int err;

	list_globals(&globals);
	bytes = globals.count * sizeof(struct range);
	if (globals.count == heap->roots.count && !memcmp(globals.at, heap->roots.at, bytes))
		return 0;

	remove_unloaded(heap, &globals);
	err = add_loaded(heap, &globals);
	/* In the linker's order, they will match at the next call without a search. */
	if (!err)
		memcpy(heap->roots.at, globals.at, bytes);
	return err;
}

static struct heap *find_heap(int fd)
{
	struct heaps *heaps = has_key ? pthread_getspecific(heaps_key) : NULL;

	for (size_t i = 0; heaps && i < heaps->count; i++)
		if (heaps->at[i].fd == fd)
			return &heaps->at[i];
	return NULL;
}

static void set_up(void)
{
	has_key = !pthread_atfork(lock_listing, unlock_listing, reset_listing) &&
		  !pthread_key_create(&heaps_key, free);
}

static struct heap *add_heap(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct heaps *heaps;
	size_t count;

	pthread_once(&once, set_up);
	if (!has_key)
		return NULL;
	heaps = pthread_getspecific(heaps_key);
	count = heaps ? heaps->count : 0;
	heaps = realloc(heaps, sizeof(*heaps) + (count + 1) * sizeof(struct heap));
	if (!heaps)
		return NULL;
	/* Only a thread's first value can need memory, so no earlier heap is lost here. */
	if (pthread_setspecific(heaps_key, heaps)) {
		free(heaps);
		return NULL;
	}
	heaps->count = count + 1;
	return &heaps->at[count];
}

int kheap_globals_follow(int fd)
{
	struct heap *heap = find_heap(fd) ?: find_heap(NO_FD) ?: add_heap();
	int err;

	if (!heap)
		return -ENOMEM;
	heap->fd = fd;
	heap->roots.count = 0;
	err = update(heap);
	if (err)
		heap->fd = NO_FD;
	return err;
}

int kheap_globals_update(int fd)
{
	struct heap *heap = find_heap(fd);
	int err;

	if (!heap)
		return 0;
	err = update(heap);
	if (!err || err == -ENOBUFS)
		return err;
	/* The descriptor was closed and now means another heap, or this is a forked child. */
	heap->fd = NO_FD;
	return 0;
}
