// SPDX-License-Identifier: GPL-2.0
/*
 * The rule of zones: whichever CPU and context asks, a request is refused only if no free slot
 * can hold it, and no hole can once every empty run has gone back.
 */
#include <linux/sort.h>

#include "context.h"
#include "fixture.h"
#include "policy/zones/zones.h"

#define NO_BLOCK U64_MAX

/* Blocks of one size, which are all allocated or freed in one go. */
struct batch {
	struct kheap *heap;
	u64 *blocks;
	unsigned int count;
	u64 size;
	u64 align;
	/* Of each ten blocks, those whose bit is set are freed. */
	unsigned int to_free;
	unsigned int done;
};

static void alloc_batch(void *data)
{
	struct batch *batch = data;

	for (unsigned int i = 0; i < batch->count; i++)
		if (batch->blocks[i] == NO_BLOCK)
			batch->done += !kheap_alloc_aligned(batch->heap, batch->size, batch->align,
							    GFP_ATOMIC, &batch->blocks[i]);
}

static void free_batch(void *data)
{
	struct batch *batch = data;

	for (unsigned int i = 0; i < batch->count; i++) {
		if (batch->blocks[i] != NO_BLOCK && (batch->to_free & BIT(i % 10))) {
			batch->done += !kheap_free(batch->heap, batch->blocks[i]);
			batch->blocks[i] = NO_BLOCK;
		}
	}
}

/* Returns how many calls succeeded. */
static unsigned int run_batch(struct batch *batch, unsigned int cpu, enum context context,
			      void (*function)(void *data))
{
	batch->done = 0;
	call_in(cpu, context, function, batch);
	return batch->done;
}

#define ALL		0x3ff
#define EVERY_OTHER	0x155
#define NINE_IN_TEN	0x3ef

/* A task on CPU 0 fills a heap that is exactly as large as its blocks. */
static struct batch full_heap(struct kunit *test, unsigned int count, u64 size, u64 granule)
{
	struct batch batch = { .count = count, .size = size, .to_free = ALL };

	batch.heap = atomic_heap(test, count * size, "zones,granule=%llu", granule);
	batch.blocks = kunit_kcalloc(test, count, sizeof(u64), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, batch.blocks);
	memset64(batch.blocks, NO_BLOCK, count);
	KUNIT_ASSERT_EQ(test, run_batch(&batch, 0, IN_TASK, alloc_batch), count);
	return batch;
}

static void every_freed_block_can_be_had_again(struct kunit *test)
{
	static const struct {
		unsigned int count, size, granule, to_free;
		enum context freed_in;
		unsigned int asked_size, asked_align, asked_on;
		enum context asked_in;
	} cases[] = {
		{ 4096, 256, 8, ALL, IN_SOFTIRQ, 256, 0, 0, IN_SOFTIRQ },
		{ 1024, 64, 8, ALL, IN_INTERRUPT, 64, 0, 1, IN_TASK },
		{ 1024, 64, 8, EVERY_OTHER, IN_TASK, 64, 0, 1, IN_TASK },
		{ 16384, 4096, 4096, NINE_IN_TEN, IN_TASK, 4000, 0, 0, IN_TASK },
		{ 16384, 256, 8, NINE_IN_TEN, IN_TASK, 128, 0, 0, IN_TASK },
		{ 16384, 64, 8, NINE_IN_TEN, IN_TASK, 64, 64, 0, IN_TASK },
		{ 1000, 1504, 8, EVERY_OTHER, IN_INTERRUPT, 1, 0, 1, IN_INTERRUPT },
		{ 300, SZ_128K, 4096, EVERY_OTHER, IN_SOFTIRQ, 1, SZ_128K, 1, IN_SOFTIRQ },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct batch batch = full_heap(test, cases[i].count, cases[i].size,
					       cases[i].granule);
		u64 requested = (u64)batch.count * batch.size;
		unsigned int freed;

		batch.to_free = cases[i].to_free;
		freed = run_batch(&batch, 0, cases[i].freed_in, free_batch);
		KUNIT_EXPECT_GE(test, freed, batch.count / 2);
		batch.size = cases[i].asked_size;
		batch.align = cases[i].asked_align;
		run_batch(&batch, cases[i].asked_on, cases[i].asked_in, alloc_batch);
		KUNIT_EXPECT_EQ_MSG(test, batch.done, freed, "in case %zu", i);
		KUNIT_EXPECT_EQ(test, stats_of(test, batch.heap)->requested,
				requested - freed * (cases[i].size - batch.size));
		drop_heaps(test);
	}
}

