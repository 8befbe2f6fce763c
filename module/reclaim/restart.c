// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping a sleeper's place in the queue while it is away with a signal.
 *
 * To stop, or to run a handler, a thread must leave its system call. If the kernel is
 * going to restart that call, the request stays in the queue, and may even be granted.
 * The restarted call finds it by its thread, and takes it over.
 *
 * The call may never come back, since a handler can jump elsewhere. So the request has a
 * lease, which runs while its thread is not stopped. When the lease ends, the request stops
 * holding up others and gives back any block. It keeps its ticket, and with that its place.
 */
#include <linux/pid.h>
#include <linux/sched/signal.h>

#include "queue.h"

#define LEASE		HZ
#define CHECK_EVERY	(LEASE / 4)

struct restart {
	struct kheap_waiter waiter;
	struct pid *thread;
	ktime_t deadline;
	/* In jiffies. */
	unsigned long lease_end;
};

/* Whether each signal that is pending either has no handler, or one with SA_RESTART. */
static bool will_restart(void)
{
	/* Only a thread's own execve() or exit changes this pointer. */
	struct sighand_struct *handlers = rcu_dereference_protected(current->sighand, true);
	bool restarts = !fatal_signal_pending(current);
	sigset_t pending;

	spin_lock_irq(&handlers->siglock);
	sigorsets(&pending, &current->pending.signal, &current->signal->shared_pending.signal);
	sigandnsets(&pending, &pending, &current->blocked);
	for (int number = 1; number <= _NSIG; number++) {
		const struct sigaction *action = &handlers->action[number - 1].sa;

		if (sigismember(&pending, number) && !(action->sa_flags & SA_RESTART) &&
		    action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN)
			restarts = false;
	}
	spin_unlock_irq(&handlers->siglock);
	return restarts;
}

/* Let @to stand for the request that @from was, and be woken as @to is. */
static void take_over(struct kheap_waiter *to, struct kheap_waiter *from)
{
	wait_queue_head_t *wake = to->wake;

	*to = *from;
	to->wake = wake;
	if (kheap_is_waiting(from))
		list_replace(&from->in_queue, &to->in_queue);
	else
		INIT_LIST_HEAD(&to->in_queue);
}

static struct restart *find_own(struct kheap_client *client)
{
	struct restart *restart;

	list_for_each_entry(restart, &client->restarts, waiter.in_client)
		if (restart->thread == task_pid(current))
			return restart;
	return NULL;
}

static void free_restart(struct kheap *heap, struct restart *restart)
{
	list_del(&restart->waiter.in_client);
	put_pid(restart->thread);
	kheap_charged_free(heap, restart, sizeof(*restart));
}

/* The heap may be dead. The caller serves the queue. */
static void discard(struct kheap *heap, struct restart *restart)
{
	if (!heap->dead)
		kheap_queue_abandon(heap, &restart->waiter);
	free_restart(heap, restart);
}

/* A signal has interrupted @waiter. Returns whether its request was saved for the restart. */
bool kheap_restart_save(struct kheap *heap, struct kheap_client *client,
			struct kheap_waiter *waiter, ktime_t deadline)
{
	struct restart *older = find_own(client);
	struct restart *restart = NULL;

	if (will_restart())
		restart = kheap_charged_alloc(heap, sizeof(*restart));
	if (!restart)
		return false;
	restart->waiter.wake = &client->poll;
	take_over(&restart->waiter, waiter);
	restart->thread = get_pid(task_pid(current));
	restart->deadline = deadline;
	restart->lease_end = jiffies + LEASE;
	list_add(&restart->waiter.in_client, &client->restarts);
	client->heap = heap;
	schedule_delayed_work(&client->expiry, CHECK_EVERY);
	if (older) {
		discard(heap, older);
		kheap_queue_serve(heap);
	}
	return true;
}

static bool is_same_request(const struct kheap_waiter *first, const struct kheap_waiter *second)
{
	const struct kheap_block *a = &first->block, *b = &second->block;

	return a->size == b->size && a->align == b->align && a->flags == b->flags &&
	       a->fit == b->fit && a->pointers == b->pointers &&
	       !memcmp(&first->placement, &second->placement, sizeof(first->placement));
}

/* If this thread's call for the same request was interrupted, @waiter takes that one over. */
bool kheap_restart_resume(struct kheap *heap, struct kheap_client *client,
			  struct kheap_waiter *waiter)
{
	struct restart *restart = find_own(client);

	if (!restart || !is_same_request(&restart->waiter, waiter))
		return false;
	take_over(waiter, &restart->waiter);
	free_restart(heap, restart);
	return true;
}

/* Renews the lease of a thread that is stopped. Returns false if the thread has ended. */
static bool visit_thread(struct restart *restart)
{
	struct task_struct *task;
	bool live;

	rcu_read_lock();
	task = pid_task(restart->thread, PIDTYPE_PID);
	live = task && !kheap_is_exiting(task);
	if (live && task_is_stopped_or_traced(task))
		restart->lease_end = jiffies + LEASE;
	rcu_read_unlock();
	return live;
}

static bool has_expired(const struct restart *restart)
{
	return time_after(jiffies, restart->lease_end) ||
	       (kheap_is_waiting(&restart->waiter) && ktime_get() >= restart->deadline);
}

void kheap_restarts_expire(struct work_struct *work)
{
	struct kheap_client *client = container_of(work, struct kheap_client, expiry.work);
	struct kheap *heap = client->heap;
	struct restart *restart, *next;

	if (kheap_enter(heap))
		return;
	list_for_each_entry_safe(restart, next, &client->restarts, waiter.in_client) {
		if (!visit_thread(restart))
			discard(heap, restart);
		else if (has_expired(restart))
			kheap_queue_abandon(heap, &restart->waiter);
		else if (restart->waiter.error != -ECANCELED)
			schedule_delayed_work(&client->expiry, CHECK_EVERY);
	}
	kheap_queue_serve(heap);
	kheap_leave(heap);
}

/* The heap may be dead. The caller serves the queue. */
void kheap_restarts_release(struct kheap *heap, struct kheap_client *client)
{
	struct restart *restart, *next;

	list_for_each_entry_safe(restart, next, &client->restarts, waiter.in_client)
		discard(heap, restart);
}
