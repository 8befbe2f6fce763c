// SPDX-License-Identifier: GPL-2.0
/* `scope`, `proc` and `activity`. */
#include <errno.h>
#include <string.h>

#include "expression.h"

static void run_scope(struct step *step)
{
	struct program *program = program_find(step->script);
	bool dynamic = take_keyword(step, "dynamic");

	if (!dynamic && !take_keyword(step, "static"))
		step_bad_usage(step, "the rule is neither static nor dynamic");
	if (!step_parsed(step))
		return;
	step->script->dynamic_scope = dynamic;
	if (program)
		program->scope_unused = true;
}

static const struct step_type scope_step = {
	"scope", "static|dynamic", "find non-local names by access links, or by control links",
	run_scope
};

REGISTER_STEP(scope_step);

static const struct list_key {
	const char *key;
	enum kheap_role role;
} list_keys[] = {
	{ "params=", KHEAP_ROLE_PARAM },
	{ "locals=", KHEAP_ROLE_LOCAL },
	{ "temps=", KHEAP_ROLE_TEMPORARY },
};

static bool take_prefix(struct step *step, const char *prefix)
{
	if (g_ascii_strncasecmp(step->rest, prefix, strlen(prefix)))
		return false;
	step->rest += strlen(prefix);
	return true;
}

static void take_declared(struct step *step, enum kheap_role role, GArray *variables)
{
	struct operand operand = take_variable(step);
	int64_t length = operand.indexed ? operand.index.number : 1;
	struct kheap_variable variable = { .role = role, .length = length };

	g_strlcpy(variable.name, operand.atom.name, sizeof(variable.name));
	if (operand.indexed && role == KHEAP_ROLE_PARAM)
		step_malformed(step, "the parameter %s is one word, and cannot have a length",
			       variable.name);
	else if (operand.index.name[0])
		step_malformed(step,
			       "the length of %s must be a number; the step 'array' takes a variable",
			       variable.name);
	else if (length < 1 || length > UINT32_MAX)
		step_malformed(step, "the length of %s must be from 1 to %u", variable.name,
			       UINT32_MAX);
	g_array_append_val(variables, variable);
}

static void take_list(struct step *step, enum kheap_role role, GArray *variables)
{
	if (!*step->rest || g_ascii_isspace(*step->rest)) {
		g_strchug(step->rest);
		return;
	}
	do {
		g_strchug(step->rest);
		take_declared(step, role, variables);
	} while (!step->malformed && take_prefix(step, ","));
}

static bool take_any_list(struct step *step, GArray *variables)
{
	for (size_t i = 0; i < G_N_ELEMENTS(list_keys); i++) {
		if (take_prefix(step, list_keys[i].key)) {
			take_list(step, list_keys[i].role, variables);
			return true;
		}
	}
	return false;
}

static int compare_roles(const void *a, const void *b)
{
	const struct kheap_variable *first = a, *second = b;

	return (int)first->role - (int)second->role;
}

static void refuse_declaration(struct step *step, struct program *program,
			       const struct kheap_procedure *declared, int err)
{
	g_autofree char *what = g_strdup_printf("the record of %s", declared->name);

	if (err == -EEXIST)
		step_refuse(step, EEXIST, "%s declares one name twice", declared->name);
	else if (err == -E2BIG)
		step_refuse(step, E2BIG, "the limits are %d procedures, with %d variables each",
			    KHEAP_PROCEDURES_MAX, KHEAP_VARIABLES_MAX);
	else if (err == -EPERM)
		step_refuse(step, EPERM,
			    "static storage is sealed, so %s can have no record: declare it before the first call",
			    declared->name);
	else
		refuse_no_room(step, program, what, err);
}

static void declare(struct step *step, struct program *program, struct procedure *parent,
		    const char *name, GArray *list)
{
	struct kheap_variable *variables = (void *)list->data;
	struct kheap_procedure declared = { .count = list->len, .parent = parent->number };
	int err;

	g_strlcpy(declared.name, name, sizeof(declared.name));
	err = kheap_declare(step->script->heap, &declared, variables);
	if (err) {
		refuse_declaration(step, program, &declared, err);
		return;
	}
	program_add_procedure(program, parent, &declared, variables);
	row_u64(step->row, "size", declared.size);
	step_say(step,
		 program_is_on(program, "static") ? "one record of %llu bytes, for good" :
						    "%llu bytes for each call",
		 declared.size);
}

static void run_proc(struct step *step)
{
	g_autoptr(GArray) variables = g_array_new(false, false, sizeof(struct kheap_variable));
	const char *name = take_name(step, "NAME"), *parent_name = NULL;
	struct procedure *parent;
	struct program *program;

	while (step_has_words(step)) {
		if (take_prefix(step, "in="))
			parent_name = take_name(step, "PARENT");
		else if (!take_any_list(step, variables))
			break;
	}
	program = program_ready(step);
	if (!program)
		return;
	row_string(step->row, "name", name);
	/* The sort is stable. */
	g_array_sort(variables, compare_roles);
	parent = parent_name ? program_procedure_named(program, parent_name) :
			       program->global_scope;
	if (!parent)
		step_refuse(step, ENOENT, "no procedure is named %s: declare it before %s",
			    parent_name, name);
	else if (g_hash_table_contains(parent->nested, name) ||
		 g_hash_table_contains(parent->variables, name))
		step_refuse(step, EEXIST, "%s is already declared in that scope", name);
	else
		declare(step, program, parent, name, variables);
}

static const struct step_type proc_step = {
	"proc", "NAME [in=PARENT] [params=a,b] [locals=x,y[N]] [temps=t]", "declare a procedure",
	run_proc
};

REGISTER_STEP(proc_step);

static struct activity *activity_named(const struct program *program, const char *name)
{
	for (size_t i = 0; i < program->activities->len; i++) {
		struct activity *activity = program->activities->pdata[i];

		if (name_equal(activity->name, name))
			return activity;
	}
	return NULL;
}

static void run_activity(struct step *step)
{
	const char *name = take_name(step, "NAME");
	struct program *program = program_ready(step);
	const struct activation *running;
	struct activity *activity;

	if (!program)
		return;
	row_string(step->row, "name", name);
	activity = activity_named(program, name);
	if (!activity && program->activities->len == KHEAP_ACTIVITIES_MAX) {
		step_refuse(step, E2BIG, "a heap has at most %d activities", KHEAP_ACTIVITIES_MAX);
		return;
	}
	program->activity = activity ?: program_add_activity(program, name);
	running = program->activity->running;
	row_u64(step->row, "depth", running->depth);
	if (running->depth)
		step_say(step, "resumes %s",
			 activation_label(program, running->procedure->name, running->serial));
	else
		step_say(step, "its control stack is empty");
}

static const struct step_type activity_step = {
	"activity", "NAME", "switch to another control stack; the first is " FIRST_ACTIVITY,
	run_activity
};

REGISTER_STEP(activity_step);