static void an_interrupt_can_have_the_whole_heap(struct kunit *test)
{
	u64 blocks[20];
	struct batch batch = { atomic_heap(test, SZ_64K, "zones"), blocks, ARRAY_SIZE(blocks), 32,
			       .to_free = ALL };

	memset64(blocks, NO_BLOCK, batch.count);
	for (unsigned int cpu = 0; cpu < 2; cpu++) {
		KUNIT_ASSERT_EQ(test, run_batch(&batch, cpu, IN_TASK, alloc_batch), batch.count);
		KUNIT_ASSERT_EQ(test, run_batch(&batch, cpu, IN_TASK, free_batch), batch.count);
	}
	batch.size = SZ_64K;
	KUNIT_EXPECT_EQ(test, run_batch(&batch, 0, IN_INTERRUPT, alloc_batch), 1);
}

static void cpus_that_take_turns_are_never_refused(struct kunit *test)
{
	struct batch batch = full_heap(test, 2048, 512, 8);

	KUNIT_ASSERT_EQ(test, run_batch(&batch, 0, IN_SOFTIRQ, free_batch), 2048);
	batch.count = 1024;
	for (unsigned int turn = 0; turn < 12; turn++) {
		KUNIT_ASSERT_EQ(test, run_batch(&batch, turn, IN_TASK, alloc_batch), 1024);
		KUNIT_ASSERT_EQ(test, run_batch(&batch, turn / 3, IN_SOFTIRQ, free_batch), 1024);
	}
}

#define MODEL_BLOCKS	2048
#define MODEL_TURNS	100
#define MODEL_SIZES	6

/* The model knows only which blocks are live. It judges each refusal by a walk of the heap. */
struct model {
	struct kheap *heap;
	struct rnd_state random;
	struct model_block {
		u64 offset;
		u64 size;
	} live[MODEL_BLOCKS];
	unsigned int count;
	u32 size_max;
	/* Most requests are for these sizes, so that they get runs. */
	u32 sizes[MODEL_SIZES];
	/* The last request, and what came of it. */
	u64 size;
	u64 align;
	int err;
	unsigned int faults;
};

static u32 pick(struct model *model, u32 limit)
{
	return reciprocal_scale(prandom_u32_state(&model->random), limit);
}

static u32 any_size(struct model *model)
{
	return 1 + pick(model, model->size_max >> pick(model, 6));
}

static void free_some(void *data)
{
	struct model *model = data;
	/* Mostly a few, which leaves free slots in runs. Sometimes many, which empties runs. */
	unsigned int frees = pick(model, model->count + 1) >> (pick(model, 4) ? 3 : 0);

	while (frees--) {
		struct model_block *block = &model->live[pick(model, model->count)];

		model->faults += !!kheap_free(model->heap, model->heap->range.base + block->offset);
		*block = model->live[--model->count];
	}
}

static void alloc_until_refused(void *data)
{
	struct model *model = data;
	u64 address;

	model->sizes[pick(model, MODEL_SIZES)] = any_size(model);
	model->err = 0;
	while (model->count < MODEL_BLOCKS) {
		model->size = pick(model, 8) ? model->sizes[pick(model, MODEL_SIZES)] :
					       any_size(model);
		model->align = pick(model, 4) ? 1 : roundup_pow_of_two(any_size(model));
		model->err = kheap_alloc_aligned(model->heap, model->size, model->align, GFP_ATOMIC,
						 &address);
		if (model->err)
			return;
		model->faults += !IS_ALIGNED(address, model->align);
		model->live[model->count].offset = address - model->heap->range.base;
		model->live[model->count++].size = model->size;
	}
}

