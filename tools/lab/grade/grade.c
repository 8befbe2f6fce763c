// SPDX-License-Identifier: GPL-2.0
/* Running a lab's tests on one submission. */
#include <string.h>

#include "common/error.h"

#include "common/text.h"
#include "guest.h"

#define QUOTED_LINES	30
#define QUOTED_WIDTH	300
#define LOAD_LIMIT	2000

bool result_fail(struct result *result, const char *verdict, const char *format, ...)
{
	g_autofree char *line = NULL;
	va_list args;

	va_start(args, format);
	line = g_strdup_vprintf(format, args);
	va_end(args);
	result->verdict = verdict;
	append_printable(result->output, line, strlen(line));
	g_string_append_c(result->output, '\n');
	return false;
}

void result_quote(struct result *result, const char *text)
{
	for (int lines = 0; *text && lines < QUOTED_LINES; lines++) {
		size_t length = strcspn(text, "\n");
		g_autofree char *line = g_strndup(text, MIN(length, QUOTED_WIDTH));

		g_string_append(result->output, "  ");
		append_printable(result->output, g_strdelimit(line, "\t\r", ' '), strlen(line));
		g_string_append_c(result->output, '\n');
		text += length + !!text[length];
	}
	if (*text)
		g_string_append(result->output, "  ...\n");
}

static char *run_command(struct guest *guest, const char *command, bool as_root, unsigned int limit,
			 unsigned int *status, struct result *result)
{
	struct request request = {
		as_root ? REQUEST_ROOT_COMMAND : REQUEST_COMMAND, strlen(command), limit,
	};

	return guest_ask(guest, request, command, status, result);
}

static void run_command_test(struct guest *guest, const struct test *test, struct result *result)
{
	unsigned int status;
	g_autofree char *output = run_command(guest, test->command, test->as_root, test->limit,
					      &status, result);

	if (!output)
		return;
	if (!strcmp(g_strchomp(output), test->expected)) {
		result->score = test->points;
		return;
	}
	result_fail(result, "wrong-answer", "In the guest, this ran:");
	result_quote(result, test->command);
	g_string_append(result->output, "It should print:\n");
	result_quote(result, test->expected);
	g_string_append(result->output, *output ? "It printed:\n" : "It printed nothing.\n");
	result_quote(result, output);
}

static bool boot(struct guest *guest)
{
	struct result *build = &guest->submission->build;
	g_autofree char *output = NULL;
	unsigned int status;

	guest_start(guest);
	if (guest->submission->course->lab->is_program)
		return true;
	output = run_command(guest, "insmod submission.ko", true, LOAD_LIMIT, &status, build);
	if (output && status) {
		result_fail(build, "load-error",
			    "The module does not load. Has each policy a name, an owner and all its operations?");
		result_quote(build, output);
	}
	return output && !status;
}

static void run_test(struct guest *guest, const struct test *test, struct result *result)
{
	result->verdict = VERDICT_PASS;
	if (test->command)
		run_command_test(guest, test, result);
	else
		run_trace_test(guest, test, result);
	if (test->hint && strcmp(result->verdict, VERDICT_PASS))
		g_string_append_printf(result->output, "Hint: %s\n", test->hint);
}

void submission_grade(struct submission *submission)
{
	const struct lab *lab = submission->course->lab;
	struct guest guest = { .submission = submission };
	unsigned int boots = 0;

	submission->console = g_string_new(NULL);
	submission->build = (struct result){ VERDICT_PASS, .output = g_string_new(NULL) };
	submission->results = g_new(struct result, lab->count);
	for (size_t i = 0; i < lab->count; i++)
		submission->results[i] = (struct result){ "not-run", .output = g_string_new(NULL) };
	if (!submission_build(submission))
		return;
	for (size_t i = 0; i < lab->count; i++) {
		if (!guest.requests && (boots++ == lab->guests || !boot(&guest)))
			break;
		run_test(&guest, &lab->tests[i], &submission->results[i]);
	}
	guest_stop(&guest);
}
