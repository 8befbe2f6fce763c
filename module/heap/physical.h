/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KHEAP_PHYSICAL_H
#define _KHEAP_PHYSICAL_H

#include "heap.h"

int kheap_handle_physical(struct kheap *heap, struct kheap_block *block, u64 *phys);

#endif /* _KHEAP_PHYSICAL_H */
