// SPDX-License-Identifier: GPL-2.0
#include <json.h>
#include <string.h>

#include "common/error.h"
#include "common/row.h"

#include "common/text.h"
#include "report.h"

struct summary {
	/* The first that is not a pass. */
	const char *verdict;
	unsigned int score, worth;
	/* Means over the tests with goals; 0 unless the policy got through all of them. */
	double utilization, cost;
};

static double marks(unsigned int hundredths)
{
	return (double)hundredths / MARK;
}

static bool passed(const struct result *result)
{
	return !strcmp(result->verdict, VERDICT_PASS);
}

static struct summary summarize(const struct submission *submission)
{
	const struct lab *lab = submission->course->lab;
	struct summary summary = { .verdict = submission->build.verdict };
	size_t entered = 0, finished = 0;

	for (size_t i = 0; i < lab->count; i++) {
		const struct result *result = &submission->results[i];
		const struct test *test = &lab->tests[i];

		summary.score += result->score;
		summary.worth += test_worth(test);
		if (!strcmp(summary.verdict, VERDICT_PASS))
			summary.verdict = result->verdict;
		if (test->space.points && test->cost.points) {
			entered++;
			finished += result->cost > 0;
			summary.utilization += result->utilization;
			summary.cost += result->cost;
		}
	}
	summary.utilization = entered && finished == entered ? summary.utilization / entered : 0;
	summary.cost = entered && finished == entered ? summary.cost / entered : 0;
	return summary;
}

static void indent(const GString *text, GString *out)
{
	g_auto(GStrv) lines = g_strsplit(text->str, "\n", 0);

	for (char **line = lines; *line; line++)
		if (**line)
			g_string_append_printf(out, "      %s\n", *line);
}

void report_text(const struct submission *submission, GString *out)
{
	const struct lab *lab = submission->course->lab;
	struct summary summary = summarize(submission);

	g_string_append_printf(out, "%s: lab %d, %s\n", submission->name, lab->number, lab->title);
	g_string_append_printf(out, "  %-16s %11s  build and load\n", submission->build.verdict,
			       "");
	indent(submission->build.output, out);
	for (size_t i = 0; i < lab->count && passed(&submission->build); i++) {
		const struct result *result = &submission->results[i];
		const struct test *test = &lab->tests[i];

		g_string_append_printf(out, "  %-16s %5g / %-3g  %s\n", result->verdict,
				       marks(result->score), marks(test_worth(test)), test->name);
		indent(result->output, out);
	}
	g_string_append_printf(out, "Score: %g / %g (%s)\n", marks(summary.score),
			       marks(summary.worth), summary.verdict);
}

static void add_test(struct json_object *tests, const struct test *test,
		     const struct result *result)
{
	struct json_object *row = row_object(tests, NULL);
	g_autofree char *output = g_strdup_printf("%s\n%s", result->verdict, result->output->str);

	row_string(row, "name", test->name);
	row_double(row, "score", marks(result->score));
	row_double(row, "max_score", marks(test_worth(test)));
	row_string(row, "status", passed(result) ? "passed" : "failed");
	row_string(row, "output", output);
	row_string(row, "output_format", "text");
	row_string(row, "visibility", test->hidden ? "after_published" : "visible");
	row_string(row_object(row, "extra_data"), "verdict", result->verdict);
}

static void add_standing(struct json_object *board, const char *name, double value,
			 const char *order)
{
	struct json_object *row = row_object(board, NULL);

	row_string(row, "name", name);
	row_double(row, "value", value);
	row_string(row, "order", order);
}

void report_json(const struct submission *submission, GString *out)
{
	const struct lab *lab = submission->course->lab;
	struct summary summary = summarize(submission);
	const struct result *build = &submission->build;
	struct json_object *row = row_new(), *part;
	g_autofree char *output = g_strdup_printf("build and load: %s\n%s", build->verdict,
						  build->output->str);

	row_double(row, "score", marks(summary.score));
	row_string(row, "output", output);
	row_string(row, "output_format", "text");
	part = row_array(row, "tests");
	for (size_t i = 0; i < lab->count; i++)
		add_test(part, &lab->tests[i], &submission->results[i]);
	if (summary.cost) {
		part = row_array(row, "leaderboard");
		add_standing(part, "utilization", summary.utilization, "desc");
		add_standing(part, "instructions", summary.cost, "asc");
	}
	part = row_object(row, "extra_data");
	row_string(part, "submission", submission->name);
	row_int(part, "lab", lab->number);
	row_double(part, "max_score", marks(summary.worth));
	row_string(part, "verdict", summary.verdict);
	g_string_append_printf(out, "%s\n",
			       json_object_to_json_string_ext(row, JSON_C_TO_STRING_NOSLASHESCAPE));
	row_free(row);
}

/* A spreadsheet would run "=..." and turn "007" into 7, unless an apostrophe comes first. */
static void add_text_cell(const char *text, GString *out)
{
	g_autofree char *safe = printable(text);
	g_autoptr(GString) cell = g_string_new(safe);

	g_string_replace(cell, "\"", "\"\"", 0);
	g_string_append_printf(out, "\"%s%s\"", g_unichar_isalpha(g_utf8_get_char(safe)) ? "" : "'",
			       cell->str);
}

void report_csv_heading(const struct lab *lab, GString *out)
{
	g_string_append(out, "name,score,max_score,verdict,utilization,instructions");
	for (size_t i = 0; i < lab->count; i++)
		add_text_cell(lab->tests[i].name, g_string_append_c(out, ','));
	g_string_append(out, "\r\n");
}

void report_csv(const struct submission *submission, GString *out)
{
	struct summary summary = summarize(submission);

	add_text_cell(submission->name, out);
	g_string_append_printf(out, ",%g,%g,%s,", marks(summary.score), marks(summary.worth),
			       summary.verdict);
	if (summary.cost)
		g_string_append_printf(out, "%.4f,%.1f", summary.utilization, summary.cost);
	else
		g_string_append_c(out, ',');
	for (size_t i = 0; i < submission->course->lab->count; i++)
		g_string_append_printf(out, ",%g", marks(submission->results[i].score));
	g_string_append(out, "\r\n");
}
