// SPDX-License-Identifier: GPL-2.0
/*
 * Zones: segregated storage for common sizes, over a tlsf for everything else.
 *
 *   [ run of 16s ][   large block   ][ run of 48s ][ hole ][ run of 16s ][ top
 *
 * A size that is asked for often has a class, and takes a slot in one of that
 * class's runs, with no search, split or merge. A class's runs start short and
 * lengthen as it grows. An empty run goes back to the fit, except for two in each
 * class, which go before the heap would reach further than it has. Rare, huge and
 * aligned requests, and those for which no run fits, go to the fit itself.
 *
 * Runs belong to caches, so that the heap can give each CPU its own: see
 * zones_run.h. This file works on one cache at a time, under the heap's lock.
 * Every operation takes constant time, but for the rare doubling of a table.
 */
#include <linux/sizes.h>

#include "policy/core/arena.h"
#include "zones.h"

/* The map's directory grows with the arena. */
#define GRANULES_MAX BIT_ULL(28)
/* Runs mould themselves to holes, so coarse bins place as well as fine ones. */
#define STEP_BITS 2
/* The largest slot, in granules and in bytes. A run must stay below 2^31 bytes. */
#define SLOT_GRANULES_MAX 1024
#define SLOT_BYTES_MAX SZ_1M

static noinline struct zones_cache *make_shared_cache(struct kheap_arena *arena)
{
	struct zones *zones = kheap_state(arena);

	zones->shared = kheap_bookkeeping_alloc(arena, sizeof(*zones->shared));
	if (zones->shared)
		kheap_zones_cache_init(arena, zones->shared);
	return zones->shared;
}

static int alloc_from_fit(struct kheap_arena *arena, struct zones_cache *cache,
			  struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	u64 size = kheap_round(arena, request->size);
	struct fit_extent *hole = zones_find_hole(arena, cache, size, request->align);
	int err = hole ? kheap_tlsf_place(&zones->large.fit, hole, size, request) : -ENOSPC;

	if (!err)
		zones_reach(zones, request->offset + size);
	return err;
}

static noinline int alloc_slot(struct kheap_arena *arena, struct zones_cache *cache,
			       struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	int err;

	cache = cache ?: zones->shared ?: make_shared_cache(arena);
	if (unlikely(!cache))
		return -ENOMEM;
	if (unlikely(cache->pending))
		kheap_zones_collect(arena, cache);

	do {
		if (cache_take_slot(cache, request) || kheap_zones_take_second(cache, request))
			return 0;
		if (request->size < SMALL_CLASSES * arena->granule &&
		    kheap_zones_borrow_slot(arena, cache, request))
			return 0;
	} while (kheap_zones_deserves_run(arena, cache, request->size) &&
		 !kheap_zones_add_run(arena, cache, cache_class(cache, request->size)));

	err = alloc_from_fit(arena, cache, request);
	if (err && (kheap_zones_take_any_slot(cache, request) ||
		    kheap_zones_take_any_slot(zones->shared, request)))
		return 0;
	return err;
}

int kheap_zones_alloc(struct kheap_arena *arena, struct zones_cache *cache,
		      struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);

	if (request->size > zones->slot_max || request->align)
		return alloc_from_fit(arena, cache, request);
	return alloc_slot(arena, cache, request);
}

static int zones_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);

	if (zones->shared && !request->align && cache_take_slot(zones->shared, request))
		return 0;
	return kheap_zones_alloc(arena, NULL, request);
}

static __always_inline int free_slot(struct kheap_arena *arena, struct zones_cache *cache,
				     struct zones_run *run, unsigned long slot)
{
	struct zones *zones = kheap_state(arena);

	if (run->owner != zones->shared && run->owner != cache && !zones->owners_away)
		return kheap_zones_leave_pending(run, slot);
	if (cache_put_slot(run->owner, run, slot))
		kheap_zones_release_run(arena, run);
	return 0;
}

static noinline int free_noted(struct kheap_arena *arena, struct zones_cache *cache,
			       struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	struct zones_run *run = zones_map_find(&zones->map, request->offset);
	unsigned long slot;

	if (!run_slot_at(run, request->offset, &slot) || !kheap_zones_find_noted(zones, request))
		return -ENOENT;
	kheap_zones_set_size(arena, run, slot, run->slot_size);
	return free_slot(arena, cache, run, slot);
}

/* A large block, a slot that has a note, or nothing. */
static noinline int free_other(struct kheap_arena *arena, struct zones_cache *cache,
			       struct kheap_request *request)
{
	return kheap_tlsf_free(arena, request) ? free_noted(arena, cache, request) : 0;
}

