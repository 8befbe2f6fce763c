/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trace in memory, the same whatever form it came in.
 *
 * Only operations that do something are kept: each realloc and free is of a
 * live block, and no size is 0. A live block has a slot, a small number that is
 * used again once the block is freed, so that a replay needs only an array.
 */
#ifndef KHEAP_TRACE_H
#define KHEAP_TRACE_H

#include <glib.h>
#include <kheap.h>
#include <stdbool.h>
#include <stdint.h>

#define TRACE_OPS_MAX 100000000

/* For the commands that write a trace. */
#define OPTION_TRACE_OUTPUT \
	{ "output", 'o', "FILE", "write the trace here; a name in .gz is compressed" }
#define OPTION_ALIGNMENTS \
	{ "alignments", 'a', NULL, "keep alignments, which malloc lab drivers cannot read" }

struct trace_op {
	uint64_t size;
	uint32_t slot;
	/* An enum kheap_op_code. */
	uint8_t code;
	/* The alignment's logarithm. 0 asks for none. */
	uint8_t align_shift;
};

struct trace {
	/* The path as it was given. */
	const char *name;
	struct trace_op *ops;
	size_t count;
	/* Operations in the file, including those that do nothing. */
	size_t ops_read;
	uint32_t slots;
};

extern const struct trace empty_trace;

void trace_free(struct trace *trace);

/* The most bytes live at once if nothing is refused; UINT64_MAX if that overflows. */
uint64_t trace_peak(const struct trace *trace);

/* Reads a file in any known form and prints its warnings, or exits with its first error. */
struct trace *trace_load(const char *path);

/* Passes the .rep form to @write. Malloc lab drivers cannot read one with @alignments. */
void trace_write(const struct trace *trace, bool alignments,
		 void (*write)(const void *bytes, size_t length));

/* The same to the file that output_prepare() named. */
void trace_save(const struct trace *trace, bool alignments);

#endif
