// SPDX-License-Identifier: GPL-2.0
/* Reference counts and the two collectors. */
#include <linux/module.h>

#include "objects.h"
#include "reclaim/hold.h"
#include "reclaim/state.h"

#define NODES		300
#define SLOTS_MAX	5
#define NONE		(-1)

static unsigned int chain = 20000;
module_param(chain, uint, 0444);
MODULE_PARM_DESC(chain, "the length of the long chain (default 20000)");

/* The test's own picture of the heap. */
struct model {
	struct kheap *heap;
	bool conservative;
	struct vertex {
		u64 handle;
		char **words;
		int slots;
		int target[SLOTS_MAX];
		bool root;
		bool live;
		bool reached;
	} nodes[NODES];
};

/* By going over every edge until nothing changes, which is nothing like the module's way. */
static void find_reachable(struct model *model)
{
	bool changed = true;

	for (int i = 0; i < NODES; i++)
		model->nodes[i].reached = model->nodes[i].root;
	while (changed) {
		changed = false;
		for (struct vertex *node = model->nodes; node < model->nodes + NODES; node++) {
			for (int slot = 0; node->reached && slot < node->slots; slot++) {
				if (node->target[slot] == NONE)
					continue;
				changed |= !model->nodes[node->target[slot]].reached;
				model->nodes[node->target[slot]].reached = true;
			}
		}
	}
}

/* What counting must leave: the most nodes that each have a root, or a pointer from another. */
static void peel_unreferenced(struct model *model)
{
	bool changed = true;

	while (changed) {
		DECLARE_BITMAP(referenced, NODES) = {};

		changed = false;
		for (struct vertex *node = model->nodes; node < model->nodes + NODES; node++)
			for (int slot = 0; node->live && slot < node->slots; slot++)
				if (node->target[slot] != NONE)
					__set_bit(node->target[slot], referenced);
		for (int i = 0; i < NODES; i++) {
			struct vertex *node = &model->nodes[i];

			if (node->live && !node->root && !test_bit(i, referenced)) {
				node->live = false;
				changed = true;
			}
		}
	}
}

static void add_node(struct kunit *test, struct model *model, struct vertex *node)
{
	struct kheap_block block = { .flags = KHEAP_BLOCK_PADDED };

	*node = (struct vertex){ .root = true, .live = true };
	node->slots = random_below(test, SLOTS_MAX + 1);
	memset(node->target, NONE, sizeof(node->target));
	block.size = (node->slots + 1) * sizeof(char *);
	block.pointers = model->conservative ? 0 : node->slots;
	MUST(test, kheap_object_alloc(model->heap, &block, KHEAP_NO_WAIT));
	node->handle = block.handle;
	node->words = kheap_virt(model->heap, address_of(test, model->heap, node->handle));
}

static void point_at_random(struct kunit *test, struct model *model, struct vertex *node)
{
	int slot = random_below(test, node->slots), to = random_below(test, NODES);
	struct vertex *target = &model->nodes[to];

	node->target[slot] = random_below(test, 4) ? to : NONE;
	if (!model->conservative)
		MUST(test, kheap_object_link(model->heap, node->handle, slot,
					     node->target[slot] == NONE ? 0 : target->handle));
	else if (node->target[slot] == NONE)
		node->words[slot] = NULL;
	else
		node->words[slot] = (char *)target->words +
				    random_below(test, (target->slots + 1) * sizeof(char *));
}

/* Root every node, making the dead ones again; rewire some; and then drop most. */
static void mutate(struct kunit *test, struct model *model)
{
	struct vertex *end = model->nodes + NODES;

	for (struct vertex *node = model->nodes; node < end; node++) {
		if (!node->live)
			add_node(test, model, node);
		else if (!node->root)
			MUST(test, kheap_object_root(model->heap, node->handle));
	}
	for (struct vertex *node = model->nodes; node < end; node++)
		for (int i = random_below(test, 4); node->slots && i; i--)
			point_at_random(test, model, node);
	for (struct vertex *node = model->nodes; node < end; node++) {
		node->root = !random_below(test, 12);
		if (!node->root)
			MUST(test, kheap_object_drop(model->heap, node->handle));
	}
}

static void assert_same_lives(struct kunit *test, struct model *model)
{
	for (struct vertex *node = model->nodes; node < model->nodes + NODES; node++)
		KUNIT_ASSERT_EQ(test, is_live(model->heap, node->handle), node->live);
	assert_whole(test, model->heap);
}

