// SPDX-License-Identifier: GPL-2.0
/*
 * The in-kernel half of the stress test. While this is loaded, threads and their
 * interrupts swap blocks through shared slots, so one frees what another allocated.
 * A changed byte, a refused free or a leak is a WARN, which fails the guest's run.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/irq_work.h>
#include <linux/prandom.h>
#include <linux/sizes.h>
#include <kheap/kheap.h>

#define THREADS		3
#define SLOTS		256
#define BURST		256
/* Between bursts, so that userspace gets its share of the CPUs. */
#define PAUSE_MS	10
#define BURSTS_PER_STATS 8
#define NO_BLOCK	U64_MAX

static unsigned long seed = 1;
module_param(seed, ulong, 0400);
MODULE_PARM_DESC(seed, "for the sizes and slots");

static struct pool {
	const char *description;
	struct kheap *heap;
	atomic64_t slots[SLOTS];
} pools[] = {
	{ "zones,size=1M" }, { "zones,size=512K" }, { "tlsf,size=128K" }, { "buddy,size=128K" },
	/* This one is always full. */
	{ "zones,size=16K" },
};

static struct worker {
	struct task_struct *task;
	struct irq_work interrupt;
	struct rnd_state random;
	struct rnd_state interrupt_random;
} workers[THREADS];

static atomic64_t operations;

/* A block holds its size, and then a byte that its address and size decide. */
static u8 filler(u64 address, u32 size)
{
	return address / 8 + size;
}

static u64 make_block(struct kheap *heap, u32 random, gfp_t gfp)
{
	u32 size = sizeof(size) + random % (random & BIT(20) ? 128 : SZ_2K), *block;
	u64 address;
	int err = kheap_alloc_aligned(heap, size, random >> 29 ? 0 : 64, gfp, &address);

	if (err) {
		WARN_ONCE(err != -ENOSPC && err != -ENOMEM, "alloc gave %d", err);
		return NO_BLOCK;
	}
	block = kheap_virt(heap, address);
	*block = size;
	memset(block + 1, filler(address, size), size - sizeof(size));
	return address;
}

static void check_and_free(struct kheap *heap, u64 address)
{
	const u32 *block = kheap_virt(heap, address);

	if (address == NO_BLOCK)
		return;
	WARN_ONCE(*block - sizeof(*block) >= SZ_2K ||
		  memchr_inv(block + 1, filler(address, *block), *block - sizeof(*block)),
		  "a block's bytes have changed");
	WARN_ONCE(kheap_free(heap, address), "a live block cannot be freed");
}

/* Returns how many calls it made. */
static int swap_block(struct rnd_state *random, gfp_t gfp)
{
	u32 choice = prandom_u32_state(random);
	struct pool *pool = &pools[choice / SLOTS % ARRAY_SIZE(pools)];
	u64 new = make_block(pool->heap, prandom_u32_state(random), gfp);
	u64 old = atomic64_xchg(&pool->slots[choice % SLOTS], new);

	check_and_free(pool->heap, old);
	return 1 + (old != NO_BLOCK);
}

static void interrupt(struct irq_work *work)
{
	struct worker *worker = container_of(work, struct worker, interrupt);

	atomic64_add(swap_block(&worker->interrupt_random, GFP_ATOMIC), &operations);
}

static int work(void *data)
{
	struct worker *worker = data;
	struct kheap_stats stats;

	for (unsigned int burst = 0; !kthread_should_stop(); burst++) {
		int calls = 0;

		for (int i = 0; i < BURST; i++) {
			if (i % (BURST / 4) == 0 && !irq_work_is_busy(&worker->interrupt))
				irq_work_queue(&worker->interrupt);
			calls += swap_block(&worker->random, GFP_KERNEL);
		}
		atomic64_add(calls, &operations);
		if (burst % BURSTS_PER_STATS == 0)
			kheap_stats(pools[burst % ARRAY_SIZE(pools)].heap, &stats);
		msleep(PAUSE_MS);
	}
	irq_work_sync(&worker->interrupt);
	return 0;
}

static void stop(void)
{
	for (struct worker *worker = workers; worker < workers + THREADS; worker++)
		if (!IS_ERR_OR_NULL(worker->task))
			kthread_stop(worker->task);
	for (struct pool *pool = pools; pool < pools + ARRAY_SIZE(pools); pool++) {
		if (IS_ERR_OR_NULL(pool->heap))
			continue;
		for (int slot = 0; slot < SLOTS; slot++)
			check_and_free(pool->heap, atomic64_read(&pool->slots[slot]));
		WARN(kheap_destroy(pool->heap), "%s has lost blocks", pool->description);
	}
}

static int start(void)
{
	for (struct pool *pool = pools; pool < pools + ARRAY_SIZE(pools); pool++) {
		for (int slot = 0; slot < SLOTS; slot++)
			atomic64_set(&pool->slots[slot], NO_BLOCK);
		pool->heap = kheap_create("", pool->description, 0);
		if (IS_ERR(pool->heap))
			return PTR_ERR(pool->heap);
	}
	for (int i = 0; i < THREADS; i++) {
		prandom_seed_state(&workers[i].random, seed * 2 * THREADS + i);
		prandom_seed_state(&workers[i].interrupt_random, seed * 2 * THREADS + THREADS + i);
		init_irq_work(&workers[i].interrupt, interrupt);
		workers[i].task = kthread_run(work, &workers[i], "kheap_stress/%d", i);
		if (IS_ERR(workers[i].task))
			return PTR_ERR(workers[i].task);
	}
	return 0;
}

static int __init threads_init(void)
{
	int err = start();

	if (err)
		stop();
	return err;
}
module_init(threads_init);

static void __exit threads_exit(void)
{
	stop();
	pr_info("%lld operations\n", (s64)atomic64_read(&operations));
}
module_exit(threads_exit);

MODULE_DESCRIPTION("Threads and interrupts that stress kheap's driver API");
MODULE_LICENSE("GPL");
