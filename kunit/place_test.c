// SPDX-License-Identifier: GPL-2.0
/* The driver API's constraints, owners, lists, eviction scan and sparse heaps. */
#include "objects.h"

/* Not aligned to much, so that taking an offset for an address would show. */
#define BASE	(SZ_1G + SZ_4K)
#define SIZE	SZ_16K
#define GRANULE	8
#define BLOCKS	96

/* Define a case whose body runs for each policy that takes constraints. */
#define PLACE_CASE(title)							\
	static void title##_body(struct kunit *test, const char *policy);	\
	POLICY_CASE(title, KHEAP_POLICY_GENERAL)				\
	{									\
		if (takes_constraints(test, policy->name))			\
			title##_body(test, policy->name);			\
	}									\
	static void title##_body(struct kunit *test, const char *policy)

static bool takes_constraints(struct kunit *test, const char *policy)
{
	return atomic_heap(test, SIZE, "%s", policy)->arena->policy->constraints == KHEAP_TAKES_ALL;
}

static struct kheap *heap_on(struct kunit *test, const char *policy,
			     const struct kheap_range *range, unsigned int flags)
{
	struct kheap *heap = kheap_create_range(NULL, policy, range, flags);
	struct fixture *fixture = test->priv;

	strscpy(fixture->doing, policy, sizeof(fixture->doing));
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, heap);
	fixture->heaps[fixture->heap_count++] = heap;
	return heap;
}

static struct kheap *heap_over(struct kunit *test, const char *policy, u64 base, u64 size,
			       unsigned int flags)
{
	return heap_on(test, policy, &(struct kheap_range){ base, size }, flags);
}

static struct kheap_allocation random_request(struct kunit *test, u32 heap_size)
{
	struct kheap_allocation request = { .size = random_size(test, heap_size / 8) };
	struct kheap_placement *where = &request.where;

	/* Common sizes with no constraints give zones its runs. */
	if (random_below(test, 2))
		return (struct kheap_allocation){ .size = 24 << random_below(test, 2) };
	request.align = random_below(test, 3) ? 0 : 16 << random_below(test, 6);
	where->flags = random_below(test, 4);
	if (random_below(test, 2)) {
		where->low = BASE - 100 + random_below(test, heap_size);
		where->high = where->low + 1 + random_below(test, heap_size / 2);
	}
	if (!random_below(test, 3))
		where->boundary = roundup_pow_of_two(request.size) << random_below(test, 3);
	return request;
}

static bool meets(const struct kheap_allocation *request, u64 address, u64 size)
{
	const struct kheap_placement *where = &request->where;

	return size >= request->size && address >= where->low &&
	       (!where->high || address + size <= where->high) &&
	       IS_ALIGNED(address, request->align ?: 1) &&
	       (!where->boundary || (address ^ (address + size - 1)) < where->boundary) &&
	       (!(where->flags & KHEAP_PLACE_EXACT) || size == round_up(request->size, GRANULE));
}

/* Try every granule of every hole, and every free slot. */
static bool has_place(struct kheap *heap, const struct kheap_allocation *request)
{
	u64 size = round_up(request->size, GRANULE), from = 0;
	struct kheap_extent extent;

	while (kheap_walk(heap, &from, &extent, 1) > 0) {
		if (extent.kind == KHEAP_EXTENT_SLOT &&
		    meets(request, BASE + extent.offset, extent.size))
			return true;
		for (u64 at = extent.offset; extent.kind == KHEAP_EXTENT_HOLE && at + size <= from;
		     at += GRANULE)
			if (meets(request, BASE + at, size))
				return true;
	}
	return false;
}

static void zones_refuses_only_if_no_hole_or_slot_will_do(struct kunit *test)
{
	struct kheap *heap = heap_over(test, "zones", BASE, SIZE, 0);
	unsigned int refused = 0;
	u64 blocks[BLOCKS] = {};

	for (int i = 0; i < 1500; i++) {
		struct kheap_allocation request = random_request(test, SIZE);
		u64 *block = &blocks[random_below(test, BLOCKS)];
		int err;

		if (*block)
			must_free(test, heap, *block);
		err = kheap_place(heap, &request, GFP_KERNEL);
		*block = request.address;
		refused += !!err;
		if (!err) {
			KUNIT_ASSERT_TRUE(test, meets(&request, request.address, request.granted));
			continue;
		}
		KUNIT_ASSERT_EQ(test, err, -ENOSPC);
		KUNIT_ASSERT_FALSE(test, has_place(heap, &request));
	}
	KUNIT_EXPECT_GT(test, refused, 10);
}