static void run_round(struct kunit *test, struct model *model)
{
	u64 garbage = 0;

	mutate(test, model);
	if (kheap_reclaim_mode(model->heap) == KHEAP_RECLAIM_REFCOUNT)
		peel_unreferenced(model);
	assert_same_lives(test, model);
	find_reachable(model);
	for (struct vertex *node = model->nodes; node < model->nodes + NODES; node++) {
		garbage += node->live && !node->reached;
		node->live = node->reached;
	}
	if (!model->conservative)
		KUNIT_ASSERT_EQ(test, stats_of(test, model->heap)->garbage_blocks, garbage);
	KUNIT_ASSERT_EQ(test, collected(test, model->heap), garbage);
	assert_same_lives(test, model);
}

static void random_graphs_match_a_model(struct kunit *test)
{
	static const char *const heaps[] = {
		"tlsf,reclaim=refcount", "cluster,reclaim=refcount",
		"zones,reclaim=mark-sweep,poison", "buddy,reclaim=mark-sweep",
		"first-fit,reclaim=conservative", "zones,reclaim=conservative",
	};
	struct model *model = kunit_kmalloc(test, sizeof(*model), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, model);
	for (int i = 0; i < ARRAY_SIZE(heaps); i++) {
		memset(model, 0, sizeof(*model));
		model->heap = object_heap(test, "%s,size=64K", heaps[i]);
		model->conservative = strstr(heaps[i], "conservative");
		for (int round = 0; round < 3; round++)
			run_round(test, model);
		KUNIT_EXPECT_GT(test, stats_of(test, model->heap)->reclaimed_blocks, 0);
		drop_heaps(test);
	}
}

/* Under one hold of the lock, which costs more than all else here when it is checked. */
static int build_chain(struct kheap *heap, u64 *head)
{
	int err = kheap_enter(heap);

	if (err)
		return err;
	for (u32 i = 0; i < chain && !err; i++) {
		struct kheap_block block = { .size = 8, .pointers = 1 };
		struct kheap_link link = { .target = *head };

		err = kheap_reclaim_alloc(heap, &block, NULL, NULL);
		link.handle = block.handle;
		if (!err && i)
			err = kheap_reclaim_link(heap, &link) ?: kheap_reclaim_drop(heap, *head);
		*head = block.handle;
		cond_resched();
	}
	kheap_leave(heap);
	return err;
}

static void a_long_chain_needs_no_stack_and_no_memory(struct kunit *test)
{
	struct kheap *heap = object_heap(test, "zones,size=%u,reclaim=refcount", 16 * chain);
	struct kheap_collection result;
	u64 head = 0;
	int err;

	MUST(test, build_chain(heap, &head));
	fail_nth_allocation(1);
	err = kheap_collect(heap, &result) ?: kheap_object_drop(heap, head);
	fail_nth_allocation(0);
	MUST(test, err);
	KUNIT_EXPECT_EQ(test, result.freed_blocks, 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->reclaimed_blocks, chain);
}

/* The heap holds one block, so each allocation collects. */
static void a_new_block_is_not_swept(struct kunit *test)
{
	struct kheap *heap = object_heap(test, "tlsf,size=64,on-failure=collect");

	for (int i = 0; i < 10; i++) {
		u64 handle = new_object(test, heap, 64, 0);

		KUNIT_ASSERT_EQ(test, collected(test, heap), 0);
		MUST(test, kheap_object_drop(heap, handle));
	}
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->reclaimed_blocks, 9);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->failures[KHEAP_CAUSE_FULL], 0);
}

static void a_growing_block_is_not_swept(struct kunit *test)
{
	struct kheap *heap = object_heap(test, "tlsf,size=128,on-failure=collect");
	struct kheap_block block = { .handle = new_object(test, heap, 64, 0), .size = 128 };

	MUST(test, kheap_object_drop(heap, new_object(test, heap, 64, 0)));
	MUST(test, kheap_object_drop(heap, block.handle));
	MUST(test, kheap_object_realloc(heap, &block));
	KUNIT_EXPECT_EQ(test, collected(test, heap), 1);
}

