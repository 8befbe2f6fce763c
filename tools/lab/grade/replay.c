// SPDX-License-Identifier: GPL-2.0
/* A test that plays a trace: its verdict, its shrunk trace, and its marks for space and cost. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "common/trace/edit.h"

#include "guest.h"
#include "placement.h"

/* Shrinking is limited, since each try is a round trip to the guest. */
#define SHRINK_TRIES 80
/* A try that crashes needs a new guest too, so only a trace that is long to read gets them. */
#define CRASH_SHRINK_GUESTS 4
#define CRASH_SHORT_OPS 12

struct round {
	struct plan *plan;
	/* NULL if the replay could not be played. */
	struct replay *played;
	struct finding finding;
};

static void round_clear(struct round *round)
{
	plan_free(round->plan);
	g_free(round->played);
}

static struct round play(struct guest *guest, const struct test *test, const struct trace *trace,
			 bool metered, struct result *result)
{
	struct round round = { .plan = plan_new(test, trace) };
	struct request request = { REQUEST_REPLAY, round.plan->bytes, test->limit };
	g_autofree struct replay *played = NULL;
	unsigned int status;

	round.plan->replay->metered = metered;
	played = guest_ask(guest, request, round.plan->replay, &status, result);
	if (!played) {
		/* Crashes are of one kind if they are explained in the same words. */
		round.finding.kind = g_intern_string(result->cause);
		round.finding.steps = MIN((size_t)result->steps_begun, round.plan->replay->steps);
		return round;
	}
	if (status == ENOENT) {
		result_fail(result, "load-error", "The module registers no policy named %s.",
			    test->policy);
	} else if (status) {
		result_fail(result, "wrong-answer",
			    "init failed on a heap of %" PRIu64 " bytes. %.*s", test->heap,
			    (int)sizeof(played->why), played->why);
	} else {
		round.finding = judge_placements(round.plan, played);
		round.played = g_steal_pointer(&played);
	}
	return round;
}

struct shrinker {
	struct guest *guest;
	struct trace *trace;
	struct round best;
	unsigned int tries, guests_left;
	/* A candidate may crash the guest, which is not what the test found. */
	struct result ignored;
};

static void cut_after_the_fault(struct shrinker *shrinker)
{
	size_t steps = shrinker->best.finding.steps;

	shrinker->trace->count = steps ? shrinker->best.plan->ops_needed[steps - 1] : 0;
}

static bool has_guest(struct shrinker *shrinker)
{
	if (!shrinker->guest->requests && shrinker->guests_left &&
	    shrinker->trace->count > CRASH_SHORT_OPS) {
		shrinker->guests_left--;
		if (!guest_load(shrinker->guest, &shrinker->ignored))
			guest_stop(shrinker->guest);
	}
	g_string_truncate(shrinker->ignored.output, 0);
	return shrinker->guest->requests;
}

static bool try_edit(struct shrinker *shrinker, enum edit edit, size_t start, size_t end)
{
	struct trace *candidate;
	struct round round;
	bool fails_alike;

	if (shrinker->tries == SHRINK_TRIES || !has_guest(shrinker))
		return false;
	candidate = edit_trace(shrinker->trace, edit, start, end);
	if (!candidate || !candidate->count) {
		trace_free(candidate);
		return false;
	}
	shrinker->tries++;
	round = play(shrinker->guest, shrinker->best.plan->test, candidate, false,
		     &shrinker->ignored);
	fails_alike = round.finding.kind == shrinker->best.finding.kind;
	round_clear(fails_alike ? &shrinker->best : &round);
	trace_free(fails_alike ? shrinker->trace : candidate);
	if (fails_alike) {
		shrinker->best = round;
		shrinker->trace = candidate;
		cut_after_the_fault(shrinker);
	}
	return fails_alike;
}

static bool drop_what_can_go(struct shrinker *shrinker)
{
	bool improved = false;

	for (size_t width = shrinker->trace->count / 2; width; width /= 2) {
		for (size_t end = shrinker->trace->count; end;) {
			size_t start = end > width ? end - width : 0;

			improved |= try_edit(shrinker, EDIT_DROP_BLOCKS, start, end);
			end = MIN(start, shrinker->trace->count);
		}
	}
	return improved;
}

