// SPDX-License-Identifier: GPL-2.0
/* /dev/kheap: its files, and the table of its ioctls. */
#include <linux/compat.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <uapi/kheap_frame.h>

#include "ioctl.h"

#define IOCTL(command, function, needs_heap) [_IOC_NR(command)] = { command, needs_heap, function }

static const struct ioctl {
	unsigned int command;
	bool needs_heap;
	long (*function)(struct kheap_file *file, void __user *arg);
} ioctls[] = {
	IOCTL(KHEAP_IOC_REGION, kheap_ioctl_region, false),
	IOCTL(KHEAP_IOC_POLICY, kheap_ioctl_policy, false),
	IOCTL(KHEAP_IOC_LIST, kheap_ioctl_list, false),
	IOCTL(KHEAP_IOC_CREATE, kheap_ioctl_create, false),
	IOCTL(KHEAP_IOC_OPEN, kheap_ioctl_open, false),
	IOCTL(KHEAP_IOC_DESTROY, kheap_ioctl_destroy, false),
	IOCTL(KHEAP_IOC_ALLOC, kheap_ioctl_alloc, true),
	IOCTL(KHEAP_IOC_RESERVE, kheap_ioctl_reserve, true),
	IOCTL(KHEAP_IOC_REALLOC, kheap_ioctl_realloc, true),
	IOCTL(KHEAP_IOC_LOCATE, kheap_ioctl_locate, true),
	IOCTL(KHEAP_IOC_FREE, kheap_ioctl_free, true),
	IOCTL(KHEAP_IOC_BATCH, kheap_ioctl_batch, true),
	IOCTL(KHEAP_IOC_READ, kheap_ioctl_read, true),
	IOCTL(KHEAP_IOC_WRITE, kheap_ioctl_write, true),
	IOCTL(KHEAP_IOC_INFO, kheap_ioctl_info, true),
	IOCTL(KHEAP_IOC_STATS, kheap_ioctl_stats, true),
	IOCTL(KHEAP_IOC_WALK, kheap_ioctl_walk, true),
	IOCTL(KHEAP_IOC_CHECK, kheap_ioctl_check, true),
	IOCTL(KHEAP_IOC_EXPLAIN, kheap_ioctl_explain, true),
	IOCTL(KHEAP_IOC_SEAL, kheap_ioctl_seal, true),
	IOCTL(KHEAP_IOC_MARK, kheap_ioctl_mark, true),
	IOCTL(KHEAP_IOC_RELEASE, kheap_ioctl_release, true),
#ifdef CONFIG_KHEAP_RECLAIM
	IOCTL(KHEAP_IOC_COMPACT, kheap_ioctl_compact, true),
	IOCTL(KHEAP_IOC_PIN, kheap_ioctl_pin, true),
	IOCTL(KHEAP_IOC_UNPIN, kheap_ioctl_unpin, true),
	IOCTL(KHEAP_IOC_LINK, kheap_ioctl_link, true),
	IOCTL(KHEAP_IOC_FOLLOW, kheap_ioctl_follow, true),
	IOCTL(KHEAP_IOC_ROOT, kheap_ioctl_root, true),
	IOCTL(KHEAP_IOC_DROP, kheap_ioctl_drop, true),
	IOCTL(KHEAP_IOC_COLLECT, kheap_ioctl_collect, true),
	IOCTL(KHEAP_IOC_ROOTS, kheap_ioctl_roots, true),
	IOCTL(KHEAP_IOC_WAIT, kheap_ioctl_wait, true),
	IOCTL(KHEAP_IOC_CLAIM, kheap_ioctl_claim, true),
	IOCTL(KHEAP_IOC_CANCEL, kheap_ioctl_cancel, true),
#endif
#ifdef CONFIG_KHEAP_FRAMES
	IOCTL(KHEAP_IOC_DECLARE, kheap_ioctl_declare, true),
	IOCTL(KHEAP_IOC_PARAM, kheap_ioctl_param, true),
	IOCTL(KHEAP_IOC_CALL, kheap_ioctl_call, true),
	IOCTL(KHEAP_IOC_RETURN, kheap_ioctl_return, true),
	IOCTL(KHEAP_IOC_LOAD, kheap_ioctl_load, true),
	IOCTL(KHEAP_IOC_STORE, kheap_ioctl_store, true),
	IOCTL(KHEAP_IOC_ARRAY, kheap_ioctl_array, true),
	IOCTL(KHEAP_IOC_CLOSURE, kheap_ioctl_closure, true),
	IOCTL(KHEAP_IOC_ACTIVITY, kheap_ioctl_activity, true),
	IOCTL(KHEAP_IOC_RECORD, kheap_ioctl_record, true),
#endif
};

static long device_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	const struct ioctl *ioctl;

	if (_IOC_NR(command) >= ARRAY_SIZE(ioctls))
		return -ENOTTY;
	ioctl = &ioctls[array_index_nospec(_IOC_NR(command), ARRAY_SIZE(ioctls))];
	/* A command of 0 has the number of an ioctl that exists, so it matches no empty row. */
	if (ioctl->command != command)
		return -ENOTTY;
	if (ioctl->needs_heap && !kheap_of_file(file->private_data))
		return -EBADFD;
	return ioctl->function(file->private_data, (void __user *)arg);
}

/*
 * Readable when a ticket can be claimed, and hung up once the heap is destroyed. epoll may call
 * this under a lock of its own, so it does not wait for the heap. The wait queues' locks order
 * these reads after the change that woke them.
 */
static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct kheap_file *state = file->private_data;
	struct kheap *heap = kheap_of_file(state);

	if (!heap)
		return EPOLLERR;
	poll_wait(file, &heap->hangup, table);
	if (READ_ONCE(heap->dead))
		return EPOLLHUP;
	if (!IS_ENABLED(CONFIG_KHEAP_RECLAIM))
		return 0;
	poll_wait(file, &state->client.poll, table);
	return list_empty(&state->client.finished) ? 0 : EPOLLIN | EPOLLRDNORM;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct kheap_file *state = kzalloc(sizeof(*state), GFP_KERNEL_ACCOUNT);

	if (!state)
		return -ENOMEM;
	mutex_init(&state->bind_lock);
	kheap_client_init(&state->client);
	file->private_data = state;
	return nonseekable_open(inode, file);
}

/* A mapping holds its file, so a private heap has none by now. */
static int device_release(struct inode *inode, struct file *file)
{
	struct kheap_file *state = file->private_data;

	if (state->heap) {
		if (!state->heap->name[0])
			kheap_heap_destroy(state->heap);
		kheap_client_release(state->heap, &state->client);
		kheap_put(state->heap);
	}
	kfree(state);
	return 0;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = kheap_mmap,
	.poll = device_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "kheap",
	.fops = &device_operations,
	.mode = 0600,
};

int kheap_device_init(void)
{
	return misc_register(&device);
}

void kheap_device_exit(void)
{
	misc_deregister(&device);
}
