// SPDX-License-Identifier: GPL-2.0
/*
 * How the cost of one operation grows with the number of live blocks. A heap is
 * filled, and then random blocks are replaced. Each call is timed alone with
 * interrupts off, which means something only where the clock counts instructions.
 */
#include <linux/ktime.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "bench.h"

#define SAMPLES 20000U
#define ALIGNMENT 64

struct churn {
	struct kheap *heap;
	struct rnd_state random;
	u64 *blocks;
	u32 count;
	u64 align;
	/* What timing nothing takes. */
	u32 overhead;
	/* The dearest alloc while the heap was filled and its tables grew. */
	u32 filling_max;
	u32 samples[SAMPLES];
	int err;
};

static __always_inline u64 start_timing(void)
{
	local_irq_disable();
	return ktime_get_ns();
}

static __always_inline u32 stop_timing(const struct churn *churn, u64 start)
{
	u32 ns = ktime_get_ns() - start;

	local_irq_enable();
	return ns - min(ns, churn->overhead);
}

static __always_inline void alloc(struct churn *churn, u32 size, u64 *block)
{
	struct kheap *heap = churn->heap;

	churn->err |= churn->align ? kheap_alloc_aligned(heap, size, ALIGNMENT, GFP_ATOMIC, block) :
				     kheap_alloc(heap, size, GFP_ATOMIC, block);
}

static u32 timed_alloc(struct churn *churn, u64 *block)
{
	u32 size = bench_size(&churn->random);
	u64 start = start_timing();

	alloc(churn, size, block);
	return stop_timing(churn, start);
}

static u32 timed_free(struct churn *churn, u64 block)
{
	u64 start = start_timing();

	churn->err |= kheap_free(churn->heap, block);
	return stop_timing(churn, start);
}

static u64 *random_block(struct churn *churn)
{
	return &churn->blocks[prandom_u32_state(&churn->random) % churn->count];
}

static int compare_samples(const void *a, const void *b)
{
	return *(const u32 *)a - *(const u32 *)b;
}

static void measure(struct churn *churn)
{
	prandom_seed_state(&churn->random, 1);
	churn->overhead = 0;
	churn->overhead = stop_timing(churn, start_timing());
	churn->filling_max = 0;
	for (u32 i = 0; i < churn->count && !churn->err; i++) {
		u32 cost = timed_alloc(churn, &churn->blocks[i]);

		churn->filling_max = max(churn->filling_max, cost);
		cond_resched();
	}
	/* Let the holes reach their steady number. */
	for (u32 i = 0; i < max(churn->count / 2, SAMPLES) && !churn->err; i++) {
		u64 *block = random_block(churn);

		churn->err |= kheap_free(churn->heap, *block);
		alloc(churn, bench_size(&churn->random), block);
		cond_resched();
	}
	for (u32 i = 0; i < SAMPLES && !churn->err; i += 2) {
		u64 *block = random_block(churn);

		churn->samples[i] = timed_free(churn, *block);
		churn->samples[i + 1] = timed_alloc(churn, block);
	}
	sort(churn->samples, SAMPLES, sizeof(u32), compare_samples, NULL);
	for (u32 i = 0; i < churn->count && !churn->err; i++) {
		churn->err |= kheap_free(churn->heap, churn->blocks[i]);
		cond_resched();
	}
}

static int report(struct seq_file *out, struct churn *churn, const char *policy)
{
	u64 sum = 0;

	churn->heap = bench_heap(policy, SZ_2G);
	if (IS_ERR(churn->heap))
		return PTR_ERR(churn->heap);
	measure(churn);
	kheap_destroy(churn->heap);
	for (u32 i = 0; i < SAMPLES; i++)
		sum += churn->samples[i];
	seq_printf(out, "%s %llu %u %llu %u %u %u\n", policy, churn->align, churn->count,
		   div_u64(sum, SAMPLES), churn->samples[SAMPLES - SAMPLES / 1000],
		   churn->samples[SAMPLES - 1], churn->filling_max);
	return churn->err ? -ENOSPC : 0;
}

int bench_growth(struct seq_file *out, void *unused)
{
	static const u32 counts[] = { 1000, 1000000 };
	struct churn *churn = kvzalloc(sizeof(*churn), GFP_KERNEL);
	u64 *blocks = kvcalloc(counts[1], sizeof(*blocks), GFP_KERNEL);
	int err = churn && blocks ? 0 : -ENOMEM;
	struct kheap_policy_info policy;
	unsigned int cursor = 0;

	seq_puts(out, "policy align blocks mean p99.9 max max-while-filling\n");
	while (!err && bench_next_policy(&policy, &cursor)) {
		for (unsigned int i = 0; i < 4 && !err; i++) {
			churn->blocks = blocks;
			churn->align = i / 2 * ALIGNMENT;
			churn->count = counts[i % 2];
			err = report(out, churn, policy.name);
		}
	}
	kvfree(blocks);
	kvfree(churn);
	return err;
}
