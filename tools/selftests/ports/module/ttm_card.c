// SPDX-License-Identifier: GPL-2.0
/*
 * TTM's own core gives the same buffers to two make-believe cards. One has the example's
 * resource manager, and the other TTM's range manager. Loading the module runs the test, which
 * fails if the example refuses a buffer that the other serves, or misplaces one.
 */
#include <drm/drm_vma_manager.h>
#include <drm/ttm/ttm_bo.h>
#include <drm/ttm/ttm_placement.h>
#include <drm/ttm/ttm_range_manager.h>
#include <drm/ttm/ttm_tt.h>
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/sizes.h>

#include "ttm/kheap_ttm.h"

#define VRAM_PAGES	(SZ_256M >> PAGE_SHIFT)
#define VISIBLE_PAGES	(VRAM_PAGES / 4)
#define BUFFERS		512
#define STEPS		2000

enum { OURS, STOCK, CARDS };

/*
 * Two managers place buffers differently, so in a full card each refuses some that the other
 * happens to have room for. Each trial rules that luck out in its own way.
 */
static const struct trial {
	const char *name;
	unsigned int buffers;
	bool evicts;
	/* The stock manager is told to put each buffer just where the example did. */
	bool mirrors;
} trials[] = {
	{ "roomy", BUFFERS / 4 },
	{ "evicting", BUFFERS, .evicts = true },
	{ "mirrored", BUFFERS, .mirrors = true },
};

static struct ttm_device cards[CARDS];
static struct drm_vma_offset_manager offsets;
static struct ttm_buffer_object *buffers[BUFFERS][CARDS];
static struct rnd_state random_state;
static unsigned int requests, refusals[CARDS], evictions[CARDS];

static struct ttm_tt *create_pages(struct ttm_buffer_object *buffer, u32 flags)
{
	struct ttm_tt *pages = kzalloc(sizeof(*pages), GFP_KERNEL);

	if (pages && !ttm_tt_init(pages, buffer, flags, ttm_cached, 0))
		return pages;
	kfree(pages);
	return NULL;
}

static void destroy_pages(struct ttm_device *card, struct ttm_tt *pages)
{
	ttm_tt_fini(pages);
	kfree(pages);
}

/* With nowhere to go, an evicted buffer loses its contents. */
static void evict_to_nowhere(struct ttm_buffer_object *buffer, struct ttm_placement *placement)
{
	evictions[buffer->bdev - cards]++;
	placement->num_placement = 0;
}

static int move(struct ttm_buffer_object *buffer, bool evict, struct ttm_operation_ctx *context,
		struct ttm_resource *to, struct ttm_place *hop)
{
	ttm_bo_move_null(buffer, to);
	return 0;
}

static const struct ttm_device_funcs card_functions = {
	.ttm_tt_create = create_pages,
	.ttm_tt_destroy = destroy_pages,
	.eviction_valuable = ttm_bo_eviction_valuable,
	.evict_flags = evict_to_nowhere,
	.move = move,
};

static void destroy_buffer(struct ttm_buffer_object *buffer)
{
	dma_resv_fini(&buffer->base._resv);
	kfree(buffer);
}

/* Returns NULL if it is refused. */
static struct ttm_buffer_object *new_buffer(int card, u32 pages, u32 align,
					    const struct ttm_place *place)
{
	struct ttm_buffer_object *buffer = kzalloc(sizeof(*buffer), GFP_KERNEL | __GFP_NOFAIL);
	struct ttm_placement placement = { .num_placement = 1, .placement = place };

	buffer->base.size = PFN_PHYS(pages);
	dma_resv_init(&buffer->base._resv);
	if (!ttm_bo_init_validate(&cards[card], buffer, ttm_bo_type_kernel, &placement, align,
				  false, NULL, NULL, destroy_buffer))
		return buffer;
	refusals[card]++;
	return NULL;
}

static void put_buffers(struct ttm_buffer_object **pair)
{
	for (int card = 0; card < CARDS; card++) {
		if (pair[card])
			ttm_bo_put(pair[card]);
		pair[card] = NULL;
	}
}

static u32 below(u32 limit)
{
	return prandom_u32_state(&random_state) % limit;
}

/* A third of the buffers must be where the CPU can see them, and a third are kept away. */
static int step(const struct trial *trial, struct ttm_buffer_object **pair)
{
	u32 pages = 1 + below(1024 >> below(7)), align = below(4) ? 0 : 16, kind = below(3), start;
	struct ttm_place place = {
		.mem_type = TTM_PL_VRAM,
		.lpfn = kind == 0 ? VISIBLE_PAGES : 0,
		.flags = (kind == 1 ? TTM_PL_FLAG_TOPDOWN : 0) |
			 (trial->evicts ? 0 : TTM_PL_FLAG_DESIRED),
	};

	put_buffers(pair);
	requests++;
	pair[OURS] = new_buffer(OURS, pages, align, &place);
	if (pair[OURS]) {
		start = pair[OURS]->resource->start;
		if (start + pages > (place.lpfn ?: VRAM_PAGES) || (align && start % align))
			return -EDOM;
		if (trial->mirrors) {
			place.fpfn = start;
			place.lpfn = start + pages;
		}
	}
	pair[STOCK] = new_buffer(STOCK, pages, align, &place);
	/* A mirror that is refused shows that two of the example's buffers overlap. */
	return (pair[STOCK] && !pair[OURS]) || (trial->mirrors && pair[OURS] && !pair[STOCK]) ?
	       -EDOM : 0;
}

static int run(const struct trial *trial)
{
	int err = 0;

	prandom_seed_state(&random_state, 1);
	requests = 0;
	memset(refusals, 0, sizeof(refusals));
	memset(evictions, 0, sizeof(evictions));
	for (; requests < STEPS && !err; cond_resched())
		err = step(trial, buffers[below(trial->buffers)]);
	for (int i = 0; i < BUFFERS; i++)
		put_buffers(buffers[i]);
	pr_info("%s: of %u buffers the example refused %u and evicted %u; the range manager %u and %u\n",
		trial->name, requests, refusals[OURS], evictions[OURS], refusals[STOCK],
		evictions[STOCK]);
	return err;
}

static int run_with_managers(void)
{
	int err = kheap_ttm_init(&cards[OURS], TTM_PL_VRAM, "0000:03:00.0", PFN_PHYS(VRAM_PAGES));

	if (err)
		return err;
	err = ttm_range_man_init(&cards[STOCK], TTM_PL_VRAM, false, VRAM_PAGES);
	if (!err) {
		for (int i = 0; i < ARRAY_SIZE(trials) && !err; i++)
			err = run(&trials[i]);
		ttm_range_man_fini(&cards[STOCK], TTM_PL_VRAM);
	}
	return kheap_ttm_fini(&cards[OURS], TTM_PL_VRAM) ?: err;
}

static int __init card_init(void)
{
	int made = 0, err = 0;

	drm_vma_offset_manager_init(&offsets, 0, VRAM_PAGES);
	while (made < CARDS && !err) {
		err = ttm_device_init(&cards[made], &card_functions, NULL, NULL, &offsets, false,
				      false);
		made += !err;
	}
	err = err ?: run_with_managers();
	while (made--)
		ttm_device_fini(&cards[made]);
	drm_vma_offset_manager_destroy(&offsets);
	return err;
}
module_init(card_init);

static void __exit card_exit(void)
{
}
module_exit(card_exit);

MODULE_DESCRIPTION("Two cards for kheap's TTM example");
MODULE_LICENSE("GPL");
