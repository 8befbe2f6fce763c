// SPDX-License-Identifier: GPL-2.0
/* The grader. The script kheap-grade builds it, and names the checkout and a scratch folder. */
#include <errno.h>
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
static gboolean json;
static char *private_file, *output_folder, *csv_file, **folders;

static const GOptionEntry options[] = {
	{ "lab", 'l', 0, G_OPTION_ARG_INT, &lab_number, "which lab", "N" },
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
				     "Grade each FOLDER: a submission, or a folder of submissions.");
	g_option_context_set_description(context,
					 "The exit status is 0 if all were graded, whatever their marks; 2 for bad\n"
					 "usage; 3 if the grader cannot work here.\n\n"
					 "Example: kheap-grade --lab 2 --csv marks.csv class/\n");
	g_option_context_add_main_entries(context, options, NULL);
	jobs = g_get_num_processors();
	if (!g_option_context_parse(context, &argc, &argv, &error))
		fail(EXIT_USAGE, see_help, "%s", error->message);
	if (!lab_number || !folders || jobs < 1)
		fail(EXIT_USAGE, see_help, "%s",
		     jobs < 1 ? "--jobs must be at least 1" : "give --lab N and a folder");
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
	if (fputs(json ? results->str : text->str, stdout) < 0 || fflush(stdout))
		fail(EXIT_CANNOT_GRADE, NULL, "cannot write the output: %s", strerror(errno));
	if (output_folder) {
		save_report(submission, "report.txt", text);
		save_report(submission, "results.json", results);
		save_report(submission, "console.log", submission->console);
	}
	g_string_free(submission->console, true);
}

/* Two students' folders may both be called "lab2". Then all go by their paths. */
static void make_names_unique(GPtrArray *all)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < all->len; i++)
		g_hash_table_add(seen, ((struct submission *)all->pdata[i])->name);
	for (size_t i = 0; i < all->len && g_hash_table_size(seen) < all->len; i++) {
		struct submission *submission = all->pdata[i];

		submission->name = g_strdelimit(printable(submission->folder), "/", '_');
	}
}

static void grade_one(void *data, void *finished)
{
	struct submission *submission = data;
	const char *const remove[] = { "rm", "-rf", submission->work, NULL };

	submission_grade(submission);
	g_spawn_sync(NULL, (char **)remove, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL,
		     NULL);
	g_async_queue_push(finished, submission);
}

/* Submissions finish in any order, and are reported in the order given. */
static void grade_all(const struct course *course, GPtrArray *all, GString *csv)
{
	g_autoptr(GAsyncQueue) finished = g_async_queue_new();
	g_autoptr(GHashTable) ready = g_hash_table_new(NULL, NULL);
	g_autoptr(GError) error = NULL;
	GThreadPool *pool;

	/* An exclusive pool starts its threads at once, so a lack of memory shows here. */
	pool = g_thread_pool_new(grade_one, finished, MIN((guint)jobs, all->len), true, &error);
	if (error)
		fail(EXIT_CANNOT_GRADE, "Try fewer --jobs.", "%s", error->message);
	for (size_t i = 0; i < all->len; i++) {
		struct submission *submission = all->pdata[i];

		submission->course = course;
		submission->work = g_strdup_printf("%s/%zu", course->scratch, i);
		g_thread_pool_push(pool, submission, NULL);
	}
	for (size_t i = 0; i < all->len; i++) {
		while (!g_hash_table_contains(ready, all->pdata[i]))
			g_hash_table_add(ready, g_async_queue_pop(finished));
		if (i && !json)
			putchar('\n');
		publish(all->pdata[i], csv);
	}
	g_thread_pool_free(pool, false, true);
}

int main(int argc, char **argv)
{
	struct course course = { NULL, getenv("GRADE_CHECKOUT"), getenv("GRADE_SCRATCH") };
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	g_autoptr(GString) csv = g_string_new(NULL);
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
	for (char **folder = folders; *folder; folder++)
		submissions_find(all, *folder);
	make_names_unique(all);
	if (output_folder)
		make_folder(output_folder);
	/* A bad path is found now, although the marks are written only once all are known. */
	if (csv_file)
		output_prepare(csv_file);

	if (run_script(&course, "prepare", course.scratch))
		fail(EXIT_CANNOT_GRADE, "'make doctor' says what this machine lacks.",
		     "nothing was graded");
	report_csv_heading(course.lab, csv);
	grade_all(&course, all, csv);
	if (csv_file)
		save(csv_file, csv);
	return 0;
}
