// SPDX-License-Identifier: GPL-2.0
/*
 * A block as a dma-buf: what drivers and other processes can do with a loan.
 *
 * The dma-buf's file is held by each descriptor, mapping and importer, and in turn holds the
 * module. The loan ends when the last of them goes. None of these operations enters the heap.
 */
#include <linux/dma-buf.h>
#include <linux/dma-mapping.h>
#include <linux/io.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "compat.h"
#include "export.h"

/* MODULE_IMPORT_NS() takes a bare word up to Linux 6.12, and then a string. This suits both. */
MODULE_INFO(import_ns, "DMA_BUF");

struct buffer {
	struct kheap_loan loan;
	struct list_head device_maps;
	/* Guards the list. */
	struct mutex lock;
};

/* The buffer as one device sees it. */
struct device_map {
	struct list_head in_buffer;
	struct device *device;
	enum dma_data_direction direction;
	struct sg_table table;
	struct scatterlist segment;
};

static struct sg_table *map_for_device(struct dma_buf_attachment *attachment,
				       enum dma_data_direction direction)
{
	struct buffer *buffer = attachment->dmabuf->priv;
	struct device_map *map = kzalloc(sizeof(*map), GFP_KERNEL_ACCOUNT);
	int err;

	if (!map)
		return ERR_PTR(-ENOMEM);
	map->device = attachment->dev;
	map->direction = direction;
	map->table = (struct sg_table){ .sgl = &map->segment, .nents = 1, .orig_nents = 1 };
	sg_init_table(&map->segment, 1);
	sg_set_page(&map->segment, pfn_to_page(PHYS_PFN(buffer->loan.phys)), buffer->loan.size, 0);
	err = dma_map_sgtable(map->device, &map->table, direction, 0);
	if (err) {
		kfree(map);
		return ERR_PTR(err);
	}
	mutex_lock(&buffer->lock);
	list_add(&map->in_buffer, &buffer->device_maps);
	mutex_unlock(&buffer->lock);
	return &map->table;
}

static void unmap_for_device(struct dma_buf_attachment *attachment, struct sg_table *table,
			     enum dma_data_direction direction)
{
	struct device_map *map = container_of(table, struct device_map, table);
	struct buffer *buffer = attachment->dmabuf->priv;

	mutex_lock(&buffer->lock);
	list_del(&map->in_buffer);
	mutex_unlock(&buffer->lock);
	dma_unmap_sgtable(map->device, table, map->direction, 0);
	kfree(map);
}

/* The DMA API wants each table synced in the direction in which it was mapped. */
static int sync_all(struct buffer *buffer,
		    void (*sync)(struct device *, struct sg_table *, enum dma_data_direction))
{
	struct device_map *map;

	mutex_lock(&buffer->lock);
	list_for_each_entry(map, &buffer->device_maps, in_buffer)
		sync(map->device, &map->table, map->direction);
	mutex_unlock(&buffer->lock);
	return 0;
}

static int begin_cpu_access(struct dma_buf *dma_buf, enum dma_data_direction direction)
{
	return sync_all(dma_buf->priv, dma_sync_sgtable_for_cpu);
}

static int end_cpu_access(struct dma_buf *dma_buf, enum dma_data_direction direction)
{
	return sync_all(dma_buf->priv, dma_sync_sgtable_for_device);
}

/*
 * This maps bare frames, which cannot be pinned. A pin could outlive the loan, and show a
 * stranger the next block to be placed here. The caller has checked the mapping's bounds.
 */
static int map_for_process(struct dma_buf *dma_buf, struct vm_area_struct *vma)
{
	struct buffer *buffer = dma_buf->priv;

	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	/* A mapping that is made through an importer has passed only the importer's checks. */
	if (!(dma_buf->file->f_mode & FMODE_WRITE)) {
		if (vma->vm_flags & VM_WRITE)
			return -EACCES;
		vm_flags_clear(vma, VM_MAYWRITE);
	}
	return remap_pfn_range(vma, vma->vm_start, PHYS_PFN(buffer->loan.phys) + vma->vm_pgoff,
			       vma->vm_end - vma->vm_start, vma->vm_page_prot);
}

static int map_for_kernel(struct dma_buf *dma_buf, struct iosys_map *map)
{
	struct buffer *buffer = dma_buf->priv;

	iosys_map_set_vaddr(map, phys_to_virt(buffer->loan.phys));
	return 0;
}

static void free_buffer(struct buffer *buffer)
{
	kheap_loan_end(&buffer->loan);
	kfree(buffer);
}

static void release(struct dma_buf *dma_buf)
{
	free_buffer(dma_buf->priv);
}

static const struct dma_buf_ops operations = {
	.map_dma_buf = map_for_device,
	.unmap_dma_buf = unmap_for_device,
	.begin_cpu_access = begin_cpu_access,
	.end_cpu_access = end_cpu_access,
	.mmap = map_for_process,
	.vmap = map_for_kernel,
	.release = release,
};

/* Returns the file of a new dma-buf, with the access mode @mode; or an ERR_PTR(). */
struct file *kheap_dma_buf_create(struct kheap *heap, u64 handle, unsigned int mode,
				  struct kheap_why *why)
{
	struct buffer *buffer = kmalloc(sizeof(*buffer), heap->gfp);
	DEFINE_DMA_BUF_EXPORT_INFO(info);
	struct dma_buf *dma_buf;
	int err;

	if (!buffer)
		return ERR_PTR(-ENOMEM);
	buffer->loan = (struct kheap_loan){ .heap = heap, .handle = handle };
	INIT_LIST_HEAD(&buffer->device_maps);
	mutex_init(&buffer->lock);
	err = kheap_loan_begin(&buffer->loan, why);
	if (err) {
		kfree(buffer);
		return ERR_PTR(err);
	}

	info.ops = &operations;
	info.size = buffer->loan.size;
	info.flags = mode;
	info.priv = buffer;
	dma_buf = dma_buf_export(&info);
	if (!IS_ERR(dma_buf))
		return dma_buf->file;
	free_buffer(buffer);
	return ERR_CAST(dma_buf);
}
