// SPDX-License-Identifier: GPL-2.0
/* A plug-in policy: first fit, whose next answer a case can spoil. */
#include <linux/mm.h>
#include <linux/module.h>

#include "objects.h"
#include "policy/core/arena.h"

static const struct kheap_policy *sound;
static struct kheap_policy plugin;
static void (*spoil)(struct kheap_request *answer, int *err);

static int spoilt_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	int err = sound->alloc(arena, request);

	if (spoil)
		spoil(request, &err);
	return err;
}

static int spoilt_free(struct kheap_arena *arena, struct kheap_request *request)
{
	int err = sound->free(arena, request);

	if (spoil)
		spoil(request, &err);
	return err;
}

static int plug_in(struct kunit *test)
{
	sound = kheap_policy_get("first-fit");
	spoil = NULL;
	plugin = *sound;
	plugin.name = "plug-in";
	plugin.owner = THIS_MODULE;
	plugin.alloc = spoilt_alloc;
	plugin.free = spoilt_free;
	return fixture_init(test) ?: kheap_policy_register(&plugin);
}

static void unplug(struct kunit *test)
{
	fixture_exit(test);
	kheap_policy_unregister(&plugin);
	kheap_policy_put(sound);
}

/* The heap must have stopped, for a reason that has @words in it. */
static void expect_fault(struct kunit *test, struct kheap *heap, const char *words)
{
	struct kheap_why why = {};

	spoil = NULL;
	KUNIT_EXPECT_EQ(test, kheap_check(heap, &why), -EUCLEAN);
	KUNIT_EXPECT_NOT_NULL_MSG(test, strstr(why.text, words), "it said: %s", why.text);
	if (!heap->by_handle)
		KUNIT_EXPECT_EQ(test, try_alloc(heap, 8), -EUCLEAN);
	kheap_heap_destroy(heap);
}

#define SPOILER(name, change) static void name(struct kheap_request *answer, int *err) { change; }

SPOILER(overlap, answer->offset = 0)
SPOILER(pass_the_end, answer->offset = SZ_4K)
SPOILER(wrap_around, answer->granted = -8ULL)
SPOILER(leave_the_granule, answer->offset++)
SPOILER(misalign, answer->offset += 8)
SPOILER(shrink_both, answer->size = 8; answer->granted = 8)
SPOILER(return_positive, *err = ENOSPC)
SPOILER(succeed, *err = 0)
SPOILER(lose, *err = -ENOENT)

static void wrong_placements_are_caught(struct kunit *test)
{
	static const struct {
		void (*spoil)(struct kheap_request *answer, int *err);
		const char *words;
	} faults[] = {
		{ overlap, "overlaps the live block of 104 bytes at 0" },
		{ pass_the_end, "passes the heap's end" },
		{ wrap_around, "passes the heap's end" },
		{ leave_the_granule, "multiples of the granule" },
		{ misalign, "not aligned to 64" },
		{ shrink_both, "asked for 40 bytes, but granted only 8" },
		{ return_positive, "negative errno" },
	};
	u64 address;

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		struct kheap *heap = atomic_heap(test, SZ_4K, "plug-in");

		must_alloc(test, heap, 100);
		spoil = faults[i].spoil;
		KUNIT_EXPECT_EQ(test, kheap_alloc_aligned(heap, 40, 64, GFP_KERNEL, &address),
				-EUCLEAN);
		expect_fault(test, heap, faults[i].words);
	}
}

static int ignore_constraints(struct kheap_arena *arena, struct kheap_request *request,
			      const struct kheap_constraints *constraints)
{
	request->size += 8;
	return sound->alloc(arena, request);
}

