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

#include <kheap/pool.h>

#include "fit_block.h"

/* Sizes of up to this many granules are small, and each has a class. */
#define ZONES_CLASSES	64
/* Records come in this many lengths, to suit the number of tags. */
#define ZONES_RECORDS	4

enum {
	/* Live, with more slack than a tag can say: the size is in run->sizes. */
	TAG_SIZE_APART = 31,
	/* Added to a live tag. */
	TAG_PENDING,
	/* Added to the number of the next free slot. */
	TAG_LINK = 2 * TAG_PENDING,
	TAG_END = U8_MAX,
	RUN_SLOTS_MAX = TAG_END - TAG_LINK,
};

struct zones_run {
	/* In its owner's list for the class, unless it is full. */
	struct list_head in_class;
	/* These two are read with no lock, even from a spare record. */
	struct zones_cache *owner;
	u64 offset;
	struct fit_block *block;
	/* In its owner's pending list, whose last run points to itself. */
	struct zones_run *next_pending;
	u32 *sizes;
	u32 slot_size;
	/* 2^31 / slot_size, rounded up. */
	u32 reciprocal;
	u8 class;
	u8 slots;
	u8 used;
	u8 free_head;
	u8 tag[];
};

/* Frees that the heap has counted. */
struct zones_frees {
	u64 count;
	u64 requested;
	u64 granted;
};

struct zones_cache {
	/*
	 * The runs that have a free slot. One that was just full goes first, so
	 * that fuller runs fill and emptier ones drain. Only the last may be empty.
	 */
	struct list_head runs[ZONES_CLASSES];

	/* The rest is under the heap's lock. */
	u32 slots[ZONES_CLASSES];
	struct zones_run *pending;
	struct zones_frees uncollected;
	/* Its own, so that two CPUs' runs do not share cache lines. */
	struct kheap_pool records[ZONES_RECORDS];
};

static __always_inline u64 run_slot_offset(const struct zones_run *run, unsigned int slot)
{
	return run->offset + slot * run->slot_size;
}

/* Find the slot that starts at @offset, which may be anything. */
static __always_inline bool run_slot_at(const struct zones_run *run, u64 offset, unsigned int *slot)
{
	u64 distance = offset - run->offset;

	*slot = (distance * run->reciprocal) >> 31;
	return *slot < run->slots && *slot * run->slot_size == distance;
}

static __always_inline void run_set_size(struct zones_run *run, unsigned int slot, u32 size)
{
	u32 tag = run->slot_size - size;

	if (unlikely(tag >= TAG_SIZE_APART)) {
		run->sizes[slot] = size;
		tag = TAG_SIZE_APART;
	}
	WRITE_ONCE(run->tag[slot], tag);
}

/* The bytes asked for in @slot, whose live tag is @tag. */
static __always_inline u32 run_size(const struct zones_run *run, unsigned int slot, u32 tag)
{
	return unlikely(tag == TAG_SIZE_APART) ? run->sizes[slot] : run->slot_size - tag;
}

/* Find the live slot at the request's offset, and report its sizes. */
static __always_inline bool run_find(const struct zones_run *run, struct kheap_request *request,
				     unsigned int *slot)
{
	u32 tag;

	if (unlikely(!run_slot_at(run, request->offset, slot)))
		return false;
	tag = READ_ONCE(run->tag[*slot]);
	if (unlikely(tag >= TAG_PENDING))
		return false;
	request->size = run_size(run, *slot, tag);
	request->granted = run->slot_size;
	return true;
}

/* As the owner: allocate from the first run of @class, if there is one. */
static __always_inline bool cache_take_slot(struct zones_cache *cache, unsigned long class,
					    struct kheap_request *request)
{
	struct zones_run *run;
	unsigned int slot;

	run = list_first_entry_or_null(&cache->runs[class], struct zones_run, in_class);
	if (unlikely(!run))
		return false;
	slot = run->free_head - TAG_LINK;
	request->offset = run_slot_offset(run, slot);
	request->granted = run->slot_size;
	run->used++;
	run->free_head = run->tag[slot];
	if (unlikely(run->free_head == TAG_END))
		__list_del(run->in_class.prev, run->in_class.next);
	run_set_size(run, slot, request->size);
	return true;
}

/* As the owner: free a slot. Returns whether the run should now go back to the fit. */
static __always_inline bool cache_put_slot(struct zones_cache *cache, struct zones_run *run,
					   unsigned int slot)
{
	u8 next = run->free_head;

	WRITE_ONCE(run->tag[slot], next);
	run->free_head = TAG_LINK + slot;
	if (unlikely(next == TAG_END))
		list_add(&run->in_class, &cache->runs[run->class]);
	return unlikely(!--run->used) && !list_is_last(&run->in_class, &cache->runs[run->class]);
}

#endif /* _KHEAP_ZONES_RUN_H */
