/* SPDX-License-Identifier: GPL-2.0 */
/* A lab's tests and weights, from tools/lab/labs/N.ini and an instructor's own file. */
#ifndef GRADE_LAB_H
#define GRADE_LAB_H

#include "common/trace/trace.h"

/* Marks are kept in hundredths, so that sums are exact. */
#define MARK 100

/* Full points at the target or better, and a share of them short of it. */
struct goal {
	unsigned int points;
	double target;
};

struct test {
	char *name;
	char *hint;
	unsigned int points;
	/* In millions of instructions. */
	unsigned int limit;
	bool hidden;

	/* Either a command, and what it must print... */
	char *command;
	char *expected;
	bool as_root;

	/* ...or a trace, and the rule by which the policy must place it. */
	struct trace *trace;
	char *policy;
	const struct rule *rule;
	uint64_t heap, granule;
	unsigned int compact_every, pin_every;
	struct goal space, cost;
};

struct lab {
	int number;
	char *title;
	/* Its sources make a program, and not a module. */
	bool is_program;
	/* The guest needs the kheap command. */
	bool needs_tool;
	unsigned int guests;
	unsigned int cpu_seconds;
	struct test *tests;
	size_t count;
};

/* @private_file may be NULL. A mistake in either file is a usage error. */
struct lab *lab_load(const char *folder, int number, const char *private_file);

static inline unsigned int test_worth(const struct test *test)
{
	return test->points + test->space.points + test->cost.points;
}

#endif