/* The range is exactly its allocation, so KASAN sees a read past the end. */
static void a_scan_stops_at_the_last_granule(struct kunit *test)
{
	char *memory = kunit_kzalloc(test, 61, GFP_KERNEL), *root = memory + 60;
	struct kheap_range range = { .size = 61, .memory = memory };
	struct kheap_spec spec = { .range = &range, .driver = true, .by_handle = true };
	struct kheap *heap = make_heap(test, spec, "first-fit,granule=1,reclaim=conservative");

	MUST(test, kheap_object_drop(heap, new_object(test, heap, 45, 0)));
	MUST(test, kheap_object_drop(heap, new_object(test, heap, 16, 0)));
	MUST(test, kheap_set_roots(heap, &root, sizeof(root)));
	KUNIT_EXPECT_EQ(test, collected(test, heap), 1);
	root++;
	KUNIT_EXPECT_EQ(test, collected(test, heap), 0);
	root++;
	KUNIT_EXPECT_EQ(test, collected(test, heap), 1);
	drop_heaps(test);
}

/* Makes two blocks of 64 bytes, and points at the second. Returns whether the first lives. */
static bool outlives_a_pointer_to_its_end(struct kunit *test, const char *policy, u64 size,
					  u16 flags)
{
	struct kheap *heap = object_heap(test, "%s,size=4K,reclaim=conservative", policy);
	struct kheap_block first = { .size = 64, .flags = flags };
	void *root = heap->range.memory + 64;
	bool lives;
	u64 second;

	MUST(test, kheap_object_alloc(heap, &first, KHEAP_NO_WAIT));
	second = new_object(test, heap, 64, 0);
	first.size = size;
	MUST(test, kheap_object_realloc(heap, &first));
	MUST(test, kheap_object_drop(heap, first.handle));
	MUST(test, kheap_object_drop(heap, second));
	MUST(test, kheap_set_roots(heap, &root, sizeof(root)));
	collected(test, heap);
	KUNIT_EXPECT_TRUE(test, is_live(heap, second));
	lives = is_live(heap, first.handle);
	drop_heaps(test);
	return lives;
}

static void a_pointer_one_past_the_end_keeps_a_block(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, outlives_a_pointer_to_its_end(test, "first-fit", 64, 0));
	KUNIT_EXPECT_TRUE(test, outlives_a_pointer_to_its_end(test, "buddy", 64, 0));
	KUNIT_EXPECT_FALSE(test, outlives_a_pointer_to_its_end(test, "first-fit", 63, 0));
	KUNIT_EXPECT_FALSE(test, outlives_a_pointer_to_its_end(test, "first-fit", 64,
							       KHEAP_BLOCK_PADDED));
}

/* Fill a heap with blocks, of which every other one is garbage and points to the one before. */
static u64 fill_with_garbage(struct kunit *test, struct kheap *heap, u64 *garbage)
{
	struct kheap_block block = { .size = 24, .pointers = 1 };
	u64 count = 0, before = 0;

	for (; !kheap_object_alloc(heap, &block, KHEAP_NO_WAIT); before = block.handle) {
		if (count++ % 2 == 0)
			continue;
		MUST(test, kheap_object_link(heap, block.handle, 0, *garbage ?: before));
		MUST(test, kheap_object_drop(heap, block.handle));
		*garbage = block.handle;
	}
	return count / 2;
}

static void a_lazy_sweep_shows_nothing_of_itself(struct kunit *test)
{
	static const char *const modes[] = { "mark-sweep", "conservative" };

	for (int i = 0; i < ARRAY_SIZE(modes); i++) {
		struct kheap *heap = object_heap(test, "zones,size=120K,reclaim=%s", modes[i]);
		u64 last = 0, garbage = fill_with_garbage(test, heap, &last), refilled = 0;
		u64 live = stats_of(test, heap)->live_blocks - garbage;
		struct kheap_block block = { .size = 24 };
		struct kheap_collection result;

		MUST(test, kheap_collect(heap, &result));
		KUNIT_EXPECT_GT(test, reclaim_of(heap)->unswept_words, 0);
		KUNIT_EXPECT_EQ(test, result.freed_blocks, garbage);
		KUNIT_EXPECT_GE(test, result.freed_bytes, 24 * garbage);
		KUNIT_EXPECT_FALSE(test, is_live(heap, last));
		for (; refilled < 10; refilled++)
			MUST(test, kheap_object_alloc(heap, &block, KHEAP_NO_WAIT));
		KUNIT_EXPECT_GT(test, reclaim_of(heap)->unswept_words, 0);
		/* One run is looked at half way, and the other must sweep by itself. */
		if (i)
			KUNIT_EXPECT_EQ(test, stats_of(test, heap)->live_blocks, live + refilled);
		while (!kheap_object_alloc(heap, &block, KHEAP_NO_WAIT))
			refilled++;
		KUNIT_EXPECT_GE(test, refilled, garbage);
		KUNIT_EXPECT_FALSE(test, is_live(heap, last));
		drop_heaps(test);
	}
}

