// SPDX-License-Identifier: GPL-2.0
/* The other suites lean on check(), so each of these damages a record to see that it notices. */
#include "fixture.h"
#include "policy/buddy_map.h"
#include "policy/zones.h"

/* Flip @bits of @field, expect a complaint that has @words, and flip them back. */
static void expect_noticed(struct kunit *test, struct kheap *heap, void *field, u8 bits,
			   const char *words)
{
	struct kheap_why why = {};

	*(u8 *)field ^= bits;
	KUNIT_EXPECT_EQ(test, kheap_check(heap, &why), -EUCLEAN);
	*(u8 *)field ^= bits;
	KUNIT_EXPECT_NOT_NULL_MSG(test, strstr(why.text, words), "'%s' lacks '%s'", why.text,
				  words);
}

/* A block, a hole, a block, and the top. */
static struct kheap *heap_with_a_hole(struct kunit *test, const char *description)
{
	struct kheap *heap = sleeping_heap(test, SZ_64K, "%s", description);
	u64 hole;

	must_alloc(test, heap, SZ_1K);
	hole = must_alloc(test, heap, SZ_1K);
	must_alloc(test, heap, SZ_2K);
	must_free(test, heap, hole);
	return heap;
}

static void damage_to_a_tree(struct kunit *test)
{
	struct kheap *heap = heap_with_a_hole(test, "first-fit");
	struct fit *fit = kheap_state(heap->arena);
	struct fit_block *block = fit->edge.above, *hole = block->above;

	expect_noticed(test, heap, &block->kind, FIT_USED, "touch");
	expect_noticed(test, heap, &block->offset, 8, "looked up");
	expect_noticed(test, heap, &block->size, 8, "the next starts");
	expect_noticed(test, heap, &block->slack, 1, "asked for");
	expect_noticed(test, heap, &hole->subtree_size, 8, "stale");
	expect_noticed(test, heap, &fit->holes, 1, "holes of up to");
}

static void damage_to_bins(struct kunit *test)
{
	struct kheap *heap = heap_with_a_hole(test, "tlsf");
	struct fit_bins *bins = kheap_state(heap->arena);

	expect_noticed(test, heap, &bins->in_use[0], 2, "bitmap");
	expect_noticed(test, heap, &bins->fit.edge.above->above->bin, 1, "does not belong");
}

static void damage_to_buddies(struct kunit *test)
{
	struct kheap *heap = heap_with_a_hole(test, "buddy");
	struct buddy_map *map = kheap_state(heap->arena);

	expect_noticed(test, heap, &map->order[0].free_blocks, 1, "marked free");
	expect_noticed(test, heap, &map->free_orders, 1, "mask");
	expect_noticed(test, heap, &map->root->free[0], 1, "bitmap");
}

static void damage_to_a_run(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_64K, "zones");
	struct zones *zones = kheap_state(heap->arena);
	struct zones_run *run;

	for (int i = 0; i < 10; i++)
		run = zones_map_find(&zones->map, must_alloc(test, heap, 16));
	KUNIT_ASSERT_NOT_NULL(test, run->owner);
	expect_noticed(test, heap, &run->used, 2, "lost count");
	expect_noticed(test, heap, &run->tag[run->slots - 1], 1, "broken chain");
}

static struct kunit_case check_cases[] = {
	KUNIT_CASE(damage_to_a_tree),
	KUNIT_CASE(damage_to_bins),
	KUNIT_CASE(damage_to_buddies),
	KUNIT_CASE(damage_to_a_run),
	{}
};

KHEAP_SUITE("check", check_cases);
