// SPDX-License-Identifier: GPL-2.0
/* Turns names into hops and offsets, and has the module fetch what they stand for. */
#include <errno.h>
#include <string.h>

#include "expression.h"

/* No variable has this offset, so it tells the module to look the name up. */
#define NO_OFFSET 0

static struct kheap_access compile(const struct program *program, const char *name)
{
	struct kheap_access access = { .activity = program->activity->number, .offset = NO_OFFSET };
	struct meaning meaning = program_resolve(program, name);

	g_strlcpy(access.name, program_spelling(program, name), sizeof(access.name));
	if (program->script->dynamic_scope) {
		access.flags = KHEAP_ACCESS_DYNAMIC;
	} else if (meaning.variable) {
		access.hops = meaning.hops;
		access.offset = meaning.variable->offset;
	}
	return access;
}

bool is_variable(struct program *program, const char *name)
{
	struct meaning meaning = program_resolve(program, name);
	struct kheap_access access;
	int err;

	if (meaning.variable || meaning.procedure || !program->script->dynamic_scope)
		return meaning.variable;
	/* Spares each use of "result" a search of the whole control stack. */
	if (!g_hash_table_contains(program->variable_names, program_spelling(program, name)))
		return false;
	access = compile(program, name);
	err = kheap_load(program->script->heap, &access);
	return !err || err == -ESTALE;
}

void refuse_unknown(struct step *step, struct program *program, const char *name, const char *kind)
{
	const struct procedure *hidden = program_procedure_named(program, name);
	const char *running = program_running(program)->name;

	if (hidden && !program_resolve(program, name).procedure)
		step_refuse(step, EACCES, "%s is not in scope %s%s: it is nested in %s", name,
			    *running ? "in " : "outside all procedures", running,
			    hidden->parent->name);
	else if (!*running)
		step_refuse(step, ENOENT, "no %s is named %s, and no procedure is running", kind,
			    name);
	else
		step_refuse(step, ENOENT, "no %s is named %s in %s or in %s", kind, name, running,
			    program->script->dynamic_scope ? "its callers" :
							     "the scopes around it");
}

static void refuse_access(struct step *step, struct program *program,
			  const struct kheap_access *access, int err)
{
	struct meaning meaning = program_resolve(program, access->name);

	if (err == -ENOENT && meaning.procedure)
		step_refuse(step, EINVAL, "%s is a procedure, not a variable", access->name);
	else if (err == -ENOENT && meaning.variable && meaning.variable->role == KHEAP_ROLE_ARRAY)
		step_refuse(step, ENOENT, "this activation has not made its array %s yet",
			    access->name);
	else if (err == -ENOENT)
		refuse_unknown(step, program, access->name, "variable");
	else if (err == -ERANGE)
		step_refuse(step, ERANGE, "%s has no element %lld: its indexes are 0 to %llu",
			    access->name, (long long)access->index, access->length - 1);
	else if (err == -ESTALE)
		step_refuse(step, ESTALE, "%s is a dangling pointer: block %s was freed",
			    access->name, value_text(program, &access->value) + 1);
	else if (err == -EXDEV)
		step_refuse(step, EXDEV,
			    "%s would outlive the record that %s needs, which a stack cannot keep",
			    access->name, value_text(program, &access->value));
	else
		refuse_frame_error(step, err);
}

static bool need_number(struct step *step, struct program *program, const struct kheap_value *value)
{
	if (value->kind != KHEAP_VALUE_NUMBER)
		step_refuse(step, EINVAL, "%s is not a number", value_text(program, value));
	return value->kind == KHEAP_VALUE_NUMBER;
}

bool evaluate_number(struct step *step, struct program *program,
		     const struct expression *expression, int64_t *number)
{
	struct kheap_value value;

	if (!evaluate(step, program, expression, &value) || !need_number(step, program, &value))
		return false;
	*number = value.word;
	return true;
}