/* The plug-in grants 48 bytes at 0. */
static void broken_constraints_are_caught(struct kunit *test)
{
	static const struct {
		struct kheap_constraints constraints;
		const char *words;
	} faults[] = {
		{ { .low = 8, .high = SZ_4K }, "outside the window 8:4096" },
		{ { .high = 40 }, "outside the window 0:40" },
		{ { .high = SZ_4K, .boundary = 64 }, "across a multiple of 64" },
		{ { .high = SZ_4K, .exact = true }, "48 bytes for an exact request of 40" },
	};

	plugin.alloc_constrained = ignore_constraints;
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		struct kheap *heap = range_heap(test, 24, SZ_4K, false, "plug-in");
		struct kheap_request request = { .size = 40 };
		struct kheap_arena *arena = heap->arena;
		int err = arena->policy->alloc_constrained(arena, &request, &faults[i].constraints);

		KUNIT_EXPECT_EQ(test, err, -EUCLEAN);
		expect_fault(test, heap, faults[i].words);
	}
}

static int always_the_first_bytes(struct kheap_arena *arena, u64 offset,
				  struct kheap_extent *extent)
{
	*extent = (struct kheap_extent){ .size = 8 };
	return 0;
}

static void a_wrong_extent_at_an_offset_is_caught(struct kunit *test)
{
	static const char *const words[] = { "the block at 0 is live", "do not cover 8" };
	struct kheap_extent extent;

	plugin.extent_at = always_the_first_bytes;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		struct kheap *heap = sleeping_heap(test, SZ_4K, "plug-in");
		struct kheap_arena *arena = heap->arena;

		must_alloc(test, heap, 100);
		KUNIT_EXPECT_EQ(test, arena->policy->extent_at(arena, 8 * i, &extent), -EUCLEAN);
		expect_fault(test, heap, words[i]);
	}
}

static void wrong_frees_are_caught(struct kunit *test)
{
	static const struct {
		void (*spoil)(struct kheap_request *answer, int *err);
		u64 address;
		const char *words;
	} faults[] = {
		{ succeed, 8, "no live block starts" },
		{ lose, 0, "has lost the live block at 0" },
		{ shrink_both, 0, "which has 100 and 104" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		struct kheap *heap = sleeping_heap(test, SZ_4K, "plug-in");

		must_alloc(test, heap, 100);
		spoil = faults[i].spoil;
		KUNIT_EXPECT_EQ(test, kheap_free(heap, faults[i].address), -EUCLEAN);
		expect_fault(test, heap, faults[i].words);
	}
}

static void a_wrong_realloc_touches_no_byte(struct kunit *test)
{
	struct kheap *heap = memory_heap(test, "plug-in,size=4K");
	u64 victim = must_alloc(test, heap, 8), moving = must_alloc(test, heap, 8);

	must_alloc(test, heap, 8);
	strscpy(kheap_virt(heap, victim), "victim", 8);
	strscpy(kheap_virt(heap, moving), "moving", 8);
	spoil = overlap;
	KUNIT_EXPECT_EQ(test, kheap_realloc(heap, 100, 0, GFP_KERNEL, &moving), -EUCLEAN);
	KUNIT_EXPECT_STREQ(test, (char *)kheap_virt(heap, victim), "victim");
	expect_fault(test, heap, "overlaps");
}

static int walk_regardless(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context)
{
	for (u64 offset = from; offset < arena->size; offset += 8)
		visit(&(struct kheap_extent){ .offset = offset, .size = 8 }, context);
	return 0;
}

static void a_walk_cannot_overrun_its_caller(struct kunit *test)
{
	struct kheap_extent extents[2] = {};
	struct kheap *heap;
	u64 from = 0;

	plugin.walk = walk_regardless;
	heap = sleeping_heap(test, 64, "plug-in");
	KUNIT_EXPECT_EQ(test, kheap_walk(heap, &from, extents, 1), 1);
	KUNIT_EXPECT_EQ(test, extents[1].size, 0);
	expect_fault(test, heap, "went on after visit() returned false");

	heap = sleeping_heap(test, 64, "plug-in");
	must_alloc(test, heap, 8);
	expect_fault(test, heap, "the block at 0 is live");
}

static int walk_and_ask_again(struct kheap_arena *arena, u64 from, kheap_visit_t visit,
			      void *context)
{
	sound->walk(arena, from, visit, context);
	return -EAGAIN;
}

static void a_walk_cannot_start_again(struct kunit *test)
{
	struct kheap_extent extent;
	struct kheap *heap;
	u64 from = 0;

	plugin.walk = walk_and_ask_again;
	heap = sleeping_heap(test, 64, "plug-in");
	KUNIT_EXPECT_EQ(test, kheap_walk(heap, &from, &extent, 1), 1);
	expect_fault(test, heap, "-EAGAIN after it had called visit()");
}

static struct kheap_extent told;

static int walk_as_told(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context)
{
	if (visit(&(struct kheap_extent){ 0, 8, 8, KHEAP_EXTENT_BLOCK }, context))
		visit(&told, context);
	return 0;
}

static void wrong_extents_are_caught(struct kunit *test)
{
	static const struct {
		struct kheap_extent extent;
		const char *words;
	} faults[] = {
		{ { 0, 8 }, "the next must start at 8" },
		{ { 8, 64 }, "in a heap of 64" },
		{ { 8, 8, 8, KHEAP_EXTENT_BLOCK }, "none such is live" },
	};

	plugin.walk = walk_as_told;
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		struct kheap *heap = sleeping_heap(test, 64, "plug-in");

		must_alloc(test, heap, 8);
		told = faults[i].extent;
		expect_fault(test, heap, faults[i].words);
	}
}