static void zones_gives_a_window_its_one_free_slot(struct kunit *test)
{
	struct kheap *heap = heap_over(test, "zones", BASE, SIZE, 0);
	struct kheap_allocation request = { .size = 20 };
	u64 blocks[12];

	for (int i = 0; i < ARRAY_SIZE(blocks); i++)
		blocks[i] = must_alloc(test, heap, 24);
	must_free(test, heap, blocks[9]);
	KUNIT_ASSERT_STRNEQ(test, extents_of(test, heap, KHEAP_EXTENT_SLOT, 1), "");
	request.where = (struct kheap_placement){ blocks[8], blocks[11] };
	KUNIT_EXPECT_EQ(test, kheap_place(heap, &request, GFP_ATOMIC), 0);
	KUNIT_EXPECT_EQ(test, request.address, blocks[9]);
	KUNIT_EXPECT_EQ(test, kheap_place(heap, &request, GFP_ATOMIC), -ENOSPC);
	KUNIT_EXPECT_EQ(test, request.cause, KHEAP_CAUSE_WINDOW);
}

static void free_owned(struct kunit *test, struct kheap *heap, struct kheap_allocation *block)
{
	if (block->address)
		must_free(test, heap, block->address);
	block->address = 0;
}

/* Offer the blocks from a random one on. Returns false if all of them are not enough. */
static bool evict_for(struct kunit *test, struct kheap *heap, struct kheap_allocation *blocks,
		      const struct kheap_allocation *request)
{
	unsigned int first = random_below(test, BLOCKS), offered = 0;
	struct kheap_allocation victim;
	struct kheap_scan scan;
	int found = 0;

	kheap_scan_begin(&scan, heap, request);
	for (; offered < BLOCKS && !found; offered++)
		if (blocks[(first + offered) % BLOCKS].address)
			found = kheap_scan_add(&scan, blocks[(first + offered) % BLOCKS].address);
	kheap_scan_end(&scan);
	KUNIT_ASSERT_GE(test, found, 0);
	while (found && !kheap_next_block(heap, &scan.room, &victim)) {
		struct kheap_allocation *block = victim.owner;

		KUNIT_ASSERT_LT(test, (block - blocks + BLOCKS - first) % BLOCKS, offered);
		free_owned(test, heap, block);
	}
	return found;
}

/* The scan names only blocks that were offered; and it gives up only if an empty heap would. */
PLACE_CASE(a_request_fits_after_its_scan)
{
	struct kheap_allocation *blocks = kunit_kcalloc(test, BLOCKS, sizeof(*blocks), GFP_KERNEL);
	struct kheap *heap = heap_over(test, policy, BASE, SIZE / 8, KHEAP_OWNERS);
	struct kheap *empty = heap_over(test, policy, BASE, SIZE / 8, 0);
	unsigned int scans = 0;

	KUNIT_ASSERT_NOT_NULL(test, blocks);
	for (int i = 0; i < 250; i++) {
		struct kheap_allocation *block = &blocks[random_below(test, BLOCKS)];

		free_owned(test, heap, block);
		*block = random_request(test, SIZE / 8);
		block->owner = block;
		if (!kheap_place(heap, block, GFP_KERNEL))
			continue;
		if (evict_for(test, heap, blocks, block)) {
			KUNIT_ASSERT_EQ(test, kheap_place(heap, block, GFP_KERNEL), 0);
			scans++;
		} else {
			block->owner = NULL;
			KUNIT_ASSERT_EQ(test, kheap_place(empty, block, GFP_KERNEL), -ENOSPC);
		}
	}
	KUNIT_EXPECT_GT(test, scans, 10);
}

