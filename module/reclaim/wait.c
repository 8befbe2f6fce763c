// SPDX-License-Identifier: GPL-2.0
/*
 * Deferred requests: one queue for each heap, first come, first served.
 *
 * Whoever makes room allocates for the head of the queue, and only then wakes it.
 * So nobody can take the room in between, a large request cannot starve, and the
 * other waiters are neither woken nor looked at.
 *
 * A grant, a time-out, a signal and the heap's death all take a waiter off the
 * queue under the heap's mutex. The first one decides.
 */
#include <linux/hrtimer.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>

#include "hold.h"
#include "state.h"

static bool is_waiting(const struct kheap_waiter *waiter)
{
	return !list_empty(&waiter->in_queue);
}

/* Waiting ends in nothing if no block is left to be freed. */
static bool is_hopeless(const struct kheap *heap, const struct kheap_request *request)
{
	return kheap_never_fits(heap, request) || heap->tally.allocs == heap->tally.frees;
}

/* Returns -EINPROGRESS if the request has to wait. Any other error has been counted. */
static int attempt(struct kheap *heap, struct kheap_waiter *waiter)
{
	int err = kheap_persist(heap, &waiter->request, &waiter->block, kheap_object_place);

	if (err == -ENOSPC && !is_hopeless(heap, &waiter->request))
		return -EINPROGRESS;
	return err ? kheap_handle_refuse(heap, &waiter->request, &waiter->block, err) : 0;
}

static int arrive(struct kheap *heap, struct kheap_waiter *waiter)
{
	int err = kheap_object_parse(heap, &waiter->block, &waiter->request);

	if (!(heap->description.policy->flags & KHEAP_POLICY_GENERAL))
		err = -EOPNOTSUPP;
	if (err)
		return kheap_handle_refuse(heap, &waiter->request, &waiter->block, err);
	if (heap->reclaim->waiters && !kheap_never_fits(heap, &waiter->request))
		return -EINPROGRESS;
	return attempt(heap, waiter);
}

static int enqueue(struct kheap *heap, struct kheap_waiter *waiter, wait_queue_head_t *wake)
{
	struct kheap_reclaim *reclaim = heap->reclaim;

	if (!kheap_quota_take(kheap_quota_of(heap->account, KHEAP_USER_WAITERS), 1))
		return -EDQUOT;
	waiter->wake = wake;
	waiter->ticket = ++reclaim->waits;
	waiter->process = get_pid(task_tgid(current));
	waiter->since = ktime_get();
	list_add_tail(&waiter->in_queue, &reclaim->queue);
	reclaim->waiters++;
	return 0;
}

static int refuse_to_queue(struct kheap *heap, struct kheap_waiter *waiter,
			   struct kheap_block *block)
{
	waiter->request.cause = KHEAP_CAUSE_FULL;
	return kheap_handle_refuse(heap, &waiter->request, block, -EDQUOT);
}

static void dequeue(struct kheap *heap, struct kheap_waiter *waiter, int error)
{
	waiter->error = error;
	list_del_init(&waiter->in_queue);
	put_pid(waiter->process);
	heap->reclaim->waiters--;
	kheap_quota_return(kheap_quota_of(heap->account, KHEAP_USER_WAITERS), 1);
}

static void finish(struct kheap *heap, struct kheap_waiter *waiter, int error)
{
	dequeue(heap, waiter, error);
	if (waiter->client)
		list_move_tail(&waiter->in_client, &waiter->client->finished);
	wake_up(waiter->wake);
}

static struct kheap_waiter *first_waiter(struct kheap *heap)
{
	return list_first_entry_or_null(&heap->reclaim->queue, struct kheap_waiter, in_queue);
}

void kheap_serve_queue(struct kheap *heap)
{
	struct kheap_waiter *waiter;

	while ((waiter = first_waiter(heap))) {
		int err = attempt(heap, waiter);

		if (err == -EINPROGRESS)
			break;
		finish(heap, waiter, err);
		cond_resched();
	}
}

void kheap_reclaim_serve(struct kheap *heap)
{
	if (heap->reclaim)
		kheap_serve_waiters(heap);
}

void kheap_queue_destroy(struct kheap *heap)
{
	struct kheap_waiter *waiter;

	while ((waiter = first_waiter(heap)))
		finish(heap, waiter, -ENODEV);
}

/* Nobody will learn of this request's block, if it has one. The caller serves the queue. */
static void abandon(struct kheap *heap, struct kheap_waiter *waiter)
{
	u32 index;

	if (is_waiting(waiter))
		dequeue(heap, waiter, -ECANCELED);
	else if (!waiter->error && !kheap_handle_look_up(heap, waiter->block.handle, &index) &&
		 !objects_of(heap)->counts[index].pins)
		kheap_object_release(heap, index);
}

