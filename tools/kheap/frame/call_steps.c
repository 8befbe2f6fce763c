// SPDX-License-Identifier: GPL-2.0
/* `param`, `call` and `return`. */
#include <errno.h>
#include <stdio.h>

#include "common/size.h"
#include "common/text.h"
#include "expression.h"

#define NO_COUNT UINT64_MAX

static size_t waiting_count(const struct activity *activity)
{
	return activity->waiting->len - activity->running->waiting_base;
}

static void show_phase(struct step *step, struct json_object *phases, const char *name,
		       struct kheap_registers from, struct kheap_registers to)
{
	struct json_object *row = row_object(phases, NULL);

	row_string(row, "phase", name);
	row_registers(row, to);
	if (step_show(step))
		printf("    %-7s %s\n", name, motion_text(from, to).text);
}

static void show_motion(struct step *step, const struct kheap_motion *motion, const char *second)
{
	struct json_object *phases;

	row_registers(step->row, motion->after);
	phases = row_array(step->row, "phases");
	show_phase(step, phases, step->op, motion->before, motion->between);
	show_phase(step, phases, second, motion->between, motion->after);
}

static void report_param(struct step *step, struct program *program,
			 const struct kheap_param *param)
{
	const char *text = value_text(program, &param->value);

	g_ptr_array_add(program->activity->waiting, (char *)text);
	program->activity->fresh++;
	row_value(step->row, program, &param->value);
	row_registers(step->row, param->motion.after);
	step_say(step, "%s %s; %s", text,
		 program_is_on(program, "stack") ? "is pushed" : "waits for its record",
		 motion_text(param->motion.before, param->motion.after).text);
}

static void run_param(struct step *step)
{
	struct expression expression = take_expression(step);
	struct program *program = program_ready(step);
	struct kheap_param param = {};
	int err;

	if (!program || !evaluate(step, program, &expression, &param.value))
		return;
	param.activity = program->activity->number;
	err = kheap_param(step->script->heap, &param);
	if (err == -E2BIG)
		step_refuse(step, E2BIG, "%d parameters already wait for a call",
			    KHEAP_WAITING_MAX);
	else if (err)
		refuse_no_room(step, program, "a parameter", err);
	else
		report_param(step, program, &param);
}

static const struct step_type param_step = {
	"param", "VALUE", "evaluate an actual parameter for the next call", run_param
};

REGISTER_STEP(param_step);

static bool find_callee(struct step *step, struct program *program, const char *name,
			struct kheap_call *call)
{
	struct meaning meaning = program_resolve(program, name);
	struct operand variable = {};

	if (meaning.procedure) {
		call->callee.procedure = meaning.procedure->number;
		call->hops = meaning.hops;
		return true;
	}
	g_strlcpy(variable.atom.name, name, sizeof(variable.atom.name));
	if (!is_variable(program, name))
		refuse_unknown(step, program, name, "procedure");
	else if (evaluate_operand(step, program, &variable, &call->callee) &&
		 call->callee.kind != KHEAP_VALUE_PROCEDURE)
		step_refuse(step, EINVAL, "%s holds %s, which is not a procedure", name,
			    value_text(program, &call->callee));
	return !step->refusal.error;
}

/*
 * A call with no COUNT passes all the parameters that are waiting or, after a refused call,
 * only those that have come since.
 */
static uint64_t implied_count(const struct activity *activity, const struct procedure *callee)
{
	size_t waiting = waiting_count(activity);

	return waiting == callee->params ? waiting : MIN(activity->fresh, waiting);
}

static void refuse_call(struct step *step, struct program *program, const struct procedure *callee,
			uint64_t count, int err)
{
	g_autofree char *what = g_strdup_printf("the record of %s", callee->name);
	size_t waiting = waiting_count(program->activity);

	if (err == -EINVAL && count != callee->params)
		step_refuse(step, EINVAL, "%s takes %u argument%s, but the call passes %" PRIu64,
			    callee->name, callee->params, plural(callee->params), count);
	else if (err == -EINVAL)
		step_refuse(step, EINVAL, "%s takes %u argument%s, but param has given only %zu",
			    callee->name, callee->params, plural(callee->params), waiting);
	else if (err == -EBUSY)
		step_refuse(step, EBUSY,
			    "static storage allows no recursion: %s has one record, and it is in use",
			    callee->name);
	else
		refuse_no_room(step, program, what, err);
}

static const char *take_arguments(struct program *program, uint32_t count)
{
	GPtrArray *waiting = program->activity->waiting;
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = waiting->len - count; i < waiting->len; i++)
		g_string_append_printf(text, "%s%s", text->len ? ", " : "",
				       (char *)waiting->pdata[i]);
	g_ptr_array_set_size(waiting, waiting->len - count);
	return g_string_chunk_insert_const(program->strings, text->str);
}

static void begin_activation(struct program *program, const struct procedure *callee,
			     const struct kheap_call *call)
{
	struct activity *activity = program->activity;
	struct activation *activation = g_new0(struct activation, 1), *caller = activity->running;

	activation->procedure = callee;
	activation->caller = caller;
	activation->depth = call->depth;
	activation->serial = call->serial;
	activation->arguments = take_arguments(program, call->count);
	activation->waiting_base = activity->waiting->len;
	if (caller->last_callee)
		caller->last_callee->has_later_sibling = true;
	caller->last_callee = activation;
	activity->running = activation;
	g_ptr_array_add(activity->history, activation);
}

