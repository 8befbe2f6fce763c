/* SPDX-License-Identifier: GPL-2.0 */
/* A submission, from its folder to its marks. */
#ifndef GRADE_GRADE_H
#define GRADE_GRADE_H

#include "lab.h"

/* The grader itself cannot work. Nobody gets a mark for that. */
#define EXIT_CANNOT_GRADE 3

#define VERDICT_PASS "pass"

struct result {
	const char *verdict;
	unsigned int score;
	/* Whole lines, safe to print. */
	GString *output;
	/* 0 unless the test has a goal, and every answer was right. */
	double utilization, cost;
};

struct course {
	const struct lab *lab;
	const char *checkout;
	const char *scratch;
};

struct submission {
	const struct course *course;
	char *name;
	char *folder;
	/* Its own part of the scratch folder. */
	char *work;
	uint64_t static_bytes;
	/* Unless this passes, no test is run. */
	struct result build;
	struct result *results;
	/* The kernel's log from each of its guests. */
	GString *console;
};

/* Adds @folder to @all if it is a submission, or else each folder in it. */
void submissions_find(GPtrArray *all, const char *folder);
bool sources_copy(struct submission *submission, const char *destination);

/* Runs one of tools/lab/lib/'s scripts, and returns its exit status. */
int run_script(const struct course *course, const char *name, const char *folder);
bool submission_build(struct submission *submission);
void submission_grade(struct submission *submission);

/* Sets the verdict, and adds a line to the output. Returns false. */
bool result_fail(struct result *result, const char *verdict, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
/* Adds the start of a text that a student may have written, indented. */
void result_quote(struct result *result, const char *text);

/* An unreadable file is empty. */
char *work_file_text(const struct submission *submission, const char *name);

#endif
