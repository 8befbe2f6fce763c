// SPDX-License-Identifier: GPL-2.0
/* Deferred requests: the ioctls that wait or take tickets, and poll. */
#include <linux/poll.h>
#include <linux/time_namespace.h>
#include <linux/uaccess.h>

#include "iface.h"

/*
 * The caller's clock may be that of a time namespace. This is timens_ktime_to_host(), which
 * a module cannot call.
 */
static ktime_t host_deadline(u64 deadline)
{
	struct timespec64 offset = {};
	ktime_t on_host;

	timens_add_monotonic(&offset);
	if (!deadline || deadline >= KTIME_MAX ||
	    check_sub_overflow((ktime_t)deadline, timespec64_to_ktime(offset), &on_host))
		return KTIME_MAX;
	return on_host;
}

static int wait_or_take_ticket(struct kheap_file *file, struct kheap_wait *wait)
{
	if (wait->flags & KHEAP_WAIT_TICKET)
		return kheap_ticket_take(file->heap, &file->client, wait);
	return kheap_reclaim_wait(file->heap, &file->client, &wait->block,
				  host_deadline(wait->deadline));
}

static int run_wait(struct kheap_file *file, struct kheap_wait *wait, void __user *arg)
{
	int err = wait_or_take_ticket(file, wait);

	if (!copy_to_user(arg, wait, sizeof(*wait)))
		return err;
	if (!err)
		kheap_reclaim_free(file->heap, &wait->block);
	else if (err == -EINPROGRESS)
		kheap_ticket_cancel(file->heap, &file->client, wait->ticket);
	return -EFAULT;
}

long kheap_ioctl_wait(struct kheap_file *file, unsigned int command, void __user *arg)
{
	struct kheap_wait wait;
	int err;

	if (copy_from_user(&wait, arg, sizeof(wait)))
		return -EFAULT;
	if ((wait.flags & ~KHEAP_WAIT_TICKET) || (wait.flags && wait.deadline) ||
	    (wait.block.flags & ~KHEAP_BLOCK_OPTIONS) || wait.block.pad)
		return -EINVAL;
	wait.block.cause = KHEAP_CAUSE_NONE;
	wait.ticket = 0;
	wait.error = 0;
	/* Find a read-only @arg while nothing has changed yet. */
	if (copy_to_user(arg, &wait, sizeof(wait)))
		return -EFAULT;
	err = kheap_enter(file->heap);
	if (err)
		return err;
	err = run_wait(file, &wait, arg);
	kheap_leave(file->heap);
	return err;
}

long kheap_ioctl_claim(struct kheap_file *file, unsigned int command, void __user *arg)
{
	int err = kheap_enter(file->heap);
	struct kheap_wait wait;

	if (err)
		return err;
	err = kheap_ticket_peek(file->heap, &file->client, &wait);
	if (!err && copy_to_user(arg, &wait, sizeof(wait)))
		err = -EFAULT;
	if (!err)
		kheap_ticket_claim(file->heap, &file->client);
	kheap_leave(file->heap);
	return err;
}

/*
 * Readable when a ticket can be claimed; hung up once the heap is destroyed.
 *
 * It must not wait for the heap, which a user can hold for ever: epoll may call it under a
 * global lock. The wait queues' locks order these reads after the change that woke them.
 */
__poll_t kheap_poll(struct file *file, poll_table *table)
{
	struct kheap_file *state = file->private_data;
	struct kheap *heap = kheap_of_file(file);

	if (!heap)
		return EPOLLERR;
	poll_wait(file, &state->client.poll, table);
	poll_wait(file, &heap->hangup, table);
	if (READ_ONCE(heap->dead))
		return EPOLLHUP;
	return list_empty(&state->client.finished) ? 0 : EPOLLIN | EPOLLRDNORM;
}
