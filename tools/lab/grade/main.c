// SPDX-License-Identifier: GPL-2.0
/* The grader. The script kheap-grade builds it, and names the checkout and a scratch folder. */
#include <errno.h>
#include <glob.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "common/error.h"
#include "common/out_of_memory.h"
#include "common/output.h"

#include "common/text.h"
#include "report.h"

static int lab_number, jobs;
static gboolean json, fail_fast, is_single, only_list;
static char *test_name, *private_file, *output_folder, *csv_file, **folders;

static const GOptionEntry options[] = {
	{ "lab", 'l', 0, G_OPTION_ARG_INT, &lab_number, "which lab", "N" },
	{ "test", 't', 0, G_OPTION_ARG_FILENAME, &test_name,
	  "run only the test of this name, or those with this in their names", "NAME" },
	{ "fail-fast", 'x', 0, G_OPTION_ARG_NONE, &fail_fast, "stop at the first test that fails",
	  NULL },
	{ "list", 0, 0, G_OPTION_ARG_NONE, &only_list, "only say whose files would be graded",
	  NULL },
	{ "single", 0, 0, G_OPTION_ARG_NONE, &is_single,
	  "each FOLDER is one student's, whatever it holds", NULL },
	{ "json", 'j', 0, G_OPTION_ARG_NONE, &json, "print each results.json, one a line", NULL },
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &output_folder,
	  "also write NAME/report.txt, results.json and console.log here", "FOLDER" },
	{ "csv", 0, 0, G_OPTION_ARG_FILENAME, &csv_file, "also write the class's marks", "FILE" },
	{ "private", 0, 0, G_OPTION_ARG_FILENAME, &private_file,
	  "an instructor's own tests and weights", "FILE" },
	{ "jobs", 0, 0, G_OPTION_ARG_INT, &jobs, "how many at once (one for each CPU)", "N" },
	{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &folders, NULL, NULL },
	{}
};

static void parse_options(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new("FOLDER...");
	static const char see_help[] = "See 'kheap-grade --help'.";
	g_autoptr(GError) error = NULL;

	g_set_prgname("kheap-grade");
	g_option_context_set_summary(context,
				     "Grade each FOLDER: a submission or a class, or an archive of one.");
	g_option_context_set_description(context,
					 "The exit status is 0 if each has its report, whatever that says; 2 for bad\n"
					 "usage; 3 if the grader cannot work here.\n\n"
					 "Example: kheap-grade --lab 2 --csv marks.csv class/\n");
	g_option_context_add_main_entries(context, options, NULL);
	jobs = g_get_num_processors();
	if (!g_option_context_parse(context, &argc, &argv, &error))
		fail(EXIT_USAGE, see_help, "%s", error->message);
	if (!lab_number || !folders || jobs < 1)
		fail(EXIT_USAGE, see_help, "%s",
		     jobs < 1 ? "--jobs must be at least 1" : "give --lab N and a folder");
	if (csv_file && (fail_fast || only_list))
		fail(EXIT_USAGE, see_help, "--csv needs whole marks, so it cannot go with %s",
		     fail_fast ? "--fail-fast" : "--list");
	if (only_list && (json || output_folder))
		fail(EXIT_USAGE, see_help, "--list makes no report for --json or --output");
}

/* A whole name wins, so that a test can be named although its name is a part of another's. */
static void select_tests(struct lab *lab)
{
	g_autoptr(GString) names = g_string_new("The tests are:");
	bool is_whole = false;
	size_t kept = 0;

	for (size_t i = 0; i < lab->count; i++) {
		is_whole |= !g_ascii_strcasecmp(lab->tests[i].name, test_name);
		g_string_append_printf(names, "\n  %s", lab->tests[i].name);
	}
	for (size_t i = 0; i < lab->count; i++)
		if (is_whole ? !g_ascii_strcasecmp(lab->tests[i].name, test_name) :
			       !!strcasestr(lab->tests[i].name, test_name))
			lab->tests[kept++] = lab->tests[i];
	if (!kept)
		fail(EXIT_USAGE, names->str, "lab %d has no test '%s'", lab->number, test_name);
	lab->count = kept;
}

/* An instructor's checkout has the solutions, and a student's has the skeletons. */
static char **find_lab_files(const char *checkout)
{
	g_autofree char *pattern = g_strdup_printf("%s/tools/lab/{solutions,skeletons}/%d/*",
						   checkout, lab_number);
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	glob_t found = {};

	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		g_strv_builder_add(names, strrchr(found.gl_pathv[i], '/') + 1);
	globfree(&found);
	return g_strv_builder_end(names);
}

static void print(const GString *text)
{
	if (fputs(text->str, stdout) < 0 || fflush(stdout))
		fail(EXIT_CANNOT_GRADE, NULL, "cannot write the output: %s", strerror(errno));
}

