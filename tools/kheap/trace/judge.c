// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/error.h"
#include "common/temporary.h"
#include "judge.h"
#include "replay/replay.h"

/* A check reads the whole heap, so only a short trace gets one after each operation. */
#define CHECKS_PER_TRACE 64

static struct verdict ask_heap(const char *description, const struct trace *trace)
{
	struct verdict verdict = {};
	struct replay replay;
	const struct replay_result *result = &replay.result;

	replay_open(&replay, trace, description, 0);
	while (!*verdict.failure && replay_step(&replay, 1 + trace->count / CHECKS_PER_TRACE)) {
		int err = kheap_check(replay.heap, verdict.detail);

		verdict.needed = replay.done;
		if (err == -EUCLEAN) {
			sprintf(verdict.failure, "the heap fails its check");
		} else if (!must(err, "check the heap") && result->failed) {
			sprintf(verdict.failure, "a request is refused (%s)",
				kheap_cause_name(result->first_cause));
			verdict.needed = result->first_failed + 1;
		} else if (result->failed_frees) {
			sprintf(verdict.failure, "a free is refused");
		}
	}
	replay_close(&replay);
	return verdict;
}

static const char *candidate_path;
static FILE *candidate;

static void write_candidate(const void *bytes, size_t length)
{
	fwrite(bytes, 1, length, candidate);
}

static void save_candidate(const struct trace *trace)
{
	if (!candidate_path) {
		const char *folder = g_get_tmp_dir();
		int fd = temporary_file(folder, "kheap-shrink-XXXXXX.rep", 0600, &candidate_path);

		if (fd < 0)
			fail(EXIT_FAILURE, NULL, "cannot write in %s: %s", folder, strerror(errno));
		close(fd);
	}
	candidate = fopen(candidate_path, "we");
	if (candidate)
		trace_write(trace, true, write_candidate);
	if (!candidate || ferror(candidate) || fclose(candidate))
		fail(EXIT_FAILURE, NULL, "cannot write %s: %s", candidate_path, strerror(errno));
}

/* Only a whole word is replaced, so that a path is never read as shell syntax. */
static GPtrArray *command_line(char **command)
{
	GPtrArray *words = g_ptr_array_new();

	for (char **word = command; *word; word++)
		g_ptr_array_add(words, strcmp(*word, "{}") ? *word : (char *)candidate_path);
	if (!g_strv_contains((const char *const *)command, "{}"))
		g_ptr_array_add(words, (char *)candidate_path);
	g_ptr_array_add(words, NULL);
	return words;
}

static struct verdict ask_command(char **command, const struct trace *trace)
{
	struct verdict verdict = { .needed = trace->count };
	g_autoptr(GPtrArray) words = NULL;
	g_autoptr(GError) error = NULL;
	int status;

	save_candidate(trace);
	words = command_line(command);
	if (!g_spawn_sync(NULL, (char **)words->pdata, NULL, G_SPAWN_SEARCH_PATH |
			  G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL,
			  NULL, NULL, NULL, NULL, &status, &error))
		fail(EXIT_USAGE, NULL, "%s", error->message);
	if (WIFSIGNALED(status))
		sprintf(verdict.failure, "the command dies of signal %d", WTERMSIG(status));
	else if (WEXITSTATUS(status))
		sprintf(verdict.failure, "the command exits with %d", WEXITSTATUS(status));
	return verdict;
}

struct verdict judge_trace(const struct judge *judge, const struct trace *trace)
{
	return judge->heap ? ask_heap(judge->heap, trace) : ask_command(judge->command, trace);
}
