// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "error.h"
#include "output.h"

static const char *name;
static gzFile stream;

static bool is_standard(void)
{
	return !strcmp(name, "-");
}

static G_NORETURN void fail_to_write(void)
{
	fail(EXIT_FAILURE, NULL, "cannot write %s: %s", is_standard() ? "the output" : name,
	     strerror(errno));
}

void output_prepare(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	name = path;
	if (is_standard())
		return;
	if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
		errno = EISDIR;
		fail_to_write();
	}
	if (access(path, W_OK) && (errno != ENOENT || access(folder, W_OK)))
		fail_to_write();
}

void output_write(const void *bytes, size_t length)
{
	if (!stream && is_standard())
		stream = gzdopen(dup(STDOUT_FILENO), "wT");
	else if (!stream)
		stream = gzopen(name, g_str_has_suffix(name, ".gz") ? "we" : "weT");
	if (!stream || gzfwrite(bytes, 1, length, stream) != length)
		fail_to_write();
}

void output_close(void)
{
	if (gzclose(stream) != Z_OK)
		fail_to_write();
	stream = NULL;
}

char *output_unused_name(const char *source, const char *suffix)
{
	g_autofree char *stem = g_path_get_basename(strcmp(source, "-") ? source : "kheap");
	struct stat status;
	char *path;

	stem[1 + strcspn(stem + 1, ".")] = '\0';
	path = g_strdup_printf("%s.%s", stem, suffix);
	for (unsigned int number = 2; !lstat(path, &status); number++) {
		g_free(path);
		path = g_strdup_printf("%s-%u.%s", stem, number, suffix);
	}
	return path;
}
