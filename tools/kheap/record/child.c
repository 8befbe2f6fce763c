// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "child.h"
#include "common/error.h"

#define EXIT_CANNOT_RUN	126
#define EXIT_NOT_FOUND	127
#define EXIT_SIGNALLED	128

/* These stay blocked to the end, so that a second Ctrl-C does not cut the trace short. */
static sigset_t awaited;

pid_t child_start(char **command, char **environment)
{
	static const int signals[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	posix_spawnattr_t attributes;
	sigset_t original;
	pid_t child;
	int err;

	sigemptyset(&awaited);
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
		sigaddset(&awaited, signals[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &awaited, &original);
	if (!*command)
		return 0;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &original);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	err = posix_spawnp(&child, *command, NULL, &attributes, command, environment);
	posix_spawnattr_destroy(&attributes);
	if (err)
		fail(err == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, NULL, "cannot run %s: %s",
		     *command, strerror(err));
	return child;
}

bool child_has_ended(pid_t child, int milliseconds, int *status)
{
	struct timespec limit = { milliseconds / 1000, milliseconds % 1000 * 1000000L };
	siginfo_t info;
	bool stop = sigtimedwait(&awaited, &info, &limit) > 0 && info.si_signo != SIGCHLD;
	pid_t ended;
	int raw;

	if (!child) {
		*status = EXIT_SUCCESS;
		return stop;
	}
	/* A signal from the terminal has reached the child already. */
	if (stop && info.si_code != SI_KERNEL)
		kill(child, info.si_signo);
	/* Any other child is an adopted orphan, and must not be left as a zombie. */
	do {
		ended = waitpid(-1, &raw, WNOHANG);
	} while (ended > 0 && ended != child);
	if (ended != child)
		return false;
	*status = WIFEXITED(raw) ? WEXITSTATUS(raw) : EXIT_SIGNALLED + WTERMSIG(raw);
	return true;
}
