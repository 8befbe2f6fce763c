/* SPDX-License-Identifier: GPL-2.0 */
/* One loop that replays a trace, compiled into each allocator's own function. */
#ifndef _KHEAP_BENCH_REPLAY_H
#define _KHEAP_BENCH_REPLAY_H

#include <linux/types.h>

#include "bench.h"

/* A slot is where an allocator keeps what it needs to free a block. They are reused. */
struct step {
	u32 slot : 31;
	u32 frees : 1;
	u32 size;
};

struct workload {
	struct step *steps;
	/* The trace's steps are timed. The rest free what it left. */
	size_t timed_steps;
	size_t all_steps;
	/* In the trace, where a realloc is one. */
	size_t operations;
	u32 slots;
	u64 range_size;
};

struct contender {
	const struct allocator *allocator;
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
	/* Optional. Returns the state, or an ERR_PTR(). */
	void *(*create)(const char *name, u64 size);
	void (*destroy)(void *state);
	/* Returns how many allocations failed. */
	size_t (*replay)(struct contender *contender, const struct step *step, size_t count);
};

extern const struct allocator bench_kheap;
/* Ends with one that has no name. */
extern const struct allocator bench_rivals[];

int bench_workload_load(const char *path, struct workload *workload);

/* A failed @alloc must leave its slot so that @free does nothing. */
static __always_inline size_t replay_steps(struct contender *contender, const struct step *step,
					   size_t count, size_t slot_size,
					   bool (*alloc)(void *state, void *slot, u32 size),
					   void (*free)(void *state, void *slot, u32 size))
{
	void *state = contender->state, *slots = contender->slots;
	size_t failed = 0;

	for (const struct step *end = step + count; step < end; step++) {
		void *slot = slots + step->slot * slot_size;

		if (step->frees)
			free(state, slot, step->size);
		else if (unlikely(!alloc(state, slot, step->size)))
			failed++;
	}
	return failed;
}

#endif /* _KHEAP_BENCH_REPLAY_H */
