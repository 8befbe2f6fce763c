/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A run: one block of the fit, cut into equal slots.
 *
 *   slots   [ used ][ free ][ used ][ used ][ free ]
 *   bits       1       0       1       1       0        32 to a word
 *   slack      3               0       7                the bytes that were not asked for
 *
 * To take a slot is to set its bit, and to free it is to clear the bit. Each is one
 * compare-and-swap of the word. So any CPU and any context can do either with no lock,
 * and of two frees of one slot, only one finds the bit set.
 *
 * A caller that holds no lock may be looking at a record whose run is gone. Two things
 * make that harmless:
 *
 *  - The memory stays the record of some run, of the same shape, until every CPU has had
 *    preemption on. Such a caller keeps it off.
 *  - Each run has a new generation, which is also in the upper half of each of its words.
 *    A compare-and-swap that was meant for an earlier run therefore fails.
 */
#ifndef _KHEAP_ZONES_RUN_H
#define _KHEAP_ZONES_RUN_H

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <kheap/policy.h>

#define WORD_SLOTS		32
/* The word of a run that is gone. It has no free slot, and no run has its generation. */
#define WORD_GONE		(-1LL)
#define GENERATION_MASK		(U32_MAX >> 1)
/* Dividing by a slot's size is done by multiplying, with this many bits of fraction. */
#define RECIPROCAL_BITS		31

/*
 * Where a run is kept. A free takes the heap's lock if the bits that it leaves in its word,
 * read as a number, are below the run's place.
 */
/* A CPU takes slots from it, and keeps it even when it is empty. No bits are below this. */
#define RUN_CURRENT		0
/* It is on no list, and must go on one as soon as any slot is free. Any bits are below this. */
#define RUN_FULL		U32_MAX
/* It is on its class's list, which it may have to leave once a word has no slot in use. */
#define RUN_LISTED(run)		(run_empty_bits(run) + 1)

struct zones_run {
	/* These are under the heap's lock. An rcu_head may take the list's place. */
	struct list_head in_list;
	struct fit_extent *extent;
	/* Of a current run. */
	u16 cpu;
	u8 shape;

	/* The rest is read with no lock. */
	/* The word in which to look first. */
	u8 cursor;
	/* At least 2. Above WORD_SLOTS, it is a multiple of that. */
	u16 slots;
	/* Where in this record the slack of each slot is stored. It depends only on the shape. */
	u8 slack_at;
	/* How many bytes the slack of one slot takes. */
	u8 slack_bytes;
	/* See map.h. */
	struct zones_run *next_in_cell;
	u64 offset;
	u64 end;
	u32 slot_size;
	u32 reciprocal;
	u32 generation;
	u32 place;
	atomic64_t word[];
};

/* It stands wherever there is no run. It has no slots, and ends after every offset. */
extern struct zones_run kheap_no_run;

/* A live slot, as run_find() saw it. */
struct zones_slot {
	unsigned long number;
	s64 word;
	u32 size;
	u32 slack;
};

static __always_inline unsigned int run_words(const struct zones_run *run)
{
	return DIV_ROUND_UP(READ_ONCE(run->slots), WORD_SLOTS);
}

/* The most slots, up to @slots, that a run can have. */
static __always_inline unsigned int run_whole_words(unsigned int slots)
{
	return slots > WORD_SLOTS ? round_down(slots, WORD_SLOTS) : slots;
}

/* The bits of a word whose slots are all free. A bit that has no slot is always set. */
static __always_inline u32 run_empty_bits(const struct zones_run *run)
{
	return run->slots < WORD_SLOTS ? U32_MAX << run->slots : 0;
}

static __always_inline u32 run_slack(const struct zones_run *run, unsigned long slot, u8 bytes)
{
	const void *slack = (void *)run + run->slack_at;

	if (likely(bytes == sizeof(u8)))
		return READ_ONCE(((u8 *)slack)[slot]);
	if (likely(bytes == sizeof(u16)))
		return READ_ONCE(((u16 *)slack)[slot]);
	return READ_ONCE(((u32 *)slack)[slot]);
}

/* Record that a slot which the caller holds has a block of @size. */
static __always_inline void run_set_size(struct zones_run *run, unsigned long slot, u32 size)
{
	void *slack = (void *)run + run->slack_at;

	if (likely(run->slack_bytes == sizeof(u8)))
		WRITE_ONCE(((u8 *)slack)[slot], run->slot_size - size);
	else if (likely(run->slack_bytes == sizeof(u16)))
		WRITE_ONCE(((u16 *)slack)[slot], run->slot_size - size);
	else
		WRITE_ONCE(((u32 *)slack)[slot], run->slot_size - size);
}

