// SPDX-License-Identifier: GPL-2.0
/* Where the sequential fits put blocks: the textbooks' answers, and the list against the tree. */
#include "fixture.h"
#include "policy/core/arena.h"
#include "policy/fit/fit.h"

#define MOST 8

static const char *const rules[] = { "first-fit", "next-fit", "best-fit", "worst-fit" };

struct exercise {
	const char *source;
	u16 holes[MOST + 1];
	u16 requests[MOST];
	/* For each rule, the size of the hole chosen at each step; NULL if none is published. */
	const char *answers[ARRAY_SIZE(rules)];
};

static const struct exercise exercises[] = {
	{ "Silberschatz 1",
	  { 100, 500, 200, 300, 600 },
	  { 212, 417, 112, 426 },
	  { "500 600 288 fail", "500 600 183 fail", "300 500 200 600", "600 500 388 fail" } },
	{ "Silberschatz 2",
	  { 300, 600, 350, 200, 750, 125 },
	  { 115, 500, 358, 200, 375 },
	  { "300 600 750 350 392", "300 600 750 392 fail", "125 600 750 200 392",
	    "750 635 600 350 fail" } },
	{ "Tanenbaum",
	  { 10, 4, 20, 18, 7, 9, 12, 15 },
	  { 12, 10, 9 },
	  { "20 10 18", "20 18 9", "12 10 9", "20 18 15" } },
	{ "OpenDSA 1",
	  { 500, 700, 650, 900 },
	  { 600, 650, 900, 500, 100 },
	  { "700 650 900 500 100", NULL, "650 700 900 500 fail" } },
	{ "OpenDSA 2",
	  { 500, 700, 650, 900 },
	  { 600, 500, 700, 900 },
	  { "700 500 900 fail", NULL, "650 500 700 900" } },
	{ "Knuth",
	  { 1300, 1200 },
	  { 1000, 1100, 250 },
	  { "1300 1200 300", NULL, "1200 1300 fail" } },
};

