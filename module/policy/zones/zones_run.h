/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A run: one block of the fit, cut into equal slots, with a tag byte for each.
 *
 *   slots   [ used ][ free ][ used ][ free ]
 *   tags       3     link 3     0     end          free_head = link 1
 *
 * A live slot's tag is its slack: its size less the bytes asked for. The tags of
 * the free slots chain them together. So one byte gives the free list, the check
 * for a double free, and exact statistics.
 *
 * Every run has an owner: a cache. Only the owner may change the chain, and it
 * needs no lock to do so. Anyone else who frees a slot marks its tag as pending,
 * under the heap's lock, for the owner to collect.
 */
#ifndef _KHEAP_ZONES_RUN_H
#define _KHEAP_ZONES_RUN_H

#include <linux/hash.h>
#include <kheap/pool.h>

#include "policy/fit/extent.h"

/* Each of the smallest sizes has a class. Larger ones compete for the rest, by a hash. */
#define SMALL_CLASSES		32
#define HASHED_CLASS_BITS	5
#define ZONES_CLASSES		(SMALL_CLASSES + BIT(HASHED_CLASS_BITS))
/* Records come in this many lengths, to suit the number of tags. */
#define ZONES_RECORDS		3

enum {
	/* Live, but shrunk by more than a tag can say: see zones_note.c. */
	TAG_NOTED = 63,
	/* Added to the slack, or to as much of it as fits below TAG_LINK. */
	TAG_PENDING,
	/* Added to the number of the next free slot. */
	TAG_LINK = TAG_PENDING + 16,
	TAG_END = U8_MAX,
};

/*
 * This is also the fit's record of the run, and of the hole that it leaves, until that
 * merges. It never passes to another cache, so @owner can be read at any time.
 */
struct zones_run {
	union {
		struct fit_extent block;
		/* In the space that the fit does not use for a run. */
		struct {
			u8 used_by_the_fit[FIT_PRIVATE_RECORD];
			/* Links the runs that have pending slots: see zones_cache.c. */
			u32 next_pending;
			/* In its owner's list for the class, unless it is full. */
			struct list_head in_class;
			struct zones_cache *owner;
			u32 slot_size;
			/* Just over 2^31 / slot_size. */
			u32 reciprocal;
		};
	};
	u8 used;
	u8 class;
	u8 slots;
	u8 free_head;
	u8 tag[];
};

/* Frees that the heap has counted. */
struct zones_frees {
	u64 count;
	u64 requested;
	u64 granted;
};

struct zones_class {
	/* In granules: the size that it makes runs for, and one that may take it over. */
	u16 granules;
	u16 rival;
	/* How often the rival was asked for in a row. */
	u32 heat : 8;
	/* About how many slots its runs have. */
	u32 slots : 24;
};

struct zones_cache {
	/*
	 * The runs that have a free slot. One that was just full goes first, so
	 * that fuller runs fill and emptier ones drain. Only the last two may be empty.
	 */
	struct list_head runs[ZONES_CLASSES];
	/* The classes that may have an empty run. */
	u64 kept;
	/* A slot serves a request that leaves less slack than this. */
	u64 slack_limit;
	unsigned int granule_shift;

	/* The rest is under the heap's lock. */
	struct zones_class classes[ZONES_CLASSES];
	u32 run_count;
	/* The first of the runs that have pending slots. */
	struct zones_run *pending;
	struct zones_frees uncollected;
	/* Its own, so that two CPUs' runs do not share cache lines. */
	struct kheap_pool records[ZONES_RECORDS];
};

/* Any size has a class, though the class may be serving another. */
static __always_inline unsigned long cache_class(const struct zones_cache *cache, u64 size)
{
	u64 index = (size - 1) >> cache->granule_shift;

	if (likely(index < SMALL_CLASSES))
		return index;
	return SMALL_CLASSES + hash_32(index, HASHED_CLASS_BITS);
}

static __always_inline struct zones_run *run_of(const struct fit_extent *block)
{
	return container_of(block, struct zones_run, block);
}

static __always_inline u64 run_slot_offset(const struct zones_run *run, unsigned long slot)
{
	return run->block.offset + slot * run->slot_size;
}

/* Find the slot that starts at @offset, which may be anything. */
static __always_inline bool run_slot_at(const struct zones_run *run, u64 offset,
					unsigned long *slot)
{
	u64 distance = offset - run->block.offset;

	*slot = (distance * run->reciprocal) >> 31;
	return likely(*slot < run->slots) && likely(*slot * run->slot_size == distance);
}

/* Find the live slot at the request's offset, and report its sizes, unless it is noted. */
static __always_inline bool run_find(const struct zones_run *run, struct kheap_request *request,
				     unsigned long *slot)
{
	u64 tag;

	if (unlikely(!run_slot_at(run, request->offset, slot)))
		return false;
	tag = READ_ONCE(run->tag[*slot]);
	if (unlikely(tag >= TAG_NOTED))
		return false;
	request->granted = run->slot_size;
	request->size = request->granted - tag;
	return true;
}

/* As the owner: allocate from a run that has a free slot, if it leaves less than @slack_limit. */
static __always_inline bool run_take_slot(struct zones_run *run, struct kheap_request *request,
					  u64 slack_limit)
{
	u64 slack = run->slot_size - request->size;
	unsigned long slot = (unsigned long)run->free_head - TAG_LINK;

	if (unlikely(slack >= slack_limit))
		return false;
	request->offset = run_slot_offset(run, slot);
	request->granted = run->slot_size;
	run->used++;
	run->free_head = run->tag[slot];
	if (unlikely(run->free_head == TAG_END))
		__list_del(run->in_class.prev, run->in_class.next);
	WRITE_ONCE(run->tag[slot], slack);
	return true;
}

static __always_inline struct zones_run *first_run(const struct list_head *runs)
{
	return list_first_entry(runs, struct zones_run, in_class);
}

/* As the owner: allocate from the request's class, if it has a slot of that size. */
static __always_inline bool cache_take_slot(struct zones_cache *cache,
					    struct kheap_request *request)
{
	struct list_head *runs = &cache->runs[cache_class(cache, request->size)];

	return likely(runs->next != runs) &&
	       run_take_slot(first_run(runs), request, cache->slack_limit);
}

/* With two kept, a class is saved from making and releasing a run over and over. */
static __always_inline bool may_stay_empty(const struct zones_cache *cache,
					   const struct zones_run *run)
{
	const struct list_head *runs = &cache->runs[run->class];

	return run->in_class.next == runs || run->in_class.next == runs->prev;
}

/* As the owner: free a slot. Returns whether the run should now go back to the fit. */
static __always_inline bool cache_put_slot(struct zones_cache *cache, struct zones_run *run,
					   unsigned long slot)
{
	u8 next = run->free_head;

	WRITE_ONCE(run->tag[slot], next);
	run->free_head = TAG_LINK + slot;
	if (unlikely(next == TAG_END))
		list_add(&run->in_class, &cache->runs[run->class]);
	if (likely(--run->used))
		return false;
	cache->kept |= BIT_ULL(run->class);
	return !may_stay_empty(cache, run);
}

#endif /* _KHEAP_ZONES_RUN_H */
