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
	/* The heap is yet to be made. */
	bool new_heap;
	uint64_t buffer_size;
	/* Out: the command's exit status. */
	int status;
};

/* Each exits if it cannot record. */
struct trace *record_program(struct recording *recording);
struct trace *record_kernel(struct recording *recording);

#endif
