// SPDX-License-Identifier: GPL-2.0
/*
 * Where each run of a class is kept, and when a class gains or loses one. All of this needs
 * the heap's lock.
 *
 *            a CPU has used its own up           it is used up
 *   LISTED  -------------------------->  CURRENT  ------------>  FULL
 *    |   ^                                  ^                     |
 *    |   '----------------------------------|---------------------'
 *    |           a slot is freed            |
 *    '-------------->  a hole  -------------'
 *      it is empty               the list has no run
 */
#include <linux/math.h>

#include "policy/core/arena.h"
#include "zones.h"

/* A class gets slots of a new size at this request. Until then, such blocks go to the fit. */
#define NEW_SIZE_MISSES		4
/* A large slot costs much while it is free, so a run takes one more miss for so many granules. */
#define GRANULES_PER_MISS	48
/*
 * Each run costs time and records, and a class leaves a part of its last run unused. The sum
 * is least when runs grow as the square root of what the class holds. This is the factor.
 */
#define RUN_COST		160
#define RUN_SLOTS_MIN		2
#define RUN_GRANULES_MIN	64
#define RUN_GRANULES_MAX	4096
/* The listed runs that a request tries before it turns to a new run. */
#define LISTED_TRIES 3
/* The runs that may be searched or destroyed without letting interrupts in. */
#define RUNS_AT_ONCE 8

/*
 * The class of each size, by its granules less one. Each of the 16 smallest sizes has a class
 * to itself. Above them, four classes share each doubling. A class's slots are only as large
 * as the sizes that it is often asked for, so a program that has one such size wastes nothing.
 */
const u8 kheap_class_by_size[SLOT_GRANULES_MAX] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
	[16 ... 19] = 16, [20 ... 23] = 17, [24 ... 27] = 18, [28 ... 31] = 19,
	[32 ... 39] = 20, [40 ... 47] = 21, [48 ... 55] = 22, [56 ... 63] = 23,
	[64 ... 79] = 24, [80 ... 95] = 25, [96 ... 111] = 26, [112 ... 127] = 27,
	[128 ... 159] = 28, [160 ... 191] = 29, [192 ... 223] = 30, [224 ... 255] = 31,
	[256 ... 319] = 32, [320 ... 383] = 33, [384 ... 447] = 34, [448 ... 511] = 35,
	[512 ... 639] = 36, [640 ... 767] = 37, [768 ... 895] = 38, [896 ... 1023] = 39,
};

/* A sleeping heap is used by one task at a time, so it acts as an atomic one on one CPU. */
static unsigned int this_cpu(const struct kheap_arena *arena)
{
	return arena->atomic ? smp_processor_id() : 0;
}

static struct zones_run **current_run(struct zones *zones, unsigned int cpu, unsigned int class)
{
	return &per_cpu_ptr(zones->cpus, cpu)->run[class];
}

/*
 * Put @run, which is on no list, where it belongs. A class keeps an empty run if it has no
 * other to offer, which saves it from making and destroying one over and over.
 */
static void file(struct kheap_arena *arena, struct zones_run *run, bool may_keep)
{
	struct zones *zones = kheap_state(arena);
	struct list_head *runs = &zones->classes[run->class].runs;

	WRITE_ONCE(run->place, RUN_FULL);
	/* A free changes a word and then reads the place. Either it sees this, or we see it. */
	smp_mb();
	if (run_is_full(run))
		return;
	WRITE_ONCE(run->place, RUN_LISTED(run));
	may_keep = may_keep && list_empty(runs) && !zones->gathering;
	if (may_keep || !run_is_empty(run) || !kheap_run_destroy(arena, run))
		list_add_tail(&run->in_list, runs);
}

/* Take @run away from its list, and from its CPU. */
static void unfile(struct zones *zones, struct zones_run *run)
{
	if (run->place == RUN_CURRENT)
		WRITE_ONCE(*current_run(zones, run->cpu, run->class), &kheap_no_run);
	if (run->place != RUN_FULL)
		list_del(&run->in_list);
}

