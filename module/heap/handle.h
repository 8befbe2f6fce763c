/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Blocks by handle, which is what userspace holds. The caller has entered the heap.
 *
 *   62          48 47           26 25            0
 *   [ heap's id  ][  generation  ][ slot's index ]
 *
 * A slot's generation goes up with each free, so a stale handle is an error even
 * after the slot and the space are reused. A slot that runs out of generations is
 * retired. Since only the slot knows the offset, a block can move.
 */
#ifndef _KHEAP_HANDLE_H
#define _KHEAP_HANDLE_H

#include "block.h"
#include "charge.h"

#define HANDLE_INDEX_BITS	26
#define HANDLE_GENERATION_BITS	22

struct kheap_slot {
	/* While it is free: the next handle, with its index spoilt so that nothing matches. */
	u64 handle;
	union {
		u64 offset;
		/* The next free slot, plus one. */
		u32 next_free;
	};
	/* The fls64() of the alignment that the block keeps, and so 0 for none. */
	u8 align_bits;
	/* Reserved at its offset, or owned, so it never moves. */
	bool fixed;
	/* By the module: see reclaim/hold.h. */
	bool owned;
};

int kheap_handle_alloc(struct kheap *heap, struct kheap_block *block);
int kheap_handle_reserve(struct kheap *heap, struct kheap_block *block);
int kheap_handle_realloc(struct kheap *heap, struct kheap_block *block);
int kheap_handle_locate(struct kheap *heap, struct kheap_block *block);
int kheap_handle_free(struct kheap *heap, struct kheap_block *block);
bool kheap_handle_next(struct kheap *heap, u32 *index, struct kheap_block *block);
int kheap_handles_check(struct kheap *heap, struct kheap_why *why);
void kheap_handles_destroy(struct kheap *heap);

/*
 * The steps of the calls above, for a caller that may try again after a failure.
 * Only kheap_handle_refuse() counts one.
 */
int kheap_handles_prepare(struct kheap *heap);
int kheap_handle_parse(struct kheap *heap, const struct kheap_block *block,
		       struct kheap_request *request);
int kheap_handle_place(struct kheap *heap, struct kheap_request *request,
		       struct kheap_block *block);
int kheap_handle_resize(struct kheap *heap, struct kheap_slot *slot, struct kheap_block *block,
			kheap_copy_t copy);
int kheap_handle_refuse(struct kheap *heap, struct kheap_request *request,
			struct kheap_block *block, int err);
int kheap_handle_look_up(struct kheap *heap, u64 handle, u32 *index);

/* Free in two steps. In between, the slot is a tombstone: stale, but not reused. */
int kheap_handle_bury(struct kheap *heap, u32 index, struct kheap_request *freed);
void kheap_handle_recycle(struct kheap *heap, u32 index);
u64 kheap_handle_at(const struct kheap *heap, u32 index);

/* The flags that describe a request, and that every call on a block therefore takes. */
#define KHEAP_BLOCK_OPTIONS (KHEAP_BLOCK_ALIGN_ORDER | KHEAP_BLOCK_PADDED)

/* An order that is too large gives a number that is no power of two, and so is refused. */
static inline u64 kheap_align_asked(const struct kheap_block *block)
{
	if (!(block->flags & KHEAP_BLOCK_ALIGN_ORDER))
		return block->align;
	return block->align < BITS_PER_LONG_LONG ? BIT_ULL(block->align) : U64_MAX;
}

static inline u64 kheap_slot_align(const struct kheap_slot *slot)
{
	return BIT_ULL(slot->align_bits) >> 1;
}

static inline u32 kheap_handle_index(u64 handle)
{
	return handle & (BIT_ULL(HANDLE_INDEX_BITS) - 1);
}

/* How long an array beside the table must be, to have an entry for the next block too. */
static inline u32 kheap_slots_needed(const struct kheap_handles *table)
{
	return table->count + !table->first_free;
}

static inline bool kheap_slot_is_live(const struct kheap_handles *table, u32 index)
{
	return kheap_handle_index(table->slots[index].handle) == index;
}

#endif /* _KHEAP_HANDLE_H */
