// SPDX-License-Identifier: GPL-2.0
/* What a failed case says: maps of a heap, and the names of errnos. */
#include "fixture.h"

/* How many extents a map shows on each side of the first difference. */
#define CONTEXT		3
/* A line of KUnit's log holds little more than two of these. */
#define MAP_MAX		200

struct layout {
	unsigned int count;
	struct kheap_extent *extents;
};

static __printf(2, 3) const char *words(struct kunit *test, const char *format, ...)
{
	char *text = kunit_kzalloc(test, SZ_512, GFP_KERNEL);
	va_list args;

	KUNIT_ASSERT_NOT_NULL(test, text);
	va_start(args, format);
	vsnprintf(text, SZ_512, format, args);
	va_end(args);
	return text;
}

const char *errno_name(struct kunit *test, int err)
{
#define NAMED(code) { -(code), "-" #code }
	static const struct {
		int err;
		const char *name;
	} names[] = {
		NAMED(EPERM), NAMED(ENOENT), NAMED(EIO), NAMED(EAGAIN), NAMED(ENOMEM),
		NAMED(EFAULT), NAMED(EBUSY), NAMED(ENODEV), NAMED(EINVAL), NAMED(ENOSPC),
		NAMED(ERANGE), NAMED(EOPNOTSUPP), NAMED(ESTALE), NAMED(EUCLEAN), NAMED(EDQUOT),
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].err == err)
			return names[i].name;
	return words(test, "%d", err);
}

const char *wrong_errno(struct kunit *test, const char *call, int got, int wanted)
{
	if (got == wanted)
		return NULL;
	return words(test, "%s gave %s, but should give %s", call, errno_name(test, got),
		     errno_name(test, wanted));
}

const struct layout *layout_of(struct kunit *test, struct kheap *heap)
{
	struct layout *layout = kunit_kzalloc(test, sizeof(*layout), GFP_KERNEL);
	unsigned int room = 0;
	u64 from = 0;
	int count;

	KUNIT_ASSERT_NOT_NULL(test, layout);
	do {
		if (layout->count == room) {
			const struct kheap_extent *old = layout->extents;

			/* It starts small, so that even a short walk must stop and go on. */
			room = max(4 * room, 2U);
			layout->extents = kunit_kcalloc(test, room, sizeof(*old), GFP_KERNEL);
			KUNIT_ASSERT_NOT_NULL(test, layout->extents);
			if (old)
				memcpy(layout->extents, old, layout->count * sizeof(*old));
		}
		count = kheap_walk(heap, &from, layout->extents + layout->count,
				   room - layout->count);
		ASSERT_NO_COMPLAINT(test, wrong_errno(test, "walk", min(count, 0), 0));
		layout->count += count;
	} while (count);
	KUNIT_ASSERT_EQ(test, from, heap->range.size);
	return layout;
}

/* As in "[block 0..104, for 100][hole 104..4096]". */
static const char *map_around(struct kunit *test, const struct layout *layout, unsigned int middle)
{
	unsigned int first = middle - min_t(unsigned int, middle, CONTEXT);
	unsigned int end = min(middle + CONTEXT + 1, layout->count);
	const char *map = first ? "..." : "";

	for (const struct kheap_extent *extent = layout->extents + first;
	     extent < layout->extents + end; extent++) {
		u64 start = extent->offset, stop = start + extent->size;

		if (extent->requested)
			map = words(test, "%s[block %llu..%llu, for %llu]", map, start, stop,
				    extent->requested);
		else
			map = words(test, "%s[%s %llu..%llu]", map,
				    extent->kind == KHEAP_EXTENT_HOLE ? "hole" : "kept", start,
				    stop);
	}
	return words(test, "%.*s%s", MAP_MAX, map, end < layout->count ? "..." : "");
}

static bool is_same_extent(const struct kheap_extent *one, const struct kheap_extent *other)
{
	return one->offset == other->offset && one->size == other->size &&
	       one->requested == other->requested && one->kind == other->kind;
}

const char *layout_change(struct kunit *test, struct kheap *heap, const struct layout *layout)
{
	const struct layout *now = layout_of(test, heap);
	unsigned int same = 0;

	while (same < min(layout->count, now->count) &&
	       is_same_extent(&layout->extents[same], &now->extents[same]))
		same++;
	if (same == layout->count && same == now->count)
		return NULL;
	return words(test, "the heap should be %s\n   but it is now %s",
		     map_around(test, layout, same), map_around(test, now, same));
}
