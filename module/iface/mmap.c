// SPDX-License-Identifier: GPL-2.0
/*
 * Mapping a heap. A mapping holds its file, and so the module; and it counts in
 * heap->maps, which keeps the heap from being destroyed.
 */
#include <linux/mm.h>

#include "iface.h"

/* The mapping was copied by fork, or split. */
static void mapping_open(struct vm_area_struct *vma)
{
	struct kheap *heap = vma->vm_private_data;

	atomic_inc(&heap->maps);
}

static void mapping_close(struct vm_area_struct *vma)
{
	struct kheap *heap = vma->vm_private_data;

	atomic_dec(&heap->maps);
}

static int mapping_move(struct vm_area_struct *vma)
{
	return kheap_mapping_may_move(vma->vm_private_data) ? 0 : -EINVAL;
}

static const struct vm_operations_struct mapping_operations = {
	.open = mapping_open,
	.close = mapping_close,
	.mremap = mapping_move,
};

static int add_mapping(struct kheap *heap, struct vm_area_struct *vma)
{
	int err = kheap_mutator_map(heap, vma);

	if (!err)
		atomic_inc(&heap->maps);
	return err;
}

int kheap_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct kheap *heap = kheap_of_file(file->private_data);
	unsigned long pages;
	int err;

	if (!heap)
		return -EBADFD;
	if (!heap->in_region)
		return -ENXIO;
	pages = PFN_UP(heap->range.size);
	if (!(vma->vm_flags & VM_MAYSHARE) || vma->vm_pgoff > pages ||
	    vma_pages(vma) > pages - vma->vm_pgoff)
		return -EINVAL;
	err = kheap_enter(heap);
	if (err)
		return err;
	err = add_mapping(heap, vma);
	kheap_leave(heap);
	if (err)
		return err;

	/* By frame, not by page: a reference from vmsplice must not outlive the mapping. */
	err = remap_pfn_range(vma, vma->vm_start, PHYS_PFN(heap->range.phys) + vma->vm_pgoff,
			      vma->vm_end - vma->vm_start, vma->vm_page_prot);
	if (err) {
		atomic_dec(&heap->maps);
		return err;
	}
	vma->vm_private_data = heap;
	vma->vm_ops = &mapping_operations;
	return 0;
}
