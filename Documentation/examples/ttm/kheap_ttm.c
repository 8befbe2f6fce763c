// SPDX-License-Identifier: GPL-2.0
/*
 * A TTM resource manager for a card's video memory, written for Linux 6.12.
 *
 * TTM counts in pages, and the heap in bytes. The policy is first fit, whose requests from the
 * top take the highest place of all. The window that the CPU can see is at the bottom, so each
 * buffer that may go anywhere is placed from the top too, and leaves the window to the others.
 */
#include <drm/drm_print.h>
#include <drm/ttm/ttm_bo.h>
#include <drm/ttm/ttm_placement.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <kheap/kheap.h>

#include "kheap_ttm.h"

struct vram {
	struct ttm_resource_manager manager;
	struct kheap *heap;
};

static struct kheap *heap_of(struct ttm_resource_manager *manager)
{
	return container_of(manager, struct vram, manager)->heap;
}

static u64 bytes(u64 pages)
{
	return pages << PAGE_SHIFT;
}

static int vram_alloc(struct ttm_resource_manager *manager, struct ttm_buffer_object *buffer,
		      const struct ttm_place *place, struct ttm_resource **result)
{
	bool from_top = (place->flags & TTM_PL_FLAG_TOPDOWN) || !place->lpfn;
	/* To both TTM and kheap, a window that ends at 0 has no upper limit. */
	struct kheap_allocation block = {
		.size = buffer->base.size,
		.align = bytes(buffer->page_alignment),
		.where.low = bytes(place->fpfn),
		.where.high = bytes(place->lpfn),
		.where.flags = from_top ? KHEAP_PLACE_TOP : 0,
	};
	struct ttm_resource *resource = kzalloc(sizeof(*resource), GFP_KERNEL);
	int err = resource ? kheap_place(heap_of(manager), &block, GFP_KERNEL) : -ENOMEM;

	/* On -ENOSPC, TTM evicts a buffer and asks again. */
	if (err) {
		kfree(resource);
		return err;
	}
	ttm_resource_init(buffer, place, resource);
	resource->start = block.address >> PAGE_SHIFT;
	*result = resource;
	return 0;
}

static void vram_free(struct ttm_resource_manager *manager, struct ttm_resource *resource)
{
	kheap_free(heap_of(manager), bytes(resource->start));
	ttm_resource_fini(manager, resource);
	kfree(resource);
}

/* Would evicting @resource free any of the window? */
static bool vram_intersects(struct ttm_resource_manager *manager, struct ttm_resource *resource,
			    const struct ttm_place *place, size_t size)
{
	return resource->start + PFN_UP(resource->size) > place->fpfn &&
	       (!place->lpfn || resource->start < place->lpfn);
}

/* Is @resource within the window already? */
static bool vram_compatible(struct ttm_resource_manager *manager, struct ttm_resource *resource,
			    const struct ttm_place *place, size_t size)
{
	return resource->start >= place->fpfn &&
	       (!place->lpfn || resource->start + PFN_UP(resource->size) <= place->lpfn);
}

static void vram_debug(struct ttm_resource_manager *manager, struct drm_printer *printer)
{
	struct kheap_segment everything = { .size = manager->size };
	struct kheap_allocation block;

	while (!kheap_next_block(heap_of(manager), &everything, &block))
		drm_printf(printer, "%#012llx: %llu bytes\n", block.address, block.size);
	drm_printf(printer, "free: %llu bytes\n", kheap_free_bytes(heap_of(manager)));
}

static const struct ttm_resource_manager_func vram_functions = {
	.alloc = vram_alloc,
	.free = vram_free,
	.intersects = vram_intersects,
	.compatible = vram_compatible,
	.debug = vram_debug,
};

/* Manage @size bytes as the memory of @type. @name is the heap's, such as the card's dev_name(). */
int kheap_ttm_init(struct ttm_device *device, unsigned int type, const char *name, u64 size)
{
	struct vram *vram = kzalloc(sizeof(*vram), GFP_KERNEL);
	char description[32];
	struct kheap *heap;

	if (!vram)
		return -ENOMEM;
	snprintf(description, sizeof(description), "first-fit,granule=%lu", PAGE_SIZE);
	heap = kheap_create_range(name, description, &(struct kheap_range){ .size = size }, 0);
	if (IS_ERR(heap)) {
		kfree(vram);
		return PTR_ERR(heap);
	}
	vram->heap = heap;
	vram->manager.func = &vram_functions;
	ttm_resource_manager_init(&vram->manager, device, size);
	ttm_set_driver_manager(device, type, &vram->manager);
	ttm_resource_manager_set_used(&vram->manager, true);
	return 0;
}
EXPORT_SYMBOL_GPL(kheap_ttm_init);

int kheap_ttm_fini(struct ttm_device *device, unsigned int type)
{
	struct ttm_resource_manager *manager = ttm_manager_type(device, type);
	int err;

	ttm_resource_manager_set_used(manager, false);
	err = ttm_resource_manager_evict_all(device, manager);
	if (err)
		return err;
	kheap_destroy(heap_of(manager));
	ttm_resource_manager_cleanup(manager);
	ttm_set_driver_manager(device, type, NULL);
	kfree(container_of(manager, struct vram, manager));
	return 0;
}
EXPORT_SYMBOL_GPL(kheap_ttm_fini);

MODULE_DESCRIPTION("An example of a TTM resource manager on kheap");
MODULE_LICENSE("GPL");
