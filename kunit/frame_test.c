// SPDX-License-Identifier: GPL-2.0
/* Activation records, from inside: the bytes, the side records, and failed allocations. */
#include <kheap/stack.h>

#include "objects.h"
#include "frame/record.h"

/* outer(n) has the local f, and inner is nested in it. */
enum { OUTER = 1, INNER };

static int leave_heap(struct kheap *heap, int err)
{
	kheap_leave(heap);
	return err;
}

/* Make @call with `heap` entered. */
#define ENTERED(call) (kheap_enter(heap) ?: leave_heap(heap, call))

static int declare_program(struct kheap *heap)
{
	struct kheap_variable variables[] = {
		{ "n", KHEAP_ROLE_PARAM, 1 },
		{ "f", KHEAP_ROLE_LOCAL, 1 },
	};
	struct kheap_procedure outer = { "outer", .count = ARRAY_SIZE(variables) };
	struct kheap_procedure inner = { "inner", .parent = OUTER };

	return kheap_frame_declare(heap, &outer, variables) ?:
	       kheap_frame_declare(heap, &inner, NULL);
}

static struct kheap *program_heap(struct kunit *test, const char *policy)
{
	struct kheap *heap = user_heap(test, "%s,size=8K", policy);

	KUNIT_ASSERT_EQ(test, ENTERED(declare_program(heap)), 0);
	return heap;
}

static int param(struct kheap *heap, struct kheap_value value)
{
	struct kheap_param request = { .value = value };

	return ENTERED(kheap_frame_param(heap, &request));
}

static int call(struct kheap *heap, u32 procedure)
{
	struct kheap_call request = { .count = procedure == OUTER, .return_address = 77 };

	request.callee.procedure = procedure;
	return ENTERED(kheap_frame_call(heap, &request));
}

static int leave(struct kheap *heap, struct kheap_value value)
{
	struct kheap_return request = { .value = value };

	return ENTERED(kheap_frame_return(heap, &request));
}

static int store(struct kheap *heap, const char *name, struct kheap_value value)
{
	struct kheap_access access = { .flags = KHEAP_ACCESS_DYNAMIC, .value = value };

	strscpy(access.name, name, sizeof(access.name));
	return ENTERED(kheap_frame_store(heap, &access));
}

static struct kheap_value number(s64 word)
{
	return (struct kheap_value){ .word = word };
}

static struct kheap_value inner_of_running(struct kunit *test, struct kheap *heap)
{
	struct kheap_closure closure = { .value.procedure = INNER };

	KUNIT_ASSERT_EQ(test, ENTERED(kheap_frame_closure(heap, &closure)), 0);
	return closure.value;
}

static struct kheap_activity state_of(struct kunit *test, struct kheap *heap)
{
	struct kheap_activity state = {};

	KUNIT_ASSERT_EQ(test, ENTERED(kheap_frame_activity(heap, &state)), 0);
	return state;
}

static void a_record_lies_in_the_bytes(struct kunit *test)
{
	static const s64 expected[] = {
		5, 1, 0, 77, 0, -1, 9,		/* outer: n, count ... control link, f */
		0, 0, 77, 56, 40, 40,		/* inner: count ... access and control links */
	};
	struct kheap *heap = program_heap(test, "stack");
	const s64 *words = heap->range.memory;

	KUNIT_ASSERT_EQ(test, param(heap, number(5)), 0);
	KUNIT_EXPECT_EQ(test, words[0], 5);
	KUNIT_ASSERT_EQ(test, call(heap, OUTER) ?: call(heap, INNER), 0);
	KUNIT_ASSERT_EQ(test, store(heap, "f", number(9)), 0);
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		KUNIT_EXPECT_EQ_MSG(test, words[i], expected[i], "word %zu", i);
	KUNIT_EXPECT_EQ(test, state_of(test, heap).registers.sp, 96);
	KUNIT_EXPECT_EQ(test, state_of(test, heap).registers.top, sizeof(expected));
}

POLICY_CASE(records_work_on_every_contiguous_policy, 0)
{
	struct kheap *heap = user_heap(test, "%s,size=64K", policy->name);
	bool chained = policy->flags & KHEAP_POLICY_CHAINED;

	KUNIT_ASSERT_EQ(test, ENTERED(declare_program(heap)), chained ? -EOPNOTSUPP : 0);
	if (chained)
		return;
	KUNIT_ASSERT_EQ(test, param(heap, number(1)) ?: call(heap, OUTER) ?: call(heap, INNER), 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->live_blocks, 2);
	assert_whole(test, heap);
	KUNIT_ASSERT_EQ(test, leave(heap, number(0)) ?: leave(heap, number(0)), 0);
	KUNIT_EXPECT_EQ(test, leave(heap, number(0)), -ESRCH);
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->live_blocks,
			strcmp(policy->name, "static") ? 0 : 2);
}

static void a_heap_with_no_records_keeps_nothing_for_them(struct kunit *test)
{
	struct kheap *heap = user_heap(test, "stack,size=4K");
	struct kheap_record record = {};

	KUNIT_EXPECT_EQ(test, ENTERED(kheap_frame_record(heap, &record, NULL)), -ENOENT);
	KUNIT_EXPECT_TRUE(test, !kheap_holder_of(heap));
}

