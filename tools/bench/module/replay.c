// SPDX-License-Identifier: GPL-2.0
/*
 * Replay one trace on every allocator. They take turns, round after round, so that
 * noise falls on all alike; each keeps its state between rounds, as kmalloc must,
 * and is credited with its best replay.
 */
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

static char *trace = "";
module_param(trace, charp, 0644);
MODULE_PARM_DESC(trace, "the path of the trace to replay, as `kheap convert --plain` writes it");

static uint rounds = 15;
module_param(rounds, uint, 0644);
MODULE_PARM_DESC(rounds, "how many turns each allocator gets (default 15)");

struct contest {
	struct workload workload;
	struct contender contenders[CONTENDERS_MAX];
	unsigned int count;
};

static int enter(struct contest *contest, const struct allocator *allocator, const char *name)
{
	struct contender *contender = &contest->contenders[contest->count];

	if (contest->count == CONTENDERS_MAX)
		return -E2BIG;
	contender->slots = kvcalloc(contest->workload.slots, allocator->slot_size, GFP_KERNEL);
	if (!contender->slots)
		return -ENOMEM;
	if (allocator->create)
		contender->state = allocator->create(name, contest->workload.range_size);
	if (IS_ERR(contender->state)) {
		kvfree(contender->slots);
		return PTR_ERR(contender->state);
	}
	contender->allocator = allocator;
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
		if (bench_wanted(rival->name))
			err = enter(contest, rival, rival->name);
	return err;
}

static u64 time_steps(struct contender *contender, const struct step *steps, size_t count)
{
	u64 ns = 0;

	for (size_t done = 0; done < count; done += STRETCH) {
		u64 start = ktime_get_ns();

		contender->failed += contender->allocator->replay(contender, steps + done,
								  min_t(size_t, count - done,
									STRETCH));
		ns += ktime_get_ns() - start;
		cond_resched();
	}
	return ns;
}

static void replay_once(struct contender *contender, const struct workload *workload)
{
	u64 ns;

	if (contender->total_ns > TIME_ALLOWED_NS)
		return;
	contender->failed = 0;
	ns = time_steps(contender, workload->steps, workload->timed_steps);
	contender->best_ns = min(contender->best_ns, ns);
	contender->total_ns += ns;
	time_steps(contender, workload->steps + workload->timed_steps,
		   workload->all_steps - workload->timed_steps);
}

/* The first replay of a turn finds the caches full of the others' records. */
static void take_turn(struct contender *contender, const struct workload *workload)
{
	replay_once(contender, workload);
	replay_once(contender, workload);
}

static int load(struct workload *workload)
{
	int err;

	kernel_param_lock(THIS_MODULE);
	err = bench_workload_load(trace, workload);
	kernel_param_unlock(THIS_MODULE);
	return err;
}

/* A row for each allocator: its name, nanoseconds, operations and failed allocations. */
int bench_replay(struct seq_file *out, void *unused)
{
	struct contest *contest = kzalloc(sizeof(*contest), GFP_KERNEL);
	struct contender *contender, *end;
	int err;

	if (!contest)
		return -ENOMEM;
	err = load(&contest->workload) ?: enter_all(contest);
	end = contest->contenders + contest->count;
	for (unsigned int round = 0; round < max(rounds, 1U) && !err; round++) {
		for (contender = contest->contenders; contender < end; contender++)
			take_turn(contender, &contest->workload);
		if (fatal_signal_pending(current))
			err = -EINTR;
	}
	for (contender = contest->contenders; contender < end; contender++) {
		seq_printf(out, "%s %llu %zu %zu\n", contender->name, contender->best_ns,
			   contest->workload.operations, contender->failed);
		if (contender->allocator->destroy)
			contender->allocator->destroy(contender->state);
		kvfree(contender->slots);
	}
	kvfree(contest->workload.steps);
	kfree(contest);
	return err;
}
