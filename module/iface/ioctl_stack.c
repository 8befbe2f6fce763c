// SPDX-License-Identifier: GPL-2.0
/* The ioctls on static and stack heaps. */
#include "heap/stack.h"
#include "ioctl.h"

long kheap_ioctl_seal(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;

	return kheap_call(heap, kheap_static_seal(heap));
}

long kheap_ioctl_mark(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_mark mark = {};
	int err = kheap_call(heap, kheap_stack_mark(heap, &mark));

	return kheap_answer(err, arg, &mark, sizeof(mark));
}

long kheap_ioctl_release(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_release release;
	int err = kheap_copy_in_writable(&release, arg, sizeof(release));

	if (err)
		return err;
	err = kheap_call(heap, kheap_stack_release(heap, &release));
	return kheap_answer(err, arg, &release, sizeof(release));
}
