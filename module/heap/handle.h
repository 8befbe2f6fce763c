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

#include "heap.h"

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
	u32 align;
};

int kheap_handle_alloc(struct kheap *heap, struct kheap_block *block);
int kheap_handle_reserve(struct kheap *heap, struct kheap_block *block);
int kheap_handle_realloc(struct kheap *heap, struct kheap_block *block);
int kheap_handle_locate(struct kheap *heap, struct kheap_block *block);
int kheap_handle_free(struct kheap *heap, struct kheap_block *block);
bool kheap_handle_next(struct kheap *heap, u32 *index, struct kheap_block *block);
int kheap_handles_check(struct kheap *heap, struct kheap_why *why);
void kheap_handles_destroy(struct kheap *heap);

static inline size_t kheap_handles_bytes(const struct kheap *heap)
{
	return (size_t)heap->handles.capacity * sizeof(struct kheap_slot);
}

#endif /* _KHEAP_HANDLE_H */
