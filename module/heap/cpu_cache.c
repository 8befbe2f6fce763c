// SPDX-License-Identifier: GPL-2.0
/* The parts of the per-CPU path in cpu_cache.h that take the heap's lock. */
#include <linux/rcupdate.h>

#include "policy/core/arena.h"
#include "cpu_cache.h"

/* How long slots freed from afar may wait for an idle owner to collect them. */
#define REAP_DELAY HZ

static struct zones *zones_of(struct kheap *heap)
{
	return kheap_state(heap->arena);
}

static struct zones_cache *cache_of(struct kheap *heap, unsigned int cpu)
{
	return &per_cpu_ptr(heap->cpus, cpu)->cache;
}

static void free_dying(struct work_struct *work)
{
	struct kheap *heap = container_of(work, struct kheap, reaper.work);

	if (kheap_enter(heap))
		return;
	kheap_cpus_settle(heap, false);
	kheap_leave(heap);
}

int kheap_cpus_init(struct kheap *heap)
{
	const size_t cpu_size = sizeof(struct kheap_cpu);
	unsigned int cpu;

	if (heap->arena->policy != &kheap_zones_policy)
		return 0;
	/* Under PREEMPT_RT a spinlock would not keep other tasks off this CPU's cache. */
	if (!heap->atomic || IS_ENABLED(CONFIG_PREEMPT_RT)) {
		/*
		 * A trace that is replayed from userspace must show what a driver would
		 * pay. The shared cache stands for the first CPU's.
		 */
		if (!heap->driver)
			kheap_arena_charge(heap->arena, (num_possible_cpus() - 1) * cpu_size);
		return 0;
	}

	kheap_arena_charge(heap->arena, num_possible_cpus() * cpu_size);
	heap->cpus = alloc_percpu(struct kheap_cpu);
	if (!heap->cpus)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		kheap_zones_cache_init(heap->arena, cache_of(heap, cpu));
	INIT_DELAYED_WORK(&heap->reaper, free_dying);
	heap->open_cpus = heap->cpus;
	return 0;
}

void kheap_cpus_destroy(struct kheap *heap)
{
	unsigned int cpu;

	if (!heap->cpus)
		return;
	cancel_delayed_work_sync(&heap->reaper);
	for_each_possible_cpu(cpu)
		kheap_zones_cache_destroy(heap->arena, cache_of(heap, cpu));
	free_percpu(heap->cpus);
}

void kheap_cpu_release_run(struct kheap *heap, struct zones_run *run)
{
	kheap_lock(heap);
	/* Another CPU may now take this space, so it must no longer count towards the peak. */
	kheap_cpus_fold(heap);
	kheap_zones_release_run(heap->arena, run);
	kheap_unlock(heap);
}

/* Keep the heap's peak in step. An interrupt may have cut into this CPU's tally and cache. */
void kheap_cpus_fold(struct kheap *heap)
{
	if (heap->cpus && in_task())
		tally_fold_peak(&heap->tally, &this_cpu_ptr(heap->cpus)->tally);
}

/* The CPU's cache that the holder of the lock may use, or NULL. */
static __always_inline struct zones_cache *locked_cache(struct kheap *heap)
{
	kheap_cpus_fold(heap);
	return likely(in_task()) ? &this_cpu_ptr(heap->cpus)->cache : NULL;
}

int kheap_cpus_alloc(struct kheap *heap, struct kheap_request *request)
{
	int err = kheap_check_size(heap, request->size);

	heap->arena->gfp = request->gfp;
	err = err ?: kheap_zones_alloc(heap->arena, locked_cache(heap), request);
	if (likely(!err))
		kheap_count_alloc(heap, &heap->tally, request, request->offset + request->granted);
	return err;
}

int kheap_cpus_free(struct kheap *heap, struct kheap_request *request)
{
	int err = kheap_zones_free(heap->arena, locked_cache(heap), request);

	if (unlikely(err < 0))
		return err;
	if (err == ZONES_LEFT_PENDING && !delayed_work_pending(&heap->reaper))
		schedule_delayed_work(&heap->reaper, REAP_DELAY);
	kheap_count_free(heap, &heap->tally, request);
	return 0;
}

