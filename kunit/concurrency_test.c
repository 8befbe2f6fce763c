// SPDX-License-Identifier: GPL-2.0
/* Atomic heaps from several CPUs and from interrupts. */
#include <linux/cpu.h>
#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "fixture.h"

#define MAILBOXES	64
#define WORKERS		3
#define WORKER_STEPS	1500
#define EMPTY		0

/*
 * Tasks and interrupts swap blocks through mailboxes, so most are freed by someone
 * else. A block holds its own address, which shows if another was placed over it.
 */
struct exchange {
	struct kheap *heap;
	atomic64_t mailboxes[MAILBOXES];
	atomic_t faults;
	atomic_t interrupts;
	struct worker {
		struct work_struct work;
		struct irq_work interrupt;
		struct exchange *exchange;
		struct rnd_state task_random, interrupt_random;
	} workers[WORKERS];
};

static void verify_and_free(struct exchange *exchange, u64 address)
{
	if (address == EMPTY)
		return;
	if (*(u64 *)kheap_virt(exchange->heap, address) != ~address ||
	    kheap_free(exchange->heap, address))
		atomic_inc(&exchange->faults);
}

static void swap_one(struct exchange *exchange, struct rnd_state *state, gfp_t gfp)
{
	u32 random = prandom_u32_state(state);
	u64 address, size = random % 8 ? 8 + (random >> 8) % 40 : 8 + (random >> 8) % 2000;
	int err = kheap_alloc(exchange->heap, size, gfp, &address);

	if (err) {
		/* Only the kernel's own shortage is an excuse. */
		if (err != -ENOMEM || gfpflags_allow_blocking(gfp))
			atomic_inc(&exchange->faults);
		return;
	}
	*(u64 *)kheap_virt(exchange->heap, address) = ~address;
	address = atomic64_xchg(&exchange->mailboxes[(random >> 24) % MAILBOXES], address);
	verify_and_free(exchange, address);
}

static void swap_in_interrupt(struct irq_work *interrupt)
{
	struct worker *worker = container_of(interrupt, struct worker, interrupt);

	if (!in_task())
		atomic_inc(&worker->exchange->interrupts);
	swap_one(worker->exchange, &worker->interrupt_random, GFP_ATOMIC);
}

static void swap_in_task(struct work_struct *work)
{
	struct worker *worker = container_of(work, struct worker, work);
	struct kheap_stats stats;

	for (int step = 0; step < WORKER_STEPS; step++) {
		swap_one(worker->exchange, &worker->task_random, GFP_KERNEL);
		if (step % 16 == 0)
			irq_work_queue(&worker->interrupt);
		if (step % 256 == 0)
			kheap_stats(worker->exchange->heap, &stats);
	}
	irq_work_sync(&worker->interrupt);
}

POLICY_CASE(tasks_and_interrupts_share_a_heap, KHEAP_POLICY_GENERAL)
{
	struct exchange *exchange = kunit_kzalloc(test, sizeof(*exchange), GFP_KERNEL);
	struct kheap_spec spec = { .driver = true, .atomic = true };
	int cpu = -1;

	KUNIT_ASSERT_NOT_NULL(test, exchange);
	exchange->heap = make_heap(test, spec, "%s,size=1M", policy->name);
	for (struct worker *worker = exchange->workers; worker < exchange->workers + WORKERS;
	     worker++) {
		worker->exchange = exchange;
		prandom_seed_state(&worker->task_random, random_below(test, U32_MAX));
		prandom_seed_state(&worker->interrupt_random, random_below(test, U32_MAX));
		init_irq_work(&worker->interrupt, swap_in_interrupt);
		INIT_WORK(&worker->work, swap_in_task);
		cpu = cpumask_next(cpu, cpu_online_mask);
		if (cpu >= nr_cpu_ids)
			cpu = cpumask_first(cpu_online_mask);
		queue_work_on(cpu, system_long_wq, &worker->work);
	}
	for (int i = 0; i < WORKERS; i++)
		flush_work(&exchange->workers[i].work);

	assert_whole(test, exchange->heap);
	for (int i = 0; i < MAILBOXES; i++)
		verify_and_free(exchange, atomic64_read(&exchange->mailboxes[i]));
	KUNIT_EXPECT_EQ(test, atomic_read(&exchange->faults), 0);
	KUNIT_EXPECT_GT(test, atomic_read(&exchange->interrupts), 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, exchange->heap)->granted, 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, exchange->heap)->requested, 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, exchange->heap)->largest_hole, SZ_1M);
}

