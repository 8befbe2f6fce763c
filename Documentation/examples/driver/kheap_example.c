// SPDX-License-Identifier: GPL-2.0
/*
 * A driver for a make-believe card with 16 MiB of memory of its own, which the CPU
 * cannot reach. The firmware owns the first 64 KiB; kheap hands out the rest.
 */
#include <linux/err.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <kheap/kheap.h>

static const struct kheap_range card_memory = { .base = 0, .size = SZ_16M };
static struct kheap *heap;
static u64 ring, command;

/* The card is done with a command. An atomic heap needs no care in an interrupt. */
static void card_interrupt(struct irq_work *work)
{
	kheap_free(heap, command);
}

static int send_command(void)
{
	struct irq_work completion = IRQ_WORK_INIT(card_interrupt);
	int err = kheap_alloc(heap, 48, GFP_KERNEL, &command);

	if (err)
		return err;
	irq_work_queue(&completion);
	irq_work_sync(&completion);
	return 0;
}

static int __init example_init(void)
{
	int err;

	heap = kheap_create_range("example", "zones", &card_memory, 0);
	if (IS_ERR(heap))
		return PTR_ERR(heap);
	err = kheap_reserve(heap, 0, SZ_64K);
	if (!err)
		err = kheap_alloc_aligned(heap, SZ_16K, SZ_1M, GFP_KERNEL, &ring);
	if (!err)
		err = send_command();
	if (err)
		kheap_destroy(heap);
	return err;
}
module_init(example_init);

static void __exit example_exit(void)
{
	kheap_free(heap, ring);
	kheap_free(heap, 0);
	/* Any block that was left would be listed in the log. */
	kheap_destroy(heap);
}
module_exit(example_exit);

MODULE_DESCRIPTION("An example of kheap's driver API");
MODULE_LICENSE("GPL");
