// SPDX-License-Identifier: GPL-2.0
/* The ioctls on one block. */
#include "ioctl.h"

/* @flags are those that this call takes, besides the options. */
static __always_inline int get_block(struct kheap_block *block, void __user *arg,
				     unsigned int flags)
{
	if (copy_from_user(block, arg, sizeof(*block)))
		return -EFAULT;
	block->cause = KHEAP_CAUSE_NONE;
	return (block->flags & ~(flags | KHEAP_BLOCK_OPTIONS)) | block->pad ? -EINVAL : 0;
}

/* For calls that change the heap: find a read-only @arg while nothing has changed yet. */
static __always_inline int get_writable_block(struct kheap_block *block,
					      struct kheap_block __user *arg, unsigned int flags)
{
	int err = get_block(block, arg, flags);

	/* It is smaller than a page, so writing to its two ends is enough. */
	return err ?: put_user(block->handle, &arg->handle) ?: put_user(0, &arg->pad);
}

/* Free a new block whose handle could not be copied out, even if the caller is being killed. */
void kheap_undo_alloc(struct kheap *heap, u64 handle)
{
	mutex_lock(&heap->mutex);
	if (!heap->dead)
		kheap_handle_free(heap, &(struct kheap_block){ .handle = handle });
	mutex_unlock(&heap->mutex);
}

static __always_inline int put_new_block(struct kheap *heap, int err, void __user *arg,
					 const struct kheap_block *block)
{
	if (likely(!copy_to_user(arg, block, sizeof(*block))))
		return err;
	if (!err)
		kheap_undo_alloc(heap, block->handle);
	return -EFAULT;
}

static __always_inline int alloc(struct kheap_file *file, struct kheap_block __user *arg,
				 const struct kheap_placement *placement)
{
	struct kheap *heap = file->heap;
	struct kheap_block block;
	int err = get_writable_block(&block, arg, KHEAP_BLOCK_UNROOTED);

	if (err)
		return err;
	err = kheap_call(heap, kheap_handle_alloc(heap, &block, placement, &file->client));
	return put_new_block(heap, err, arg, &block);
}

long kheap_ioctl_alloc(struct kheap_file *file, void __user *arg)
{
	return alloc(file, arg, NULL);
}

long kheap_ioctl_place(struct kheap_file *file, void __user *arg)
{
	struct kheap_placed_block __user *request = arg;
	struct kheap_placement placement;

	return kheap_copy_in(&placement, &request->placement, sizeof(placement)) ?:
	       alloc(file, &request->block, &placement);
}

long kheap_ioctl_free(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_block block = {};

	return kheap_copy_in(&block.handle, arg, sizeof(block.handle)) ?:
	       kheap_call(heap, kheap_handle_free(heap, &block));
}

long kheap_ioctl_reserve(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_block block;
	int err = get_writable_block(&block, arg, 0);

	if (err)
		return err;
	err = kheap_call(heap, kheap_handle_reserve(heap, &block));
	return put_new_block(heap, err, arg, &block);
}

long kheap_ioctl_realloc(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_block block;
	int err = get_writable_block(&block, arg, 0);

	if (err)
		return err;
	err = kheap_call(heap, kheap_handle_realloc(heap, &block));
	return kheap_answer(err, arg, &block, sizeof(block));
}

long kheap_ioctl_locate(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_block block;
	int err = get_block(&block, arg, 0);

	if (err)
		return err;
	err = kheap_call(heap, kheap_handle_locate(heap, &block));
	return kheap_answer(err, arg, &block, sizeof(block));
}