static void move(struct kheap_arena *arena, struct zones_run *run, bool may_keep)
{
	unfile(kheap_state(arena), run);
	file(arena, run, may_keep);
}

/* A slot of @run was freed. Move the run if it no longer belongs where it is. */
void kheap_class_refile(struct kheap_arena *arena, struct zones_run *run)
{
	if (run->place == RUN_FULL || (run->place != RUN_CURRENT && run_is_empty(run)))
		move(arena, run, true);
}

/* @run, which is on no list, takes the place of this CPU's current run. */
static void make_current(struct kheap_arena *arena, struct zones_run *run)
{
	struct zones *zones = kheap_state(arena);
	struct zones_run **link = current_run(zones, this_cpu(arena), run->class);

	if (*link != &kheap_no_run)
		move(arena, *link, true);
	run->cpu = this_cpu(arena);
	WRITE_ONCE(run->place, RUN_CURRENT);
	list_add(&run->in_list, &zones->current_runs);
	/* Pairs with the lockless reader's following of the pointer. */
	smp_store_release(link, run);
}

static struct zones_run *first_listed(struct zones_class *class)
{
	return list_first_entry_or_null(&class->runs, struct zones_run, in_list);
}

/* Destroy @run, which may be NULL or no run, if it is empty. Returns how many went. */
static unsigned int drop_if_empty(struct kheap_arena *arena, struct zones_run *run)
{
	if (!run || !run->slots || !run_is_empty(run))
		return 0;
	move(arena, run, false);
	return 1;
}

/* Destroy some of the empty runs that the classes and this CPU keep. Returns how many. */
static unsigned int drop_some_empty_runs(struct kheap_arena *arena)
{
	struct zones *zones = kheap_state(arena);
	unsigned int dropped = 0;

	for (int class = ZONES_CLASSES - 1; class >= 0 && dropped < RUNS_AT_ONCE; class--) {
		if (!zones->classes[class].slots)
			continue;
		dropped += drop_if_empty(arena, first_listed(&zones->classes[class]));
		dropped += drop_if_empty(arena, *current_run(zones, this_cpu(arena), class));
	}
	return dropped;
}

/* As tlsf's search, but without its last resort, so that it takes constant time. */
static __always_inline struct fit_extent *good_hole(struct fit_bins *bins, u64 size, u64 align)
{
	unsigned int bin = bin_for(bins, size);

	for (; (bin = bins_next(bins, bin)) != BIN_NONE; bin++) {
		struct fit_extent *hole = hlist_entry(bins->bin[bin].list.first, struct fit_extent,
						      in_bin);

		if (fit_consider(&bins->fit, hole, size, align))
			return hole;
	}
	return fit_try_top(&bins->fit, size, align);
}

/* Empty runs are kept for speed, but never at the price of space that was not used before. */
struct fit_extent *kheap_zones_find_hole(struct kheap_arena *arena, u64 size, u64 align)
{
	struct zones *zones = kheap_state(arena);
	struct fit_extent *hole = good_hole(&zones->large, size, align);

	if (likely(hole && hole->offset + size <= zones->frontier) || !drop_some_empty_runs(arena))
		return hole;
	return good_hole(&zones->large, size, align);
}

/*
 * Note a request that its class had no slot for. Returns whether that earns the class a run,
 * in which case its slots are made large enough and aligned enough for the request.
 */
static bool earns_run(struct kheap_arena *arena, struct zones_class *class,
		      const struct kheap_request *request)
{
	unsigned int granules = kheap_round(arena, request->size) >> arena->granule_shift;
	unsigned int align = max(request->align >> arena->granule_shift, 1ULL);
	bool new_size = !class->slots || granules > class->granules ||
			align > BIT(class->align_order);

	/* Padding that would be larger than the block is better left as a hole. */
	if (align > 2 * granules)
		return false;
	if (++class->misses < (new_size ? NEW_SIZE_MISSES : 0) + granules / GRANULES_PER_MISS)
		return false;
	if (class->slots) {
		granules = max_t(unsigned int, granules, class->granules);
		align = max_t(unsigned int, align, BIT(class->align_order));
	}
	class->granules = round_up(granules, align);
	class->align_order = ilog2(align);
	class->misses = 0;
	return true;
}

