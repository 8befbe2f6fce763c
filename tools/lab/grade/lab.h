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
	/* The names of the earlier tests that must pass for this one to count. */
	char **needs;

	/* Either a command, and what it must print... */
	char *command;
	char *expected;
	/* If the answer is a secret, this is its SHA-256, and @expected only says so. */
	char *expected_digest;
	bool as_root;

	/* ...or a trace, and the rule by which the policy must place it. */
	struct trace *trace;
	char *policy;
	const struct rule *rule;
	uint64_t base, heap, granule;
	unsigned int compact_every, pin_every;
	/* Refuse the policy some of the records that it asks for. */
	bool starve;
	struct goal space, cost;
};

struct lab {
	int number;
	char *title;
	/* Its sources make a program, and not a module. */
	bool is_program;
	/* The guest needs the kheap command. */
	bool needs_tool;
	/* The list of what its modules may import, as a path in the checkout. */
	char *imports;
	unsigned int guests;
	unsigned int cpu_seconds;
	struct test *tests;
	size_t count;
};

/* @private_file may be NULL. A mistake in either file is a usage error. */
struct lab *lab_load(const char *folder, int number, const char *private_file);

/* Is @output what the test's command should print? */
bool test_accepts(const struct test *test, const char *output);

static inline unsigned int test_worth(const struct test *test)
{
	return test->points + test->space.points + test->cost.points;
}

#endif
