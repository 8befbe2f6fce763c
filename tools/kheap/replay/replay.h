/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Playing a trace on a heap, a batch at a time. The heap is private and bare,
 * so it may have any size, and goes with the process however that ends.
 */
#ifndef KHEAP_REPLAY_H
#define KHEAP_REPLAY_H

#include <libkheap.h>

#include "common/trace/trace.h"

/* Enough to hide the system call, and small enough to stay in the cache. */
#define REPLAY_BATCH 2048

struct replay_result {
	/* Allocations and reallocs that were refused; the first one's index and cause. */
	size_t failed;
	size_t first_failed;
	unsigned int first_cause;
	/* Where the first one's window ends, or 0. */
	uint64_t first_high;
	/* Only a policy that is not general refuses to free a live block. */
	size_t failed_frees;
	/* Reallocs that moved their block, and were allowed to. */
	size_t moves;
	/* Empty, or the wrong answer that the module caught the policy giving. */
	char fault[KHEAP_WHY_MAX];
	/* Time spent in the batch calls. */
	uint64_t nanoseconds;
	/* These are set by replay_close(). */
	size_t done;
	struct kheap_stats stats;
	struct kheap_info info;
};

struct replay {
	const struct trace *trace;
	int heap;
	/* How many operations have been played. */
	size_t done;
	/* The offset of the next reservation, in the trace's list of them. */
	const uint64_t *next_offset;
	/* Likewise, the next placement. */
	const struct kheap_placement *next_placement;
	/* The placements of the batch, and of each tag's block. NULL if the trace has none. */
	struct kheap_placement *placements, *tag_placements;
	/* The last step's operations with their answers, one for each of the trace's. */
	struct kheap_op *batch;
	struct replay_tag *tags;
	struct replay_result result;
};

/*
 * The heap that a replay makes: @description, with the trace's granule and with @size unless
 * it has its own. A @size of 0 is the region's. Free the result.
 */
char *replay_description(const struct trace *trace, const char *description, uint64_t size);

/* The granule of that heap. */
uint64_t replay_granule(const struct trace *trace, const char *description);

/* Returns false if the module refuses that heap, with its reason in @why[KHEAP_WHY_MAX]. */
bool replay_try_open(struct replay *replay, const struct trace *trace, const char *description,
		     uint64_t size, char *why);

/* The same, but a refusal is a usage error. */
void replay_open(struct replay *replay, const struct trace *trace, const char *description,
		 uint64_t size);

/* Plays up to @most operations, and no more than a batch. Returns how many: 0 at the end. */
size_t replay_step(struct replay *replay, size_t most);

struct replay_result replay_close(struct replay *replay);

/* replay_open(), every step, and replay_close(). */
struct replay_result replay_all(const struct trace *trace, const char *description, uint64_t size);

/* Why no larger heap would mend the replay's refusals; NULL if one might. Free it. */
char *replay_obstacle(const struct replay_result *result);

#endif
