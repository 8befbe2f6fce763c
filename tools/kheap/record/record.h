/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KHEAP_RECORD_H
#define KHEAP_RECORD_H

#include "common/trace/trace.h"

struct recording {
	/* The command line to run. It may be empty for the kernel. */
	char **command;
	/* For a program: leave out the processes that it starts. */
	bool no_children;
	/* For the kernel: the heap whose events are wanted, or NULL for kmalloc's. */
	const char *heap;
	/* Or the kernel's own allocator that is to be probed, such as "drm_mm". */
	const char *allocator;
	/* Take an instance that this function or module calls, or whose range has this size. */
	const char *caller;
	uint64_t range;
	/* How many bytes the driver counts as 1, or 0 if the user has not said. */
	uint64_t unit;
	/* The heap is yet to be made, or the instance must start with no blocks. */
	bool new_heap;
	uint64_t buffer_size;
	/* Out: the command's exit status. */
	int status;
};

/* Each exits if it cannot record. */
struct trace *record_program(struct recording *recording);
struct trace *record_kernel(struct recording *recording);

#endif
