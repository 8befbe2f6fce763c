// SPDX-License-Identifier: GPL-2.0
/*
 * The stack policy beside the others, on work that suits it: bursts of blocks that
 * are freed in reverse. Alloc and free are timed apart, through the driver API.
 */
#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "bench.h"

#define BURST	1000
#define ROUNDS	50

struct burst {
	u32 sizes[BURST];
	u64 blocks[BURST];
	/* The least that a whole burst took. */
	u64 alloc_ns;
	u64 free_ns;
};

static int run_burst(struct kheap *heap, struct burst *burst)
{
	u64 start = ktime_get_ns(), middle;
	int err = 0;

	for (unsigned int i = 0; i < BURST; i++)
		err |= kheap_alloc(heap, burst->sizes[i], GFP_KERNEL, &burst->blocks[i]);
	middle = ktime_get_ns();
	for (unsigned int i = BURST; i--;)
		err |= kheap_free(heap, burst->blocks[i]);
	burst->free_ns = min(burst->free_ns, ktime_get_ns() - middle);
	burst->alloc_ns = min(burst->alloc_ns, middle - start);
	return err ? -ENOSPC : 0;
}

static void print_mean(struct seq_file *out, u64 total)
{
	u32 tenths = div_u64(10 * total, BURST);

	seq_printf(out, " %u.%u", tenths / 10, tenths % 10);
}

static int report(struct seq_file *out, struct burst *burst, const char *policy)
{
	struct kheap *heap = bench_heap(policy, SZ_64M);
	int err = PTR_ERR_OR_ZERO(heap);

	burst->alloc_ns = U64_MAX;
	burst->free_ns = U64_MAX;
	for (unsigned int round = 0; round < ROUNDS && !err; round++) {
		err = run_burst(heap, burst);
		cond_resched();
	}
	kheap_destroy(heap);
	seq_puts(out, policy);
	print_mean(out, burst->alloc_ns);
	print_mean(out, burst->free_ns);
	seq_putc(out, '\n');
	return err;
}

int bench_lifo(struct seq_file *out, void *unused)
{
	struct burst *burst = kvmalloc(sizeof(*burst), GFP_KERNEL);
	struct kheap_policy_info policy;
	struct rnd_state random;
	unsigned int cursor = 0;
	int err;

	if (!burst)
		return -ENOMEM;
	prandom_seed_state(&random, 1);
	for (unsigned int i = 0; i < BURST; i++)
		burst->sizes[i] = bench_size(&random);
	seq_puts(out, "policy alloc free\n");
	err = report(out, burst, "stack");
	while (!err && bench_next_policy(&policy, &cursor))
		err = report(out, burst, policy.name);
	kvfree(burst);
	return err;
}
