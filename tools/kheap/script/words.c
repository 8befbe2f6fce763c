// SPDX-License-Identifier: GPL-2.0
/* Takes a step's operands from its line. */
#include <string.h>

#include "size.h"
#include "step.h"

#define SPACE		" \t\f\r\n"
#define NO_BREAK_SPACE	"\xc2\xa0"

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

/* Lines are copied from a session, or from Silberschatz's book. */
static const char *skip_prompt(const char *line)
{
	static const char *const prompts[] = { PROMPT, "allocator>" };

	line += strspn(line, SPACE);
	for (size_t i = 0; i < G_N_ELEMENTS(prompts); i++)
		if (!g_ascii_strncasecmp(line, prompts[i], strlen(prompts[i])))
			return line + strlen(prompts[i]);
	return line;
}

char *script_clean_line(const char *line)
{
	GString *clean = g_string_new(NULL);
	bool starts_word = true;

	for (const char *at = skip_prompt(line), *end; *at; at = end) {
		if (starts_word && *at == '#')
			break;
		if (!strncmp(at, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE))) {
			end = at + strlen(NO_BREAK_SPACE);
			g_string_append_c(clean, ' ');
		} else {
			end = 1 + (starts_word && *at == '"' ? closing_quote(at) ?: at : at);
			g_string_append_len(clean, at, end - at);
		}
		starts_word = strchr(SPACE, clean->str[clean->len - 1]);
	}
	return g_strstrip(g_string_free(clean, false));
}

bool step_has_words(const struct step *step)
{
	return *step->rest && !step->malformed;
}

void step_misformed(struct step *step, const char *format, ...)
{
	const struct step_type *type = step->type;
	g_autofree char *problem = NULL;
	va_list args;

	va_start(args, format);
	problem = g_strdup_vprintf(format, args);
	va_end(args);
	step_malformed(step, "%s; the form is: %s%s%s%s", problem, step->prefix ?: "", type->name,
		       *type->operands ? " " : "", type->operands);
}

const char *take_rest(struct step *step, const char *what)
{
	const char *rest = step->rest;

	if (!*rest)
		step_misformed(step, "%s is missing", what);
	step->rest += strlen(rest);
	return rest;
}

const char *take_word(struct step *step, const char *what)
{
	char *word = step->rest, *end = word + strcspn(word, SPACE);

	if (!*word)
		return take_rest(step, what);
	step->rest = end + strspn(end, SPACE);
	/* Textbooks write "holes 100, 500" and "call P, n". */
	if (end - word > 1 && end[-1] == ',')
		end--;
	*end = '\0';
	return word;
}

uint64_t step_parse(struct step *step, const char *what, const char *text, value_parser parse)
{
	uint64_t value;
	const char *problem = parse(text, &value);

	if (problem)
		step_misformed(step, "%s '%.80s' %s", what, text, problem);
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
	char *key = step->rest, *equals;

	take_word(step, "KEY=VALUE");
	equals = strchr(key, '=');
	*value = equals ? equals + 1 : "";
	if (equals)
		*equals = '\0';
	else
		step_misformed(step, "unexpected '%.80s'", key);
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
	const char *start = take_rest(step, "TEXT"), *end = start + strlen(start);
	GString *text = g_string_new(NULL);

	if (*start == '"' && closing_quote(start) == end - 1)
		append_unescaped(text, start + 1, end - 1);
	else
		g_string_assign(text, start);
	return text;
}
