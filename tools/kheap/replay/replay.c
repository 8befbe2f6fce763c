// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/error.h"
#include "common/progress.h"
#include "common/size.h"
#include "heap/description.h"
#include "heap/device.h"
#include "heap/refusal.h"
#include "heap/stats.h"
#include "replay.h"

/* That of the module's default region. */
#define SIZE_WITH_NO_REGION (64 << 20)

struct replay_tag {
	/* As of the last batch; 0 if the allocation was refused. */
	uint64_t handle;
	uint64_t offset;
	/* One more than the index of the last operation on the tag. */
	uint32_t used_until;
	uint8_t align_shift;
};

uint64_t replay_granule(const struct trace *trace, const char *description)
{
	uint64_t granule = trace->facts[FACT_GRANULE] ?: DEFAULT_GRANULE, given;

	/* The last of two keys wins. A bad value is left for the module to refuse. */
	while ((description = description_find(description, "granule"))) {
		g_autofree char *value = g_strndup(description, strcspn(description, ","));

		if (!parse_size(value, &given) && given)
			granule = given;
	}
	return granule;
}

char *replay_description(const struct trace *trace, const char *description, uint64_t size)
{
	uint64_t granule = replay_granule(trace, description);
	GString *whole = g_string_new(description);

	if (trace->facts[FACT_GRANULE] && !description_find(description, "granule"))
		g_string_append_printf(whole, ",granule=%s", size_exact(granule).text);
	if (!size)
		size = MAX((device_region().size ?: SIZE_WITH_NO_REGION) / granule, 1) * granule;
	if (!description_find(description, "size"))
		g_string_append_printf(whole, ",size=%s", size_exact(size).text);
	return g_string_free(whole, false);
}

bool replay_try_open(struct replay *replay, const struct trace *trace, const char *description,
		     uint64_t size, char *why)
{
	g_autofree char *whole = replay_description(trace, description, size);

	*replay = (struct replay){ trace, device_connect(), .next_offset = trace->offsets };
	if (kheap_create(replay->heap, NULL, whole, KHEAP_CREATE_BARE, why)) {
		close(replay->heap);
		return false;
	}
	replay->batch = g_new(struct kheap_op, MIN(trace->count, REPLAY_BATCH));
	replay->tags = g_new0(struct replay_tag, trace->tags);
	if (trace->placements) {
		replay->next_placement = trace->placements;
		replay->placements = g_new(struct kheap_placement, REPLAY_BATCH);
		replay->tag_placements = g_new0(struct kheap_placement, trace->tags);
	}
	return true;
}

void replay_open(struct replay *replay, const struct trace *trace, const char *description,
		 uint64_t size)
{
	char why[KHEAP_WHY_MAX];

	if (!replay_try_open(replay, trace, description, size, why))
		fail(EXIT_USAGE, NULL, "cannot make a heap '%s': %s", description, why);
}

/* The batch call cannot reserve, so a step is all reservations or has none. Returns its length. */
static size_t fill_batch(struct replay *replay, size_t most, bool reservations)
{
	size_t i;

	for (i = 0; i < most; i++) {
		const struct trace_op *op = &replay->trace->ops[replay->done + i];
		struct replay_tag *tag = &replay->tags[op->tag];
		struct kheap_op *request = &replay->batch[i];

		if (is_reservation(op) != reservations)
			break;
		*request = (struct kheap_op){ .code = op->code, .block.size = op->size };
		if (op->code == KHEAP_OP_ALLOC) {
			tag->align_shift = op->align_shift;
		} else if (tag->used_until > replay->done) {
			request->block.flags = KHEAP_BLOCK_EARLIER;
			request->block.handle = tag->used_until - 1 - replay->done;
		} else {
			request->block.handle = tag->handle;
			if (!tag->handle && op->code == KHEAP_OP_REALLOC)
				request->code = KHEAP_OP_ALLOC;
		}
		/* A realloc needs the alignment too: if its block was refused, it allocates. */
		if (tag->align_shift && op->code != KHEAP_OP_FREE)
			kheap_set_align(&request->block, UINT64_C(1) << tag->align_shift);
		tag->used_until = replay->done + i + 1;
	}
	return i;
}