/* The outcome of a wait that is over. Its block may have moved since the grant. */
static int outcome(struct kheap *heap, const struct kheap_waiter *waiter, struct kheap_block *block)
{
	u32 index;
	int err = waiter->error ?: kheap_handle_look_up(heap, waiter->block.handle, &index);

	*block = waiter->block;
	if (!err)
		block->offset = heap->handles.slots[index].offset;
	return err;
}

static void sleep_until(struct kheap *heap, struct kheap_waiter *waiter, ktime_t deadline)
{
	DEFINE_WAIT(entry);

	while (is_waiting(waiter) && !signal_pending(current) && ktime_get() < deadline) {
		prepare_to_wait(waiter->wake, &entry, TASK_INTERRUPTIBLE);
		mutex_unlock(&heap->mutex);
		schedule_hrtimeout(deadline == KTIME_MAX ? NULL : &deadline, HRTIMER_MODE_ABS);
		finish_wait(waiter->wake, &entry);
		mutex_lock(&heap->mutex);
	}
}

int kheap_reclaim_wait(struct kheap *heap, struct kheap_block *block, ktime_t deadline)
{
	struct kheap_waiter waiter = { .block = *block };
	DECLARE_WAIT_QUEUE_HEAD_ONSTACK(wake);
	int err = arrive(heap, &waiter);

	*block = waiter.block;
	if (err != -EINPROGRESS)
		return err;
	if (enqueue(heap, &waiter, &wake))
		return refuse_to_queue(heap, &waiter, block);
	sleep_until(heap, &waiter, deadline);
	if (heap->dead)
		return -ENODEV;
	if (!is_waiting(&waiter) && !fatal_signal_pending(current))
		return outcome(heap, &waiter, block);

	err = signal_pending(current) ? -ERESTARTSYS : -ETIMEDOUT;
	if (err == -ETIMEDOUT)
		kheap_handle_refuse(heap, &waiter.request, block, -ENOSPC);
	abandon(heap, &waiter);
	kheap_serve_waiters(heap);
	return err;
}

/* As kheap_reclaim_wait(), but instead of sleeping return -EINPROGRESS and a ticket. */
int kheap_ticket_take(struct kheap *heap, struct kheap_client *client, struct kheap_wait *wait)
{
	struct kheap_waiter request = { .block = wait->block, .client = client }, *waiter;
	int err = arrive(heap, &request);

	wait->block = request.block;
	if (err != -EINPROGRESS)
		return err;
	if (client->tickets == KHEAP_TICKETS_MAX)
		return -ENOBUFS;
	waiter = kheap_charged_alloc(heap, sizeof(*waiter));
	if (!waiter)
		return kheap_blame(heap, -ENOMEM);
	*waiter = request;
	if (enqueue(heap, waiter, &client->poll)) {
		kheap_charged_free(heap, waiter, sizeof(*waiter));
		return refuse_to_queue(heap, &request, &wait->block);
	}
	list_add_tail(&waiter->in_client, &client->waiting);
	client->tickets++;
	wait->ticket = waiter->ticket;
	return err;
}

static void free_ticket(struct kheap *heap, struct kheap_waiter *waiter)
{
	waiter->client->tickets--;
	list_del(&waiter->in_client);
	kheap_charged_free(heap, waiter, sizeof(*waiter));
}

/* Describe the oldest finished request, which stays until kheap_ticket_claim(). */
int kheap_ticket_peek(struct kheap *heap, struct kheap_client *client, struct kheap_wait *wait)
{
	struct kheap_waiter *waiter;

	if (list_empty(&client->finished))
		return -EAGAIN;
	waiter = list_first_entry(&client->finished, struct kheap_waiter, in_client);
	*wait = (struct kheap_wait){ .ticket = waiter->ticket };
	wait->error = -outcome(heap, waiter, &wait->block);
	return 0;
}

void kheap_ticket_claim(struct kheap *heap, struct kheap_client *client)
{
	free_ticket(heap, list_first_entry(&client->finished, struct kheap_waiter, in_client));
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
	abandon(heap, waiter);
	free_ticket(heap, waiter);
	kheap_serve_waiters(heap);
	return 0;
}

/* The heap may be dead. The caller serves the queue. */
void kheap_tickets_release(struct kheap *heap, struct kheap_client *client)
{
	struct kheap_waiter *waiter, *next;

	list_splice_init(&client->finished, &client->waiting);
	list_for_each_entry_safe(waiter, next, &client->waiting, in_client) {
		if (!heap->dead)
			abandon(heap, waiter);
		free_ticket(heap, waiter);
		cond_resched();
	}
}