static int by_offset(const void *a, const void *b)
{
	u64 first = ((const struct model_block *)a)->offset;
	u64 second = ((const struct model_block *)b)->offset;

	return (first > second) - (first < second);
}

/* @next is the model's first block after the free slot at @offset. */
static bool run_has_a_block(struct model *model, u64 offset, unsigned int next)
{
	struct zones *zones = kheap_state(model->heap->arena);
	const struct zones_run *run = map_find(&zones->map, offset);

	return (next && model->live[next - 1].offset >= run->offset) ||
	       (next < model->count && model->live[next].offset < run->end);
}

static void judge_extent(struct kunit *test, struct model *model, const struct kheap_extent *extent,
			 unsigned int *next)
{
	u64 gap = -(model->heap->range.base + extent->offset) & (model->align - 1);

	if (extent->kind == KHEAP_EXTENT_BLOCK) {
		KUNIT_ASSERT_LT(test, *next, model->count);
		KUNIT_ASSERT_EQ(test, extent->offset, model->live[*next].offset);
		KUNIT_ASSERT_EQ(test, extent->requested, model->live[*next].size);
		KUNIT_ASSERT_GE(test, extent->size, extent->requested);
		++*next;
	} else if (extent->kind == KHEAP_EXTENT_SLOT) {
		KUNIT_ASSERT_TRUE_MSG(test, gap || model->size > extent->size,
				      "the slot at %llu would do", extent->offset);
		KUNIT_ASSERT_TRUE(test, run_has_a_block(model, extent->offset, *next));
	} else {
		KUNIT_ASSERT_GT(test, gap + model->size, extent->size);
	}
}

static void judge_refusal(struct kunit *test, struct model *model)
{
	struct kheap_extent extents[16];
	u64 from = 0, requested = 0;
	unsigned int next = 0;
	int count;

	KUNIT_ASSERT_EQ(test, model->err, -ENOSPC);
	sort(model->live, model->count, sizeof(*model->live), by_offset, NULL);
	while ((count = kheap_walk(model->heap, &from, extents, ARRAY_SIZE(extents))) > 0)
		for (int i = 0; i < count; i++)
			judge_extent(test, model, &extents[i], &next);
	KUNIT_ASSERT_EQ(test, next, model->count);
	for (unsigned int i = 0; i < model->count; i++)
		requested += model->live[i].size;
	KUNIT_ASSERT_EQ(test, stats_of(test, model->heap)->requested, requested);
	assert_whole(test, model->heap);
}

static void fill_at_random(struct kunit *test, u64 granule, u32 size_max)
{
	struct model *model = kunit_kzalloc(test, sizeof(*model), GFP_KERNEL);
	unsigned int refusals = 0;

	KUNIT_ASSERT_NOT_NULL(test, model);
	model->heap = range_heap(test, 3 * granule, 64 * size_max, true, "zones,granule=%llu",
				 granule);
	model->size_max = size_max;
	prandom_seed_state(&model->random, random_below(test, U32_MAX));
	for (int i = 0; i < MODEL_SIZES; i++)
		model->sizes[i] = any_size(model);
	for (int turn = 0; turn < MODEL_TURNS; turn++) {
		call_in(pick(model, 4), pick(model, CONTEXTS), free_some, model);
		call_in(pick(model, 4), pick(model, CONTEXTS), alloc_until_refused, model);
		if (model->err)
			judge_refusal(test, model);
		refusals += !!model->err;
	}
	KUNIT_EXPECT_EQ(test, model->faults, 0);
	KUNIT_EXPECT_GT(test, refusals, MODEL_TURNS / 2);
	drop_heaps(test);
}

static void every_refusal_is_right(struct kunit *test)
{
	fill_at_random(test, 1, 64);
	fill_at_random(test, 8, 512);
	fill_at_random(test, 64, SZ_8K);
	fill_at_random(test, SZ_4K, SZ_256K);
}

