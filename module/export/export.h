/* SPDX-License-Identifier: GPL-2.0 */
/* Exporting a block as a dma-buf. Each of these enters the heap itself. */
#ifndef _KHEAP_EXPORT_H
#define _KHEAP_EXPORT_H

#include "heap/heap.h"

struct file;

/* The pages of a block, which stays as it is while they are lent. */
struct kheap_loan {
	struct kheap *heap;
	u64 handle;
	u64 phys;
	u64 size;
};

/* loan.c */
int kheap_loan_begin(struct kheap_loan *loan, struct kheap_why *why);
void kheap_loan_end(struct kheap_loan *loan);

/* dma_buf.c */
struct file *kheap_dma_buf_create(struct kheap *heap, u64 handle, unsigned int mode,
				  struct kheap_why *why);

#endif /* _KHEAP_EXPORT_H */
