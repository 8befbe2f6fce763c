// SPDX-License-Identifier: GPL-2.0
/*
 * Where each run of a class is kept, and when it goes back. All of this needs the heap's lock.
 *
 *            a CPU has used its own up           it is used up
 *   LISTED  -------------------------->  CURRENT  ------------>  FULL
 *    |   ^                                  ^                     |
 *    |   '----------------------------------|---------------------'
 *    |           a slot is freed            |
 *    '-------------->  a hole  -------------'
 *    it is empty, and not kept   the list has no run
 */
#include "policy/core/arena.h"
#include "zones.h"

/* The listed runs that a request tries before it turns to a new run. */
#define LISTED_TRIES 3
/* The runs that may be destroyed without letting interrupts in. */
#define RUNS_AT_ONCE 4
/* The empty runs that are kept have at most this many records and leaves of the map. */
#define KEPT_RECORDS_MAX 128

/* A sleeping heap is used by one task at a time, so it acts as an atomic one on one CPU. */
static unsigned int this_cpu(const struct kheap_arena *arena)
{
	return arena->atomic ? smp_processor_id() : 0;
}

static struct zones_run **current_run(struct kheap_arena *arena, unsigned int cpu,
				      unsigned int class)
{
	struct zones *zones = kheap_state(arena);

	return &per_cpu_ptr(zones->cpus, cpu)->run[class];
}

/*
 * Keeping an empty run saves its class from making it again at the next burst. It goes back when
 * space is wanted: see kheap_zones_find_hole() and last_search(). Any class may keep one.
 */
static bool keep(struct zones *zones, struct zones_run *run)
{
	struct list_head *runs = &zones->classes[run->class].runs;

	if (zones->gathering || (zones->kept_records >= KEPT_RECORDS_MAX && !list_empty(runs)))
		return false;
	run->kept = 1 + ((run->end - run->offset) >> zones->map.cell_shift >> zones->map.node_bits);
	zones->kept_records += run->kept;
	list_add(&run->in_list, runs);
	return true;
}

/* Put @run, which is on no list, where it belongs. */
static __always_inline void file(struct kheap_arena *arena, struct zones_run *run, bool may_keep)
{
	struct zones *zones = kheap_state(arena);

	/* A free changes a word and then reads the place. Either it sees this, or we see it. */
	smp_store_mb(run->place, RUN_FULL);
	if (run_is_full(run))
		return;
	WRITE_ONCE(run->place, RUN_LISTED(run));
	while (run_is_empty(run)) {
		if ((may_keep && keep(zones, run)) || kheap_run_destroy(arena, run))
			return;
		/* A free that saw a closed word took no lock. It sees them open, or we see it. */
		smp_mb();
	}
	list_add_tail(&run->in_list, &zones->classes[run->class].runs);
}

static __always_inline void unlist(struct zones *zones, struct zones_run *run)
{
	list_del(&run->in_list);
	zones->kept_records -= run->kept;
	run->kept = 0;
}

/* Take @run off its list, and file it afresh. */
static void move_listed(struct kheap_arena *arena, struct zones_run *run, bool may_keep)
{
	unlist(kheap_state(arena), run);
	file(arena, run, may_keep);
}

/* Take away the run at a CPU's @link, and file it. */
static void retire(struct kheap_arena *arena, struct zones_run **link)
{
	struct zones *zones = kheap_state(arena);
	struct zones_run *run = *link;

	WRITE_ONCE(*link, &kheap_no_run);
	zones->current_runs--;
	file(arena, run, false);
}

/* A slot of @run was freed. Move the run if it no longer belongs where it is. */
void kheap_class_refile(struct kheap_arena *arena, struct zones_run *run)
{
	if (run->place == RUN_FULL)
		file(arena, run, true);
	else if (run->place != RUN_CURRENT && run_is_empty(run))
		move_listed(arena, run, true);
}

/* @run, which is on no list, takes the place of this CPU's current run. */
static __always_inline void make_current(struct kheap_arena *arena, struct zones_run *run)
{
	struct zones *zones = kheap_state(arena);
	struct zones_run **link = current_run(arena, this_cpu(arena), run->class), *old = *link;

	WRITE_ONCE(run->place, RUN_CURRENT);
	/* Pairs with the lockless reader's following of the pointer. */
	smp_store_release(link, run);
	if (old == &kheap_no_run)
		zones->current_runs++;
	else
		file(arena, old, true);
}

