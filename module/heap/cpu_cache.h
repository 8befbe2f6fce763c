/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The per-CPU path of an atomic zones heap.
 *
 * Each CPU has a zones cache and a tally. A task with preemption off is their only
 * user, so it allocates and frees slots with no lock, no atomic instruction and
 * interrupts on. Interrupts, large blocks, new runs and other CPUs' slots all take
 * the heap's lock.
 *
 * To reach into other CPUs' caches, a caller that may sleep closes the path and
 * waits for a grace period, which ends every section that had preemption off. It
 * does not matter whether a CPU is online, so there is no hotplug callback.
 */
#ifndef _KHEAP_CPU_CACHE_H
#define _KHEAP_CPU_CACHE_H

#include <linux/percpu.h>
#include <linux/preempt.h>

#include "policy/zones/zones.h"
#include "block.h"

struct kheap_cpu {
	struct zones_cache cache;
	struct kheap_tally tally;
};

int kheap_cpus_init(struct kheap *heap);
void kheap_cpus_destroy(struct kheap *heap);
void kheap_cpu_release_run(struct kheap *heap, struct zones_run *run);

/* These need the heap's lock. */
int kheap_cpus_alloc(struct kheap *heap, struct kheap_request *request);
int kheap_cpus_free(struct kheap *heap, struct kheap_request *request);
void kheap_cpus_fold(struct kheap *heap);
void kheap_cpus_add_tallies(struct kheap *heap, struct kheap_tally *tally);
u64 kheap_cpus_raced_frees(struct kheap *heap);
bool kheap_cpus_hold_space(struct kheap *heap);
bool kheap_cpus_may_help(struct kheap *heap);

/* These need the heap entered, and may take a lock break. */
void kheap_cpus_close(struct kheap *heap);
void kheap_cpus_open(struct kheap *heap);
void kheap_cpus_settle(struct kheap *heap, bool trim);
int kheap_cpus_alloc_anywhere(struct kheap *heap, struct kheap_request *request);
int kheap_cpus_check(struct kheap *heap, struct kheap_why *why);

/* With preemption off: get this CPU's state, if the caller may use it with no lock. */
static __always_inline bool kheap_own_cpu(struct kheap *heap, struct kheap_cpu **cpu)
{
	/* Pairs with kheap_cpus_open(), to see what was done while the path was closed. */
	struct kheap_cpu __percpu *cpus = smp_load_acquire(&heap->open_cpus);

	if (unlikely(!cpus || !in_task()))
		return false;
	*cpu = this_cpu_ptr(cpus);
	return true;
}

static __always_inline bool kheap_cpu_alloc(struct kheap *heap, struct kheap_request *request)
{
	struct kheap_cpu *cpu;
	bool done;

	preempt_disable();
	done = kheap_own_cpu(heap, &cpu) && cache_take_slot(&cpu->cache, request);
	/* The end of the whole run went into the high water when the run was made. */
	if (done)
		kheap_count_alloc(heap, &cpu->tally, request, 0);
	preempt_enable();
	return done;
}

/* Anything doubtful, a bad free included, is left to the path that takes the lock. */
static __always_inline bool cpu_free(struct kheap *heap, struct kheap_cpu *cpu, u64 offset)
{
	struct zones *zones = kheap_state(heap->arena);
	struct zones_run *run = zones_map_find(&zones->map, offset);
	struct kheap_request block = { .offset = offset };
	unsigned long slot;

	if (unlikely(READ_ONCE(run->owner) != &cpu->cache || !run_find(run, &block, &slot)))
		return false;
	kheap_count_free(heap, &cpu->tally, &block);
	if (unlikely(cache_put_slot(&cpu->cache, run, slot)))
		kheap_cpu_release_run(heap, run);
	return true;
}

static __always_inline bool kheap_cpu_free(struct kheap *heap, u64 offset)
{
	struct kheap_cpu *cpu;
	bool done;

	preempt_disable();
	done = kheap_own_cpu(heap, &cpu) && cpu_free(heap, cpu, offset);
	preempt_enable();
	return done;
}

#endif /* _KHEAP_CPU_CACHE_H */
