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
#include "policy/core/arena.h"
#include "zones.h"

/* Runs mould themselves to holes, so coarse bins place as well as fine ones. */
#define BIN_BITS 2
/* How many holes a tight heap looks at, to choose one. */
#define HOLES_COMPARED 32
/* Larger nodes make the map lower, and so a free quicker, but they waste more memory. */
#define NODE_BITS 5
#define COARSE_NODE_BITS 8

/* The first hole that fits among the first of each bin. This is tlsf's search, in O(1). */
static __always_inline struct fit_extent *good_hole(struct fit_bins *bins, u64 size, u64 align)
{
	unsigned int bin = bin_for(bins, size);

	for (; (bin = bins_next(bins, bin)) != BIN_NONE; bin++) {
		struct fit_extent *hole = hlist_entry(bins->bin[bin].list.first, struct fit_extent,
						      in_bin);

		if (fit_consider(&bins->fit, hole, size, align))
			return hole;
	}
	return NULL;
}

/* Of the first few holes that may fit, the one in which the block leaves the least above it. */
static noinline struct fit_extent *better_hole(struct fit_bins *bins, u64 size, u64 align)
{
	struct kheap_arena *arena = fit_arena(&bins->fit);
	unsigned int bin = bin_for(bins, size), tried = 0;
	struct fit_extent *hole, *best = NULL;
	u64 least = U64_MAX;

	for (; !best && tried < HOLES_COMPARED && (bin = bins_next(bins, bin)) != BIN_NONE; bin++) {
		hlist_for_each_entry(hole, &bins->bin[bin].list, in_bin) {
			u64 room = hole->size - kheap_align_gap(arena, hole->offset, align);

			if (fit_consider(&bins->fit, hole, size, align) && room < least) {
				best = hole;
				least = room;
			}
			if (++tried == HOLES_COMPARED)
				break;
		}
	}
	return best ?: good_hole(bins, size, align);
}

static __always_inline struct fit_extent *search(struct zones *zones, u64 size, u64 align)
{
	struct fit_extent *hole = zones_is_tight(zones) ? better_hole(&zones->large, size, align) :
							  good_hole(&zones->large, size, align);

	return hole ?: fit_try_top(&zones->large.fit, size, align);
}

static noinline struct fit_extent *search_again(struct zones *zones, u64 size, u64 align)
{
	return search(zones, size, align);
}

/* Empty runs are kept for speed. A few go back whenever space would be used for the first time. */
__always_inline struct fit_extent *kheap_zones_find_hole(struct kheap_arena *arena, u64 size,
							 u64 align)
{
	struct zones *zones = kheap_state(arena);
	struct fit_extent *hole = search(zones, size, align);

	if (likely(hole && hole->offset + size <= zones->frontier) || !kheap_drop_empty_runs(arena))
		return hole;
	return search_again(zones, size, align);
}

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

/* After kheap_zones_gather(). @where is NULL for a plain request. */
bool kheap_zones_take_any_slot(struct kheap_arena *arena, struct kheap_request *request,
			       const struct kheap_constraints *where)
{
	struct zones *zones = kheap_state(arena);

	if (request->size > zones->slot_max)
		return false;
	for (int class = zones_class_of(arena, request->size - 1); class < ZONES_CLASSES; class++)
		if (kheap_class_search(arena, class, request, where))
			return true;
	return false;
}

/*
 * Try everything before refusing. Once no CPU has a current run, no new lockless call can
 * take a slot, so a slot that stays free cannot slip past the search. The holes come last, since
 * a run may become one whenever the search pauses.
 */
static noinline int last_search(struct kheap_arena *arena, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	u64 size = kheap_round(arena, request->size);
	int err = 0;

	zones->gathering++;
	kheap_zones_gather(arena);
	if (alloc_from_hole(arena, request) && !kheap_zones_take_any_slot(arena, request, NULL))
		err = place(arena, kheap_tlsf_search(&zones->large.fit, size, request->align),
			    request);
	zones->gathering--;
	return err;
}

