// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "choice.h"
#include "device.h"
#include "error.h"
#include "refusal.h"
#include "replay.h"
#include "size.h"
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
	g_autofree char *sized = choice_has_size(description) ? g_strdup(description) :
		g_strdup_printf("%s,size=%s", description, size_exact(size ?: device_region().size).text);
	int err;

	*replay = (struct replay){ .trace = trace, .heap = device_connect() };
	*why = '\0';
	err = kheap_create(replay->heap, NULL, sized, KHEAP_CREATE_BARE, why);
	if (err) {
		if (!*why)
			g_strlcpy(why, strerror(-err), KHEAP_WHY_MAX);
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

	if (replay_try_open(replay, trace, description, size, why))
		return;
	fail(EXIT_USAGE, "'kheap policies' lists the policies.", "cannot make a heap '%s': %s",
	     description, why);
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

uint64_t replay_granule(const char *description)
{
	struct replay replay;

	replay_open(&replay, &empty_trace, description, 0);
	return replay_close(&replay).info.granule;
}

bool replay_is_possible(const char *description)
{
	char why[KHEAP_WHY_MAX];
	struct replay replay;

	if (!replay_try_open(&replay, &empty_trace, description, 0, why))
		return false;
	replay_close(&replay);
	return true;
}