static struct zones_run *first_listed(struct zones_class *class)
{
	return list_first_entry_or_null(&class->runs, struct zones_run, in_list);
}

/* Destroy some of the empty runs that the classes and this CPU keep. Returns how many. */
unsigned int kheap_drop_empty_runs(struct kheap_arena *arena)
{
	struct zones *zones = kheap_state(arena);
	struct zones_run **link = current_run(arena, this_cpu(arena), 0), *run;
	unsigned int dropped = 0;

	for (int class = ZONES_CLASSES - 1; class >= 0 && dropped < RUNS_AT_ONCE; class--) {
		if (!zones->classes[class].slots)
			continue;
		for (; (run = first_listed(&zones->classes[class])) && run->kept; dropped++) {
			if (dropped == RUNS_AT_ONCE)
				return dropped;
			move_listed(arena, run, false);
		}
		if (link[class] != &kheap_no_run && run_is_empty(link[class])) {
			retire(arena, &link[class]);
			dropped++;
		}
	}
	return dropped;
}

static __always_inline bool take(struct zones_run *run, struct kheap_request *request)
{
	return run_seek(run) && run_take(run, request, zones_align_mask(request));
}

/*
 * This CPU's run of @class has no slot for @request. Find a listed run that has, or else make
 * a new one, and let it take the old one's place.
 */
bool kheap_class_refill(struct kheap_arena *arena, unsigned int class,
			struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	struct zones_run *run;

	if (unlikely(zones->gathering))
		return false;
	for (int i = 0; i < LISTED_TRIES && (run = first_listed(&zones->classes[class])); i++) {
		unlist(zones, run);
		if (take(run, request)) {
			make_current(arena, run);
			return true;
		}
		file(arena, run, true);
	}
	run = kheap_class_grow(arena, class, request);
	if (!run)
		return false;
	make_current(arena, run);
	return take(run, request);
}

/* Serve @request from this CPU's run of @class, by the same steps as lockless.c takes. */
bool kheap_class_take(struct kheap_arena *arena, unsigned int class, struct kheap_request *request)
{
	struct zones_run *run = *current_run(arena, this_cpu(arena), class);

	return run_take(run, request, zones_align_mask(request)) || take(run, request);
}

/* A slot was taken from @run, which need not be this CPU's. A list holds no full run. */
static void unlist_if_full(struct kheap_arena *arena, struct zones_run *run)
{
	if (run->place == RUN_LISTED(run) && run_is_full(run))
		move_listed(arena, run, false);
}

/* Give @request that very slot, if it is free. The run may be anywhere. */
bool kheap_class_take_slot(struct kheap_arena *arena, struct zones_run *run, unsigned int slot,
			   struct kheap_request *request)
{
	if (!kheap_run_take_slot(run, slot, request))
		return false;
	unlist_if_full(arena, run);
	return true;
}

/*
 * Take every CPU's runs away, and destroy every empty run. The caller has raised
 * zones->gathering, so neither kind comes back while this lets interrupts in.
 */
void kheap_zones_gather(struct kheap_arena *arena)
{
	struct zones *zones = kheap_state(arena);
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (!zones->current_runs)
			break;
		for (unsigned int class = 0; class < ZONES_CLASSES; class++) {
			if (*current_run(arena, cpu, class) == &kheap_no_run)
				continue;
			retire(arena, current_run(arena, cpu, class));
			kheap_pause(arena);
		}
		kheap_pause(arena);
	}
	while (kheap_drop_empty_runs(arena))
		kheap_pause(arena);
}

/* After kheap_zones_gather(): serve @request from any slot of @class that can hold it. */
bool kheap_class_search(struct kheap_arena *arena, unsigned int class,
			struct kheap_request *request, const struct kheap_constraints *where)
{
	struct zones *zones = kheap_state(arena);
	struct list_head *runs = &zones->classes[class].runs;
	/* It keeps the place in the list during a pause. To others it is a run with no slots. */
	struct zones_run bookmark = {}, *run;

	list_for_each_entry(run, runs, in_list) {
		if (where ? kheap_run_search_constrained(arena, run, request, where) :
			    kheap_run_search(arena, run, request)) {
			unlist_if_full(arena, run);
			return true;
		}
		list_add(&bookmark.in_list, &run->in_list);
		kheap_pause(arena);
		run = list_prev_entry(&bookmark, in_list);
		list_del(&bookmark.in_list);
	}
	return false;
}