#define SLOTS 512

/* A zones heap, and work to do on it from a chosen CPU. */
struct errand {
	struct kheap *heap;
	u64 blocks[SLOTS];
	unsigned int count;
	u64 size;
};

static struct errand *new_errand(struct kunit *test, u64 heap_size)
{
	struct errand *errand = kunit_kzalloc(test, sizeof(*errand), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, errand);
	if (!cpu_online(0) || !cpu_online(1))
		kunit_skip(test, "it needs two CPUs");
	errand->heap = atomic_heap(test, heap_size, "zones");
	errand->size = 64;
	errand->count = SLOTS;
	return errand;
}

/* Both return how many calls succeeded. */
static long alloc_blocks(void *data)
{
	struct errand *errand = data;
	long done = 0;

	for (unsigned int i = 0; i < errand->count; i++)
		done += !kheap_alloc(errand->heap, errand->size, GFP_KERNEL, &errand->blocks[i]);
	return done;
}

static long free_blocks(void *data)
{
	struct errand *errand = data;
	long done = 0;

	for (unsigned int i = 0; i < errand->count; i++)
		done += !kheap_free(errand->heap, errand->blocks[i]);
	return done;
}

static void a_double_free_is_seen_from_either_cpu(struct kunit *test)
{
	struct errand *errand = new_errand(test, SZ_64K);

	errand->count = 8;
	for (int first = 0; first < 2; first++) {
		KUNIT_ASSERT_EQ(test, work_on_cpu(0, alloc_blocks, errand), 8);
		KUNIT_EXPECT_EQ(test, work_on_cpu(first, free_blocks, errand), 8);
		KUNIT_EXPECT_EQ(test, work_on_cpu(0, free_blocks, errand), 0);
		KUNIT_EXPECT_EQ(test, work_on_cpu(1, free_blocks, errand), 0);
	}
	KUNIT_EXPECT_EQ(test, stats_of(test, errand->heap)->failures[KHEAP_CAUSE_BAD_BLOCK], 32);
}

static void the_peak_does_not_add_up_cpus_that_take_turns(struct kunit *test)
{
	struct errand *errand = new_errand(test, SZ_1M);

	errand->size = 256;
	for (int cpu = 0; cpu < 2; cpu++) {
		KUNIT_ASSERT_EQ(test, work_on_cpu(cpu, alloc_blocks, errand), SLOTS);
		KUNIT_ASSERT_EQ(test, work_on_cpu(cpu, free_blocks, errand), SLOTS);
	}
	KUNIT_EXPECT_GE(test, stats_of(test, errand->heap)->peak, SLOTS * 256);
	KUNIT_EXPECT_LT(test, stats_of(test, errand->heap)->peak, SLOTS * 256 * 5 / 4);
}

static void runs_of_an_offline_cpu_go_back(struct kunit *test)
{
	struct errand *errand = new_errand(test, SZ_64K);
	int err;

	KUNIT_ASSERT_EQ(test, work_on_cpu(1, alloc_blocks, errand), SLOTS);
	KUNIT_ASSERT_EQ(test, remove_cpu(1), 0);
	KUNIT_EXPECT_EQ(test, free_blocks(errand), SLOTS);
	err = try_alloc(errand->heap, SZ_64K);
	KUNIT_EXPECT_EQ(test, add_cpu(1), 0);
	KUNIT_EXPECT_EQ(test, err, 0);
}

