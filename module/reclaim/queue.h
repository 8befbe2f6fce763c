/* SPDX-License-Identifier: GPL-2.0 */
/* The queue of deferred requests, for the files that put requests in it. The heap is entered. */
#ifndef _KHEAP_QUEUE_H
#define _KHEAP_QUEUE_H

#include "state.h"

/* queue.c */
int kheap_queue_try(struct kheap *heap, struct kheap_waiter *waiter);
int kheap_queue_join(struct kheap *heap, struct kheap_waiter *waiter);
void kheap_queue_abandon(struct kheap *heap, struct kheap_waiter *waiter);
int kheap_queue_outcome(struct kheap *heap, const struct kheap_waiter *waiter,
			struct kheap_block *block);

/* restart.c */
bool kheap_restart_save(struct kheap *heap, struct kheap_client *client,
			struct kheap_waiter *waiter, ktime_t deadline);
bool kheap_restart_resume(struct kheap *heap, struct kheap_client *client,
			  struct kheap_waiter *waiter);
void kheap_restarts_expire(struct work_struct *work);
void kheap_restarts_release(struct kheap *heap, struct kheap_client *client);

static inline bool kheap_is_waiting(const struct kheap_waiter *waiter)
{
	return !list_empty(&waiter->in_queue);
}

#endif /* _KHEAP_QUEUE_H */
