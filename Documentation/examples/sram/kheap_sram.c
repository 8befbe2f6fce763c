// SPDX-License-Identifier: GPL-2.0
/*
 * A platform driver for on-chip SRAM, which comes in one or more banks. One heap serves them
 * all, by physical address. The chip's DMA engine cannot cross a 64 KiB boundary.
 */
#include <linux/debugfs.h>
#include <linux/io.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <kheap/kheap.h>

#include "kheap_sram.h"

void *kheap_sram_alloc(struct device *sram, size_t size, gfp_t gfp, phys_addr_t *phys)
{
	struct kheap_allocation buffer = { .size = size, .where.boundary = SZ_64K };
	struct kheap *heap = dev_get_drvdata(sram);

	if (kheap_place(heap, &buffer, gfp))
		return NULL;
	*phys = buffer.address;
	return kheap_virt(heap, buffer.address);
}
EXPORT_SYMBOL_GPL(kheap_sram_alloc);

void kheap_sram_free(struct device *sram, phys_addr_t phys)
{
	kheap_free(dev_get_drvdata(sram), phys);
}
EXPORT_SYMBOL_GPL(kheap_sram_free);

static ssize_t free_bytes_show(struct device *dev, struct device_attribute *attribute, char *text)
{
	return sysfs_emit(text, "%llu\n", kheap_free_bytes(dev_get_drvdata(dev)));
}
static DEVICE_ATTR_RO(free_bytes);

static struct attribute *sram_attrs[] = { &dev_attr_free_bytes.attr, NULL };
ATTRIBUTE_GROUPS(sram);

static int map_show(struct seq_file *file, void *unused)
{
	return kheap_print(file->private, file);
}
DEFINE_SHOW_ATTRIBUTE(map);

static void remove_file(void *file)
{
	debugfs_remove(file);
}

static int add_bank(struct device *dev, struct kheap *heap, const struct resource *bank)
{
	struct kheap_range range = { bank->start, resource_size(bank), .phys = bank->start };

	range.memory = devm_memremap(dev, bank->start, range.size, MEMREMAP_WB | MEMREMAP_WC);
	return PTR_ERR_OR_ZERO(range.memory) ?: kheap_add_range(heap, &range);
}

static int sram_probe(struct platform_device *platform)
{
	/* The span costs nothing, so it can be every address that a bank may have. */
	static const struct kheap_range span = { .size = BIT_ULL(52) };
	struct device *dev = &platform->dev;
	struct resource *bank;
	struct kheap *heap;

	heap = devm_kheap_create(dev, dev_name(dev), "tlsf,granule=32", &span, KHEAP_SPARSE);
	if (IS_ERR(heap))
		return PTR_ERR(heap);
	for (int i = 0; (bank = platform_get_resource(platform, IORESOURCE_MEM, i)); i++) {
		int err = add_bank(dev, heap, bank);

		if (err)
			return dev_err_probe(dev, err, "cannot use the bank %pR\n", bank);
	}
	dev_set_drvdata(dev, heap);
	return devm_add_action_or_reset(dev, remove_file,
					debugfs_create_file(dev_name(dev), 0400, NULL, heap,
							    &map_fops));
}

/* It needs no remove(): the heap goes with the device, and lists any block that was leaked. */
static struct platform_driver sram_driver = {
	.driver = { .name = "kheap-sram", .dev_groups = sram_groups },
	.probe = sram_probe,
};
module_platform_driver(sram_driver);

MODULE_DESCRIPTION("An example of an SRAM driver on kheap");
MODULE_LICENSE("GPL");
