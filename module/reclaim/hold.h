/* SPDX-License-Identifier: GPL-2.0 */
/*
 * References that the module itself has to blocks, which userspace cannot drop.
 * The caller has entered the heap. A bad handle gives -ESTALE or -ENOENT.
 */
#ifndef _KHEAP_HOLD_H
#define _KHEAP_HOLD_H

#include "heap/heap.h"

/*
 * A hold is counted, and makes a block a root for every collector. It does not
 * prevent an explicit free, after which kheap_unhold() is a harmless -ESTALE.
 * Under reclaim=refcount the last reference frees the block. Only kheap_hold()
 * can run out of memory.
 */
int kheap_hold(struct kheap *heap, u64 handle);
int kheap_unhold(struct kheap *heap, u64 handle);

/*
 * An owned block is a root that never moves, and only these calls resize or free
 * it: anyone else gets -EPERM. They may collect and compact, but never wait.
 * kheap_owned_resize() works only in place. If the policy refuses a free, the
 * block stays owned.
 */
int kheap_owned_alloc(struct kheap *heap, struct kheap_block *block);
int kheap_owned_resize(struct kheap *heap, struct kheap_block *block);
int kheap_owned_free(struct kheap *heap, struct kheap_block *block);

#endif /* _KHEAP_HOLD_H */
