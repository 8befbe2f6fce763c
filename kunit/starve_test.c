// SPDX-License-Identifier: GPL-2.0
/*
 * Some steps need a record only when no spare is left, and so seldom meet a failure by
 * chance. Each case takes the spares away, and fails each allocation of one step in turn.
 */
#include "objects.h"
#include "policy/buddy/map.h"
#include "policy/fit/fit.h"

/* They stay in the slab's chunks, and go with the heap. */
static void take_spares(struct kheap_slab *slab)
{
	slab->spare = NULL;
}

static void take_spare_records(struct kheap *heap)
{
	struct fit *fit = kheap_state(heap->arena);

	take_spares(&fit->records);
}

/* Returns how often @step was refused. It must then work, on a heap that is whole. */
static unsigned int starve(struct kunit *test, struct kheap *(*prepare)(struct kunit *test),
			   int (*step)(struct kheap *heap))
{
	unsigned int refusals = 0, nth = 0;
	bool unspent = false;

	need_fault_injection(test);
	while (!unspent) {
		struct kheap *heap = prepare(test);
		int err;

		fail_nth_allocation(++nth);
		err = step(heap);
		unspent = fail_nth_allocation(0);
		assert_whole(test, heap);
		if (err) {
			KUNIT_EXPECT_EQ(test, err, -ENOMEM);
			KUNIT_EXPECT_EQ(test, step(heap), 0);
			refusals++;
		}
		drop_heaps(test);
	}
	KUNIT_EXPECT_GT(test, nth, 1);
	return refusals;
}

static int compact(struct kheap *heap)
{
	struct kheap_compaction result;

	return kheap_compact(heap, &result);
}

static struct kheap *fit_with_an_aligned_block(struct kunit *test)
{
	struct kheap *heap = user_heap(test, "first-fit,size=4K");
	struct kheap_block aligned = { .size = 8, .align = 64 };
	u64 hole;

	new_object(test, heap, 8, 0);
	hole = new_object(test, heap, 120, 0);
	MUST(test, kheap_object_alloc(heap, &aligned, KHEAP_NO_WAIT));
	kheap_object_free(heap, hole);
	take_spare_records(heap);
	return heap;
}

static void a_slide_needs_a_record_for_the_gap(struct kunit *test)
{
	KUNIT_EXPECT_GT(test, starve(test, fit_with_an_aligned_block, compact), 0);
}

/* Two holes of 512 bytes that were never split. The second one's buddy has a small block. */
static struct kheap *buddies_to_pair(struct kunit *test)
{
	struct kheap *heap = user_heap(test, "buddy,size=2K");
	struct buddy_map *map = kheap_state(heap->arena);
	u64 first = new_object(test, heap, 512, 0), third;

	new_object(test, heap, 512, 0);
	third = new_object(test, heap, 512, 0);
	new_object(test, heap, 8, 0);
	kheap_object_free(heap, first);
	kheap_object_free(heap, third);
	take_spares(&map->nodes[0]);
	return heap;
}

static void a_repack_needs_a_node_where_it_moves_to(struct kunit *test)
{
	KUNIT_EXPECT_GT(test, starve(test, buddies_to_pair, compact), 0);
}

#define SLOT_BYTES 200

/* The next request of this size earns it a run. */
static struct kheap *zones_before_a_run(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_64K, "zones");

	for (int i = 0; i < 3; i++)
		must_alloc(test, heap, SLOT_BYTES);
	take_spare_records(heap);
	return heap;
}

static int alloc_slot(struct kheap *heap)
{
	return try_alloc(heap, SLOT_BYTES);
}

static void zones_does_without_a_run_that_it_cannot_make(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, starve(test, zones_before_a_run, alloc_slot), 0);
}

static struct kunit_case starve_cases[] = {
	KUNIT_CASE(a_slide_needs_a_record_for_the_gap),
	KUNIT_CASE(a_repack_needs_a_node_where_it_moves_to),
	KUNIT_CASE(zones_does_without_a_run_that_it_cannot_make),
	{}
};

KHEAP_SUITE("starve", starve_cases);