/* An aligned request has the class of its size, rounded up to the alignment. */
static __always_inline u64 padded_last_byte(const struct kheap_request *request)
{
	return (request->size - 1) | zones_align_mask(request);
}

/* This CPU has no slot for @request. This takes constant time, and does not pause. */
int kheap_zones_alloc_elsewhere(struct kheap_arena *arena, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	u64 last = padded_last_byte(request);

	if (last < zones->slot_max &&
	    kheap_class_refill(arena, zones_class_of(arena, last), request))
		return 0;
	return alloc_from_hole(arena, request);
}

static int zones_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	u64 last = padded_last_byte(request);

	if (last < zones->slot_max && kheap_class_take(arena, zones_class_of(arena, last), request))
		return 0;
	return kheap_zones_alloc_elsewhere(arena, request) ? last_search(arena, request) : 0;
}

static void report(const struct zones_slot *slot, struct kheap_request *request)
{
	request->granted = slot->granted;
	request->size = slot->size;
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
	if (request->size > slot.granted)
		return -ENOSPC;
	run_set_size(run, run->generation, slot.number, request->size);
	request->granted = slot.granted;
	return 0;
}

/*
 * A run hands out its space only as whole slots. If trimming would make a hole of it, the heap is
 * left to do that, since a hole can give exactly what was asked for.
 */
static int zones_reserve(struct kheap_arena *arena, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	struct zones_run *run = map_find(&zones->map, request->offset);
	u64 slot;

	if (request->offset < run->offset)
		return kheap_fit_reserve(arena, request);
	slot = run_slot_at(request->offset - run->offset, run->slot_size, run->inverse);
	if (slot >= run->slots || request->size > run->slot_size ||
	    ((run->kept || run->place == RUN_CURRENT) && run_is_empty(run)))
		return -EBUSY;
	return kheap_class_take_slot(arena, run, slot, request) ? 0 : -EBUSY;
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
	for_each_possible_cpu(cpu) {
		struct zones_cpu *own = per_cpu_ptr(zones->cpus, cpu);

		own->arena = arena;
		own->base = arena->base;
		for (unsigned int class = 0; class < ZONES_CLASSES; class++)
			own->run[class] = &kheap_no_run;
	}
	arena->cpu_tallies = &zones->cpus->tally;
	return 0;
}

static int zones_init(struct kheap_arena *arena, struct kheap_why *why)
{
	struct zones *zones = kheap_state(arena);
	unsigned int node_bits = zones_is_coarse(arena) ? COARSE_NODE_BITS : NODE_BITS;

	zones->slot_max = kheap_class_slot_max(arena);
	for (unsigned int class = 0; class < ZONES_CLASSES; class++)
		INIT_LIST_HEAD(&zones->classes[class].runs);
	return kheap_run_init_records(arena) ?: init_cpus(arena) ?:
	       kheap_map_init(arena, &zones->map, node_bits) ?:
	       kheap_bins_init(arena, &kheap_tlsf_index, BIN_BITS);
}

/* Each run is a block of the fit. A CPU or class may keep one; more go back if memory is short. */
static size_t zones_records_for(struct kheap_arena *arena, u64 blocks)
{
	return kheap_fit_records_for(arena, blocks + ZONES_CLASSES * (1 + num_possible_cpus()));
}

static void zones_destroy(struct kheap_arena *arena)
{
	struct zones *zones = kheap_state(arena);

	kheap_run_free_records(arena);
	kheap_slab_destroy(arena, &zones->map.nodes);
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
	.reserve = zones_reserve,
	.holes = kheap_fit_holes,
	.trim = zones_trim,
	.constraints = KHEAP_TAKES_ALL,
	.marks = true,
	.alloc_constrained = kheap_zones_alloc_constrained,
	.extent_at = kheap_zones_extent_at,
	.room_in = kheap_zones_room_in,
	.records_for = zones_records_for,
	.lockless = true,
	.last_search = last_search,
};