static struct zones_run *new_run(struct kheap_arena *arena, unsigned int number)
{
	struct zones *zones = kheap_state(arena);
	struct zones_class *class = &zones->classes[number];
	u64 slot_size = (u64)class->granules << arena->granule_shift;
	u64 align = arena->granule << class->align_order, room;
	unsigned int fewest = max(DIV_ROUND_UP(RUN_GRANULES_MIN, class->granules), RUN_SLOTS_MIN);
	unsigned int slots = int_sqrt((unsigned long)class->slots * RUN_COST / class->granules);
	struct fit_extent *hole = kheap_zones_find_hole(arena, fewest * slot_size, align);

	if (!hole)
		return NULL;
	slots = max(kheap_run_slots_near(slot_size, max(slots, fewest)), fewest);
	slots = min_t(unsigned int, slots, RUN_GRANULES_MAX / class->granules);
	room = div_u64(hole->size - kheap_align_gap(arena, hole->offset, align), slot_size);
	return kheap_run_create(arena, hole, number,
				run_whole_words(min_t(u64, slots, room)));
}

static __always_inline bool take(struct zones_run *run, struct kheap_request *request)
{
	u64 align_mask = zones_align_mask(request);

	return run_take(run, request, align_mask) ||
	       (run_seek(run) && run_take(run, request, align_mask));
}

/* Serve @request from a run of @class: this CPU's, or else a listed one, or else a new one. */
bool kheap_class_alloc(struct kheap_arena *arena, unsigned int class, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	struct zones_run *run;

	if (take(*current_run(zones, this_cpu(arena), class), request))
		return true;
	if (unlikely(zones->gathering))
		return false;
	for (int i = 0; i < LISTED_TRIES && (run = first_listed(&zones->classes[class])); i++) {
		list_del(&run->in_list);
		if (take(run, request)) {
			make_current(arena, run);
			return true;
		}
		file(arena, run, true);
	}
	run = earns_run(arena, &zones->classes[class], request) ? new_run(arena, class) : NULL;
	if (!run)
		return false;
	make_current(arena, run);
	return take(run, request);
}

/*
 * Take every CPU's runs away, and destroy every empty run. The caller has raised
 * zones->gathering, so neither kind comes back while this lets interrupts in.
 */
void kheap_zones_gather(struct kheap_arena *arena)
{
	struct zones *zones = kheap_state(arena);

	for (unsigned int moved = 1; !list_empty(&zones->current_runs); moved++) {
		move(arena, list_first_entry(&zones->current_runs, struct zones_run, in_list),
		     false);
		if (moved % RUNS_AT_ONCE == 0)
			kheap_pause(arena);
	}
	while (drop_some_empty_runs(arena))
		kheap_pause(arena);
}

/* After kheap_zones_gather(): serve @request from any slot of @class that can hold it. */
bool kheap_class_search(struct kheap_arena *arena, unsigned int class,
			struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	struct list_head *runs = &zones->classes[class].runs;
	/* It keeps the place in the list during a pause. To others it is a run with no slots. */
	struct zones_run bookmark = {}, *run;
	unsigned int tried = 0;

	list_for_each_entry(run, runs, in_list) {
		if (kheap_run_search(arena, run, request)) {
			if (run_is_full(run))
				move(arena, run, false);
			return true;
		}
		if (++tried % RUNS_AT_ONCE == 0 || list_is_last(&run->in_list, runs)) {
			list_add(&bookmark.in_list, &run->in_list);
			kheap_pause(arena);
			run = list_prev_entry(&bookmark, in_list);
			list_del(&bookmark.in_list);
		}
	}
	return false;
}
