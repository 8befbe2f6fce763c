/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the userspace interfaces share. */
#ifndef _KHEAP_IFACE_H
#define _KHEAP_IFACE_H

#include <linux/fs.h>
#include <linux/proc_fs.h>

#include "reclaim/reclaim.h"

/* An open /dev/kheap. */
struct kheap_file {
	/* Set once, and then good until the file is released. */
	struct kheap *heap;
	/* Lets one caller at a time try to set it. */
	struct mutex bind_lock;
	struct kheap_client client;
};

static inline struct kheap *kheap_of_file(const struct file *file)
{
	struct kheap_file *state = file->private_data;

	/* Pairs with bind(), so that the heap is seen whole. */
	return smp_load_acquire(&state->heap);
}

int kheap_device_init(void);
void kheap_device_exit(void);
int kheap_proc_init(void);
void kheap_proc_exit(void);
int kheap_proc_add_heap(struct kheap *heap, struct proc_dir_entry *parent);
void kheap_seq_stop(struct seq_file *file, void *item);
int kheap_destroy_named(const char *name);
int kheap_mmap(struct file *file, struct vm_area_struct *vma);
__poll_t kheap_poll(struct file *file, struct poll_table_struct *table);
void kheap_show_waiters(struct seq_file *file, struct kheap *heap);
void kheap_show_object(struct seq_file *file, struct kheap *heap, u32 index);

extern const struct proc_ops kheap_control_ops;

long kheap_ioctl_region(void __user *arg);
long kheap_ioctl_policy(void __user *arg);
long kheap_ioctl_list(void __user *arg);
long kheap_ioctl_info(struct kheap *heap, void __user *arg);
long kheap_ioctl_stats(struct kheap *heap, void __user *arg);
long kheap_ioctl_walk(struct kheap *heap, void __user *arg);
long kheap_ioctl_check(struct kheap *heap, void __user *arg);
long kheap_ioctl_explain(struct kheap *heap, void __user *arg);

long kheap_ioctl_reserve(struct kheap *heap, void __user *arg);
long kheap_ioctl_realloc(struct kheap *heap, void __user *arg);
long kheap_ioctl_locate(struct kheap *heap, void __user *arg);
long kheap_ioctl_free(struct kheap *heap, void __user *arg);
long kheap_ioctl_batch(struct kheap *heap, void __user *arg);
long kheap_ioctl_read(struct kheap *heap, void __user *arg);
long kheap_ioctl_write(struct kheap *heap, void __user *arg);

/* These need the file as well as its heap. */
long kheap_ioctl_alloc(struct kheap_file *file, unsigned int command, void __user *arg);
long kheap_ioctl_reclaim(struct kheap_file *file, unsigned int command, void __user *arg);
long kheap_ioctl_wait(struct kheap_file *file, unsigned int command, void __user *arg);
long kheap_ioctl_claim(struct kheap_file *file, unsigned int command, void __user *arg);

#endif /* _KHEAP_IFACE_H */
