/* SPDX-License-Identifier: GPL-2.0 */
/* The physically contiguous pages that heaps are cut from. */
#ifndef _KHEAP_REGION_H
#define _KHEAP_REGION_H

#include <kheap/policy.h>

int kheap_region_init(u64 size);
void kheap_region_exit(void);
int kheap_region_take(u64 size, u64 align, phys_addr_t *phys, struct kheap_why *why);
void kheap_region_give_back(phys_addr_t phys);
void kheap_region_info(struct kheap_region_info *info);

#endif /* _KHEAP_REGION_H */