/* Each record is given the last one's closure, and also holds its own, so counts alone fail. */
static void a_chain_of_closures_goes_with_its_last_use(struct kunit *test)
{
	struct kheap *heap = program_heap(test, "tlsf");
	const unsigned int length = 80;

	for (unsigned int i = 0; i < length; i++) {
		KUNIT_ASSERT_EQ(test, param(heap, state_of(test, heap).result), 0);
		KUNIT_ASSERT_EQ(test, call(heap, OUTER), 0);
		KUNIT_ASSERT_EQ(test, store(heap, "f", inner_of_running(test, heap)), 0);
		KUNIT_ASSERT_EQ(test, leave(heap, inner_of_running(test, heap)), 0);
	}
	KUNIT_EXPECT_EQ(test, state_of(test, heap).records, length);
	assert_whole(test, heap);

	/* A full heap is swept before it refuses, so the calls get all of it. */
	while (!param(heap, number(0)) && !call(heap, OUTER))
		continue;
	KUNIT_EXPECT_EQ(test, state_of(test, heap).records, state_of(test, heap).depth);
	KUNIT_EXPECT_EQ(test, state_of(test, heap).depth, SZ_8K / 56);
	KUNIT_EXPECT_EQ(test, failures_of(test, heap), 1);
}

static void check_finds_a_wrong_count_depth_or_size(struct kunit *test)
{
	struct kheap *heap = program_heap(test, "stack");
	/* Until the first call, it is the heap's only layer. */
	struct frames *frames = container_of(kheap_holder_of(heap), struct frames, holder);
	struct record *record;
	struct kheap_why why;

	KUNIT_ASSERT_EQ(test, param(heap, number(1)) ?: call(heap, OUTER), 0);
	record = frames->activities[0].running;
	record->needs++;
	KUNIT_EXPECT_EQ(test, kheap_check(heap, &why), -EUCLEAN);
	record->needs--;
	record->depth++;
	KUNIT_EXPECT_EQ(test, kheap_check(heap, &why), -EUCLEAN);
	record->depth--;
	record->size++;
	KUNIT_EXPECT_EQ(test, kheap_check(heap, &why), -EUCLEAN);
	record->size--;
}

/* The steps below, and the most kernel allocations that one makes. */
#define STEPS		6
#define ALLOCATIONS_MAX	6

static int take_step(struct kunit *test, struct kheap *heap, unsigned int step)
{
	struct kheap_array array = { .name = "a", .length = 3 };

	switch (step) {
	case 0:
		return param(heap, number(1));
	case 1:
	case 4:
		return call(heap, OUTER);
	case 2:
		return store(heap, "f", inner_of_running(test, heap));
	case 3:
		return param(heap, inner_of_running(test, heap));
	default:
		return ENTERED(kheap_frame_array(heap, &array));
	}
}

/* Returns true if @step failed for want of its @nth allocation. */
static bool starve(struct kunit *test, unsigned int step, unsigned int nth)
{
	struct kheap *heap = program_heap(test, "stack");
	struct kheap_activity before, after;
	const struct layout *layout;
	int err;

	for (unsigned int earlier = 0; earlier < step; earlier++)
		KUNIT_ASSERT_EQ(test, take_step(test, heap, earlier), 0);
	before = state_of(test, heap);
	layout = layout_of(test, heap);
	fail_nth_allocation(nth);
	err = take_step(test, heap, step);
	fail_nth_allocation(0);
	if (err) {
		after = state_of(test, heap);
		KUNIT_EXPECT_EQ(test, err, -ENOMEM);
		KUNIT_EXPECT_EQ(test, memcmp(&before, &after, sizeof(after)), 0);
		ASSERT_LAYOUT(test, heap, layout);
		KUNIT_EXPECT_EQ(test, take_step(test, heap, step), 0);
	}
	drop_heaps(test);
	return err;
}

static void a_step_that_gets_no_memory_changes_nothing(struct kunit *test)
{
	bool failed[STEPS] = {};

	need_fault_injection(test);
	for (unsigned int step = 0; step < STEPS; step++)
		for (unsigned int nth = 1; nth <= ALLOCATIONS_MAX; nth++)
			failed[step] |= starve(test, step, nth);
	/* These start a pool. The others need no memory, or try for it twice. */
	KUNIT_EXPECT_TRUE(test, failed[0] && failed[1] && failed[STEPS - 1]);
}

static void a_return_makes_room_at_the_limit(struct kunit *test)
{
	struct kheap *heap = program_heap(test, "stack");

	do
		MUST(test, param(heap, number(0)) ?: call(heap, OUTER));
	while (heap->handles.count < heap->handles.capacity);
	limit_bookkeeping(test, heap, 0);
	KUNIT_EXPECT_EQ(test, param(heap, number(0)) ?: call(heap, OUTER), -ENOMEM);
	MUST(test, leave(heap, number(0)));
	MUST(test, param(heap, number(0)) ?: call(heap, OUTER));
}

