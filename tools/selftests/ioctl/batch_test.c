// SPDX-License-Identifier: GPL-2.0
/* Many operations in one system call. */
#include "../heaps.h"

/* Long enough that the module cannot take it in one piece. */
#define LONG_BATCH 1000

static struct kheap_op alloc_op(uint64_t size)
{
	return (struct kheap_op){ .code = KHEAP_OP_ALLOC, .block.size = size };
}

static struct kheap_op earlier_op(enum kheap_op_code code, uint64_t index, uint64_t size)
{
	return (struct kheap_op){
		.code = code,
		.block = { .handle = index, .size = size, .flags = KHEAP_BLOCK_EARLIER },
	};
}

static void run_all(int heap, struct kheap_op *ops, unsigned int count)
{
	unsigned int done;

	CHECK_EQ(kheap_batch(heap, ops, count, &done), 0);
	CHECK_EQ(done, count);
}

TEST(a_batch_places_blocks_as_single_calls_do)
{
	int batched = private_heap("best-fit,size=1M"), single = private_heap("best-fit,size=1M");
	static struct kheap_op ops[LONG_BATCH];
	static uint64_t handles[LONG_BATCH];

	for (int i = 0; i < LONG_BATCH; i++)
		ops[i] = i % 4 == 3 ? earlier_op(KHEAP_OP_FREE, i / 4 * 2, 0) :
				      alloc_op(1 + i * 37 % 500);
	run_all(batched, ops, LONG_BATCH);
	for (int i = 0; i < LONG_BATCH; i++) {
		struct kheap_block block;

		CHECK_EQ(ops[i].error, 0);
		if (ops[i].code == KHEAP_OP_FREE) {
			CHECK_EQ(kheap_free(single, handles[i / 4 * 2]), 0);
			continue;
		}
		block = allocated(single, ops[i].block.size);
		handles[i] = block.handle;
		CHECK_EQ(ops[i].block.offset, block.offset);
	}
	CHECK(fingerprint(batched) == fingerprint(single));
}

TEST(a_refusal_is_a_result_and_its_block_acts_as_null)
{
	int heap = private_heap("first-fit,size=1K");
	struct kheap_op ops[] = {
		alloc_op(2000),
		earlier_op(KHEAP_OP_FREE, 0, 0),
		earlier_op(KHEAP_OP_REALLOC, 0, 100),
		earlier_op(KHEAP_OP_FREE, 2, 0),
		earlier_op(KHEAP_OP_FREE, 2, 0),
	};

	run_all(heap, ops, ARRAY_SIZE(ops));
	CHECK_EQ(ops[0].error, ENOSPC);
	CHECK_EQ(ops[0].block.cause, KHEAP_CAUSE_FULL);
	CHECK_EQ(ops[1].error, 0);
	CHECK_EQ(ops[2].error, 0);
	CHECK_EQ(ops[2].block.granted, 104);
	CHECK_EQ(ops[3].error, 0);
	CHECK_EQ(ops[4].error, ESTALE);
	CHECK_EQ(stats_of(heap).live_blocks, 0);
}

TEST(a_senseless_operation_is_refused_alone)
{
	int heap = private_heap("first-fit,size=1K");
	struct kheap_op ops[] = {
		{ .code = 0 },
		{ .code = 99 },
		earlier_op(KHEAP_OP_FREE, 2, 0),
		earlier_op(KHEAP_OP_FREE, UINT64_MAX, 0),
		{ .code = KHEAP_OP_ALLOC, .block = { .size = 8, .flags = 0x8000 } },
		alloc_op(8),
	};

	run_all(heap, ops, ARRAY_SIZE(ops));
	for (size_t i = 0; i + 1 < ARRAY_SIZE(ops); i++)
		CHECK_EQ(ops[i].error, EINVAL);
	CHECK_EQ(stats_of(heap).live_blocks, 1);
}

TEST(padding_must_be_zero_in_every_operation)
{
	int heap = private_heap("first-fit,size=1K");
	uint64_t handle = allocated(heap, 8).handle;
	struct kheap_op ops[] = {
		{ .code = KHEAP_OP_ALLOC, .block = { .size = 8, .pad = 1 } },
		{ .code = KHEAP_OP_REALLOC, .block = { .handle = handle, .size = 16, .pad = 1 } },
		{ .code = KHEAP_OP_FREE, .block = { .handle = handle, .pad = 1 } },
	};
	uint64_t before = fingerprint(heap);

	run_all(heap, ops, ARRAY_SIZE(ops));
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		CHECK_EQ(ops[i].error, EINVAL);
	CHECK(fingerprint(heap) == before);
}

TEST(a_batch_may_be_empty_but_not_too_long)
{
	int heap = private_heap("first-fit,size=1K");
	struct kheap_op op = alloc_op(8);

	run_all(heap, NULL, 0);
	CHECK_REFUSED(heap, kheap_batch(heap, &op, KHEAP_BATCH_MAX + 1, NULL), E2BIG);
}
