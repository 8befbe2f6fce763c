/* SPDX-License-Identifier: GPL-2.0 */
/* The physically contiguous pages that heaps are cut from. */
#ifndef _KHEAP_REGION_H
#define _KHEAP_REGION_H

#include <linux/list.h>
#include <kheap/policy.h>

struct kheap_location;

/* One heap's part of the region. It may outlast the heap: see region.c. */
struct kheap_lease {
	/* The taker sets these. The pages are aligned as well as there is room for. */
	u64 size;
	u64 min_align;
	u64 align;
	/* Called under the region's lock, once the pages are free again. */
	void (*ended)(struct kheap_lease *lease);

	phys_addr_t phys;
	/* After it is given back: nobody holds a page in this many of its first bytes. */
	u64 released;
	struct list_head in_held;
};

int kheap_region_init(u64 size, const struct kheap_location *location);
void kheap_region_exit(void);
int kheap_region_take(struct kheap_lease *lease, struct kheap_why *why);
void kheap_region_give_back(struct kheap_lease *lease);
void kheap_region_reap(void);
void kheap_region_info(struct kheap_region_info *info);

#endif /* _KHEAP_REGION_H */
