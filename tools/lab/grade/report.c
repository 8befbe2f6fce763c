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

static bool needs_review(const struct submission *submission)
{
	return result_is(&submission->build, VERDICT_REVIEW);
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

static char *hint_for(const struct test *test, const struct result *result)
{
	if (!test->hint || result_is(result, VERDICT_PASS) || result_is(result, VERDICT_NOT_RUN))
		return g_strdup("");
	return g_strdup_printf("Hint: %s\n", test->hint);
}

static void report_test(const struct submission *submission, size_t index, GString *out)
{
	const struct test *tests = submission->course->lab->tests;
	const struct result *result = &submission->results[index];
	g_autofree char *hint = hint_for(&tests[index], result);
	g_autoptr(GString) text = g_string_new(result->output->str);
	size_t first = 0;

	while (result->cause && g_strcmp0(submission->results[first].cause, result->cause))
		first++;
	if (result->cause && first < index)
		g_string_printf(text, "It fails as \"%s\" does.\n", tests[first].name);
	g_string_append_printf(out, "  %-16s %5g / %-3g  %s\n", result->verdict,
			       marks(result->score), marks(test_worth(&tests[index])),
			       tests[index].name);
	indent(g_string_append(text, hint), out);
}

void report_text(const struct submission *submission, GString *out)
{
	const struct course *course = submission->course;
	struct summary summary = summarize(submission);
	size_t shown = result_is(&submission->build, VERDICT_PASS) ? course->lab->count : 0;

	g_string_append_printf(out, "%s: lab %d, %s\n", submission->name, course->lab->number,
			       course->lab->title);
	indent(submission->notes, out);
	g_string_append_printf(out, "  %-16s %11s  build and load\n", submission->build.verdict,
			       "");
	indent(submission->build.output, out);
	for (size_t i = 0; i < shown; i++) {
		if (course->stops_at_failure &&
		    result_is(&submission->results[i], VERDICT_NOT_RUN)) {
			g_string_append_printf(out, "Stopped, with %zu test%s not run (%s)\n",
					       shown - i, plural(shown - i), summary.verdict);
			return;
		}
		report_test(submission, i, out);
	}
	if (needs_review(submission))
		g_string_append_printf(out, "No mark: a person must look (%s)\n", summary.verdict);
	else
		g_string_append_printf(out, "Score: %g / %g (%s)\n", marks(summary.score),
				       marks(summary.worth), summary.verdict);
}

void report_sources(const struct submission *submission, GString *out)
{
	GArray *sources = result_is(&submission->build, VERDICT_PASS) ? submission->sources : NULL;

	g_string_append_printf(out, "%s:", submission->name);
	if (!sources)
		g_string_append_printf(out, " %s", submission->build.verdict);
	for (size_t i = 0; sources && i < sources->len; i++)
		g_string_append_printf(out, " %s", g_array_index(sources, struct source, i).name);
	g_string_append_c(out, '\n');
	indent(submission->notes, out);
	indent(submission->build.output, out);
}

static const char *identical_name(const struct submission *submission, size_t index)
{
	return ((struct submission *)submission->identical->pdata[index])->name;
}

static char *identical_names(const struct submission *submission)
{
	GString *names = g_string_new(NULL);

	for (size_t i = 0; i < submission->identical->len; i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "", identical_name(submission, i));
	return g_string_free(names, false);
}

void report_class(GPtrArray *all, GString *out)
{
	g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < all->len && all->len > 1; i++) {
		const struct submission *submission = all->pdata[i];
		const char *why = submission->build.output->str;
		g_autofree char *others = identical_names(submission);

		if (needs_review(submission))
			g_string_append_printf(out, "%s needs a person: %.*s\n", submission->name,
					       (int)strcspn(why, "\n"), why);
		if (*others && g_hash_table_add(told, submission->fingerprint))
			g_string_append_printf(out, "%s is identical to %s\n", submission->name,
					       others);
	}
}

static void add_test(struct json_object *tests, const struct test *test,
		     const struct result *result)
{
	struct json_object *row = row_object(tests, NULL);
	g_autofree char *hint = hint_for(test, result);
	g_autofree char *output = g_strconcat(result->verdict, "\n", result->output->str, hint,
					      NULL);

	row_string(row, "name", test->name);
	row_double(row, "score", marks(result->score));
	row_double(row, "max_score", marks(test_worth(test)));
	row_string(row, "status", result_is(result, VERDICT_PASS) ? "passed" : "failed");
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
	g_autofree char *output = g_strdup_printf("build and load: %s\n%s%s", build->verdict,
						  build->output->str, submission->notes->str);

	if (!needs_review(submission))
		row_double(row, "score", marks(summary.score));
	row_string(row, "output", output);
	row_string(row, "output_format", "text");
	part = row_array(row, "tests");
	for (size_t i = 0; i < lab->count && !needs_review(submission); i++)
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
	part = row_array(part, "identical_to");
	for (size_t i = 0; i < submission->identical->len; i++)
		row_string(part, NULL, identical_name(submission, i));
	g_string_append_printf(out, "%s\n",
			       json_object_to_json_string_ext(row, JSON_C_TO_STRING_NOSLASHESCAPE));
	row_free(row);
}

/* A spreadsheet would run "=..." and turn "007" into 7, unless an apostrophe comes first. */
static void add_text_cell(const char *text, GString *out)
{
	g_autofree char *safe = printable(text);
	g_autoptr(GString) cell = g_string_new(safe);

	if (!*text)
		return;
	g_string_replace(cell, "\"", "\"\"", 0);
	g_string_append_printf(out, "\"%s%s\"", g_unichar_isalpha(g_utf8_get_char(safe)) ? "" : "'",
			       cell->str);
}

void report_csv_heading(const struct lab *lab, GString *out)
{
	g_string_append(out, "name,score,max_score,verdict,utilization,instructions");
	for (size_t i = 0; i < lab->count; i++)
		add_text_cell(lab->tests[i].name, g_string_append_c(out, ','));
	g_string_append(out, ",identical_to,notes\r\n");
}

/* The cell stays empty if there is no mark, so that nobody takes it for a 0. */
static void add_mark_cell(const struct submission *submission, unsigned int score, GString *out)
{
	g_string_append_c(out, ',');
	if (!needs_review(submission))
		g_string_append_printf(out, "%g", marks(score));
}

void report_csv(const struct submission *submission, GString *out)
{
	const char *why = needs_review(submission) ? submission->build.output->str : "";
	g_autofree char *notes = g_strdup_printf("%s%.*s", submission->notes->str,
						 (int)strcspn(why, "\n"), why);
	g_autofree char *others = identical_names(submission);
	struct summary summary = summarize(submission);

	add_text_cell(submission->name, out);
	add_mark_cell(submission, summary.score, out);
	g_string_append_printf(out, ",%g,%s,", marks(summary.worth), summary.verdict);
	if (summary.cost)
		g_string_append_printf(out, "%.4f,%.1f", summary.utilization, summary.cost);
	else
		g_string_append_c(out, ',');
	for (size_t i = 0; i < submission->course->lab->count; i++)
		add_mark_cell(submission, submission->results[i].score, out);
	add_text_cell(others, g_string_append_c(out, ','));
	add_text_cell(g_strchomp(g_strdelimit(notes, "\n", ' ')), g_string_append_c(out, ','));
	g_string_append(out, "\r\n");
}
