/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The statistics that change with every block. Under a policy with lockless operations, each
 * CPU has a tally too, and the true figures are the sum of them all.
 *
 * The peak cannot be summed afterwards. So a CPU reports to the heap whenever it may have set
 * a new one, or has drifted too far. That makes the peak exact while one CPU uses the heap.
 * Each further CPU can put it out by the drift.
 */
#ifndef _KHEAP_TALLY_H
#define _KHEAP_TALLY_H

#include <linux/percpu.h>
#include <asm/local64.h>
#include <kheap/policy.h>

/*
 * What one CPU's lockless calls have added to the heap's statistics. The numbers may be
 * negative, since one CPU can free what another allocated. Only that CPU changes them, by
 * operations that an interrupt cannot cut in two.
 */
struct kheap_cpu_tally {
	local64_t requested;
	local64_t granted;
	local64_t allocs;
	local64_t frees;
	/* Once @requested leaves this range, the heap must be told, to keep its peak right. */
	s64 floor;
	s64 ceiling;
};

/* These two need preemption off. They return whether to take the lock for tally_report(). */
static __always_inline bool cpu_tally_add(struct kheap_cpu_tally *tally, u64 size, u64 granted)
{
	local64_inc(&tally->allocs);
	local64_add(granted, &tally->granted);
	local64_add(size, &tally->requested);
	/* An interrupt may move the limit meanwhile. Either value will do. */
	return local64_read(&tally->requested) > data_race(tally->ceiling);
}

static __always_inline bool cpu_tally_subtract(struct kheap_cpu_tally *tally, u64 size, u64 granted)
{
	local64_inc(&tally->frees);
	local64_sub(granted, &tally->granted);
	local64_sub(size, &tally->requested);
	/* An interrupt may move the limit meanwhile. Either value will do. */
	return local64_read(&tally->requested) < data_race(tally->floor);
}

/* The heap's own tally, which is under its lock. */
struct kheap_tally {
	s64 requested;
	s64 peak;
	s64 granted;
	u64 high_water;
	u64 allocs;
	u64 frees;
	/* NULL unless the heap has lockless operations. */
	struct kheap_cpu_tally __percpu *cpus;
	/* How many requested bytes a CPU may gain or lose before it reports them. */
	s64 drift;
};

/* Raise the peak if need be, and tell this CPU how far it may go before it sets a new one. */
static __always_inline void tally_update_peak(struct kheap_tally *tally)
{
	struct kheap_cpu_tally *cpu;

	if (likely(!tally->cpus)) {
		tally->peak = max(tally->peak, tally->requested);
		return;
	}
	cpu = this_cpu_ptr(tally->cpus);
	tally->peak = max_t(s64, tally->peak, tally->requested + local64_read(&cpu->requested));
	WRITE_ONCE(cpu->ceiling, min(tally->peak - tally->requested, tally->drift));
}

/* Move this CPU's requested bytes into the heap's tally. */
static __always_inline void tally_report(struct kheap_tally *tally)
{
	struct kheap_cpu_tally *cpu = this_cpu_ptr(tally->cpus);
	s64 requested = local64_read(&cpu->requested);

	local64_sub(requested, &cpu->requested);
	tally->requested += requested;
	WRITE_ONCE(cpu->floor, -tally->drift);
	tally_update_peak(tally);
}

static __always_inline void tally_add(struct kheap_tally *tally, const struct kheap_request *block,
				      u64 end)
{
	tally->requested += block->size;
	tally->granted += block->granted;
	tally->high_water = max(tally->high_water, end);
	tally_update_peak(tally);
}

static __always_inline void tally_subtract(struct kheap_tally *tally,
					   const struct kheap_request *block)
{
	tally->requested -= block->size;
	tally->granted -= block->granted;
}

#endif /* _KHEAP_TALLY_H */
