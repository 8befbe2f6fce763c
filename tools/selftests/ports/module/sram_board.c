// SPDX-License-Identifier: GPL-2.0
/*
 * A make-believe board for the SRAM example: two banks, which are really pages, and a client
 * that takes as many buffers as it can. It holds them for as long as the module is loaded.
 */
#include <linux/io.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/sizes.h>

#include "sram/kheap_sram.h"

#define BANKS		2
#define BANK_SIZE	SZ_128K
/* Five would fit in a bank, but one of them would cross a boundary. */
#define BUFFER_SIZE	(24 * SZ_1K)
#define BUFFERS_MAX	(BANKS * BANK_SIZE / BUFFER_SIZE)

static struct platform_device *sram;
static void *banks[BANKS];
static phys_addr_t buffers[BUFFERS_MAX];
static unsigned int taken;
module_param(taken, uint, 0444);
MODULE_PARM_DESC(taken, "out: how many buffers the client got");

static int take_buffers(void)
{
	void *memory;

	while (taken < BUFFERS_MAX &&
	       (memory = kheap_sram_alloc(&sram->dev, BUFFER_SIZE, GFP_ATOMIC, &buffers[taken]))) {
		phys_addr_t phys = buffers[taken++];

		memset(memory, taken, BUFFER_SIZE);
		if (memchr_inv(phys_to_virt(phys), taken, BUFFER_SIZE))
			return -EDOM;
	}
	return 0;
}

static void tear_down(void)
{
	while (taken)
		kheap_sram_free(&sram->dev, buffers[--taken]);
	platform_device_unregister(sram);
	for (int i = 0; i < BANKS; i++)
		free_pages((unsigned long)banks[i], get_order(BANK_SIZE));
}

static int __init board_init(void)
{
	struct resource resources[BANKS];
	int err = 0;

	for (int i = 0; i < BANKS; i++) {
		banks[i] = (void *)__get_free_pages(GFP_KERNEL, get_order(BANK_SIZE));
		if (!banks[i]) {
			err = -ENOMEM;
			break;
		}
		resources[i] = (struct resource){
			.start = __pa(banks[i]),
			.end = __pa(banks[i]) + BANK_SIZE - 1,
			.flags = IORESOURCE_MEM,
		};
	}
	if (!err)
		sram = platform_device_register_simple("kheap-sram", 0, resources, BANKS);
	err = err ?: PTR_ERR_OR_ZERO(sram);
	if (!err)
		err = sram->dev.driver ? take_buffers() : -ENODEV;
	if (err)
		tear_down();
	return err;
}
module_init(board_init);
module_exit(tear_down);

MODULE_DESCRIPTION("A board for kheap's SRAM example");
MODULE_LICENSE("GPL");
