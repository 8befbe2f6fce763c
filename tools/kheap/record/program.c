// SPDX-License-Identifier: GPL-2.0
/* Recording a program's malloc calls, with the library in tools/preload. */
#include <sys/stat.h>

#include "child.h"
#include "common/error.h"
#include "common/progress.h"
#include "environment.h"
#include "missed.h"
#include "orphans.h"
#include "record.h"

/* The longest that the end of the program, or a signal for it, goes unnoticed. */
#define IDLE_MS 5
/* How long the processes that the program leaves behind have in which to end. */
#define GRACE_US G_USEC_PER_SEC

struct recorder {
	struct ring ring;
	struct merger merger;
	struct missed missed;
	/* A process of the program that outlived the recording, or 0. */
	pid_t orphan;
};

static void take(const struct logged *logged, void *data)
{
	struct recorder *recorder = data;

	merger_add(&recorder->merger, logged);
	missed_add(&recorder->missed, logged);
}

static bool has_room(const struct recorder *recorder)
{
	return !recorder->merger.error && recorder->ring.seq < TRACE_OPS_MAX;
}

/* A progress line would spoil what the program, or a pipe after it, prints on the terminal. */
static bool program_may_use_terminal(void)
{
	struct stat output;

	return isatty(STDOUT_FILENO) || fstat(STDOUT_FILENO, &output) || S_ISFIFO(output.st_mode);
}

/* A program's helper often ends just after the program, because its pipe has closed. */
static void follow_orphans(struct recorder *recorder)
{
	gint64 deadline = g_get_monotonic_time() + GRACE_US;

	for (;;) {
		/* In this order, an orphan that has ended has all its calls read. */
		recorder->orphan = orphans_find_running();
		ring_drain(&recorder->ring);
		if (!recorder->orphan || !has_room(recorder) || g_get_monotonic_time() > deadline)
			return;
		ring_wait(&recorder->ring, IDLE_MS);
	}
}

/* Returns when the program has ended. */
static void follow(struct recorder *recorder, pid_t child, int *status)
{
	bool show_progress = !program_may_use_terminal();
	bool ended = false;

	while (!ended && has_room(recorder)) {
		ring_wait(&recorder->ring, IDLE_MS);
		ended = child_has_ended(child, 0, status);
		ring_drain(&recorder->ring);
		if (show_progress)
			progress_show(-1, "recording: %zu calls ", recorder->merger.length);
	}
	if (ended && !recorder->merger.no_children)
		follow_orphans(recorder);
	ring_close(&recorder->ring);
	while (!ended)
		ended = child_has_ended(child, INT_MAX, status);
}

struct trace *record_program(struct recording *recording)
{
	struct recorder recorder = {};
	struct trace *trace;
	bool missed;
	pid_t child;
	int log_fd;

	g_auto(GStrv) environment = environment_make(&log_fd);

	ring_open(&recorder.ring, log_fd, take, &recorder);
	close(log_fd);
	merger_init(&recorder.merger, recording->no_children);
	orphans_adopt();
	child = child_start(recording->command, environment);
	recorder.merger.first = child;
	missed_init(&recorder.missed, child, *recording->command);
	follow(&recorder, child, &recording->status);

	if (recorder.orphan)
		complain("warning: %s left process %d running; keep it in the foreground",
			 *recording->command, recorder.orphan);
	recorder.merger.cut_short = recorder.orphan || recorder.ring.seq >= TRACE_OPS_MAX;
	missed = missed_finish(&recorder.missed, &recorder.merger);
	trace = merger_finish(&recorder.merger);
	if (!trace->count && missed)
		fail(recording->status ?: EXIT_FAILURE,
		     "Record a dynamically linked build that uses the C library's malloc.",
		     "nothing was recorded");
	if (!trace->count)
		complain("warning: %s never called malloc", *recording->command);
	return trace;
}
