// SPDX-License-Identifier: GPL-2.0
/*
 * The ioctls for compaction, pins, pointers, roots and collection. Those with only a result
 * first copy out an empty one, which finds a bad pointer while nothing has changed yet.
 */
#include "ioctl.h"

long kheap_ioctl_compact(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_compaction result = {};
	int err = kheap_copy_out(arg, &result, sizeof(result));

	if (err)
		return err;
	err = kheap_call(heap, kheap_reclaim_compact(heap, &result));
	return kheap_answer(err, arg, &result, sizeof(result));
}

long kheap_ioctl_collect(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_collection result = {};
	int err = kheap_copy_out(arg, &result, sizeof(result));

	if (err)
		return err;
	err = kheap_call(heap, kheap_reclaim_collect(heap, &result));
	return kheap_answer(err, arg, &result, sizeof(result));
}

long kheap_ioctl_pin(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	u64 handle;

	return kheap_copy_in(&handle, arg, sizeof(handle)) ?:
	       kheap_call(heap, kheap_client_pin(heap, &file->client, handle));
}

long kheap_ioctl_unpin(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	u64 handle;

	return kheap_copy_in(&handle, arg, sizeof(handle)) ?:
	       kheap_call(heap, kheap_client_unpin(heap, &file->client, handle));
}

long kheap_ioctl_link(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_link link;

	return kheap_copy_in(&link, arg, sizeof(link)) ?:
	       kheap_call(heap, kheap_reclaim_link(heap, &link));
}

long kheap_ioctl_follow(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_link link;
	int err = kheap_copy_in(&link, arg, sizeof(link));

	if (err)
		return err;
	err = kheap_call(heap, kheap_reclaim_follow(heap, &link));
	return kheap_answer(err, arg, &link, sizeof(link));
}

long kheap_ioctl_root(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	u64 handle;

	return kheap_copy_in(&handle, arg, sizeof(handle)) ?:
	       kheap_call(heap, kheap_reclaim_root(heap, handle));
}

long kheap_ioctl_drop(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	u64 handle;

	return kheap_copy_in(&handle, arg, sizeof(handle)) ?:
	       kheap_call(heap, kheap_reclaim_drop(heap, handle));
}

long kheap_ioctl_roots(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_roots roots;

	return kheap_copy_in(&roots, arg, sizeof(roots)) ?:
	       kheap_call(heap, kheap_mutator_set_roots(heap, &roots));
}
