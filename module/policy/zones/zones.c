// SPDX-License-Identifier: GPL-2.0
/*
 * Zones: segregated storage for the common sizes, over a tlsf for everything else.
 *
 *   [ run of 16s ][   large block   ][ run of 48s ][ hole ][ run of 16s ][ top
 *         ^                                ^                      ^
 *    CPU 0's current               the list of its class     CPU 1's current
 *
 * A size belongs to a class, and a class has runs of equal slots. Taking or freeing a slot
 * flips one bit, with no search, split or merge, and with no lock (run.h). Each CPU
 * remembers one run of each class to take from, but owns nothing: anyone may free any slot,
 * and in the end anyone may take it. The lock is needed only to move a run from one list to
 * another (class.c), and for the blocks that are large or of a rare size.
 *
 * The rule: a request is refused only if no free slot anywhere can hold it, and no hole can
 * once every empty run has gone back. See last_search().
 *
 * Cost: alloc and free take O(1), but for last_search().
 */
#include <linux/sizes.h>

#include "policy/core/arena.h"
#include "zones.h"

/* Runs mould themselves to holes, so coarse bins place as well as fine ones. */
#define BIN_BITS 2
/* A run must stay below 2^RECIPROCAL_BITS bytes. */
#define SLOT_BYTES_MAX SZ_4M

static __always_inline int place(struct kheap_arena *arena, struct fit_extent *hole,
				 struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	u64 size = kheap_round(arena, request->size);
	int err = hole ? kheap_tlsf_place(&zones->large.fit, hole, size, request) : -ENOSPC;

	if (!err)
		zones->frontier = max(zones->frontier, request->offset + size);
	return err;
}

static __always_inline int alloc_from_hole(struct kheap_arena *arena, struct kheap_request *request)
{
	u64 size = kheap_round(arena, request->size);

	return place(arena, kheap_zones_find_hole(arena, size, request->align), request);
}

static bool alloc_from_any_slot(struct kheap_arena *arena, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);

	if (request->size > zones->slot_max)
		return false;
	for (int class = zones_class_of(arena, request->size - 1); class < ZONES_CLASSES; class++)
		if (kheap_class_search(arena, class, request))
			return true;
	return false;
}

/*
 * Try everything before refusing. Once no CPU has a current run, slots can be taken only
 * under the lock, so a free slot cannot slip past the search. The holes come last, since a
 * run may become one whenever the search pauses.
 */
static noinline int last_search(struct kheap_arena *arena, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	u64 size = kheap_round(arena, request->size);
	int err = 0;

	zones->gathering++;
	kheap_zones_gather(arena);
	if (alloc_from_hole(arena, request) && !alloc_from_any_slot(arena, request))
		err = place(arena, kheap_tlsf_search(&zones->large.fit, size, request->align),
			    request);
	zones->gathering--;
	return err;
}

/* All of alloc but its last search. It takes constant time, and does not pause. */
int kheap_zones_try_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	/* An aligned request has the class of its size, rounded up to the alignment. */
	u64 last = (request->size - 1) | zones_align_mask(request);

	if (last < zones->slot_max &&
	    kheap_class_alloc(arena, zones_class_of(arena, last), request))
		return 0;
	return alloc_from_hole(arena, request);
}

static int zones_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	return kheap_zones_try_alloc(arena, request) ? last_search(arena, request) : 0;
}

static void report(const struct zones_slot *slot, struct kheap_request *request)
{
	request->granted = slot->size;
	request->size = slot->size - slot->slack;
}

static int zones_free(struct kheap_arena *arena, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	struct zones_run *run = map_find(&zones->map, request->offset);
	struct zones_slot slot;

	do {
		if (!run_find(run, request->offset, &slot))
			return kheap_tlsf_free(arena, request);
	} while (!run_put(run, &slot));
	report(&slot, request);
	if (run_needs_filing(run, &slot))
		kheap_class_refile(arena, run);
	return 0;
}

static int zones_find(struct kheap_arena *arena, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	struct zones_slot slot;

	if (!run_find(map_find(&zones->map, request->offset), request->offset, &slot))
		return kheap_fit_find(arena, request);
	report(&slot, request);
	return 0;
}

static int zones_resize(struct kheap_arena *arena, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	struct zones_run *run = map_find(&zones->map, request->offset);
	struct zones_slot slot;

	if (request->offset < run->offset)
		return kheap_fit_resize(arena, request);
	/* A lockless free may have come since the heap found the block. */
	if (!run_find(run, request->offset, &slot))
		return -ENOENT;
	if (request->size > slot.size)
		return -ENOSPC;
	run_set_size(run, slot.number, slot.size, request->size);
	request->granted = slot.size;
	return 0;
}

static void zones_trim(struct kheap_arena *arena)
{
	struct zones *zones = kheap_state(arena);

	zones->gathering++;
	kheap_zones_gather(arena);
	zones->gathering--;
}

static int init_cpus(struct kheap_arena *arena)
{
	struct zones *zones = kheap_state(arena);
	unsigned int cpu;

	zones->cpus = kheap_bookkeeping_alloc_percpu(arena, sizeof(struct zones_cpu));
	if (!zones->cpus)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		for (unsigned int class = 0; class < ZONES_CLASSES; class++)
			per_cpu_ptr(zones->cpus, cpu)->run[class] = &kheap_no_run;
	arena->cpu_tallies = &zones->cpus->tally;
	return 0;
}

static int zones_init(struct kheap_arena *arena, struct kheap_why *why)
{
	struct zones *zones = kheap_state(arena);

	zones->slot_max = min_t(u64, SLOT_GRANULES_MAX * arena->granule,
				round_down(SLOT_BYTES_MAX, arena->granule));
	for (unsigned int class = 0; class < ZONES_CLASSES; class++)
		INIT_LIST_HEAD(&zones->classes[class].runs);
	INIT_LIST_HEAD(&zones->current_runs);
	kheap_map_init(arena, &zones->map);
	return init_cpus(arena) ?: kheap_bins_init(arena, &kheap_tlsf_index, BIN_BITS);
}

static void zones_destroy(struct kheap_arena *arena)
{
	struct zones *zones = kheap_state(arena);

	kheap_run_free_records(arena);
	kheap_pool_destroy(arena, &zones->map.nodes);
	kheap_bookkeeping_free_percpu(arena, zones->cpus, sizeof(struct zones_cpu));
	kheap_bins_destroy(arena);
}

const struct kheap_policy kheap_zones_policy = {
	.name = "zones",
	.summary = "segregated storage: common sizes in runs of equal slots, the rest by tlsf",
	.flags = KHEAP_POLICY_GENERAL,
	.state_size = sizeof(struct zones),
	.init = zones_init,
	.destroy = zones_destroy,
	.alloc = zones_alloc,
	.find = zones_find,
	.free = zones_free,
	.walk = kheap_zones_walk,
	.check = kheap_zones_check,
	.resize = zones_resize,
	.reserve = kheap_fit_reserve,
	.holes = kheap_fit_holes,
	.trim = zones_trim,
	.lockless = true,
	.last_search = last_search,
};