static bool visit_any(const struct kheap_extent *extent, void *context)
{
	return true;
}

static void a_failed_policy_gives_no_holes_and_no_walk(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_4K, "plug-in");

	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->holes, 1);
	spoil = pass_the_end;
	KUNIT_EXPECT_EQ(test, try_alloc(heap, 8), -EUCLEAN);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->holes, 0);
	KUNIT_EXPECT_EQ(test, heap->arena->policy->walk(heap->arena, 0, visit_any, NULL), -EUCLEAN);
	expect_fault(test, heap, "passes the heap's end");
}

static int compact_with_a_count(struct kheap_arena *arena, struct kheap_mover *mover)
{
	return 1;
}

static void compact_must_return_an_errno(struct kunit *test)
{
	struct kheap_block block = { .size = 8 };
	struct kheap_compaction result;
	struct kheap *heap;

	plugin.compact = compact_with_a_count;
	heap = user_heap(test, "plug-in,size=4K");
	KUNIT_ASSERT_EQ(test, kheap_object_alloc(heap, &block, KHEAP_NO_WAIT), 0);
	KUNIT_EXPECT_EQ(test, kheap_compact(heap, &result), -EUCLEAN);
	expect_fault(test, heap, "compact returned 1");
}

/* Of three blocks, the first is pinned. */
static const struct wrong_move {
	struct kheap_request block;
	u64 to;
	const char *words;
} wrong_moves[] = {
	{ { 16, 16, 16 }, 0, "compact put 16 bytes at 0, which overlaps" },
	{ { 24, 16, 16 }, 64, "no such block is live" },
	{ { 0, 16, 16 }, 64, "may_move() is false" },
	{ { 32, 16, 16 }, 40, "over its own bytes" },
}, *wrong_move;

static int compact_wrongly(struct kheap_arena *arena, struct kheap_mover *mover)
{
	mover->move(mover, &wrong_move->block, wrong_move->to);
	return 0;
}

