// SPDX-License-Identifier: GPL-2.0
/*
 * A driver's alloc and free: see policy/core/lockless.h. For a slot, each is one locked
 * instruction. They place blocks just as the operations in zones.c do.
 *
 * Preemption is off while they use a run, which keeps its record from being freed, and keeps
 * the task on its CPU's tally. It is on again before they take the lock, for PREEMPT_RT.
 */
#include <linux/preempt.h>

#include "zones.h"

static noinline int report_tally(struct kheap_arena *arena)
{
	unsigned long flags;

	spin_lock_irqsave(arena->lock, flags);
	tally_report(arena->tally);
	spin_unlock_irqrestore(arena->lock, flags);
	return 0;
}

/* @align is a power of two. */
static noinline int alloc_with_lock(struct kheap_arena *arena, u64 size, u64 align, gfp_t gfp,
				    u64 *address)
{
	struct zones *zones = kheap_state(arena);
	struct kheap_request *request = &zones->request;
	unsigned long flags;

	if (unlikely(size - 1 >= arena->size || align > KHEAP_SIZE_MAX))
		return arena->heap_ops->alloc(arena, size, align, gfp, address);
	spin_lock_irqsave(arena->lock, flags);
	arena->gfp = gfp;
	request->size = size;
	request->align = align > arena->granule ? align : 0;
	if (unlikely(kheap_zones_alloc_elsewhere(arena, request))) {
		spin_unlock_irqrestore(arena->lock, flags);
		return arena->heap_ops->alloc(arena, size, align, gfp, address);
	}
	*address = arena->base + request->offset;
	arena->tally->allocs++;
	tally_add(arena->tally, request, request->offset + request->granted);
	spin_unlock_irqrestore(arena->lock, flags);
	return 0;
}

/* Count a slot that was taken with preemption off, turn that on, and give the address. */
static __always_inline int finish_alloc(struct kheap_arena *arena,
					const struct kheap_request *request, u64 *address)
{
	*address = arena->base + request->offset;
	if (unlikely(cpu_tally_add(this_cpu_ptr(arena->cpu_tallies), request->size,
				   request->granted))) {
		preempt_enable();
		return report_tally(arena);
	}
	preempt_enable();
	return 0;
}

/* With preemption off: this CPU's run for a block whose last byte, with padding, is @last. */
static __always_inline struct zones_run *this_cpus_run(struct kheap_arena *arena, u64 last)
{
	struct zones *zones = kheap_state(arena);

	return READ_ONCE(this_cpu_ptr(zones->cpus)->run[zones_class_of(arena, last)]);
}

/* The word at the cursor would not do. Preemption is still off. */
static noinline int alloc_from_other_word(struct kheap_arena *arena, u64 size, u64 align_mask,
					  gfp_t gfp, u64 *address, struct zones_run *run)
{
	struct kheap_request request = { .size = size };

	if (run_seek(run) && run_take(arena, run, &request, align_mask))
		return finish_alloc(arena, &request, address);
	preempt_enable();
	return alloc_with_lock(arena, size, align_mask + 1, gfp, address);
}

static __always_inline int alloc_slot(struct kheap_arena *arena, u64 size, u64 align_mask,
				      gfp_t gfp, u64 *address)
{
	struct kheap_request request = { .size = size };
	struct zones_run *run;

	preempt_disable();
	run = this_cpus_run(arena, (size - 1) | align_mask);
	if (unlikely(!run_take(arena, run, &request, align_mask)))
		return alloc_from_other_word(arena, size, align_mask, gfp, address, run);
	return finish_alloc(arena, &request, address);
}

int kheap_lockless_alloc(struct kheap_arena *arena, u64 size, gfp_t gfp, u64 *address)
{
	struct zones *zones = kheap_state(arena);

	if (likely(size - 1 < zones->slot_max))
		return alloc_slot(arena, size, 0, gfp, address);
	return alloc_with_lock(arena, size, 1, gfp, address);
}

int kheap_lockless_alloc_aligned(struct kheap_arena *arena, u64 size, u64 align, gfp_t gfp,
				 u64 *address)
{
	struct zones *zones = kheap_state(arena);
	u64 align_mask = align - 1;

	if (unlikely(align & align_mask))
		return arena->heap_ops->alloc(arena, size, align, gfp, address);
	if (likely(((size - 1) | align_mask) < zones->slot_max))
		return alloc_slot(arena, size, align_mask, gfp, address);
	return align ? alloc_with_lock(arena, size, align, gfp, address) :
		       kheap_lockless_alloc(arena, size, gfp, address);
}

/* Most likely this is a block of the fit. If not, the heap will find out what it is. */
static noinline int free_with_lock(struct kheap_arena *arena, u64 offset)
{
	struct zones *zones = kheap_state(arena);
	unsigned long flags;

	spin_lock_irqsave(arena->lock, flags);
	zones->request.offset = offset;
	if (unlikely(kheap_tlsf_free(arena, &zones->request))) {
		spin_unlock_irqrestore(arena->lock, flags);
		return arena->heap_ops->free(arena, offset);
	}
	arena->tally->frees++;
	tally_subtract(arena->tally, &zones->request);
	spin_unlock_irqrestore(arena->lock, flags);
	return 0;
}

/* The run that was at @offset may be gone by now. If another is there, this does no harm. */
static noinline int refile(struct kheap_arena *arena, u64 offset)
{
	struct zones *zones = kheap_state(arena);
	struct zones_run *run;
	unsigned long flags;

	spin_lock_irqsave(arena->lock, flags);
	run = map_find(&zones->map, offset);
	if (offset >= run->offset)
		kheap_class_refile(arena, run);
	spin_unlock_irqrestore(arena->lock, flags);
	return 0;
}

static noinline int report_and_refile(struct kheap_arena *arena, u64 offset)
{
	report_tally(arena);
	return refile(arena, offset);
}

int kheap_lockless_free(struct kheap_arena *arena, u64 address)
{
	struct zones *zones = kheap_state(arena);
	u64 offset = address - arena->base;
	struct zones_slot slot;
	struct zones_run *run;

	preempt_disable();
	run = map_find(&zones->map, offset);
	do {
		if (unlikely(!run_find(run, offset, &slot))) {
			preempt_enable();
			return free_with_lock(arena, offset);
		}
	} while (unlikely(!run_put(run, &slot)));

	if (unlikely(cpu_tally_subtract(this_cpu_ptr(arena->cpu_tallies), slot.size - slot.slack,
					slot.size))) {
		preempt_enable();
		return report_and_refile(arena, offset);
	}
	if (unlikely(run_needs_filing(run, &slot))) {
		preempt_enable();
		return refile(arena, offset);
	}
	preempt_enable();
	return 0;
}
