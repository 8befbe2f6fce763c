// SPDX-License-Identifier: GPL-2.0
/* Compaction, on demand and on failure. */
#include <linux/hash.h>
#include <linux/module.h>

#include "objects.h"
#include "reclaim/state.h"

#define CELLS	96
#define ROUNDS	6

struct cell {
	u64 handle;
	u64 address;
	u32 size;
	u32 align;
	bool pinned;
};

static const char *const movers[] = {
	"first-fit", "next-fit", "best-fit", "worst-fit", "tlsf", "buddy", "buddy,granule=1,poison",
	"first-fit,order=lifo,coalesce=off", "best-fit,index=list,header=8,min-split=24",
	"first-fit,granule=1,poison",
};

static void mover_name(const char *const *mover, char *name)
{
	strscpy(name, *mover, KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(mover, movers, mover_name);

static void fill_cell(struct kunit *test, struct kheap *heap, struct cell *cell, bool pins)
{
	struct kheap_block block = { .size = random_size(test, 900) };

	block.align = pins && !random_below(test, 6) ? 128 : 0;
	if (kheap_object_alloc(heap, &block, KHEAP_NO_WAIT))
		return;
	*cell = (struct cell){ block.handle, .size = block.size, .align = block.align };
	cell->address = heap->range.base + block.offset;
	memset(kheap_virt(heap, cell->address), (u8)block.handle, block.size);
	cell->pinned = pins && !random_below(test, 12);
	if (cell->pinned)
		MUST(test, kheap_object_pin(heap, cell->handle, &cell->address));
}

static void churn(struct kunit *test, struct kheap *heap, struct cell *cells, bool pins)
{
	for (struct cell *cell = cells; cell < cells + CELLS; cell++)
		if (!cell->handle)
			fill_cell(test, heap, cell, pins);
	for (struct cell *cell = cells; cell < cells + CELLS; cell++) {
		if (!cell->handle || random_below(test, 2))
			continue;
		if (cell->pinned)
			MUST(test, kheap_object_unpin(heap, cell->handle));
		MUST(test, kheap_object_free(heap, cell->handle));
		cell->handle = 0;
	}
}

/* Returns whether the cell's block has moved. */
static bool verify_cell(struct kunit *test, struct kheap *heap, struct cell *cell)
{
	u64 old = cell->address;

	cell->address = address_of(test, heap, cell->handle);
	KUNIT_ASSERT_NULL(test, memchr_inv(kheap_virt(heap, cell->address), (u8)cell->handle,
					   cell->size));
	KUNIT_ASSERT_TRUE(test, IS_ALIGNED(cell->address, cell->align ?: 1));
	KUNIT_ASSERT_FALSE(test, cell->pinned && cell->address != old);
	return cell->address != old;
}

static void compact_and_verify(struct kunit *test, struct kheap *heap, struct cell *cells,
			       bool slides)
{
	struct kheap_compaction result;
	u64 moved = 0, before[CELLS];

	MUST(test, kheap_compact(heap, &result));
	for (int i = 0; i < CELLS; i++) {
		before[i] = cells[i].address;
		moved += cells[i].handle && verify_cell(test, heap, &cells[i]);
		for (int j = 0; slides && cells[i].handle && j < i; j++) {
			bool was_below = before[j] < before[i];
			bool is_below = cells[j].address < cells[i].address;

			if (cells[j].handle && was_below != is_below)
				KUNIT_FAIL(test, "two blocks have changed places");
		}
	}
	KUNIT_ASSERT_GE(test, result.moved_blocks, moved);
	KUNIT_ASSERT_FALSE(test, slides && result.moved_blocks > moved);
	assert_whole(test, heap);
}

/* With no pins and no alignment, one hole is left; under buddy, one of each size. */
static void random_heaps_keep_their_bytes(struct kunit *test)
{
	const char *mover = *(const char *const *)test->param_value;
	bool slides = !strstarts(mover, "buddy");

	for (int pins = 0; pins < 2; pins++) {
		struct cell *cells = kunit_kcalloc(test, CELLS, sizeof(*cells), GFP_KERNEL);
		struct kheap *heap = object_heap(test, "%s,size=%s", mover, pins ? "20K" : "16K");

		KUNIT_ASSERT_NOT_NULL(test, cells);
		for (int round = 0; round < ROUNDS; round++) {
			const struct kheap_stats *stats;

			churn(test, heap, cells, pins);
			compact_and_verify(test, heap, cells, slides);
			stats = stats_of(test, heap);
			if (!pins && (slides || IS_ALIGNED(heap->range.base, SZ_16K)))
				KUNIT_ASSERT_EQ(test, stats->holes,
						slides ? 1 : hweight64(stats->free_bytes));
		}
		KUNIT_EXPECT_GT(test, stats_of(test, heap)->moved_blocks, 0);
		drop_heaps(test);
	}
}

/* A heap of 8 + 2 units, in which the tile of 2 can never merge, and so is the one to fill. */
static void buddy_fills_the_holes_that_cannot_grow(struct kunit *test)
{
	struct kheap *heap = user_heap(test, "buddy,size=10K");
	struct kheap_compaction result;
	u64 blocks[5];

	for (int i = 0; i < ARRAY_SIZE(blocks); i++)
		blocks[i] = new_object(test, heap, SZ_2K, 0);
	MUST(test, kheap_object_free(heap, blocks[0]));
	MUST(test, kheap_object_free(heap, blocks[1]));
	KUNIT_EXPECT_STREQ(test, holes_of(test, heap), "2048@0 2048@8192");
	MUST(test, kheap_compact(heap, &result));
	KUNIT_EXPECT_STREQ(test, holes_of(test, heap), "4096@0");
}

/* Four quarters, of which the first and third are then free. */
static struct kheap *chequered_heap(struct kunit *test, const char *policy, u64 *quarters)
{
	struct kheap *heap = object_heap(test, "%s,size=4K,on-failure=compact", policy);

	for (int i = 0; i < 4; i++)
		quarters[i] = new_object(test, heap, SZ_1K, 0);
	MUST(test, kheap_object_free(heap, quarters[0]));
	MUST(test, kheap_object_free(heap, quarters[2]));
	return heap;
}

static void rescue_on(struct kunit *test, const char *policy)
{
	struct kheap_block half = { .size = SZ_2K }, more = { .size = SZ_2K + 8 };
	u64 quarters[4], address;
	struct kheap *heap = chequered_heap(test, policy, quarters);

	KUNIT_EXPECT_EQ(test, kheap_object_alloc(heap, &more, KHEAP_NO_WAIT), -ENOSPC);
	KUNIT_EXPECT_EQ(test, more.cause, KHEAP_CAUSE_FULL);
	MUST(test, kheap_object_pin(heap, quarters[1], &address));
	MUST(test, kheap_object_pin(heap, quarters[3], &address));
	KUNIT_EXPECT_EQ(test, kheap_object_alloc(heap, &half, KHEAP_NO_WAIT), -ENOSPC);
	KUNIT_EXPECT_EQ(test, half.cause, KHEAP_CAUSE_PINNED);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->compactions, 0);

	MUST(test, kheap_object_unpin(heap, quarters[1]));
	MUST(test, kheap_object_alloc(heap, &half, KHEAP_NO_WAIT));
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->moved_bytes, SZ_1K);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->failures[KHEAP_CAUSE_PINNED], 1);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->failures[KHEAP_CAUSE_FRAGMENTED], 0);
}

