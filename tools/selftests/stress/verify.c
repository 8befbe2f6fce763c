// SPDX-License-Identifier: GPL-2.0
/* Workers that know what each of their blocks holds, and look before they let go of it. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stress.h"

#define BLOCKS		512
#define SIZE_MAX_BYTES	3000
#define STEPS		60
#define TIGHT_BYTES	(96 << 10)
/* A batch is short where each block costs further calls to read and write. */
#define SHORT_BATCH	8

struct held {
	/* 0 if there is no block. */
	uint64_t handle;
	uint64_t offset;
	uint64_t size;
	uint32_t align;
	uint8_t first_byte;
};

static struct held blocks[BLOCKS];
static int heap;
/* NULL if blocks are chained, or may move at any time. */
static uint8_t *base;
static bool collected;
static bool private;
/* The heap is small enough to be often full. */
static bool tight;
static struct kheap_info info;

/* Returns whether the call worked. A heap may be full, busy with waiters, or gone. */
static bool worked(int err, const char *call)
{
	board->counts[COUNT_VERIFIED]++;
	REQUIRE(!err || err == -ENOSPC || err == -EAGAIN || err == -ETIMEDOUT || err == -ENODEV,
		"%s gave %d", call, err);
	return !err;
}

static const uint8_t *pattern(const struct held *block)
{
	static uint8_t ramp[256 + SIZE_MAX_BYTES];

	if (!ramp[1])
		for (size_t i = 0; i < sizeof(ramp); i++)
			ramp[i] = i + i / 256 * 7;
	return ramp + block->first_byte;
}

static void fill(struct held *block)
{
	block->first_byte = random();
	if (base)
		memcpy(base + block->offset, pattern(block), block->size);
	else
		worked(kheap_write(heap, block->handle, 0, pattern(block), block->size), "write");
}

static void verify(const struct held *block)
{
	uint8_t copy[SIZE_MAX_BYTES];

	if (!block->handle ||
	    (!base && !worked(kheap_read(heap, block->handle, 0, copy, block->size), "read")))
		return;
	REQUIRE(!memcmp(base ? base + block->offset : copy, pattern(block), block->size),
		"the block at %llu has changed", (unsigned long long)block->offset);
}

static void verify_all(void)
{
	for (int i = 0; i < BLOCKS; i++)
		verify(&blocks[i]);
}

static struct kheap_op plan(struct held *block)
{
	struct kheap_op op = { .code = KHEAP_OP_ALLOC, .block.handle = block->handle };

	verify(block);
	op.block.size = 1 + below(one_in(16) ? SIZE_MAX_BYTES : 200);
	if (block->handle)
		op.code = one_in(4) ? KHEAP_OP_REALLOC : KHEAP_OP_FREE;
	else if (one_in(16))
		op.block.align = 1 << below(8);
	if (!block->handle)
		block->align = op.block.align;
	return op;
}

/* A count that rises whenever room may have been made. Compaction makes it with no free. */
static uint64_t releases(void)
{
	struct kheap_stats stats = {};

	kheap_stats(heap, &stats);
	return stats.frees + stats.reallocs + stats.moved_blocks;
}

static bool is_release(const struct kheap_op *op)
{
	return !op->error && op->code != KHEAP_OP_ALLOC;
}

/* On a shared heap, a wait may also run out because others were ahead in the queue. */
static bool is_refusal(const struct kheap_op *op)
{
	return op->error == ENOSPC || (op->error == ETIMEDOUT && private);
}

/*
 * Room that the heap has now, it also had at any refusal since which nothing was given back.
 * So those refusals can be judged. @before is what releases() said before @ops were run.
 */
static void judge_refusals(const struct kheap_op *ops, struct held *const *owners,
			   unsigned int count, uint64_t before)
{
	unsigned int refusals = 0, own_releases = 0;

	for (unsigned int i = 0; i < count; i++) {
		refusals += is_refusal(&ops[i]);
		own_releases += is_release(&ops[i]);
	}
	board->counts[COUNT_REFUSALS] += refusals;
	if (!refusals || !survey_room(heap) || (!private && releases() != before + own_releases))
		return;
	while (count-- && !is_release(&ops[count])) {
		uint64_t size = ops[count].block.size, align = owners[count]->align;

		if (!is_refusal(&ops[count]))
			continue;
		board->counts[COUNT_JUDGED]++;
		if (has_room(info.description, size, align) && !board->counts[COUNT_WRONG]++)
			fprintf(stderr, "stress: %s had room for %llu bytes, aligned to %llu\n",
				context, (unsigned long long)size, (unsigned long long)align);
	}
}

static void take_answer(struct held *block, const struct kheap_op *op)
{
	if (!worked(-op->error, "an operation"))
		return;
	if (op->code == KHEAP_OP_FREE) {
		block->handle = 0;
		return;
	}
	block->offset = op->block.offset;
	if (op->block.size < block->size)
		block->size = op->block.size;
	verify(block);
	block->handle = op->block.handle;
	block->size = op->block.size;
	fill(block);
}

