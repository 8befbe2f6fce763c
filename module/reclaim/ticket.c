// SPDX-License-Identifier: GPL-2.0
/* Deferred requests that do not sleep: the caller gets a ticket, polls, and claims the block. */
#include "queue.h"

/* As kheap_reclaim_wait(), but instead of sleeping return -EINPROGRESS and a ticket. */
int kheap_ticket_take(struct kheap *heap, struct kheap_client *client, struct kheap_wait *wait,
		      const struct kheap_placement *placement)
{
	struct kheap_waiter request = {
		.block = wait->block,
		.placement = *placement,
		.client = client,
	}, *waiter;
	int err = kheap_queue_try(heap, &request);

	wait->block = request.block;
	if (err != -EINPROGRESS)
		return err;
	if (client->tickets == KHEAP_TICKETS_MAX)
		return -ENOBUFS;
	waiter = kheap_charged_alloc(heap, sizeof(*waiter));
	if (!waiter)
		return kheap_quota_errno(heap, -ENOMEM);
	*waiter = request;
	waiter->wake = &client->poll;
	err = kheap_queue_join(heap, waiter);
	if (err) {
		wait->block = waiter->block;
		kheap_charged_free(heap, waiter, sizeof(*waiter));
		return err;
	}
	list_add_tail(&waiter->in_client, &client->waiting);
	client->tickets++;
	wait->ticket = waiter->ticket;
	return -EINPROGRESS;
}

static void free_ticket(struct kheap *heap, struct kheap_waiter *waiter)
{
	waiter->client->tickets--;
	list_del(&waiter->in_client);
	kheap_charged_free(heap, waiter, sizeof(*waiter));
}

/* Describe the oldest request that has finished, and end its ticket. */
int kheap_ticket_claim(struct kheap *heap, struct kheap_client *client, struct kheap_wait *wait)
{
	struct kheap_waiter *waiter;

	if (list_empty(&client->finished))
		return -EAGAIN;
	waiter = list_first_entry(&client->finished, struct kheap_waiter, in_client);
	*wait = (struct kheap_wait){ .ticket = waiter->ticket };
	wait->error = -kheap_queue_outcome(heap, waiter, &wait->block);
	free_ticket(heap, waiter);
	return 0;
}

static struct kheap_waiter *find_ticket(struct list_head *list, u64 ticket)
{
	struct kheap_waiter *waiter;

	list_for_each_entry(waiter, list, in_client)
		if (waiter->ticket == ticket)
			return waiter;
	return NULL;
}

int kheap_ticket_cancel(struct kheap *heap, struct kheap_client *client, u64 ticket)
{
	struct kheap_waiter *waiter = find_ticket(&client->waiting, ticket) ?:
				      find_ticket(&client->finished, ticket);

	if (!waiter)
		return -ENOENT;
	kheap_queue_abandon(heap, waiter);
	free_ticket(heap, waiter);
	kheap_queue_serve(heap);
	return 0;
}

/* The heap may be dead. The caller serves the queue. */
void kheap_tickets_release(struct kheap *heap, struct kheap_client *client)
{
	struct kheap_waiter *waiter, *next;

	list_splice_init(&client->finished, &client->waiting);
	list_for_each_entry_safe(waiter, next, &client->waiting, in_client) {
		if (!heap->dead)
			kheap_queue_abandon(heap, waiter);
		free_ticket(heap, waiter);
		cond_resched();
	}
}
