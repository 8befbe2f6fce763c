// SPDX-License-Identifier: GPL-2.0
#include "trace.h"

const struct trace empty_trace;

const char *const trace_fact_names[FACTS] = {
	[FACT_GRANULE] = "granule",
	[FACT_ATOMIC] = "atomic",
	[FACT_INHERITED] = "inherited",
	[FACT_REFUSED] = "refused",
	[FACT_LOST] = "lost",
	[FACT_TRUNCATED] = "truncated",
	[FACT_RANGE] = "range",
	[FACT_NEEDED] = "needed",
};

void trace_free(struct trace *trace)
{
	if (!trace)
		return;
	g_free(trace->ops);
	g_free(trace->offsets);
	g_free(trace->placements);
	g_free(trace);
}

uint64_t trace_peak(const struct trace *trace)
{
	g_autofree uint64_t *sizes = g_new0(uint64_t, trace->tags);
	uint64_t live = 0, peak = 0;

	for (size_t i = 0; i < trace->count; i++) {
		const struct trace_op *op = &trace->ops[i];

		if (__builtin_add_overflow(live - sizes[op->tag], op->size, &live))
			return UINT64_MAX;
		sizes[op->tag] = op->size;
		peak = MAX(peak, live);
	}
	return peak;
}

void trace_set_heap(struct trace *trace, uint64_t granule, bool atomic)
{
	trace->facts[FACT_GRANULE] = granule == DEFAULT_GRANULE ? 0 : granule;
	trace->facts[FACT_ATOMIC] = atomic;
}
