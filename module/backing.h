/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KHEAP_BACKING_H
#define _KHEAP_BACKING_H

struct file;
struct page;

int kheap_backing_init(void);
void kheap_backing_exit(void);
void kheap_backing_add(struct page *page);
void kheap_backing_remove(struct page *page);
struct file *kheap_backing_open(struct file *device);

#endif /* _KHEAP_BACKING_H */
