/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trace in memory, the same whatever form it came in.
 *
 * Only operations that do something are kept: each realloc and free is of a
 * live block, and no size is 0. A live block has a tag, a small number that is
 * used again once the block is freed, so that a replay needs only an array.
 */
#ifndef KHEAP_TRACE_H
#define KHEAP_TRACE_H

#include <glib.h>
#include <kheap.h>
#include <stdbool.h>
#include <stdint.h>

#define TRACE_OPS_MAX 100000000

/* That of a heap whose description names none. */
#define DEFAULT_GRANULE 8

struct trace_op {
	uint64_t size;
	uint32_t tag;
	/* An enum kheap_op_code. */
	uint8_t code;
	/* The alignment's logarithm. 0 asks for none. */
	uint8_t align_shift;
	/* The policy may not choose the place: it is a reservation, or a realloc in place. */
	bool fixed;
	/* It is an allocation that has a placement. */
	bool constrained;
};

/* What a recording knows besides its operations. Each is 0 if there is nothing to say. */
enum trace_fact {
	/* The recorded heap's, unless that is the default. */
	FACT_GRANULE,
	/* 1 if the recorded heap was atomic. */
	FACT_ATOMIC,
	/* How many blocks were live when the recording began. The trace starts with them. */
	FACT_INHERITED,
	/* How many requests the recorded heap refused, and how many events were lost. */
	FACT_REFUSED,
	FACT_LOST,
	/* 1 if the recording ended early: at its limit, or while a process was still running. */
	FACT_TRUNCATED,
	/* For a probed allocator: the size of its range, and how much of that it needed. */
	FACT_RANGE,
	FACT_NEEDED,
	FACTS,
};

extern const char *const trace_fact_names[FACTS];

#define TRUNCATED_WARNING "the recording ended early, and has only the first %zu operations"

struct trace {
	/* The path as it was given. */
	const char *name;
	struct trace_op *ops;
	size_t count;
	/* Operations in the file, including those that do nothing. */
	size_t ops_read;
	uint32_t tags;
	/* The offset of each reservation, in the order of the operations. */
	uint64_t *offsets;
	/* Likewise, the placement of each constrained allocation. */
	struct kheap_placement *placements;
	uint64_t facts[FACTS];
};

static inline bool is_reservation(const struct trace_op *op)
{
	return op->fixed && op->code == KHEAP_OP_ALLOC;
}

static inline bool constrains(const struct kheap_placement *placement)
{
	return placement->low || placement->high || placement->boundary || placement->flags;
}

extern const struct trace empty_trace;

void trace_free(struct trace *trace);

/* The most bytes live at once if nothing is refused; UINT64_MAX if that overflows. */
uint64_t trace_peak(const struct trace *trace);

/* Sets the facts of the heap that was recorded. */
void trace_set_heap(struct trace *trace, uint64_t granule, bool atomic);

/* Reads a file in any known form and prints its warnings, or exits with its first error. */
struct trace *trace_load(const char *path);

/*
 * Passes the .rep form to @write. Unless it is @whole, it has no constraints, fixed places or
 * facts, none of which a malloc lab's driver can read.
 */
void trace_write(const struct trace *trace, bool whole,
		 void (*write)(const void *bytes, size_t length));

/* The same to the file that output_prepare() named. */
void trace_save(const struct trace *trace, bool whole);

#endif
