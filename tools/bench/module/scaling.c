// SPDX-License-Identifier: GPL-2.0
/*
 * The throughput of one zones heap with one CPU, and with two. Each CPU allocates a
 * bundle of small blocks and frees the oldest bundle that it made; or, for cross-CPU
 * frees, one that the other CPU made.
 */
#include <linux/ktime.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "bench.h"

#define BUNDLE		256
#define RING		8
#define BUNDLES		4000
#define ROUNDS		7
#define SMALL_MAX	256

struct worker {
	struct work_struct work;
	struct kheap *heap;
	/* Whose bundles it frees. */
	struct worker *source;
	u16 sizes[RING][BUNDLE];
	u64 blocks[RING][BUNDLE];
	unsigned int made ____cacheline_aligned;
	unsigned int freed ____cacheline_aligned;
	int err ____cacheline_aligned;
};

static void make_bundle(struct worker *worker)
{
	unsigned int at = worker->made % RING;

	/* Pairs with free_bundle(), which is then done with this place in the ring. */
	while (worker->made - smp_load_acquire(&worker->freed) == RING)
		cond_resched();
	for (unsigned int i = 0; i < BUNDLE; i++)
		worker->err |= kheap_alloc(worker->heap, worker->sizes[at][i], GFP_KERNEL,
					   &worker->blocks[at][i]);
	/* Publishes the bundle. */
	smp_store_release(&worker->made, worker->made + 1);
}

static void free_bundle(struct worker *worker, struct worker *source)
{
	unsigned int at = source->freed % RING;

	/* Pairs with make_bundle(). */
	while (smp_load_acquire(&source->made) == source->freed)
		cond_resched();
	for (unsigned int i = 0; i < BUNDLE; i++)
		worker->err |= kheap_free(worker->heap, source->blocks[at][i]);
	/* Gives the place back. */
	smp_store_release(&source->freed, source->freed + 1);
}

static void work(struct work_struct *item)
{
	struct worker *worker = container_of(item, struct worker, work);

	for (unsigned int i = 0; i < BUNDLES + RING / 2; i++) {
		if (i < BUNDLES)
			make_bundle(worker);
		if (i >= RING / 2)
			free_bundle(worker, worker->source);
		cond_resched();
	}
}

/* Thousands of operations a second. */
static u64 throughput(struct worker *workers, unsigned int cpus, bool crossed)
{
	u64 start = ktime_get_ns();

	for (unsigned int cpu = 0; cpu < cpus; cpu++) {
		workers[cpu].source = &workers[crossed ? !cpu : cpu];
		queue_work_on(cpu, system_long_wq, &workers[cpu].work);
	}
	for (unsigned int cpu = 0; cpu < cpus; cpu++)
		flush_work(&workers[cpu].work);
	return div64_u64(2ULL * BUNDLE * BUNDLES * cpus * USEC_PER_SEC, ktime_get_ns() - start);
}

static void prepare(struct worker *worker, struct kheap *heap, u64 seed)
{
	struct rnd_state random;

	INIT_WORK(&worker->work, work);
	worker->heap = heap;
	prandom_seed_state(&random, seed);
	for (unsigned int i = 0; i < RING * BUNDLE; i++)
		worker->sizes[i / BUNDLE][i % BUNDLE] = 1 + bench_size(&random) % SMALL_MAX;
}

static int compare(struct seq_file *out, struct worker *workers)
{
	static const struct {
		const char *name;
		unsigned int cpus;
		bool crossed;
	} cases[] = { { "one-cpu", 1 }, { "two-cpus", 2 }, { "two-cpus-cross-free", 2, true } };
	u64 best[ARRAY_SIZE(cases)] = {};

	for (unsigned int i = 0; i < ROUNDS * ARRAY_SIZE(cases); i++) {
		unsigned int n = i % ARRAY_SIZE(cases);
		u64 rate = throughput(workers, cases[n].cpus, cases[n].crossed);

		best[n] = max(best[n], rate);
	}
	seq_puts(out, "case thousand-ops/s percent-of-one-cpu\n");
	for (unsigned int n = 0; n < ARRAY_SIZE(cases); n++)
		seq_printf(out, "%s %llu %llu\n", cases[n].name, best[n],
			   div64_u64(100 * best[n], best[0]));
	return workers[0].err || workers[1].err ? -ENOSPC : 0;
}

int bench_scaling(struct seq_file *out, void *unused)
{
	struct worker *workers;
	struct kheap *heap;
	int err = -ENOMEM;

	if (!cpu_online(0) || !cpu_online(1))
		return -ENODEV;
	workers = kvcalloc(2, sizeof(*workers), GFP_KERNEL);
	heap = bench_heap("zones", SZ_64M);
	if (workers && !IS_ERR(heap)) {
		prepare(&workers[0], heap, 1);
		prepare(&workers[1], heap, 2);
		err = compare(out, workers);
	}
	kheap_destroy(heap);
	kvfree(workers);
	return err;
}