void kheap_cpus_add_tallies(struct kheap *heap, struct kheap_tally *tally)
{
	const struct zones_frees *raced;
	s64 folded = tally->requested;
	unsigned int cpu;

	if (!heap->cpus)
		return;
	for_each_possible_cpu(cpu) {
		/* A CPU at work makes this a moment stale, which is all that is promised. */
		struct kheap_tally part = data_race(per_cpu_ptr(heap->cpus, cpu)->tally);

		tally->requested += part.requested;
		tally->granted += part.granted;
		tally->allocs += part.allocs;
		tally->frees += part.frees;
		tally->peak = max(tally->peak, folded + part.peak);
	}
	tally->high_water = max(tally->high_water, zones_of(heap)->frontier);
	raced = &zones_of(heap)->raced;
	tally->requested += raced->requested;
	tally->granted += raced->granted;
	tally->frees -= raced->count;
	tally->peak = max(tally->peak, tally->requested);
}

u64 kheap_cpus_raced_frees(struct kheap *heap)
{
	return heap->cpus ? zones_of(heap)->raced.count : 0;
}

static u64 count_runs(struct kheap *heap)
{
	unsigned int cpu;
	u64 runs = 0;

	for_each_possible_cpu(cpu)
		runs += cache_of(heap, cpu)->run_count;
	return runs;
}

bool kheap_cpus_hold_space(struct kheap *heap)
{
	return heap->cpus && count_runs(heap);
}

/* After a task's attempt failed: whether a grace period could bring it anything more. */
bool kheap_cpus_may_help(struct kheap *heap)
{
	const struct zones_cache *own;

	if (!heap->cpus)
		return false;
	own = cache_of(heap, smp_processor_id());
	return own->pending || count_runs(heap) > own->run_count;
}

static bool any_pending(struct kheap *heap)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (cache_of(heap, cpu)->pending)
			return true;
	return false;
}

/* Make the caller the owner of every cache, and collect all that is pending. */
void kheap_cpus_close(struct kheap *heap)
{
	unsigned int cpu;

	if (!heap->cpus)
		return;
	WRITE_ONCE(heap->open_cpus, NULL);
	kheap_drop_spinlock(heap);
	synchronize_rcu_expedited();
	kheap_take_spinlock(heap);

	/* Frees that come meanwhile are made at once, so this ends. */
	zones_of(heap)->owners_away = true;
	for_each_possible_cpu(cpu)
		while (kheap_zones_collect(heap->arena, cache_of(heap, cpu)))
			kheap_lock_break(heap);
}

void kheap_cpus_open(struct kheap *heap)
{
	if (!heap->cpus)
		return;
	zones_of(heap)->owners_away = false;
	/* Pairs with kheap_own_cpu(). */
	smp_store_release(&heap->open_cpus, heap->cpus);
}

static void trim_all(struct kheap *heap)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		kheap_zones_trim(heap->arena, cache_of(heap, cpu));
}

/* Collect every pending slot and, with @trim, give back every empty run. */
void kheap_cpus_settle(struct kheap *heap, bool trim)
{
	if (!heap->cpus || !(trim ? kheap_cpus_hold_space(heap) : any_pending(heap)))
		return;
	kheap_cpus_close(heap);
	if (trim)
		trim_all(heap);
	kheap_cpus_open(heap);
}

/* The last resort: allocate from whichever cache can, with all empty runs given back. */
int kheap_cpus_alloc_anywhere(struct kheap *heap, struct kheap_request *request)
{
	struct kheap_arena *arena = heap->arena;
	int err = -ENOSPC;
	unsigned int cpu;

	kheap_cpus_close(heap);
	trim_all(heap);
	arena->gfp = request->gfp;
	for_each_possible_cpu(cpu) {
		err = kheap_zones_alloc(arena, cache_of(heap, cpu), request);
		if (err != -ENOSPC)
			break;
	}
	if (!err)
		kheap_count_alloc(heap, &heap->tally, request, request->offset + request->granted);
	kheap_cpus_open(heap);
	return err;
}

int kheap_cpus_check(struct kheap *heap, struct kheap_why *why)
{
	unsigned int cpu;
	int err = 0;

	if (heap->cpus)
		for_each_possible_cpu(cpu)
			err = err ?: kheap_zones_cache_check(cache_of(heap, cpu), why);
	return err;
}
