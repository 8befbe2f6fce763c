// SPDX-License-Identifier: GPL-2.0
/* A cache of runs: which sizes get one, when empty ones go, and slots that others freed. */
#include <linux/atomic.h>
#include <linux/sizes.h>

#include "tlsf.h"
#include "zones.h"

/* A size gets a run at this request. Until then, records of their own cost its blocks less. */
#define HOT			4
/* The largest slot, in granules and in bytes. A run must stay below 2^31 bytes. */
#define SLOT_GRANULES_MAX	1024
#define SLOT_BYTES_MAX		SZ_1M
/* The pending runs that one collection takes, which bounds the time under the lock. */
#define COLLECT_RUNS		8

void kheap_zones_cache_init(const struct kheap_arena *arena, struct zones_cache *cache)
{
	for (unsigned int class = 0; class < ZONES_CLASSES; class++)
		INIT_LIST_HEAD(&cache->runs[class]);
	cache->slack_limit = min_t(u64, arena->granule, TAG_PENDING);
	cache->granule_shift = arena->granule_shift;
	kheap_zones_records_init(cache);
}

void kheap_zones_cache_destroy(struct kheap_arena *arena, struct zones_cache *cache)
{
	for (unsigned int i = 0; i < ZONES_RECORDS; i++)
		kheap_pool_destroy(arena, &cache->records[i]);
}

bool kheap_zones_cache_has_runs(const struct zones_cache *cache)
{
	for (unsigned int class = 0; class < ZONES_CLASSES; class++)
		if (cache->classes[class].slots)
			return true;
	return false;
}

static void trim_class(struct kheap_arena *arena, struct zones_cache *cache, unsigned int class)
{
	struct zones_run *last = list_last_entry(&cache->runs[class], struct zones_run, in_class);

	if (!list_empty(&cache->runs[class]) && !last->used)
		kheap_zones_release_run(arena, last);
}

/* Give back the empty runs. */
void kheap_zones_trim(struct kheap_arena *arena, struct zones_cache *cache)
{
	for (; cache && cache->kept; cache->kept &= cache->kept - 1)
		trim_class(arena, cache, __ffs64(cache->kept));
}

/* Note a request that found no slot. Returns whether its class should now get a run. */
bool kheap_zones_deserves_run(struct kheap_arena *arena, struct zones_cache *cache, u64 size)
{
	u64 slot_size = kheap_round(arena, size), granules = slot_size >> arena->granule_shift;
	unsigned int number = cache_class(cache, size);
	struct zones_class *class = &cache->classes[number];

	if (granules > SLOT_GRANULES_MAX || slot_size > SLOT_BYTES_MAX ||
	    slot_size - size >= cache->slack_limit)
		return false;
	if (class->granules != granules) {
		if (class->slots)
			trim_class(arena, cache, number);
		if (class->slots)
			return false;
		class->granules = granules;
		class->heat = 0;
	}
	if (class->heat < HOT)
		class->heat++;
	return class->heat == HOT;
}

/* Sooner than grow the heap for a new run, use a slightly larger class that has runs to spare. */
bool kheap_zones_borrow_slot(struct kheap_arena *arena, struct zones_cache *cache,
			     struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	struct fit_block *top = fit_top(&zones->large.fit);
	u64 shortest_run = arena->granule << POST_SHIFT;
	unsigned int class = cache_class(cache, request->size);

	if ((top && top->offset + shortest_run <= zones->frontier) ||
	    (shortest_run <= arena->size &&
	     bins_next(&zones->large, bin_of(&zones->large, shortest_run)) != BIN_NONE))
		return false;
	for (unsigned int larger = class + 1; larger < SMALL_CLASSES && larger <= 2 * class + 1;
	     larger++) {
		struct list_head *runs = &cache->runs[larger];

		if (runs->next != runs->prev && run_take_slot(first_run(runs), request, TAG_PENDING))
			return true;
	}
	return false;
}

/* Empty runs are kept for speed, but never at the price of space that was not used before. */
struct fit_block *kheap_zones_find_hole(struct kheap_arena *arena, struct zones_cache *cache,
					u64 size, u64 align)
{
	struct zones *zones = kheap_state(arena);
	struct fit_block *hole = kheap_tlsf_find(&zones->large.fit, size, align);

	if (likely(hole && hole->offset + size <= zones->frontier))
		return hole;
	if (cache && cache->pending)
		kheap_zones_collect(arena, cache);
	kheap_zones_trim(arena, cache);
	kheap_zones_trim(arena, zones->shared);
	return kheap_tlsf_find(&zones->large.fit, size, align);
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
	u64 offset = (u64)(run->block.next_pending - 1) << run->owner->granule_shift;

	return offset == run->block.offset ? NULL : zones_map_find(&zones->map, offset);
}

/* Free a slot of a run that its owner may be using at this moment. */
int kheap_zones_leave_pending(struct zones_run *run, unsigned long slot)
{
	struct zones_cache *owner = run->owner;
	u8 tag = READ_ONCE(run->tag[slot]);

	if (tag >= TAG_PENDING || cmpxchg(&run->tag[slot], tag, tag + TAG_PENDING) != tag)
		return -ENOENT;
	count_free(&owner->uncollected, 1, run, tag);
	if (!run->block.next_pending) {
		run->block.next_pending = link_to(owner->pending ?: run);
		owner->pending = run;
	}
	return ZONES_LEFT_PENDING;
}

static void collect_run(struct kheap_arena *arena, struct zones_cache *cache, struct zones_run *run)
{
	for (unsigned int slot = 0; slot < run->slots; slot++) {
		u8 slack = run->tag[slot] - TAG_PENDING;

		if (slack >= TAG_PENDING)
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
		run->block.next_pending = 0;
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
			bool kept = list_is_last(&run->in_class, &cache->runs[class]) &&
				    (cache->kept & BIT_ULL(class));

			if (run->owner != cache || run->free_head == TAG_END ||
			    run->slot_size >> cache->granule_shift != cache->classes[class].granules)
				return kheap_broken(why, "the run at %llu is on the wrong list",
						    run->block.offset);
			if (!run->used && !kept && !run->block.next_pending)
				return kheap_broken(why, "the empty run at %llu would never go back",
						    run->block.offset);
		}
	}
	return 0;
}
