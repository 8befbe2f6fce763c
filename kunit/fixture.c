// SPDX-License-Identifier: GPL-2.0
/* The fixture, and the module that holds all the suites. */
#include <linux/module.h>

#include "fixture.h"
#include "policy/core/arena.h"

static unsigned long long seed = 1;
module_param(seed, ullong, 0444);
MODULE_PARM_DESC(seed, "the seed of the random runs (default 1)");

static char *only_policy;
module_param_named(policy, only_policy, charp, 0444);
MODULE_PARM_DESC(policy, "the one policy that the conformance suite tests (default all)");

int fixture_init(struct kunit *test)
{
	struct fixture *fixture = kunit_kzalloc(test, sizeof(*fixture), GFP_KERNEL);

	if (!fixture)
		return -ENOMEM;
	prandom_seed_state(&fixture->random, seed);
	test->priv = fixture;
	return 0;
}

void drop_heaps(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	while (fixture->heap_count) {
		struct kheap *heap = fixture->heaps[--fixture->heap_count];
		struct kheap_why why;
		int err = kheap_check(heap, &why);

		if (err && err != -ENODEV)
			KUNIT_FAIL(test, "%s", why.text);
		kheap_heap_destroy(heap);
		kheap_put(heap);
	}
}

void fixture_exit(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	if (!fixture)
		return;
	drop_heaps(test);
	if (test->status == KUNIT_FAILURE)
		kunit_err(test, "the last heap made was %s, and seed=%llu\n", fixture->doing, seed);
}

struct kheap *make_heap(struct kunit *test, struct kheap_spec spec, const char *format, ...)
{
	struct fixture *fixture = test->priv;
	struct kheap_why why;
	struct kheap *heap;
	va_list args;

	va_start(args, format);
	vsnprintf(fixture->doing, sizeof(fixture->doing), format, args);
	va_end(args);
	spec.name = spec.name ?: "";
	spec.description = fixture->doing;

	KUNIT_ASSERT_LT(test, fixture->heap_count, FIXTURE_HEAPS);
	heap = kheap_heap_create(&spec, &why);
	KUNIT_ASSERT_FALSE_MSG(test, IS_ERR(heap), "%s", why.text);
	fixture->heaps[fixture->heap_count++] = heap;
	return heap;
}

void on_each_policy(struct kunit *test, unsigned int flags, policy_case_t body)
{
	struct fixture *fixture = test->priv;
	struct kheap_policy_info policy;
	unsigned int tested = 0;

	for (policy.index = 0; !kheap_policy_info(&policy); policy.index++) {
		if ((policy.flags & flags) != flags ||
		    (only_policy && strcmp(only_policy, policy.name)))
			continue;
		prandom_seed_state(&fixture->random, seed);
		body(test, &policy);
		drop_heaps(test);
		tested++;
		if (test->status == KUNIT_FAILURE)
			return;
	}
	if (!tested)
		kunit_skip(test, "no policy of this kind was chosen");
}

u32 random_below(struct kunit *test, u32 limit)
{
	struct fixture *fixture = test->priv;

	return reciprocal_scale(prandom_u32_state(&fixture->random), limit);
}

u32 random_size(struct kunit *test, u32 limit)
{
	return 1 + random_below(test, max(limit >> random_below(test, 8), 1U));
}

void expect_noticed(struct kunit *test, struct kheap *heap, void *field, u8 bits,
		    const char *words)
{
	struct kheap_why why = {};

	*(u8 *)field ^= bits;
	KUNIT_EXPECT_EQ(test, kheap_check(heap, &why), -EUCLEAN);
	*(u8 *)field ^= bits;
	KUNIT_EXPECT_NOT_NULL_MSG(test, strstr(why.text, words), "'%s' lacks '%s'", why.text,
				  words);
}

void assert_whole(struct kunit *test, struct kheap *heap)
{
	struct kheap_why why = {};

	KUNIT_ASSERT_FALSE_MSG(test, kheap_check(heap, &why), "%s", why.text);
}

const struct kheap_stats *stats_of(struct kunit *test, struct kheap *heap)
{
	struct fixture *fixture = test->priv;

	ASSERT_ERRNO(test, kheap_stats(heap, &fixture->stats), 0);
	return &fixture->stats;
}

u64 must_alloc(struct kunit *test, struct kheap *heap, u64 size)
{
	u64 address;
	int err = kheap_alloc(heap, size, GFP_KERNEL, &address);

	KUNIT_ASSERT_FALSE_MSG(test, err, "allocating %llu bytes gave %s", size,
			       errno_name(test, err));
	return address;
}

void must_free(struct kunit *test, struct kheap *heap, u64 address)
{
	int err = kheap_free(heap, address);

	KUNIT_ASSERT_FALSE_MSG(test, err, "freeing %llu gave %s", address, errno_name(test, err));
}

int try_alloc(struct kheap *heap, u64 size)
{
	u64 address;

	return kheap_alloc(heap, size, GFP_KERNEL, &address);
}

const char *extents_of(struct kunit *test, struct kheap *heap, enum kheap_extent_kind kind,
		       u64 unit)
{
	char *text = kunit_kzalloc(test, SZ_512, GFP_KERNEL);
	struct kheap_extent extent;
	size_t length = 0;
	u64 from = 0;

	KUNIT_ASSERT_NOT_NULL(test, text);
	while (kheap_walk(heap, &from, &extent, 1) > 0)
		if (extent.kind == kind)
			length += scnprintf(text + length, SZ_512 - length, "%s%llu@%llu",
					    length ? " " : "", div64_u64(extent.size, unit),
					    div64_u64(extent.offset, unit));
	return text;
}

MODULE_DESCRIPTION("KUnit tests of kheap");
MODULE_LICENSE("GPL");
