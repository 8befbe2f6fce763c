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
 *      it is empty               the list has no run
 */
#include "policy/core/arena.h"
#include "zones.h"

/* The listed runs that a request tries before it turns to a new run. */
#define LISTED_TRIES 3
/* The runs that may be searched or destroyed without letting interrupts in. */
#define RUNS_AT_ONCE 5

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
 * Put @run, which is on no list, where it belongs. A class keeps an empty run if it has no
 * other to offer, which saves it from making and destroying one over and over.
 */
static void file(struct kheap_arena *arena, struct zones_run *run, bool may_keep)
{
	struct zones *zones = kheap_state(arena);
	struct list_head *runs = &zones->classes[run_class(arena, run)].runs;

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

/* Take @run away from its list and from its CPU, and file it afresh. */
static void move(struct kheap_arena *arena, struct zones_run *run, bool may_keep)
{
	if (run->place == RUN_CURRENT)
		WRITE_ONCE(*current_run(arena, run->cpu, run_class(arena, run)), &kheap_no_run);
	if (run->place != RUN_FULL)
		list_del(&run->in_list);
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
	struct zones_run **link = current_run(arena, this_cpu(arena), run_class(arena, run));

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

/* Destroy @run, which may be NULL or no run, if it is empty. Returns 1 if it was. */
static unsigned int drop_if_empty(struct kheap_arena *arena, struct zones_run *run)
{
	if (!run || !run->slots || !run_is_empty(run))
		return 0;
	move(arena, run, false);
	return 1;
}

/* Destroy some of the empty runs that the classes and this CPU keep. Returns how many. */
unsigned int kheap_drop_empty_runs(struct kheap_arena *arena)
{
	struct zones *zones = kheap_state(arena);
	unsigned int dropped = 0;

	for (int class = ZONES_CLASSES - 1; class >= 0 && dropped < RUNS_AT_ONCE; class--) {
		if (!zones->classes[class].slots)
			continue;
		dropped += drop_if_empty(arena, first_listed(&zones->classes[class]));
		dropped += drop_if_empty(arena, *current_run(arena, this_cpu(arena), class));
	}
	return dropped;
}

static __always_inline bool take(struct kheap_arena *arena, struct zones_run *run,
				 struct kheap_request *request)
{
	return run_seek(run) && run_take(arena, run, request, zones_align_mask(request));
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
		list_del(&run->in_list);
		if (take(arena, run, request)) {
			make_current(arena, run);
			return true;
		}
		file(arena, run, true);
	}
	run = kheap_class_grow(arena, class, request);
	if (!run)
		return false;
	make_current(arena, run);
	return take(arena, run, request);
}

/* Serve @request from this CPU's run of @class, by the same steps as lockless.c takes. */
bool kheap_class_take(struct kheap_arena *arena, unsigned int class, struct kheap_request *request)
{
	struct zones_run *run = *current_run(arena, this_cpu(arena), class);

	return run_take(arena, run, request, zones_align_mask(request)) ||
	       take(arena, run, request);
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
	unsigned int tried = 0;

	list_for_each_entry(run, runs, in_list) {
		if (where ? kheap_run_search_constrained(arena, run, request, where) :
			    kheap_run_search(arena, run, request)) {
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
