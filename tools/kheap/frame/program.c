// SPDX-License-Identifier: GPL-2.0
/* The symbol table, and the static scope rule. */
#include <string.h>

#include "program.h"

#define DATA_KEY "program"
#define STRING_CHUNK 4096

static struct procedure *new_procedure(struct program *program)
{
	struct procedure *procedure = g_new0(struct procedure, 1);

	procedure->variables = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	procedure->nested = g_hash_table_new(g_str_hash, g_str_equal);
	g_ptr_array_add(program->procedures, procedure);
	return procedure;
}

static void free_procedure(void *data)
{
	struct procedure *procedure = data;

	g_hash_table_unref(procedure->variables);
	g_hash_table_unref(procedure->nested);
	g_free(procedure);
}

static void add_spelling(struct program *program, char *name)
{
	void *known;

	if (!g_hash_table_lookup_extended(program->spellings, name, NULL, &known))
		g_hash_table_insert(program->spellings, name, name);
	else if (known && strcmp(known, name))
		g_hash_table_insert(program->spellings, name, NULL);
}

const char *program_spelling(const struct program *program, const char *name)
{
	return g_hash_table_lookup(program->spellings, name) ?: name;
}

void program_add_variable(struct program *program, struct procedure *procedure,
			  const struct kheap_variable *variable)
{
	struct kheap_variable *copy = g_memdup2(variable, sizeof(*variable));

	g_hash_table_insert(procedure->variables, copy->name, copy);
	g_hash_table_add(program->variable_names, copy->name);
	add_spelling(program, copy->name);
	procedure->params += variable->role == KHEAP_ROLE_PARAM;
}

struct procedure *program_add_procedure(struct program *program, struct procedure *parent,
					const struct kheap_procedure *declared,
					const struct kheap_variable *variables)
{
	struct procedure *procedure = new_procedure(program);

	g_strlcpy(procedure->name, declared->name, sizeof(procedure->name));
	procedure->parent = parent;
	procedure->number = declared->number;
	for (uint32_t i = 0; i < declared->count; i++)
		program_add_variable(program, procedure, &variables[i]);
	g_hash_table_insert(parent->nested, procedure->name, procedure);
	add_spelling(program, procedure->name);
	return procedure;
}

struct activity *program_add_activity(struct program *program, const char *name)
{
	struct activity *activity = g_new0(struct activity, 1);

	g_strlcpy(activity->name, name, sizeof(activity->name));
	activity->number = program->activities->len;
	activity->outside.procedure = program->global_scope;
	activity->running = &activity->outside;
	activity->history = g_ptr_array_new_with_free_func(g_free);
	activity->waiting = g_ptr_array_new();
	g_ptr_array_add(program->activities, activity);
	return activity;
}

static void free_activity(void *data)
{
	struct activity *activity = data;

	g_ptr_array_unref(activity->history);
	g_ptr_array_unref(activity->waiting);
	g_free(activity);
}

static void free_program(void *data)
{
	struct program *program = data;

	program->script->dynamic_scope &= program->scope_unused;
	g_ptr_array_unref(program->activities);
	g_ptr_array_unref(program->procedures);
	g_hash_table_unref(program->variable_names);
	g_hash_table_unref(program->spellings);
	g_hash_table_unref(program->pointees);
	g_string_chunk_free(program->strings);
	g_free(program);
}

static struct program *new_program(struct script *script)
{
	struct program *program = g_new0(struct program, 1);

	program->script = script;
	program->procedures = g_ptr_array_new_with_free_func(free_procedure);
	program->activities = g_ptr_array_new_with_free_func(free_activity);
	program->variable_names = g_hash_table_new(g_str_hash, g_str_equal);
	program->spellings = g_hash_table_new(name_hash, name_equal);
	program->pointees = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	program->strings = g_string_chunk_new(STRING_CHUNK);
	program->global_scope = new_procedure(program);
	program->activity = program_add_activity(program, FIRST_ACTIVITY);
	script->record_label = record_label;
	g_datalist_set_data_full(&script->data, DATA_KEY, program, free_program);
	return program;
}

struct program *program_find(struct script *script)
{
	return g_datalist_get_data(&script->data, DATA_KEY);
}

struct program *program_ready(struct step *step)
{
	struct program *program;

	if (!step_ready(step))
		return NULL;
	program = program_find(step->script) ?: new_program(step->script);
	program->scope_unused = false;
	return program;
}

struct procedure *program_running(const struct program *program)
{
	return program->procedures->pdata[program->activity->running->procedure->number];
}

struct procedure *program_procedure_named(const struct program *program, const char *name)
{
	name = program_spelling(program, name);
	for (size_t number = program->procedures->len - 1; number; number--) {
		struct procedure *procedure = program->procedures->pdata[number];

		if (!strcmp(procedure->name, name))
			return procedure;
	}
	return NULL;
}

/* The most closely nested rule: look in the running procedure, then in those around it. */
struct meaning program_resolve(const struct program *program, const char *name)
{
	struct meaning meaning = {};

	name = program_spelling(program, name);
	for (const struct procedure *scope = program_running(program); scope;
	     scope = scope->parent) {
		const struct kheap_variable *variable = g_hash_table_lookup(scope->variables, name);

		if (variable && (!meaning.hops || variable->role != KHEAP_ROLE_TEMPORARY))
			meaning.variable = variable;
		else
			meaning.procedure = g_hash_table_lookup(scope->nested, name);
		if (meaning.variable || meaning.procedure)
			break;
		meaning.hops++;
	}
	return meaning;
}

bool program_is_on(const struct program *program, const char *policy)
{
	return !strcmp(program->script->info.policy, policy);
}
