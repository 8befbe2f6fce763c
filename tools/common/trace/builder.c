// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "builder.h"

#define FIRST_CAPACITY 1024

void builder_init(struct builder *builder)
{
	*builder = (struct builder){
		.trace = g_new0(struct trace, 1),
		.spare_slots = g_array_new(false, false, sizeof(uint32_t)),
		.offsets = g_array_new(false, false, sizeof(uint64_t)),
	};
	live_init(&builder->live);
}

struct trace *builder_finish(struct builder *builder)
{
	live_destroy(&builder->live);
	g_array_unref(builder->spare_slots);
	builder->trace->offsets = (uint64_t *)g_array_free(builder->offsets, false);
	return builder->trace;
}

static bool make_room(struct builder *builder)
{
	size_t capacity = CLAMP(2 * builder->capacity, FIRST_CAPACITY, TRACE_OPS_MAX);

	builder->full = capacity == builder->capacity;
	if (builder->full)
		return false;
	builder->trace->ops = g_renew(struct trace_op, builder->trace->ops, capacity);
	builder->capacity = capacity;
	return true;
}

static void append(struct builder *builder, struct trace_op op)
{
	struct trace *trace = builder->trace;

	if (trace->count < builder->capacity || make_room(builder))
		trace->ops[trace->count++] = op;
}

static uint32_t take_slot(struct builder *builder)
{
	GArray *spare = builder->spare_slots;

	return spare->len ? g_array_index(spare, uint32_t, --spare->len) : builder->trace->slots++;
}

/* Returns whether there was a block to free. */
static bool free_slot(struct builder *builder, uint32_t slot)
{
	if (slot == NO_SLOT)
		return false;
	append(builder, (struct trace_op){ .code = KHEAP_OP_FREE, .slot = slot });
	g_array_append_val(builder->spare_slots, slot);
	return true;
}

static bool add_block(struct builder *builder, struct block_name name, struct trace_op op)
{
	bool was_live;

	if (!op.size)
		return free_slot(builder, live_take(&builder->live, name));
	op.code = KHEAP_OP_ALLOC;
	op.slot = take_slot(builder);
	was_live = free_slot(builder, live_put(&builder->live, name, op.slot));
	append(builder, op);
	return was_live;
}

bool builder_alloc(struct builder *builder, struct block_name name, uint64_t size, uint64_t align)
{
	struct trace_op op = { .size = size, .align_shift = align ? __builtin_ctzll(align) : 0 };

	return add_block(builder, name, op);
}

bool builder_reserve(struct builder *builder, struct block_name name, uint64_t size,
		     uint64_t offset)
{
	if (size)
		g_array_append_val(builder->offsets, offset);
	return add_block(builder, name, (struct trace_op){ .size = size, .fixed = true });
}

static void change_block(struct builder *builder, struct block_name from, struct block_name to,
			 struct trace_op op)
{
	op.code = KHEAP_OP_REALLOC;
	op.slot = live_take(&builder->live, from);
	if (op.slot == NO_SLOT || !op.size) {
		free_slot(builder, op.slot);
		builder_alloc(builder, to, op.size, 0);
		return;
	}
	free_slot(builder, live_put(&builder->live, to, op.slot));
	append(builder, op);
}

void builder_realloc(struct builder *builder, struct block_name from, struct block_name to,
		     uint64_t size)
{
	change_block(builder, from, to, (struct trace_op){ .size = size });
}

void builder_resize(struct builder *builder, struct block_name name, uint64_t size)
{
	change_block(builder, name, name, (struct trace_op){ .size = size, .fixed = true });
}

bool builder_is_live(struct builder *builder, struct block_name name)
{
	uint32_t slot = live_take(&builder->live, name);

	if (slot != NO_SLOT)
		live_put(&builder->live, name, slot);
	return slot != NO_SLOT;
}

uint32_t builder_adopt(struct builder *builder, struct block_name name)
{
	live_put(&builder->live, name, builder->trace->slots);
	return builder->trace->slots++;
}

void builder_prepend(struct builder *builder, const GArray *ops, const GArray *offsets)
{
	struct trace *trace = builder->trace;

	if (!ops->len)
		return;
	while (trace->count + ops->len > builder->capacity)
		if (!make_room(builder))
			return;
	memmove(trace->ops + ops->len, trace->ops, trace->count * sizeof(*trace->ops));
	memcpy(trace->ops, ops->data, ops->len * sizeof(*trace->ops));
	trace->count += ops->len;
	g_array_prepend_vals(builder->offsets, offsets->data, offsets->len);
}

void builder_free(struct builder *builder, struct block_name name)
{
	free_slot(builder, live_take(&builder->live, name));
}

void builder_rename(struct builder *builder, struct block_name from, struct block_name to)
{
	uint32_t slot = live_take(&builder->live, from);

	if (slot != NO_SLOT)
		free_slot(builder, live_put(&builder->live, to, slot));
}
