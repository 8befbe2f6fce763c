/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a sleeping heap keeps above its policy, charged to its owner. All of these need
 * the heap's mutex. A charge is made when a table grows, never for each block.
 *
 * Inside the module a limit looks like any lack of memory, so that there is one way to
 * fail and one way to recover. kheap_quota_errno() tells them apart at the end.
 */
#ifndef _KHEAP_CHARGE_H
#define _KHEAP_CHARGE_H

#include <linux/xarray.h>

#include "heap.h"

/* For an entry of a sparse xarray, which may need a node of its own. */
#define KHEAP_XA_ENTRY_BYTES sizeof(struct xa_node)

bool kheap_charge(struct kheap *heap, size_t bytes);
void kheap_uncharge(struct kheap *heap, size_t bytes);
void *kheap_charged_alloc(struct kheap *heap, size_t bytes);
void kheap_charged_free(struct kheap *heap, void *memory, size_t bytes);

#endif /* _KHEAP_CHARGE_H */