static void name_exercise(const struct exercise *exercise, char *text)
{
	strscpy(text, exercise->source, KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(exercise, exercises, name_exercise);

/* A heap in which only @holes are free, with one byte between each and the next. */
static struct kheap *heap_with_holes(struct kunit *test, const u16 *holes, const char *rule,
				     const char *options)
{
	u64 size = 0, offset = 0;
	struct kheap *heap;

	for (const u16 *hole = holes; *hole; hole++)
		size += *hole + 1;
	heap = sleeping_heap(test, size - 1, "%s,granule=1,%s", rule, options);
	for (const u16 *hole = holes; hole[1]; hole++) {
		offset += *hole + 1;
		KUNIT_ASSERT_EQ(test, kheap_reserve(heap, offset - 1, 1), 0);
	}
	return heap;
}

static void solve(struct kunit *test, const struct exercise *exercise, int rule, const char *index)
{
	struct kheap *heap = heap_with_holes(test, exercise->holes, rules[rule], index);
	char answer[64] = "";

	for (const u16 *request = exercise->requests; *request; request++) {
		struct kheap_extent rest = {};
		char *end = answer + strlen(answer);
		u64 from;

		if (kheap_alloc(heap, *request, GFP_KERNEL, &from)) {
			strlcat(answer, " fail", sizeof(answer));
			continue;
		}
		from += *request;
		kheap_walk(heap, &from, &rest, 1);
		scnprintf(end, answer + sizeof(answer) - end, " %llu",
			  *request + (rest.kind == KHEAP_EXTENT_HOLE ? rest.size : 0));
	}
	KUNIT_EXPECT_STREQ_MSG(test, answer + 1, exercise->answers[rule], "%s,%s", rules[rule],
			       index);
}

static void textbook(struct kunit *test)
{
	const struct exercise *exercise = test->param_value;

	for (int rule = 0; rule < ARRAY_SIZE(rules); rule++) {
		if (exercise->answers[rule]) {
			solve(test, exercise, rule, "index=tree");
			solve(test, exercise, rule, "index=list");
		}
	}
}

static void run_twins(struct kunit *test, struct kheap *list, struct kheap *tree)
{
	u64 *blocks = kunit_kcalloc(test, 256, sizeof(*blocks), GFP_KERNEL);
	unsigned int count = 0;

	KUNIT_ASSERT_NOT_NULL(test, blocks);
	for (int i = 0; i < 1500; i++) {
		u64 size = random_size(test, 1500), on_list = 0, on_tree = 0;
		u64 align = random_below(test, 4) ? 0 : 16 << random_below(test, 6);
		u64 *victim = &blocks[random_below(test, count)];
		u32 choice = count ? random_below(test, 20) : 0;

		if (choice < 11 && count < 256) {
			int err = kheap_alloc_aligned(list, size, align, GFP_KERNEL, &on_list);

			KUNIT_ASSERT_EQ(test, kheap_alloc_aligned(tree, size, align, GFP_KERNEL,
								  &on_tree), err);
			KUNIT_ASSERT_EQ_MSG(test, on_tree, on_list, "step %d", i);
			if (!err)
				blocks[count++] = on_list;
		} else if (choice < 13) {
			KUNIT_ASSERT_EQ(test, kheap_realloc(list, size, 0, GFP_KERNEL, victim),
					kheap_realloc(tree, size, 0, GFP_KERNEL, victim));
		} else {
			must_free(test, list, *victim);
			must_free(test, tree, *victim);
			*victim = blocks[--count];
		}
	}
	ASSERT_LAYOUT(test, tree, layout_of(test, list));
	KUNIT_EXPECT_GT(test, stats_of(test, tree)->failures[KHEAP_CAUSE_FRAGMENTED], 0);
}

/* The heaps are small enough to fill, so the end of the heap and refusals are tested too. */
POLICY_CASE(list_and_tree_give_the_same_offsets, KHEAP_POLICY_FIT)
{
	static const char *const options[] = { "granule=8", "granule=1,header=5,min-split=20",
					       "coalesce=off" };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		run_twins(test, range_heap(test, 1000, 20000, false, "%s,%s,index=list",
					   policy->name, options[i]),
			  range_heap(test, 1000, 20000, false, "%s,%s", policy->name, options[i]));
}

static void each_order_picks_its_own_first_hole(struct kunit *test)
{
	static const struct {
		const char *order;
		u64 offset;
	} cases[] = { { "address", 0 }, { "lifo", 300 }, { "fifo", 100 }, { "smallest", 200 },
		      { "largest", 400 } };
	static const u64 sizes[] = { 30, 40, 10, 20, 50 }, free_order[] = { 1, 0, 4, 2, 3 };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct kheap *heap = sleeping_heap(test, 500,
						   "first-fit,granule=1,index=list,order=%s",
						   cases[i].order);

		for (size_t hole = 0; hole < ARRAY_SIZE(sizes); hole++) {
			must_alloc(test, heap, sizes[hole]);
			must_alloc(test, heap, 100 - sizes[hole]);
		}
		for (size_t hole = 0; hole < ARRAY_SIZE(sizes); hole++)
			must_free(test, heap, 100 * free_order[hole]);
		KUNIT_EXPECT_EQ_MSG(test, must_alloc(test, heap, 5), cases[i].offset, "%s",
				    cases[i].order);
	}
}

static void the_list_counts_the_holes_searched(struct kunit *test)
{
	static const u64 expected[] = { 2 + 5, 2 + 4, 5 + 5, 5 + 5 };

	for (int rule = 0; rule < ARRAY_SIZE(rules); rule++) {
		struct kheap *heap = heap_with_holes(test, exercises[0].holes, rules[rule],
						     "index=list");

		must_alloc(test, heap, 212);
		must_alloc(test, heap, 417);
		KUNIT_EXPECT_EQ(test, stats_of(test, heap)->search_steps, expected[rule]);
	}
}

static struct kheap *two_freed_halves(struct kunit *test, const char *options)
{
	struct kheap *heap = sleeping_heap(test, 100, "first-fit,granule=1,%s", options);
	u64 first = must_alloc(test, heap, 50), second = must_alloc(test, heap, 50);

	must_free(test, heap, first);
	must_free(test, heap, second);
	return heap;
}

static void merging_follows_addresses_not_the_list(struct kunit *test)
{
	struct kheap *heap = two_freed_halves(test, "order=lifo");

	KUNIT_EXPECT_EQ(test, must_alloc(test, heap, 100), 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->splits, 1);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->merges, 1);
}

static void without_coalescing_holes_stay_apart(struct kunit *test)
{
	struct kheap *heap = two_freed_halves(test, "coalesce=off");

	KUNIT_EXPECT_STREQ(test, holes_of(test, heap), "50@0 50@50");
	KUNIT_EXPECT_EQ(test, try_alloc(heap, 51), -ENOSPC);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->failures[KHEAP_CAUSE_FRAGMENTED], 1);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->external_ppm, 500000);
}

