// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "builder.h"

#define FIRST_CAPACITY 1024

void builder_init(struct builder *builder)
{
	*builder = (struct builder){
		.trace = g_new0(struct trace, 1),
		.spare_tags = g_array_new(false, false, sizeof(uint32_t)),
		.offsets = g_array_new(false, false, sizeof(uint64_t)),
		.placements = g_array_new(false, false, sizeof(struct kheap_placement)),
	};
	live_init(&builder->live);
}

struct trace *builder_finish(struct builder *builder)
{
	live_destroy(&builder->live);
	g_array_unref(builder->spare_tags);
	builder->trace->offsets = (uint64_t *)g_array_free(builder->offsets, false);
	builder->trace->placements = (void *)g_array_free(builder->placements, false);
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

static uint32_t take_tag(struct builder *builder)
{
	GArray *spare = builder->spare_tags;

	return spare->len ? g_array_index(spare, uint32_t, --spare->len) : builder->trace->tags++;
}

/* Returns whether there was a block to free. */
static bool free_tag(struct builder *builder, uint32_t tag)
{
	if (tag == NO_TAG)
		return false;
	append(builder, (struct trace_op){ .code = KHEAP_OP_FREE, .tag = tag });
	g_array_append_val(builder->spare_tags, tag);
	return true;
}

static bool add_block(struct builder *builder, struct block_name name, struct trace_op op)
{
	bool was_live;

	if (!op.size)
		return free_tag(builder, live_take(&builder->live, name));
	op.code = KHEAP_OP_ALLOC;
	op.tag = take_tag(builder);
	was_live = free_tag(builder, live_put(&builder->live, name, op.tag));
	append(builder, op);
	return was_live;
}

bool builder_place(struct builder *builder, struct block_name name, uint64_t size, uint64_t align,
		   const struct kheap_placement *placement)
{
	struct trace_op op = {
		.size = size,
		.align_shift = align ? __builtin_ctzll(align) : 0,
		.constrained = size && constrains(placement),
	};

	if (op.constrained)
		g_array_append_vals(builder->placements, placement, 1);
	return add_block(builder, name, op);
}

bool builder_alloc(struct builder *builder, struct block_name name, uint64_t size, uint64_t align)
{
	return builder_place(builder, name, size, align, &(struct kheap_placement){});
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
	op.tag = live_take(&builder->live, from);
	if (op.tag == NO_TAG || !op.size) {
		free_tag(builder, op.tag);
		builder_alloc(builder, to, op.size, 0);
		return;
	}
	free_tag(builder, live_put(&builder->live, to, op.tag));
	append(builder, op);
}

void builder_realloc(struct builder *builder, struct block_name from, struct block_name to,
		     uint64_t size)
{
	change_block(builder, from, to, (struct trace_op){ .size = size });
}

void builder_realloc_in_place(struct builder *builder, struct block_name name, uint64_t size)
{
	change_block(builder, name, name, (struct trace_op){ .size = size, .fixed = true });
}

bool builder_is_live(struct builder *builder, struct block_name name)
{
	uint32_t tag = live_take(&builder->live, name);

	if (tag != NO_TAG)
		live_put(&builder->live, name, tag);
	return tag != NO_TAG;
}

uint32_t builder_adopt(struct builder *builder, struct block_name name)
{
	live_put(&builder->live, name, builder->trace->tags);
	return builder->trace->tags++;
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
	free_tag(builder, live_take(&builder->live, name));
}

void builder_rename(struct builder *builder, struct block_name from, struct block_name to)
{
	uint32_t tag = live_take(&builder->live, from);

	if (tag != NO_TAG)
		free_tag(builder, live_put(&builder->live, to, tag));
}