static void a_failure_compacts_only_if_that_helps(struct kunit *test)
{
	rescue_on(test, "first-fit");
	rescue_on(test, "tlsf");
	rescue_on(test, "buddy");
}

static void a_pinned_block_neither_goes_nor_moves(struct kunit *test)
{
	struct kheap *heap = object_heap(test, "first-fit,size=4K");
	struct kheap_block block = { .handle = new_object(test, heap, 64, 0), .size = 128 };
	u64 address;

	new_object(test, heap, 64, 0);
	KUNIT_EXPECT_EQ(test, kheap_object_unpin(heap, block.handle), -EINVAL);
	MUST(test, kheap_object_pin(heap, block.handle, &address));
	KUNIT_EXPECT_EQ(test, kheap_object_free(heap, block.handle), -EBUSY);
	KUNIT_EXPECT_EQ(test, kheap_object_realloc(heap, &block), -EBUSY);
	MUST(test, kheap_object_unpin(heap, block.handle));
	MUST(test, kheap_object_realloc(heap, &block));
}

static void other_policies_say_why_not(struct kunit *test)
{
	struct kheap_range range = { .size = SZ_4K };
	struct kheap_spec no_memory = { .range = &range, .driver = true, .by_handle = true };
	struct kheap_compaction result;

	KUNIT_EXPECT_EQ(test, kheap_compact(object_heap(test, "zones,size=4K"), &result),
			-EOPNOTSUPP);
	KUNIT_EXPECT_NOT_NULL(test, strstr(result.why, "zones cannot move blocks"));
	KUNIT_EXPECT_EQ(test, kheap_compact(make_heap(test, no_memory, "tlsf"), &result),
			-EOPNOTSUPP);
	KUNIT_EXPECT_NOT_NULL(test, strstr(result.why, "has no memory"));
}

