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
#include <linux/pid.h>
#include <linux/sched/signal.h>

#include "queue.h"

/* Waiting cannot help if no block is left to be freed, or if an empty heap would refuse too. */
static bool is_hopeless(const struct kheap *heap, const struct kheap_request *request)
{
	return kheap_never_fits(heap, request) || heap->tally.allocs == heap->tally.frees;
}

/* Returns -EINPROGRESS if the request has to wait. Any other error has been counted. */
static int attempt(struct kheap *heap, struct kheap_waiter *waiter)
{
	int err = kheap_try_on_failure(heap, &waiter->request, &waiter->block, kheap_reclaim_place);

	if (err == -ENOSPC && !is_hopeless(heap, &waiter->request))
		return -EINPROGRESS;
	return err ? kheap_handle_fail(heap, &waiter->request, &waiter->block, err) : 0;
}

/* Try a request that has just come. -EINPROGRESS if it has to join the queue. */
int kheap_queue_try(struct kheap *heap, struct kheap_waiter *waiter)
{
	int err = kheap_reclaim_parse(heap, &waiter->block, &waiter->request);

	err = err ?: kheap_constrain(heap, &waiter->asked, &waiter->placement);
	if (!(heap->description.policy->flags & KHEAP_POLICY_GENERAL))
		err = -EOPNOTSUPP;
	if (err)
		return kheap_handle_fail(heap, &waiter->request, &waiter->block, err);
	if (reclaim_of(heap)->waiters && !kheap_never_fits(heap, &waiter->request))
		return -EINPROGRESS;
	return attempt(heap, waiter);
}

/* A request that has had a ticket before goes back to its old place. A refusal is counted. */
int kheap_queue_join(struct kheap *heap, struct kheap_waiter *waiter)
{
	struct kheap_reclaim *reclaim = reclaim_of(heap);
	struct kheap_waiter *ahead;

	if (!kheap_quota_take(kheap_quota_of(heap->account, KHEAP_USER_WAITERS), 1)) {
		waiter->request.cause = KHEAP_CAUSE_FULL;
		return kheap_handle_fail(heap, &waiter->request, &waiter->block, -EDQUOT);
	}
	if (!waiter->ticket) {
		waiter->ticket = ++reclaim->waits;
		waiter->since = ktime_get();
	}
	waiter->process = get_pid(task_tgid(current));
	list_for_each_entry_reverse(ahead, &reclaim->queue, in_queue)
		if (ahead->ticket < waiter->ticket)
			break;
	list_add(&waiter->in_queue, &ahead->in_queue);
	reclaim->waiters++;
	return 0;
}

static void dequeue(struct kheap *heap, struct kheap_waiter *waiter, int error)
{
	waiter->error = error;
	list_del_init(&waiter->in_queue);
	put_pid(waiter->process);
	reclaim_of(heap)->waiters--;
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
	return list_first_entry_or_null(&reclaim_of(heap)->queue, struct kheap_waiter, in_queue);
}

void kheap_queue_serve(struct kheap *heap)
{
	struct kheap_waiter *waiter;

	while ((waiter = first_waiter(heap))) {
		int err = attempt(heap, waiter);

		if (err == -EINPROGRESS || err == KHEAP_CALL_AGAIN)
			break;
		finish(heap, waiter, err);
		cond_resched();
	}
}

void kheap_queue_destroy(struct kheap *heap)
{
	struct kheap_waiter *waiter;

	while ((waiter = first_waiter(heap)))
		finish(heap, waiter, -ENODEV);
}

/* Nobody will learn of this request's block, if it has one. The caller serves the queue. */
void kheap_queue_abandon(struct kheap *heap, struct kheap_waiter *waiter)
{
	u32 index;

	if (kheap_is_waiting(waiter))
		dequeue(heap, waiter, -ECANCELED);
	else if (!waiter->error && !kheap_handle_find(heap, waiter->block.handle, &index) &&
		 !objects_of(heap)->counts[index].pins)
		kheap_free_at_index(heap, index);
	waiter->error = -ECANCELED;
}

/* The outcome of a wait that is over. Its block may have moved since the grant. */
int kheap_queue_outcome(struct kheap *heap, const struct kheap_waiter *waiter,
			struct kheap_block *block)
{
	u32 index;
	int err = waiter->error ?: kheap_handle_find(heap, waiter->block.handle, &index);

	*block = waiter->block;
	if (!err)
		block->offset = heap->handles.entries[index].offset;
	return err;
}
