/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the events of just one heap, as they happen. */
#ifndef KHEAP_TRACE_FTRACE_H
#define KHEAP_TRACE_FTRACE_H

#include "inherited.h"
#include "reader.h"

struct followed_heap {
	const char *name;
	/* Whether @id is known. If not, the reader waits for a heap of this name to be made. */
	bool found;
	uint32_t id;
	/* Its blocks from before the events began, or NULL if it is younger than they are. */
	struct inherited *inherited;
	/* A later heap has its name or its number, so it must have been destroyed. */
	bool gone;
	/* A later heap has its name. */
	bool made_again;
};

/* Makes a reader that uses ftrace_form pass over the events of all other heaps. */
void ftrace_follow(struct reader *reader, struct followed_heap *heap);

#endif
