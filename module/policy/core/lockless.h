/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a policy with &kheap_policy.lockless serves the driver API on an atomic heap.
 *
 *   kheap_alloc() --> kheap_lockless_alloc() --> done, nearly always
 *                              |
 *                              '--> arena->heap_ops->alloc() --> the policy's last_search()
 *
 * The policy is called without the heap's lock. It takes arena->lock if it needs to, and counts
 * each block in arena->tally. It hands a call that it cannot serve back to the heap, which
 * tries harder, and deals with misuse and refusals as it does for any policy.
 *
 * The calls are direct, since a retpoline would cost as much as the work does. So only one
 * built-in policy can define them.
 */
#ifndef _KHEAP_LOCKLESS_H
#define _KHEAP_LOCKLESS_H

#include <linux/spinlock.h>

#include "tally.h"

/* These are as the driver API's calls. Their arguments have not been checked. */
int kheap_lockless_alloc(struct kheap_arena *arena, u64 size, gfp_t gfp, u64 *address);
int kheap_lockless_alloc_aligned(struct kheap_arena *arena, u64 size, u64 align, gfp_t gfp,
				 u64 *address);
int kheap_lockless_free(struct kheap_arena *arena, u64 address);

/* What an atomic heap does for its policy. */
struct kheap_heap_ops {
	/* These take the heap's lock, and return as the driver API does. */
	int (*alloc)(struct kheap_arena *arena, u64 size, u64 align, gfp_t gfp, u64 *address);
	int (*free)(struct kheap_arena *arena, u64 offset);
	/* This is called with the lock held: see kheap_pause(). */
	void (*pause)(struct kheap_arena *arena);
};

#endif /* _KHEAP_LOCKLESS_H */
