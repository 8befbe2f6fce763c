// SPDX-License-Identifier: GPL-2.0
/*
 * Physically contiguous pages, in any number. The page allocator stops at a few
 * megabytes, and modules cannot call alloc_contig_pages(), so this slides a window
 * over memory and asks alloc_contig_range() to empty it.
 */
#include <linux/gfp.h>
#include <linux/memory_hotplug.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>

#include "contiguous.h"

/* The third argument was a migrate type. Passing that as flags would ask for CMA. */
#ifndef ACR_FLAGS_NONE
#define ACR_FLAGS_NONE MIGRATE_MOVABLE
#endif

/* The first page of the window that rules it out, or @end. The callee checks none of this. */
static unsigned long first_obstacle(const struct zone *zone, unsigned long pfn, unsigned long end)
{
	for (; pfn < end; pfn++) {
		struct page *page = pfn_to_online_page(pfn);

		if (!page || page_zone(page) != zone || PageReserved(page))
			break;
	}
	return pfn;
}

static int alloc_in_zone(const struct zone *zone, unsigned long pages, unsigned long *pfn)
{
	unsigned long start = ALIGN(zone->zone_start_pfn, MAX_ORDER_NR_PAGES);

	while (start + pages <= zone_end_pfn(zone)) {
		unsigned long obstacle = first_obstacle(zone, start, start + pages);

		if (obstacle < start + pages) {
			start = ALIGN(obstacle + 1, MAX_ORDER_NR_PAGES);
		} else if (alloc_contig_range(start, start + pages, ACR_FLAGS_NONE,
					      GFP_KERNEL | __GFP_NOWARN)) {
			start += MAX_ORDER_NR_PAGES;
		} else {
			*pfn = start;
			return 0;
		}
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return -ENOMEM;
}

/*
 * Movable memory must stay movable. The zones for DMA come last, since they may be
 * scarce; but on a small arm64 machine they are all that there is.
 */
int kheap_contiguous_alloc(unsigned long pages, unsigned long *pfn)
{
	int node, err;

	for (int type = ZONE_NORMAL; type >= 0; type--) {
		for_each_online_node(node) {
			err = alloc_in_zone(&NODE_DATA(node)->node_zones[type], pages, pfn);
			if (err != -ENOMEM)
				return err;
		}
	}
	return -ENOMEM;
}

void kheap_contiguous_free(unsigned long pfn, unsigned long pages)
{
	free_contig_range(pfn, pages);
}
