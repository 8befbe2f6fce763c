// SPDX-License-Identifier: GPL-2.0
/* Requests for single blocks, good and bad, on every policy. */
#include "../heaps.h"

#define HEAP_SIZE	(64 * KIB)
#define HEAP_OPTIONS	"size=64K"

static void sizes_that_wrap(int heap)
{
	static const uint64_t too_large[] = {
		HEAP_SIZE + 1, UINT32_MAX, 1ULL << 32, 1ULL << 63, UINT64_MAX - 7, UINT64_MAX,
	};
	uint64_t handle = allocated(heap, 100).handle;

	CHECK_REFUSED(heap, try_alloc(heap, 0), EINVAL);
	CHECK_REFUSED(heap, try_realloc(heap, handle, 0), EINVAL);
	for (size_t i = 0; i < ARRAY_SIZE(too_large); i++) {
		CHECK_REFUSED(heap, try_alloc(heap, too_large[i]), ENOSPC);
		CHECK_REFUSED(heap, try_realloc(heap, handle, too_large[i]), ENOSPC);
	}
	CHECK_EQ(stats_of(heap).failures[KHEAP_CAUSE_FULL], 2 * ARRAY_SIZE(too_large));
}

TEST(a_size_of_zero_or_past_the_heap_is_refused)
{
	on_every_policy(HEAP_OPTIONS, sizes_that_wrap);
}

static void whole_heap(int heap)
{
	for (uint64_t size = HEAP_SIZE - 1; size <= HEAP_SIZE; size++) {
		struct kheap_block block = allocated(heap, size);

		CHECK_EQ(block.offset, 0);
		CHECK_EQ(block.granted, HEAP_SIZE);
		CHECK_REFUSED(heap, try_alloc(heap, 1), ENOSPC);
		CHECK_EQ(kheap_free(heap, block.handle), 0);
	}
}

TEST(one_block_can_take_the_whole_heap)
{
	on_every_policy(HEAP_OPTIONS, whole_heap);
}

static void check_dead_handle(int heap, uint64_t handle, int error)
{
	struct kheap_block block;
	char byte = 0;

	CHECK_REFUSED(heap, kheap_free(heap, handle), error);
	CHECK_REFUSED(heap, try_realloc(heap, handle, 10), error);
	CHECK_EQ(kheap_locate(heap, handle, &block), -error);
	CHECK_EQ(kheap_read(heap, handle, 0, &byte, 1), -error);
	CHECK_EQ(kheap_write(heap, handle, 0, &byte, 1), -error);
}

static void bad_handles(int heap)
{
	int other = private_heap("buddy,size=4K");
	uint64_t freed = allocated(heap, 100).handle;

	check_dead_handle(heap, allocated(other, 100).handle, ENOENT);
	check_dead_handle(heap, 0, ENOENT);
	check_dead_handle(heap, UINT64_MAX, ENOENT);
	check_dead_handle(heap, freed + 1, ENOENT);

	CHECK_EQ(kheap_free(heap, freed), 0);
	check_dead_handle(heap, freed, ESTALE);
	CHECK(allocated(heap, 100).handle != freed);
	check_dead_handle(heap, freed, ESTALE);
	CHECK(stats_of(heap).failures[KHEAP_CAUSE_BAD_BLOCK] >= 6);
}

TEST(a_foreign_freed_or_reused_handle_is_refused_and_counted)
{
	on_every_policy(HEAP_OPTIONS, bad_handles);
}

static void ranges_past_the_block(int heap)
{
	static const struct { uint64_t offset, length; } ranges[] = {
		{ 0, 101 }, { 100, 1 }, { 101, 0 }, { UINT64_MAX, 2 }, { 2, SIZE_MAX },
		{ 1ULL << 32, 1 },
	};
	uint64_t handle = allocated(heap, 100).handle;
	char kept[100], noise[128], seen[100];

	memset(kept, 'k', sizeof(kept));
	memset(noise, 'n', sizeof(noise));
	CHECK_EQ(kheap_write(heap, handle, 0, kept, sizeof(kept)), 0);
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		CHECK_EQ(kheap_write(heap, handle, ranges[i].offset, noise, ranges[i].length),
			 -ERANGE);
		CHECK_EQ(kheap_read(heap, handle, ranges[i].offset, noise, ranges[i].length),
			 -ERANGE);
	}
	CHECK_EQ(kheap_read(heap, handle, 0, seen, sizeof(seen)), 0);
	CHECK(!memcmp(seen, kept, sizeof(kept)));
}

TEST(a_read_or_write_past_the_block_moves_no_byte)
{
	on_every_policy(HEAP_OPTIONS, ranges_past_the_block);
}

static void growth(int heap)
{
	struct kheap_block block = allocated(heap, 12);
	char seen[12];

	CHECK_EQ(kheap_write(heap, block.handle, 0, "Hello buddy", 12), 0);
	allocated(heap, 12);
	CHECK_EQ(try_realloc(heap, block.handle, 9000), 0);
	CHECK_EQ(kheap_write(heap, block.handle, 8999, "!", 1), 0);
	CHECK_EQ(try_realloc(heap, block.handle, 12), 0);
	CHECK_EQ(kheap_read(heap, block.handle, 0, seen, sizeof(seen)), 0);
	CHECK(!strcmp(seen, "Hello buddy"));
	CHECK_EQ(stats_of(heap).requested, 24);
}

