// SPDX-License-Identifier: GPL-2.0
/* Allocations that have constraints: singly, and in a batch. */
#include "../placing.h"

/* Long enough that the module cannot take it in one piece. */
#define LONG_BATCH 600

static int try_place(int heap, uint64_t size, const struct kheap_placement *placement)
{
	return kheap_place(heap, &(struct kheap_block){ .size = size }, placement);
}

static int cause_of(int heap, struct kheap_block block, const struct kheap_placement *placement)
{
	CHECK_REFUSED(heap, kheap_place(heap, &block, placement), ENOSPC);
	return block.cause;
}

static bool takes_constraints(int heap)
{
	struct kheap_info info;

	CHECK_EQ(kheap_info(heap, &info), 0);
	return strcmp(info.policy, "cluster");
}

static void refuse_nonsense(int heap)
{
	CHECK_REFUSED(heap, try_place(heap, 8, PLACEMENT(.low = 64, .high = 64)), EINVAL);
	CHECK_REFUSED(heap, try_place(heap, 8, PLACEMENT(.low = 64, .high = 8)), EINVAL);
	CHECK_REFUSED(heap, try_place(heap, 8, PLACEMENT(.boundary = 24)), EINVAL);
	CHECK_REFUSED(heap, try_place(heap, 65, PLACEMENT(.boundary = 64)), EINVAL);
	CHECK_REFUSED(heap, try_place(heap, 8, PLACEMENT(.flags = 4)), EINVAL);
	CHECK_REFUSED(heap, try_place(heap, 8, PLACEMENT(.pad = 1)), EINVAL);
	CHECK_REFUSED(heap, try_place(heap, 0, PLACEMENT()), EINVAL);
	CHECK_EQ(stats_of(heap).failures[KHEAP_CAUSE_INVALID], 7);
	CHECK_REFUSED(heap, raw_ioctl(heap, KHEAP_IOC_PLACE, BAD_POINTER), EFAULT);
}

TEST(nonsense_is_invalid)
{
	on_every_policy("size=4K", refuse_nonsense);
}

TEST(a_policy_is_refused_what_it_does_not_declare)
{
	int heap = private_heap("stack,size=4K");
	struct kheap_block block = { .size = 8 };

	CHECK_REFUSED(heap, kheap_place(heap, &block, PLACEMENT(.low = 8)), EOPNOTSUPP);
	CHECK_EQ(block.cause, KHEAP_CAUSE_WINDOW);
	CHECK_REFUSED(heap, kheap_place(heap, &block, PLACEMENT(.boundary = 8)), EOPNOTSUPP);
	CHECK_EQ(block.cause, KHEAP_CAUSE_BOUNDARY);
	CHECK_REFUSED(heap, try_place(heap, 8, PLACEMENT(.flags = KHEAP_PLACE_TOP)), EOPNOTSUPP);
	/* A window that holds the whole heap rules nothing out. */
	CHECK_EQ(try_place(heap, 8, PLACEMENT(.high = UINT64_MAX)), 0);
}

static void meet_each_constraint(int heap)
{
	struct kheap_block block;

	if (!takes_constraints(heap))
		return;
	CHECK_EQ(placed(heap, 64, PLACEMENT(.flags = KHEAP_PLACE_TOP)).offset, 4 * KIB - 64);
	CHECK_EQ(placed(heap, 64, PLACEMENT(.low = 1020, .high = 1090)).offset, 1024);
	CHECK_EQ(placed(heap, 64, PLACEMENT(.low = 480, .high = 580, .boundary = 256)).offset, 512);
	CHECK_EQ(placed(heap, 520, PLACEMENT(.flags = KHEAP_PLACE_EXACT)).granted, 520);
	block = (struct kheap_block){ .size = 8 };
	CHECK_EQ(cause_of(heap, block, PLACEMENT(.low = 1024, .high = 1088)), KHEAP_CAUSE_WINDOW);
	CHECK_EQ(cause_of(heap, block, PLACEMENT(.low = UINT64_MAX)), KHEAP_CAUSE_WINDOW);
}

