/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a driver's heap knows of a block and its policy does not: who owns it, and whether it has
 * constraints. This is a tree by offset, with a node for each block that needs one.
 *
 * A heap that has had a node frees its blocks through owners.c, by way of heap->free_block, and
 * so other heaps do not even test for one. All but the first two calls need the heap's lock.
 */
#ifndef _KHEAP_OWNERS_H
#define _KHEAP_OWNERS_H

#include <linux/err.h>

#include "heap.h"

/* The owner of a gap: a part of a sparse heap's span that it cannot hand out. */
#define KHEAP_GAP_OWNER ERR_PTR(-ENXIO)

struct kheap_owner;

void kheap_owners_init(struct kheap *heap);
void kheap_owners_destroy(struct kheap *heap);

/* A node is had first, so that nothing can fail once the block has been placed. */
struct kheap_owner *kheap_owner_get(struct kheap *heap, gfp_t gfp);
void kheap_owner_put(struct kheap *heap, struct kheap_owner *node);
void kheap_owner_add(struct kheap *heap, struct kheap_owner *node, u64 offset, void *owner,
		     bool constrained);
void kheap_owner_remove(struct kheap *heap, u64 offset);
void kheap_owner_move(struct kheap *heap, u64 from, u64 to);
int kheap_owner_describe(const struct kheap *heap, struct kheap_request *block);
void *kheap_owner_of(const struct kheap *heap, u64 offset);
size_t kheap_owners_bytes_for(u64 blocks);

/* Whether kheap_realloc() can move a block, for which it must copy the bytes. */
static inline bool kheap_can_copy(const struct kheap *heap)
{
	return !heap->atomic && heap->range.memory;
}

/*
 * Whether a block with constraints needs a node, which tells kheap_realloc() to leave it where it
 * is. A policy's own mark costs far less, but is only on the blocks that could grow in place.
 */
static inline bool kheap_constraints_need_node(const struct kheap *heap)
{
	return unlikely(!heap->arena->policy->marks || kheap_can_copy(heap));
}

static inline bool kheap_is_gap(const struct kheap *heap, u64 offset)
{
	return unlikely(heap->sparse) && kheap_owner_of(heap, offset) == KHEAP_GAP_OWNER;
}

/* To the policy a gap is a block. Tell everyone else what it is. */
static inline void kheap_mark_gap(const struct kheap *heap, struct kheap_extent *extent)
{
	if (kheap_is_gap(heap, extent->offset)) {
		extent->kind = KHEAP_EXTENT_GAP;
		extent->requested = 0;
	}
}

#endif /* _KHEAP_OWNERS_H */
