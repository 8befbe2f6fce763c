// SPDX-License-Identifier: GPL-2.0
/* The benchmark's files and parameters, and what its measurements share. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "bench.h"
#include "policy/core/arena.h"

static char only[256];
module_param_string(only, only, sizeof(only), 0444);
MODULE_PARM_DESC(only, "the allocators to measure, between commas (default all)");

static const struct measurement {
	const char *name;
	int (*run)(struct seq_file *out, void *unused);
} measurements[] = {
	{ "replay", bench_replay },
	{ "smallest", bench_smallest },
	{ "growth", bench_growth },
	{ "constrained", bench_constrained },
	{ "scaling", bench_scaling },
	{ "compaction", bench_compaction },
	{ "collection", bench_collection },
	{ "lifo", bench_lifo },
};

static struct dentry *folder;

bool bench_wanted(const char *allocator)
{
	char copy[sizeof(only)], *rest = copy;

	strscpy(copy, only, sizeof(copy));
	while (rest)
		if (!strcmp(strsep(&rest, ","), allocator))
			return true;
	return !only[0];
}

/* Step through the wanted policies that can free in any order. *@cursor starts at 0. */
bool bench_next_policy(struct kheap_policy_info *policy, unsigned int *cursor)
{
	do {
		policy->index = (*cursor)++;
		if (kheap_policy_info(policy))
			return false;
	} while (!(policy->flags & KHEAP_POLICY_GENERAL) || !bench_wanted(policy->name));
	return true;
}

/* An atomic heap, as a driver gets by default. */
struct kheap *bench_heap(const char *policy, u64 size)
{
	struct kheap_range range = { .base = BENCH_BASE, .size = size };

	return kheap_create_range(NULL, policy, &range, 0);
}

static int measurement_open(struct inode *inode, struct file *file)
{
	const struct measurement *measurement = inode->i_private;

	/* Room for all of it, or seq_file would run the measurement again. */
	return single_open_size(file, measurement->run, NULL, SZ_64K);
}

static const struct file_operations measurement_operations = {
	.owner = THIS_MODULE,
	.open = measurement_open,
	.read = seq_read,
	.release = single_release,
};

static int __init bench_init(void)
{
	folder = debugfs_create_dir(KBUILD_MODNAME, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(measurements); i++)
		debugfs_create_file(measurements[i].name, 0400, folder, (void *)&measurements[i],
				    &measurement_operations);
	return PTR_ERR_OR_ZERO(folder);
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	debugfs_remove(folder);
}
module_exit(bench_exit);

MODULE_DESCRIPTION("Benchmarks of kheap and its rivals");
MODULE_LICENSE("GPL");
