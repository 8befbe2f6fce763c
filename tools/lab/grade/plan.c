// SPDX-License-Identifier: GPL-2.0
#include "common/error.h"

#include "plan.h"

/* An audit reads the whole heap, so a longer trace has one only at its end. */
#define AUDITED_OPS_MAX 1000

struct planner {
	const struct test *test;
	GArray *steps, *ops_needed;
	bool *live;
	uint32_t tags;
	size_t ops, frees;
};

static void add_step(struct planner *planner, struct step step)
{
	if (planner->steps->len == REPLAY_STEPS_MAX)
		fail(EXIT_USAGE, "Raise compact-every.", "[%s] has too many steps",
		     planner->test->name);
	g_array_append_val(planner->steps, step);
	g_array_append_val(planner->ops_needed, planner->ops);
}

static void add_compaction(struct planner *planner)
{
	add_step(planner, (struct step){ .code = STEP_COMPACT });
	for (uint32_t tag = 0; tag < planner->tags; tag++)
		if (planner->live[tag])
			add_step(planner, (struct step){ .code = STEP_FIND, .tag = tag });
}

/* Pins and refused records go by size, so that they stay put while the trace is shrunk. */
static void add_op(struct planner *planner, const struct trace_op *op, bool audit)
{
	const struct test *test = planner->test;
	struct step step = { op->size, .tag = op->tag, .code = STEP_REALLOC, .audit = audit };

	planner->ops++;
	if (op->code == KHEAP_OP_ALLOC) {
		uint64_t align = UINT64_C(1) << op->align_shift;

		step.code = STEP_ALLOC;
		step.align = align > test->granule ? align : 0;
		step.pinned = test->pin_every && op->size % test->pin_every == 0;
		step.starve = test->starve ? op->size % 4 : 0;
	} else if (op->code == KHEAP_OP_FREE) {
		step.code = STEP_FREE;
		step.twice = audit && !test->cost.points;
	}
	planner->live[op->tag] = step.code != STEP_FREE;
	add_step(planner, step);
	if (step.code == STEP_FREE && test->compact_every &&
	    ++planner->frees % test->compact_every == 0)
		add_compaction(planner);
}

struct plan *plan_new(const struct test *test, const struct trace *trace)
{
	g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct step));
	g_autofree bool *live = g_new0(bool, trace->tags);
	struct planner planner = {
		test, steps, g_array_new(false, false, sizeof(size_t)), live, .tags = trace->tags,
	};
	bool is_short = trace->count <= AUDITED_OPS_MAX;
	struct plan *plan = g_new0(struct plan, 1);

	for (size_t i = 0; i < trace->count; i++)
		add_op(&planner, &trace->ops[i], is_short || i + 1 == trace->count);
	if (test->compact_every && (!planner.frees || planner.frees % test->compact_every))
		add_compaction(&planner);

	plan->test = test;
	plan->ops_needed = (size_t *)g_array_free(planner.ops_needed, false);
	plan->bytes = sizeof(struct replay) + steps->len * sizeof(struct step);
	plan->replay = g_malloc0(plan->bytes);
	g_strlcpy(plan->replay->policy, test->policy, sizeof(plan->replay->policy));
	plan->replay->starve_init = test->starve;
	plan->replay->base = test->base;
	plan->replay->size = test->heap;
	plan->replay->granule = test->granule;
	plan->replay->steps = steps->len;
	plan->replay->tags = MAX(trace->tags, 1);
	for (size_t i = 0; i < steps->len; i++)
		plan->replay->step[i] = g_array_index(steps, struct step, i);
	return plan;
}

void plan_free(struct plan *plan)
{
	g_free(plan->ops_needed);
	g_free(plan->replay);
	g_free(plan);
}

static void write_step(const struct step *step, bool *pinned, GString *script)
{
	switch (step->code) {
	case STEP_ALLOC:
		g_string_append_printf(script, "  alloc b%u %llu", step->tag, step->size);
		if (step->align)
			g_string_append_printf(script, " align=%llu", step->align);
		if (step->pinned)
			g_string_append_printf(script, "\n  pin b%u", step->tag);
		g_string_append_c(script, '\n');
		*pinned = step->pinned;
		break;
	case STEP_REALLOC:
		g_string_append_printf(script, "  realloc b%u %llu\n", step->tag, step->size);
		break;
	case STEP_FREE:
		if (*pinned)
			g_string_append_printf(script, "  unpin b%u\n", step->tag);
		g_string_append_printf(script, "  free b%u\n", step->tag);
		break;
	case STEP_COMPACT:
		g_string_append(script, "  compact\n");
		break;
	}
}

void plan_write_script(const struct plan *plan, size_t steps, GString *script)
{
	const struct replay *replay = plan->replay;
	g_autofree bool *pinned = g_new0(bool, replay->tags);

	g_string_append_printf(script, "  heap %s,size=%llu,granule=%llu\n", replay->policy,
			       replay->size, replay->granule);
	for (const struct step *step = replay->step; step < replay->step + steps; step++)
		write_step(step, &pinned[step->tag], script);
	g_string_append(script, "  map\n");
}