static void addresses_and_handles_do_not_mix(struct kunit *test)
{
	static const char *const managed[] = {
		"tlsf,reclaim=refcount", "tlsf,on-failure=compact",
		"tlsf,on-failure=wait", "tlsf,poison",
	};
	struct kheap *by_handle = object_heap(test, "tlsf,size=4K");
	u64 address = address_of(test, by_handle, new_object(test, by_handle, 8, 0));
	struct kheap_compaction result;
	struct kheap_why why;

	KUNIT_EXPECT_EQ(test, try_alloc(by_handle, 8), -EINVAL);
	KUNIT_EXPECT_EQ(test, kheap_free(by_handle, address), -EINVAL);
	KUNIT_EXPECT_EQ(test, kheap_reserve(by_handle, address + 64, 8), -EINVAL);
	KUNIT_EXPECT_EQ(test, kheap_realloc(by_handle, 16, 0, GFP_KERNEL, &address), -EINVAL);
	KUNIT_EXPECT_EQ(test, kheap_compact(memory_heap(test, "tlsf,size=4K"), &result), -EINVAL);
	for (int i = 0; i < 2 * ARRAY_SIZE(managed); i++) {
		struct kheap_spec spec = { "", managed[i / 2], .driver = true, .atomic = i % 2 };

		KUNIT_EXPECT_EQ(test, PTR_ERR(kheap_heap_create(&spec, &why)), -EINVAL);
	}
}

static void compaction_works_at_the_limit(struct kunit *test)
{
	u64 quarters[4];
	struct kheap *heap = chequered_heap(test, "first-fit", quarters);
	u8 *bytes = heap->range.memory;

	memset(bytes + SZ_1K, 1, SZ_1K);
	memset(bytes + 3 * SZ_1K, 3, SZ_1K);
	limit_bookkeeping(test, heap, 0);
	new_object(test, heap, SZ_2K, 0);
	KUNIT_EXPECT_NULL(test, memchr_inv(bytes, 1, SZ_1K));
	KUNIT_EXPECT_NULL(test, memchr_inv(bytes + SZ_1K, 3, SZ_1K));
}

/* A user chooses the offsets, and these are all one to hash_64(). */
static void chosen_offsets_do_not_share_a_bucket(struct kunit *test)
{
	struct kheap *heap = object_heap(test, "first-fit,size=16K,granule=1");
	struct kheap_compaction result;
	unsigned int buckets = 0;

	for (u64 start = 0, end = 1; heap->handles.count < 60; end++) {
		if (!hash_64(end, 6)) {
			new_object(test, heap, end - start, 0);
			start = end;
		}
	}
	/* Any one hash may be unlucky. */
	for (int round = 0; round < ROUNDS; round++) {
		MUST(test, kheap_compact(heap, &result));
		KUNIT_ASSERT_EQ(test, objects_of(heap)->capacity, 64);
		for (int i = 0; i < 64; i++)
			buckets += objects_of(heap)->by_place[i] != NULL_LINK;
	}
	KUNIT_EXPECT_GT(test, buckets, 4 * ROUNDS);
}

static void a_fatal_signal_cuts_a_compaction_short(struct kunit *test)
{
	u64 quarters[4], address;
	struct kheap *heap = chequered_heap(test, "first-fit", quarters);
	struct kheap_compaction result;

	MUST(test, kheap_object_pin(heap, quarters[3], &address));
	KUNIT_EXPECT_EQ(test, WHILE_DYING(kheap_compact(heap, &result)), -EINTR);
	KUNIT_EXPECT_EQ(test, result.moved_blocks, 0);
}

static void a_fatal_signal_is_no_fault_of_a_plug_in(struct kunit *test)
{
	static struct kheap_policy plugin;
	struct kheap_compaction result;
	struct kheap *heap;
	u64 quarters[4];

	plugin = *object_heap(test, "first-fit,size=4K")->description.policy;
	plugin.name = "slider";
	plugin.owner = THIS_MODULE;
	MUST(test, kheap_policy_register(&plugin));
	heap = chequered_heap(test, plugin.name, quarters);
	KUNIT_EXPECT_NE(test, WHILE_DYING(kheap_compact(heap, &result)), -EUCLEAN);
	drop_heaps(test);
	kheap_policy_unregister(&plugin);
}