static void save(const char *path, const GString *text)
{
	output_prepare(path);
	output_write(text->str, text->len);
	output_close();
}

static void make_folder(const char *path)
{
	if (g_mkdir_with_parents(path, 0777))
		fail(EXIT_USAGE, NULL, "cannot make %s: %s", path, strerror(errno));
}

static void save_report(const struct submission *submission, const char *name, const GString *text)
{
	g_autofree char *folder = g_build_filename(output_folder, submission->name, NULL);
	g_autofree char *path = g_build_filename(folder, name, NULL);

	make_folder(folder);
	save(path, text);
}

static void publish(const struct submission *submission, GString *csv)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) results = g_string_new(NULL);

	report_text(submission, text);
	report_json(submission, results);
	report_csv(submission, csv);
	print(json ? results : text);
	if (output_folder) {
		save_report(submission, "report.txt", text);
		save_report(submission, "results.json", results);
		save_report(submission, "console.log", submission->console);
	}
	g_string_free(submission->console, true);
}

static void grade_one(void *data, void *finished)
{
	struct submission *submission = data;

	/* The random name hides it from other builds; see lib/sandbox.sh. */
	submission->work = g_build_filename(submission->course->scratch, "XXXXXX", NULL);
	if (!g_mkdtemp(submission->work))
		fail(EXIT_CANNOT_GRADE, NULL, "%s: %s", submission->work, strerror(errno));
	submission_grade(submission);
	remove_folder(submission->work);
	g_async_queue_push(finished, submission);
}

/* Submissions finish in any order, and are reported in the order given. */
static void grade_all(GPtrArray *all, GString *csv)
{
	g_autoptr(GAsyncQueue) finished = g_async_queue_new();
	g_autoptr(GHashTable) ready = g_hash_table_new(NULL, NULL);
	g_autoptr(GError) error = NULL;
	GThreadPool *pool;

	/* An exclusive pool starts its threads at once, so a lack of memory shows here. */
	pool = g_thread_pool_new(grade_one, finished, MIN((guint)jobs, all->len), true, &error);
	if (error)
		fail(EXIT_CANNOT_GRADE, "Try fewer --jobs.", "%s", error->message);
	for (size_t i = 0; i < all->len; i++)
		g_thread_pool_push(pool, all->pdata[i], NULL);
	for (size_t i = 0; i < all->len; i++) {
		while (!g_hash_table_contains(ready, all->pdata[i]))
			g_hash_table_add(ready, g_async_queue_pop(finished));
		if (i && !json)
			putchar('\n');
		publish(all->pdata[i], csv);
	}
	g_thread_pool_free(pool, false, true);
}

static void grade_class(const struct course *course, GPtrArray *all)
{
	g_autoptr(GString) csv = g_string_new(NULL);

	if (output_folder)
		make_folder(output_folder);
	/* A bad path is found now, although the marks are written only once all are known. */
	if (csv_file)
		output_prepare(csv_file);

	if (run_script(course, "prepare", course->scratch))
		fail(EXIT_CANNOT_GRADE, "'make doctor' says what this machine lacks.",
		     "nothing was graded");
	report_csv_heading(course->lab, csv);
	grade_all(all, csv);
	if (csv_file)
		save(csv_file, csv);
}

static void list_class(GPtrArray *all)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < all->len; i++)
		report_sources(all->pdata[i], text);
	print(text);
}

int main(int argc, char **argv)
{
	struct course course = {
		.checkout = getenv("GRADE_CHECKOUT"),
		.scratch = getenv("GRADE_SCRATCH"),
	};
	g_autoptr(GString) summary = g_string_new(NULL);
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	g_autofree char *labs = NULL;

	output_failure_status = EXIT_USAGE;
	out_of_memory_status = EXIT_CANNOT_GRADE;
	setlocale(LC_CTYPE, "");
	/* A guest may die in the middle of a request. */
	signal(SIGPIPE, SIG_IGN);
	if (!course.checkout || !course.scratch)
		fail(EXIT_USAGE, NULL, "run tools/lab/kheap-grade instead");
	parse_options(argc, argv);
	labs = g_build_filename(course.checkout, "tools/lab/labs", NULL);
	course.lab = lab_load(labs, lab_number, private_file);
	course.lab_files = find_lab_files(course.checkout);
	course.stops_at_failure = fail_fast;
	if (test_name)
		select_tests(course.lab);
	for (char **folder = folders; *folder; folder++)
		roster_add(&course, all, *folder, is_single);
	roster_close(all);

	if (only_list)
		list_class(all);
	else
		grade_class(&course, all);
	report_class(all, summary);
	fputs(summary->str, stderr);
	return 0;
}
