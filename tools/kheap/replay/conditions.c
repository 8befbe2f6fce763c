// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "common/size.h"
#include "conditions.h"
#include "heap/description.h"

#define add(conditions, ...) g_ptr_array_add(conditions, g_strdup_printf(__VA_ARGS__))

/* What a trace asks for, besides sizes. */
struct demands {
	unsigned int largest_align_shift;
	uint64_t largest_boundary;
	bool has_windows;
	bool reserves;
	bool resizes_aligned;
};

static struct demands demands_of(const struct trace *trace)
{
	g_autofree bool *aligned = g_new0(bool, trace->tags);
	const struct kheap_placement *placement = trace->placements;
	struct demands demands = {};

	for (const struct trace_op *op = trace->ops; op < trace->ops + trace->count; op++) {
		if (op->code == KHEAP_OP_ALLOC)
			aligned[op->tag] = op->align_shift;
		demands.largest_align_shift = MAX(demands.largest_align_shift, op->align_shift);
		demands.reserves |= is_reservation(op);
		demands.resizes_aligned |= op->code == KHEAP_OP_REALLOC && aligned[op->tag];
		if (!op->constrained)
			continue;
		demands.largest_boundary = MAX(demands.largest_boundary, placement->boundary);
		demands.has_windows |= placement->low || placement->high;
		placement++;
	}
	return demands;
}

uint64_t base_alignment(const struct trace *trace, const struct replay_result *run)
{
	struct demands demands = demands_of(trace);
	unsigned int shift = demands.largest_align_shift;

	/* Buddies are found by address, so another base would start with other blocks. */
	if (!strcmp(run->info.policy, "buddy"))
		shift = MAX(shift, 63U - __builtin_clzll(run->info.size));
	return MAX(MAX(UINT64_C(1) << shift, demands.largest_boundary), run->info.granule);
}

const char *why_sleeping(const struct replay_result *run)
{
	if (run->moves)
		return "a realloc has to move its block, and copy it in the range's memory";
	if (description_find(run->info.description, "index"))
		return "it searches a list";
	return NULL;
}

bool depends_on_cpus(const struct replay_result *run)
{
	return !strcmp(run->info.policy, "zones");
}

/* A recording can leave things out, and then the trace is not all that the driver does. */
static void add_gaps(GPtrArray *conditions, const uint64_t *facts)
{
	if (facts[FACT_INHERITED])
		add(conditions, "the blocks older than the recording (%" PRIu64
		    ") are asked for as the trace guesses; 'record --new' needs no guess",
		    facts[FACT_INHERITED]);
	if (facts[FACT_REFUSED])
		add(conditions, "the requests that the recorded heap refused (%" PRIu64
		    ") are not made; to count them, record on a heap that serves them",
		    facts[FACT_REFUSED]);
	if (facts[FACT_LOST])
		add(conditions, "none of the events that were lost (%" PRIu64
		    ") needed room; record with a larger --buffer", facts[FACT_LOST]);
	if (facts[FACT_TRUNCATED])
		add(conditions, "no call after the recording ended needed more room");
}

GPtrArray *conditions_of(const struct trace *trace, const struct replay_result *run)
{
	GPtrArray *conditions = g_ptr_array_new_with_free_func(g_free);
	struct demands demands = demands_of(trace);

	add(conditions, "it gets the trace's calls, in the same order");
	add(conditions, "its range's base is a multiple of %s",
	    size_exact(base_alignment(trace, run)).text);
	if (!demands.largest_align_shift)
		add(conditions, "no block needs an alignment above %s",
		    size_exact(run->info.granule).text);
	if (demands.resizes_aligned)
		add(conditions, "kheap_realloc() is given each block's alignment");
	if (demands.reserves)
		add(conditions, "each reservation keeps its distance from the base");
	if (demands.has_windows)
		add(conditions, "each window keeps its distance from the base");
	if (why_sleeping(run))
		add(conditions, "it is made with KHEAP_SLEEPING, since %s", why_sleeping(run));
	else if (depends_on_cpus(run))
		add(conditions, "one CPU makes all its allocations, or it has KHEAP_SLEEPING");
	add_gaps(conditions, trace->facts);
	return conditions;
}
