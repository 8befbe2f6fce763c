// SPDX-License-Identifier: GPL-2.0
/*
 * Zones: segregated storage for small blocks, over a tlsf for everything else.
 *
 *   [ run of 16s ][   large block   ][ run of 48s ][ hole ][ run of 16s ][ top
 *
 * Each small size has a class, and takes a slot in one of that class's runs, with
 * no search, split or merge. A class's runs start short and lengthen as it grows.
 * An empty run goes back to the fit, except for one in each class, which goes when
 * space runs out. Where no run fits, a small block comes from the fit itself.
 *
 * Runs belong to caches, so that the heap can give each CPU its own: see
 * zones_run.h. This file works on one cache at a time, under the heap's lock.
 * Every operation takes constant time.
 */
#include <linux/atomic.h>
#include <linux/sizes.h>

#include "arena.h"
#include "tlsf.h"
#include "zones.h"

/* The map's directory grows with the arena. */
#define GRANULES_MAX	BIT_ULL(28)
/* With a larger granule a run's length could overflow, and no size is small anyway. */
#define RUN_GRANULE_MAX	SZ_64K
/* The pending runs that one collection takes, which bounds the time under the lock. */
#define COLLECT_RUNS	8

static void count_free(struct zones_frees *frees, int count, s64 requested, s64 granted)
{
	frees->count += count;
	frees->requested += count * requested;
	frees->granted += count * granted;
}

static void collect_run(struct kheap_arena *arena, struct zones_cache *cache, struct zones_run *run)
{
	for (unsigned int slot = 0; slot < run->slots; slot++) {
		u32 tag = run->tag[slot] - TAG_PENDING;

		if (tag >= TAG_PENDING)
			continue;
		count_free(&cache->uncollected, -1, run_size(run, slot, tag), run->slot_size);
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

		cache->pending = run->next_pending == run ? NULL : run->next_pending;
		run->next_pending = NULL;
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

/* Give back the empty runs. */
void kheap_zones_trim(struct kheap_arena *arena, struct zones_cache *cache)
{
	for (unsigned int class = 0; class < ZONES_CLASSES; class++) {
		struct zones_run *run;

		run = list_last_entry(&cache->runs[class], struct zones_run, in_class);
		if (!list_empty(&cache->runs[class]) && !run->used)
			kheap_zones_release_run(arena, run);
	}
}

static int alloc_small(struct kheap_arena *arena, struct zones_cache *cache,
		       struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	unsigned long class = zones_class(zones, request->size);

	if (cache->pending)
		kheap_zones_collect(arena, cache);
	while (!cache_take_slot(cache, class, request)) {
		if (kheap_zones_add_run(arena, cache, class))
			return cache_take_slot(&zones->shared, class, request) ?
			       0 : kheap_tlsf_alloc(arena, request);
	}
	return 0;
}

static noinline int alloc_after_trim(struct kheap_arena *arena, struct zones_cache *cache,
				     struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);

	kheap_zones_collect(arena, cache);
	kheap_zones_trim(arena, cache);
	kheap_zones_trim(arena, &zones->shared);
	return kheap_tlsf_alloc(arena, request);
}

int kheap_zones_alloc(struct kheap_arena *arena, struct zones_cache *cache,
		      struct kheap_request *request)
{
	int err = zones_is_small(kheap_state(arena), request) ?
		  alloc_small(arena, cache, request) : kheap_tlsf_alloc(arena, request);

	return unlikely(err == -ENOSPC) ? alloc_after_trim(arena, cache, request) : err;
}

static int zones_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);

	if (zones_is_small(zones, request) &&
	    cache_take_slot(&zones->shared, zones_class(zones, request->size), request))
		return 0;
	return kheap_zones_alloc(arena, &zones->shared, request);
}

/* Free a slot of a run that its owner may be using at this moment. */
static noinline int leave_for_owner(struct zones_run *run, unsigned int slot,
				    const struct kheap_request *request)
{
	struct zones_cache *owner = run->owner;
	u8 tag = READ_ONCE(run->tag[slot]);

	if (tag >= TAG_PENDING || cmpxchg(&run->tag[slot], tag, tag + TAG_PENDING) != tag)
		return -ENOENT;
	count_free(&owner->uncollected, 1, request->size, request->granted);
	if (!run->next_pending) {
		run->next_pending = owner->pending ?: run;
		owner->pending = run;
	}
	return ZONES_LEFT_PENDING;
}

