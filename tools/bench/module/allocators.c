// SPDX-License-Identifier: GPL-2.0
/*
 * kheap and its rivals, behind the same two calls. Each is thread-safe: gen_pool and
 * kmalloc by themselves, drm_mm under a spinlock that interrupts could take, and the
 * DRM buddy, which allocates, under a mutex.
 */
#include <linux/genalloc.h>
#include <linux/log2.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <drm/drm_buddy.h>
#include <drm/drm_mm.h>

#include "replay.h"

/* Recent kernels, and some stable ones, have renamed it. */
#ifndef GPU_BUDDY_MAX_ORDER
#define gpu_buddy		drm_buddy
#define gpu_buddy_init		drm_buddy_init
#define gpu_buddy_fini		drm_buddy_fini
#define gpu_buddy_alloc_blocks	drm_buddy_alloc_blocks
#define gpu_buddy_free_block	drm_buddy_free_block
#define gpu_buddy_block		drm_buddy_block
#endif

#define GRANULE BIT(BENCH_GRANULE_SHIFT)
/* The DRM buddy's smallest block is 4 KiB, which stands for a granule. */
#define DRM_BUDDY_SCALE (SZ_4K / GRANULE)

static __always_inline bool alloc_kheap(void *heap, void *slot, u32 size)
{
	if (likely(!kheap_alloc(heap, size, GFP_KERNEL, slot)))
		return true;
	*(u64 *)slot = 0;
	return false;
}

static __always_inline void free_kheap(void *heap, void *slot, u32 size)
{
	if (likely(*(u64 *)slot))
		kheap_free(heap, *(u64 *)slot);
}

static size_t replay_kheap(struct contender *contender, const struct step *step, size_t count)
{
	return replay_steps(contender, step, count, sizeof(u64), alloc_kheap, free_kheap);
}

static void *create_kheap(const char *policy, u64 size)
{
	return bench_heap(policy, size);
}

static void destroy_kheap(void *heap)
{
	kheap_destroy(heap);
}

const struct allocator bench_kheap = { "kheap", sizeof(u64), create_kheap, destroy_kheap,
				       replay_kheap };

static __always_inline bool alloc_kmalloc(void *unused, void *slot, u32 size)
{
	*(void **)slot = kmalloc(size, GFP_KERNEL | __GFP_NOWARN);
	return *(void **)slot;
}

static __always_inline void free_kmalloc(void *unused, void *slot, u32 size)
{
	kfree(*(void **)slot);
}

static size_t replay_kmalloc(struct contender *contender, const struct step *step, size_t count)
{
	return replay_steps(contender, step, count, sizeof(void *), alloc_kmalloc, free_kmalloc);
}

static __always_inline bool alloc_gen_pool(void *pool, void *slot, u32 size)
{
	*(unsigned long *)slot = gen_pool_alloc(pool, size);
	return *(unsigned long *)slot;
}

static __always_inline void free_gen_pool(void *pool, void *slot, u32 size)
{
	if (likely(*(unsigned long *)slot))
		gen_pool_free(pool, *(unsigned long *)slot, size);
}

static size_t replay_gen_pool(struct contender *contender, const struct step *step, size_t count)
{
	return replay_steps(contender, step, count, sizeof(unsigned long), alloc_gen_pool,
			    free_gen_pool);
}

static void *create_gen_pool(const char *name, u64 size)
{
	struct gen_pool *pool = gen_pool_create(BENCH_GRANULE_SHIFT, NUMA_NO_NODE);

	if (!pool)
		return ERR_PTR(-ENOMEM);
	if (gen_pool_add(pool, BENCH_BASE, size, NUMA_NO_NODE)) {
		gen_pool_destroy(pool);
		return ERR_PTR(-ENOMEM);
	}
	if (strstr(name, "best"))
		gen_pool_set_algo(pool, gen_pool_best_fit, NULL);
	return pool;
}

static void destroy_gen_pool(void *pool)
{
	gen_pool_destroy(pool);
}

/* Its nodes are the slots, so they are made beforehand and cost it nothing. */
struct locked_drm_mm {
	spinlock_t lock; /* Guards @mm. */
	struct drm_mm mm;
	enum drm_mm_insert_mode mode;
};

static __always_inline bool alloc_drm_mm(void *state, void *node, u32 size)
{
	struct locked_drm_mm *locked = state;
	unsigned long flags;
	int err;

	spin_lock_irqsave(&locked->lock, flags);
	err = drm_mm_insert_node_generic(&locked->mm, node, round_up((u64)size, GRANULE), 0, 0,
					 locked->mode);
	spin_unlock_irqrestore(&locked->lock, flags);
	return !err;
}

