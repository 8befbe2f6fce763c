// SPDX-License-Identifier: GPL-2.0
/* Building a submission in the sandbox, and seeing what its modules import. */
#include <string.h>
#include <sys/wait.h>

#include "common/error.h"

#include "grade.h"

char *work_file_text(const struct submission *submission, const char *name)
{
	g_autofree char *path = g_build_filename(submission->work, name, NULL);
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

int run_script(const struct course *course, const char *name, const char *folder)
{
	g_autofree char *path = g_build_filename(course->checkout, "tools/lab/lib", name, NULL);
	const char *const words[] = {
		path, folder, course->lab->is_program ? "program" : "module",
		course->lab->needs_tool ? "tool" : "", NULL,
	};
	g_autoptr(GError) error = NULL;
	int status;

	if (!g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
			  NULL, &status, &error))
		fail(EXIT_CANNOT_GRADE, NULL, "%s", error->message);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

/* The group of tools/lab/imports.ini whose patterns first match @symbol, or NULL. */
static const char *group_of(GKeyFile *list, char **groups, const char *symbol, bool in_tests)
{
	for (; *groups; groups++) {
		g_auto(GStrv) keys = g_key_file_get_keys(list, *groups, NULL, NULL);

		if (!in_tests && !strcmp(*groups, "allowed in tests"))
			continue;
		for (char **key = keys; *key; key++) {
			g_autofree char *line = g_key_file_get_value(list, *groups, *key, NULL);
			g_auto(GStrv) patterns = g_strsplit(line, " ", 0);

			for (char **pattern = patterns; *pattern; pattern++)
				if (g_pattern_match_simple(*pattern, symbol))
					return *groups;
		}
	}
	return NULL;
}

static void check_imports(struct submission *submission, const char *file, bool in_tests)
{
	g_autofree char *path = g_build_filename(submission->course->checkout,
						 "tools/lab/imports.ini", NULL);
	g_autofree char *text = work_file_text(submission, file);
	g_auto(GStrv) symbols = g_strsplit(g_strchomp(text), "\n", 0);
	g_autoptr(GKeyFile) list = g_key_file_new();
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) groups = NULL;

	if (!g_key_file_load_from_file(list, path, G_KEY_FILE_NONE, &error))
		fail(EXIT_CANNOT_GRADE, NULL, "%s: %s", path, error->message);
	groups = g_key_file_get_groups(list, NULL);
	for (char **symbol = symbols; *symbol; symbol++) {
		const char *group = group_of(list, groups, *symbol, in_tests);

		if (!group || !g_str_has_prefix(group, "allowed"))
			result_fail(&submission->build, "forbidden-import", "%s %s.", *symbol,
				    group ?: "is not allowed by tools/lab/imports.ini");
	}
}

bool submission_build(struct submission *submission)
{
	g_autofree char *sources = g_build_filename(submission->work, "build", NULL);
	g_autofree char *log = NULL, *bytes = NULL;
	struct result *build = &submission->build;
	int status;

	if (!sources_copy(submission, sources))
		return false;
	status = run_script(submission->course, "build", submission->work);
	log = work_file_text(submission, "build.log");
	if (status && status != EXIT_FAILURE)
		fail(EXIT_CANNOT_GRADE, log, "cannot build %s", submission->name);
	if (status)
		result_fail(build, "build-error", "It does not build.");
	result_quote(build, log);
	if (status)
		return false;

	bytes = work_file_text(submission, "static-bytes");
	submission->static_bytes = g_ascii_strtoull(bytes, NULL, 10);
	check_imports(submission, "submission.imports", false);
	check_imports(submission, "submission_test.imports", true);
	return !strcmp(build->verdict, VERDICT_PASS);
}
