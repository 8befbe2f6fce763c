/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's fault injection, for the debug kernel. */
#ifndef KHEAP_SELFTEST_FAULTS_H
#define KHEAP_SELFTEST_FAULTS_H

#include <fcntl.h>

#include "../heaps.h"

#define NO_SUCH_ORDER 64

static inline void write_number(const char *path, long number)
{
	int fd = open(path, O_WRONLY);

	CHECK(dprintf(fd, "%ld", number) > 0);
	close(fd);
}

static inline long read_number(int fd)
{
	char text[32] = {};

	CHECK(pread(fd, text, sizeof(text) - 1, 0) > 0);
	return strtol(text, NULL, 10);
}

/*
 * Skips the case on a kernel that cannot inject faults.
 *
 * By default a fault dumps the stack, and spares allocations that may sleep. The pages
 * that KASAN takes now and then must not count, or the nth would differ from try to try.
 */
static inline void allow_faults(void)
{
	skip_unless(!access("/sys/kernel/debug/failslab", F_OK),
		    "this kernel has no fault injection");
	write_number("/sys/kernel/debug/failslab/verbose", 0);
	write_number("/sys/kernel/debug/failslab/ignore-gfp-wait", 0);
	write_number("/sys/kernel/debug/fail_page_alloc/min-order", NO_SUCH_ORDER);
	write_number("/sys/kernel/debug/fail_usercopy/verbose", 0);
}

#endif
