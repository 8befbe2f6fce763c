// SPDX-License-Identifier: GPL-2.0
/* The key needs=, with which a test counts only once some earlier ones have passed. */
#include "grade.h"

#define VERDICT_BLOCKED "blocked"

/* A test that was left out of this run stands in nobody's way. */
bool needs_are_met(const struct submission *submission, const struct test *test,
		   struct result *result)
{
	const struct lab *lab = submission->course->lab;

	for (size_t i = 0; *test->needs && lab->tests + i < test; i++)
		if (!result_is(&submission->results[i], VERDICT_PASS) &&
		    g_strv_contains((const char *const *)test->needs, lab->tests[i].name))
			return result_fail(result, VERDICT_BLOCKED, "It counts once \"%s\" passes.",
					   lab->tests[i].name);
	return true;
}
