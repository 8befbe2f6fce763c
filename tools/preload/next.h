/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that this library stands in front of, and passes each call on to. */
#ifndef KHEAP_PRELOAD_NEXT_H
#define KHEAP_PRELOAD_NEXT_H

#include <malloc.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#pragma GCC visibility push(hidden)

extern struct next_functions {
	typeof(malloc) *malloc;
	typeof(calloc) *calloc;
	typeof(realloc) *realloc;
	typeof(free) *free;
	typeof(posix_memalign) *posix_memalign;
	typeof(aligned_alloc) *aligned_alloc;
	typeof(memalign) *memalign;
	typeof(valloc) *valloc;
	typeof(pvalloc) *pvalloc;
	typeof(execve) *execve;
	typeof(execvpe) *execvpe;
	typeof(fexecve) *fexecve;
	typeof(execveat) *execveat;
	typeof(posix_spawn) *posix_spawn;
	typeof(posix_spawnp) *posix_spawnp;
	typeof(system) *system;
	typeof(popen) *popen;
} next;

/* Fills in @next and maps the log, if that has not been done. False only while it does so. */
bool set_up(void);

#pragma GCC visibility pop

#endif
