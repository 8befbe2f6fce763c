// SPDX-License-Identifier: GPL-2.0
/* The syntax of names and values. Spaces between the parts of a value are optional. */
#include <string.h>

#include "common/size.h"
#include "expression.h"

#define WORD_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

static void skip(struct step *step, size_t length)
{
	step->rest += length;
	while (g_ascii_isspace(*step->rest))
		step->rest++;
}

static bool take_character(struct step *step, char character)
{
	if (*step->rest != character)
		return false;
	skip(step, 1);
	return true;
}

const char *take_name(struct step *step, const char *what)
{
	const char *name = take_word(step, what);
	size_t length = strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-");

	if (name[length] || length >= KHEAP_NAME_MAX || !(g_ascii_isalpha(*name) || *name == '_'))
		step_malformed(step,
			       "%s '%.80s' is not a letter and then up to %d letters, digits, '_' or '-'",
			       what, name, KHEAP_NAME_MAX - 2);
	return name;
}

static int64_t parse_signed(struct step *step, const char *digits, bool negative)
{
	uint64_t magnitude = parse_operand(step, "the number", digits, parse_size);

	if (magnitude > (uint64_t)INT64_MAX + negative)
		step_malformed(step, "the number '%.80s' does not fit in 64 signed bits", digits);
	return negative ? -magnitude : magnitude;
}

static struct atom take_atom(struct step *step, const char *what)
{
	bool negative = take_character(step, '-');
	bool is_signed = negative || take_character(step, '+');
	size_t length = strspn(step->rest, WORD_CHARACTERS);
	g_autofree char *word = g_strndup(step->rest, length);
	struct atom atom = {};

	if (!*step->rest)
		take_word(step, what);
	else if (g_ascii_isdigit(*word))
		atom.number = parse_signed(step, word, negative);
	else if (!length || is_signed)
		step_malformed(step, "expected a number or a name at '%.80s'",
			       step->rest - is_signed);
	else if (g_strlcpy(atom.name, word, sizeof(atom.name)) >= sizeof(atom.name))
		step_malformed(step, "the name '%.80s' has more than %d characters", word,
			       KHEAP_NAME_MAX - 1);
	skip(step, length);
	return atom;
}

static struct operand take_operand(struct step *step, const char *what)
{
	struct operand operand = {};

	if (take_character(step, '&')) {
		operand.block = take_word(step, "BLOCK");
		return operand;
	}
	operand.atom = take_atom(step, what);
	operand.indexed = operand.atom.name[0] && take_character(step, '[');
	if (operand.indexed) {
		operand.index = take_atom(step, "the index");
		if (!take_character(step, ']'))
			step_malformed(step, "an index is one number or name, and then ']'");
	}
	return operand;
}

struct operand take_variable(struct step *step)
{
	struct operand variable = take_operand(step, "VAR");

	if (!variable.atom.name[0])
		step_bad_usage(step, "VAR must be a name");
	return variable;
}

void take_assignment_sign(struct step *step)
{
	skip(step, g_str_has_prefix(step->rest, ":=") ? 2 : *step->rest == '=');
}

struct expression take_expression(struct step *step)
{
	struct expression expression = { .left = take_operand(step, "VALUE") };

	if (step_has_words(step) && strchr("+-*/%", *step->rest)) {
		expression.operator = *step->rest;
		skip(step, 1);
		expression.right = take_operand(step, "the second operand");
	}
	/* A statement or a sentence may be closed, as in "return n;". */
	if (*step->rest && !step->rest[1] && strchr(";.,", *step->rest))
		skip(step, 1);
	return expression;
}
