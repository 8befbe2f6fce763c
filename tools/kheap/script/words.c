// SPDX-License-Identifier: GPL-2.0
/* Takes a step's operands from its line. */
#include <string.h>

#include "size.h"
#include "step.h"

#define SPACE " \t\v\f\r\n"

/* The quote that closes the one at @quote, or NULL. */
static const char *closing_quote(const char *quote)
{
	for (const char *at = quote + 1; *at; at++) {
		if (*at == '"')
			return at;
		if (*at == '\\' && at[1])
			at++;
	}
	return NULL;
}

size_t length_before_comment(const char *line)
{
	const char *end = line;

	for (const char *word = line + strspn(line, SPACE); *word && *word != '#';
	     word = end + strspn(end, SPACE)) {
		if (*word == '"')
			word = closing_quote(word) ?: word;
		end = word + strcspn(word, SPACE);
	}
	return end - line;
}

bool step_has_words(const struct step *step)
{
	return *step->rest && !step->malformed;
}

static void report_missing(struct step *step, const char *what)
{
	step_malformed(step, "%s is missing; the form is: %s %s", what, step->type->name,
		       step->type->operands);
}

const char *take_word(struct step *step, const char *what)
{
	char *word = step->rest, *end = word + strcspn(word, SPACE);

	if (!*word)
		report_missing(step, what);
	step->rest = end + strspn(end, SPACE);
	*end = '\0';
	return word;
}

uint64_t step_parse(struct step *step, const char *what, const char *text, value_parser parse)
{
	uint64_t value;
	const char *problem = parse(text, &value);

	if (problem)
		step_malformed(step, "%s '%.80s' %s", what, text, problem);
	return problem ? 0 : value;
}

uint64_t take_value(struct step *step, const char *what, value_parser parse)
{
	return step_parse(step, what, take_word(step, what), parse);
}

uint64_t take_size(struct step *step, const char *what)
{
	return take_value(step, what, parse_size);
}

bool take_keyword(struct step *step, const char *keyword)
{
	size_t length = strlen(keyword);

	if (strcspn(step->rest, SPACE) != length ||
	    g_ascii_strncasecmp(step->rest, keyword, length))
		return false;
	take_word(step, keyword);
	return true;
}

const char *take_option(struct step *step, const char **value)
{
	char *key = step->rest;
	char *equals = strchr(take_word(step, "KEY=VALUE"), '=');

	*value = equals ? equals + 1 : "";
	if (equals)
		*equals = '\0';
	else
		step_malformed(step, "unexpected '%.80s'; the form is: %s %s", key,
			       step->type->name,
			       step->type->operands);
	return key;
}

/* g_strcompress() would lose what follows a NUL, and does not know \x. */
static void append_unescaped(GString *text, const char *at, const char *end)
{
	static const char letters[] = "nrt0", bytes[] = "\n\r\t";

	for (; at < end; at++) {
		char byte = *at;

		if (byte == '\\') {
			const char *letter = strchr(letters, *++at);

			byte = letter ? bytes[letter - letters] : *at;
			if (*at == 'x' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2])) {
				byte = g_ascii_xdigit_value(at[1]) << 4 |
				       g_ascii_xdigit_value(at[2]);
				at += 2;
			}
		}
		g_string_append_c(text, byte);
	}
}

GString *take_text(struct step *step)
{
	char *start = step->rest, *end = start + strlen(start);
	GString *text = g_string_new(NULL);

	if (start == end)
		report_missing(step, "TEXT");
	else if (*start == '"' && closing_quote(start) == end - 1)
		append_unescaped(text, start + 1, end - 1);
	else
		g_string_assign(text, start);
	step->rest = end;
	return text;
}