static void a_conservative_heap_follows_pointer_slots_too(struct kunit *test)
{
	struct kheap *heap = object_heap(test, "tlsf,size=4K,reclaim=conservative");
	u64 last = new_object(test, heap, 9, 0), middle = new_object(test, heap, 9, 5);
	u64 plain = new_object(test, heap, 9, 0), first = new_object(test, heap, 9, 1);
	void **word = kheap_virt(heap, address_of(test, heap, plain));

	MUST(test, kheap_object_link(heap, first, 0, plain));
	*word = kheap_virt(heap, address_of(test, heap, middle));
	MUST(test, kheap_object_link(heap, middle, 4, last));
	MUST(test, kheap_object_drop(heap, plain) ?: kheap_object_drop(heap, middle) ?:
		   kheap_object_drop(heap, last));
	KUNIT_EXPECT_EQ(test, collected(test, heap), 0);
	*word = NULL;
	KUNIT_EXPECT_EQ(test, collected(test, heap), 2);
}

static void a_dangling_pointer_never_finds_another_block(struct kunit *test)
{
	struct kheap *heap = object_heap(test, "first-fit,size=4K,reclaim=refcount");
	u64 holder = new_object(test, heap, 8, 1), gone = new_object(test, heap, 8, 0);
	u64 next, target;

	MUST(test, kheap_object_link(heap, holder, 0, gone));
	MUST(test, kheap_object_free(heap, gone));
	next = new_object(test, heap, 8, 0);
	MUST(test, kheap_object_follow(heap, holder, 0, &target));
	KUNIT_EXPECT_EQ(test, target, gone);
	KUNIT_EXPECT_FALSE(test, is_live(heap, gone));
	MUST(test, kheap_object_link(heap, holder, 0, 0));
	KUNIT_EXPECT_TRUE(test, is_live(heap, next));
	/* With the pointer gone, so is the tombstone. */
	next = new_object(test, heap, 8, 0);
	KUNIT_EXPECT_EQ(test, kheap_handle_index(next), kheap_handle_index(gone));
}

static void misuse_changes_nothing(struct kunit *test)
{
	struct kheap *heap = object_heap(test, "first-fit,size=4K,reclaim=refcount");
	u64 a = new_object(test, heap, 8, 1), b = new_object(test, heap, 8, 0), target, address;
	u64 full = new_object(test, heap, 8, 0), freed = new_object(test, heap, 8, 0);
	struct kheap_counts *counts = &objects_of(heap)->counts[kheap_handle_index(full)];
	struct kheap_block padded = { .size = 8, .pad = 1 };
	struct kheap_counts before = *counts;

	MUST(test, kheap_object_link(heap, a, 0, b));
	MUST(test, kheap_object_drop(heap, b));
	MUST(test, kheap_object_drop(heap, freed));
	KUNIT_EXPECT_EQ(test, kheap_object_drop(heap, b), -EINVAL);
	KUNIT_EXPECT_EQ(test, kheap_object_alloc(heap, &padded, KHEAP_NO_WAIT), -EINVAL);
	KUNIT_EXPECT_EQ(test, kheap_object_link(heap, a, 0, freed), -ESTALE);
	KUNIT_EXPECT_EQ(test, kheap_object_link(heap, a, 1, a), -ERANGE);

	*counts = (struct kheap_counts){ U32_MAX, U32_MAX, KHEAP_COUNT_MAX, KHEAP_COUNT_MAX };
	MUST(test, kheap_enter(heap));
	KUNIT_EXPECT_EQ(test, kheap_hold(heap, full), -EOVERFLOW);
	kheap_leave(heap);
	KUNIT_EXPECT_EQ(test, kheap_object_link(heap, a, 0, full), -EOVERFLOW);
	KUNIT_EXPECT_EQ(test, kheap_object_root(heap, full), -EOVERFLOW);
	KUNIT_EXPECT_EQ(test, kheap_object_pin(heap, full, &address), -EOVERFLOW);
	KUNIT_EXPECT_TRUE(test, counts->links == U32_MAX && counts->roots == KHEAP_COUNT_MAX &&
			  counts->pins == KHEAP_COUNT_MAX);
	*counts = before;

	MUST(test, kheap_object_follow(heap, a, 0, &target));
	KUNIT_EXPECT_EQ(test, target, b);
	KUNIT_EXPECT_TRUE(test, is_live(heap, b));
}