/* A realloc gets its block's placement, since that of a refused block is an allocation. */
static void fill_placements(struct replay *replay, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct trace_op *op = &replay->trace->ops[replay->done + i];
		struct kheap_placement *placement = &replay->tag_placements[op->tag];

		if (op->constrained)
			*placement = *replay->next_placement++;
		else if (op->code == KHEAP_OP_ALLOC)
			*placement = (struct kheap_placement){};
		replay->placements[i] = *placement;
	}
}

static int run_batch(struct replay *replay, size_t count)
{
	if (!replay->placements)
		return kheap_batch(replay->heap, replay->batch, count, NULL);
	return kheap_place_batch(replay->heap, replay->batch, replay->placements, count, NULL);
}

static void reserve_each(struct replay *replay, size_t count)
{
	for (struct kheap_op *op = replay->batch; op < replay->batch + count; op++) {
		op->block.offset = *replay->next_offset++;
		op->error = -kheap_reserve(replay->heap, &op->block);
	}
}

/* A request that passes the user's limits says nothing about the policy, so it ends the replay. */
static G_NORETURN void fail_over_limit(const struct replay *replay)
{
	struct refusal refusal = refusal_of_handle(replay->heap, -EDQUOT, 0, "");

	fail(EXIT_FAILURE, refusal.remedy, "cannot replay the trace: %s", refusal.why);
}

/*
 * A reservation past the heap's end, and a block that cannot grow in place, are invalid
 * requests to the module. In a replay they mean only that there is no room.
 */
static unsigned int cause_of(const struct kheap_op *answer)
{
	if (answer->error == ERANGE)
		return KHEAP_CAUSE_FULL;
	if (answer->error == EOPNOTSUPP && answer->code == KHEAP_OP_REALLOC)
		return KHEAP_CAUSE_TAKEN;
	/* No room would help a policy that does not take a constraint. */
	return answer->error == EOPNOTSUPP ? KHEAP_CAUSE_INVALID : answer->block.cause;
}

static void count_refusal(struct replay_result *result, size_t index, unsigned int cause)
{
	if (result->failed++)
		return;
	result->first_failed = index;
	result->first_cause = cause;
}

static void take_answers(struct replay *replay, size_t count)
{
	struct replay_result *result = &replay->result;

	for (size_t i = 0; i < count; i++) {
		const struct trace_op *op = &replay->trace->ops[replay->done + i];
		struct replay_tag *tag = &replay->tags[op->tag];
		const struct kheap_op *answer = &replay->batch[i];

		if (answer->error == EUCLEAN && !*result->fault)
			kheap_check(replay->heap, result->fault);
		if (op->code == KHEAP_OP_FREE) {
			result->failed_frees += answer->error && tag->handle;
			tag->handle = 0;
		} else if (!answer->error) {
			bool moved = tag->handle && tag->offset != answer->block.offset;

			/* The driver's heap would have refused, where this one moves the block. */
			if (moved && op->fixed)
				count_refusal(result, replay->done + i, KHEAP_CAUSE_TAKEN);
			result->moves += moved && !op->fixed;
			tag->handle = answer->block.handle;
			tag->offset = answer->block.offset;
		} else if (answer->error == EDQUOT) {
			fail_over_limit(replay);
		} else {
			if (!result->failed && replay->placements)
				result->first_high = replay->placements[i].high;
			count_refusal(result, replay->done + i, cause_of(answer));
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
	bool reservations;
	uint64_t start;

	if (!count)
		return 0;
	reservations = is_reservation(&replay->trace->ops[replay->done]);
	count = fill_batch(replay, count, reservations);
	if (replay->placements)
		fill_placements(replay, count);
	start = now_ns();
	if (reservations)
		reserve_each(replay, count);
	else
		must(run_batch(replay, count), "replay the trace");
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
	g_free(replay->tags);
	g_free(replay->placements);
	g_free(replay->tag_placements);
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
	/* In a heap that is nearly full, more room might change where the blocks go. */
	if (result->failed && result->first_cause == KHEAP_CAUSE_TAKEN &&
	    result->stats.high_water <= result->stats.size / 2)
		return g_strdup("a reservation, or a realloc in place, finds its space taken");
	if (result->failed && result->first_high &&
	    MAX(result->first_high, result->stats.peak) <= result->stats.size / 4)
		return g_strdup("a request finds no room within its window");
	return NULL;
}
