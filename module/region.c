// SPDX-License-Identifier: GPL-2.0
/*
 * The region: carved into heaps, in whole pages, by our own first fit.
 *
 * A pipe, an io_uring or a device can hold a page long after its heap has gone, and would
 * then read or write the next heap's bytes. So a lease that is given back ends only when the
 * region's own reference to each page is the last. It is kept whole until then: were its other
 * pages freed, a user could cut the region to bits for the price of a few pages.
 *
 * Nothing tells us when a page is let go. Instead, whoever is about to take or count free space
 * first looks at the leases that are still held.
 */
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/sizes.h>

#include "backing.h"
#include "contiguous.h"
#include "policy/core/arena.h"
#include "region.h"
#include "testable.h"

/* Only the lock of the accounts is taken under it. */
static DEFINE_MUTEX(region_lock);
/* Its base is the region's physical address. NULL if the module was loaded with size=0. */
static struct kheap_arena *region;
static u64 region_free_bytes;
/* The leases that have been given back, but have a page that someone holds. */
static LIST_HEAD(held);

static void report_no_room(u64 size, const struct kheap_location *location)
{
	bool anywhere = location->below == U64_MAX && location->node == NUMA_NO_NODE;

	pr_err("found no %llu contiguous bytes%s: ask for a smaller size=, or load soon after boot\n",
	       size, anywhere ? "" : " where below= and node= allow");
}

int kheap_region_init(u64 size, const struct kheap_location *location)
{
	struct kheap_arena_spec spec = {
		.policy = &kheap_first_fit_policy,
		.size = round_up(size, (u64)PAGE_SIZE),
		.granule = PAGE_SIZE,
		.fit.coalesce = true,
		.gfp = GFP_KERNEL,
	};
	struct kheap_why why;
	unsigned long pfn;
	int err;

	if (!size)
		return 0;
	if (PHYS_PFN(size) >= totalram_pages() || size > SIZE_MAX) {
		pr_err("size=%llu is more than the machine's %lu MiB of memory\n", size,
		       totalram_pages() / (SZ_1M / PAGE_SIZE));
		return -ENOMEM;
	}
	err = kheap_backing_init();
	if (err)
		return err;
	err = kheap_contiguous_alloc(PHYS_PFN(spec.size), location, &pfn);
	if (err) {
		report_no_room(spec.size, location);
		goto no_pages;
	}
	spec.base = PFN_PHYS(pfn);
	region = kheap_arena_create(&spec, &why);
	if (!IS_ERR(region)) {
		region_free_bytes = spec.size;
		return 0;
	}

	err = PTR_ERR(region);
	kheap_contiguous_free(pfn, PHYS_PFN(spec.size));
no_pages:
	kheap_backing_exit();
	return err;
}

static struct page *page_at(phys_addr_t phys)
{
	return pfn_to_page(PHYS_PFN(phys));
}

static void end_lease(struct kheap_lease *lease)
{
	struct kheap_request request = { .offset = lease->phys - region->base };

	region->policy->free(region, &request);
	region_free_bytes += request.granted;
	list_del(&lease->in_held);
	lease->ended(lease);
}

/* There will be no next heap, so a page that is still held can be left to its holder. */
void kheap_region_exit(void)
{
	struct kheap_lease *lease, *next;

	if (!region)
		return;
	list_for_each_entry_safe(lease, next, &held, in_held)
		end_lease(lease);
	for (u64 done = 0; done < region->size; done += PAGE_SIZE) {
		kheap_backing_remove(page_at(region->base + done));
		cond_resched();
	}
	kheap_contiguous_free(PHYS_PFN(region->base), PHYS_PFN(region->size));
	kheap_arena_destroy(region);
	kheap_backing_exit();
}

/* With no mapping left, a page that was let go cannot be had again, so none is looked at twice. */
static bool is_held(struct kheap_lease *lease)
{
	for (; lease->released < lease->size; lease->released += PAGE_SIZE) {
		cond_resched();
		if (page_count(page_at(lease->phys + lease->released)) > 1)
			return true;
	}
	return false;
}

/* End the leases whose pages have all been let go. */
void kheap_region_reap(void)
{
	struct kheap_lease *lease, *next;

	mutex_lock(&region_lock);
	list_for_each_entry_safe(lease, next, &held, in_held)
		if (!is_held(lease))
			end_lease(lease);
	mutex_unlock(&region_lock);
}

/* Nothing may have the pages mapped. This calls @lease->ended, now or later. */
void kheap_region_give_back(struct kheap_lease *lease)
{
	lease->released = 0;
	mutex_lock(&region_lock);
	list_add(&lease->in_held, &held);
	if (!is_held(lease))
		end_lease(lease);
	mutex_unlock(&region_lock);
}

/* Halve the alignment until the lease fits. */
static int place(struct kheap_lease *lease)
{
	if (lease->size > region->size)
		return -ENOSPC;
	for (;; lease->align /= 2) {
		struct kheap_request request = {
			.size = lease->size,
			.align = lease->align > PAGE_SIZE ? lease->align : 0,
		};
		int err = region->policy->alloc(region, &request);

		if (!err) {
			lease->phys = region->base + request.offset;
			region_free_bytes -= request.granted;
		}
		if (err != -ENOSPC || lease->align <= lease->min_align)
			return err;
	}
}

/* Take zeroed pages, and set @lease->phys. The caller has just reaped. */
int kheap_region_take(struct kheap_lease *lease, struct kheap_why *why)
{
	struct kheap_region_info info;
	int err;

	if (!region)
		return kheap_refuse(why, -ENOSPC,
				    "there is no region: make a bare heap, or load the module with a size= above 0");
	mutex_lock(&region_lock);
	err = place(lease);
	mutex_unlock(&region_lock);

	if (err == -ENOSPC) {
		kheap_region_info(&info);
		return kheap_refuse(why, err,
				    "the region has room for %llu bytes, not %llu: destroy a heap, or load the module with a larger size=",
				    info.largest_hole, lease->size);
	}
	if (err)
		return err;
	for (u64 done = 0; done < lease->size; done += PAGE_SIZE) {
		clear_page(phys_to_virt(lease->phys + done));
		kheap_backing_add(page_at(lease->phys + done));
		cond_resched();
	}
	return 0;
}

void kheap_region_info(struct kheap_region_info *info)
{
	struct kheap_holes holes = {};

	if (!region) {
		*info = (struct kheap_region_info){};
		return;
	}
	kheap_region_reap();
	mutex_lock(&region_lock);
	kheap_arena_holes(region, &holes);
	*info = (struct kheap_region_info){
		.size = region->size,
		.free_bytes = region_free_bytes,
		.largest_hole = holes.largest,
	};
	mutex_unlock(&region_lock);
}
EXPORT_SYMBOL_FOR_TESTS(kheap_region_info);
