/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmark of the interfaces that userspace calls. */
#ifndef KHEAP_BENCH_USER_H
#define KHEAP_BENCH_USER_H

#include <err.h>
#include <stdint.h>
#include <time.h>

#include <libkheap.h>

void bench_calls(const char *policy, const char *trace_path);
void bench_views(const char *policy);

/* Nanoseconds; or instructions, in a guest that counts them. */
static inline double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1e9 + time.tv_nsec;
}

/* For libkheap's results, which are negative errnos. */
int must(int result, const char *what);
int make_heap(const char *name, const char *policy, const char *size, unsigned int flags);

#endif
