// SPDX-License-Identifier: GPL-2.0
/* Recording a program's malloc calls, with the library in tools/preload. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "child.h"
#include "error.h"
#include "merge.h"
#include "record.h"

#define LIBRARY "../lib/kheap/libkheap-record.so"

/* How another process reaches one of our descriptors, even if it closes all its own. */
static char *path_of_descriptor(int fd)
{
	return g_strdup_printf("/proc/%d/fd/%d", getpid(), fd);
}

static char *find_library(void)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(self ?: ".");
	g_autofree char *path = g_canonicalize_filename(LIBRARY, self ? folder : NULL);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		fail(EXIT_FAILURE, "Build or install kheap again.", "cannot open %s: %s", path,
		     strerror(errno));
	/* LD_PRELOAD has no way to quote these. */
	if (strpbrk(path, " :$"))
		return path_of_descriptor(fd);
	close(fd);
	return g_steal_pointer(&path);
}

/* Only the pages that are used take memory, but each process has to map them all. */
static size_t log_capacity(void)
{
	struct rlimit space, file;
	uint64_t bytes = SIZE_MAX / 8;

	if (!getrlimit(RLIMIT_AS, &space) && !getrlimit(RLIMIT_FSIZE, &file))
		bytes = MIN(bytes, MIN(space.rlim_cur / 8, file.rlim_cur / 2));
	return MIN(bytes / sizeof(struct log_entry), TRACE_OPS_MAX);
}

static size_t log_size(size_t capacity)
{
	return sizeof(struct log) + capacity * sizeof(struct log_entry);
}

static struct log *make_log(int fd, size_t capacity)
{
	struct log *log = MAP_FAILED;

	if (fd >= 0 && !ftruncate(fd, log_size(capacity)))
		log = mmap(NULL, log_size(capacity), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (log == MAP_FAILED)
		fail(EXIT_FAILURE, NULL, "cannot make the log: %s", strerror(errno));
	log->magic = LOG_MAGIC;
	log->capacity = capacity;
	return log;
}

static char **make_environment(int log_fd)
{
	g_autofree char *library = find_library();
	g_autofree char *preload = g_strjoin(":", library, getenv("LD_PRELOAD"), NULL);
	g_autofree char *log_path = path_of_descriptor(log_fd);
	char **environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", preload, true);

	return g_environ_setenv(environment, LOG_VARIABLE, log_path, true);
}

struct trace *record_program(struct recording *recording)
{
	size_t capacity = log_capacity();
	int fd = memfd_create("kheap-record", MFD_CLOEXEC);
	struct log *log = make_log(fd, capacity);
	g_auto(GStrv) environment = make_environment(fd);
	pid_t child = child_start(recording->command, environment);
	struct trace *trace;
	uint64_t length;

	while (!child_has_ended(child, INT_MAX, &recording->status))
		;
	/* Processes that it left running find the log full. */
	length = atomic_exchange(&log->length, capacity);
	if (!log->processes)
		fail(recording->status ?: EXIT_FAILURE,
		     "Record a dynamically linked build that is not set-uid.",
		     "nothing was recorded: %s is linked statically, or ignores LD_PRELOAD",
		     *recording->command);
	trace = merge_log(log, MIN(length, capacity), child, recording->no_children);
	if (!trace->count)
		complain("warning: %s never called malloc, or has a malloc of its own",
			 *recording->command);
	munmap(log, log_size(capacity));
	close(fd);
	return trace;
}
