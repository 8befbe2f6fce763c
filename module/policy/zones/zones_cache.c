// SPDX-License-Identifier: GPL-2.0
/* A cache of runs: which sizes get one, when empty ones go, and slots that others freed. */
#include <linux/atomic.h>

#include "zones.h"

/* A size gets a run at this request. Until then, records of their own cost its blocks less. */
#define HOT			4
/* From this many granules, a slot that is kept empty costs much, so a size must do more. */
#define BULKY			256
#define HOT_IF_BULKY		24
/* The pending runs that one collection takes, which bounds the time under the lock. */
#define COLLECT_RUNS		8
/* The runs of each class that are tried before a request is refused. */
#define LAST_RESORT_RUNS	8
/* A lent slot wastes less than this. */
#define LENT_SLACK		32
/* A pending tag's slack serves only to mend the statistics after a double free that raced. */
#define PENDING_SLACK_MAX	(TAG_LINK - TAG_PENDING - 1)

void kheap_zones_cache_init(const struct kheap_arena *arena, struct zones_cache *cache)
{
	for (unsigned int class = 0; class < ZONES_CLASSES; class++)
		INIT_LIST_HEAD(&cache->runs[class]);
	cache->slack_limit = min_t(u64, arena->granule, TAG_NOTED);
	cache->granule_shift = arena->granule_shift;
	kheap_zones_records_init(cache);
}

void kheap_zones_cache_destroy(struct kheap_arena *arena, struct zones_cache *cache)
{
	for (unsigned int i = 0; i < ZONES_RECORDS; i++)
		kheap_pool_destroy(arena, &cache->records[i]);
}

/* Only a class's last two runs can be empty: see may_stay_empty(). */
static void trim_class(struct kheap_arena *arena, struct zones_cache *cache, unsigned int class)
{
	struct zones_run *run, *next;
	unsigned int seen = 0;

	list_for_each_entry_safe_reverse(run, next, &cache->runs[class], in_class) {
		if (!run->used)
			kheap_zones_release_run(arena, run);
		if (++seen == 2)
			break;
	}
}

/* Give back the empty runs. */
void kheap_zones_trim(struct kheap_arena *arena, struct zones_cache *cache)
{
	for (; cache && cache->kept; cache->kept &= cache->kept - 1)
		trim_class(arena, cache, __ffs64(cache->kept));
}

/* Whether a class has two or more runs with free slots. */
static bool is_crowded(const struct list_head *runs)
{
	return runs->next != runs->prev;
}

/* Whether it has more than kheap_zones_take_second() looks at. */
static bool has_third(const struct list_head *runs)
{
	return is_crowded(runs) && runs->next->next != runs->prev;
}

/* Note a request that found no slot. Returns whether its class should now get a run. */
bool kheap_zones_deserves_run(struct kheap_arena *arena, struct zones_cache *cache, u64 size)
{
	u64 slot_size = kheap_round(arena, size), granules = slot_size >> arena->granule_shift;
	unsigned int number = cache_class(cache, size);
	struct zones_class *class = &cache->classes[number];
	struct list_head *runs = &cache->runs[number];

	if (slot_size - size >= cache->slack_limit)
		return false;
	if (class->granules != granules) {
		class->heat = class->rival == granules ? class->heat + 1 : 1;
		class->rival = granules;
		if (class->heat < (granules < BULKY ? HOT : HOT_IF_BULKY))
			return false;
		trim_class(arena, cache, number);
		class->heat = 0;
		if (is_crowded(runs))
			return false;
		class->granules = granules;
		class->slots = 0;
	}
	class->heat = 0;
	/* Runs of an old size must not hide those of this one for good. */
	if (has_third(runs)) {
		trim_class(arena, cache, number);
		list_rotate_left(runs);
	}
	return true;
}

/* A class that changed size may have a run of the old one in front of one of the new. */
bool kheap_zones_take_second(struct zones_cache *cache, struct kheap_request *request)
{
	struct list_head *runs = &cache->runs[cache_class(cache, request->size)];
	struct zones_run *second = first_run(runs->next);

	if (!is_crowded(runs) || second->slot_size - request->size >= cache->slack_limit)
		return false;
	list_move(&second->in_class, runs);
	return run_take_slot(second, request, cache->slack_limit);
}

/* Sooner than grow the heap for a new run, use a slightly larger class that has runs to spare. */
bool kheap_zones_borrow_slot(struct kheap_arena *arena, struct zones_cache *cache,
			     struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	struct fit_extent *top = fit_top(&zones->large.fit);
	u64 shortest_run = arena->granule << POST_SHIFT;
	unsigned int class = cache_class(cache, request->size);

	if ((top && top->offset + shortest_run <= zones->frontier) ||
	    (shortest_run <= arena->size &&
	     bins_next(&zones->large, bin_for(&zones->large, shortest_run)) != BIN_NONE))
		return false;
	for (unsigned int larger = class + 1; larger < SMALL_CLASSES && larger <= 2 * class + 1;
	     larger++) {
		struct list_head *runs = &cache->runs[larger];

		if (is_crowded(runs) && run_take_slot(first_run(runs), request, LENT_SLACK))
			return true;
	}
	return false;
}

