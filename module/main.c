// SPDX-License-Identifier: GPL-2.0
/* kheap: the classic allocation strategies, over a contiguous region. Loading and unloading. */
#include <linux/module.h>

#include "contiguous.h"
#include "heap/heap.h"
#include "heap/table.h"
#include "iface/iface.h"
#include "policy/core/arena.h"
#include "region.h"

static char *size = "64M";
module_param(size, charp, 0444);
MODULE_PARM_DESC(size, "the size of the region, with K, M or G; or 0 for none (default 64M)");

static char *below;
module_param(below, charp, 0444);
MODULE_PARM_DESC(below, "keep the region below this physical address, such as 4G (default anywhere)");

static int node = NUMA_NO_NODE;
module_param(node, int, 0444);
MODULE_PARM_DESC(node, "keep the region on this NUMA node (default any)");

static char *policy = "buddy";
module_param(policy, charp, 0444);
MODULE_PARM_DESC(policy, "the description of the heap named 'default', or none (default buddy)");

static int __init create_default_heap(void)
{
	struct kheap_spec spec = { .name = "default", .description = policy };
	struct kheap_region_info region;
	struct kheap_why why;
	struct kheap *heap;

	kheap_region_info(&region);
	if (!region.size || !strcmp(policy, "none"))
		return 0;
	heap = kheap_heap_create(&spec, &why);
	if (IS_ERR(heap)) {
		pr_err("policy=%s: %s\n", policy, why.text);
		return PTR_ERR(heap);
	}
	kheap_put(heap);
	return 0;
}

static int __init parse_location(struct kheap_location *location)
{
	*location = (struct kheap_location){ .below = U64_MAX, .node = node };
	if (below && kheap_parse_size(below, &location->below)) {
		pr_err("below=%s: expected an address, such as 4G\n", below);
		return -EINVAL;
	}
	if (node != NUMA_NO_NODE && (node < 0 || node >= nr_node_ids || !node_online(node))) {
		pr_err("node=%d: this machine has no such NUMA node\n", node);
		return -EINVAL;
	}
	return 0;
}

static int __init kheap_init(void)
{
	struct kheap_location location;
	u64 bytes;
	int err;

	if (kheap_parse_size(size, &bytes)) {
		pr_err("size=%s: expected a size, such as 64M or 1G\n", size);
		return -EINVAL;
	}
	kheap_limits_init(bytes);
	kheap_reclaim_register();
	err = parse_location(&location) ?: kheap_builtin_policies_register();
	err = err ?: kheap_region_init(bytes, &location);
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