/* The limit lets the table of handles double, but not the arrays beside it. */
static void a_freed_block_makes_room_at_the_limit(struct kunit *test)
{
	struct kheap *heap = object_heap(test, "buddy,size=4K,reclaim=mark-sweep");
	struct kheap_block block = { .size = 8 };
	u64 last;

	do
		last = new_object(test, heap, 8, 0);
	while (heap->handles.count < heap->handles.capacity);
	limit_bookkeeping(test, heap, 2 * heap->handles.capacity * sizeof(struct kheap_entry));
	KUNIT_EXPECT_EQ(test, kheap_object_alloc(heap, &block, KHEAP_NO_WAIT), -EDQUOT);
	KUNIT_EXPECT_GT(test, heap->handles.capacity, objects_of(heap)->capacity);
	MUST(test, kheap_enter(heap));
	KUNIT_EXPECT_EQ(test, kheap_handle_reserve(heap, &block), -EDQUOT);
	kheap_leave(heap);
	MUST(test, kheap_object_free(heap, last));
	MUST(test, kheap_object_alloc(heap, &block, KHEAP_NO_WAIT));
}

static int refuse_to_free(struct kheap_arena *arena, struct kheap_request *request)
{
	return -EPERM;
}

static void a_block_that_its_policy_keeps_stays_garbage(struct kunit *test)
{
	struct kheap *heap = object_heap(test, "tlsf,size=4K,reclaim=refcount");

	heap->free_block = refuse_to_free;
	MUST(test, kheap_object_drop(heap, new_object(test, heap, 8, 0)));
	KUNIT_EXPECT_EQ(test, collected(test, heap), 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->garbage_blocks, 1);
	heap->free_block = heap->description.policy->free;
	KUNIT_EXPECT_EQ(test, collected(test, heap), 1);
}

/* It is scanned in steps, and with granule=1 they start at no word's boundary. */
static void a_large_block_is_scanned_to_its_end(struct kunit *test)
{
	struct kheap *heap = object_heap(test, "tlsf,size=128K,granule=1,reclaim=conservative");
	u64 small = new_object(test, heap, 3, 0);
	void **words = heap->range.memory;

	new_object(test, heap, SZ_64K + 64, 0);
	MUST(test, kheap_object_drop(heap, small));
	for (int word = SZ_64K / sizeof(*words) - 1, end = word + 3; word < end; word++) {
		words[word] = words;
		KUNIT_ASSERT_EQ(test, collected(test, heap), 0);
		words[word] = NULL;
	}
	KUNIT_EXPECT_EQ(test, collected(test, heap), 1);
}

static void check_finds_a_wrong_count_or_bit(struct kunit *test)
{
	struct kheap *heap = object_heap(test, "tlsf,size=4K");
	u32 index = kheap_handle_index(new_object(test, heap, 8, 1));
	struct kheap_objects *objects = objects_of(heap);
	struct kheap_why why;

	objects->counts[index].links++;
	KUNIT_EXPECT_EQ(test, kheap_check(heap, &why), -EUCLEAN);
	objects->counts[index].links--;
	__clear_bit(index, objects->rooted);
	KUNIT_EXPECT_EQ(test, kheap_check(heap, &why), -EUCLEAN);
	__set_bit(index, objects->rooted);
}

static struct kunit_case collect_cases[] = {
	KUNIT_CASE(random_graphs_match_a_model),
	KUNIT_CASE(a_long_chain_needs_no_stack_and_no_memory),
	KUNIT_CASE(a_new_block_is_not_swept),
	KUNIT_CASE(a_growing_block_is_not_swept),
	KUNIT_CASE(a_scan_stops_at_the_last_granule),
	KUNIT_CASE(a_pointer_one_past_the_end_keeps_a_block),
	KUNIT_CASE(a_lazy_sweep_shows_nothing_of_itself),
	KUNIT_CASE(a_conservative_heap_follows_pointer_slots_too),
	KUNIT_CASE(a_dangling_pointer_never_finds_another_block),
	KUNIT_CASE(misuse_changes_nothing),
	KUNIT_CASE(a_freed_block_makes_room_at_the_limit),
	KUNIT_CASE(a_block_that_its_policy_keeps_stays_garbage),
	KUNIT_CASE(a_large_block_is_scanned_to_its_end),
	KUNIT_CASE(check_finds_a_wrong_count_or_bit),
	{}
};

KHEAP_SUITE("collect", collect_cases);
