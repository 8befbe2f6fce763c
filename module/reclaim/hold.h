/* SPDX-License-Identifier: GPL-2.0 */
/* References that the module itself has, which userspace cannot drop. The heap is entered. */
#ifndef _KHEAP_HOLD_H
#define _KHEAP_HOLD_H

#include "heap/heap.h"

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
 * passes it to kheap_handle_refuse(), with the @request that the allocation filled in.
 */
int kheap_owned_alloc(struct kheap *heap, struct kheap_request *request, struct kheap_block *block);
int kheap_owned_grow(struct kheap *heap, u64 handle, u64 size, u64 more);
void kheap_owned_free(struct kheap *heap, u64 handle);

/*
 * Serving the queue may collect and compact, which is too dear for each of many
 * references. So kheap_unhold() and kheap_owned_free() leave it to this, at the end.
 */
void kheap_reclaim_serve(struct kheap *heap);

#endif /* _KHEAP_HOLD_H */