static int move_a_hole(struct kheap_arena *arena, struct kheap_mover *mover)
{
	u64 align;

	mover->move(mover, &(struct kheap_request){ .offset = 2 * SZ_1K, .granted = SZ_1K }, 0);
	return mover->may_move(mover, 2 * SZ_1K, &align) ? -EINVAL : 0;
}

static void a_move_of_no_block_is_ignored(struct kunit *test)
{
	u64 quarters[4];
	struct kheap *heap = chequered_heap(test, "first-fit", quarters);
	struct kheap_compaction result;

	own_policy(test, heap)->compact = move_a_hole;
	MUST(test, kheap_compact(heap, &result));
	KUNIT_EXPECT_EQ(test, result.moved_blocks, 0);
}

/* One half has no pin, but its block has nowhere to go. */
static void pins_leave_no_room(struct kunit *test, bool forecast)
{
	struct kheap *heap = user_heap(test, "buddy,size=4K,on-failure=compact");
	struct kheap_block half = { .size = SZ_2K };
	u64 eighths[4], address;

	for (int i = 0; i < ARRAY_SIZE(eighths); i++)
		eighths[i] = new_object(test, heap, SZ_512, 0);
	new_object(test, heap, SZ_1K, 0);
	for (int i = 0; i < ARRAY_SIZE(eighths); i += 2) {
		MUST(test, kheap_object_pin(heap, eighths[i], &address));
		MUST(test, kheap_object_free(heap, eighths[i + 1]));
	}
	if (!forecast)
		own_policy(test, heap)->compact_helps = NULL;
	KUNIT_EXPECT_EQ(test, kheap_object_alloc(heap, &half, KHEAP_NO_WAIT), -ENOSPC);
	KUNIT_EXPECT_EQ(test, half.cause, KHEAP_CAUSE_PINNED);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->compactions, forecast ? 0 : 1);
}

static void a_compaction_that_is_not_enough_blames_the_pins(struct kunit *test)
{
	pins_leave_no_room(test, true);
	pins_leave_no_room(test, false);
}

#define UNITS	32
#define UNIT	8

/* Take the first aligned stretch of @units that is clear in @taken. */
static bool model_take(u64 *taken, unsigned int units)
{
	for (unsigned int at = 0; at < 64; at += units) {
		u64 bits = GENMASK_ULL(at + units - 1, at);

		if (!(*taken & bits)) {
			*taken |= bits;
			return true;
		}
	}
	return false;
}

/* Would one more block of @wanted units fit, if all but the pinned were placed afresh? */
static bool model_has_room(const struct cell *cells, u64 base, unsigned int wanted)
{
	u64 taken = ~(GENMASK_ULL(UNITS - 1, 0) << (base / UNIT));

	for (const struct cell *cell = cells; cell < cells + UNITS; cell++)
		if (cell->handle && cell->pinned)
			taken |= GENMASK_ULL(cell->size / UNIT - 1, 0) << (cell->address / UNIT);
	for (unsigned int units = UNITS; units; units /= 2) {
		if (units == wanted && !model_take(&taken, units))
			return false;
		for (const struct cell *cell = cells; cell < cells + UNITS; cell++)
			if (cell->handle && !cell->pinned && cell->size == units * UNIT &&
			    !model_take(&taken, units))
				return false;
	}
	return true;
}

/* Free or pin the cell's block, or else ask for one and compare the answer with the model's. */
static void step_beside_model(struct kunit *test, struct kheap *heap, struct cell *cells)
{
	unsigned int order = random_below(test, 1 + random_below(test, 5));
	struct kheap_block block = { .size = UNIT << order };
	u64 compactions = reclaim_of(heap)->compactions;
	struct cell *cell = &cells[random_below(test, UNITS)];
	bool has_room = model_has_room(cells, heap->range.base, block.size / UNIT);

	if (cell->handle && cell->pinned) {
		MUST(test, kheap_object_unpin(heap, cell->handle));
		cell->pinned = false;
	} else if (cell->handle && !random_below(test, 3)) {
		MUST(test, kheap_object_pin(heap, cell->handle, &cell->address));
		cell->pinned = true;
	} else if (cell->handle) {
		MUST(test, kheap_object_free(heap, cell->handle));
		cell->handle = 0;
	} else if (has_room) {
		MUST(test, kheap_object_alloc(heap, &block, KHEAP_NO_WAIT));
		*cell = (struct cell){ block.handle, .size = block.size };
		memset(heap->range.memory + block.offset, (u8)block.handle, block.size);
	} else {
		KUNIT_ASSERT_EQ(test, kheap_object_alloc(heap, &block, KHEAP_NO_WAIT), -ENOSPC);
		KUNIT_ASSERT_EQ(test, reclaim_of(heap)->compactions, compactions);
	}
}