/* On a tight heap the allocations go last, so that their refusals can be judged. */
static void run_batch(void)
{
	unsigned int count = base ? BLOCKS : SHORT_BATCH, first = below(BLOCKS);
	unsigned int front = 0, back = count, done = 0;
	uint64_t before = private ? 0 : releases();
	static struct kheap_op ops[BLOCKS];
	static struct held *owners[BLOCKS];

	for (unsigned int i = 0; i < count; i++) {
		struct held *block = &blocks[(first + i) % BLOCKS];
		unsigned int at = tight && !block->handle ? --back : front++;

		owners[at] = block;
		ops[at] = plan(block);
	}
	worked(kheap_batch(heap, ops, count, &done), "batch");
	judge_refusals(ops, owners, done, before);
	for (unsigned int i = 0; i < done; i++)
		take_answer(owners[i], &ops[i]);
}

static void run_single(struct held *block)
{
	uint64_t before = private ? 0 : releases();
	struct kheap_op op = plan(block);

	if (op.code == KHEAP_OP_FREE)
		op.error = -kheap_free(heap, block->handle);
	else if (op.code == KHEAP_OP_REALLOC)
		op.error = -kheap_realloc(heap, &op.block);
	else
		op.error = -kheap_alloc_wait(heap, &op.block, 1);
	judge_refusals(&op, &block, 1, before);
	take_answer(block, &op);
}

static void compact_around(const struct held *pinned)
{
	struct kheap_compaction result;
	struct kheap_block where, after;
	bool held = pinned->handle && worked(kheap_pin(heap, pinned->handle, &where), "pin");
	int err = kheap_compact(heap, &result);

	if (held && worked(kheap_locate(heap, pinned->handle, &after), "locate")) {
		REQUIRE(after.offset == where.offset, "a pinned block has moved");
		worked(kheap_unpin(heap, pinned->handle), "unpin");
	}
	if (err == -EOPNOTSUPP || !worked(err, "compact"))
		return;
	for (struct held *block = blocks; base && block < blocks + BLOCKS; block++)
		if (block->handle && worked(kheap_locate(heap, block->handle, &where), "locate"))
			block->offset = where.offset;
}

static void drop_and_collect(struct held *block)
{
	struct kheap_collection result;

	if (block->handle && worked(kheap_drop(heap, block->handle), "drop"))
		block->handle = 0;
	worked(kheap_collect(heap, &result), "collect");
}

static void verify_in_child(void)
{
	pid_t child = fork();
	int status;

	if (!child) {
		close(heap);
		verify_all();
		_exit(0);
	}
	REQUIRE(waitpid(child, &status, 0) == child && !status, "a child lost the mapping");
	board->counts[COUNT_FORKS]++;
}

static void churn(void)
{
	memset(blocks, 0, sizeof(blocks));
	if (!worked(kheap_info(heap, &info), "info"))
		return;
	tight = !private || info.size <= TIGHT_BYTES;
	for (int step = 0; step < STEPS; step++) {
		run_batch();
		run_single(&PICK(blocks));
		if (one_in(STEPS))
			compact_around(&PICK(blocks));
		if (collected && one_in(8))
			drop_and_collect(&PICK(blocks));
		if (base && one_in(2 * STEPS))
			verify_in_child();
	}
	verify_all();
	require_sound(heap);
}

static void require_no_lost_byte(void)
{
	struct kheap_stats stats;

	REQUIRE(!kheap_stats(heap, &stats), "no statistics");
	for (int i = 0; i < BLOCKS; i++) {
		stats.live_blocks -= !!blocks[i].handle;
		stats.requested -= blocks[i].handle ? blocks[i].size : 0;
	}
	REQUIRE(!stats.live_blocks && !stats.requested, "%lld blocks and %lld bytes are lost",
		stats.live_blocks, stats.requested);
}

void verify_private_heap(void)
{
	static const char *const policies[] = {
		"first-fit", "next-fit", "best-fit", "worst-fit", "buddy", "tlsf", "zones",
		"first-fit,order=lifo,header=8", "best-fit,index=list,min-split=32",
		"cluster,granule=64", "tlsf,on-failure=compact",
	};
	static const char *const options[] = {
		"", "", "", ",reclaim=mark-sweep", ",reclaim=refcount",
	};
	static char description[KHEAP_DESCRIPTION_MAX];
	char why[KHEAP_WHY_MAX];
	size_t size;

	snprintf(description, sizeof(description), "%s,size=%uK%s", PICK(policies), 24 << below(5),
		 PICK(options));
	if (only_description)
		snprintf(description, sizeof(description), "%s", only_description);
	context = description;
	private = true;
	collected = strstr(description, "reclaim");
	heap = connect_device();
	REQUIRE(!kheap_create(heap, NULL, description, 0, why), "%s", why);
	base = NULL;
	if (!strstr(description, "cluster") && !strstr(description, "compact"))
		REQUIRE(!kheap_map(heap, (void **)&base, &size), "cannot map the heap");
	churn();
	require_no_lost_byte();
	close(heap);
	if (base)
		munmap(base, size);
}

void verify_shared_heap(void)
{
	context = shared_heap_name(below(SHARED_HEAPS));
	heap = connect_device();
	if (!kheap_open(heap, context)) {
		churn();
		for (int i = 0; i < BLOCKS; i++)
			if (blocks[i].handle)
				worked(kheap_free(heap, blocks[i].handle), "free");
	}
	close(heap);
	/* Each operation here is a system call, which would take most of the machine. */
	usleep(500000);
}
