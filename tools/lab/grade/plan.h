/* SPDX-License-Identifier: GPL-2.0 */
/* A test's trace as a replay for the referee, with its compactions and audits. */
#ifndef GRADE_PLAN_H
#define GRADE_PLAN_H

#include "../referee/protocol.h"
#include "lab.h"

struct plan {
	const struct test *test;
	struct replay *replay;
	size_t bytes;
	/* For each step: how many of the trace's operations it takes to get there. */
	size_t *ops_needed;
};

struct plan *plan_new(const struct test *test, const struct trace *trace);
void plan_free(struct plan *plan);

/* Appends the first @steps as a script for `kheap run`. */
void plan_write_script(const struct plan *plan, size_t steps, GString *script);

#endif
