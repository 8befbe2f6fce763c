// SPDX-License-Identifier: GPL-2.0
/*
 * A driver that knows nothing of kheap, for the probes to watch. Writing the name of an allocator
 * to the parameter "run" makes each kind of call on it. The allocators that are made at load
 * already have blocks by then.
 */
#include <drm/drm_mm.h>
#include <linux/genalloc.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "probe/drm_buddy.h"

/* No memory is at these addresses. */
#define BASE		0x40000000UL
#define SECOND_CHUNK	0x20000000UL

static struct gen_pool *old_pool;
static struct drm_mm old_mm;
static struct drm_mm_node old_nodes[2];
static struct drm_buddy old_buddy;
static struct list_head old_lists[2];

static struct gen_pool *make_pool(size_t size)
{
	struct gen_pool *pool = gen_pool_create(5, NUMA_NO_NODE);

	if (pool && gen_pool_add(pool, BASE, size, NUMA_NO_NODE)) {
		gen_pool_destroy(pool);
		return NULL;
	}
	return pool;
}

static noinline int use_gen_pool(void)
{
	struct genpool_data_fixed fixed = { .offset = SZ_4K };
	struct gen_pool *pool = make_pool(SZ_64K);
	unsigned long plain, aligned, by_order, reserved, later;

	if (!pool)
		return -ENOMEM;
	plain = gen_pool_alloc(pool, 100);
	aligned = (unsigned long)gen_pool_dma_alloc_align(pool, 64, NULL, 1024);
	by_order = gen_pool_alloc_algo(pool, 300, gen_pool_first_fit_order_align, NULL);
	reserved = gen_pool_alloc_algo(pool, 256, gen_pool_fixed_alloc, &fixed);
	WARN_ON(gen_pool_alloc(pool, SZ_1M));
	/* A block may be freed in parts. */
	gen_pool_free(pool, plain, 64);
	gen_pool_free(pool, aligned, 64);
	gen_pool_free(pool, plain + 64, 36);
	if (!gen_pool_add(pool, SECOND_CHUNK, SZ_4K, NUMA_NO_NODE)) {
		later = gen_pool_alloc(pool, 32);
		gen_pool_free(pool, later, 32);
	}
	gen_pool_free(pool, by_order, 300);
	gen_pool_free(pool, reserved, 256);
	gen_pool_destroy(pool);
	return 0;
}

static noinline int use_drm_mm(void)
{
	static struct drm_mm_node nodes[6];
	struct drm_mm mm;

	memset(nodes, 0, sizeof(nodes));
	drm_mm_init(&mm, BASE + SZ_4K, SZ_16M - SZ_4K);
	nodes[0].start = BASE + SZ_64K;
	nodes[0].size = SZ_8K;
	drm_mm_reserve_node(&mm, &nodes[0]);
	drm_mm_insert_node(&mm, &nodes[1], SZ_4K);
	drm_mm_insert_node_in_range(&mm, &nodes[2], SZ_8K, SZ_32K, 0, BASE + SZ_1M, BASE + SZ_2M,
				    DRM_MM_INSERT_LOW);
	drm_mm_insert_node_generic(&mm, &nodes[3], SZ_16K, 0, 0, DRM_MM_INSERT_HIGHEST);
	drm_mm_insert_node_generic(&mm, &nodes[4], SZ_4K, 3 * SZ_4K, 0, DRM_MM_INSERT_LOW);
	drm_mm_insert_node(&mm, &nodes[5], SZ_32M);
	for (int i = 0; i < ARRAY_SIZE(nodes); i++)
		if (drm_mm_node_allocated(&nodes[i]))
			drm_mm_remove_node(&nodes[i]);
	drm_mm_takedown(&mm);
	return 0;
}

/* These two got more arguments after Linux 6.1. */
static void free_list(struct drm_buddy *mm, struct list_head *list)
{
#ifdef DRM_BUDDY_TRIM_DISABLE
	drm_buddy_free_list(mm, list, 0);
#else
	drm_buddy_free_list(mm, list);
#endif
}

static int trim(struct drm_buddy *mm, u64 size, struct list_head *list)
{
#ifdef DRM_BUDDY_TRIM_DISABLE
	return drm_buddy_block_trim(mm, NULL, size, list);
#else
	return drm_buddy_block_trim(mm, size, list);
#endif
}