/* The picture at the top of driver_scan.c. */
static void a_scan_spares_what_it_does_not_need(struct kunit *test)
{
	struct kheap *heap = heap_over(test, "first-fit", 0, 600 * GRANULE, 0);
	struct kheap_allocation request = { .size = 250 * GRANULE };
	const struct layout *before;
	u64 blocks[6];
	struct kheap_scan scan;

	for (int i = 0; i < ARRAY_SIZE(blocks); i++)
		blocks[i] = must_alloc(test, heap, 100 * GRANULE);
	must_free(test, heap, blocks[2]);
	before = layout_of(test, heap);
	kheap_scan_begin(&scan, heap, &request);
	KUNIT_EXPECT_EQ(test, kheap_scan_add(&scan, blocks[1]), 0);
	KUNIT_EXPECT_EQ(test, kheap_scan_add(&scan, blocks[1]), 0);
	KUNIT_EXPECT_EQ(test, kheap_scan_add(&scan, blocks[2]), -ENOENT);
	KUNIT_EXPECT_EQ(test, kheap_scan_add(&scan, blocks[3] + GRANULE), -ENOENT);
	KUNIT_EXPECT_EQ(test, kheap_scan_add(&scan, blocks[5]), 0);
	KUNIT_EXPECT_EQ(test, kheap_scan_add(&scan, blocks[3]), 1);
	kheap_scan_end(&scan);
	KUNIT_EXPECT_EQ(test, scan.room.address, blocks[1]);
	KUNIT_EXPECT_EQ(test, scan.room.size, request.size);
	ASSERT_LAYOUT(test, heap, before);
}

/* The heap ends at 2^64, where an end would wrap round to 0. */
PLACE_CASE(any_address_leads_to_its_owner)
{
	struct kheap *heap = heap_over(test, policy, -(u64)SIZE, SIZE, KHEAP_OWNERS);
	struct kheap_allocation top = { .size = 60, .where.flags = KHEAP_PLACE_TOP, .owner = &top };
	struct kheap_segment window = { 1, U64_MAX };
	u64 plain = must_alloc(test, heap, 1000);
	struct kheap_allocation found;

	KUNIT_ASSERT_EQ(test, kheap_place(heap, &top, GFP_ATOMIC), 0);
	KUNIT_ASSERT_EQ(test, kheap_find(heap, top.address + top.granted - 1, &found), 0);
	KUNIT_EXPECT_PTR_EQ(test, found.owner, (void *)&top);
	KUNIT_EXPECT_EQ(test, found.address, top.address);
	KUNIT_EXPECT_EQ(test, found.size, 60);
	KUNIT_EXPECT_EQ(test, kheap_find(heap, top.address - 1, &found), -ENOENT);
	KUNIT_EXPECT_EQ(test, kheap_find(heap, 5, &found), -ENOENT);
	KUNIT_EXPECT_EQ(test, kheap_free_bytes(heap), stats_of(test, heap)->free_bytes);

	KUNIT_ASSERT_EQ(test, kheap_next_block(heap, &window, &found), 0);
	KUNIT_EXPECT_EQ(test, found.address, plain);
	KUNIT_EXPECT_NULL(test, found.owner);
	KUNIT_ASSERT_EQ(test, kheap_next_block(heap, &window, &found), 0);
	KUNIT_EXPECT_EQ(test, found.address, top.address);
	KUNIT_EXPECT_EQ(test, kheap_next_block(heap, &window, &found), -ENOENT);

	/* The next block at that address does not inherit the owner. */
	must_free(test, heap, top.address);
	KUNIT_ASSERT_EQ(test, kheap_reserve(heap, top.address, 8), 0);
	KUNIT_ASSERT_EQ(test, kheap_find(heap, top.address, &found), 0);
	KUNIT_EXPECT_NULL(test, found.owner);
}

static void free_bytes_count_what_took_no_lock(struct kunit *test)
{
	struct kheap *heap = heap_over(test, "zones", BASE, SIZE, 0);

	for (int i = 0; i < 100; i++)
		must_alloc(test, heap, 16);
	KUNIT_EXPECT_EQ(test, kheap_free_bytes(heap), SIZE - 1600);
}

