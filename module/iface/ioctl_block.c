// SPDX-License-Identifier: GPL-2.0
/* The ioctls on one block. */
#include <linux/uaccess.h>

#include "heap/handle.h"
#include "iface.h"

typedef int (*block_call_t)(struct kheap *heap, struct kheap_block *block);

static __always_inline int get_block(struct kheap_block *block, struct kheap_block __user *arg)
{
	if (copy_from_user(block, arg, sizeof(*block)))
		return -EFAULT;
	block->cause = KHEAP_CAUSE_NONE;
	return block->flags ? -EINVAL : 0;
}

/* With @undo, a block that the caller cannot be told of is freed again. */
static __always_inline long run(struct kheap *heap, struct kheap_block *block,
				struct kheap_block __user *arg, block_call_t call, bool undo)
{
	int err = kheap_enter(heap);

	if (err)
		return err;
	err = call(heap, block);
	if (copy_to_user(arg, block, sizeof(*block))) {
		if (undo && !err)
			kheap_handle_free(heap, block);
		err = -EFAULT;
	}
	kheap_leave(heap);
	return err;
}

/* For calls that change the heap: find a read-only @arg while nothing has changed yet. */
static __always_inline int get_writable_block(struct kheap_block *block,
					      struct kheap_block __user *arg)
{
	int err = get_block(block, arg);

	/* It is smaller than a page, so its two ends tell. */
	return err ?: put_user(block->handle, &arg->handle) ?: put_user(block->cause, &arg->cause);
}

long kheap_ioctl_alloc(struct kheap *heap, void __user *arg)
{
	struct kheap_block block;

	return get_writable_block(&block, arg) ?: run(heap, &block, arg, kheap_handle_alloc, true);
}

long kheap_ioctl_reserve(struct kheap *heap, void __user *arg)
{
	struct kheap_block block;

	return get_writable_block(&block, arg) ?: run(heap, &block, arg, kheap_handle_reserve, true);
}

long kheap_ioctl_realloc(struct kheap *heap, void __user *arg)
{
	struct kheap_block block;

	return get_writable_block(&block, arg) ?:
	       run(heap, &block, arg, kheap_handle_realloc, false);
}

long kheap_ioctl_locate(struct kheap *heap, void __user *arg)
{
	struct kheap_block block;

	return get_block(&block, arg) ?: run(heap, &block, arg, kheap_handle_locate, false);
}

long kheap_ioctl_free(struct kheap *heap, void __user *arg)
{
	struct kheap_block block = {};
	int err;

	if (copy_from_user(&block.handle, arg, sizeof(block.handle)))
		return -EFAULT;
	err = kheap_enter(heap);
	if (err)
		return err;
	err = kheap_handle_free(heap, &block);
	kheap_leave(heap);
	return err;
}