static void a_header_is_charged_and_a_sliver_kept(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, 100, "best-fit,granule=1,header=4,min-split=10");

	KUNIT_EXPECT_EQ(test, try_alloc(heap, 97), -ENOSPC);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->failures[KHEAP_CAUSE_ROUNDING], 1);
	must_alloc(test, heap, 10);
	must_alloc(test, heap, 72);
	KUNIT_EXPECT_STREQ(test, holes_of(test, heap), "10@90");
	must_alloc(test, heap, 1);
	KUNIT_EXPECT_STREQ(test, extents_of(test, heap, KHEAP_EXTENT_BLOCK, 1), "14@0 76@14 10@90");
}

static void next_fit_wraps_to_a_hole_behind_it(struct kunit *test)
{
	for (int list = 0; list <= 1; list++) {
		struct kheap *heap = sleeping_heap(test, 300, "next-fit,granule=1,index=%s",
						   list ? "list" : "tree");

		must_alloc(test, heap, 100);
		must_alloc(test, heap, 150);
		must_free(test, heap, 0);
		KUNIT_EXPECT_EQ(test, must_alloc(test, heap, 10), 250);
		KUNIT_EXPECT_EQ(test, must_alloc(test, heap, 60), 0);
	}
}

static void realloc_grows_into_the_hole_above(struct kunit *test)
{
	struct kheap *heap = memory_heap(test, "first-fit,size=1000,granule=1");
	u64 base = must_alloc(test, heap, 100), address = base;
	u64 neighbour = must_alloc(test, heap, 100);

	must_alloc(test, heap, 100);
	must_free(test, heap, neighbour);
	KUNIT_EXPECT_EQ(test, kheap_realloc(heap, 200, 0, GFP_KERNEL, &address), 0);
	KUNIT_EXPECT_EQ(test, address, base);
	KUNIT_EXPECT_EQ(test, kheap_realloc(heap, 201, 0, GFP_KERNEL, &address), 0);
	KUNIT_EXPECT_STREQ(test, holes_of(test, heap), "200@0 499@501");
}

static void a_misaligned_hole_is_named_as_the_cause(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, 128, "first-fit");
	u64 address;

	must_alloc(test, heap, 8);
	KUNIT_EXPECT_EQ(test, kheap_alloc_aligned(heap, 100, 64, GFP_KERNEL, &address), -ENOSPC);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->failures[KHEAP_CAUSE_ALIGNMENT], 1);
}

/* How many other blocks the lookups of all the blocks pass. */
static unsigned int collisions(struct kheap_arena *arena)
{
	struct fit *fit = kheap_state(arena);
	struct fit_extent *block, *other;
	unsigned int count = 0;

	for (block = fit->edge.above; block != &fit->edge; block = block->above) {
		if (fit_is_hole(block))
			continue;
		for (other = *fit_lookup_bucket(&fit->lookup, block->offset); other != block;
		     other = other->next_in_bucket)
			count++;
	}
	return count;
}

static void blocks_of_any_size_are_spread_over_the_lookup(struct kunit *test)
{
	const unsigned int count = 2048;

	for (u64 size = 8; size <= KHEAP_SIZE_MAX / count; size <<= 6) {
		struct kheap *heap = sleeping_heap(test, count * size, "first-fit");

		for (unsigned int i = 0; i < count; i++)
			must_alloc(test, heap, size);
		KUNIT_EXPECT_LT_MSG(test, collisions(heap->arena), 4 * count, "size %llu", size);
		drop_heaps(test);
	}
}

/* Multiples of a Fibonacci number are the worst case of a hash by the golden ratio. */
static void a_user_cannot_crowd_one_bucket(struct kunit *test)
{
	const u64 fibonacci = 12586269025, no_limit = U64_MAX;
	const unsigned int count = 1024;
	struct kheap_quota quota = { .limit = &no_limit };
	struct kheap_arena_spec spec = {
		.policy = kheap_policy_get("first-fit"),
		.size = KHEAP_SIZE_MAX,
		.granule = 1,
		.gfp = GFP_KERNEL,
		.quota = &quota,
	};
	struct kheap_request request = { .size = fibonacci };
	struct kheap_why why;
	struct kheap_arena *arena = kheap_arena_create(&spec, &why);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, arena);
	for (unsigned int i = 0; i < count; i++)
		KUNIT_EXPECT_EQ(test, arena->policy->alloc(arena, &request), 0);
	KUNIT_EXPECT_LT(test, collisions(arena), 32 * count);
	kheap_arena_destroy(arena);
	kheap_policy_put(spec.policy);
}

