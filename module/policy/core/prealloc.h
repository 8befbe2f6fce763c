/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that an arena was given beforehand, for when the kernel has none for its records. */
#ifndef _KHEAP_PREALLOC_H
#define _KHEAP_PREALLOC_H

#include <linux/types.h>

struct kheap_prealloc;

struct kheap_prealloc *kheap_prealloc_create(size_t bytes);
void kheap_prealloc_destroy(struct kheap_prealloc *prealloc);
void *kheap_prealloc_take(struct kheap_prealloc *prealloc, size_t size);
bool kheap_prealloc_has(const struct kheap_prealloc *prealloc, const void *memory);
void kheap_prealloc_put(struct kheap_prealloc *prealloc, void *memory, size_t size);

#endif /* _KHEAP_PREALLOC_H */
