/* SPDX-License-Identifier: GPL-2.0 */
/* What the SRAM driver offers to the drivers of other devices. Both work in an interrupt. */
#ifndef _KHEAP_SRAM_H
#define _KHEAP_SRAM_H

#include <linux/device.h>

void *kheap_sram_alloc(struct device *sram, size_t size, gfp_t gfp, phys_addr_t *phys);
void kheap_sram_free(struct device *sram, phys_addr_t phys);

#endif /* _KHEAP_SRAM_H */
