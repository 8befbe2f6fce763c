/* SPDX-License-Identifier: GPL-2.0 */
/* Deciding whether a trace fails, and in which way. */
#ifndef KHEAP_TRACE_JUDGE_H
#define KHEAP_TRACE_JUDGE_H

#include "common/trace/trace.h"

/* A judge has either a heap or a command. */
struct judge {
	/* A trace fails if this heap refuses a request or fails its check. */
	char *heap;
	/* It fails if this exits with a status other than 0. "{}" stands for the trace's file. */
	char **command;
};

struct verdict {
	/* Empty if the trace passes. Two traces fail in the same way if these are the same. */
	char failure[64];
	/* For a failed check, the invariant. It may name offsets, so it is not compared. */
	char detail[KHEAP_WHY_MAX];
	/* The operations after this many play no part. */
	size_t needed;
};

struct verdict judge_trace(const struct judge *judge, const struct trace *trace);

#endif
