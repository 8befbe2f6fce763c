// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "description.h"
#include "device.h"
#include "error.h"
#include "progress.h"
#include "refusal.h"
#include "replay.h"
#include "stats.h"

struct replay_slot {
	/* As of the last batch; 0 if the allocation was refused. */
	uint64_t handle;
	/* One more than the index of the last operation on the slot. */
	size_t used_until;
};

bool replay_try_open(struct replay *replay, const struct trace *trace, const char *description,
		     uint64_t size, char *why)
{
	g_autoptr(GString) sized = g_string_new(description);

	if (!description_find(description, "size"))
		g_string_append_printf(sized, ",size=%llu", size ?: device_region().size);
	*replay = (struct replay){ .trace = trace, .heap = device_connect() };
	if (kheap_create(replay->heap, NULL, sized->str, KHEAP_CREATE_BARE, why)) {
		close(replay->heap);
		return false;
	}
	replay->batch = g_new(struct kheap_op, MIN(trace->count, REPLAY_BATCH));
	replay->slots = g_new0(struct replay_slot, trace->slots);
	return true;
}

void replay_open(struct replay *replay, const struct trace *trace, const char *description,
		 uint64_t size)
{
	char why[KHEAP_WHY_MAX];

	if (!replay_try_open(replay, trace, description, size, why))
		fail(EXIT_USAGE, NULL, "cannot make a heap '%s': %s", description, why);
}

static void fill_batch(struct replay *replay, size_t count)
{
	/* A userspace heap refuses more, which would say nothing about the policy. */
	unsigned int page_shift = __builtin_ctz(getpagesize());

	for (size_t i = 0; i < count; i++) {
		const struct trace_op *op = &replay->trace->ops[replay->done + i];
		struct replay_slot *slot = &replay->slots[op->slot];
		struct kheap_op *request = &replay->batch[i];

		*request = (struct kheap_op){ .code = op->code, .block.size = op->size };
		if (op->code == KHEAP_OP_ALLOC) {
			if (op->align_shift)
				request->block.align = 1U << MIN(op->align_shift, page_shift);
		} else if (slot->used_until > replay->done) {
			request->block.flags = KHEAP_BLOCK_EARLIER;
			request->block.handle = slot->used_until - 1 - replay->done;
		} else {
			request->block.handle = slot->handle;
			if (!slot->handle && op->code == KHEAP_OP_REALLOC)
				request->code = KHEAP_OP_ALLOC;
		}
		slot->used_until = replay->done + i + 1;
	}
}

/* Counted as a failure, it would be blamed on the policy. */
static G_NORETURN void fail_over_limit(const struct replay *replay)
{
	struct refusal refusal = refusal_of_handle(replay->heap, -EDQUOT, 0, "");

	fail(EXIT_FAILURE, refusal.remedy, "cannot replay the trace: %s", refusal.why);
}

static void take_answers(struct replay *replay, size_t count)
{
	struct replay_result *result = &replay->result;

	for (size_t i = 0; i < count; i++) {
		const struct trace_op *op = &replay->trace->ops[replay->done + i];
		struct replay_slot *slot = &replay->slots[op->slot];
		const struct kheap_op *answer = &replay->batch[i];

		if (answer->error == EUCLEAN && !*result->fault)
			kheap_check(replay->heap, result->fault);
		if (op->code == KHEAP_OP_FREE) {
			result->failed_frees += answer->error && slot->handle;
			slot->handle = 0;
		} else if (!answer->error) {
			slot->handle = answer->block.handle;
		} else if (answer->error == EDQUOT) {
			fail_over_limit(replay);
		} else if (!result->failed++) {
			result->first_failed = replay->done + i;
			result->first_cause = answer->block.cause;
		}
	}
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

size_t replay_step(struct replay *replay, size_t most)
{
	size_t count = MIN(replay->trace->count - replay->done, MIN(most, REPLAY_BATCH));
	uint64_t start;

	if (!count)
		return 0;
	fill_batch(replay, count);
	start = now_ns();
	must(kheap_batch(replay->heap, replay->batch, count, NULL), "replay the trace");
	replay->result.nanoseconds += now_ns() - start;
	take_answers(replay, count);
	replay->done += count;
	return count;
}

struct replay_result replay_close(struct replay *replay)
{
	replay->result.done = replay->done;
	replay->result.stats = stats_of(replay->heap);
	replay->result.info = device_info(replay->heap);
	close(replay->heap);
	g_free(replay->batch);
	g_free(replay->slots);
	return replay->result;
}

struct replay_result replay_all(const struct trace *trace, const char *description, uint64_t size)
{
	struct replay replay;

	replay_open(&replay, trace, description, size);
	while (replay_step(&replay, REPLAY_BATCH))
		progress_show((double)replay.done / trace->count, "measuring %s", description);
	return replay_close(&replay);
}

uint64_t replay_granule(const char *description)
{
	return replay_all(&empty_trace, description, 0).info.granule;
}

char *replay_obstacle(const struct replay_result *result)
{
	if (*result->fault)
		return g_strdup_printf("the policy is at fault: %s", result->fault);
	if (result->failed_frees)
		return g_strdup("the policy does not free in this order");
	if (result->failed && result->first_cause == KHEAP_CAUSE_INVALID)
		return g_strdup("the policy does not allow such a request");
	if (result->failed && result->first_cause == KHEAP_CAUSE_BOOKKEEPING)
		return g_strdup("the kernel has no memory for its records");
	return NULL;
}
