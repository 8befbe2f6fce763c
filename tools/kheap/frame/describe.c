// SPDX-License-Identifier: GPL-2.0
/* Values, records, registers and refusals, in words. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "heap/stats.h"
#include "program.h"

static G_GNUC_PRINTF(2, 3) const char *keep(struct program *program, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	return g_string_chunk_insert_const(program->strings, text);
}

const char *activation_label(struct program *program, const char *name, uint64_t serial)
{
	return serial ? keep(program, "%s#%" PRIu64, name, serial) : keep(program, "%s", name);
}

const char *record_label(struct script *script, uint64_t handle)
{
	struct kheap_record record;

	if (!handle || kheap_record(script->heap, handle, &record, NULL))
		return NULL;
	return activation_label(program_find(script), record.name, record.serial);
}

const char *value_text(struct program *program, const struct kheap_value *value)
{
	const struct procedure *procedure = program->procedures->pdata[value->procedure];
	const char *record;

	if (value->kind == KHEAP_VALUE_NUMBER)
		return keep(program, "%lld", value->word);
	if (value->kind == KHEAP_VALUE_POINTER)
		return keep(program, "&%s",
			    (char *)g_hash_table_lookup(program->pointees, &value->handle));
	record = record_label(program->script, value->handle);
	if (value->kind == KHEAP_VALUE_LINK)
		return record ? keep(program, "%lld -> %s", value->word, record) : "none";
	return record ? keep(program, "%s in %s", procedure->name, record) : procedure->name;
}

static char *put_address(char *end, const char *before, uint64_t address)
{
	end = stpcpy(end, before);
	return address == KHEAP_NOWHERE ? stpcpy(end, "none") :
					  end + sprintf(end, "%" PRIu64, address);
}

static char *put_move(char *end, const char *name, uint64_t from, uint64_t to)
{
	end = put_address(end, name, from);
	return from == to ? end : put_address(end, " -> ", to);
}

struct motion_text motion_text(struct kheap_registers from, struct kheap_registers to)
{
	struct motion_text motion;

	put_move(put_move(motion.text, "SP ", from.sp, to.sp), ", top ", from.top, to.top);
	return motion;
}

void row_registers(struct json_object *row, struct kheap_registers registers)
{
	if (registers.sp != KHEAP_NOWHERE)
		row_u64(row, "sp", registers.sp);
	if (registers.top != KHEAP_NOWHERE)
		row_u64(row, "top", registers.top);
}

void row_value(struct json_object *row, struct program *program, const struct kheap_value *value)
{
	row_int(row, "value", value->word);
	if (row && value->kind != KHEAP_VALUE_NUMBER)
		row_string(row, "refers_to", value_text(program, value));
}

void refuse_frame_error(struct step *step, int err)
{
	const struct script *script = step->script;

	if (err == -ESRCH)
		step_refuse(step, -err, "no procedure is running: %s needs a call before it",
			    step->op);
	else if (err == -EOPNOTSUPP)
		step_refuse(step, -err,
			    "a record needs contiguous bytes, which %s does not promise",
			    script->info.policy);
	else
		step->refusal = refusal_of_handle(script->heap, err, 0, "");
}

void refuse_no_room(struct step *step, struct program *program, const char *what, int err)
{
	struct kheap_stats stats;

	if (err != -ENOSPC && err != -EAGAIN) {
		refuse_frame_error(step, err);
		return;
	}
	stats = stats_of(step->script->heap);
	step_refuse(step, -err, "%s at depth %u: no room for %s; %llu of %llu bytes are free%s",
		    program_is_on(program, "stack") ? "stack overflow" : "the heap is full",
		    program->activity->running->depth, what, stats.free_bytes, stats.size,
		    err == -EAGAIN ? ", and other requests wait for them" : "");
}

void refuse_not_on_top(struct step *step, struct program *program, const char *action)
{
	const struct activation *running = program->activity->running;
	g_autofree char *top = script_top_name(step->script);

	step_refuse(step, EPERM, "%s cannot %s: a stack is last in, first out, and %s is on top",
		    activation_label(program, running->procedure->name, running->serial), action,
		    top);
}
