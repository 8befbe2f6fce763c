// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "temporary.h"

#define TEMPORARIES_MAX 8

/*
 * These are fixed arrays because a signal handler reads them. An empty string marks an unused
 * entry.
 */
static char paths[TEMPORARIES_MAX][PATH_MAX];
static pid_t owner;

/* These stand in for a signal mask, which would not hold back the grader's other threads. */
static atomic_int holds, held_signal;

static void remove_all(void)
{
	/* A child that has forked, but has not yet run its program, owns none of them. */
	if (getpid() != owner)
		return;
	for (size_t i = TEMPORARIES_MAX; i--;)
		if (*paths[i] && unlink(paths[i]))
			rmdir(paths[i]);
}

void temporary_die_of(int number)
{
	held_signal = number;
	if (holds)
		return;
	remove_all();
	signal(number, SIG_DFL);
	raise(number);
}

void temporary_hold_signals(void)
{
	holds++;
}

void temporary_release_signals(void)
{
	if (!--holds && held_signal)
		temporary_die_of(held_signal);
}

/* Unlike SIG_IGN, a handler is not passed on to the programs that we run. */
static void do_nothing(int number G_GNUC_UNUSED)
{
}

/* Leaves a signal alone if it is ignored, as under nohup, or the command has a handler. */
static void handle_if_fatal(int number, void (*handler)(int))
{
	struct sigaction action;

	if (!sigaction(number, NULL, &action) && action.sa_handler == SIG_DFL)
		signal(number, handler);
}

static void arrange_removal(void)
{
	static const int fatal[] = {
		SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU,
	};

	owner = getpid();
	atexit(remove_all);
	for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++)
		handle_if_fatal(fatal[i], temporary_die_of);
	/* A write past `ulimit -f` then fails as on a full disk, and gets a message. */
	handle_if_fatal(SIGXFSZ, do_nothing);
}

/* Returns a file's descriptor, 0 for a folder, or -1. */
static int make(const char *folder, const char *pattern, bool is_folder, mode_t mode,
		const char **made)
{
	size_t place = 0;
	int result = -1;
	char *path;

	if (!owner)
		arrange_removal();
	while (*paths[place]) {
		place++;
		g_assert(place < TEMPORARIES_MAX);
	}
	path = paths[place];

	temporary_hold_signals();
	if (snprintf(path, PATH_MAX, "%s/%s", folder, pattern) >= PATH_MAX)
		errno = ENAMETOOLONG;
	else if (!is_folder)
		result = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, mode);
	else if (g_mkdtemp(path))
		result = 0;
	if (result < 0)
		*path = '\0';
	temporary_release_signals();
	*made = result < 0 ? NULL : path;
	return result;
}

int temporary_file(const char *folder, const char *pattern, mode_t mode, const char **path)
{
	return make(folder, pattern, false, mode, path);
}

const char *temporary_folder(const char *folder, const char *pattern)
{
	const char *path;

	make(folder, pattern, true, 0, &path);
	return path;
}

void temporary_forget(const char *path)
{
	*(char *)path = '\0';
}
