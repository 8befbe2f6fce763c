/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the interfaces call here, besides what they reach through heap/handle.h. Unless it says
 * otherwise, the caller has entered the heap, which is a sleeping one with handles.
 *
 * This layer is the manager that heap/manager.h describes. It takes a heap over when the heap is
 * made, if the description asks for any of this; and else at the heap's first pin, pointer, waiter
 * or compaction.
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

/* reference.c */
int kheap_reclaim_link(struct kheap *heap, const struct kheap_link *link);
int kheap_reclaim_follow(struct kheap *heap, struct kheap_link *link);
int kheap_reclaim_root(struct kheap *heap, u64 handle);
int kheap_reclaim_drop(struct kheap *heap, u64 handle);
int kheap_reclaim_pin(struct kheap *heap, u64 handle);
int kheap_reclaim_unpin(struct kheap *heap, u64 handle);

/* client.c */
int kheap_client_pin(struct kheap *heap, struct kheap_client *client, u64 handle);
int kheap_client_unpin(struct kheap *heap, struct kheap_client *client, u64 handle);

/* wait.c. It leaves the heap while it sleeps, and gives -ENODEV if the heap has died meanwhile. */
int kheap_reclaim_wait(struct kheap *heap, struct kheap_client *client, struct kheap_block *block,
		       const struct kheap_placement *placement, ktime_t deadline);

/* ticket.c */
int kheap_ticket_take(struct kheap *heap, struct kheap_client *client, struct kheap_wait *wait,
		      const struct kheap_placement *placement);
int kheap_ticket_claim(struct kheap *heap, struct kheap_client *client, struct kheap_wait *wait);
int kheap_ticket_cancel(struct kheap *heap, struct kheap_client *client, u64 ticket);

/* compact.c, collect.c and mutator.c */
int kheap_reclaim_compact(struct kheap *heap, struct kheap_compaction *result);
int kheap_reclaim_collect(struct kheap *heap, struct kheap_collection *result);
int kheap_mutator_set_roots(struct kheap *heap, const struct kheap_roots *roots);

/* Of these, only kheap_mutator_map() needs the heap entered. */
#ifdef CONFIG_KHEAP_RECLAIM
void kheap_reclaim_register(void);
void kheap_client_init(struct kheap_client *client);
void kheap_client_release(struct kheap *heap, struct kheap_client *client);
int kheap_mutator_map(struct kheap *heap, struct vm_area_struct *vma);
bool kheap_mapping_may_move(const struct kheap *heap);
#else
static inline void kheap_reclaim_register(void) {}
static inline void kheap_client_init(struct kheap_client *client) {}
static inline void kheap_client_release(struct kheap *heap, struct kheap_client *client) {}

static inline int kheap_mutator_map(struct kheap *heap, struct vm_area_struct *vma)
{
	return 0;
}

static inline bool kheap_mapping_may_move(const struct kheap *heap)
{
	return true;
}
#endif

#endif /* _KHEAP_RECLAIM_H */
