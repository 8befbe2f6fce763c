// SPDX-License-Identifier: GPL-2.0
/*
 * A driver that imports dma-bufs, for kernels that have no real one. A file maps one buffer for
 * DMA and for the kernel, reads it, and holds it until the file is closed. Threads may not share
 * a file.
 */
#include <linux/dma-buf.h>
#include <linux/dma-mapping.h>
#include <linux/dma-resv.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "kheap_importer.h"

MODULE_INFO(import_ns, "DMA_BUF");

static struct miscdevice device;

struct imported {
	struct dma_buf *buffer;
	struct dma_buf_attachment *attachment;
	struct sg_table *table;
	struct iosys_map map;
};

/* Whatever this leaves half done, importer_release() undoes. */
static int import(struct imported *imported, int fd)
{
	int err;

	imported->buffer = dma_buf_get(fd);
	if (IS_ERR(imported->buffer))
		return PTR_ERR(imported->buffer);
	imported->attachment = dma_buf_attach(imported->buffer, device.this_device);
	if (IS_ERR(imported->attachment))
		return PTR_ERR(imported->attachment);
	dma_resv_lock(imported->buffer->resv, NULL);
	imported->table = dma_buf_map_attachment(imported->attachment, DMA_BIDIRECTIONAL);
	err = PTR_ERR_OR_ZERO(imported->table) ?: dma_buf_vmap(imported->buffer, &imported->map);
	dma_resv_unlock(imported->buffer->resv);
	return err;
}

static long importer_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct imported *imported = file->private_data;
	struct import request;
	int err;

	if (command != IMPORTER_IMPORT || imported->buffer)
		return -EINVAL;
	if (copy_from_user(&request, (void __user *)arg, sizeof(request)))
		return -EFAULT;
	err = import(imported, request.fd);
	if (err)
		return err;
	request.segments = imported->table->nents;
	request.address = sg_dma_address(imported->table->sgl);
	request.length = sg_dma_len(imported->table->sgl);
	return copy_to_user((void __user *)arg, &request, sizeof(request)) ? -EFAULT : 0;
}

static ssize_t importer_read(struct file *file, char __user *to, size_t size, loff_t *position)
{
	struct imported *imported = file->private_data;

	if (iosys_map_is_null(&imported->map))
		return -EBADFD;
	return simple_read_from_buffer(to, size, position, imported->map.vaddr,
				       imported->buffer->size);
}

static int importer_open(struct inode *inode, struct file *file)
{
	struct imported *imported = kzalloc(sizeof(*imported), GFP_KERNEL);

	file->private_data = imported;
	return imported ? 0 : -ENOMEM;
}

static int importer_release(struct inode *inode, struct file *file)
{
	struct imported *imported = file->private_data;

	if (!IS_ERR_OR_NULL(imported->table)) {
		dma_resv_lock(imported->buffer->resv, NULL);
		if (iosys_map_is_set(&imported->map))
			dma_buf_vunmap(imported->buffer, &imported->map);
		dma_buf_unmap_attachment(imported->attachment, imported->table, DMA_BIDIRECTIONAL);
		dma_resv_unlock(imported->buffer->resv);
	}
	if (!IS_ERR_OR_NULL(imported->attachment))
		dma_buf_detach(imported->buffer, imported->attachment);
	if (!IS_ERR_OR_NULL(imported->buffer))
		dma_buf_put(imported->buffer);
	kfree(imported);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = importer_open,
	.release = importer_release,
	.unlocked_ioctl = importer_ioctl,
	.read = importer_read,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = IMPORTER_NAME,
	.fops = &operations,
	.mode = 0444,
};

static int __init importer_init(void)
{
	int err = misc_register(&device);

	if (err)
		return err;
	err = dma_coerce_mask_and_coherent(device.this_device, DMA_BIT_MASK(64));
	if (err)
		misc_deregister(&device);
	return err;
}
module_init(importer_init);

static void __exit importer_exit(void)
{
	misc_deregister(&device);
}
module_exit(importer_exit);

MODULE_DESCRIPTION("An importer of dma-bufs, for kheap's tests");
MODULE_LICENSE("GPL");