/* No call takes the lock for a run's sake, since every block is the same slot. */
static void the_peak_holds_when_one_cpu_frees_for_another(struct kunit *test)
{
	struct errand *errand = new_errand(test, SZ_64K);

	errand->count = 2;
	for (int i = 0; i < 200; i++) {
		KUNIT_ASSERT_EQ(test, work_on_cpu(0, alloc_blocks, errand), 2);
		KUNIT_ASSERT_EQ(test, work_on_cpu(1, free_blocks, errand), 2);
	}
	KUNIT_EXPECT_LE(test, errand->heap->tally.peak, 2 * 64 + SZ_64K / 64);
}

/* Freeing a record would start a grace period. */
static void a_steady_load_frees_no_records(struct kunit *test)
{
	struct errand *errand = new_errand(test, SZ_1M);
	size_t held = 0;

	for (int round = 0; round < 40; round++) {
		KUNIT_ASSERT_EQ(test, work_on_cpu(round % 2, alloc_blocks, errand), SLOTS);
		KUNIT_ASSERT_EQ(test, work_on_cpu(!(round % 2), free_blocks, errand), SLOTS);
		KUNIT_ASSERT_GE(test, errand->heap->arena->bookkeeping, held);
		held = errand->heap->arena->bookkeeping;
	}
	KUNIT_EXPECT_EQ(test, held, errand->heap->arena->bookkeeping_peak);
}

struct racer {
	struct work_struct work;
	struct errand *errand;
	atomic_t *arrivals;
	bool freed[SLOTS];
};

/* Both racers wait for each other before every 16th block, so that their frees collide. */
static void race_to_free(struct work_struct *work)
{
	struct racer *racer = container_of(work, struct racer, work);

	for (int i = 0; i < SLOTS; i++) {
		if (i % 16 == 0) {
			atomic_inc(racer->arrivals);
			while (atomic_read(racer->arrivals) < 2 * (i / 16 + 1))
				cond_resched();
		}
		racer->freed[i] = !kheap_free(racer->errand->heap, racer->errand->blocks[i]);
	}
}

static void one_of_two_racing_frees_succeeds(struct kunit *test)
{
	struct racer *racers = kunit_kcalloc(test, 2, sizeof(*racers), GFP_KERNEL);
	struct errand *errand = new_errand(test, SZ_64K);

	KUNIT_ASSERT_NOT_NULL(test, racers);
	for (int round = 1; round <= 4; round++) {
		atomic_t arrivals = ATOMIC_INIT(0);

		KUNIT_ASSERT_EQ(test, work_on_cpu(0, alloc_blocks, errand), SLOTS);
		for (int cpu = 0; cpu < 2; cpu++) {
			racers[cpu].errand = errand;
			racers[cpu].arrivals = &arrivals;
			INIT_WORK(&racers[cpu].work, race_to_free);
			queue_work_on(cpu, system_long_wq, &racers[cpu].work);
		}
		flush_work(&racers[0].work);
		flush_work(&racers[1].work);
		for (int i = 0; i < SLOTS; i++)
			KUNIT_ASSERT_NE(test, racers[0].freed[i], racers[1].freed[i]);
		KUNIT_EXPECT_EQ(test, stats_of(test, errand->heap)->requested, 0);
		KUNIT_EXPECT_EQ(test, stats_of(test, errand->heap)->failures[KHEAP_CAUSE_BAD_BLOCK],
				round * SLOTS);
	}
}

static struct kunit_case concurrency_cases[] = {
	KUNIT_CASE(tasks_and_interrupts_share_a_heap),
	KUNIT_CASE(a_double_free_is_seen_from_either_cpu),
	KUNIT_CASE(the_peak_does_not_add_up_cpus_that_take_turns),
	KUNIT_CASE(runs_of_an_offline_cpu_go_back),
	KUNIT_CASE(the_peak_holds_when_one_cpu_frees_for_another),
	KUNIT_CASE(a_steady_load_frees_no_records),
	KUNIT_CASE(one_of_two_racing_frees_succeeds),
	{}
};

KHEAP_SUITE("concurrency", concurrency_cases);