static __always_inline void free_drm_mm(void *state, void *node, u32 size)
{
	struct locked_drm_mm *locked = state;
	unsigned long flags;

	spin_lock_irqsave(&locked->lock, flags);
	if (likely(drm_mm_node_allocated(node)))
		drm_mm_remove_node(node);
	spin_unlock_irqrestore(&locked->lock, flags);
}

static size_t replay_drm_mm(struct contender *contender, const struct step *step, size_t count)
{
	return replay_steps(contender, step, count, sizeof(struct drm_mm_node), alloc_drm_mm,
			    free_drm_mm);
}

static void *create_drm_mm(const char *name, u64 size)
{
	struct locked_drm_mm *locked = kzalloc(sizeof(*locked), GFP_KERNEL);

	if (!locked)
		return ERR_PTR(-ENOMEM);
	spin_lock_init(&locked->lock);
	drm_mm_init(&locked->mm, BENCH_BASE, size);
	locked->mode = strstr(name, "best") ? DRM_MM_INSERT_BEST : DRM_MM_INSERT_LOW;
	return locked;
}

static void destroy_drm_mm(void *state)
{
	struct locked_drm_mm *locked = state;

	drm_mm_takedown(&locked->mm);
	kfree(locked);
}

struct locked_drm_buddy {
	struct mutex lock; /* Guards @buddy. */
	struct gpu_buddy buddy;
	u64 size;
};

/* A power of two gets one contiguous block, by its shortest path. */
static __always_inline bool alloc_drm_buddy(void *state, void *slot, u32 size)
{
	u64 scaled = roundup_pow_of_two(round_up((u64)size, GRANULE)) * DRM_BUDDY_SCALE;
	struct locked_drm_buddy *locked = state;
	struct gpu_buddy_block **block = slot;
	LIST_HEAD(blocks);

	mutex_lock(&locked->lock);
	if (scaled <= locked->size)
		gpu_buddy_alloc_blocks(&locked->buddy, 0, locked->size, scaled, scaled, &blocks, 0);
	mutex_unlock(&locked->lock);
	*block = list_first_entry_or_null(&blocks, struct gpu_buddy_block, link);
	return *block;
}

static __always_inline void free_drm_buddy(void *state, void *slot, u32 size)
{
	struct gpu_buddy_block *block = *(struct gpu_buddy_block **)slot;
	struct locked_drm_buddy *locked = state;

	mutex_lock(&locked->lock);
	if (likely(block))
		gpu_buddy_free_block(&locked->buddy, block);
	mutex_unlock(&locked->lock);
}

static size_t replay_drm_buddy(struct contender *contender, const struct step *step, size_t count)
{
	return replay_steps(contender, step, count, sizeof(void *), alloc_drm_buddy,
			    free_drm_buddy);
}

static void *create_drm_buddy(const char *name, u64 size)
{
	struct locked_drm_buddy *locked = kzalloc(sizeof(*locked), GFP_KERNEL);

	if (!locked || gpu_buddy_init(&locked->buddy, size * DRM_BUDDY_SCALE, SZ_4K)) {
		kfree(locked);
		return ERR_PTR(-ENOMEM);
	}
	mutex_init(&locked->lock);
	locked->size = size * DRM_BUDDY_SCALE;
	return locked;
}

static void destroy_drm_buddy(void *state)
{
	struct locked_drm_buddy *locked = state;

	gpu_buddy_fini(&locked->buddy);
	kfree(locked);
}

const struct allocator bench_rivals[] = {
	{ "kmalloc", sizeof(void *), .replay = replay_kmalloc },
	{ "gen_pool-first", sizeof(long), create_gen_pool, destroy_gen_pool, replay_gen_pool },
	{ "gen_pool-best", sizeof(long), create_gen_pool, destroy_gen_pool, replay_gen_pool },
	{ "drm_mm-low", sizeof(struct drm_mm_node), create_drm_mm, destroy_drm_mm, replay_drm_mm },
	{ "drm_mm-best", sizeof(struct drm_mm_node), create_drm_mm, destroy_drm_mm, replay_drm_mm },
	{ "drm_buddy", sizeof(void *), create_drm_buddy, destroy_drm_buddy, replay_drm_buddy },
	{}
};
