/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KHEAP_KHEAP_STACK_H
#define _KHEAP_KHEAP_STACK_H

#include <kheap/kheap.h>

/**
 * DOC: Static and stack heaps
 *
 * The kernel's kheap_alloc() works on both, in constant time. On a ``stack`` heap
 * kheap_free() and kheap_realloc() take only the block on top, and on a ``static``
 * heap they take none: any other live block gives -EPERM.
 */

int kheap_seal(struct kheap *heap);
__must_check int kheap_mark(struct kheap *heap, u64 *mark);
int kheap_release(struct kheap *heap, u64 mark);

#endif /* _KHEAP_KHEAP_STACK_H */