static void misuse_is_refused(struct kunit *test)
{
	struct kheap *heap = heap_over(test, "first-fit", BASE, SIZE, KHEAP_SLEEPING);
	struct kheap_allocation request = { .size = 8, .owner = test }, found;
	struct kheap *stack = heap_over(test, "stack", BASE, SIZE, 0);
	u64 address = must_alloc(test, stack, 64);

	KUNIT_EXPECT_EQ(test, kheap_place(heap, &request, GFP_KERNEL), -EINVAL);
	request = (struct kheap_allocation){ .size = 8, .where = { BASE, BASE + 64 } };
	KUNIT_EXPECT_EQ(test, kheap_place(heap, &request, GFP_ATOMIC), -EINVAL);
	KUNIT_EXPECT_EQ(test, kheap_place(stack, &request, GFP_KERNEL), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, request.cause, KHEAP_CAUSE_WINDOW);
	KUNIT_EXPECT_EQ(test, kheap_add_range(heap, &heap->range), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(kheap_create(NULL, "tlsf", KHEAP_SPARSE)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(kheap_create(NULL, "cluster", KHEAP_OWNERS)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(kheap_create(".hidden", NULL, 0)), -EINVAL);
	/* A policy that takes no constraints can still be searched. */
	KUNIT_EXPECT_EQ(test, kheap_find(stack, address + 63, &found), 0);
}

static int resize(struct kheap *heap, u64 *address, u64 size)
{
	return kheap_realloc(heap, size, 0, GFP_KERNEL, address);
}

/* Every policy here can grow a block that is alone in a heap, without moving it. */
PLACE_CASE(only_a_constrained_block_may_not_grow)
{
	for (unsigned int flags = 0; flags <= KHEAP_SLEEPING; flags++) {
		struct kheap *heap = heap_over(test, policy, 0, SZ_1M, flags);
		struct kheap_allocation block = { SZ_64K, SZ_256K, .where.high = SZ_64K };

		MUST(test, kheap_place(heap, &block, GFP_KERNEL));
		KUNIT_EXPECT_EQ(test, resize(heap, &block.address, SZ_128K), -EOPNOTSUPP);
		MUST(test, kheap_realloc(heap, SZ_32K, SZ_256K, GFP_KERNEL, &block.address));
		KUNIT_EXPECT_EQ(test, kheap_free_bytes(heap), SZ_1M - SZ_32K);
		KUNIT_EXPECT_EQ(test, resize(heap, &block.address, SZ_128K), -EOPNOTSUPP);

		/* The next block at that address does not inherit the mark. */
		must_free(test, heap, block.address);
		MUST(test, kheap_reserve(heap, block.address, SZ_64K));
		KUNIT_EXPECT_EQ(test, resize(heap, &block.address, SZ_128K), 0);
	}
}

PLACE_CASE(a_block_moves_with_its_owner_unless_it_has_constraints)
{
	static u8 memory[SIZE];
	struct kheap_range range = { .size = SIZE, .memory = memory };
	struct kheap *heap = heap_on(test, policy, &range, KHEAP_SLEEPING | KHEAP_OWNERS);
	struct kheap_allocation plain = { SZ_1K, .owner = &plain }, found;
	struct kheap_allocation fenced = { SZ_1K, .where = { SZ_1K, SZ_2K } };
	u64 address;

	MUST(test, kheap_place(heap, &fenced, GFP_KERNEL));
	MUST(test, kheap_place(heap, &plain, GFP_KERNEL));
	/* Unless the fenced block is just above it, something else must keep it from growing. */
	if (plain.address)
		MUST(test, kheap_reserve(heap, plain.address + SZ_1K, SZ_1K));
	address = plain.address;
	memory[address] = 42;
	KUNIT_EXPECT_EQ(test, resize(heap, &fenced.address, SZ_4K), -EOPNOTSUPP);
	MUST(test, resize(heap, &address, SZ_4K));
	KUNIT_EXPECT_NE(test, address, plain.address);
	KUNIT_EXPECT_EQ(test, memory[address], 42);
	MUST(test, kheap_find(heap, address, &found));
	KUNIT_EXPECT_PTR_EQ(test, found.owner, (void *)&plain);
}

static void a_constrained_block_in_a_slot_does_not_move(struct kunit *test)
{
	struct kheap *heap = memory_heap(test, "zones,size=16K");
	struct kheap_allocation request = { .size = 24 };
	u64 blocks[12];

	for (int i = 0; i < ARRAY_SIZE(blocks); i++)
		blocks[i] = must_alloc(test, heap, 24);
	must_free(test, heap, blocks[9]);
	request.where = (struct kheap_placement){ blocks[8], blocks[11] };
	MUST(test, kheap_place(heap, &request, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, resize(heap, &request.address, 100), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, resize(heap, &blocks[10], 100), 0);
}

#define COMB_TEETH 3000

static enum kheap_cause cause_of(struct kunit *test, struct kheap *heap,
				 struct kheap_allocation request)
{
	KUNIT_ASSERT_EQ(test, kheap_place(heap, &request, GFP_ATOMIC), -ENOSPC);
	return request.cause;
}

/* The one hole that is large enough comes after thousands that are not. */
PLACE_CASE(the_cause_is_judged_from_the_whole_window)
{
	const u64 comb = COMB_TEETH * 128, size = comb + SZ_1K;
	struct kheap *heap = heap_over(test, policy, 0, size, 0);
	struct kheap_allocation request = { 128, SZ_1K, .where = { 8, size } };

	for (u64 offset = 0; offset < comb; offset += 128, cond_resched())
		MUST(test, kheap_reserve(heap, offset, 64));
	MUST(test, kheap_reserve(heap, comb, 256));
	KUNIT_EXPECT_EQ(test, cause_of(test, heap, request), KHEAP_CAUSE_ALIGNMENT);
	request.where.boundary = 128;
	KUNIT_EXPECT_EQ(test, cause_of(test, heap, request), KHEAP_CAUSE_ALIGNMENT);
	request.where.high = comb + 256;
	KUNIT_EXPECT_EQ(test, cause_of(test, heap, request), KHEAP_CAUSE_WINDOW);
	/* What the window leaves of the hole lies across a boundary. */
	request = (struct kheap_allocation){ 96, .where = { 8, comb + 448, 128 } };
	MUST(test, kheap_reserve(heap, comb + 256, 64));
	/* Buddy's block would be of 128 bytes, at a multiple of 128, even with no boundary. */
	KUNIT_EXPECT_EQ(test, cause_of(test, heap, request),
			strcmp(policy, "buddy") ? KHEAP_CAUSE_BOUNDARY : KHEAP_CAUSE_WINDOW);
}

/* Both holes are in one of tlsf's bins, and the smaller is first on its list. */
static void the_cause_is_judged_from_the_largest_hole(struct kunit *test)
{
	struct kheap *heap = heap_over(test, "tlsf", 0, SIZE, 0);
	struct kheap_allocation request = { 1032, SZ_4K };
	u64 larger, smaller;

	must_alloc(test, heap, 8);
	larger = must_alloc(test, heap, 1032);
	must_alloc(test, heap, 8);
	smaller = must_alloc(test, heap, 1024);
	must_alloc(test, heap, kheap_free_bytes(heap));
	must_free(test, heap, larger);
	must_free(test, heap, smaller);
	KUNIT_EXPECT_EQ(test, cause_of(test, heap, request), KHEAP_CAUSE_ALIGNMENT);
}

static void owners_give_their_records_back(struct kunit *test)
{
	struct kheap *heap = heap_over(test, "first-fit", 0, SZ_1M, KHEAP_OWNERS);
	struct kheap_allocation block = { GRANULE, .owner = test };
	const u64 count = 20000;

	for (u64 i = 0; i < count; i++, cond_resched())
		MUST(test, kheap_place(heap, &block, GFP_KERNEL));
	for (u64 i = 0; i < count; i++, cond_resched())
		must_free(test, heap, i * GRANULE);
	KUNIT_EXPECT_LT(test, stats_of(test, heap)->bookkeeping, SZ_256K);
}

static void buddy_grants_an_exact_size(struct kunit *test)
{
	struct kheap *heap = heap_over(test, "buddy,granule=4K", 0, SZ_256M, 0);
	struct kheap_allocation request = { SZ_32M + 100 * SZ_1K };

	KUNIT_ASSERT_EQ(test, kheap_place(heap, &request, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, request.granted, SZ_64M);
	request.where.flags = KHEAP_PLACE_EXACT;
	KUNIT_ASSERT_EQ(test, kheap_place(heap, &request, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, request.granted, request.size);
}

/* The holes are of 4K at 0, 2K at 6K, 1K at 9K and 512 bytes at 11K. */
PLACE_CASE(a_list_is_made_of_what_fits)
{
	static const u64 taken[][2] = { { 8, 4 }, { 16, 2 }, { 20, 2 }, { 23, 9 } };
	struct kheap *heap = heap_over(test, policy, 0, SIZE, 0);
	struct kheap_allocation request = { .size = 7 * SZ_1K };
	struct kheap_segment blocks[7];
	const struct layout *before;

	for (int i = 0; i < ARRAY_SIZE(taken); i++)
		KUNIT_ASSERT_EQ(test, kheap_reserve(heap, taken[i][0] * 512, taken[i][1] * 512), 0);
	before = layout_of(test, heap);
	KUNIT_EXPECT_EQ(test, kheap_place_list(heap, &request, SZ_2K, blocks, 7, GFP_KERNEL),
			-EINVAL);
	KUNIT_EXPECT_EQ(test, kheap_place_list(heap, &request, SZ_1K, blocks, 2, GFP_KERNEL),
			-E2BIG);
	request.where.high = SZ_8K;
	KUNIT_EXPECT_EQ(test, kheap_place_list(heap, &request, SZ_1K, blocks, 7, GFP_KERNEL),
			-ENOSPC);
	KUNIT_EXPECT_EQ(test, request.cause, KHEAP_CAUSE_WINDOW);
	ASSERT_LAYOUT(test, heap, before);

	request.where.high = 0;
	KUNIT_ASSERT_EQ(test, kheap_place_list(heap, &request, SZ_1K, blocks, 7, GFP_KERNEL), 3);
	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, blocks[i].size, SZ_4K >> i);
	KUNIT_EXPECT_EQ(test, blocks[2].address, 9 * SZ_1K);
	KUNIT_EXPECT_EQ(test, request.granted, request.size);
}

static int add(struct kheap *heap, u64 base, u64 size, phys_addr_t phys)
{
	return kheap_add_range(heap, &(struct kheap_range){ base, size, phys });
}

PLACE_CASE(a_sparse_heap_hands_out_only_what_was_added)
{
	struct kheap *heap = heap_over(test, policy, 0, BIT_ULL(62), KHEAP_SPARSE);
	struct kheap_allocation found;
	u64 far = BIT_ULL(61), block;

	KUNIT_EXPECT_EQ(test, try_alloc(heap, 8), -ENOSPC);
	KUNIT_ASSERT_EQ(test, add(heap, far, SZ_4K, SZ_1M), 0);
	KUNIT_ASSERT_EQ(test, add(heap, 0, SZ_4K, 0), 0);
	KUNIT_EXPECT_EQ(test, add(heap, far - 8, 16, 0), -EBUSY);
	KUNIT_EXPECT_EQ(test, add(heap, far + 8, 8, 0), -EBUSY);
	KUNIT_EXPECT_EQ(test, add(heap, 2 * far - 8, 16, 0), -ERANGE);
	KUNIT_EXPECT_EQ(test, add(heap, SZ_8K, 12, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, try_alloc(heap, SZ_8K), -ENOSPC);
	KUNIT_EXPECT_EQ(test, kheap_free_bytes(heap), SZ_8K);

	/* A gap starts at 4K, and is no block of the caller's. */
	KUNIT_EXPECT_EQ(test, kheap_free(heap, SZ_4K), -ENOENT);
	KUNIT_EXPECT_EQ(test, kheap_realloc(heap, 8, 0, GFP_KERNEL, &(u64){ SZ_4K }), -ENOENT);
	KUNIT_EXPECT_EQ(test, kheap_find(heap, SZ_4K, &found), -ENOENT);
	KUNIT_EXPECT_EQ(test, kheap_reserve(heap, SZ_8K, 8), -EBUSY);

	KUNIT_ASSERT_EQ(test, add(heap, far + SZ_4K, SZ_4K, SZ_1M + SZ_4K), 0);
	block = must_alloc(test, heap, SZ_8K);
	KUNIT_EXPECT_EQ(test, block, far);
	KUNIT_EXPECT_EQ(test, kheap_phys(heap, block + 1), SZ_1M + 1);
	KUNIT_EXPECT_EQ(test, kheap_phys(heap, block + SZ_4K), SZ_1M + SZ_4K);
	KUNIT_EXPECT_EQ(test, kheap_phys(heap, block + SZ_8K), PHYS_ADDR_MAX);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->size, 3 * SZ_4K);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->live_blocks, 1);
}

/* The middle range comes last. The lower is elsewhere in memory, and the upper in the mapping. */
PLACE_CASE(no_block_lies_across_memory_that_does_not_touch)
{
	struct kheap *heap = heap_over(test, policy, 0, SZ_1M, KHEAP_SPARSE);
	void *memory = kunit_kmalloc(test, SZ_16K, GFP_KERNEL);
	const struct kheap_range ranges[] = {
		{ 0, SZ_4K, SZ_2M, memory },
		{ SZ_8K, SZ_4K, SZ_1M + SZ_4K, memory + 3 * SZ_4K },
		{ SZ_4K, SZ_4K, SZ_1M, memory + SZ_4K },
		/* All of this one is needed to keep it apart. */
		{ 3 * SZ_4K, GRANULE },
	};

	KUNIT_ASSERT_NOT_NULL(test, memory);
	for (int i = 0; i < ARRAY_SIZE(ranges); i++)
		MUST(test, kheap_add_range(heap, &ranges[i]));
	KUNIT_EXPECT_EQ(test, kheap_free_bytes(heap), 3 * SZ_4K - 2 * GRANULE);
	KUNIT_EXPECT_EQ(test, try_alloc(heap, SZ_4K + GRANULE), -ENOSPC);
	KUNIT_EXPECT_EQ(test, kheap_reserve(heap, SZ_4K, GRANULE), -EBUSY);
	KUNIT_EXPECT_EQ(test, kheap_reserve(heap, SZ_8K - GRANULE, GRANULE), -EBUSY);
	KUNIT_EXPECT_EQ(test, add(heap, SZ_4K, GRANULE, 0), -EBUSY);
	MUST(test, kheap_reserve(heap, SZ_4K + GRANULE, SZ_4K - 2 * GRANULE));
	KUNIT_EXPECT_EQ(test, kheap_phys(heap, SZ_4K + GRANULE), SZ_1M + GRANULE);
	assert_whole(test, heap);
}

/* Fail each of the kernel's allocations in turn, as ranges and owners are added. */
PLACE_CASE(a_lack_of_memory_changes_nothing)
{
	struct kheap *heap = heap_over(test, policy, 0, BIT_ULL(40), KHEAP_SPARSE | KHEAP_SLEEPING);
	unsigned int failures = 0;

	need_fault_injection(test);
	/* Each turn adds two nodes to the tree of owners, which outgrows its first chunk. */
	for (u64 i = 1; i <= 32; i++) {
		struct kheap_allocation request = { 64, .where.low = i * SZ_1G, .owner = test };

		for (unsigned int step = 0, nth = 1; step < 2; nth++) {
			const struct layout *before = layout_of(test, heap);
			int err;

			fail_nth_allocation(nth);
			err = step ? kheap_place(heap, &request, GFP_KERNEL) :
				     add(heap, i * SZ_1G, SZ_4K, 0);
			fail_nth_allocation(0);
			if (!err) {
				step++;
				nth = 0;
				continue;
			}
			KUNIT_ASSERT_EQ(test, err, -ENOMEM);
			ASSERT_LAYOUT(test, heap, before);
			failures++;
		}
	}
	KUNIT_EXPECT_GT(test, failures, 32);
}

static struct kunit_case place_cases[] = {
	KUNIT_CASE(zones_refuses_only_if_no_hole_or_slot_will_do),
	KUNIT_CASE(zones_gives_a_window_its_one_free_slot),
	KUNIT_CASE(a_request_fits_after_its_scan),
	KUNIT_CASE(a_scan_spares_what_it_does_not_need),
	KUNIT_CASE(any_address_leads_to_its_owner),
	KUNIT_CASE(free_bytes_count_what_took_no_lock),
	KUNIT_CASE(misuse_is_refused),
	KUNIT_CASE(only_a_constrained_block_may_not_grow),
	KUNIT_CASE(a_block_moves_with_its_owner_unless_it_has_constraints),
	KUNIT_CASE(a_constrained_block_in_a_slot_does_not_move),
	KUNIT_CASE_SLOW(the_cause_is_judged_from_the_whole_window),
	KUNIT_CASE(the_cause_is_judged_from_the_largest_hole),
	KUNIT_CASE_SLOW(owners_give_their_records_back),
	KUNIT_CASE(buddy_grants_an_exact_size),
	KUNIT_CASE(a_list_is_made_of_what_fits),
	KUNIT_CASE(a_sparse_heap_hands_out_only_what_was_added),
	KUNIT_CASE(no_block_lies_across_memory_that_does_not_touch),
	KUNIT_CASE(a_lack_of_memory_changes_nothing),
	{}
};

KHEAP_SUITE("place", place_cases);
