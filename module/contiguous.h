/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KHEAP_CONTIGUOUS_H
#define _KHEAP_CONTIGUOUS_H

#include <linux/types.h>

/* Where in physical memory the pages may lie. */
struct kheap_location {
	/* They end at this address or before it. */
	u64 below;
	/* NUMA_NO_NODE for any. */
	int node;
};

int kheap_contiguous_alloc(unsigned long pages, const struct kheap_location *location,
			   unsigned long *pfn);
void kheap_contiguous_free(unsigned long pfn, unsigned long pages);

#endif /* _KHEAP_CONTIGUOUS_H */
