/* SPDX-License-Identifier: GPL-2.0 */
/* All heaps, by number and by name. */
#ifndef _KHEAP_TABLE_H
#define _KHEAP_TABLE_H

#include <linux/notifier.h>

#include "heap.h"

#define KHEAP_ID_BITS 15

/* What a notifier is told about a named heap. An error from ADDED undoes it. */
enum kheap_table_event {
	KHEAP_ADDED,
	KHEAP_REMOVED,
};

int kheap_table_init(void);
void kheap_table_exit(void);
int kheap_table_add(struct kheap *heap, struct kheap_why *why);
void kheap_table_remove(struct kheap *heap);
struct kheap *kheap_table_find(const char *name);
struct kheap *kheap_table_next(u32 id);
void kheap_table_watch(struct notifier_block *notifier);
void kheap_table_unwatch(struct notifier_block *notifier);

#endif /* _KHEAP_TABLE_H */
