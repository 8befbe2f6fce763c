// SPDX-License-Identifier: GPL-2.0
/* Allocations that have constraints, on heaps that collect, compact or wait. */
#include <libkheap_reclaim.h>

#include "../placing.h"

static uint64_t offset_of(int heap, uint64_t handle)
{
	struct kheap_block block;

	CHECK_EQ(kheap_locate(heap, handle, &block), 0);
	return block.offset;
}

TEST(a_realloc_keeps_the_window)
{
	grow_within_constraints(private_heap("best-fit,size=8K,reclaim=mark-sweep"));
}

TEST(compaction_moves_only_the_other_blocks)
{
	int heap = private_heap("first-fit,size=1K,on-failure=compact");
	struct kheap_block first = allocated(heap, 256), second = allocated(heap, 128);
	struct kheap_block high = placed(heap, 128, PLACEMENT(.low = 768));

	CHECK_EQ(kheap_free(heap, first.handle), 0);
	CHECK_EQ(placed(heap, 512, PLACEMENT(.high = 768)).offset, 128);
	CHECK_EQ(offset_of(heap, second.handle), 0);
	CHECK_EQ(offset_of(heap, high.handle), 768);
	CHECK_EQ(kheap_check(heap, NULL), 0);
}

TEST(a_request_waits_for_room_in_its_window)
{
	int heap = private_heap("first-fit,size=1K");
	struct kheap_block low = allocated(heap, 256), other = allocated(heap, 256);
	struct kheap_block block = { .size = 512 };
	struct kheap_wait outcome;
	uint64_t ticket;

	/* Not even an empty heap would serve this one. */
	CHECK_EQ(kheap_place_wait(heap, &block, PLACEMENT(.high = 256), -1), -ENOSPC);
	block.size = 64;
	CHECK_EQ(kheap_place_wait(heap, &block, PLACEMENT(.high = 256), 1), -ETIMEDOUT);
	CHECK_EQ(block.cause, KHEAP_CAUSE_WINDOW);
	CHECK_EQ(kheap_place_ticket(heap, &block, PLACEMENT(.high = 256, .flags = KHEAP_PLACE_TOP),
				    &ticket), -EINPROGRESS);
	CHECK_EQ(kheap_free(heap, other.handle), 0);
	CHECK_EQ(kheap_claim(heap, &outcome), -EAGAIN);
	CHECK_EQ(kheap_free(heap, low.handle), 0);
	CHECK_EQ(kheap_claim(heap, &outcome), 0);
	CHECK_EQ(outcome.block.offset, 192);
}
