// SPDX-License-Identifier: GPL-2.0
/* The region: carved into heaps, in whole pages, by our own first fit. */
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/sizes.h>

#include "contiguous.h"
#include "policy/core/arena.h"
#include "region.h"
#include "testable.h"

/* Innermost of our locks. */
static DEFINE_MUTEX(region_lock);
/* Its base is the region's physical address. */
static struct kheap_arena *region;
static u64 region_free_bytes;

int kheap_region_init(u64 size)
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

	if (PHYS_PFN(size) >= totalram_pages() || size > SIZE_MAX) {
		pr_err("size=%llu is more than the machine's %lu MiB of memory\n", size,
		       totalram_pages() / (SZ_1M / PAGE_SIZE));
		return -ENOMEM;
	}
	err = kheap_contiguous_alloc(PHYS_PFN(spec.size), &pfn);
	if (err) {
		pr_err("found no %llu contiguous bytes: ask for a smaller size=, or load soon after boot\n",
		       spec.size);
		return err;
	}
	spec.base = PFN_PHYS(pfn);
	region = kheap_arena_create(&spec, &why);
	if (IS_ERR(region)) {
		kheap_contiguous_free(pfn, PHYS_PFN(spec.size));
		return PTR_ERR(region);
	}
	region_free_bytes = spec.size;
	return 0;
}

void kheap_region_exit(void)
{
	kheap_contiguous_free(PHYS_PFN(region->base), PHYS_PFN(region->size));
	kheap_arena_destroy(region);
}

static void zero(void *memory, u64 size)
{
	for (u64 done = 0; done < size; done += PAGE_SIZE) {
		clear_page(memory + done);
		cond_resched();
	}
}

/* Take zeroed pages for a heap of @size bytes. */
int kheap_region_take(u64 size, u64 align, phys_addr_t *phys, struct kheap_why *why)
{
	struct kheap_request request = { .size = size, .align = align > PAGE_SIZE ? align : 0 };
	struct kheap_region_info info;
	int err = -ENOSPC;

	mutex_lock(&region_lock);
	if (size <= region->size)
		err = region->policy->alloc(region, &request);
	if (!err)
		region_free_bytes -= request.granted;
	mutex_unlock(&region_lock);

	if (err == -ENOSPC) {
		kheap_region_info(&info);
		return kheap_refuse(why, err,
				    "the region has room for %llu bytes, not %llu: destroy a heap, or load the module with a larger size=",
				    info.largest_hole, size);
	}
	if (err)
		return err;
	*phys = region->base + request.offset;
	zero(phys_to_virt(*phys), request.granted);
	return 0;
}

void kheap_region_give_back(phys_addr_t phys)
{
	struct kheap_request request = { .offset = phys - region->base };

	mutex_lock(&region_lock);
	region->policy->free(region, &request);
	region_free_bytes += request.granted;
	mutex_unlock(&region_lock);
}

void kheap_region_info(struct kheap_region_info *info)
{
	struct kheap_holes holes = {};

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