static noinline int use_drm_buddy(void)
{
	struct drm_buddy_block *block, *next;
	LIST_HEAD(trimmed);
	LIST_HEAD(shared);
	struct drm_buddy mm;
	int err = drm_buddy_init(&mm, SZ_16M, SZ_4K);

	if (err)
		return err;
	/* Three requests add to one list. The second gets three pieces. */
	drm_buddy_alloc_blocks(&mm, SZ_8K, SZ_32K, 24 * SZ_1K, SZ_4K, &shared, 0);
	drm_buddy_alloc_blocks(&mm, 0, SZ_1M, 7 * SZ_64K, SZ_64K, &shared,
			       DRM_BUDDY_RANGE_ALLOCATION);
	drm_buddy_alloc_blocks(&mm, 0, SZ_16M, SZ_64K, SZ_4K, &shared,
			       DRM_BUDDY_TOPDOWN_ALLOCATION);
	drm_buddy_alloc_blocks(&mm, SZ_1M, SZ_16M, SZ_1M, SZ_1M, &trimmed,
			       DRM_BUDDY_RANGE_ALLOCATION);
	trim(&mm, 3 * SZ_256K, &trimmed);
	/* This takes what is left, and gives it back when that is not enough. */
	drm_buddy_alloc_blocks(&mm, 0, SZ_16M, 15 * SZ_1M, SZ_4K, &shared, 0);
	free_list(&mm, &shared);
	list_for_each_entry_safe(block, next, &trimmed, link)
		drm_buddy_free_block(&mm, block);
	drm_buddy_fini(&mm);
	return 0;
}

/* Each of the old allocators has blocks of 4K and 8K at its start. This replaces the first. */
static noinline int use_old_allocators(void)
{
	gen_pool_free(old_pool, BASE, SZ_4K);
	WARN_ON(gen_pool_alloc(old_pool, SZ_4K) != BASE);
	drm_mm_remove_node(&old_nodes[0]);
	WARN_ON(drm_mm_insert_node(&old_mm, &old_nodes[0], SZ_4K));
	free_list(&old_buddy, &old_lists[0]);
	return drm_buddy_alloc_blocks(&old_buddy, 0, SZ_1M, SZ_4K, SZ_4K, &old_lists[0],
				      DRM_BUDDY_RANGE_ALLOCATION);
}

static int run(const char *name, const struct kernel_param *parameter)
{
	if (sysfs_streq(name, "gen_pool"))
		return use_gen_pool();
	if (sysfs_streq(name, "drm_mm"))
		return use_drm_mm();
	if (sysfs_streq(name, "drm_buddy"))
		return use_drm_buddy();
	return sysfs_streq(name, "old") && old_pool ? use_old_allocators() : -EINVAL;
}

static const struct kernel_param_ops run_operations = { .set = run };
module_param_cb(run, &run_operations, NULL, 0200);

static int __init unported_init(void)
{
	struct gen_pool *pool = make_pool(SZ_1M);

	if (!pool)
		return -ENOMEM;
	if (drm_buddy_init(&old_buddy, SZ_1M, SZ_4K)) {
		gen_pool_destroy(pool);
		return -ENOMEM;
	}
	drm_mm_init(&old_mm, 0, SZ_1M);
	for (int i = 0; i < 2; i++) {
		u64 start = i * SZ_4K, size = SZ_4K << i;

		gen_pool_alloc(pool, size);
		drm_mm_insert_node(&old_mm, &old_nodes[i], size);
		INIT_LIST_HEAD(&old_lists[i]);
		drm_buddy_alloc_blocks(&old_buddy, start, start + size, size, SZ_4K,
				       &old_lists[i], 0);
	}
	old_pool = pool;
	return 0;
}
module_init(unported_init);

static void __exit unported_exit(void)
{
	for (int i = 0; i < 2; i++) {
		drm_mm_remove_node(&old_nodes[i]);
		free_list(&old_buddy, &old_lists[i]);
	}
	gen_pool_free(old_pool, BASE, SZ_4K + SZ_8K);
	gen_pool_destroy(old_pool);
	drm_mm_takedown(&old_mm);
	drm_buddy_fini(&old_buddy);
}
module_exit(unported_exit);

MODULE_DESCRIPTION("A driver on the kernel's own allocators, for kheap's tests");
MODULE_LICENSE("GPL");