static void a_list_by_size_is_searched_only_to_its_first_fit(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_4K, "best-fit,order=smallest");
	u64 large = must_alloc(test, heap, 200), small, steps;

	must_alloc(test, heap, 8);
	small = must_alloc(test, heap, 100);
	must_alloc(test, heap, 8);
	must_free(test, heap, large);
	must_free(test, heap, small);
	steps = stats_of(test, heap)->search_steps;
	KUNIT_EXPECT_EQ(test, must_alloc(test, heap, 50), small);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->search_steps, steps + 1);
}

/* With interrupts off, a seek passes only so many records before it lets go of the lock. */
static void a_far_offset_is_reached_in_stages(struct kunit *test)
{
	const u64 blocks = 2400, far = (blocks - 100) * 16, near = 100 * 16;
	struct kheap *heap = atomic_heap(test, SZ_64K, "first-fit");
	struct kheap_extent extent;
	u64 from = near + 8;

	for (u64 i = 0; i < blocks; i++)
		must_alloc(test, heap, 16);
	must_free(test, heap, far);
	KUNIT_EXPECT_EQ(test, kheap_reserve(heap, far + 8, 8), 0);
	KUNIT_EXPECT_STREQ(test, holes_of(test, heap), "8@36800 27136@38400");
	KUNIT_EXPECT_EQ(test, kheap_reserve(heap, far, 8), 0);
	KUNIT_ASSERT_EQ(test, kheap_walk(heap, &from, &extent, 1), 1);
	KUNIT_EXPECT_EQ(test, extent.offset, near + 16);
}

static bool take_one_extent(const struct kheap_extent *extent, void *context)
{
	*(u64 *)context = extent->offset + extent->size;
	return false;
}

/* Without coalescing every extent is a hole, which no table can find by its offset. */
static void readers_do_not_lose_each_others_places(struct kunit *test)
{
	const u64 apart = 8 * 1100;
	u64 from[3] = { 0, apart, 2 * apart };
	struct kheap *heap = sleeping_heap(test, SZ_32K, "first-fit,coalesce=off");
	struct kheap_arena *arena = heap->arena;
	struct kheap_extent extent;

	for (u64 offset = 0; offset < SZ_32K; offset += 8)
		must_alloc(test, heap, 8);
	for (u64 offset = 0; offset < SZ_32K; offset += 8)
		must_free(test, heap, offset);
	for (int reader = 0; reader < ARRAY_SIZE(from); reader++)
		KUNIT_ASSERT_EQ(test, kheap_walk(heap, &from[reader], &extent, 1), 1);
	/* A walk that had far to seek would pause, with -EAGAIN. */
	for (int turn = 0; turn < 100 * ARRAY_SIZE(from); turn++) {
		u64 *next = &from[turn % ARRAY_SIZE(from)];

		KUNIT_ASSERT_EQ(test, arena->policy->walk(arena, *next, take_one_extent, next), 0);
	}
	KUNIT_EXPECT_EQ(test, from[2], 2 * apart + 101 * 8);
}

static struct kunit_case fit_cases[] = {
	KUNIT_CASE(blocks_of_any_size_are_spread_over_the_lookup),
	KUNIT_CASE(a_user_cannot_crowd_one_bucket),
	KUNIT_CASE_PARAM(textbook, exercise_gen_params),
	KUNIT_CASE(list_and_tree_give_the_same_offsets),
	KUNIT_CASE(each_order_picks_its_own_first_hole),
	KUNIT_CASE(the_list_counts_the_holes_searched),
	KUNIT_CASE(a_list_by_size_is_searched_only_to_its_first_fit),
	KUNIT_CASE(a_far_offset_is_reached_in_stages),
	KUNIT_CASE(readers_do_not_lose_each_others_places),
	KUNIT_CASE(merging_follows_addresses_not_the_list),
	KUNIT_CASE(without_coalescing_holes_stay_apart),
	KUNIT_CASE(a_header_is_charged_and_a_sliver_kept),
	KUNIT_CASE(next_fit_wraps_to_a_hole_behind_it),
	KUNIT_CASE(realloc_grows_into_the_hole_above),
	KUNIT_CASE(a_misaligned_hole_is_named_as_the_cause),
	{}
};

KHEAP_SUITE("fit", fit_cases);
