/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The frontier of a trace: blocks that are marked, and whose pointers are still to be
 * followed. A block is queued when it is marked, and so at most once, which means that
 * the work array cannot overflow. It is a queue and not a stack so that the next few
 * blocks are known, and can be prefetched.
 */
#ifndef _KHEAP_MARKER_H
#define _KHEAP_MARKER_H

#include "state.h"

#define PREFETCH_AHEAD 12

struct kheap_marker {
	unsigned long *marked;
	u32 *head;
	u32 *tail;
};

/* This has no branch, since the CPU could not predict whether a block is marked already. */
static __always_inline void mark(struct kheap_marker *marker, u32 index)
{
	unsigned long *word = &marker->marked[BIT_WORD(index)], old = *word;

	*word = old | BIT_MASK(index);
	*marker->tail = index;
	marker->tail += !(old & BIT_MASK(index));
}

/* A tombstone may be marked too. It has no pointers, and the sweep ignores it. */
static __always_inline void mark_links(struct kheap_marker *marker, union kheap_links *links)
{
	const u32 *slot = targets_of(links), *end = slot + links->count;

	for (; slot < end; slot++)
		if (*slot != NULL_LINK)
			mark(marker, *slot);
	if (unlikely(links->count > NEAR_LINKS))
		cond_resched();
}

static __always_inline u32 coming_up(const struct kheap_marker *marker, unsigned int ahead)
{
	return marker->tail - marker->head > ahead ? marker->head[ahead] : *marker->head;
}

#endif /* _KHEAP_MARKER_H */
