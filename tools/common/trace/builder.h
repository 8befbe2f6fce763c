/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes a trace from calls on blocks, which may be named by any 64-bit numbers. C's rules
 * apply: a name that is not live stands for NULL, and a request for 0 bytes makes no block.
 */
#ifndef KHEAP_TRACE_BUILDER_H
#define KHEAP_TRACE_BUILDER_H

#include "live.h"
#include "trace.h"

struct builder {
	struct trace *trace;
	size_t capacity;
	struct live_map live;
	GArray *spare_tags;
	/* These become the trace's at the end. */
	GArray *offsets;
	GArray *placements;
	/* Set once an operation has been left out because the trace has TRACE_OPS_MAX. */
	bool full;
};

void builder_init(struct builder *builder);

/* Frees all but the trace, which it returns. */
struct trace *builder_finish(struct builder *builder);

/*
 * If @name is still live, the log must have missed its free. Then this adds the free before
 * the allocation, and returns true.
 */
bool builder_alloc(struct builder *builder, struct block_name name, uint64_t size, uint64_t align);
void builder_realloc(struct builder *builder, struct block_name from, struct block_name to,
		     uint64_t size);
void builder_free(struct builder *builder, struct block_name name);

/* As builder_alloc(), with a placement, which may be all zero. Its window is in offsets. */
bool builder_place(struct builder *builder, struct block_name name, uint64_t size, uint64_t align,
		   const struct kheap_placement *placement);

/* As builder_alloc() and builder_realloc(), for a block whose place is fixed. */
bool builder_reserve(struct builder *builder, struct block_name name, uint64_t size,
		     uint64_t offset);
void builder_realloc_in_place(struct builder *builder, struct block_name name, uint64_t size);

bool builder_is_live(struct builder *builder, struct block_name name);

/*
 * For a block that turns out to be older than the trace. This makes @name live, in a tag
 * that has never been used, and builder_prepend() must add its allocation later.
 */
uint32_t builder_adopt(struct builder *builder, struct block_name name);

/* Puts an array of struct trace_op first, with the @offsets of the reservations among them. */
void builder_prepend(struct builder *builder, const GArray *ops, const GArray *offsets);

/* Changes a block's name, and adds no operation on it. */
void builder_rename(struct builder *builder, struct block_name from, struct block_name to);

#endif
