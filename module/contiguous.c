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

/*
 * The first page of the window that rules it out, or @end. The callee checks none of this.
 * It would even move or break up huge pages, which an administrator has set aside on purpose.
 */
static unsigned long first_obstacle(const struct zone *zone, unsigned long pfn, unsigned long end)
{
	for (; pfn < end; pfn++) {
		struct page *page = pfn_to_online_page(pfn);

		if (!page || page_zone(page) != zone || PageReserved(page) || PageHuge(page))
			break;
	}
	return pfn;
}

static int alloc_in_zone(const struct zone *zone, unsigned long pages, u64 below,
			 unsigned long *pfn)
{
	unsigned long start = ALIGN(zone->zone_start_pfn, MAX_ORDER_NR_PAGES);
	unsigned long limit = min(zone_end_pfn(zone), PHYS_PFN(below));

	while (start + pages <= limit) {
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
int kheap_contiguous_alloc(unsigned long pages, const struct kheap_location *location,
			   unsigned long *pfn)
{
	int node, err;

	for (int type = ZONE_NORMAL; type >= 0; type--) {
		for_each_online_node(node) {
			if (location->node != NUMA_NO_NODE && location->node != node)
				continue;
			err = alloc_in_zone(&NODE_DATA(node)->node_zones[type], pages,
					    location->below, pfn);
			if (err != -ENOMEM)
				return err;
		}
	}
	return -ENOMEM;
}

/* A page that someone else still holds is freed when they let go of it. */
void kheap_contiguous_free(unsigned long pfn, unsigned long pages)
{
	for (unsigned long i = 0; i < pages; i++) {
		put_page(pfn_to_page(pfn + i));
		cond_resched();
	}
}
