/* SPDX-License-Identifier: GPL-2.0 */
/* What the suites that use handles share. */
#ifndef _KHEAP_KUNIT_OBJECTS_H
#define _KHEAP_KUNIT_OBJECTS_H

#include <linux/sched/signal.h>
#include <kheap/object.h>

#include "fixture.h"

#define object_heap(test, ...) \
	make_heap(test, (struct kheap_spec){ .driver = true, .by_handle = true }, __VA_ARGS__)

#define MUST(test, call) KUNIT_ASSERT_EQ(test, call, 0)

/* Make @call with a SIGKILL pending. Each case has a thread of its own. */
#define WHILE_DYING(call) ({		\
	int dying_err;			\
					\
	allow_signal(SIGKILL);		\
	send_sig(SIGKILL, current, 1);	\
	dying_err = (call);		\
	flush_signals(current);		\
	dying_err;			\
})

/* Put the heap's owner @room bytes below their limit on bookkeeping. */
static inline void limit_bookkeeping(struct kunit *test, struct kheap *heap, u64 room)
{
	struct {
		struct kheap_quota quota;
		u64 limit;
	} *owner = kunit_kzalloc(test, sizeof(*owner), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, owner);
	/* More than the heap can give back. */
	atomic64_set(&owner->quota.used, SZ_1G);
	owner->limit = SZ_1G + room;
	owner->quota.limit = &owner->limit;
	heap->bookkeeping = &owner->quota;
	heap->arena->quota = &owner->quota;
}

/* Give the heap a copy of its policy, for a case to spoil with no checker in between. */
static inline struct kheap_policy *own_policy(struct kunit *test, struct kheap *heap)
{
	struct kheap_policy *policy = kunit_kmalloc(test, sizeof(*policy), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, policy);
	*policy = *heap->arena->policy;
	heap->arena->policy = policy;
	return policy;
}

static inline u64 failures_of(struct kunit *test, struct kheap *heap)
{
	const struct kheap_stats *stats = stats_of(test, heap);
	u64 sum = 0;

	for (int cause = 0; cause < KHEAP_CAUSES; cause++)
		sum += stats->failures[cause];
	return sum;
}

static inline u64 new_object(struct kunit *test, struct kheap *heap, u64 size, u32 pointers)
{
	struct kheap_block block = { .size = size, .pointers = pointers };

	MUST(test, kheap_object_alloc(heap, &block, KHEAP_NO_WAIT));
	return block.handle;
}

/* Good until the heap is next compacted. */
static inline u64 address_of(struct kunit *test, struct kheap *heap, u64 handle)
{
	u64 address;

	MUST(test, kheap_object_pin(heap, handle, &address));
	MUST(test, kheap_object_unpin(heap, handle));
	return address;
}

static inline bool is_live(struct kheap *heap, u64 handle)
{
	u64 target;

	return kheap_object_follow(heap, handle, 0, &target) != -ESTALE;
}

static inline u64 collected(struct kunit *test, struct kheap *heap)
{
	struct kheap_collection result;

	MUST(test, kheap_collect(heap, &result));
	return result.freed_blocks;
}

#endif /* _KHEAP_KUNIT_OBJECTS_H */
