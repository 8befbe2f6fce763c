// SPDX-License-Identifier: GPL-2.0
/* `frames`: the control stacks, with the top first and each record's fields and links. */
#include <stdio.h>
#include <string.h>

#include "common/error.h"
#include "program.h"

/*
 * Without `all`, at most this many records are drawn from the top of a stack, and of those
 * that are not running.
 */
#define RUNNING_SHOWN	6
#define RESTING_SHOWN	12
/* Words shown of an array. */
#define ELEMENTS_SHOWN	8
#define RULE "+--------------------------------------------"

static const char * const role_names[] = KHEAP_ROLE_NAMES;
static const char * const state_names[] = KHEAP_RECORD_STATE_NAMES;

struct drawing {
	struct program *program;
	int heap;
	bool all;
	/* NULL if text is wanted. */
	struct json_object *rows;
	/* Records that are drawn, or that a note stands for. */
	uint32_t covered;
	struct kheap_record record;
	struct kheap_field fields[KHEAP_FIELDS_MAX];
};

static bool is_array(const struct kheap_field *field)
{
	return field->length > 1 || field->role == KHEAP_ROLE_ARRAY;
}

static void print_elements(struct drawing *drawing, const struct kheap_field *field)
{
	const struct kheap_record *record = &drawing->record;
	size_t count = MIN(field->length, ELEMENTS_SHOWN);
	int64_t words[ELEMENTS_SHOWN];

	must(kheap_read(drawing->heap, field->block,
			field->block == record->handle ? field->address - record->offset : 0, words,
			count * KHEAP_WORD),
	     "read an array");
	for (size_t i = 0; i < count; i++)
		printf(" %" PRId64, words[i]);
	if (count < field->length)
		fputs(" ...", stdout);
}

static void print_field(struct drawing *drawing, const struct kheap_field *field, uint64_t sp)
{
	g_autofree char *role = g_strdelimit(g_strdup(role_names[field->role]), "_", ' ');
	g_autoptr(GString) label = g_string_new(role);

	if (field->name[0])
		g_string_append_printf(label, " %s", field->name);
	if (is_array(field))
		g_string_append_printf(label, "[%llu]", field->length);
	printf("  %-6s%9llu | %-18s", field->address == sp ? "SP ->" : "", field->address,
	       label->str);
	if (is_array(field))
		print_elements(drawing, field);
	else if (field->role == KHEAP_ROLE_RETURN_ADDRESS)
		printf(" line %lld", field->value.word);
	else if (field->role == KHEAP_ROLE_SAVED_TOP &&
		 (uint64_t)field->value.word == KHEAP_NOWHERE)
		fputs(" none", stdout);
	else
		printf(" %s", value_text(drawing->program, &field->value));
	putchar('\n');
}

static void print_record(struct drawing *drawing, const char *label, uint64_t sp)
{
	const struct kheap_record *record = &drawing->record;
	g_autofree char *title = record->state == KHEAP_RECORD_RUNNING ?
		g_strdup_printf("%s, depth %u", label, record->depth) :
		g_strdup_printf("%s, %s", label, state_names[record->state]);

	printf("%18s+-- %s %s\n", "", title, &RULE[MIN(strlen(title) + 5, strlen(RULE))]);
	for (uint32_t i = record->count; i--;)
		print_field(drawing, &drawing->fields[i], sp);
}

static void row_record(struct drawing *drawing, const char *label)
{
	const struct kheap_record *record = &drawing->record;
	struct json_object *row = row_object(drawing->rows, NULL), *fields;
	const struct activity *activity = drawing->program->activities->pdata[record->activity];

	row_string(row, "record", label);
	row_string(row, "state", state_names[record->state]);
	row_string(row, "activity", activity->name);
	row_u64(row, "depth", record->depth);
	row_u64(row, "offset", record->offset);
	row_u64(row, "size", record->size);
	row_u64(row, "sp", record->sp);
	fields = row_array(row, "fields");
	for (uint32_t i = 0; i < record->count; i++) {
		const struct kheap_field *field = &drawing->fields[i];

		row = row_object(fields, NULL);
		row_string(row, "role", role_names[field->role]);
		if (field->name[0])
			row_string(row, "name", field->name);
		row_u64(row, "offset", field->address);
		row_u64(row, "length", field->length);
		row_value(row, drawing->program, &field->value);
	}
}

