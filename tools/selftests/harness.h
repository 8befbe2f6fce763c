/* SPDX-License-Identifier: GPL-2.0 */
/*
 * TAP for tests in C. A file is a list of TEST(name) { ... }, which run in
 * order. A failed check ends its case, and so does a skip. Descriptors are closed
 * after each case, and private heaps go with them.
 */
#ifndef KHEAP_HARNESS_H
#define KHEAP_HARNESS_H

#include <errno.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

struct test_case {
	const char *name;
	void (*run)(void);
	struct test_case *next;
};

static struct test_case *first_case, **last_case = &first_case;
static jmp_buf case_end;
static bool in_child;
static const char *skip_reason;

/* What a case is working on, such as a policy; shown if it fails. */
static const char *test_context;

#define TEST(name) \
	static void test_##name(void); \
	static void __attribute__((constructor)) add_##name(void) \
	{ \
		static struct test_case entry = { #name, test_##name, NULL }; \
		*last_case = &entry; \
		last_case = &entry.next; \
	} \
	static void test_##name(void)

#define CHECK(condition) check_equal(!!(condition), true, #condition, __FILE__, __LINE__)
#define CHECK_EQ(actual, expected) check_equal(actual, expected, #actual, __FILE__, __LINE__)

static inline void check_equal(long long actual, long long expected, const char *text,
			       const char *file, int line)
{
	if (actual == expected)
		return;
	printf("# %s:%d: %s is %lld, not %lld\n", file, line, text, actual, expected);
	if (test_context)
		printf("# with %s\n", test_context);
	if (in_child)
		_exit(1);
	longjmp(case_end, 1);
}

/* The runner counts a skip as a failure, unless the file expected-skips has @reason. */
static inline void skip_unless(bool condition, const char *reason)
{
	CHECK(!in_child);
	if (condition)
		return;
	skip_reason = reason;
	longjmp(case_end, 1);
}

/* Runs @body in a child, whose checks count through child_passed(). */
static inline pid_t spawn(void (*body)(void *), void *argument)
{
	pid_t child = fork();

	CHECK(child >= 0);
	if (!child) {
		in_child = true;
		body(argument);
		_exit(0);
	}
	return child;
}

static inline bool child_passed(pid_t child)
{
	int status;

	return waitpid(child, &status, 0) == child && status == 0;
}

static bool case_fails(const struct test_case *test)
{
	test_context = NULL;
	skip_reason = NULL;
	if (setjmp(case_end))
		return !skip_reason;
	test->run();
	return false;
}

int main(void)
{
	int count = 0, failures = 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	for (const struct test_case *test = first_case; test; test = test->next) {
		bool failed = case_fails(test);

		closefrom(STDERR_FILENO + 1);
		failures += failed;
		printf("%sok %d - %s%s%s\n", failed ? "not " : "", ++count, test->name,
		       skip_reason ? " # SKIP " : "", skip_reason ?: "");
	}
	printf("1..%d\n", count);
	return failures > 0;
}

#endif
