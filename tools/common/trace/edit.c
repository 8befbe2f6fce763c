// SPDX-License-Identifier: GPL-2.0
/* An edit marks up a copy of the operations, and the builder then makes a sound trace of it. */
#include "builder.h"
#include "edit.h"

#define LEFT_OUT 0

/* For each operation: is it an allocation whose block is never freed? */
static bool *find_survivors(const struct trace *trace)
{
	g_autofree bool *freed = g_new0(bool, trace->tags);
	bool *survives = g_new(bool, trace->count);

	for (size_t i = trace->count; i--;) {
		const struct trace_op *op = &trace->ops[i];

		survives[i] = op->code == KHEAP_OP_ALLOC && !freed[op->tag];
		freed[op->tag] |= op->code == KHEAP_OP_FREE;
	}
	return survives;
}

static uint64_t whole_granules(uint64_t size)
{
	return (size + DEFAULT_GRANULE - 1) & -DEFAULT_GRANULE;
}

/* A joined block takes as much room as its parts did under the default granule. */
static uint64_t joined_size(uint64_t first, uint64_t second)
{
	if (first > UINT64_MAX / 4 || second > UINT64_MAX / 4)
		return MAX(first, second);
	return whole_granules(first) + whole_granules(second);
}

static bool join(struct trace_op *ops, size_t start, size_t end, const bool *only)
{
	struct trace_op *first = NULL;
	bool changed = false;

	for (size_t i = start; i < end; i++) {
		if (ops[i].code != KHEAP_OP_ALLOC || ops[i].constrained || (only && !only[i]))
			continue;
		if (!first) {
			first = &ops[i];
			continue;
		}
		first->size = joined_size(first->size, ops[i].size);
		ops[i].code = LEFT_OUT;
		changed = true;
	}
	return changed;
}

static bool edit_one(struct trace_op *op, enum edit edit)
{
	if (edit == EDIT_HALVE_SIZES) {
		if (op->size < 2)
			return false;
		op->size /= 2;
		return true;
	}
	if (edit != (op->code == KHEAP_OP_ALLOC ? EDIT_DROP_BLOCKS : EDIT_DROP_CHANGES))
		return false;
	op->code = LEFT_OUT;
	return true;
}

static struct trace *rebuild(const struct trace *trace, const struct trace_op *ops)
{
	/*
	 * For each tag, the position of its block's allocation, counted from 1. That serves
	 * as the block's name. It is 0 if the block is left out.
	 */
	g_autofree uint32_t *births = g_new(uint32_t, trace->tags);
	const struct kheap_placement *placements = trace->placements, anywhere = {};
	const uint64_t *offsets = trace->offsets;
	struct builder builder;

	builder_init(&builder);
	builder.trace->facts[FACT_GRANULE] = trace->facts[FACT_GRANULE];
	for (size_t i = 0; i < trace->count; i++) {
		const struct trace_op *op = &ops[i];
		const struct kheap_placement *place = op->constrained ? placements++ : &anywhere;
		uint64_t offset = is_reservation(&trace->ops[i]) ? *offsets++ : 0;
		struct block_name name;

		if (trace->ops[i].code == KHEAP_OP_ALLOC)
			births[op->tag] = op->code == LEFT_OUT ? 0 : i + 1;
		name = block_name(0, births[op->tag]);
		if (op->code == LEFT_OUT || !name.id)
			continue;
		if (is_reservation(op))
			builder_reserve(&builder, name, op->size, offset);
		else if (op->fixed)
			builder_realloc_in_place(&builder, name, op->size);
		else if (op->code == KHEAP_OP_ALLOC)
			builder_place(&builder, name, op->size, 1ULL << op->align_shift, place);
		else if (op->code == KHEAP_OP_REALLOC)
			builder_realloc(&builder, name, name, op->size);
		else
			builder_free(&builder, name);
	}
	return builder_finish(&builder);
}

struct trace *edit_trace(const struct trace *trace, enum edit edit, size_t start, size_t end)
{
	g_autofree struct trace_op *ops = g_memdup2(trace->ops, trace->count * sizeof(*ops));
	g_autofree bool *only = edit == EDIT_JOIN_SURVIVORS ? find_survivors(trace) : NULL;
	bool changed = false;

	if (edit == EDIT_JOIN_BLOCKS || edit == EDIT_JOIN_SURVIVORS)
		changed = join(ops, start, end, only);
	else
		for (size_t i = start; i < end; i++)
			changed |= edit_one(&ops[i], edit);
	return changed ? rebuild(trace, ops) : NULL;
}