static __always_inline int free_as(struct kheap_arena *arena, struct zones_cache *cache,
				   struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	struct zones_run *run = zones_map_find(&zones->map, request->offset);
	unsigned long slot;

	if (!run_find(run, request, &slot))
		return free_other(arena, cache, request);
	return free_slot(arena, cache, run, slot);
}

/* Returns 0, ZONES_LEFT_PENDING or -ENOENT. */
int kheap_zones_free(struct kheap_arena *arena, struct zones_cache *cache,
		     struct kheap_request *request)
{
	return free_as(arena, cache, request);
}

/* Only a heap with no caches of its own comes this way, so nothing is left pending. */
static int zones_free(struct kheap_arena *arena, struct kheap_request *request)
{
	return free_as(arena, NULL, request);
}

static int zones_find(struct kheap_arena *arena, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	unsigned long slot;

	if (run_find(zones_map_find(&zones->map, request->offset), request, &slot) ||
	    kheap_zones_find_noted(zones, request))
		return 0;
	return kheap_fit_find(arena, request);
}

static int zones_resize(struct kheap_arena *arena, struct kheap_request *request)
{
	struct zones *zones = kheap_state(arena);
	struct zones_run *run = zones_map_find(&zones->map, request->offset);
	unsigned long slot;

	if (!run_slot_at(run, request->offset, &slot))
		return kheap_fit_resize(arena, request);
	if (request->size > run->slot_size)
		return -ENOSPC;
	request->granted = run->slot_size;
	return kheap_zones_set_size(arena, run, slot, request->size);
}

static void zones_trim(struct kheap_arena *arena)
{
	struct zones *zones = kheap_state(arena);

	kheap_zones_trim(arena, zones->shared);
}

static struct kheap_extent extent_of(struct zones *zones, const struct zones_run *run,
				     unsigned int slot)
{
	struct kheap_request block = { .offset = run_slot_offset(run, slot) };
	unsigned long found;
	bool live = run_find(run, &block, &found) || kheap_zones_find_noted(zones, &block);

	return (struct kheap_extent){ block.offset, run->slot_size, block.size,
				      live ? KHEAP_EXTENT_BLOCK : KHEAP_EXTENT_SLOT };
}

static bool show(struct fit *fit, const struct fit_extent *block, u64 from, kheap_visit_t visit,
		 void *context)
{
	struct zones *zones = kheap_state(fit_arena(fit));

	if (block->kind != FIT_PRIVATE)
		return kheap_fit_show(fit, block, from, visit, context);
	for (unsigned int slot = 0; slot < run_of(block)->slots; slot++) {
		struct kheap_extent extent = extent_of(zones, run_of(block), slot);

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
	struct fit_extent *edge = &zones->large.fit.edge;
	int err = kheap_fit_check(arena, why);

	for (struct fit_extent *block = edge->above; block != edge && !err; block = block->above) {
		if (block->kind == FIT_PRIVATE)
			err = kheap_zones_check_run(arena, run_of(block), why);
		kheap_yield(arena);
	}
	return err ?: kheap_zones_cache_check(zones->shared, why);
}

static int zones_init(struct kheap_arena *arena, struct kheap_why *why)
{
	struct zones *zones = kheap_state(arena);

	if (arena->size >> arena->granule_shift > GRANULES_MAX)
		return kheap_refuse(why, -E2BIG,
				    "zones takes at most 2^28 granules: set a larger granule=");
	zones->slot_max = min_t(u64, SLOT_GRANULES_MAX * arena->granule,
				round_down(SLOT_BYTES_MAX, arena->granule));
	zones->large.fit.put_embedded = kheap_zones_put_record;
	return kheap_zones_map_init(arena, &zones->map) ?:
	       kheap_bins_init(arena, &kheap_tlsf_index, STEP_BITS);
}

static void zones_destroy(struct kheap_arena *arena)
{
	struct zones *zones = kheap_state(arena);

	if (zones->shared)
		kheap_zones_cache_destroy(arena, zones->shared);
	kheap_bookkeeping_free(arena, zones->shared, sizeof(*zones->shared));
	kheap_fit_lookup_destroy(arena, &zones->notes);
	kheap_zones_map_destroy(arena, &zones->map);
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
	.walk = zones_walk,
	.check = zones_check,
	.resize = zones_resize,
	.reserve = kheap_fit_reserve,
	.holes = kheap_fit_holes,
	.trim = zones_trim,
};
