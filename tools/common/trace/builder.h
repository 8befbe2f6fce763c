/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes a trace from calls on blocks that have any 64-bit names, by C's rules:
 * a name that is not live is NULL, and a size of 0 holds nothing.
 */
#ifndef KHEAP_TRACE_BUILDER_H
#define KHEAP_TRACE_BUILDER_H

#include "live.h"
#include "trace.h"

struct builder {
	struct trace *trace;
	size_t capacity;
	struct live_map live;
	GArray *spare_slots;
	/* These become the trace's at the end. */
	GArray *offsets;
	/* Set once an operation has been left out, for the limit or for want of memory. */
	bool full;
};

void builder_init(struct builder *builder);

/* Frees all but the trace, which it returns. */
struct trace *builder_finish(struct builder *builder);

/* If @name is live, its free was missed: that is added first, and the result is true. */
bool builder_alloc(struct builder *builder, struct block_name name, uint64_t size, uint64_t align);
void builder_realloc(struct builder *builder, struct block_name from, struct block_name to,
		     uint64_t size);
void builder_free(struct builder *builder, struct block_name name);

/* As builder_alloc() and builder_realloc(), for a block whose place is fixed. */
bool builder_reserve(struct builder *builder, struct block_name name, uint64_t size,
		     uint64_t offset);
void builder_resize(struct builder *builder, struct block_name name, uint64_t size);

bool builder_is_live(struct builder *builder, struct block_name name);

/*
 * For a block that turns out to be older than the trace. This makes @name live, in a slot
 * that has never been used, and builder_prepend() must add its allocation later.
 */
uint32_t builder_adopt(struct builder *builder, struct block_name name);

/* Puts an array of struct trace_op first, with the @offsets of the reservations among them. */
void builder_prepend(struct builder *builder, const GArray *ops, const GArray *offsets);

/* Changes a block's name, and adds no operation on it. */
void builder_rename(struct builder *builder, struct block_name from, struct block_name to);

#endif
