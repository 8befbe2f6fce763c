/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the userspace interfaces share. */
#ifndef _KHEAP_IFACE_H
#define _KHEAP_IFACE_H

#include <linux/fs.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "reclaim/reclaim.h"

/* An open /dev/kheap. */
struct kheap_file {
	/* Set once, and then good until the file is released. */
	struct kheap *heap;
	/* Lets one caller at a time try to set it. */
	struct mutex bind_lock;
	struct kheap_client client;
};

/* The file's heap, or NULL if it has not been bound to one. */
static inline struct kheap *kheap_of_file(const struct kheap_file *file)
{
	/* Pairs with bind(), so that the heap is seen whole. */
	return smp_load_acquire(&file->heap);
}

int kheap_device_init(void);
void kheap_device_exit(void);
int kheap_destroy_named(const char *name);
int kheap_mmap(struct file *file, struct vm_area_struct *vma);
unsigned long kheap_mmap_address(struct file *file, unsigned long address, unsigned long length,
				 unsigned long pgoff, unsigned long flags);

extern struct proc_dir_entry *kheap_proc_folder;

int kheap_proc_init(void);
void kheap_proc_exit(void);
int kheap_control_init(void);
void kheap_control_exit(void);
int kheap_proc_add_heap(struct kheap *heap, struct proc_dir_entry *parent);
void kheap_seq_stop(struct seq_file *file, void *item);

/* These exist only if their layers are built. */
int kheap_show_waiters(struct seq_file *file, void *unused);
int kheap_show_object(struct seq_file *file, void *item);
struct proc_dir_entry *kheap_proc_add_frames(struct proc_dir_entry *parent, struct kheap *heap);
struct proc_dir_entry *kheap_proc_add_probe(struct proc_dir_entry *parent);

/* The heap of a file in /proc/kheap/heap/NAME/. */
static inline struct kheap *kheap_of_seq_file(const struct seq_file *file)
{
	return pde_data(file_inode(file->file));
}

#endif /* _KHEAP_IFACE_H */
