/* SPDX-License-Identifier: GPL-2.0 */
/* One loop that replays a workload, compiled into each allocator's own function. */
#ifndef _KHEAP_BENCH_REPLAY_H
#define _KHEAP_BENCH_REPLAY_H

#include <linux/gfp.h>
#include <linux/types.h>

#include "bench.h"

/* A slot is where an allocator keeps what it needs to free a block. They are reused. */
struct step {
	u32 slot : 31;
	u32 frees : 1;
	u32 size;
	/* A power of two above the granule, or 0. */
	u32 align;
};

/* What a workload asks of an allocator. */
enum need {
	/* Blocks of a few bytes, as a program or a network card has. */
	NEEDS_BYTES = BIT(0),
	NEEDS_PAGES = BIT(1),
	/* A range that is too large for a bit for each granule. */
	NEEDS_VAST_RANGE = BIT(2),
	NEEDS_SOFTIRQ = BIT(3),
	NEEDS_ALIGNMENT = BIT(4),
};

struct workload {
	struct step *steps;
	/* The steps before the timed ones set the scene, and those after free what is left. */
	size_t first_timed;
	size_t timed_steps;
	size_t all_steps;
	/* Of the timed steps. A trace's realloc is two steps, but one operation. */
	size_t operations;
	u32 slots;
	u64 range_size;
	unsigned int granule_shift;
	unsigned int needs;
	bool is_trace;
};

struct contender {
	const struct allocator *allocator;
	const struct workload *workload;
	char name[KHEAP_NAME_MAX];
	void *state;
	void *slots;
	u64 best_ns;
	u64 total_ns;
	size_t failed;
};

struct allocator {
	const char *name;
	size_t slot_size;
	/* Returns how many allocations failed. */
	size_t (*replay)(struct contender *contender, const struct step *step, size_t count);
	/* Optional. Returns the state, or an ERR_PTR(). */
	void *(*create)(const char *name, const struct workload *workload);
	void (*destroy)(void *state);
	/* It sits out a workload that has any of these needs. */
	unsigned int lacks;
};

extern const struct allocator bench_kheap;
/* Ends with one that has no name. */
extern const struct allocator bench_rivals[];

/* The caller frees the steps, whatever the result. */
int bench_trace_load(const char *path, struct workload *workload);
int bench_driver_generate(const char *name, u64 seed, struct workload *workload);

/* A request, as the loop hands it to an allocator. */
struct ask {
	u32 size;
	u32 align;
	unsigned int granule_shift;
	gfp_t gfp;
};

/* A failed alloc must leave its slot so that free does nothing. */
typedef bool (*bench_alloc_t)(void *state, void *slot, struct ask ask);
typedef void (*bench_free_t)(void *state, void *slot, struct ask ask);

static __always_inline size_t replay_loop(struct contender *contender, const struct step *step,
					  size_t count, size_t slot_size, bench_alloc_t alloc,
					  bench_free_t free, struct ask ask, bool may_align)
{
	void *state = contender->state, *slots = contender->slots;
	size_t failed = 0;

	for (const struct step *end = step + count; step < end; step++) {
		void *slot = slots + step->slot * slot_size;

		ask.size = step->size;
		ask.align = may_align ? step->align : 0;
		if (step->frees)
			free(state, slot, ask);
		else if (unlikely(!alloc(state, slot, ask)))
			failed++;
	}
	return failed;
}

/* Traces have a copy of the loop in which all but the size is constant. */
static __always_inline size_t replay_steps(struct contender *contender, const struct step *step,
					   size_t count, size_t slot_size, bench_alloc_t alloc,
					   bench_free_t free)
{
	const struct workload *workload = contender->workload;
	const struct ask of_trace = { .granule_shift = BENCH_GRANULE_SHIFT, .gfp = GFP_KERNEL };
	const struct ask of_driver = {
		.granule_shift = workload->granule_shift,
		.gfp = workload->needs & NEEDS_SOFTIRQ ? GFP_ATOMIC : GFP_KERNEL,
	};

	if (workload->is_trace)
		return replay_loop(contender, step, count, slot_size, alloc, free, of_trace, false);
	return replay_loop(contender, step, count, slot_size, alloc, free, of_driver, true);
}

#endif /* _KHEAP_BENCH_REPLAY_H */
