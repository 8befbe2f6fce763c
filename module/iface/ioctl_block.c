// SPDX-License-Identifier: GPL-2.0
/* The ioctls on one block. */
#include <linux/uaccess.h>

#include "iface.h"

typedef int (*block_call_t)(struct kheap *heap, struct kheap_block *block);

static __always_inline int get_block(struct kheap_block *block, struct kheap_block __user *arg,
				     unsigned int flags)
{
	if (copy_from_user(block, arg, sizeof(*block)))
		return -EFAULT;
	block->cause = KHEAP_CAUSE_NONE;
	return (block->flags & ~(flags | KHEAP_BLOCK_OPTIONS)) | block->pad ? -EINVAL : 0;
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
			kheap_reclaim_free(heap, block);
		err = -EFAULT;
	}
	kheap_leave(heap);
	return err;
}

/* For calls that change the heap: find a read-only @arg while nothing has changed yet. */
static __always_inline int get_writable_block(struct kheap_block *block,
					      struct kheap_block __user *arg, unsigned int flags)
{
	int err = get_block(block, arg, flags);

	/* It is smaller than a page, so its two ends tell. */
	return err ?: put_user(block->handle, &arg->handle) ?: put_user(0, &arg->pad);
}

struct alloc_call {
	struct kheap_block block;
	struct kheap_client *client;
};

static noinline int alloc_managed(struct kheap *heap, struct kheap_block *block)
{
	struct kheap_client *client = container_of(block, struct alloc_call, block)->client;
	bool unrooted = block->flags & KHEAP_BLOCK_UNROOTED;
	int err;

	if (unrooted && !kheap_mutator_number(heap))
		return -EPERM;
	if (heap->description.on_failure & KHEAP_TRY_WAIT)
		err = kheap_reclaim_wait(heap, client, block, KTIME_MAX);
	else
		err = kheap_managed_alloc(heap, block);
	if (!err && unrooted)
		kheap_reclaim_unroot(heap, block->handle);
	return err;
}

static __always_inline int alloc(struct kheap *heap, struct kheap_block *block)
{
	return unlikely(heap->managed | block->pointers | (block->flags & KHEAP_BLOCK_UNROOTED)) ?
	       alloc_managed(heap, block) : kheap_handle_alloc(heap, block);
}

long kheap_ioctl_alloc(struct kheap_file *file, unsigned int command, void __user *arg)
{
	struct alloc_call call;

	call.client = &file->client;
	return get_writable_block(&call.block, arg, KHEAP_BLOCK_UNROOTED) ?:
	       run(file->heap, &call.block, arg, alloc, true);
}

long kheap_ioctl_reserve(struct kheap *heap, void __user *arg)
{
	struct kheap_block block;

	return get_writable_block(&block, arg, 0) ?:
	       run(heap, &block, arg, kheap_reclaim_reserve, true);
}

long kheap_ioctl_realloc(struct kheap *heap, void __user *arg)
{
	struct kheap_block block;

	return get_writable_block(&block, arg, 0) ?:
	       run(heap, &block, arg, kheap_reclaim_realloc, false);
}

long kheap_ioctl_locate(struct kheap *heap, void __user *arg)
{
	struct kheap_block block;

	return get_block(&block, arg, 0) ?: run(heap, &block, arg, kheap_reclaim_locate, false);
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
	err = kheap_reclaim_free(heap, &block);
	kheap_leave(heap);
	return err;
}
