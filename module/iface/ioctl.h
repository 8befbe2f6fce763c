/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ioctls: a function for each, which device.c finds in its table.
 *
 * Each one copies its argument in, does its work inside kheap_call(), and copies the answer
 * out. A user can make a copy last for ever, so no copy is made with the heap entered.
 */
#ifndef _KHEAP_IOCTL_H
#define _KHEAP_IOCTL_H

#include <linux/mm.h>
#include <linux/uaccess.h>

#include "iface.h"

/* ioctl_heap.c */
long kheap_ioctl_create(struct kheap_file *file, void __user *arg);
long kheap_ioctl_open(struct kheap_file *file, void __user *arg);
long kheap_ioctl_destroy(struct kheap_file *file, void __user *arg);

/* ioctl_inspect.c */
long kheap_ioctl_region(struct kheap_file *file, void __user *arg);
long kheap_ioctl_policy(struct kheap_file *file, void __user *arg);
long kheap_ioctl_list(struct kheap_file *file, void __user *arg);
long kheap_ioctl_info(struct kheap_file *file, void __user *arg);
long kheap_ioctl_stats(struct kheap_file *file, void __user *arg);
long kheap_ioctl_walk(struct kheap_file *file, void __user *arg);
long kheap_ioctl_check(struct kheap_file *file, void __user *arg);
long kheap_ioctl_explain(struct kheap_file *file, void __user *arg);

/* ioctl_block.c, ioctl_batch.c and ioctl_io.c */
long kheap_ioctl_alloc(struct kheap_file *file, void __user *arg);
long kheap_ioctl_place(struct kheap_file *file, void __user *arg);
long kheap_ioctl_reserve(struct kheap_file *file, void __user *arg);
long kheap_ioctl_realloc(struct kheap_file *file, void __user *arg);
long kheap_ioctl_locate(struct kheap_file *file, void __user *arg);
long kheap_ioctl_free(struct kheap_file *file, void __user *arg);
long kheap_ioctl_batch(struct kheap_file *file, void __user *arg);
long kheap_ioctl_place_batch(struct kheap_file *file, void __user *arg);
long kheap_ioctl_read(struct kheap_file *file, void __user *arg);
long kheap_ioctl_write(struct kheap_file *file, void __user *arg);

/* ioctl_physical.c and ioctl_export.c */
long kheap_ioctl_physical(struct kheap_file *file, void __user *arg);
long kheap_ioctl_export(struct kheap_file *file, void __user *arg);

/* ioctl_stack.c */
long kheap_ioctl_seal(struct kheap_file *file, void __user *arg);
long kheap_ioctl_mark(struct kheap_file *file, void __user *arg);
long kheap_ioctl_release(struct kheap_file *file, void __user *arg);

/* ioctl_reclaim.c and ioctl_wait.c */
long kheap_ioctl_compact(struct kheap_file *file, void __user *arg);
long kheap_ioctl_pin(struct kheap_file *file, void __user *arg);
long kheap_ioctl_unpin(struct kheap_file *file, void __user *arg);
long kheap_ioctl_link(struct kheap_file *file, void __user *arg);
long kheap_ioctl_follow(struct kheap_file *file, void __user *arg);
long kheap_ioctl_root(struct kheap_file *file, void __user *arg);
long kheap_ioctl_drop(struct kheap_file *file, void __user *arg);
long kheap_ioctl_collect(struct kheap_file *file, void __user *arg);
long kheap_ioctl_roots(struct kheap_file *file, void __user *arg);
long kheap_ioctl_wait(struct kheap_file *file, void __user *arg);
long kheap_ioctl_place_wait(struct kheap_file *file, void __user *arg);
long kheap_ioctl_claim(struct kheap_file *file, void __user *arg);
long kheap_ioctl_cancel(struct kheap_file *file, void __user *arg);

/* ioctl_frame.c */
long kheap_ioctl_declare(struct kheap_file *file, void __user *arg);
long kheap_ioctl_param(struct kheap_file *file, void __user *arg);
long kheap_ioctl_call(struct kheap_file *file, void __user *arg);
long kheap_ioctl_return(struct kheap_file *file, void __user *arg);
long kheap_ioctl_load(struct kheap_file *file, void __user *arg);
long kheap_ioctl_store(struct kheap_file *file, void __user *arg);
long kheap_ioctl_array(struct kheap_file *file, void __user *arg);
long kheap_ioctl_closure(struct kheap_file *file, void __user *arg);
long kheap_ioctl_activity(struct kheap_file *file, void __user *arg);
long kheap_ioctl_record(struct kheap_file *file, void __user *arg);

/* ioctl_block.c */
void kheap_undo_alloc(struct kheap *heap, u64 handle);

static __always_inline int kheap_copy_in(void *request, const void __user *arg, size_t size)
{
	return copy_from_user(request, arg, size) ? -EFAULT : 0;
}

static __always_inline int kheap_copy_out(void __user *arg, const void *answer, size_t size)
{
	return copy_to_user(arg, answer, size) ? -EFAULT : 0;
}

/* Writing the request back finds a read-only @arg while nothing has changed yet. */
static __always_inline int kheap_copy_in_writable(void *request, void __user *arg, size_t size)
{
	return kheap_copy_in(request, arg, size) ?: kheap_copy_out(arg, request, size);
}

/*
 * Find a bad or read-only buffer while nothing has changed yet, by rewriting a byte of each page.
 * That takes a hundredth of the time of fault_in_safe_writeable().
 */
static inline int kheap_probe_writable(void __user *buffer, size_t size)
{
	u8 __user *at = buffer;
	u8 byte;

	if (!access_ok(buffer, size))
		return -EFAULT;
	for (; at < (u8 __user *)buffer + size; at += PAGE_SIZE - offset_in_page(at))
		if (get_user(byte, at) || put_user(byte, at))
			return -EFAULT;
	return 0;
}

/* Answer even a call that failed with @err, since the answer may say why. */
static __always_inline int kheap_answer(int err, void __user *arg, const void *answer, size_t size)
{
	return kheap_copy_out(arg, answer, size) ?: err;
}

#endif /* _KHEAP_IOCTL_H */
