// SPDX-License-Identifier: GPL-2.0
/*
 * Physically contiguous pages, in any number. The page allocator stops at a few
 * megabytes, and modules cannot call alloc_contig_pages(), so this slides a window
 * over memory and asks alloc_contig_range() to empty it.
 */
#include <linux/gfp.h>
#include <linux/log2.h>
#include <linux/memory_hotplug.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "contiguous.h"

/* The third argument was a migrate type. Passing that as flags would ask for CMA. */
#ifndef ACR_FLAGS_NONE
#define ACR_FLAGS_NONE MIGRATE_MOVABLE
#endif

/* Memory comes and goes in subsections, which have this many pages on every architecture. */
#define SUBSECTION_PAGES (SZ_2M / PAGE_SIZE)

/*
 * The first page from @pfn on that no window can have, or @end. alloc_contig_range() checks few of
 * these, and takes long to fail on a slab. It would even move or break up huge pages, which an
 * administrator has set aside on purpose. The page before @pfn is online, or in another subsection.
 */
static unsigned long first_obstacle(const struct zone *zone, unsigned long pfn, unsigned long end)
{
	for (; pfn < end; pfn++) {
		struct page *page = pfn % SUBSECTION_PAGES ? pfn_to_page(pfn) :
							     pfn_to_online_page(pfn);

		if (!page || page_zone(page) != zone || PageReserved(page) || PageHuge(page) ||
		    PageSlab(page))
			break;
	}
	return pfn;
}

/* Each page is looked at once, however often the window slides over it. */
static int alloc_in_zone(const struct zone *zone, unsigned long pages, u64 below,
			 unsigned long *pfn)
{
	unsigned long start = ALIGN(zone->zone_start_pfn, MAX_ORDER_NR_PAGES), clear_to = start;
	unsigned long limit = min(zone_end_pfn(zone), PHYS_PFN(below));

	while (start + pages <= limit) {
		clear_to = first_obstacle(zone, max(start, clear_to), start + pages);
		if (clear_to < start + pages) {
			start = ALIGN(clear_to + 1, MAX_ORDER_NR_PAGES);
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
 * A window needs whole pageblocks with nothing unmovable in them. With 16 KiB pages those have
 * 32 MiB, and a small machine may have none. Its page allocator can still serve a small region.
 */
static int alloc_from_free_lists(unsigned long pages, const struct kheap_location *location,
				 unsigned long *pfn)
{
	gfp_t gfp = GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL;
	unsigned int order = order_base_2(pages);
	struct page *page;

	if (pages > MAX_ORDER_NR_PAGES)
		return -ENOMEM;
	if (location->node != NUMA_NO_NODE)
		gfp |= __GFP_THISNODE;
	page = alloc_pages_node(location->node, gfp, order);
	if (!page)
		return -ENOMEM;
	*pfn = page_to_pfn(page);
	if (*pfn + pages > PHYS_PFN(location->below)) {
		__free_pages(page, order);
		return -ENOMEM;
	}
	split_page(page, order);
	kheap_contiguous_free(*pfn + pages, BIT(order) - pages);
	return 0;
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
	return alloc_from_free_lists(pages, location, pfn);
}

/* A page that someone else still holds is freed when they let go of it. */
void kheap_contiguous_free(unsigned long pfn, unsigned long pages)
{
	for (unsigned long i = 0; i < pages; i++) {
		put_page(pfn_to_page(pfn + i));
		cond_resched();
	}
}
