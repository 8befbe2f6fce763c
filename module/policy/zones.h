/* SPDX-License-Identifier: GPL-2.0 */
/* What heap/cpu_cache.c needs to give each CPU a cache of its own. */
#ifndef _KHEAP_ZONES_H
#define _KHEAP_ZONES_H

#include "bins.h"
#include "zones_map.h"

/* A free succeeded, and the slot waits for its owner to collect it. */
#define ZONES_LEFT_PENDING 1

struct zones {
	/* First, so that tlsf's operations work on this state. */
	struct fit_bins large;
	/* For callers that have no other. Whoever holds the heap's lock owns it. */
	struct zones_cache shared;
	/* Frees that raced with the owner's free of the same slot, and so counted twice. */
	struct zones_frees raced;
	/* For now, whoever holds the lock owns every cache. */
	bool owners_away;
	/* For the runs' tables of sizes. */
	struct kheap_pool sizes[ZONES_RECORDS];
	/* The largest small size, in bytes. */
	u64 small_max;
	struct zones_map map;
};

/* All of these need the heap's lock, and the caller acts as the owner of @cache. */
void kheap_zones_cache_init(struct zones_cache *cache);
void kheap_zones_cache_destroy(struct kheap_arena *arena, struct zones_cache *cache);
int kheap_zones_cache_check(struct kheap_arena *arena, struct zones_cache *cache,
			    struct kheap_why *why);
int kheap_zones_alloc(struct kheap_arena *arena, struct zones_cache *cache,
		      struct kheap_request *request);
int kheap_zones_free(struct kheap_arena *arena, struct zones_cache *cache,
		     struct kheap_request *request);
bool kheap_zones_collect(struct kheap_arena *arena, struct zones_cache *cache);
void kheap_zones_trim(struct kheap_arena *arena, struct zones_cache *cache);

int kheap_zones_add_run(struct kheap_arena *arena, struct zones_cache *cache, unsigned int class);
void kheap_zones_release_run(struct kheap_arena *arena, struct zones_run *run);
void kheap_zones_sizes_init(struct zones *zones);
int kheap_zones_add_sizes(struct kheap_arena *arena, struct zones_run *run);
int kheap_zones_check_run(struct kheap_arena *arena, const struct zones_run *run,
			  struct kheap_why *why);

static __always_inline bool zones_is_small(const struct zones *zones,
					   const struct kheap_request *request)
{
	return request->size - 1 < zones->small_max && !request->align;
}

static __always_inline unsigned long zones_class(const struct zones *zones, u64 size)
{
	return ((size - 1) << POST_SHIFT) >> zones->map.post_shift;
}

#endif /* _KHEAP_ZONES_H */
