/* SPDX-License-Identifier: GPL-2.0 */
/* For the layer above: references that userspace cannot drop. The heap is entered. */
#ifndef _KHEAP_HOLD_H
#define _KHEAP_HOLD_H

#include "heap/heap.h"

/* The start of the state that the layer above keeps for a heap. */
struct kheap_holder {
	int (*check)(struct kheap *heap, struct kheap_why *why);
	/* The heap is dying with all its blocks, so this frees only the holder's own state. */
	void (*destroy)(struct kheap *heap);
};

int kheap_set_holder(struct kheap *heap, struct kheap_holder *holder);
struct kheap_holder *kheap_holder_of(const struct kheap *heap);

/*
 * A hold is counted, and makes a block a root for every collector. It does not
 * prevent an explicit free, after which kheap_unhold() does nothing. Under
 * reclaim=refcount the last reference frees the block.
 */
int kheap_hold(struct kheap *heap, u64 handle);
void kheap_unhold(struct kheap *heap, u64 handle);

/*
 * An owned block is a root that never moves, and only these calls resize or free
 * it: anyone else gets -EPERM. Its bytes start as zeroes. Allocation may collect and
 * compact, but never waits; growth is in place, or -ENOSPC.
 *
 * The owner may have another way, so a failure is not counted. One that gives up
 * passes it to kheap_handle_fail(), with the @request that the allocation filled in.
 */
int kheap_owned_alloc(struct kheap *heap, struct kheap_request *request, struct kheap_block *block);
int kheap_owned_grow(struct kheap *heap, u64 handle, u64 size, u64 more);
void kheap_owned_free(struct kheap *heap, u64 handle);

/*
 * Grant the waiting requests that now fit. This follows anything that may have made room or
 * garbage. It may collect and compact, which costs too much to do for each of many references,
 * so kheap_unhold() and kheap_owned_free() leave it to their caller.
 */
void kheap_queue_serve(struct kheap *heap);

#endif /* _KHEAP_HOLD_H */
