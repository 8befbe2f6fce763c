/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A built-in policy can serve a driver's alloc and free on an atomic heap by itself. The heap's
 * general path costs as much as a quick policy does, since it suits every policy and every kind
 * of heap. A direct call has the policy's operation compiled into it, and does nothing else.
 *
 *   kheap_alloc() --> the policy's direct alloc --> done, nearly always
 *                              |
 *                              '--> the heap, which tries harder, and deals with refusals
 *
 * A policy makes its direct calls with DEFINE_DIRECT_OPS(), and names them in
 * &kheap_policy.direct. They place blocks just as its operations do.
 */
#ifndef _KHEAP_DIRECT_H
#define _KHEAP_DIRECT_H

#include <linux/spinlock.h>

#include "arena.h"
#include "tally.h"

/* These return as the driver API does. Their arguments have not been checked. */
struct kheap_direct_ops {
	int (*alloc)(struct kheap_arena *arena, u64 size, u64 align, gfp_t gfp, u64 *address);
	int (*free)(struct kheap_arena *arena, u64 offset);
};

/* What an atomic heap does for its policy. */
struct kheap_heap_ops {
	/* arena->request failed with @err. This finishes the call, and lets go of the lock. */
	int (*alloc_failed)(struct kheap_arena *arena, int err, unsigned long flags, u64 *address);
	/* This is the heap's general path, which takes the lock. */
	int (*free)(struct kheap_arena *arena, u64 offset);
	/* This is called with the lock held: see kheap_pause(). */
	void (*pause)(struct kheap_arena *arena);
};

/* The request is the arena's own, so @operation must not call kheap_pause(). */
static __always_inline int kheap_direct_alloc(struct kheap_arena *arena,
					      kheap_operation_t operation, u64 size, u64 align,
					      gfp_t gfp, u64 *address)
{
	struct kheap_request *request = &arena->request;
	struct kheap_tally *tally;
	unsigned long flags;
	int err;

	spin_lock_irqsave(arena->lock, flags);
	arena->gfp = gfp;
	request->size = size;
	err = kheap_set_align(arena, request, align) ?:
	      kheap_check_size_within(size, arena->size) ?: operation(arena, request);
	if (unlikely(err)) {
		__release(arena->lock);
		return arena->heap_ops->alloc_failed(arena, err, flags, address);
	}
	tally = arena->tally;
	tally->allocs++;
	tally_add(tally, request, request->offset + request->granted);
	*address = arena->base + request->offset;
	spin_unlock_irqrestore(arena->lock, flags);
	return 0;
}

/* If @operation fails, the heap finds out what was wrong. */
static __always_inline int kheap_direct_free(struct kheap_arena *arena, kheap_operation_t operation,
					     u64 offset)
{
	struct kheap_request *request = &arena->request;
	struct kheap_tally *tally;
	unsigned long flags;

	spin_lock_irqsave(arena->lock, flags);
	request->offset = offset;
	if (unlikely(offset >= arena->size || operation(arena, request))) {
		spin_unlock_irqrestore(arena->lock, flags);
		return arena->heap_ops->free(arena, offset);
	}
	tally = arena->tally;
	tally_subtract(tally, request);
	tally->frees++;
	spin_unlock_irqrestore(arena->lock, flags);
	return 0;
}

/* Define @name, a table of direct calls that have these two operations compiled into them. */
#define DEFINE_DIRECT_OPS(name, alloc_operation, free_operation)				\
	static int name##_alloc(struct kheap_arena *arena, u64 size, u64 align, gfp_t gfp,	\
				u64 *address)							\
	{											\
		return kheap_direct_alloc(arena, alloc_operation, size, align, gfp, address);	\
	}											\
	static int name##_free(struct kheap_arena *arena, u64 offset)				\
	{											\
		return kheap_direct_free(arena, free_operation, offset);			\
	}											\
	static const struct kheap_direct_ops name = { name##_alloc, name##_free }

#endif /* _KHEAP_DIRECT_H */
