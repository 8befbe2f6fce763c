// SPDX-License-Identifier: GPL-2.0
/* The ioctls for compaction, pins, pointers, roots and collection. */
#include <linux/uaccess.h>

#include "iface.h"

union argument {
	u64 handle;
	u64 ticket;
	struct kheap_link link;
	struct kheap_roots roots;
	struct kheap_compaction compaction;
	struct kheap_collection collection;
};

static int run(struct kheap_file *file, unsigned int command, union argument *arg)
{
	struct kheap *heap = file->heap;

	switch (command) {
	case KHEAP_IOC_COMPACT:
		return kheap_reclaim_compact(heap, &arg->compaction);
	case KHEAP_IOC_PIN:
		return kheap_client_pin(heap, &file->client, arg->handle);
	case KHEAP_IOC_UNPIN:
		return kheap_client_unpin(heap, &file->client, arg->handle);
	case KHEAP_IOC_CANCEL:
		return kheap_ticket_cancel(heap, &file->client, arg->ticket);
	case KHEAP_IOC_LINK:
		return kheap_reclaim_link(heap, &arg->link);
	case KHEAP_IOC_FOLLOW:
		return kheap_reclaim_follow(heap, &arg->link);
	case KHEAP_IOC_ROOT:
		return kheap_reclaim_root(heap, arg->handle);
	case KHEAP_IOC_DROP:
		return kheap_reclaim_drop(heap, arg->handle);
	case KHEAP_IOC_COLLECT:
		return kheap_reclaim_collect(heap, &arg->collection);
	default:
		return kheap_mutator_set_roots(heap, &arg->roots);
	}
}

long kheap_ioctl_reclaim(struct kheap_file *file, unsigned int command, void __user *user_arg)
{
	size_t size = min_t(size_t, _IOC_SIZE(command), sizeof(union argument));
	union argument arg = {};
	int err;

	/* Clearing a result first finds a bad pointer while nothing has changed yet. */
	if (_IOC_DIR(command) & _IOC_WRITE ? copy_from_user(&arg, user_arg, size) :
					     clear_user(user_arg, size))
		return -EFAULT;
	err = kheap_enter(file->heap);
	if (err)
		return err;
	err = kheap_blame(file->heap, run(file, command, &arg));
	kheap_leave(file->heap);
	if ((_IOC_DIR(command) & _IOC_READ) && copy_to_user(user_arg, &arg, size))
		return -EFAULT;
	return err;
}
