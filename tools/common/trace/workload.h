/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KHEAP_TRACE_WORKLOAD_H
#define KHEAP_TRACE_WORKLOAD_H

#include "distribution.h"
#include "trace.h"

/* The blocks that a workload holds on to, on top of those that come and go. */
struct shape {
	const char *name;
	/* Until this share of the trace has passed, this share of the new blocks is held. */
	double build_until;
	double held_share;
	/* From this share of the trace they are freed, newest first, and the last at its end. */
	double release_from;
};

/* NULL if there is none of that name. */
const struct shape *shape_named(const char *name);

struct workload {
	uint64_t seed;
	size_t ops;
	const struct shape *shape;
	struct distribution sizes;
	/* Counted in allocations. */
	struct distribution lifetimes;
	/* The chance that an allocation is followed by a realloc of its block. */
	double realloc_share;
};

struct trace *workload_generate(const struct workload *workload);

#endif
