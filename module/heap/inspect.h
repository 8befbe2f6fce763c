/* SPDX-License-Identifier: GPL-2.0 */
/* Looking at a heap. All but kheap_total() enter the heap themselves, and may sleep. */
#ifndef _KHEAP_INSPECT_H
#define _KHEAP_INSPECT_H

#include "heap.h"

/* The most extents in one kheap_walk(), which holds the lock throughout. */
#define KHEAP_WALK_MAX 128

void kheap_total(struct kheap *heap, struct kheap_tally *tally);
int kheap_info(struct kheap *heap, struct kheap_info *info);
int kheap_next_info(u32 id, struct kheap_info *info);
int kheap_walk(struct kheap *heap, u64 *from, struct kheap_extent *extents, unsigned int count);
const char *kheap_extent_name(u32 kind);
int kheap_check(struct kheap *heap, struct kheap_why *why);

#endif /* _KHEAP_INSPECT_H */