/* Returns the handle of the next record, or 0. */
static uint64_t draw_record(struct drawing *drawing, uint64_t handle, uint64_t sp)
{
	struct kheap_record *record = &drawing->record;
	const char *label;

	must(kheap_record(drawing->heap, handle, record, drawing->fields), "read a record");
	label = activation_label(drawing->program, record->name, record->serial);
	if (drawing->rows)
		row_record(drawing, label);
	else
		print_record(drawing, label, sp);
	drawing->covered++;
	return record->next;
}

static void leave_out(struct drawing *drawing, uint32_t count)
{
	drawing->covered += count;
	if (drawing->rows)
		row_u64(row_object(drawing->rows, NULL), "left_out", count);
	else
		printf("%18s" RULE "\n%18s: %u more records; 'frames all' draws them\n", "", "",
		       count);
}

static void print_floor(const struct drawing *drawing)
{
	if (!drawing->rows)
		printf("%18s" RULE "\n", "");
}

static void print_heading(struct drawing *drawing, const struct activity *activity,
			  const struct kheap_activity *state)
{
	struct program *program = drawing->program;
	const GPtrArray *waiting = activity->waiting;
	bool current = activity == program->activity;

	if (!state->depth && !current)
		return;
	if (program->activities->len > 1)
		printf("  activity %s%s\n", activity->name, current ? " (current)" : "");
	if (state->result.kind != KHEAP_VALUE_NUMBER)
		printf("  result: %s\n", value_text(program, &state->result));
	if (state->registers.top != KHEAP_NOWHERE)
		printf("  top ->%9llu\n", state->registers.top);
	for (size_t i = waiting->len; i > activity->running->waiting_base; i--)
		printf("%18s: %-18s %s\n", "", "waiting parameter", (char *)waiting->pdata[i - 1]);
	if (!state->depth)
		puts("  the control stack is empty");
}

/* Starts at the record @handle, and returns the first record that it has not drawn. */
static uint64_t draw_activity(struct drawing *drawing, const struct activity *activity,
			      const struct kheap_activity *state, uint64_t handle)
{
	if (!drawing->rows)
		print_heading(drawing, activity, state);
	for (uint32_t depth = state->depth; depth; depth--) {
		if (!drawing->all && state->depth - depth == RUNNING_SHOWN && depth > 2) {
			leave_out(drawing, depth - 1);
			handle = drawing->record.outermost;
			depth = 1;
		}
		handle = draw_record(drawing, handle, state->registers.sp);
	}
	if (state->depth)
		print_floor(drawing);
	return handle;
}

static void draw_resting(struct drawing *drawing, uint64_t handle, uint32_t records)
{
	if (!drawing->rows)
		puts("  on no control stack");
	for (uint32_t shown = 0; handle && (drawing->all || shown < RESTING_SHOWN); shown++)
		handle = draw_record(drawing, handle, KHEAP_NOWHERE);
	if (handle)
		leave_out(drawing, records - drawing->covered);
	print_floor(drawing);
}

static void draw(struct step *step, struct drawing *drawing)
{
	const GPtrArray *activities = drawing->program->activities;
	uint64_t handle = kheap_record(drawing->heap, 0, &drawing->record, NULL) ? 0 :
			  drawing->record.handle;
	struct kheap_activity state = { .activity = drawing->program->activity->number };
	int err = kheap_activity(drawing->heap, &state);

	if (err) {
		refuse_frame_error(step, err);
		return;
	}
	row_u64(step->row, "depth", state.depth);
	row_registers(step->row, state.registers);
	drawing->rows = row_array(step->row, "records");
	if (!step_show(step) && !drawing->rows)
		return;
	for (state.activity = 0; state.activity < activities->len; state.activity++) {
		must(kheap_activity(drawing->heap, &state), "read a control stack");
		handle = draw_activity(drawing, activities->pdata[state.activity], &state, handle);
	}
	if (handle)
		draw_resting(drawing, handle, state.records);
}

static void run_frames(struct step *step)
{
	struct drawing drawing = { .all = take_keyword(step, "all") };

	drawing.program = program_ready(step);
	drawing.heap = step->script->heap;
	if (drawing.program)
		draw(step, &drawing);
}

static const struct step_type frames_step = {
	"frames", "[all]", "draw the control stack, with its fields and links", run_frames
};

REGISTER_STEP(frames_step);