TEST(every_policy_meets_each_constraint)
{
	on_every_policy("size=4K", meet_each_constraint);
}

/* The only hole is from 200 to 320. */
TEST(a_refusal_names_the_first_constraint_that_leaves_no_place)
{
	int heap = private_heap("first-fit,size=1K");
	struct kheap_block plain = { .size = 96 }, aligned = { .size = 96, .align = 64 };

	reserve(heap, 0, 200);
	reserve(heap, 320, 704);
	CHECK_EQ(cause_of(heap, plain, PLACEMENT(.boundary = 256)), KHEAP_CAUSE_BOUNDARY);
	CHECK_EQ(cause_of(heap, plain, PLACEMENT(.high = 512, .boundary = 256)),
		 KHEAP_CAUSE_BOUNDARY);
	CHECK_EQ(cause_of(heap, aligned, PLACEMENT(.high = 512, .boundary = 256)),
		 KHEAP_CAUSE_ALIGNMENT);
	CHECK_EQ(cause_of(heap, aligned, PLACEMENT(.high = 288, .boundary = 256)),
		 KHEAP_CAUSE_WINDOW);
	plain.size = 128;
	CHECK_EQ(cause_of(heap, plain, PLACEMENT(.high = 512)), KHEAP_CAUSE_FULL);
}

TEST(a_realloc_keeps_the_window)
{
	grow_within_constraints(private_heap("first-fit,size=8K"));
	grow_within_constraints(private_heap("tlsf,size=8K"));
	grow_within_constraints(private_heap("zones,size=8K"));
}

TEST(a_realloc_crosses_no_boundary)
{
	int heap = private_heap("first-fit,size=1K");
	struct kheap_block block;

	allocated(heap, 128);
	block = placed(heap, 64, PLACEMENT(.boundary = 256));
	block.size = 128;
	CHECK_EQ(kheap_realloc(heap, &block), 0);
	CHECK_EQ(block.offset, 128);
	block.size = 136;
	CHECK_EQ(kheap_realloc(heap, &block), 0);
	CHECK_EQ(block.offset, 256);
	CHECK_REFUSED(heap, try_realloc(heap, block.handle, 264), ENOSPC);
}

TEST(an_exact_block_stays_exact)
{
	int heap = private_heap("buddy,size=4K");
	struct kheap_block block = placed(heap, 256, PLACEMENT(.flags = KHEAP_PLACE_EXACT));

	block.size = 264;
	CHECK_EQ(kheap_realloc(heap, &block), 0);
	CHECK_EQ(block.granted, 264);
}

TEST(a_batch_gives_each_operation_its_own_placement)
{
	int heap = private_heap("tlsf,size=1M");
	static struct kheap_placement placements[LONG_BATCH];
	static struct kheap_op ops[LONG_BATCH];
	unsigned int done;

	for (int i = 0; i < LONG_BATCH; i++) {
		ops[i] = (struct kheap_op){ .code = KHEAP_OP_ALLOC, .block.size = 64 };
		placements[i] = (struct kheap_placement){ .low = i * KIB, .high = i * KIB + 64 };
	}
	placements[300].high = 1;
	CHECK_REFUSED(heap, kheap_place_batch(heap, ops, BAD_POINTER, LONG_BATCH, NULL), EFAULT);
	CHECK_REFUSED(heap, kheap_place_batch(heap, ops, NULL, LONG_BATCH, NULL), EFAULT);
	CHECK_EQ(kheap_place_batch(heap, ops, placements, LONG_BATCH, &done), 0);
	CHECK_EQ(done, LONG_BATCH);
	for (int i = 0; i < LONG_BATCH; i++) {
		CHECK_EQ(ops[i].error, i == 300 ? EINVAL : 0);
		CHECK_EQ(ops[i].block.offset, i == 300 ? 0 : i * KIB);
	}
}
