// SPDX-License-Identifier: GPL-2.0
/* Descriptions, as people type them. */
#include "fixture.h"

static void sizes_take_units_and_never_wrap(struct kunit *test)
{
	static const struct {
		const char *text;
		int err;
		u64 size;
	} cases[] = {
		{ "100", 0, 100 }, { "010", 0, 10 }, { "0x1b", 0, 27 }, { "4k", 0, SZ_4K },
		{ "3MB", 0, 3 * SZ_1M }, { "5GiB", 0, 5ULL * SZ_1G }, { "100B", 0, 100 },
		{ "18446744073709551615", 0, U64_MAX },
		{ "18446744073709551616", -ERANGE }, { "17179869184G", -ERANGE },
		{ "", -EINVAL }, { "K", -EINVAL }, { "-1", -EINVAL }, { "1.5M", -EINVAL },
		{ "1KK", -EINVAL }, { "12 ", -EINVAL }, { "B", -EINVAL }, { "1iB", -EINVAL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		u64 size = 0;

		KUNIT_EXPECT_EQ_MSG(test, kheap_parse_size(cases[i].text, &size), cases[i].err,
				    "%s", cases[i].text);
		if (!cases[i].err)
			KUNIT_EXPECT_EQ(test, size, cases[i].size);
	}
}

static void a_description_prints_in_one_form(struct kunit *test)
{
	struct kheap *heap = user_heap(test, " Best-Fit , SIZE = 1k,order=LIFO,header=4,size=2K");
	struct kheap_info info;

	KUNIT_ASSERT_EQ(test, kheap_info(heap, &info), 0);
	KUNIT_EXPECT_STREQ(test, info.description,
			   "best-fit,size=2048,granule=8,index=list,order=lifo,header=4");
}

static void a_refusal_names_the_mistake(struct kunit *test)
{
	static const char *const cases[][2] = {
		{ "", "unknown policy" },
		{ "bestfit", "'bestfit'" },
		{ "buddy,sise=1M", "'sise': expected one of size" },
		{ "buddy,size", "needs a value" },
		{ "buddy,size=0", "must be from 1" },
		{ "buddy,size=lots", "expected a size" },
		{ "buddy,size=100", "add granule=1" },
		{ "buddy,granule=12", "power of two" },
		{ "buddy,header=8", "for the sequential fits" },
		{ "first-fit,order=random", "one of address lifo" },
		{ "first-fit,index=tree,order=lifo", "needs index=list" },
		{ "first-fit,min-split=2G", "must be from 0" },
		{ "cluster,poison", "poison needs blocks in one piece" },
		{ "cluster,reclaim=conservative", "conservative needs blocks in one piece" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct kheap_spec spec = { .name = "", .description = cases[i][0] };
		struct kheap_why why;

		KUNIT_ASSERT_EQ(test, PTR_ERR(kheap_heap_create(&spec, &why)), -EINVAL);
		KUNIT_EXPECT_NOT_NULL_MSG(test, strstr(why.text, cases[i][1]), "%s", why.text);
	}
}

static void a_description_must_suit_its_heap(struct kunit *test)
{
	static const struct kheap_range no_memory = { .size = SZ_4K };
	static const struct kheap_range vast = { .size = SZ_4G, .memory = ZERO_SIZE_PTR };
	static char too_long[KHEAP_DESCRIPTION_MAX + 1];
	static const struct {
		struct kheap_spec spec;
		int err;
		const char *words;
	} cases[] = {
		{ { "", too_long }, -EINVAL, "at most 255 characters" },
		{ { "", "tlsf,poison", .bare = true }, -EINVAL, "a bare heap lacks" },
		{ { "", "tlsf,on-failure=compact", &no_memory }, -EINVAL, "the range's memory" },
		{ { "", "tlsf,reclaim=conservative", &vast }, -E2BIG, "a larger granule" },
	};
	struct kheap_why why;

	memset(too_long, 'x', KHEAP_DESCRIPTION_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		KUNIT_ASSERT_EQ(test, PTR_ERR(kheap_heap_create(&cases[i].spec, &why)),
				cases[i].err);
		KUNIT_EXPECT_NOT_NULL_MSG(test, strstr(why.text, cases[i].words), "%s", why.text);
	}
}

static struct kunit_case description_cases[] = {
	KUNIT_CASE(sizes_take_units_and_never_wrap),
	KUNIT_CASE(a_description_prints_in_one_form),
	KUNIT_CASE(a_refusal_names_the_mistake),
	KUNIT_CASE(a_description_must_suit_its_heap),
	{}
};

KHEAP_SUITE("description", description_cases);