static void a_wrong_move_is_not_made(struct kunit *test)
{
	struct kheap_compaction result;
	u64 address;

	plugin.compact = compact_wrongly;
	for (size_t i = 0; i < ARRAY_SIZE(wrong_moves); i++) {
		struct kheap *heap = user_heap(test, "plug-in,size=4K");
		u64 first = new_object(test, heap, 16, 0);

		new_object(test, heap, 16, 0);
		new_object(test, heap, 16, 0);
		MUST(test, kheap_object_pin(heap, first, &address));
		wrong_move = &wrong_moves[i];
		KUNIT_EXPECT_EQ(test, kheap_compact(heap, &result), -EUCLEAN);
		KUNIT_EXPECT_EQ(test, result.moved_blocks, 0);
		expect_fault(test, heap, wrong_move->words);
	}
}

static int reserve_anywhere(struct kheap_arena *arena, struct kheap_request *request)
{
	return sound->alloc(arena, request);
}

static void reserve_and_resize_are_followed(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_4K, "plug-in");
	u64 address = 64;

	KUNIT_EXPECT_EQ(test, kheap_reserve(heap, address, 8), 0);
	KUNIT_EXPECT_EQ(test, kheap_realloc(heap, 100, 0, GFP_KERNEL, &address), 0);
	KUNIT_EXPECT_STREQ(test, extents_of(test, heap, KHEAP_EXTENT_BLOCK, 1), "104@64");
	plugin.reserve = reserve_anywhere;
	KUNIT_EXPECT_EQ(test, kheap_reserve(heap, 512, 8), -EUCLEAN);
	expect_fault(test, heap, "must leave the block at 512, but put it at 0");
}

static unsigned int trims, walks;

static void count_trim(struct kheap_arena *arena)
{
	trims++;
}

static int walk_when_asked_twice(struct kheap_arena *arena, u64 from, kheap_visit_t visit,
				 void *context)
{
	return walks++ % 2 ? sound->walk(arena, from, visit, context) : -EAGAIN;
}

static void a_policy_may_keep_space_and_put_off_a_walk(struct kunit *test)
{
	struct kheap *heap;

	trims = 0;
	plugin.trim = count_trim;
	plugin.walk = walk_when_asked_twice;
	plugin.holes = NULL;
	heap = sleeping_heap(test, SZ_4K, "plug-in");
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->largest_hole, SZ_4K);
	KUNIT_EXPECT_EQ(test, trims, 1);
}

static int free_all_but_the_first(struct kheap_arena *arena, struct kheap_request *request)
{
	return request->offset ? sound->free(arena, request) : -EPERM;
}

static void a_move_is_undone_if_the_old_block_must_stay(struct kunit *test)
{
	struct kheap *heap = memory_heap(test, "plug-in,size=4K");
	u64 first = must_alloc(test, heap, 8), address = first;
	const struct layout *layout;

	must_alloc(test, heap, 8);
	layout = layout_of(test, heap);
	plugin.free = free_all_but_the_first;
	KUNIT_EXPECT_EQ(test, kheap_realloc(heap, 100, 0, GFP_KERNEL, &address), -EPERM);
	KUNIT_EXPECT_EQ(test, address, first);
	ASSERT_LAYOUT(test, heap, layout);
}

static int init_with_a_count(struct kheap_arena *arena, struct kheap_why *why)
{
	return sound->init(arena, why) ?: 1;
}

static void a_policy_that_cannot_be_checked_gets_no_heap(struct kunit *test)
{
	struct kheap_spec spec = { .name = "", .description = "plug-in,size=4K" };
	struct kheap_why why;

	plugin.init = init_with_a_count;
	KUNIT_ASSERT_EQ(test, PTR_ERR(kheap_heap_create(&spec, &why)), -EINVAL);
	KUNIT_EXPECT_NOT_NULL(test, strstr(why.text, "init returned 1"));
	plugin.flags |= KHEAP_POLICY_CHAINED;
	KUNIT_ASSERT_EQ(test, PTR_ERR(kheap_heap_create(&spec, &why)), -EOPNOTSUPP);
	KUNIT_EXPECT_NOT_NULL(test, strstr(why.text, "check=0"));
}

