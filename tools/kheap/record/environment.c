// SPDX-License-Identifier: GPL-2.0
/*
 * Each program opens the library and the log by their paths, so it needs no descriptor
 * from its parent. A process of root's may have become any user by then, so root's two
 * files have to be within everyone's reach.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "../../preload/log.h"
#include "common/error.h"
#include "common/temporary.h"
#include "environment.h"

#define LIBRARY "../lib/kheap/libkheap-record.so"

/* Not /tmp: a daemon may outlive the copy, and would load whatever was put in its place. */
#define COPY_FOLDER "/var/cache"

static bool is_root(void)
{
	return !geteuid();
}

static bool is_open_to_all(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	struct stat status;

	if (stat(path, &status) || !(status.st_mode & (S_ISDIR(status.st_mode) ? 0001 : 0004)))
		return false;
	return !strcmp(folder, path) || is_open_to_all(folder);
}

/* Returns NULL if it cannot. Only a process that changes its user is then missed. */
static char *copy_for_all(int library)
{
	const char *path;
	int fd = temporary_file(COPY_FOLDER, "libkheap-record-XXXXXX.so", 0600, &path);
	ssize_t count;

	if (fd < 0)
		return NULL;
	do {
		count = sendfile(fd, library, NULL, INT_MAX);
	} while (count > 0);
	if (count || fchmod(fd, 0644))
		path = NULL;
	close(fd);
	return g_strdup(path);
}

static char *find_library(void)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(self ?: ".");
	g_autofree char *path = g_canonicalize_filename(LIBRARY, self ? folder : NULL);
	/* LD_PRELOAD has no way to quote these. */
	bool unquotable = strpbrk(path, " :$");
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *copy = NULL;

	if (fd < 0)
		fail(EXIT_FAILURE, "Build or install kheap again.", "cannot open %s: %s", path,
		     strerror(errno));
	if (is_root() && (unquotable || !is_open_to_all(path)))
		copy = copy_for_all(fd);
	if (!copy && unquotable)
		return g_strdup_printf("/proc/%d/fd/%d", getpid(), fd);
	close(fd);
	return copy ?: g_steal_pointer(&path);
}

/*
 * Anyone may write root's log, but must know its name. The name cannot be guessed or
 * listed, so only those who inherit the environment have it.
 */
static const char *make_log_file(int *fd)
{
	g_autofree char *usual = g_canonicalize_filename(g_get_tmp_dir(), NULL);
	const char *parent = is_root() && !is_open_to_all(usual) ? "/tmp" : usual;
	const char *folder = temporary_folder(parent, "kheap-record-XXXXXX");
	g_autofree char *secret = g_uuid_string_random();
	g_autofree char *pattern = g_strconcat("XXXXXX-", secret, NULL);
	const char *path = NULL;

	if (folder)
		*fd = temporary_file(folder, pattern, 0600, &path);
	if (!path || (is_root() && (fchmod(*fd, 0666) || chmod(folder, 0711))))
		fail(EXIT_FAILURE, "Set TMPDIR to a folder that you can write.",
		     "cannot make the log in %s: %s", parent, strerror(errno));
	return path;
}

char **environment_make(int *log_fd)
{
	g_autofree char *library = find_library();
	g_autofree char *preload = g_strjoin(":", library, getenv("LD_PRELOAD"), NULL);
	char **environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", preload, true);

	return g_environ_setenv(environment, LOG_VARIABLE, make_log_file(log_fd), true);
}
