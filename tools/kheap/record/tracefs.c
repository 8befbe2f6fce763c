// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"
#include "tracefs.h"

#define TRACEFS		"/sys/kernel/tracing"
#define INSTANCES	TRACEFS "/instances"
#define PREFIX		"kheap-record-"

static char *instance;
static int pipe_fd = -1;

static void remove_instance(void)
{
	close(pipe_fd);
	rmdir(instance);
}

/* A recorder that was killed left its instance. The kernel refuses to remove one in use. */
static void remove_abandoned(void)
{
	g_autoptr(GDir) folder = g_dir_open(INSTANCES, 0, NULL);
	const char *name;

	while (folder && (name = g_dir_read_name(folder))) {
		g_autofree char *path = g_build_filename(INSTANCES, name, NULL);

		if (g_str_has_prefix(name, PREFIX) && kill(atoi(name + strlen(PREFIX)), 0) &&
		    errno == ESRCH)
			rmdir(path);
	}
}

static G_NORETURN void fail_to_begin(int err)
{
	if (err == EACCES || err == EPERM || err == EROFS)
		fail(EXIT_FAILURE, "Run it as root, or in a guest: tools/vm/kheap-vm",
		     "no permission to trace the kernel");
	if (err == ENOENT && !access(TRACEFS, F_OK))
		fail(EXIT_FAILURE, "Mount it: mount -t tracefs nodev " TRACEFS,
		     "tracefs is not mounted");
	if (err == ENOENT)
		fail(EXIT_FAILURE, "Use one with CONFIG_EVENT_TRACING, such as the stock guest.",
		     "this kernel has no tracing");
	fail(EXIT_FAILURE, NULL, "cannot make %s: %s", instance, strerror(err));
}

static int open_file(const char *file, int flags)
{
	g_autofree char *path = g_build_filename(instance, file, NULL);

	return open(path, flags | O_CLOEXEC);
}

bool tracefs_try(const char *file, const char *value)
{
	int fd = open_file(file, O_WRONLY);

	if (fd < 0 && errno == ENOENT)
		return false;
	if (fd < 0 || write(fd, value, strlen(value)) < 0)
		fail(EXIT_FAILURE, NULL, "cannot set tracefs's %s to '%s': %s", file, value,
		     strerror(errno));
	close(fd);
	return true;
}

void tracefs_set(const char *file, const char *value)
{
	if (!tracefs_try(file, value))
		fail(EXIT_FAILURE, NULL, "this kernel's tracefs has no %s", file);
}

int tracefs_begin(void)
{
	remove_abandoned();
	instance = g_strdup_printf(INSTANCES "/" PREFIX "%d", getpid());
	if (mkdir(instance, 0700))
		fail_to_begin(errno);
	atexit(remove_instance);
	tracefs_set("tracing_on", "0");
	pipe_fd = open_file("trace_pipe", O_RDONLY | O_NONBLOCK);
	if (pipe_fd < 0)
		fail_to_begin(errno);
	return pipe_fd;
}
