// SPDX-License-Identifier: GPL-2.0
/*
 * Replay one workload on every allocator. They take turns, round after round, so that
 * noise falls on all alike; each keeps its state between rounds, as kmalloc must,
 * and is credited with its best replay.
 */
#include <linux/interrupt.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "replay.h"

#define CONTENDERS_MAX 32
/* An allocator that has used this much time sits out the remaining rounds. */
#define TIME_ALLOWED_NS NSEC_PER_SEC
/* Steps between chances to reschedule. */
#define STRETCH 4096
/* The smallest range is found to within one of this many parts of the usual range. */
#define SIZE_STEPS 4096

static char *work = "";
module_param(work, charp, 0644);
MODULE_PARM_DESC(work, "a name in drivers.c, or the full path of a `kheap convert --plain` trace");

static uint seed = 1;
module_param(seed, uint, 0644);
MODULE_PARM_DESC(seed, "for a driver's workload");

static uint rounds = 15;
module_param(rounds, uint, 0644);
MODULE_PARM_DESC(rounds, "how many turns each allocator gets (default 15)");

struct contest {
	struct workload workload;
	struct contender contenders[CONTENDERS_MAX];
	unsigned int count;
};

static int prepare(struct contender *contender)
{
	const struct allocator *allocator = contender->allocator;

	contender->slots = kvcalloc(contender->workload->slots, allocator->slot_size, GFP_KERNEL);
	if (!contender->slots)
		return -ENOMEM;
	if (allocator->create)
		contender->state = allocator->create(contender->name, contender->workload);
	if (IS_ERR(contender->state))
		kvfree(contender->slots);
	return PTR_ERR_OR_ZERO(contender->state);
}

static void dismiss(struct contender *contender)
{
	if (contender->allocator->destroy)
		contender->allocator->destroy(contender->state);
	kvfree(contender->slots);
}

static int enter(struct contest *contest, const struct allocator *allocator, const char *name)
{
	struct contender *contender = &contest->contenders[contest->count];

	if (contest->count == CONTENDERS_MAX)
		return -E2BIG;
	contender->allocator = allocator;
	contender->workload = &contest->workload;
	contender->best_ns = U64_MAX;
	strscpy(contender->name, name, sizeof(contender->name));
	contest->count++;
	return 0;
}

static int enter_all(struct contest *contest)
{
	struct kheap_policy_info policy;
	unsigned int cursor = 0;
	int err = 0;

	while (!err && bench_next_policy(&policy, &cursor))
		err = enter(contest, &bench_kheap, policy.name);
	for (const struct allocator *rival = bench_rivals; rival->name && !err; rival++)
		if (bench_wanted(rival->name) && !(rival->lacks & contest->workload.needs))
			err = enter(contest, rival, rival->name);
	return err;
}

/* Steps to replay with no chance to reschedule, and how long they took. */
struct stretch {
	struct contender *contender;
	const struct step *steps;
	size_t count;
	u64 ns;
	struct tasklet_struct tasklet;
};

static void time_stretch(struct tasklet_struct *tasklet)
{
	struct stretch *stretch = container_of(tasklet, struct stretch, tasklet);
	struct contender *contender = stretch->contender;
	u64 start = ktime_get_ns();

	contender->failed += contender->allocator->replay(contender, stretch->steps,
							  stretch->count);
	stretch->ns += ktime_get_ns() - start;
}

static u64 time_steps(struct contender *contender, size_t first, size_t end)
{
	struct stretch stretch = { .contender = contender };

	tasklet_setup(&stretch.tasklet, time_stretch);
	for (; first < end; first += STRETCH) {
		stretch.steps = contender->workload->steps + first;
		stretch.count = min_t(size_t, end - first, STRETCH);
		if (contender->workload->needs & NEEDS_SOFTIRQ) {
			tasklet_schedule(&stretch.tasklet);
			/* This waits for it to have run. */
			tasklet_kill(&stretch.tasklet);
		} else {
			time_stretch(&stretch.tasklet);
		}
		cond_resched();
	}
	return stretch.ns;
}

static void replay_once(struct contender *contender)
{
	const struct workload *workload = contender->workload;
	size_t timed_end = workload->first_timed + workload->timed_steps;
	u64 ns;

	contender->failed = 0;
	time_steps(contender, 0, workload->first_timed);
	ns = time_steps(contender, workload->first_timed, timed_end);
	time_steps(contender, timed_end, workload->all_steps);
	contender->best_ns = min(contender->best_ns, ns);
	contender->total_ns += ns;
}

/* The first replay of a turn finds the caches full of the others' records. */
static void take_turn(struct contender *contender)
{
	for (int i = 0; i < 2 && contender->total_ns <= TIME_ALLOWED_NS; i++)
		replay_once(contender);
}

/* A row for each allocator: its name, nanoseconds, operations and failed allocations. */
static int race(struct seq_file *out, struct contest *contest)
{
	struct contender *contender, *end = contest->contenders;
	int err = 0;

	while (end < contest->contenders + contest->count && !err) {
		err = prepare(end);
		end += !err;
	}
	for (unsigned int round = 0; round < max(rounds, 1U) && !err; round++) {
		for (contender = contest->contenders; contender < end; contender++)
			take_turn(contender);
		if (fatal_signal_pending(current))
			err = -EINTR;
	}
	for (contender = contest->contenders; contender < end; contender++) {
		seq_printf(out, "%s %llu %zu %zu\n", contender->name, contender->best_ns,
			   contest->workload.operations, contender->failed);
		dismiss(contender);
	}
	return err;
}

/* A row for each allocator: its name, and the smallest range that a bisection finds to serve. */
static int shrink(struct seq_file *out, struct contest *contest)
{
	struct workload *workload = &contest->workload;
	u64 ample = workload->range_size, step = ample / SIZE_STEPS;

	for (unsigned int i = 0; i < contest->count; i++) {
		struct contender *contender = &contest->contenders[i];
		u64 serves = ample;

		for (u64 cut = ample / 2; cut >= step; cut /= 2) {
			int err;

			workload->range_size = serves - cut;
			err = prepare(contender);
			if (err)
				return err;
			replay_once(contender);
			dismiss(contender);
			if (!contender->failed)
				serves -= cut;
		}
		seq_printf(out, "%s %llu\n", contender->name, serves);
	}
	return 0;
}

static int load(struct workload *workload)
{
	int err;

	kernel_param_lock(THIS_MODULE);
	err = work[0] == '/' ? bench_trace_load(work, workload) :
			       bench_driver_generate(work, seed, workload);
	kernel_param_unlock(THIS_MODULE);
	return err;
}

static int hold_contest(struct seq_file *out, int (*event)(struct seq_file *, struct contest *))
{
	struct contest *contest = kzalloc(sizeof(*contest), GFP_KERNEL);
	int err;

	if (!contest)
		return -ENOMEM;
	err = load(&contest->workload) ?: enter_all(contest) ?: event(out, contest);
	kvfree(contest->workload.steps);
	kfree(contest);
	return err;
}

int bench_replay(struct seq_file *out, void *unused)
{
	return hold_contest(out, race);
}

int bench_smallest(struct seq_file *out, void *unused)
{
	return hold_contest(out, shrink);
}