static void make_call(struct step *step, struct program *program, struct kheap_call *call,
		      uint64_t count)
{
	const struct procedure *callee = program->procedures->pdata[call->callee.procedure];
	int err;

	if (count == NO_COUNT)
		count = implied_count(program->activity, callee);
	call->activity = program->activity->number;
	call->count = clamp_to_u32(count);
	call->return_address = step->script->line;
	err = kheap_call(step->script->heap, call);
	if (err) {
		refuse_call(step, program, callee, count, err);
		return;
	}
	begin_activation(program, callee, call);
	row_u64(step->row, "activation", call->serial);
	row_u64(step->row, "depth", call->depth);
	step_say(step, "%s#%llu begins, at depth %u", callee->name, call->serial, call->depth);
	show_motion(step, &call->motion, "entry");
}

static void run_call(struct step *step)
{
	const char *name = take_name(step, "NAME");
	bool counted = step_has_words(step);
	uint64_t count = counted ? take_value(step, "COUNT", parse_number) : NO_COUNT;
	struct program *program = program_ready(step);
	struct kheap_call call = {};

	if (!program)
		return;
	row_string(step->row, "name", name);
	if (find_callee(step, program, name, &call))
		make_call(step, program, &call, counted ? MIN(count, NO_COUNT - 1) : NO_COUNT);
	program->activity->fresh = 0;
}

static const struct step_type call_step = {
	"call", "NAME [COUNT]", "call a procedure with the latest COUNT parameters", run_call
};

REGISTER_STEP(call_step);

static void refuse_return(struct step *step, struct program *program,
			  const struct kheap_return *ret, int err)
{
	if (err == -EPERM)
		refuse_not_on_top(step, program, "end");
	else if (err == -EXDEV)
		step_refuse(step, EXDEV,
			    "%s needs its record to outlive the call, which a stack cannot do",
			    value_text(program, &ret->value));
	else if (err == -ESTALE)
		step_refuse(step, ESTALE, "the value points to a block that was freed");
	else
		refuse_frame_error(step, err);
}

static void end_activation(struct step *step, struct program *program,
			   const struct kheap_return *ret, bool has_value)
{
	static const char * const fates[] = {
		[KHEAP_RECORD_KEPT] = "its record outlives it",
		[KHEAP_RECORD_IDLE] = "its record stays",
		[KHEAP_RECORD_FREED] = "its record is freed",
	};
	static const char * const states[] = KHEAP_RECORD_STATE_NAMES;
	struct activity *activity = program->activity;
	struct activation *ended = activity->running;

	ended->ended = true;
	ended->result = has_value ? value_text(program, &ret->value) : NULL;
	g_ptr_array_set_size(activity->waiting, ended->waiting_base);
	activity->running = ended->caller;
	activity->fresh = 0;

	row_string(step->row, "name", ended->procedure->name);
	if (has_value)
		row_value(step->row, program, &ret->value);
	row_u64(step->row, "depth", activity->running->depth);
	row_u64(step->row, "return_address", ret->return_address);
	row_string(step->row, "record", states[ret->state]);
	g_string_assign(step->script->last_value, ended->result ?: "");
	step_say(step, "%s#%" PRIu64 " returns%s%s to line %llu; %s", ended->procedure->name,
		 ended->serial, has_value ? " " : "", ended->result ?: "", ret->return_address,
		 fates[ret->state]);
	show_motion(step, &ret->motion, "end");
}

static bool names_block(struct script *script, const struct expression *expression)
{
	const struct operand *left = &expression->left;

	return !expression->operator && !left->indexed && script_find_name(script, left->atom.name);
}

static bool call_is_running(struct script *script)
{
	const struct program *program = program_find(script);

	return program && program->activity->running->depth;
}

/* Pages write "Return A" to free a block. Outside a call, it can mean nothing else. */
static void run_return(struct step *step)
{
	bool has_value = step_has_words(step);
	struct expression expression = has_value ? take_expression(step) : (struct expression){};
	bool of_block = names_block(step->script, &expression);
	const char *name = expression.left.atom.name;
	struct kheap_return ret = {};
	struct program *program;
	int err;

	if (of_block && !call_is_running(step->script)) {
		step->op = "free";
		if (step_ready(step))
			step_free(step, name);
		return;
	}
	program = program_ready(step);
	if (!program)
		return;
	if (has_value && !g_hash_table_size(program->global_scope->nested)) {
		step->must_succeed = true;
		step_refuse(step, ESRCH,
			    "no procedure is running, and no block has that name; 'free NAME' frees a block");
		return;
	}
	if (!evaluate(step, program, &expression, &ret.value)) {
		step->must_succeed = of_block && step->refusal.error == ENOENT;
		if (step->must_succeed)
			step_refuse(step, ENOENT,
				    "%s is a block: 'free %s' frees it, and 'return &%s' returns its address",
				    name, name, name);
		return;
	}
	ret.activity = program->activity->number;
	err = kheap_return(step->script->heap, &ret);
	if (err)
		refuse_return(step, program, &ret, err);
	else
		end_activation(step, program, &ret, has_value);
}

static const struct step_type return_step = {
	"return", "[VALUE]", "end the call; its caller reads VALUE as 'result'", run_return
};

REGISTER_STEP(return_step);

static void expect_depth(struct step *step)
{
	uint64_t wanted = take_value(step, "N", parse_number);
	struct program *program = program_ready(step);
	struct kheap_activity state = {};

	if (!program)
		return;
	state.activity = program->activity->number;
	kheap_activity(step->script->heap, &state);
	if (state.depth != wanted)
		expectation_failed(step, "it is %u", state.depth);
}

static const struct step_type depth_expectation = {
	"depth", "N", "the control stack has this many records", expect_depth
};

REGISTER_EXPECTATION(depth_expectation);
