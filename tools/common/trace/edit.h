/* SPDX-License-Identifier: GPL-2.0 */
/* Ways to make a trace simpler. Each leaves fewer operations or, failing that, fewer bytes. */
#ifndef KHEAP_TRACE_EDIT_H
#define KHEAP_TRACE_EDIT_H

#include "trace.h"

enum edit {
	/* Leave out the blocks that are allocated in the range. */
	EDIT_DROP_BLOCKS,
	/*
	 * Replace the blocks allocated in the range by one block of their total size.
	 * Otherwise a failure that needs a full heap could need thousands of blocks.
	 */
	EDIT_JOIN_BLOCKS,
	/* Join only the blocks that are never freed, so that the others still leave their holes. */
	EDIT_JOIN_SURVIVORS,
	/* Leave out the frees and reallocs in the range. */
	EDIT_DROP_CHANGES,
	EDIT_HALVE_SIZES,
};

/* A new trace, or NULL if the edit changes nothing from @start up to @end. */
struct trace *edit_trace(const struct trace *trace, enum edit edit, size_t start, size_t end);

#endif
