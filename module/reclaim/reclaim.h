/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the interfaces call. Unless it says otherwise, the caller has entered the
 * heap, which is a sleeping one with handles.
 *
 * A heap is "managed" if its description asks for any of this, or once it has had a
 * pin, a pointer, a waiter or a compaction. Until then its blocks go straight to
 * heap/handle.h, and it has no state here.
 */
#ifndef _KHEAP_RECLAIM_H
#define _KHEAP_RECLAIM_H

#include <linux/wait.h>
#include <linux/xarray.h>
#include <uapi/kheap_reclaim.h>

#include "heap/handle.h"

struct vm_area_struct;

/* What belongs to one open file, and goes with it. It changes under the heap's mutex. */
struct kheap_client {
	/* The number of its pins on a block, by the block's index. */
	struct xarray pins;
	/* Its requests that have tickets: still waiting, and ready to be claimed. */
	struct list_head waiting;
	struct list_head finished;
	unsigned int tickets;
	wait_queue_head_t poll;
	/* Its sleepers that are away with a signal, and what checks on them: see restart.c. */
	struct list_head restarts;
	struct delayed_work expiry;
	struct kheap *heap;
};

/* block.c: these may collect and compact, but never wait */
int kheap_managed_alloc(struct kheap *heap, struct kheap_block *block);
int kheap_managed_realloc(struct kheap *heap, struct kheap_block *block);
int kheap_managed_free(struct kheap *heap, struct kheap_block *block);
int kheap_reclaim_reserve(struct kheap *heap, struct kheap_block *block);
int kheap_reclaim_may_free(struct kheap *heap, u64 handle);
int kheap_reclaim_locate(struct kheap *heap, struct kheap_block *block);

static __always_inline int kheap_reclaim_alloc(struct kheap *heap, struct kheap_block *block)
{
	if (unlikely(heap->managed | block->pointers))
		return kheap_managed_alloc(heap, block);
	return kheap_handle_alloc(heap, block);
}

static __always_inline int kheap_reclaim_realloc(struct kheap *heap, struct kheap_block *block)
{
	return unlikely(heap->managed) ? kheap_managed_realloc(heap, block) :
					 kheap_handle_realloc(heap, block);
}

static __always_inline int kheap_reclaim_free(struct kheap *heap, struct kheap_block *block)
{
	return unlikely(heap->managed) ? kheap_managed_free(heap, block) :
					 kheap_handle_free(heap, block);
}

/* reference.c */
int kheap_reclaim_link(struct kheap *heap, const struct kheap_link *link);
int kheap_reclaim_follow(struct kheap *heap, struct kheap_link *link);
int kheap_reclaim_root(struct kheap *heap, u64 handle);
int kheap_reclaim_drop(struct kheap *heap, u64 handle);
/* Give up a new block's root, in a way that cannot start a collection. */
void kheap_reclaim_unroot(struct kheap *heap, u64 handle);
int kheap_reclaim_pin(struct kheap *heap, u64 handle);
int kheap_reclaim_unpin(struct kheap *heap, u64 handle);

/* client.c: kheap_client_release() enters the heap itself, dead or alive */
void kheap_client_init(struct kheap_client *client);
void kheap_client_release(struct kheap *heap, struct kheap_client *client);
int kheap_client_pin(struct kheap *heap, struct kheap_client *client, u64 handle);
int kheap_client_unpin(struct kheap *heap, struct kheap_client *client, u64 handle);

/* wait.c: kheap_reclaim_wait() leaves the heap while it sleeps, and -ENODEV means it died */
int kheap_reclaim_wait(struct kheap *heap, struct kheap_client *client, struct kheap_block *block,
		       ktime_t deadline);

/* ticket.c */
int kheap_ticket_take(struct kheap *heap, struct kheap_client *client, struct kheap_wait *wait);
int kheap_ticket_peek(struct kheap *heap, struct kheap_client *client, struct kheap_wait *wait);
void kheap_ticket_claim(struct kheap *heap, struct kheap_client *client);
int kheap_ticket_cancel(struct kheap *heap, struct kheap_client *client, u64 ticket);

/* compact.c, collect.c */
int kheap_reclaim_compact(struct kheap *heap, struct kheap_compaction *result);
int kheap_reclaim_collect(struct kheap *heap, struct kheap_collection *result);

/* mutator.c: only kheap_mutator_set_roots() needs the heap entered */
int kheap_mutator_map(struct kheap *heap, const struct vm_area_struct *vma);
int kheap_mutator_set_roots(struct kheap *heap, const struct kheap_roots *roots);
u64 kheap_mutator_number(struct kheap *heap);

#endif /* _KHEAP_RECLAIM_H */