/* The caller has set the bit of @slot, so the run will stay as it is. Give @request the slot. */
static __always_inline void run_grant(struct zones_run *run, unsigned long slot,
				      struct kheap_request *request)
{
	request->granted = run->slot_size;
	request->offset = run->offset + slot * request->granted;
	run_set_size(run, slot, request->size);
}

/* Are the slots large enough, and are the bits of @align_mask clear in all their addresses? */
static __always_inline bool run_suits(const struct kheap_arena *arena, const struct zones_run *run,
				      u64 size, u64 align_mask)
{
	u64 slot_size = READ_ONCE(run->slot_size);
	u64 start = arena->base + data_race(run->offset); /* Not read if the mask is 0. */

	return size <= slot_size && !((start | slot_size) & align_mask);
}

/* Take the first free slot of the word at the cursor, if the run suits the request. */
static __always_inline bool run_take(const struct kheap_arena *arena, struct zones_run *run,
				     struct kheap_request *request, u64 align_mask)
{
	unsigned long index = READ_ONCE(run->cursor);
	/* Pairs with format(). If the sizes are of a later run than the word, the swap fails. */
	s64 word = atomic64_read_acquire(run->word + index);

	if (unlikely((u32)word == U32_MAX || !run_suits(arena, run, request->size, align_mask)))
		return false;
	/* Adding 1 carries up to the lowest clear bit, and changes none above it. */
	if (unlikely(!atomic64_try_cmpxchg(run->word + index, &word, word | (word + 1))))
		return false;
	run_grant(run, index * WORD_SLOTS + __ffs(~word), request);
	return true;
}

/* Move the cursor to the first word that has a free slot. Returns false if none has. */
static __always_inline bool run_seek(struct zones_run *run)
{
	for (unsigned int index = 0; index < run_words(run); index++) {
		if ((u32)atomic64_read(&run->word[index]) != U32_MAX) {
			WRITE_ONCE(run->cursor, index);
			return true;
		}
	}
	return false;
}

/* Find the live slot that starts at @offset, which may be anything. */
static __always_inline bool run_find(const struct zones_run *run, u64 offset,
				     struct zones_slot *slot)
{
	/* Pairs with format(), so that the sizes are those of this generation or a later one. */
	u32 generation = smp_load_acquire(&run->generation);
	u64 distance = offset - READ_ONCE(run->offset);
	u8 slack_bytes = READ_ONCE(run->slack_bytes);

	slot->size = READ_ONCE(run->slot_size);
	slot->number = (distance * READ_ONCE(run->reciprocal)) >> RECIPROCAL_BITS;
	if (unlikely(slot->number >= READ_ONCE(run->slots) ||
		     slot->number * slot->size != distance))
		return false;
	/* If any of the above came from a later run, the word is by now of another generation. */
	smp_rmb();
	slot->word = atomic64_read(&run->word[slot->number / WORD_SLOTS]);
	if (unlikely(upper_32_bits(slot->word) != generation ||
		     !((u32)slot->word & (1U << slot->number % WORD_SLOTS))))
		return false;
	slot->slack = run_slack(run, slot->number, slack_bytes);
	return true;
}

/* Free a slot that run_find() found. It fails if the word has changed since. */
static __always_inline bool run_put(struct zones_run *run, struct zones_slot *slot)
{
	s64 word = slot->word;

	slot->word &= ~BIT_ULL(slot->number % WORD_SLOTS);
	return atomic64_try_cmpxchg(&run->word[slot->number / WORD_SLOTS], &word, slot->word);
}

/* After run_put(): may the run now belong somewhere else? See file() for the ordering. */
static __always_inline bool run_needs_filing(const struct zones_run *run,
					     const struct zones_slot *slot)
{
	return (u32)slot->word < READ_ONCE(run->place);
}

static __always_inline bool run_is_empty(const struct zones_run *run)
{
	for (unsigned int index = 0; index < run_words(run); index++)
		if ((u32)atomic64_read(&run->word[index]) != run_empty_bits(run))
			return false;
	return true;
}

static __always_inline bool run_is_full(const struct zones_run *run)
{
	for (unsigned int index = 0; index < run_words(run); index++)
		if ((u32)atomic64_read(&run->word[index]) != U32_MAX)
			return false;
	return true;
}

#endif /* _KHEAP_ZONES_RUN_H */
