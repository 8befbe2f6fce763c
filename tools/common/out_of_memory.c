// SPDX-License-Identifier: GPL-2.0
/*
 * When malloc() fails, GLib dies by a signal and json-c leaves values out, and
 * neither has a hook for it. So these functions stand in front of the C library's,
 * for the program and for all its libraries.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "out_of_memory.h"
#include "progress.h"

int out_of_memory_status = EXIT_FAILURE;

/* A sanitizer defines these functions itself, so its build leaves ours out. */
#ifndef SANITIZED

/* This cannot call fail(), which allocates. */
static G_NORETURN void run_out(void)
{
	static atomic_flag exiting = ATOMIC_FLAG_INIT;

	if (atomic_flag_test_and_set(&exiting))
		_exit(out_of_memory_status);
	progress_clear();
	fputs("kheap: out of memory\n"
	      "Give it a smaller input, or more memory: see 'ulimit -v' and 'free'.\n", stderr);
	exit(out_of_memory_status);
}

/* A request for no bytes may rightly give NULL. */
static void *checked(void *block, size_t size)
{
	if (!block && size)
		run_out();
	return block;
}

/* The function of this name that the program would otherwise have called. */
#define NEXT(function) ({				\
	static typeof(function) *_Atomic next;		\
							\
	if (!next)					\
		next = dlsym(RTLD_NEXT, __func__);	\
	next;						\
})

void *malloc(size_t size)
{
	return checked(NEXT(malloc)(size), size);
}

void *calloc(size_t count, size_t size)
{
	return checked(NEXT(calloc)(count, size), count && size);
}

void *realloc(void *block, size_t size)
{
	return checked(NEXT(realloc)(block, size), size);
}

/* GLib's slice allocator gets its memory from this function. */
int posix_memalign(void **block, size_t align, size_t size)
{
	int err = NEXT(posix_memalign)(block, align, size);

	if (err == ENOMEM)
		run_out();
	return err;
}

#endif