/* Returns 0, ZONES_LEFT_PENDING or -ENOENT. */
int kheap_zones_free(struct kheap_arena *arena, struct zones_cache *cache,
		     struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	struct zones_run *run = zones_map_find(&zones->map, request->offset);
	unsigned int slot;

	if (!run_find(run, request, &slot))
		return kheap_tlsf_free(arena, request);
	if (run->owner != cache && run->owner != &zones->shared && !zones->owners_away)
		return leave_for_owner(run, slot, request);
	if (cache_put_slot(run->owner, run, slot))
		kheap_zones_release_run(arena, run);
	return 0;
}

static int zones_free(struct kheap_arena *arena, struct kheap_request *request)
{
	return min(kheap_zones_free(arena, NULL, request), 0);
}

static int zones_find(struct kheap_arena *arena, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	unsigned int slot;

	if (run_find(zones_map_find(&zones->map, request->offset), request, &slot))
		return 0;
	return kheap_fit_find(arena, request);
}

static int zones_resize(struct kheap_arena *arena, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	struct zones_run *run = zones_map_find(&zones->map, request->offset);
	unsigned int slot;

	if (!run_slot_at(run, request->offset, &slot))
		return kheap_fit_resize(arena, request);
	if (request->size > run->slot_size)
		return -ENOSPC;
	if (run->slot_size - request->size >= TAG_SIZE_APART && kheap_zones_add_sizes(arena, run))
		return -ENOMEM;
	run_set_size(run, slot, request->size);
	request->granted = run->slot_size;
	return 0;
}

static void zones_trim(struct kheap_arena *arena)
{
	struct zones *zones = kheap_state(arena);

	kheap_zones_trim(arena, &zones->shared);
}

static bool show(const struct fit_block *block, u64 from, kheap_visit_t visit, void *context)
{
	if (block->kind != FIT_RUN)
		return kheap_fit_show(block, from, visit, context);

	for (unsigned int slot = 0; slot < block->run->slots; slot++) {
		const struct zones_run *run = block->run;
		u32 tag = READ_ONCE(run->tag[slot]);
		struct kheap_extent extent = {
			.offset = run_slot_offset(run, slot),
			.size = run->slot_size,
			.requested = tag < TAG_PENDING ? data_race(run_size(run, slot, tag)) : 0,
			.kind = tag < TAG_PENDING ? KHEAP_EXTENT_BLOCK : KHEAP_EXTENT_SLOT,
		};

		if (extent.offset >= from && !visit(&extent, context))
			return false;
	}
	return true;
}

static int zones_walk(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context)
{
	return kheap_fit_walk_with(kheap_state(arena), show, from, visit, context);
}

static int zones_check(struct kheap_arena *arena, struct kheap_why *why)
{
	struct zones *zones = kheap_state(arena);
	struct fit_block *edge = &zones->large.fit.edge;
	int err = kheap_fit_check(arena, why);

	for (struct fit_block *block = edge->above; block != edge && !err; block = block->above) {
		if (block->kind == FIT_RUN)
			err = kheap_zones_check_run(arena, block->run, why);
		kheap_yield(arena);
	}
	return err ?: kheap_zones_cache_check(arena, &zones->shared, why);
}

static int zones_init(struct kheap_arena *arena, struct kheap_why *why)
{
	struct zones *zones = kheap_state(arena);

	if (arena->size >> arena->granule_shift > GRANULES_MAX)
		return kheap_refuse(why, -E2BIG, "zones takes at most 2^28 granules: set a larger granule=");
	if (arena->granule <= RUN_GRANULE_MAX)
		zones->small_max = ZONES_CLASSES * arena->granule;
	kheap_zones_cache_init(&zones->shared);
	kheap_zones_sizes_init(zones);
	return kheap_zones_map_init(arena, &zones->map) ?: kheap_tlsf_init(arena, why);
}

static void zones_destroy(struct kheap_arena *arena)
{
	struct zones *zones = kheap_state(arena);

	kheap_zones_cache_destroy(arena, &zones->shared);
	for (unsigned int i = 0; i < ZONES_RECORDS; i++)
		kheap_pool_destroy(arena, &zones->sizes[i]);
	kheap_zones_map_destroy(arena, &zones->map);
	kheap_bins_destroy(arena);
}

const struct kheap_policy kheap_zones_policy = {
	.name = "zones",
	.summary = "segregated storage: small sizes in runs of equal slots, the rest by tlsf",
	.flags = KHEAP_POLICY_GENERAL,
	.state_size = sizeof(struct zones),
	.init = zones_init,
	.destroy = zones_destroy,
	.alloc = zones_alloc,
	.find = zones_find,
	.free = zones_free,
	.walk = zones_walk,
	.check = zones_check,
	.resize = zones_resize,
	.reserve = kheap_fit_reserve,
	.holes = kheap_fit_holes,
	.trim = zones_trim,
};
