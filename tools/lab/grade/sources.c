// SPDX-License-Identifier: GPL-2.0
/* Finding submissions, and taking their plain sources and nothing else. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "common/error.h"

#include "common/text.h"
#include "grade.h"

#define SOURCES_MAX	64
#define SOURCE_BYTES_MAX (1 << 20)
/* How far down an unpacked archive's folders are followed. */
#define DEPTH_MAX	4

/* Editors, archivers and Kbuild leave these behind. */
static bool is_litter(const char *name)
{
	return *name == '.' || !strcmp(name, "__MACOSX") || g_str_has_suffix(name, ".mod.c");
}

static int compare_paths(const void *one, const void *other)
{
	return strcmp(*(char *const *)one, *(char *const *)other);
}

/* The sorted paths in @folder that pass @wanted. */
static GPtrArray *entries(const char *folder, bool (*wanted)(const char *path))
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
	const char *name;

	while (listing && (name = g_dir_read_name(listing))) {
		g_autofree char *path = g_build_filename(folder, name, NULL);

		if (!is_litter(name) && wanted(path))
			g_ptr_array_add(paths, g_steal_pointer(&path));
	}
	g_ptr_array_sort(paths, compare_paths);
	return paths;
}

/* A link could lead to the solutions, or to another student's work. */
static bool is_folder(const char *path)
{
	return g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
}

static bool is_c(const char *path)
{
	return g_str_has_suffix(path, ".c") && !is_folder(path);
}

static bool is_source(const char *path)
{
	return is_c(path) || g_str_has_suffix(path, ".h") || g_str_has_suffix(path, ".kheap");
}

static bool has_c(const char *folder)
{
	g_autoptr(GPtrArray) files = entries(folder, is_c);

	return files->len;
}

static void add_submission(GPtrArray *all, const char *folder)
{
	g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
	g_autofree char *name = g_path_get_basename(absolute);
	struct submission *submission = g_new0(struct submission, 1);

	submission->name = printable(name);
	submission->folder = g_strdup(folder);
	g_ptr_array_add(all, submission);
}

void submissions_find(GPtrArray *all, const char *folder)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GDir) listing = g_dir_open(folder, 0, &error);
	g_autoptr(GPtrArray) members = entries(folder, is_folder);

	if (!listing)
		fail(EXIT_USAGE, "Name a submission's folder, or a folder of them.", "%s",
		     error->message);
	if (has_c(folder) || !members->len) {
		add_submission(all, folder);
		return;
	}
	for (size_t i = 0; i < members->len; i++)
		add_submission(all, members->pdata[i]);
}

static char *folder_with_sources(const char *folder, int depth)
{
	g_autoptr(GPtrArray) inner = entries(folder, is_folder);

	if (has_c(folder) || inner->len != 1 || depth == DEPTH_MAX)
		return g_strdup(folder);
	return folder_with_sources(inner->pdata[0], depth + 1);
}

static bool copy_source(struct result *build, const char *path, const char *destination)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *copy = g_build_filename(destination, name, NULL);
	g_autoptr(GError) error = NULL;
	g_autofree char *text = NULL;
	struct stat status;
	size_t length;

	/* The name goes into make's variables and the shell's commands. */
	if (!g_regex_match_simple("^\\w[\\w-]*\\.[a-z]+\\z", name, G_REGEX_RAW, 0) ||
	    !g_str_is_ascii(name) || g_str_has_prefix(name, "submission"))
		return result_fail(build, "build-error",
				   "Rename '%s': use letters, digits, '_' and '-', and do not start with 'submission'.",
				   name);
	if (lstat(path, &status) || !S_ISREG(status.st_mode) || status.st_size > SOURCE_BYTES_MAX)
		return result_fail(build, "build-error",
				   "%s must be a plain file, not a link, of at most 1 MiB.", name);
	if (!g_file_get_contents(path, &text, &length, &error) ||
	    !g_file_set_contents_full(copy, text, length, G_FILE_SET_CONTENTS_NONE, 0644, &error))
		fail(EXIT_CANNOT_GRADE, NULL, "%s", error->message);
	return true;
}

bool sources_copy(struct submission *submission, const char *destination)
{
	g_autofree char *folder = folder_with_sources(submission->folder, 0);
	g_autoptr(GPtrArray) files = entries(folder, is_source);

	if (!has_c(folder))
		return result_fail(&submission->build, "build-error", "There is no .c file.");
	if (files->len > SOURCES_MAX)
		return result_fail(&submission->build, "build-error",
				   "There are more than %d source files.", SOURCES_MAX);
	if (g_mkdir_with_parents(destination, 0755))
		fail(EXIT_CANNOT_GRADE, NULL, "%s: %s", destination, strerror(errno));
	for (size_t i = 0; i < files->len; i++)
		if (!copy_source(&submission->build, files->pdata[i], destination))
			return false;
	return true;
}
