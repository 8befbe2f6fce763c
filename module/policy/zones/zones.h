/* SPDX-License-Identifier: GPL-2.0 */
/* The state of zones, and what heap/cpu_cache.c needs to give each CPU a cache of its own. */
#ifndef _KHEAP_ZONES_H
#define _KHEAP_ZONES_H

#include "policy/fit/tlsf.h"
#include "zones_map.h"

/* A free succeeded, and the slot waits for its owner to collect it. */
#define ZONES_LEFT_PENDING 1

struct zones {
	/* First, so that tlsf's operations work on this state. */
	struct fit_bins large;
	/* The largest size that may have a run. */
	u64 slot_max;
	/* The highest end of any run or large block so far. */
	u64 frontier;
	/* Frees that raced with the owner's free of the same slot, and so counted twice. */
	struct zones_frees raced;
	/* For now, whoever holds the lock owns every cache. */
	bool owners_away;
	/* For callers that have no other, made at the first. Whoever holds the lock owns it. */
	struct zones_cache *shared;
	/* Made at the first note. */
	struct fit_lookup notes;
	struct zones_map map;
};

/* All of these need the heap's lock, and the caller acts as the owner of @cache. */

/* zones.c. With no @cache, the shared one is used. */
int kheap_zones_alloc(struct kheap_arena *arena, struct zones_cache *cache,
		      struct kheap_request *request);
int kheap_zones_free(struct kheap_arena *arena, struct zones_cache *cache,
		     struct kheap_request *request);

/* zones_cache.c */
void kheap_zones_cache_init(const struct kheap_arena *arena, struct zones_cache *cache);
void kheap_zones_cache_destroy(struct kheap_arena *arena, struct zones_cache *cache);
int kheap_zones_cache_check(struct zones_cache *cache, struct kheap_why *why);
bool kheap_zones_take_second(struct zones_cache *cache, struct kheap_request *request);
bool kheap_zones_deserves_run(struct kheap_arena *arena, struct zones_cache *cache, u64 size);
bool kheap_zones_borrow_slot(struct kheap_arena *arena, struct zones_cache *cache,
			     struct kheap_request *request);
bool kheap_zones_take_any_slot(struct zones_cache *cache, struct kheap_request *request);
void kheap_zones_before_growing(struct kheap_arena *arena, struct zones_cache *cache);
int kheap_zones_leave_pending(struct zones_run *run, unsigned long slot);
bool kheap_zones_collect(struct kheap_arena *arena, struct zones_cache *cache);
void kheap_zones_trim(struct kheap_arena *arena, struct zones_cache *cache);

/* zones_note.c */
int kheap_zones_set_size(struct kheap_arena *arena, struct zones_run *run, unsigned long slot,
			 u64 size);
bool kheap_zones_find_noted(struct zones *zones, struct kheap_request *request);

/* zones_run.c */
void kheap_zones_records_init(struct zones_cache *cache);
void kheap_zones_put_record(struct fit_extent *block);
int kheap_zones_add_run(struct kheap_arena *arena, struct zones_cache *cache, unsigned int number);
void kheap_zones_release_run(struct kheap_arena *arena, struct zones_run *run);
int kheap_zones_check_run(struct kheap_arena *arena, const struct zones_run *run,
			  struct kheap_why *why);

/* The frontier may share a cache line with the map, which every CPU reads: write it seldom. */
static __always_inline void zones_reach(struct zones *zones, u64 end)
{
	if (unlikely(end > zones->frontier))
		zones->frontier = end;
}

/* Search the fit; and, if that would pass the frontier, again with the empty runs given back. */
static __always_inline struct fit_extent *zones_find_hole(struct kheap_arena *arena,
							  struct zones_cache *cache, u64 size,
							  u64 align)
{
	struct zones *zones = kheap_state(arena);
	struct fit_extent *hole = kheap_tlsf_search(&zones->large.fit, size, align);

	if (likely(hole && hole->offset + size <= zones->frontier))
		return hole;
	kheap_zones_before_growing(arena, cache);
	return kheap_tlsf_search(&zones->large.fit, size, align);
}

#endif /* _KHEAP_ZONES_H */
