// SPDX-License-Identifier: GPL-2.0
/* The journal of a policy's steps. */
#include "../heaps.h"

static struct kheap_event events[KHEAP_JOURNAL_MAX];

TEST(a_push_splits_the_one_hole)
{
	int heap = made_heap(NULL, "stack,size=64", KHEAP_CREATE_EXPLAIN);
	unsigned int lost;

	allocated(heap, 20);
	CHECK_EQ(kheap_explain(heap, events, &lost), 3);
	CHECK(events[0].kind == KHEAP_EVENT_ROUND && events[0].detail == 24);
	CHECK(events[1].kind == KHEAP_EVENT_CHOOSE && events[1].size == 64);
	CHECK(events[2].kind == KHEAP_EVENT_SPLIT && events[2].detail == 24);
	CHECK_EQ(lost, 0);
}

TEST(a_full_journal_counts_what_it_loses_until_it_is_read)
{
	int heap = made_heap(NULL, "stack,size=4K", KHEAP_CREATE_EXPLAIN);
	unsigned int lost;

	for (int i = 0; i < 200; i++)
		allocated(heap, 8);
	CHECK_EQ(kheap_explain(heap, events, &lost), KHEAP_JOURNAL_MAX);
	CHECK_EQ(lost, 3 * 200 - KHEAP_JOURNAL_MAX);
	CHECK_EQ(kheap_explain(heap, events, &lost), 0);
	CHECK_EQ(lost, 0);
}