#define TICKETS		192
#define TICKET_BYTES	48
#define RIVALS		3
#define RIVAL_STEPS	6000

/*
 * A heap has room for just as many blocks as there are tickets, and nobody asks for a block
 * without a ticket. So there is always room for a request, wherever that room has moved to.
 */
struct contest {
	struct kheap *heap;
	atomic_t tickets;
	atomic64_t mailboxes[TICKETS];
	/* A bit for each block that is live, which shows if one is handed out twice. */
	DECLARE_BITMAP(live, TICKETS);
	atomic_t faults;
	atomic_t refusals;
	atomic_t steps;
	struct rival {
		struct work_struct work;
		struct call call;
	} rivals[RIVALS];
};

static void give_back(struct contest *contest, u64 block)
{
	if (block == NO_BLOCK)
		return;
	clear_bit((u32)block / TICKET_BYTES, contest->live);
	if (kheap_free(contest->heap, block))
		atomic_inc(&contest->faults);
	atomic_inc_return(&contest->tickets);
}

static void take_a_step(void *data)
{
	struct contest *contest = data;
	u32 random = hash_32(atomic_inc_return(&contest->steps), 16);
	u64 block = NO_BLOCK;

	if (atomic_dec_if_positive(&contest->tickets) >= 0) {
		if (kheap_alloc(contest->heap, TICKET_BYTES - random % 8, GFP_ATOMIC, &block))
			atomic_inc(&contest->refusals);
		else if (test_and_set_bit((u32)block / TICKET_BYTES, contest->live))
			atomic_inc(&contest->faults);
	}
	give_back(contest, atomic64_xchg(&contest->mailboxes[(random >> 3) % TICKETS], block));
}

static void compete(struct work_struct *work)
{
	struct call *call = &container_of(work, struct rival, work)->call;

	for (int step = 0; step < RIVAL_STEPS; step++) {
		if (step % 16 == 0)
			irq_work_queue(&call->interrupt);
		if (step % 16 == 8)
			tasklet_schedule(&call->tasklet);
		take_a_step(call->data);
		cond_resched();
	}
	call_wait(call);
}

static void room_that_moves_is_still_found(struct kunit *test)
{
	struct contest *contest = kunit_kzalloc(test, sizeof(*contest), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, contest);
	contest->heap = atomic_heap(test, TICKETS * TICKET_BYTES, "zones");
	atomic_set(&contest->tickets, TICKETS);
	for (int i = 0; i < TICKETS; i++)
		atomic64_set(&contest->mailboxes[i], NO_BLOCK);
	for (int i = 0; i < RIVALS; i++) {
		call_init(&contest->rivals[i].call, take_a_step, contest);
		INIT_WORK(&contest->rivals[i].work, compete);
		queue_work_on(nth_cpu(i), system_long_wq, &contest->rivals[i].work);
	}
	for (int i = 0; i < RIVALS; i++)
		flush_work(&contest->rivals[i].work);

	assert_whole(test, contest->heap);
	KUNIT_EXPECT_GT(test, stats_of(test, contest->heap)->live_blocks, TICKETS * 3 / 4);
	for (int i = 0; i < TICKETS; i++)
		give_back(contest, atomic64_read(&contest->mailboxes[i]));
	KUNIT_EXPECT_EQ(test, atomic_read(&contest->refusals), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&contest->faults), 0);
	KUNIT_EXPECT_EQ(test, stats_of(test, contest->heap)->requested, 0);
}

static struct kunit_case zones_rule_cases[] = {
	KUNIT_CASE(every_freed_block_can_be_had_again),
	KUNIT_CASE(an_interrupt_can_have_the_whole_heap),
	KUNIT_CASE(cpus_that_take_turns_are_never_refused),
	KUNIT_CASE(every_refusal_is_right),
	KUNIT_CASE(room_that_moves_is_still_found),
	{}
};

KHEAP_SUITE("zones-rule", zones_rule_cases);
