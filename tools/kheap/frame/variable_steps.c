// SPDX-License-Identifier: GPL-2.0
/* `set`, `get` and `array`. */
#include <errno.h>
#include <stdio.h>

#include "common/size.h"
#include "common/text.h"
#include "expression.h"

static void report_access(struct step *step, struct program *program,
			  const struct kheap_access *access)
{
	const struct procedure *owner = program->procedures->pdata[access->procedure];
	const char *link = access->flags & KHEAP_ACCESS_DYNAMIC ? "control" : "access";
	const char *record = activation_label(program, owner->name, access->serial);
	const char *text = value_text(program, &access->value);

	program->hops = access->hops;
	g_string_assign(step->script->last_value, text);
	row_value(step->row, program, &access->value);
	row_u64(step->row, "hops", access->hops);
	row_string(step->row, "link", link);
	row_string(step->row, "record", record);
	row_u64(step->row, "offset", access->address);
	if (access->hops)
		step_say(step, "%s, at %llu in %s: %u hop%s along the %s links", text,
			 access->address, record, access->hops, plural(access->hops), link);
	else
		step_say(step, "%s, at %llu in %s: local", text, access->address, record);
}

static void run_set(struct step *step)
{
	struct operand variable = take_variable(step);
	struct kheap_access access = {};
	struct expression expression;
	struct program *program;

	take_assignment_sign(step);
	expression = take_expression(step);
	program = program_ready(step);
	if (!program)
		return;
	row_string(step->row, "name", variable.atom.name);
	if (evaluate(step, program, &expression, &access.value) &&
	    access_variable(step, program, &variable, kheap_store, &access))
		report_access(step, program, &access);
}

static const struct step_type set_step = {
	"set", "VAR VALUE", "store a number, &BLOCK, a procedure, a variable, or A + B", run_set
};

REGISTER_STEP(set_step);

static void run_get(struct step *step)
{
	struct operand variable = take_variable(step);
	struct program *program = program_ready(step);
	struct kheap_access access = {};

	if (!program)
		return;
	row_string(step->row, "name", variable.atom.name);
	g_string_truncate(step->script->last_value, 0);
	if (!name_equal(variable.atom.name, "result") || is_variable(program, "result")) {
		if (access_variable(step, program, &variable, kheap_load, &access))
			report_access(step, program, &access);
	} else if (evaluate_operand(step, program, &variable, &access.value)) {
		g_string_assign(step->script->last_value, value_text(program, &access.value));
		row_value(step->row, program, &access.value);
		step_say(step, "%s", step->script->last_value->str);
	}
}

static const struct step_type get_step = {
	"get", "VAR", "show a variable, and the links that lead to it", run_get
};

REGISTER_STEP(get_step);

static void refuse_array(struct step *step, struct program *program,
			 const struct kheap_array *array, int err)
{
	g_autofree char *what = g_strdup_printf("the array %s", array->name);

	if (err == -EPERM && program_is_on(program, "static"))
		step_refuse(step, EPERM,
			    "static storage allows no run-time array: every size is fixed before the first call");
	else if (err == -EPERM)
		refuse_not_on_top(step, program, "grow");
	else if (err == -EINVAL)
		step_refuse(step, EINVAL, "an array needs a length of at least 1");
	else if (err == -EEXIST)
		step_refuse(step, EEXIST, "%s is an array already", array->name);
	else if (err == -E2BIG)
		step_refuse(step, E2BIG, "a record has at most %d run-time arrays",
			    KHEAP_ARRAYS_MAX);
	else
		refuse_no_room(step, program, what, err);
}

static void report_array(struct step *step, struct program *program,
			 const struct kheap_array *array)
{
	const struct kheap_motion *motion = &array->motion;
	uint64_t size = array->length * KHEAP_WORD;
	bool apart = !program_is_on(program, "stack") && array->address + size != motion->after.top;
	struct kheap_variable variable = { .role = KHEAP_ROLE_ARRAY };
	struct procedure *procedure = program_running(program);

	/* An array need not be among the locals, so this may be its declaration. */
	g_strlcpy(variable.name, array->name, sizeof(variable.name));
	if (!g_hash_table_contains(procedure->variables, array->name))
		program_add_variable(program, procedure, &variable);
	row_u64(step->row, "length", array->length);
	row_u64(step->row, "offset", array->address);
	row_registers(step->row, motion->after);
	step_say(step, "%" PRIu64 " bytes at %llu%s; %s", size, array->address,
		 apart ? ", apart from the record" : "",
		 motion_text(motion->before, motion->after).text);
}

static void run_array(struct step *step)
{
	struct operand variable = take_variable(step);
	struct expression expression = take_expression(step);
	struct kheap_array array = {};
	struct program *program;
	int64_t length;
	int err;

	if (variable.indexed)
		step_bad_usage(step, "VAR cannot have an index");
	program = program_ready(step);
	if (!program)
		return;
	row_string(step->row, "name", variable.atom.name);
	if (!evaluate_number(step, program, &expression, &length))
		return;
	array.activity = program->activity->number;
	array.length = MAX(length, 0);
	g_strlcpy(array.name, program_spelling(program, variable.atom.name), sizeof(array.name));
	err = kheap_array(step->script->heap, &array);
	if (err)
		refuse_array(step, program, &array, err);
	else
		report_array(step, program, &array);
}

static const struct step_type array_step = {
	"array", "VAR LENGTH", "extend the running record with VAR[0] to VAR[LENGTH - 1]", run_array
};

REGISTER_STEP(array_step);

static void expect_hops(struct step *step)
{
	uint64_t wanted = take_value(step, "N", parse_number);
	struct program *program = program_ready(step);

	if (program && program->hops != wanted)
		expectation_failed(step, "it is %u", program->hops);
}

static const struct step_type hops_expectation = {
	"hops", "N", "the last get or set followed this many links", expect_hops
};

REGISTER_EXPECTATION(hops_expectation);