static void an_array_counts_as_a_failure_only_if_it_is_refused(struct kunit *test)
{
	struct kheap_array small = { .name = "a", .length = 3 };
	struct kheap_array large = { .name = "b", .length = SZ_8K / KHEAP_WORD };
	static const char *const policies[] = { "stack", "first-fit", "buddy" };

	for (int i = 0; i < ARRAY_SIZE(policies); i++) {
		struct kheap *heap = program_heap(test, policies[i]);

		MUST(test, param(heap, number(0)) ?: call(heap, OUTER));
		/* The record cannot grow past this. */
		if (i)
			new_object(test, heap, 64, 0);
		MUST(test, ENTERED(kheap_frame_array(heap, &small)));
		KUNIT_EXPECT_EQ(test, ENTERED(kheap_frame_array(heap, &large)), -ENOSPC);
		KUNIT_EXPECT_EQ(test, failures_of(test, heap), 1);
		KUNIT_EXPECT_EQ(test, stats_of(test, heap)->failures[KHEAP_CAUSE_FULL], 1);
	}
}

static void a_result_follows_its_block(struct kunit *test)
{
	struct kheap *heap = program_heap(test, "first-fit");
	struct kheap_value pointer = { .kind = KHEAP_VALUE_POINTER };
	struct kheap_compaction result;

	MUST(test, param(heap, number(0)) ?: call(heap, OUTER));
	pointer.handle = new_object(test, heap, 8, 0);
	MUST(test, leave(heap, pointer));
	KUNIT_EXPECT_EQ(test, state_of(test, heap).result.word, 56);
	MUST(test, kheap_compact(heap, &result));
	KUNIT_EXPECT_EQ(test, state_of(test, heap).result.word, 0);
}

static void a_fatal_signal_stops_a_user_but_not_a_driver(struct kunit *test)
{
	struct kheap *heap = program_heap(test, "stack");
	struct kheap *drivers = object_heap(test, "stack,size=4K");
	u64 mark;

	MUST(test, param(heap, number(0)) ?: call(heap, OUTER) ?: call(heap, INNER));
	KUNIT_EXPECT_EQ(test, WHILE_DYING(store(heap, "f", number(1))), -EINTR);
	MUST(test, kheap_mark(heap, &mark));
	new_object(test, heap, 8, 0);
	KUNIT_EXPECT_EQ(test, WHILE_DYING(kheap_release(heap, mark)), -EINTR);

	MUST(test, kheap_mark(drivers, &mark));
	new_object(test, drivers, 8, 0);
	KUNIT_EXPECT_EQ(test, WHILE_DYING(kheap_release(drivers, mark)), 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, drivers)->live_blocks, 0);
}

static void a_pointer_that_cannot_be_paid_for_is_not_held(struct kunit *test)
{
	struct kheap *heap = program_heap(test, "first-fit");
	struct kheap_value pointer = { .kind = KHEAP_VALUE_POINTER };

	pointer.handle = new_object(test, heap, 8, 0);
	MUST(test, param(heap, number(0)));
	limit_bookkeeping(test, heap, KHEAP_XA_ENTRY_BYTES - 1);
	KUNIT_EXPECT_EQ(test, param(heap, pointer), -ENOMEM);
	KUNIT_EXPECT_EQ(test, atomic64_read(&heap->bookkeeping->used), SZ_1G);
	KUNIT_EXPECT_EQ(test, state_of(test, heap).waiting, 1);

	limit_bookkeeping(test, heap, SZ_1M);
	MUST(test, call(heap, OUTER));
	limit_bookkeeping(test, heap, 0);
	KUNIT_EXPECT_EQ(test, store(heap, "f", pointer), -ENOMEM);
}

static void a_sleeping_heap_is_released_in_steps(struct kunit *test)
{
	struct kheap *heap = sleeping_heap(test, SZ_4K, "stack");

	for (int i = 0; i < 100; i++)
		must_alloc(test, heap, 8);
	MUST(test, kheap_release(heap, 8));
	KUNIT_EXPECT_EQ(test, stats_of(test, heap)->live_blocks, 1);
}

static struct kunit_case frame_cases[] = {
	KUNIT_CASE(a_record_lies_in_the_bytes),
	KUNIT_CASE(records_work_on_every_contiguous_policy),
	KUNIT_CASE(a_heap_with_no_records_keeps_nothing_for_them),
	KUNIT_CASE(a_chain_of_closures_goes_with_its_last_use),
	KUNIT_CASE(check_finds_a_wrong_count_depth_or_size),
	KUNIT_CASE(a_step_that_gets_no_memory_changes_nothing),
	KUNIT_CASE(a_return_makes_room_at_the_limit),
	KUNIT_CASE(an_array_counts_as_a_failure_only_if_it_is_refused),
	KUNIT_CASE(a_result_follows_its_block),
	KUNIT_CASE(a_fatal_signal_stops_a_user_but_not_a_driver),
	KUNIT_CASE(a_pointer_that_cannot_be_paid_for_is_not_held),
	KUNIT_CASE(a_sleeping_heap_is_released_in_steps),
	{}
};

KHEAP_SUITE("frame", frame_cases);