/* The fit has no room, so any slot that can say its slack will do. */
bool kheap_zones_take_any_slot(struct zones_cache *cache, struct kheap_request *request)
{
	for (unsigned int class = 0; cache && class < ZONES_CLASSES; class++) {
		unsigned int tries = LAST_RESORT_RUNS;
		struct zones_run *run;

		list_for_each_entry(run, &cache->runs[class], in_class) {
			if (run_take_slot(run, request, TAG_NOTED))
				return true;
			if (!--tries)
				break;
		}
	}
	return false;
}

/* Empty runs are kept for speed, but never at the price of space that was not used before. */
void kheap_zones_before_growing(struct kheap_arena *arena, struct zones_cache *cache)
{
	struct zones *zones = kheap_state(arena);

	if (cache && cache->pending)
		kheap_zones_collect(arena, cache);
	kheap_zones_trim(arena, cache);
	kheap_zones_trim(arena, zones->shared);
}

static void count_free(struct zones_frees *frees, int count, const struct zones_run *run, u8 slack)
{
	frees->count += count;
	frees->requested += count * (s64)(run->slot_size - slack);
	frees->granted += count * (s64)run->slot_size;
}

/* Pending runs are linked by position, which is shorter than a pointer, and never 0. */
static u32 link_to(const struct zones_run *run)
{
	return (run->block.offset >> run->owner->granule_shift) + 1;
}

/* The last is linked to itself. */
static struct zones_run *next_pending(struct zones *zones, const struct zones_run *run)
{
	u64 offset = (u64)(run->next_pending - 1) << run->owner->granule_shift;

	return offset == run->block.offset ? NULL : zones_map_find(&zones->map, offset);
}

/* Free a slot of a run that its owner may be using at this moment. */
int kheap_zones_leave_pending(struct zones_run *run, unsigned long slot)
{
	struct zones_cache *owner = run->owner;
	u8 tag = READ_ONCE(run->tag[slot]), slack = min_t(u8, tag, PENDING_SLACK_MAX);

	if (tag >= TAG_PENDING || cmpxchg(&run->tag[slot], tag, TAG_PENDING + slack) != tag)
		return -ENOENT;
	count_free(&owner->uncollected, 1, run, slack);
	if (!run->next_pending) {
		run->next_pending = link_to(owner->pending ?: run);
		owner->pending = run;
	}
	return ZONES_LEFT_PENDING;
}

static void collect_run(struct kheap_arena *arena, struct zones_cache *cache, struct zones_run *run)
{
	for (unsigned int slot = 0; slot < run->slots; slot++) {
		u8 slack = run->tag[slot] - TAG_PENDING;

		if (slack > PENDING_SLACK_MAX)
			continue;
		count_free(&cache->uncollected, -1, run, slack);
		cache_put_slot(cache, run, slot);
	}
	if (!run->used)
		kheap_zones_release_run(arena, run);
}

/* Take back some of the slots that others freed. Returns whether more are left. */
bool kheap_zones_collect(struct kheap_arena *arena, struct zones_cache *cache)
{
	struct zones *zones = kheap_state(arena);

	for (unsigned int i = 0; i < COLLECT_RUNS && cache->pending; i++) {
		struct zones_run *run = cache->pending;

		cache->pending = next_pending(zones, run);
		run->next_pending = 0;
		collect_run(arena, cache, run);
	}
	if (cache->pending)
		return true;
	/* A mark that never turned up was overwritten by the owner's free of that slot. */
	zones->raced.count += cache->uncollected.count;
	zones->raced.requested += cache->uncollected.requested;
	zones->raced.granted += cache->uncollected.granted;
	cache->uncollected = (struct zones_frees){};
	return false;
}

int kheap_zones_cache_check(struct zones_cache *cache, struct kheap_why *why)
{
	struct zones_run *run;

	for (unsigned int class = 0; cache && class < ZONES_CLASSES; class++) {
		list_for_each_entry(run, &cache->runs[class], in_class) {
			bool kept = may_stay_empty(cache, run) && (cache->kept & BIT_ULL(class));

			if (run->owner != cache || run->free_head == TAG_END || run->class != class)
				return kheap_broken(why, "the run at %llu is on the wrong list",
						    run->block.offset);
			if (!run->used && !kept && !run->next_pending)
				return kheap_broken(why,
						    "the empty run at %llu would never go back",
						    run->block.offset);
		}
	}
	return 0;
}
