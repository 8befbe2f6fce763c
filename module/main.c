// SPDX-License-Identifier: GPL-2.0
/* kheap: the classic allocation strategies, over a contiguous region. Loading and unloading. */
#include <linux/module.h>

#include "heap/heap.h"
#include "heap/table.h"
#include "iface/iface.h"
#include "policy/core/arena.h"
#include "region.h"

static char *size = "64M";
module_param(size, charp, 0444);
MODULE_PARM_DESC(size, "the size of the region, with K, M or G (default 64M)");

static char *policy = "buddy";
module_param(policy, charp, 0444);
MODULE_PARM_DESC(policy, "the description of the heap named 'default', or none (default buddy)");

static int __init create_default_heap(void)
{
	struct kheap_spec spec = { .name = "default", .description = policy };
	struct kheap_why why;
	struct kheap *heap;

	if (!strcmp(policy, "none"))
		return 0;
	heap = kheap_heap_create(&spec, &why);
	if (IS_ERR(heap)) {
		pr_err("policy=%s: %s\n", policy, why.text);
		return PTR_ERR(heap);
	}
	kheap_put(heap);
	return 0;
}

static int __init kheap_init(void)
{
	u64 bytes;
	int err;

	if (kheap_parse_size(size, &bytes) || !bytes) {
		pr_err("size=%s: expected a size, such as 64M or 1G\n", size);
		return -EINVAL;
	}
	kheap_limits_init(bytes);
	kheap_reclaim_register();
	err = kheap_builtin_policies_register() ?: kheap_region_init(bytes);
	if (err)
		return err;
	err = kheap_proc_init();
	if (err)
		goto no_proc;
	err = kheap_table_init();
	if (err)
		goto no_table;
	err = create_default_heap() ?: kheap_control_init();
	if (err)
		goto no_control;
	err = kheap_device_init();
	if (!err)
		return 0;

	kheap_control_exit();
no_control:
	kheap_heap_destroy_all();
	kheap_table_exit();
no_table:
	kheap_proc_exit();
no_proc:
	kheap_region_exit();
	return err;
}
module_init(kheap_init);

static void __exit kheap_exit(void)
{
	kheap_device_exit();
	kheap_control_exit();
	kheap_heap_destroy_all();
	kheap_table_exit();
	kheap_proc_exit();
	kheap_region_exit();
}
module_exit(kheap_exit);

MODULE_DESCRIPTION("The classic allocation strategies over a contiguous region");
MODULE_LICENSE("GPL");
