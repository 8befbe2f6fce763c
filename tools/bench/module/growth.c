// SPDX-License-Identifier: GPL-2.0
/*
 * How the cost of one operation grows with the number of live blocks. A heap is
 * filled, and then random blocks are replaced. Each call is timed alone with
 * interrupts off, which means something only where the clock counts instructions.
 * A call that drops the heap's lock on the way is charged its longest stretch with the lock.
 */
#include <linux/ktime.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "heap/heap.h"
#include "policy/core/arena.h"
#include "policy/core/direct.h"
#include "bench.h"

#define SAMPLES 20000U
#define ALIGNMENT 64
#define RESERVES 1000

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
	u32 emptying_max;
	u32 stats;
	u32 refusal;
	u32 reserve_mean;
	/* The bookkeeping that is left when the heap is empty again. */
	u64 kept;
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

/* The stretches between the pauses of one call. */
static struct {
	const struct kheap_heap_ops *real;
	u64 start;
	u32 longest;
} stretches;

static void end_stretch(void)
{
	stretches.longest = max_t(u32, stretches.longest, ktime_get_ns() - stretches.start);
}

static void timed_pause(struct kheap_arena *arena)
{
	end_stretch();
	stretches.real->pause(arena);
	stretches.start = ktime_get_ns();
}

/* The least of a few turns, since an interrupt may come before the lock is first taken. */
static u32 longest_stretch(struct churn *churn, void (*call)(struct churn *churn))
{
	struct kheap_arena *arena = churn->heap->arena;
	struct kheap_heap_ops ops = *arena->heap_ops;
	u32 least = U32_MAX;

	stretches.real = arena->heap_ops;
	ops.pause = timed_pause;
	arena->heap_ops = &ops;
	for (int turn = 0; turn < 3; turn++) {
		stretches.longest = 0;
		stretches.start = ktime_get_ns();
		call(churn);
		end_stretch();
		least = min(least, stretches.longest);
	}
	arena->heap_ops = stretches.real;
	return least;
}

static void read_stats(struct churn *churn)
{
	struct kheap_stats stats;

	churn->err |= kheap_stats(churn->heap, &stats);
	churn->kept = stats.bookkeeping;
}

/* Every hole is large enough, but the heap has no address that is so aligned. */
static void be_refused(struct churn *churn)
{
	u64 address;

	churn->err |= kheap_alloc_aligned(churn->heap, 1, SZ_4G, GFP_ATOMIC, &address) != -ENOSPC;
}

/* Free random blocks, and reserve their first bytes. The first round may build an index. */
static void time_reserves(struct churn *churn)
{
	for (int round = 0; round < 2; round++) {
		u64 total = 0;

		for (int i = 0; i < RESERVES && !churn->err; i++) {
			u64 *block = random_block(churn), start;

			churn->err |= kheap_free(churn->heap, *block);
			start = ktime_get_ns();
			churn->err |= kheap_reserve(churn->heap, *block, 1);
			total += ktime_get_ns() - start;
		}
		churn->reserve_mean = div_u64(total, RESERVES);
	}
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
	churn->stats = longest_stretch(churn, read_stats);
	churn->refusal = longest_stretch(churn, be_refused);
	time_reserves(churn);
	churn->emptying_max = 0;
	for (u32 i = 0; i < churn->count && !churn->err; i++) {
		u32 cost = timed_free(churn, churn->blocks[i]);

		churn->emptying_max = max(churn->emptying_max, cost);
		cond_resched();
	}
	read_stats(churn);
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
	seq_printf(out, "%s %llu %u %llu %u %u %u %u %u %u %u %llu\n", policy, churn->align,
		   churn->count, div_u64(sum, SAMPLES), churn->samples[SAMPLES - SAMPLES / 1000],
		   churn->samples[SAMPLES - 1], churn->filling_max, churn->emptying_max,
		   churn->stats, churn->refusal, churn->reserve_mean, churn->kept / SZ_1K);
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

	seq_puts(out, "policy align blocks mean p99.9 max max-while-filling max-while-emptying");
	seq_puts(out, " stats refusal reserve KiB-kept\n");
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