TEST(realloc_keeps_the_handle_and_the_bytes)
{
	on_every_policy(HEAP_OPTIONS, growth);
}

TEST(alignment_survives_a_move)
{
	int heap = private_heap("first-fit," HEAP_OPTIONS);
	struct kheap_block block = { .size = 8, .align = 128 };

	allocated(heap, 8);
	CHECK_EQ(kheap_alloc(heap, &block), 0);
	CHECK_EQ(block.offset, 128);
	allocated(heap, 200);
	block = (struct kheap_block){ .handle = block.handle, .size = 1000 };
	CHECK_EQ(kheap_realloc(heap, &block), 0);
	CHECK_EQ(block.offset, 384);
}

static void senseless_requests(int heap)
{
	struct kheap_block requests[] = {
		{ .size = 8, .align = 3 },
		{ .size = 8, .align = 2 * KHEAP_ALIGN_MAX },
		{ .size = 8, .flags = 0x8000 },
		{ .size = 8, .flags = KHEAP_BLOCK_EARLIER },
		{ .size = 8, .fit = KHEAP_FIT_WORST + 1 },
		{ .size = 8, .fit = KHEAP_FIT_BEST },
	};

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++)
		CHECK_REFUSED(heap, kheap_alloc(heap, &requests[i]), EINVAL);
}

TEST(a_bare_heap_takes_any_alignment)
{
	for (uint64_t align = 8 * KIB; align < 1ULL << 60; align <<= 1) {
		int heap = made_heap(NULL, "first-fit,size=4194304T", KHEAP_CREATE_BARE);
		struct kheap_op op = { KHEAP_OP_ALLOC, .block.size = 8 };
		struct kheap_block block = { .size = 8 }, found;

		allocated(heap, 8);
		kheap_set_align(&block, align);
		kheap_set_align(&op.block, align);
		CHECK_EQ(kheap_alloc(heap, &block), 0);
		CHECK_EQ(block.offset, align);
		CHECK_EQ(kheap_batch(heap, &op, 1, NULL), 0);
		CHECK_EQ(op.block.offset, 2 * align);
		CHECK_EQ(try_realloc(heap, block.handle, align + 8), 0);
		CHECK_EQ(kheap_locate(heap, block.handle, &found), 0);
		CHECK_EQ(found.offset, 3 * align);
		CHECK(found.align == block.align && found.flags == block.flags);
		kheap_set_align(&block, 3 * align);
		CHECK_REFUSED(heap, kheap_alloc(heap, &block), EINVAL);
		close(heap);
	}
}

TEST(a_bad_alignment_flag_or_fit_is_refused)
{
	on_every_policy(HEAP_OPTIONS, senseless_requests);
}

static int try_reserve(int heap, uint64_t offset, uint64_t size)
{
	return kheap_reserve(heap, &(struct kheap_block){ .offset = offset, .size = size });
}

TEST(reserve_takes_only_a_free_range_within_the_heap)
{
	int heap = private_heap("best-fit,size=1K,granule=1");

	CHECK_EQ(try_reserve(heap, 100, 50), 0);
	CHECK_REFUSED(heap, try_reserve(heap, 149, 2), EBUSY);
	CHECK_REFUSED(heap, try_reserve(heap, 0, 101), EBUSY);
	CHECK_REFUSED(heap, try_reserve(heap, 1000, 25), ERANGE);
	CHECK_REFUSED(heap, try_reserve(heap, UINT64_MAX, 2), ERANGE);
	CHECK_EQ(allocated(heap, 101).offset, 150);
}

TEST(a_reserved_block_may_grow_in_place_but_never_moves)
{
	int heap = private_heap("first-fit,size=1K,granule=1");
	struct kheap_block block = { .offset = 100, .size = 50 };

	CHECK_EQ(kheap_reserve(heap, &block), 0);
	CHECK_EQ(try_reserve(heap, 200, 1), 0);
	CHECK_EQ(try_realloc(heap, block.handle, 100), 0);
	CHECK_REFUSED(heap, try_realloc(heap, block.handle, 101), EOPNOTSUPP);
}

TEST(a_walk_in_small_steps_tiles_the_heap)
{
	int heap = private_heap("buddy," HEAP_OPTIONS);
	uint64_t from = 0, end = 0, blocks = 0;
	struct kheap_extent extent;

	for (int size = 1; size < 200; size += 10)
		allocated(heap, size);
	while (kheap_walk(heap, &from, &extent, 1) == 1) {
		CHECK_EQ(extent.offset, end);
		end += extent.size;
		blocks += extent.kind == KHEAP_EXTENT_BLOCK;
	}
	CHECK_EQ(end, HEAP_SIZE);
	CHECK_EQ(blocks, 20);
	CHECK_EQ(raw_ioctl(heap, KHEAP_IOC_WALK, &(struct kheap_walk){ .pad = 1 }), -EINVAL);
}
