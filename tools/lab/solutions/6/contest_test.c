// SPDX-License-Identifier: GPL-2.0
/*
 * Lab 6: your own tests. They must pass on any correct policy, wherever it puts
 * blocks, and fail on each of the grader's faulty ones.
 */
#include <kunit/test.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <kheap/kheap.h>

#define HEAP_SIZE SZ_64K

static char *policy = "my-contest";
module_param(policy, charp, 0444);
MODULE_PARM_DESC(policy, "the policy to test");

/* Each case gets a new heap over the addresses from 0, as test->priv. */
static int make_heap(struct kunit *test)
{
	struct kheap_range range = { .size = HEAP_SIZE };

	test->priv = kheap_create_range("contest", policy, &range, KHEAP_SLEEPING);
	return PTR_ERR_OR_ZERO(test->priv);
}

static void destroy_heap(struct kunit *test)
{
	if (!IS_ERR_OR_NULL(test->priv))
		kheap_destroy(test->priv);
}

static u64 must_alloc(struct kunit *test, u64 size, u64 align)
{
	u64 address;
	int err = kheap_alloc_aligned(test->priv, size, align, GFP_KERNEL, &address);

	KUNIT_ASSERT_EQ(test, err, 0);
	return address;
}

static void a_block_lies_in_the_heap(struct kunit *test)
{
	KUNIT_EXPECT_LE(test, must_alloc(test, 100, 0) + 100, HEAP_SIZE);
}

/* BEGIN SOLUTION: write more cases, and list them below. */
static void blocks_do_not_overlap(struct kunit *test)
{
	u64 first = must_alloc(test, 100, 0), second = must_alloc(test, 100, 0);

	KUNIT_EXPECT_TRUE(test, first + 100 <= second || second + 100 <= first);
}

static void alignment_is_kept(struct kunit *test)
{
	must_alloc(test, 8, 0);
	KUNIT_EXPECT_EQ(test, must_alloc(test, 8, 256) % 256, 0);
}

static void freed_neighbours_make_one_hole(struct kunit *test)
{
	u64 first = must_alloc(test, HEAP_SIZE / 4, 0), second = must_alloc(test, HEAP_SIZE / 4, 0);

	KUNIT_EXPECT_EQ(test, kheap_free(test->priv, first), 0);
	KUNIT_EXPECT_EQ(test, kheap_free(test->priv, second), 0);
	must_alloc(test, HEAP_SIZE, 0);
}

static void a_second_free_is_refused(struct kunit *test)
{
	u64 address = must_alloc(test, 100, 0);

	KUNIT_EXPECT_EQ(test, kheap_free(test->priv, address), 0);
	KUNIT_EXPECT_EQ(test, kheap_free(test->priv, address), -ENOENT);
}

/* END SOLUTION */
static struct kunit_case contest_cases[] = {
	KUNIT_CASE(a_block_lies_in_the_heap),
	/* BEGIN SOLUTION: list your cases. */
	KUNIT_CASE(blocks_do_not_overlap),
	KUNIT_CASE(alignment_is_kept),
	KUNIT_CASE(freed_neighbours_make_one_hole),
	KUNIT_CASE(a_second_free_is_refused),
	/* END SOLUTION */
	{}
};

static struct kunit_suite contest_suite = {
	.name = "contest",
	.init = make_heap,
	.exit = destroy_heap,
	.test_cases = contest_cases,
};

kunit_test_suite(contest_suite);

MODULE_DESCRIPTION("Lab 6: tests of a policy");
MODULE_LICENSE("GPL");
