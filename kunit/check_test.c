// SPDX-License-Identifier: GPL-2.0
/* The other suites lean on check(), so each of these damages a record to see that it notices. */
#include "objects.h"
#include "heap/handle.h"
#include "policy/buddy/map.h"
#include "policy/fit/bins.h"
#include "policy/stack/stack.h"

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
	struct fit_extent *block = fit->edge.above, *hole = block->above;

	expect_noticed(test, heap, &block->kind, FIT_USED, "touch");
	expect_noticed(test, heap, &block->offset, 8, "looked up");
	expect_noticed(test, heap, &block->size, 8, "the next starts");
	expect_noticed(test, heap, &block->slack, 1, "asked for");
	expect_noticed(test, heap, &hole->subtree_size, 8, "stale");
	expect_noticed(test, heap, &block->landmark, 1, "landmarks");
	expect_noticed(test, heap, &fit->landmarks.first.largest, 1, "landmarks");
	expect_noticed(test, heap, &fit->hole_count, 1, "holes of up to");
	expect_noticed(test, heap, &hole->below, 8, "torn");
	expect_noticed(test, heap, &fit->lookup.room, 1, "can be looked up");
	expect_noticed(test, heap, &fit->edge.below->size, 1, "cannot have");
	expect_noticed(test, heap, (u8 *)&fit->edge.below->size + 1, 0x10, "the extents end");
}

static void damage_to_an_order(struct kunit *test)
{
	static const char *const descriptions[] = { "first-fit", "first-fit,index=list" };

	for (size_t i = 0; i < ARRAY_SIZE(descriptions); i++) {
		struct kheap *heap = heap_with_a_hole(test, descriptions[i]);
		struct fit *fit = kheap_state(heap->arena);
		u64 second = must_alloc(test, heap, SZ_4K);

		must_alloc(test, heap, SZ_4K);
		must_free(test, heap, second);
		/* From 4K to 0, which is before the first hole. */
		expect_noticed(test, heap, (u8 *)&fit->edge.below->below->below->offset + 1, 0x10,
			       "out of order");
	}
}

static void damage_to_a_list(struct kunit *test)
{
	struct kheap *heap = heap_with_a_hole(test, "first-fit,index=list,coalesce=off");
	struct fit *fit = kheap_state(heap->arena);
	struct fit_extent *hole = fit->edge.above->above;
	struct list_head *before = hole->in_list.prev;
	struct kheap_why why = {};

	expect_noticed(test, heap, &hole->kind, FIT_PRIVATE, "is on the list");
	list_del(&hole->in_list);
	KUNIT_EXPECT_EQ(test, kheap_check(heap, &why), -EUCLEAN);
	list_add(&hole->in_list, before);
	KUNIT_EXPECT_STREQ(test, &why.text[0], "there are 2 holes, but the index has 1");
}

static void damage_to_a_chain(struct kunit *test)
{
	struct kheap *heap = heap_with_a_hole(test, "cluster");
	struct fit *fit = kheap_state(heap->arena);

	expect_noticed(test, heap, &fit->edge.above->size, 8, "are chained");
}

static void damage_to_a_stack(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_4K, "stack");
	struct stack *stack = kheap_state(heap->arena);

	for (size_t i = 0; i <= STACK_CHUNK_BLOCKS; i++)
		must_alloc(test, heap, 8);
	expect_noticed(test, heap, &stack_highest(stack)->floor, 8, "does not rest");
	expect_noticed(test, heap, &stack->top, 8, "the top is");
	expect_noticed(test, heap, &list_prev_entry(stack->chunk, in_list)->count,
		       STACK_CHUNK_BLOCKS, "a chunk has 0");
}

static void damage_to_handles(struct kunit *test)
{
	struct kheap *heap = user_heap(test, "first-fit,size=4K");
	struct kheap_entry *entry;
	u64 second;

	new_object(test, heap, 8, 0);
	second = new_object(test, heap, 8, 0);
	entry = &heap->handles.entries[kheap_handle_index(second)];
	expect_noticed(test, heap, &entry->offset, 16, "has lost the block");
	expect_noticed(test, heap, &entry->align_bits, 5, "is not aligned");
	expect_noticed(test, heap, &entry->handle, 2, "but 1 handles");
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
	struct buddy_node *node;

	expect_noticed(test, heap, &map->order[0].free_blocks, 1, "marked free");
	expect_noticed(test, heap, &map->free_orders, 1, "mask");
	expect_noticed(test, heap, &map->root->free[0], 1, "bitmap");
	/* The blocks of 1K are of order 7, in cells 0 and 2. The second is free. */
	node = map->order[7].lowest;
	expect_noticed(test, heap, &node->free[7], BIT(2), "no block starts");
	node->free[7] |= BIT(0);
	expect_noticed(test, heap, &node->tag[0], 2, "has a free buddy");
	node->free[7] &= ~BIT(0);
	/* The upper half is free in the root, which has no bitmap above it to disagree. */
	map->order[12].lowest = NULL;
	expect_noticed(test, heap, node, 0, "below its lowest node");
	map->order[12].lowest = map->root;
}

static struct kunit_case check_cases[] = {
	KUNIT_CASE(damage_to_a_tree),
	KUNIT_CASE(damage_to_an_order),
	KUNIT_CASE(damage_to_a_list),
	KUNIT_CASE(damage_to_a_chain),
	KUNIT_CASE(damage_to_a_stack),
	KUNIT_CASE(damage_to_handles),
	KUNIT_CASE(damage_to_bins),
	KUNIT_CASE(damage_to_buddies),
	{}
};

KHEAP_SUITE("check", check_cases);
