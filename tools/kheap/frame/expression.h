/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A VALUE is the right-hand side of a three-address statement:
 *
 *	value   = operand [ ("+" | "-" | "*" | "/" | "%") operand ]
 *	operand = NUMBER | "&" BLOCK | NAME [ "[" (NUMBER | NAME) "]" ]
 *
 * A NAME is a variable or a procedure; failing that, "result" or "null".
 */
#ifndef KHEAP_EXPRESSION_H
#define KHEAP_EXPRESSION_H

#include "program.h"

/* A name or, if @name is empty, a number. */
struct atom {
	char name[KHEAP_NAME_MAX];
	int64_t number;
};

struct operand {
	struct atom atom;
	struct atom index;
	bool indexed;
	/* NULL, or a block's name, in the step's words. */
	const char *block;
};

struct expression {
	struct operand left;
	/* 0 if there is only the left. */
	char operator;
	struct operand right;
};

/* parse.c: each reports its own mistakes */

/* Takes the name of a procedure or an activity. */
const char *take_name(struct step *step, const char *what);
struct operand take_variable(struct step *step);
/* Takes "=" or ":=", if one comes next. */
void take_assignment_sign(struct step *step);
struct expression take_expression(struct step *step);

/* evaluate.c: on false, the step has been refused */

bool evaluate(struct step *step, struct program *program, const struct expression *expression,
	      struct kheap_value *value);
bool evaluate_number(struct step *step, struct program *program,
		     const struct expression *expression, int64_t *number);
bool evaluate_operand(struct step *step, struct program *program, const struct operand *operand,
		      struct kheap_value *value);
/* Loads or stores @access's value with @call, and fills in the rest of it. */
bool access_variable(struct step *step, struct program *program, const struct operand *variable,
		     int (*call)(int, struct kheap_access *), struct kheap_access *access);
/* Does the name stand for a variable, under the scope rule in force? */
bool is_variable(struct program *program, const char *name);
void refuse_unknown(struct step *step, struct program *program, const char *name, const char *kind);

#endif
