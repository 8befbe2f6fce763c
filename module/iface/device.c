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

static const struct ioctl {
	unsigned int command;
	long (*function)(struct kheap_file *file, void __user *arg);
	/* It works on a file that is not bound to a heap. */
	bool on_any_file;
} ioctls[] = {
	[_IOC_NR(KHEAP_IOC_REGION)] = { KHEAP_IOC_REGION, kheap_ioctl_region, true },
	[_IOC_NR(KHEAP_IOC_POLICY)] = { KHEAP_IOC_POLICY, kheap_ioctl_policy, true },
	[_IOC_NR(KHEAP_IOC_LIST)] = { KHEAP_IOC_LIST, kheap_ioctl_list, true },
	[_IOC_NR(KHEAP_IOC_CREATE)] = { KHEAP_IOC_CREATE, kheap_ioctl_create, true },
	[_IOC_NR(KHEAP_IOC_OPEN)] = { KHEAP_IOC_OPEN, kheap_ioctl_open, true },
	[_IOC_NR(KHEAP_IOC_DESTROY)] = { KHEAP_IOC_DESTROY, kheap_ioctl_destroy, true },
	[_IOC_NR(KHEAP_IOC_ALLOC)] = { KHEAP_IOC_ALLOC, kheap_ioctl_alloc },
	[_IOC_NR(KHEAP_IOC_RESERVE)] = { KHEAP_IOC_RESERVE, kheap_ioctl_reserve },
	[_IOC_NR(KHEAP_IOC_REALLOC)] = { KHEAP_IOC_REALLOC, kheap_ioctl_realloc },
	[_IOC_NR(KHEAP_IOC_LOCATE)] = { KHEAP_IOC_LOCATE, kheap_ioctl_locate },
	[_IOC_NR(KHEAP_IOC_FREE)] = { KHEAP_IOC_FREE, kheap_ioctl_free },
	[_IOC_NR(KHEAP_IOC_BATCH)] = { KHEAP_IOC_BATCH, kheap_ioctl_batch },
	[_IOC_NR(KHEAP_IOC_READ)] = { KHEAP_IOC_READ, kheap_ioctl_read },
	[_IOC_NR(KHEAP_IOC_WRITE)] = { KHEAP_IOC_WRITE, kheap_ioctl_write },
	[_IOC_NR(KHEAP_IOC_INFO)] = { KHEAP_IOC_INFO, kheap_ioctl_info },
	[_IOC_NR(KHEAP_IOC_STATS)] = { KHEAP_IOC_STATS, kheap_ioctl_stats },
	[_IOC_NR(KHEAP_IOC_WALK)] = { KHEAP_IOC_WALK, kheap_ioctl_walk },
	[_IOC_NR(KHEAP_IOC_CHECK)] = { KHEAP_IOC_CHECK, kheap_ioctl_check },
	[_IOC_NR(KHEAP_IOC_EXPLAIN)] = { KHEAP_IOC_EXPLAIN, kheap_ioctl_explain },
	[_IOC_NR(KHEAP_IOC_PLACE)] = { KHEAP_IOC_PLACE, kheap_ioctl_place },
	[_IOC_NR(KHEAP_IOC_PLACE_BATCH)] = { KHEAP_IOC_PLACE_BATCH, kheap_ioctl_place_batch },
	[_IOC_NR(KHEAP_IOC_SEAL)] = { KHEAP_IOC_SEAL, kheap_ioctl_seal },
	[_IOC_NR(KHEAP_IOC_MARK)] = { KHEAP_IOC_MARK, kheap_ioctl_mark },
	[_IOC_NR(KHEAP_IOC_RELEASE)] = { KHEAP_IOC_RELEASE, kheap_ioctl_release },
	[_IOC_NR(KHEAP_IOC_PHYSICAL)] = { KHEAP_IOC_PHYSICAL, kheap_ioctl_physical },
#ifdef CONFIG_KHEAP_EXPORT
	[_IOC_NR(KHEAP_IOC_EXPORT)] = { KHEAP_IOC_EXPORT, kheap_ioctl_export },
#endif
#ifdef CONFIG_KHEAP_RECLAIM
	[_IOC_NR(KHEAP_IOC_COMPACT)] = { KHEAP_IOC_COMPACT, kheap_ioctl_compact },
	[_IOC_NR(KHEAP_IOC_PIN)] = { KHEAP_IOC_PIN, kheap_ioctl_pin },
	[_IOC_NR(KHEAP_IOC_UNPIN)] = { KHEAP_IOC_UNPIN, kheap_ioctl_unpin },
	[_IOC_NR(KHEAP_IOC_LINK)] = { KHEAP_IOC_LINK, kheap_ioctl_link },
	[_IOC_NR(KHEAP_IOC_FOLLOW)] = { KHEAP_IOC_FOLLOW, kheap_ioctl_follow },
	[_IOC_NR(KHEAP_IOC_ROOT)] = { KHEAP_IOC_ROOT, kheap_ioctl_root },
	[_IOC_NR(KHEAP_IOC_DROP)] = { KHEAP_IOC_DROP, kheap_ioctl_drop },
	[_IOC_NR(KHEAP_IOC_COLLECT)] = { KHEAP_IOC_COLLECT, kheap_ioctl_collect },
	[_IOC_NR(KHEAP_IOC_ROOTS)] = { KHEAP_IOC_ROOTS, kheap_ioctl_roots },
	[_IOC_NR(KHEAP_IOC_WAIT)] = { KHEAP_IOC_WAIT, kheap_ioctl_wait },
	[_IOC_NR(KHEAP_IOC_PLACE_WAIT)] = { KHEAP_IOC_PLACE_WAIT, kheap_ioctl_place_wait },
	[_IOC_NR(KHEAP_IOC_CLAIM)] = { KHEAP_IOC_CLAIM, kheap_ioctl_claim },
	[_IOC_NR(KHEAP_IOC_CANCEL)] = { KHEAP_IOC_CANCEL, kheap_ioctl_cancel },
#endif
#ifdef CONFIG_KHEAP_FRAMES
	[_IOC_NR(KHEAP_IOC_DECLARE)] = { KHEAP_IOC_DECLARE, kheap_ioctl_declare },
	[_IOC_NR(KHEAP_IOC_PARAM)] = { KHEAP_IOC_PARAM, kheap_ioctl_param },
	[_IOC_NR(KHEAP_IOC_CALL)] = { KHEAP_IOC_CALL, kheap_ioctl_call },
	[_IOC_NR(KHEAP_IOC_RETURN)] = { KHEAP_IOC_RETURN, kheap_ioctl_return },
	[_IOC_NR(KHEAP_IOC_LOAD)] = { KHEAP_IOC_LOAD, kheap_ioctl_load },
	[_IOC_NR(KHEAP_IOC_STORE)] = { KHEAP_IOC_STORE, kheap_ioctl_store },
	[_IOC_NR(KHEAP_IOC_ARRAY)] = { KHEAP_IOC_ARRAY, kheap_ioctl_array },
	[_IOC_NR(KHEAP_IOC_CLOSURE)] = { KHEAP_IOC_CLOSURE, kheap_ioctl_closure },
	[_IOC_NR(KHEAP_IOC_ACTIVITY)] = { KHEAP_IOC_ACTIVITY, kheap_ioctl_activity },
	[_IOC_NR(KHEAP_IOC_RECORD)] = { KHEAP_IOC_RECORD, kheap_ioctl_record },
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
	if (!ioctl->on_any_file && !kheap_of_file(file->private_data))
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
			kheap_heap_abandon(state->heap);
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
	.get_unmapped_area = kheap_mmap_address,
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