static void introduce_script(const struct test *test, struct result *result)
{
	if (test->base)
		g_string_append_printf(result->output, "Here, arena->base is %" PRIu64 ".\n",
				       test->base);
	g_string_append(result->output,
			test->base || test->starve ?
			"A script cannot set that up, so follow these steps by hand:\n" :
			"To see it, give this to `kheap run --bare --explain`:\n");
}

/* Takes @round, and frees it. */
static void report_failure(struct guest *guest, struct round round, struct result *result)
{
	const struct trace *whole = round.plan->test->trace;
	struct shrinker shrinker = { guest, g_memdup2(whole, sizeof(*whole)), .best = round };
	const struct finding *finding = &shrinker.best.finding;

	shrinker.ignored.output = g_string_new(NULL);
	/* If the referee could not name the step, each try may take minutes. */
	if (result->crashed && result->steps_begun >= 0)
		shrinker.guests_left = CRASH_SHRINK_GUESTS;
	shrinker.trace->ops = g_memdup2(whole->ops, whole->count * sizeof(*whole->ops));
	cut_after_the_fault(&shrinker);
	while (drop_what_can_go(&shrinker))
		;
	result->cause = g_strjoin("\n", shrinker.best.plan->test->policy, finding->kind, NULL);
	if (!result->crashed)
		result_fail(result, "wrong-answer", "%s.", finding->words);
	introduce_script(shrinker.best.plan->test, result);
	plan_write_script(shrinker.best.plan, finding->steps, result->output);
	g_string_free(shrinker.ignored.output, true);
	trace_free(shrinker.trace);
	round_clear(&shrinker.best);
}

/* If this returns true, the caller must clear @round. */
static bool play_and_judge(struct guest *guest, const struct test *test, bool metered,
			   struct round *round, struct result *result)
{
	*round = play(guest, test, test->trace, metered, result);
	if (round->finding.kind)
		report_failure(guest, *round, result);
	else if (!round->played)
		round_clear(round);
	else
		return true;
	return false;
}

static void award(struct result *result, struct goal goal, double share)
{
	result->score += floor(goal.points * MIN(share, 1));
	if (goal.points && share < 1)
		result->verdict = "below-target";
}

static void measure(const struct submission *submission, const struct round *round,
		    struct result *result)
{
	const struct test *test = round->plan->test;
	double bookkeeping = (double)round->played->bookkeeping_peak + submission->static_bytes;
	uint64_t live = round->finding.peak_live, high_water = round->finding.high_water;

	result->utilization = live / MAX(high_water + bookkeeping, 1);
	result->cost = MAX((double)round->played->instructions / test->trace->count, 1);
	if (test->space.points) {
		award(result, test->space, result->utilization / test->space.target);
		g_string_append_printf(result->output,
				       "Utilization %.4f (target %g): %" PRIu64 " bytes live, in %"
				       PRIu64 " and %.0f of bookkeeping.\n", result->utilization,
				       test->space.target, live, high_water, bookkeeping);
	}
	if (test->cost.points) {
		award(result, test->cost, test->cost.target / result->cost);
		g_string_append_printf(result->output,
				       "Cost %.1f instructions an operation (target %g): %llu in all.\n",
				       result->cost, test->cost.target,
				       round->played->instructions);
	}
}

/*
 * The limit on instructions needs interrupts on, and an exact count needs them off. So a test
 * of cost plays its trace twice.
 */
void run_trace_test(struct guest *guest, const struct test *test, struct result *result)
{
	struct round round;

	if (!play_and_judge(guest, test, false, &round, result))
		return;
	if (test->cost.points) {
		round_clear(&round);
		if (!play_and_judge(guest, test, true, &round, result))
			return;
	}
	result->score = test->points;
	if (test->space.points || test->cost.points)
		measure(guest->submission, &round, result);
	if (round.played->leaked) {
		result->score /= 2;
		result_fail(result, "leak", "%lld bytes of bookkeeping were never given back.",
			    round.played->leaked);
	}
	round_clear(&round);
}