static void buddy_compacts_exactly_when_some_arrangement_has_room(struct kunit *test)
{
	struct kheap_range range = { 0, UNITS * UNIT };
	struct kheap_spec spec = { .range = &range, .driver = true, .by_handle = true };
	u64 rescues = 0;

	range.memory = kunit_kzalloc(test, range.size, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, range.memory);
	for (; range.base < range.size; range.base += 3 * UNIT) {
		struct kheap *heap = make_heap(test, spec, "buddy,granule=8,on-failure=compact");
		struct cell *cells = kunit_kcalloc(test, UNITS, sizeof(*cells), GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, cells);
		for (int step = 0; step < 2000; step++)
			step_beside_model(test, heap, cells);
		for (struct cell *cell = cells; cell < cells + UNITS; cell++)
			if (cell->handle)
				verify_cell(test, heap, cell);
		assert_whole(test, heap);
		rescues += stats_of(test, heap)->compactions;
		drop_heaps(test);
	}
	KUNIT_EXPECT_GT(test, rescues, 100);
}

/* Half of the blocks lie where the free space should end up, and only those need move. */
static void buddy_moves_few_blocks_whatever_its_base(struct kunit *test)
{
	struct kheap_range range = { 0, SZ_8K, .memory = kunit_kzalloc(test, SZ_8K, GFP_KERNEL) };
	struct kheap_spec spec = { .range = &range, .driver = true, .by_handle = true };
	u64 *handles = kunit_kcalloc(test, SZ_1K, sizeof(*handles), GFP_KERNEL);
	struct kheap_compaction result;

	KUNIT_ASSERT_TRUE(test, range.memory && handles);
	for (; range.base < SZ_8K; range.base += SZ_1K) {
		struct kheap *heap = make_heap(test, spec, "buddy");

		for (int i = 0; i < SZ_1K; i++)
			handles[i] = new_object(test, heap, 8, 0);
		for (int i = 0; i < SZ_1K; i++)
			if (random_below(test, 2))
				MUST(test, kheap_object_free(heap, handles[i]));
		MUST(test, kheap_compact(heap, &result));
		KUNIT_EXPECT_LT_MSG(test, result.moved_blocks, 3 * SZ_1K / 8, "from base %llu",
				    range.base);
		drop_heaps(test);
	}
}

/* With this many holes, buddy first clears a stretch. The sizes span two levels of its map. */
static void buddy_clears_a_stretch_of_mixed_blocks(struct kunit *test)
{
	struct kheap_range range = { 0, SZ_64K, .memory = kunit_kzalloc(test, SZ_64K, GFP_KERNEL) };
	struct kheap_spec spec = { .range = &range, .driver = true, .by_handle = true };

	KUNIT_ASSERT_NOT_NULL(test, range.memory);
	for (; range.base < SZ_64K; range.base += 3 * SZ_8K) {
		struct cell *cells = kunit_kcalloc(test, SZ_512, sizeof(*cells), GFP_KERNEL);
		struct kheap *heap = make_heap(test, spec, "buddy,granule=4");

		KUNIT_ASSERT_NOT_NULL(test, cells);
		for (int i = 0; i < SZ_512; i++)
			fill_cell(test, heap, &cells[i], false);
		for (int i = 0; i < SZ_512; i++) {
			if (cells[i].handle && random_below(test, 2)) {
				MUST(test, kheap_object_free(heap, cells[i].handle));
				cells[i].handle = 0;
			}
		}
		compact_and_verify(test, heap, cells, false);
		for (int i = CELLS; i < SZ_512; i++)
			if (cells[i].handle)
				verify_cell(test, heap, &cells[i]);
		/* At most two of a size are left, and those are stuck at the arena's ends. */
		KUNIT_EXPECT_LE(test, stats_of(test, heap)->holes, 2 * ilog2(SZ_64K));
		drop_heaps(test);
	}
}