static void the_shadow_is_not_charged(struct kunit *test)
{
	struct kheap *checked = sleeping_heap(test, SZ_64K, "plug-in");
	struct kheap *plain = sleeping_heap(test, SZ_64K, "first-fit");
	u64 bookkeeping;

	for (int i = 1; i < 100; i++)
		KUNIT_ASSERT_EQ(test, must_alloc(test, checked, i), must_alloc(test, plain, i));
	bookkeeping = stats_of(test, plain)->bookkeeping;
	KUNIT_EXPECT_EQ(test, stats_of(test, checked)->bookkeeping, bookkeeping);
	KUNIT_EXPECT_PTR_EQ(test, plain->arena->policy, sound);
}

#define TABLE_BYTES (KMALLOC_MAX_SIZE + 1)

static void *table;

static int init_with_a_table(struct kheap_arena *arena, struct kheap_why *why)
{
	table = kheap_bookkeeping_alloc(arena, TABLE_BYTES);
	return table ? sound->init(arena, why) : -ENOMEM;
}

static int alloc_and_drop_the_table(struct kheap_arena *arena, struct kheap_request *request)
{
	kheap_bookkeeping_free(arena, table, TABLE_BYTES);
	return sound->alloc(arena, request);
}

/* Were it to sleep, the kernel would warn, and that fails the run. */
static void a_large_table_can_be_freed_under_the_spinlock(struct kunit *test)
{
	struct kheap *heap;

	plugin.init = init_with_a_table;
	plugin.alloc = alloc_and_drop_the_table;
	heap = atomic_heap(test, SZ_4K, "plug-in");
	KUNIT_EXPECT_TRUE(test, is_vmalloc_addr(table));
	must_alloc(test, heap, 8);
	KUNIT_EXPECT_LT(test, stats_of(test, heap)->bookkeeping, TABLE_BYTES);
}

static void a_plug_in_needs_an_owner(struct kunit *test)
{
	struct kheap_policy orphan = plugin;

	orphan.name = "orphan";
	orphan.owner = NULL;
	KUNIT_EXPECT_EQ(test, kheap_policy_register(&orphan), -EINVAL);
	kheap_policy_unregister(&orphan);
	KUNIT_EXPECT_EQ(test, kheap_policy_register(&plugin), -EEXIST);
}

static struct kunit_case checker_cases[] = {
	KUNIT_CASE(wrong_placements_are_caught),
	KUNIT_CASE(broken_constraints_are_caught),
	KUNIT_CASE(a_wrong_extent_at_an_offset_is_caught),
	KUNIT_CASE(wrong_frees_are_caught),
	KUNIT_CASE(a_wrong_realloc_touches_no_byte),
	KUNIT_CASE(a_walk_cannot_overrun_its_caller),
	KUNIT_CASE(a_walk_cannot_start_again),
	KUNIT_CASE(wrong_extents_are_caught),
	KUNIT_CASE(a_failed_policy_gives_no_holes_and_no_walk),
	KUNIT_CASE(compact_must_return_an_errno),
	KUNIT_CASE(a_wrong_move_is_not_made),
	KUNIT_CASE(reserve_and_resize_are_followed),
	KUNIT_CASE(a_policy_may_keep_space_and_put_off_a_walk),
	KUNIT_CASE(a_move_is_undone_if_the_old_block_must_stay),
	KUNIT_CASE(a_policy_that_cannot_be_checked_gets_no_heap),
	KUNIT_CASE(the_shadow_is_not_charged),
	KUNIT_CASE(a_large_table_can_be_freed_under_the_spinlock),
	KUNIT_CASE(a_plug_in_needs_an_owner),
	{}
};

static struct kunit_suite checker_suite = {
	.name = "kheap-checker",
	.init = plug_in,
	.exit = unplug,
	.test_cases = checker_cases,
};

kunit_test_suite(checker_suite);
