/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table of a heap's handles, which are what userspace holds in place of addresses.
 *
 *   62          48 47           26 25            0
 *   [ heap's id  ][  generation  ][ entry's index ]
 *
 * Only the entry knows the block's offset, so a block can move. An entry's generation goes
 * up with each free, so a stale handle is an error even after the entry and the space have
 * been used again. An entry that runs out of generations is retired.
 *
 * An entry is live; or free, and on the free list; or, between the two, a tombstone. The
 * manager keeps a tombstone for as long as a dangling pointer refers to its index.
 */
#ifndef _KHEAP_HANDLE_TABLE_H
#define _KHEAP_HANDLE_TABLE_H

#include <linux/bitops.h>
#include <linux/errno.h>
#include <linux/nospec.h>

#define HANDLE_INDEX_BITS	26
#define HANDLE_GENERATION_BITS	22
#define HANDLE_ID_SHIFT		(HANDLE_INDEX_BITS + HANDLE_GENERATION_BITS)
#define HANDLE_INDEX_MASK	GENMASK_ULL(HANDLE_INDEX_BITS - 1, 0)
#define HANDLE_GENERATION_MASK	GENMASK_ULL(HANDLE_ID_SHIFT - 1, HANDLE_INDEX_BITS)
#define HANDLE_ONE_GENERATION	BIT_ULL(HANDLE_INDEX_BITS)
/* While an entry is not live, this bit of its index is flipped, so that no handle matches. */
#define HANDLE_NOT_LIVE		1

struct kheap;

struct kheap_entry {
	/* The block's handle or, unless the entry is live, the one that its next block gets. */
	u64 handle;
	union {
		u64 offset;
		/* The index of the next free entry, plus one. */
		u32 next_free;
	};
	/* The fls64() of the alignment that the block keeps, and so 0 for none. */
	u8 align_bits;
	/* The block never moves, as when it was reserved at its offset. */
	bool fixed;
	/* The table has its constraints. Only a realloc may move it, and keeps to them. */
	bool constrained;
};

struct kheap_handles {
	struct kheap_entry *entries;
	/* The entries that have ever been used, and those that there is room for. */
	u32 count;
	u32 capacity;
	/* The index of the first free entry, plus one. */
	u32 first_free;
	u32 heap_id;
	/* By index. It grows only for a block that has constraints, so it may be NULL or short. */
	struct kheap_constraints *constraints;
	u32 constraints_capacity;
};

int kheap_handles_grow(struct kheap *heap);
int kheap_handles_grow_constraints(struct kheap *heap);
void kheap_handles_destroy(struct kheap *heap);

static inline u32 kheap_handle_index(u64 handle)
{
	return handle & HANDLE_INDEX_MASK;
}

static inline bool kheap_entry_is_live(const struct kheap_handles *table, u32 index)
{
	return kheap_handle_index(table->entries[index].handle) == index;
}

static inline u64 kheap_entry_align(const struct kheap_entry *entry)
{
	return BIT_ULL(entry->align_bits) >> 1;
}

static inline bool kheap_entry_may_be_compacted(const struct kheap_entry *entry)
{
	return !entry->fixed && !entry->constrained;
}

/* The handle of a live entry's block, or of the block that a tombstone stands for. */
static inline u64 kheap_entry_handle(const struct kheap_handles *table, u32 index)
{
	u64 handle = table->entries[index].handle;

	if (kheap_entry_is_live(table, index))
		return handle;
	return (handle ^ HANDLE_NOT_LIVE) - HANDLE_ONE_GENERATION;
}

/* How long an array beside the table must be, to have an element for the next block too. */
static inline u32 kheap_entries_needed(const struct kheap_handles *table)
{
	return table->count + !table->first_free;
}

static __always_inline bool kheap_handles_full(const struct kheap_handles *table)
{
	return !table->first_free && table->count == table->capacity;
}

/* Take an entry from a table that is not full. It has a handle, and the caller sets the rest. */
static __always_inline struct kheap_entry *kheap_entry_take(struct kheap_handles *table)
{
	struct kheap_entry *entry;

	if (table->first_free) {
		entry = &table->entries[table->first_free - 1];
		table->first_free = entry->next_free;
		entry->handle ^= HANDLE_NOT_LIVE;
	} else {
		entry = &table->entries[table->count];
		entry->handle = (u64)table->heap_id << HANDLE_ID_SHIFT | table->count++;
	}
	return entry;
}

/* -ESTALE for a handle whose block was freed, and -ENOENT for one that was never given out. */
static __always_inline int kheap_entry_find(struct kheap_handles *table, u64 handle,
					    struct kheap_entry **entry)
{
	u32 index = kheap_handle_index(handle);

	if (unlikely(index >= table->count))
		return -ENOENT;
	*entry = &table->entries[array_index_nospec(index, table->count)];
	if (likely((*entry)->handle == handle))
		return 0;
	if (handle >> HANDLE_ID_SHIFT != table->heap_id)
		return -ENOENT;
	return handle < ((*entry)->handle & ~HANDLE_INDEX_MASK) ? -ESTALE : -ENOENT;
}

/* Make a live entry a tombstone. */
static __always_inline void kheap_entry_invalidate(struct kheap_entry *entry)
{
	entry->handle = (entry->handle + HANDLE_ONE_GENERATION) ^ HANDLE_NOT_LIVE;
}

/* Make a tombstone free, unless its generation has gone all the way round to 0. */
static __always_inline void kheap_entry_recycle(struct kheap_handles *table, u32 index)
{
	struct kheap_entry *entry = &table->entries[index];

	if (likely(entry->handle & HANDLE_GENERATION_MASK)) {
		entry->next_free = table->first_free;
		table->first_free = index + 1;
	}
}

#endif /* _KHEAP_HANDLE_TABLE_H */
