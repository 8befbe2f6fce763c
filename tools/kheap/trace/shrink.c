// SPDX-License-Identifier: GPL-2.0
/*
 * Delta debugging: try each edit on each half of the trace, then on each quarter,
 * and so on, keeping whatever still fails in the same way.
 */
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "cli/command.h"
#include "common/error.h"
#include "common/output.h"
#include "common/progress.h"
#include "common/temporary.h"
#include "common/trace/edit.h"
#include "heap/description.h"
#include "judge.h"

#define DEFAULT_TRIES 10000

struct shrinker {
	struct judge judge;
	struct trace *best;
	struct verdict verdict;
	uint64_t tries, most_tries;
};

static atomic_int interrupted;

/* After the first signal the best trace so far is written. A second one ends the program. */
static void interrupt(int signal)
{
	if (interrupted)
		temporary_die_of(signal);
	interrupted = signal;
}

static bool must_stop(const struct shrinker *shrinker)
{
	return interrupted || shrinker->tries >= shrinker->most_tries;
}

static void adopt(struct shrinker *shrinker, struct trace *trace, const struct verdict *verdict)
{
	trace_free(shrinker->best);
	trace->count = verdict->needed;
	shrinker->best = trace;
	shrinker->verdict = *verdict;
}

static bool try_edit(struct shrinker *shrinker, enum edit edit, size_t start, size_t end)
{
	struct trace *candidate = edit_trace(shrinker->best, edit, start, end);
	struct verdict verdict;

	if (!candidate)
		return false;
	verdict = judge_trace(&shrinker->judge, candidate);
	progress_show(-1, "%zu operations left after %" PRIu64 " tries", shrinker->best->count,
		      shrinker->tries);
	shrinker->tries++;
	if (interrupted || strcmp(verdict.failure, shrinker->verdict.failure)) {
		trace_free(candidate);
		return false;
	}
	adopt(shrinker, candidate, &verdict);
	return true;
}

/* Works from the end, so that an edit does not move the ranges that are still to come. */
static bool sweep(struct shrinker *shrinker, enum edit edit, size_t width)
{
	bool improved = false;

	for (size_t end = shrinker->best->count; end && !must_stop(shrinker);) {
		size_t start = end > width ? end - width : 0;

		improved |= try_edit(shrinker, edit, start, end);
		end = MIN(start, shrinker->best->count);
	}
	return improved;
}

/* Tries the edits from @first to @last at every width. */
static bool round_of(struct shrinker *shrinker, enum edit first, enum edit last)
{
	bool improved = false;

	for (size_t width = shrinker->best->count; width; width /= 2) {
		size_t before = shrinker->best->count;

		for (enum edit edit = first; edit <= last; edit++)
			improved |= sweep(shrinker, edit, width);
		/* Wide edits are the cheap ones, and may work now where they did not. */
		if (shrinker->best->count < before - before / 4)
			break;
	}
	return improved;
}

static void minimise(struct shrinker *shrinker)
{
	signal(SIGINT, interrupt);
	signal(SIGTERM, interrupt);
	while (round_of(shrinker, EDIT_DROP_BLOCKS, EDIT_DROP_CHANGES) ||
	       round_of(shrinker, EDIT_HALVE_SIZES, EDIT_HALVE_SIZES))
		;
}

static void begin(struct shrinker *shrinker, const char *path)
{
	struct trace *trace = trace_load(path);
	struct verdict verdict = judge_trace(&shrinker->judge, trace);

	if (!*verdict.failure)
		fail(EXIT_FAILURE, shrinker->judge.heap ? "Try a smaller size= in --heap." :
		     "The command has to exit with a status other than 0 on a failing trace.",
		     "%s does not fail, so there is nothing to shrink", path);
	if (!strcmp(judge_trace(&shrinker->judge, &empty_trace).failure, verdict.failure))
		fail(EXIT_FAILURE, "Run the command by hand to see why.",
		     "%s even on an empty trace", verdict.failure);
	adopt(shrinker, trace, &verdict);
}

static const char *parse_options(struct shrinker *shrinker, int argc, char **argv)
{
	const char *path = "-";
	int key;

	while ((key = command_option(argc, argv)) != -1) {
		if (key == 'o')
			path = optarg;
		else if (key == 'H')
			shrinker->judge.heap = description_argument(argv);
		else
			shrinker->most_tries = number_argument("--tries", optarg);
	}
	if (command_operands(argc, argv, 1, shrinker->judge.heap ? 1 : INT_MAX) == 1 &&
	    !shrinker->judge.heap)
		usage_error("say what fails, with --heap or a command");
	shrinker->judge.command = argv + optind + 1;
	return path;
}

static int shrink(int argc, char **argv)
{
	struct shrinker shrinker = { .most_tries = DEFAULT_TRIES };
	const struct verdict *verdict = &shrinker.verdict;

	output_prepare(parse_options(&shrinker, argc, argv));
	begin(&shrinker, argv[optind]);
	minimise(&shrinker);
	trace_save(shrinker.best, true);
	complain("%s after %" PRIu64 " tries; %s%s%s",
		 must_stop(&shrinker) ? "stopped early" : "done", shrinker.tries, verdict->failure,
		 *verdict->detail ? ": " : "", verdict->detail);
	trace_free(shrinker.best);
	g_free(shrinker.judge.heap);
	return interrupted ? 128 + interrupted : 0;
}

static const struct command_option options[] = {
	{ "heap", 'H', "DESCRIPTION", "failing is a refusal or a failed check on this heap" },
	{ "tries", 'n', "N", "stop after this many (" G_STRINGIFY(DEFAULT_TRIES) ")" },
	OPTION_TRACE_OUTPUT,
	{}
};

static const struct command shrink_command = {
	.name = "shrink",
	.operands = "TRACE [-- COMMAND...]",
	.summary = "cut a failing trace down to a few lines",
	.details =
		"The result fails in the same way: with the same cause of refusal, with a failed\n"
		"check, or with the same exit status from COMMAND. COMMAND gets a trace's path as\n"
		"its last word, or in place of {}. Ctrl-C writes the shortest trace so far.\n",
	.examples = "kheap shrink --heap first-fit,size=1M big.rep\n"
		    "kheap shrink -o small.rep big.rep -- ./mdriver -f {}\n",
	.options = options,
	.run = shrink,
};

REGISTER_COMMAND(shrink_command);