static void an_object_keeps_to_its_window(struct kunit *test)
{
	struct kheap *heap = object_heap(test, "first-fit,size=16K");
	struct kheap_placement where = { .flags = KHEAP_PLACE_TOP };
	struct kheap_block block = { .size = 64 };

	where.low = heap->range.base + 1024;
	where.high = where.low + 128;
	MUST(test, kheap_object_place(heap, &block, &where, KHEAP_NO_WAIT));
	KUNIT_EXPECT_EQ(test, address_of(test, heap, block.handle), where.low + 64);
	MUST(test, kheap_object_free(heap, block.handle));
	MUST(test, kheap_object_place(heap, &block, &where, KHEAP_FOREVER));
	KUNIT_EXPECT_EQ(test, address_of(test, heap, block.handle), where.low + 64);
	block.size = 256;
	KUNIT_EXPECT_EQ(test, kheap_object_realloc(heap, &block), -ENOSPC);
}

/* Compaction would leave the upper half free, and no other place for half of the heap. */
static void rescue_in_window_on(struct kunit *test, const char *policy)
{
	u64 quarters[4], address;
	struct kheap *heap = chequered_heap(test, policy, quarters);
	struct kheap_placement lower = { .high = heap->range.base + 3 * SZ_1K };
	struct kheap_placement upper = { .low = heap->range.base + SZ_2K };
	struct kheap_block half = { .size = SZ_2K };

	KUNIT_EXPECT_EQ(test, kheap_object_place(heap, &half, &lower, KHEAP_NO_WAIT), -ENOSPC);
	MUST(test, kheap_object_pin(heap, quarters[3], &address));
	KUNIT_EXPECT_EQ(test, kheap_object_place(heap, &half, &upper, KHEAP_NO_WAIT), -ENOSPC);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->compactions, 0);

	MUST(test, kheap_object_unpin(heap, quarters[3]));
	MUST(test, kheap_object_place(heap, &half, &upper, KHEAP_NO_WAIT));
	KUNIT_EXPECT_EQ(test, half.offset, SZ_2K);
}

static void a_fit_compacts_only_if_the_window_would_have_room(struct kunit *test)
{
	rescue_in_window_on(test, "first-fit");
	rescue_in_window_on(test, "tlsf");
}

/* No free block can have 8K, but an exact 5K needs none that large. */
static void buddy_compacts_for_an_exact_size(struct kunit *test)
{
	struct kheap *heap = user_heap(test, "buddy,size=8K,on-failure=compact");
	struct kheap_placement exact = { .flags = KHEAP_PLACE_EXACT };
	struct kheap_block block = { .size = 5 * SZ_1K };
	u64 eighths[8];

	for (int i = 0; i < ARRAY_SIZE(eighths); i++)
		eighths[i] = new_object(test, heap, SZ_1K, 0);
	for (int i = 0; i < ARRAY_SIZE(eighths); i++)
		if (i % 4 != 1)
			MUST(test, kheap_object_free(heap, eighths[i]));
	MUST(test, kheap_object_place(heap, &block, &exact, KHEAP_NO_WAIT));
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->compactions, 1);
}

static struct kunit_case compact_cases[] = {
	KUNIT_CASE(buddy_clears_a_stretch_of_mixed_blocks),
	KUNIT_CASE(buddy_moves_few_blocks_whatever_its_base),
	KUNIT_CASE_PARAM(random_heaps_keep_their_bytes, mover_gen_params),
	KUNIT_CASE(buddy_fills_the_holes_that_cannot_grow),
	KUNIT_CASE(a_failure_compacts_only_if_that_helps),
	KUNIT_CASE(a_pinned_block_neither_goes_nor_moves),
	KUNIT_CASE(other_policies_say_why_not),
	KUNIT_CASE(addresses_and_handles_do_not_mix),
	KUNIT_CASE(compaction_works_at_the_limit),
	KUNIT_CASE(chosen_offsets_do_not_share_a_bucket),
	KUNIT_CASE(a_fatal_signal_cuts_a_compaction_short),
	KUNIT_CASE(a_fatal_signal_is_no_fault_of_a_plug_in),
	KUNIT_CASE(a_move_of_no_block_is_ignored),
	KUNIT_CASE(a_compaction_that_is_not_enough_blames_the_pins),
	KUNIT_CASE(buddy_compacts_exactly_when_some_arrangement_has_room),
	KUNIT_CASE(an_object_keeps_to_its_window),
	KUNIT_CASE(a_fit_compacts_only_if_the_window_would_have_room),
	KUNIT_CASE(buddy_compacts_for_an_exact_size),
	{}
};

KHEAP_SUITE("compact", compact_cases);
