// SPDX-License-Identifier: GPL-2.0
/* The .rep form: a weight, the numbers of ids and operations, the peak, then the operations. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/output.h"
#include "common/progress.h"
#include "trace.h"

#define CHUNK		65536
#define LONGEST_LINE	200

/* printf() would take three quarters of the time. */
static char *put_number(char *to, uint64_t number)
{
	char digits[20];
	size_t length = 0;

	do {
		digits[length++] = '0' + number % 10;
		number /= 10;
	} while (number);
	while (length)
		*to++ = digits[--length];
	return to;
}

static char *put_op(char *to, const struct trace_op *op, uint32_t id)
{
	static const char letters[] = {
		[KHEAP_OP_ALLOC] = 'a', [KHEAP_OP_REALLOC] = 'r', [KHEAP_OP_FREE] = 'f',
	};

	*to++ = letters[op->code];
	to = put_number(stpcpy(to, " "), id);
	return op->size ? put_number(stpcpy(to, " "), op->size) : to;
}

/* A reservation takes the next of *@offsets. */
static char *put_constraint(char *to, const struct trace_op *op, const uint64_t **offsets)
{
	if (is_reservation(op))
		return put_number(stpcpy(to, " at="), *(*offsets)++);
	if (op->fixed)
		return stpcpy(to, " in-place");
	if (op->align_shift)
		return put_number(stpcpy(to, " align="), UINT64_C(1) << op->align_shift);
	return to;
}

static char *put_placement(char *to, const struct kheap_placement *placement)
{
	if (placement->low || placement->high) {
		to = put_number(stpcpy(to, " within="), placement->low);
		to = put_number(stpcpy(to, ":"), placement->high ?: UINT64_MAX);
	}
	if (placement->boundary)
		to = put_number(stpcpy(to, " boundary="), placement->boundary);
	if (placement->flags & KHEAP_PLACE_TOP)
		to = stpcpy(to, " from=top");
	return placement->flags & KHEAP_PLACE_EXACT ? stpcpy(to, " exact") : to;
}

static char *put_facts(char *to, const struct trace *trace)
{
	for (enum trace_fact fact = 0; fact < FACTS; fact++)
		if (trace->facts[fact])
			to += sprintf(to, "%s=%" PRIu64 "\n", trace_fact_names[fact],
				      trace->facts[fact]);
	return to;
}

static size_t count_blocks(const struct trace *trace)
{
	size_t blocks = 0;

	for (size_t i = 0; i < trace->count; i++)
		blocks += trace->ops[i].code == KHEAP_OP_ALLOC;
	return blocks;
}

void trace_write(const struct trace *trace, bool whole,
		 void (*write)(const void *bytes, size_t length))
{
	g_autofree uint32_t *ids = g_new(uint32_t, trace->tags);
	const struct kheap_placement *placements = trace->placements;
	const uint64_t *offsets = trace->offsets;
	char text[CHUNK + LONGEST_LINE];
	uint32_t next_id = 0;
	char *end;

	end = text + sprintf(text, "1\n%zu\n%zu\n%" PRIu64 "\n", count_blocks(trace), trace->count,
			     trace_peak(trace));
	if (whole)
		end = put_facts(end, trace);
	for (size_t i = 0; i < trace->count; i++) {
		const struct trace_op *op = &trace->ops[i];

		if (op->code == KHEAP_OP_ALLOC)
			ids[op->tag] = next_id++;
		end = put_op(end, op, ids[op->tag]);
		if (whole)
			end = put_constraint(end, op, &offsets);
		if (whole && op->constrained)
			end = put_placement(end, placements++);
		*end++ = '\n';
		if (end - text >= CHUNK) {
			write(text, end - text);
			end = text;
		}
	}
	write(text, end - text);
}

void trace_save(const struct trace *trace, bool whole)
{
	progress_clear();
	trace_write(trace, whole, output_write);
	output_close();
}