bool access_variable(struct step *step, struct program *program, const struct operand *variable,
		     int (*call)(int, struct kheap_access *), struct kheap_access *access)
{
	struct expression subscript = { .left.atom = variable->index };
	struct kheap_value value = access->value;
	int64_t index = 0;
	int err;

	if (variable->indexed && !evaluate_number(step, program, &subscript, &index))
		return false;
	*access = compile(program, variable->atom.name);
	access->index = index;
	access->value = value;
	err = call(step->script->heap, access);
	if (err)
		refuse_access(step, program, access, err);
	return !err;
}

static bool point_to(struct step *step, struct program *program, const char *name,
		     struct kheap_value *value)
{
	/* This step has no row, so that the block's name does not go into the real one. */
	struct step lookup = { .script = step->script };
	struct named_block *block = step_block(&lookup, name);
	int heap = step->script->heap;
	struct kheap_block place;

	step->refusal = lookup.refusal;
	if (!block || !step_check_handle(step, block, kheap_locate(heap, block->handle, &place)))
		return false;
	*value = (struct kheap_value){ .kind = KHEAP_VALUE_POINTER, .handle = block->handle };
	g_hash_table_insert(program->pointees, g_memdup2(&block->handle, sizeof(block->handle)),
			    g_string_chunk_insert_const(program->strings, block->name));
	return true;
}

static bool evaluate_other_name(struct step *step, struct program *program, const char *name,
				struct kheap_value *value)
{
	struct meaning meaning = program_resolve(program, name);
	struct kheap_activity state = { .activity = program->activity->number };
	struct kheap_closure closure = { .activity = state.activity, .hops = meaning.hops };
	int err = 0;

	if (meaning.procedure) {
		closure.value.procedure = meaning.procedure->number;
		err = kheap_closure(step->script->heap, &closure);
		*value = closure.value;
	} else if (name_equal(name, "result")) {
		err = kheap_activity(step->script->heap, &state);
		*value = state.result;
	} else if (!name_equal(name, "null")) {
		refuse_unknown(step, program, name, "variable");
	}
	if (err)
		refuse_frame_error(step, err);
	return !step->refusal.error;
}

bool evaluate_operand(struct step *step, struct program *program, const struct operand *operand,
		      struct kheap_value *value)
{
	struct kheap_access access = {};

	*value = (struct kheap_value){ .word = operand->atom.number };
	if (operand->block)
		return point_to(step, program, operand->block, value);
	if (!operand->atom.name[0])
		return true;
	if (!operand->indexed && !is_variable(program, operand->atom.name))
		return evaluate_other_name(step, program, operand->atom.name, value);
	if (!access_variable(step, program, operand, kheap_load, &access))
		return false;
	*value = access.value;
	return true;
}

/* Returns false if the answer does not fit. */
static bool calculate(char operator, __s64 left, __s64 right, __s64 *answer)
{
	switch (operator) {
	case '+':
		return !__builtin_add_overflow(left, right, answer);
	case '-':
		return !__builtin_sub_overflow(left, right, answer);
	case '*':
		return !__builtin_mul_overflow(left, right, answer);
	case '/':
		if (right == -1)
			return !__builtin_sub_overflow(0, left, answer);
		*answer = left / right;
		return true;
	default:
		*answer = right == -1 ? 0 : left % right;
		return true;
	}
}

bool evaluate(struct step *step, struct program *program, const struct expression *expression,
	      struct kheap_value *value)
{
	char operator = expression->operator;
	struct kheap_value left, right;

	if (!operator)
		return evaluate_operand(step, program, &expression->left, value);
	if (!evaluate_operand(step, program, &expression->left, &left) ||
	    !evaluate_operand(step, program, &expression->right, &right) ||
	    !need_number(step, program, &left) || !need_number(step, program, &right))
		return false;
	*value = (struct kheap_value){};
	if (!right.word && (operator == '/' || operator == '%'))
		step_refuse(step, EDOM, "division by zero");
	else if (!calculate(operator, left.word, right.word, &value->word))
		step_refuse(step, ERANGE, "%lld %c %lld does not fit in 64 signed bits", left.word,
			    operator, right.word);
	return !step->refusal.error;
}
