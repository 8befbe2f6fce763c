/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The compiler's side of activation records: the symbol table of a script's
 * procedures, and the history of its calls. The records are the module's.
 */
#ifndef KHEAP_PROGRAM_H
#define KHEAP_PROGRAM_H

#include <inttypes.h>
#include <libkheap_frame.h>

#include "script/step.h"

#define FIRST_ACTIVITY "main"

struct procedure {
	char name[KHEAP_NAME_MAX];
	struct procedure *parent;
	uint32_t number;
	uint32_t params;
	/* By name: a struct kheap_variable, and a struct procedure nested in this one. */
	GHashTable *variables;
	GHashTable *nested;
};

/* A call, in progress or over. */
struct activation {
	const struct procedure *procedure;
	struct activation *caller;
	struct activation *last_callee;
	bool has_later_sibling;
	bool ended;
	uint32_t depth;
	uint64_t serial;
	/* How many of the activity's waiting parameters are its callers'. */
	size_t waiting_base;
	/* In words. The result is NULL if it gave none. */
	const char *arguments;
	const char *result;
};

struct activity {
	char name[KHEAP_NAME_MAX];
	uint32_t number;
	/* Stands for whoever made the outermost calls, so @running is never NULL. */
	struct activation outside;
	struct activation *running;
	/* Every activation, in the order of the calls. */
	GPtrArray *history;
	/*
	 * The parameters that are waiting for a call, as text. @fresh of them have come since
	 * a call was last tried.
	 */
	GPtrArray *waiting;
	size_t fresh;
};

struct program {
	struct script *script;
	/* A procedure with no name or variables, in which the outermost ones are nested. */
	struct procedure *global_scope;
	/* Indexed by the procedure's number. The global scope is number 0. */
	GPtrArray *procedures;
	/* The name of every variable, whatever its scope. */
	GHashTable *variable_names;
	/* For each name in any scope, its one spelling; or NULL if it has several. */
	GHashTable *spellings;
	GPtrArray *activities;
	struct activity *activity;
	/* The names of the blocks that values have pointed to, by handle. */
	GHashTable *pointees;
	GStringChunk *strings;
	/* The links that the last `get` or `set` followed. */
	uint32_t hops;
	/* No step has run since the last `scope`, so its rule carries over to the next heap. */
	bool scope_unused;
};

/* What a name means where it is used. At most one of the first two is set. */
struct meaning {
	const struct kheap_variable *variable;
	const struct procedure *procedure;
	/* The access links from the running record to that of the scope that declares it. */
	uint32_t hops;
};

/* Such as "SP 40 -> 96, top 112". Returned by value, like a struct size_text. */
struct motion_text {
	char text[sizeof("SP  -> , top  -> ") + 4 * sizeof("18446744073709551615")];
};

/* program.c */

/* NULL if the script has had no use for one on this heap. */
struct program *program_find(struct script *script);
/* step_ready(), and then the script's program. NULL if the step is not to run. */
struct program *program_ready(struct step *step);
struct procedure *program_add_procedure(struct program *program, struct procedure *parent,
					const struct kheap_procedure *declared,
					const struct kheap_variable *variables);
void program_add_variable(struct program *program, struct procedure *procedure,
			  const struct kheap_variable *variable);
struct activity *program_add_activity(struct program *program, const char *name);
struct procedure *program_running(const struct program *program);
/* As for blocks: while a name has only one spelling, any letter case finds it. */
const char *program_spelling(const struct program *program, const char *name);
/* The one that was declared last, in any scope; or NULL. */
struct procedure *program_procedure_named(const struct program *program, const char *name);
struct meaning program_resolve(const struct program *program, const char *name);
bool program_is_on(const struct program *program, const char *policy);

/* describe.c: text that is returned lasts as long as the program */

const char *value_text(struct program *program, const struct kheap_value *value);
/* Such as "fact#2", for the heap's second call; NULL if @handle is no record. */
const char *record_label(struct script *script, uint64_t handle);
const char *activation_label(struct program *program, const char *name, uint64_t serial);
struct motion_text motion_text(struct kheap_registers from, struct kheap_registers to);
void row_registers(struct json_object *row, struct kheap_registers registers);
void row_value(struct json_object *row, struct program *program, const struct kheap_value *value);
/* For the errors that any call on records can give. */
void refuse_frame_error(struct step *step, int err);
/* The same, for a call that needed room for @what. */
void refuse_no_room(struct step *step, struct program *program, const char *what, int err);
/* For the running record, which cannot end or grow since it is not on top of its stack. */
void refuse_not_on_top(struct step *step, struct program *program, const char *action);

#endif
