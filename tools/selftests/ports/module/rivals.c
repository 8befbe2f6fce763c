// SPDX-License-Identifier: GPL-2.0
/*
 * Give the same random requests to first fit and to an allocator of the kernel's. They must
 * refuse the same ones, and give the rest the same address. Loading the module runs the test.
 */
#include <drm/drm_mm.h>
#include <linux/genalloc.h>
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <kheap/kheap.h>

#define GRANULE_SHIFT	6
#define GRANULE		BIT(GRANULE_SHIFT)
/* Not aligned to much, so that aligning an offset instead of an address would show. */
#define BASE		(SZ_1G + 3 * GRANULE)
#define SIZE		SZ_1M
#define BLOCKS		1024
#define STEPS		20000

static unsigned int seed = 1;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "the seed of the requests (default 1)");

struct duel {
	struct rnd_state random;
	struct kheap *heap;
	/* With no pool, the rival is drm_mm. */
	struct gen_pool *pool;
	struct drm_mm mm;
	/* A node's size is 0 while it holds no block. */
	struct drm_mm_node nodes[BLOCKS];
	unsigned int served, refused;
};

static u32 below(struct duel *duel, u32 limit)
{
	return prandom_u32_state(&duel->random) % limit;
}

/* gen_pool knows only of alignment. */
static struct kheap_allocation random_request(struct duel *duel)
{
	struct kheap_allocation request = {
		.size = GRANULE * (1 + below(duel, 256 >> below(duel, 6))),
		.align = below(duel, 2) ? GRANULE << below(duel, 9) : 0,
	};

	if (!duel->pool && below(duel, 2))
		request.where.flags = KHEAP_PLACE_TOP;
	if (!duel->pool && below(duel, 2)) {
		request.where.low = BASE - SZ_4K + GRANULE * below(duel, SIZE / GRANULE);
		request.where.high = request.where.low + GRANULE * (1 + below(duel, 4096));
	}
	return request;
}

static int ask_rival(struct duel *duel, const struct kheap_allocation *request,
		     struct drm_mm_node *node)
{
	struct genpool_data_align data = { request->align ?: GRANULE };

	if (!duel->pool)
		return drm_mm_insert_node_in_range(&duel->mm, node, request->size, request->align,
						   0, request->where.low,
						   request->where.high ?: U64_MAX,
						   request->where.flags ? DRM_MM_INSERT_HIGH :
									  DRM_MM_INSERT_LOW);
	node->start = gen_pool_alloc_algo(duel->pool, request->size, gen_pool_first_fit_align,
					  &data);
	node->size = node->start ? request->size : 0;
	return node->start ? 0 : -ENOSPC;
}

static void free_in_rival(struct duel *duel, struct drm_mm_node *node)
{
	if (duel->pool)
		gen_pool_free(duel->pool, node->start, node->size);
	else
		drm_mm_remove_node(node);
	*node = (struct drm_mm_node){};
}

static int step(struct duel *duel, struct drm_mm_node *node)
{
	struct kheap_allocation request;
	int ours, theirs;

	if (node->size) {
		ours = kheap_free(duel->heap, node->start);
		free_in_rival(duel, node);
		return ours;
	}
	request = random_request(duel);
	ours = kheap_place(duel->heap, &request, GFP_KERNEL);
	theirs = ask_rival(duel, &request, node);
	duel->served += !ours;
	duel->refused += !!ours;
	if (ours == theirs && (ours || request.address == node->start))
		return 0;
	pr_err("%llu bytes, align %llu, within %#llx:%#llx, flags %u: %d at %#llx, not %d at %#llx\n",
	       request.size, request.align, request.where.low, request.where.high,
	       request.where.flags, ours, request.address, theirs, node->start);
	return -EDOM;
}

static int run(struct duel *duel, const char *rival)
{
	struct kheap_range range = { BASE, SIZE };
	int err = 0;

	duel->heap = kheap_create_range(NULL, "first-fit,granule=64", &range, 0);
	if (IS_ERR(duel->heap))
		return PTR_ERR(duel->heap);
	duel->served = 0;
	duel->refused = 0;
	for (int i = 0; i < STEPS && !err; i++, cond_resched())
		err = step(duel, &duel->nodes[below(duel, BLOCKS)]);
	for (struct drm_mm_node *node = duel->nodes; node < duel->nodes + BLOCKS; node++)
		if (node->size)
			step(duel, node);
	kheap_destroy(duel->heap);
	if (!err)
		pr_info("%s agrees on %u addresses and %u refusals\n", rival, duel->served,
			duel->refused);
	return err;
}

static int run_gen_pool(struct duel *duel)
{
	int err;

	duel->pool = gen_pool_create(GRANULE_SHIFT, NUMA_NO_NODE);
	if (!duel->pool)
		return -ENOMEM;
	err = gen_pool_add(duel->pool, BASE, SIZE, NUMA_NO_NODE) ?: run(duel, "gen_pool");
	gen_pool_destroy(duel->pool);
	return err;
}

static int __init rivals_init(void)
{
	struct duel *duel = kvzalloc(sizeof(*duel), GFP_KERNEL);
	int err;

	if (!duel)
		return -ENOMEM;
	prandom_seed_state(&duel->random, seed);
	drm_mm_init(&duel->mm, BASE, SIZE);
	err = run(duel, "drm_mm") ?: run_gen_pool(duel);
	drm_mm_takedown(&duel->mm);
	kvfree(duel);
	return err;
}
module_init(rivals_init);

static void __exit rivals_exit(void)
{
}
module_exit(rivals_exit);

MODULE_DESCRIPTION("Compare kheap's first fit with drm_mm and gen_pool");
MODULE_LICENSE("GPL");
