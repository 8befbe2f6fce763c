// SPDX-License-Identifier: GPL-2.0
/* Deferred requests: the ioctls that wait, and those for tickets. */
#include <linux/time_namespace.h>

#include "ioctl.h"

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

static int wait_or_take_ticket(struct kheap_file *file, struct kheap_wait *wait,
			       const struct kheap_placement *placement)
{
	if (wait->flags & KHEAP_WAIT_TICKET)
		return kheap_ticket_take(file->heap, &file->client, wait, placement);
	return kheap_reclaim_wait(file->heap, &file->client, &wait->block, placement,
				  host_deadline(wait->deadline));
}

static int wait_for_place(struct kheap_file *file, struct kheap_wait __user *arg,
			  const struct kheap_placement *placement)
{
	struct kheap *heap = file->heap;
	struct kheap_wait wait;
	int err = kheap_copy_in_writable(&wait, arg, sizeof(wait));

	if (err)
		return err;
	if ((wait.flags & ~KHEAP_WAIT_TICKET) || (wait.flags && wait.deadline) ||
	    (wait.block.flags & ~KHEAP_BLOCK_OPTIONS) || wait.block.pad)
		return -EINVAL;
	wait.block.cause = KHEAP_CAUSE_NONE;
	wait.ticket = 0;
	wait.error = 0;
	err = kheap_call(heap, wait_or_take_ticket(file, &wait, placement));
	if (!copy_to_user(arg, &wait, sizeof(wait)))
		return err;

	if (!err)
		kheap_undo_alloc(heap, wait.block.handle);
	else if (err == -EINPROGRESS)
		kheap_call(heap, kheap_ticket_cancel(heap, &file->client, wait.ticket));
	return -EFAULT;
}

long kheap_ioctl_wait(struct kheap_file *file, void __user *arg)
{
	return wait_for_place(file, arg, &(struct kheap_placement){});
}

long kheap_ioctl_place_wait(struct kheap_file *file, void __user *arg)
{
	struct kheap_placed_wait __user *request = arg;
	struct kheap_placement placement;

	return kheap_copy_in(&placement, &request->placement, sizeof(placement)) ?:
	       wait_for_place(file, &request->wait, &placement);
}

long kheap_ioctl_claim(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_wait wait;
	int err;

	/* Find a bad pointer while the ticket can still be claimed again. */
	if (kheap_probe_writable(arg, sizeof(wait)))
		return -EFAULT;
	err = kheap_call(heap, kheap_ticket_claim(heap, &file->client, &wait));
	if (err || !copy_to_user(arg, &wait, sizeof(wait)))
		return err;
	if (!wait.error)
		kheap_undo_alloc(heap, wait.block.handle);
	return -EFAULT;
}

long kheap_ioctl_cancel(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	u64 ticket;

	return kheap_copy_in(&ticket, arg, sizeof(ticket)) ?:
	       kheap_call(heap, kheap_ticket_cancel(heap, &file->client, ticket));
}
