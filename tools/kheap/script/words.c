// SPDX-License-Identifier: GPL-2.0
/* Takes a step's operands from its line. */
#include <string.h>

#include "common/size.h"
#include "step.h"

#define SPACE		" \t\f\r\n"
/* Pages write "holes 100, 500", "Request A: 70K;" and "Release B." */
#define PUNCTUATION	",;:."
#define BULLET		"\xe2\x80\xa2"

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

/* The length of a list's marker, such as "1.", "b)" or "(3)", if a step follows it. */
static size_t marker_length(const char *line)
{
	const char *at = line + (*line == '(');
	size_t label = strspn(at, G_CSET_DIGITS) ?: g_ascii_isalpha(*at);

	if (g_str_has_prefix(line, BULLET))
		return strlen(BULLET);
	at += label;
	return label && (*at == '.' || *at == ')') && g_ascii_isspace(at[1]) ? at + 1 - line : 0;
}

/* Typesetters put no-break and thin spaces between a number and its unit. */
static bool is_typeset_space(const char *at)
{
	return *at & 0x80 && g_unichar_isspace(g_utf8_get_char_validated(at, -1));
}

char *script_clean_line(const char *line)
{
	GString *clean = g_string_new(NULL);
	bool starts_word = true;

	for (const char *at = skip_prompt(line), *end; *at; at = end) {
		if (starts_word && *at == '#')
			break;
		if (is_typeset_space(at)) {
			end = g_utf8_next_char(at);
			g_string_append_c(clean, ' ');
		} else {
			end = 1 + (starts_word && *at == '"' ? closing_quote(at) ?: at : at);
			g_string_append_len(clean, at, end - at);
		}
		starts_word = strchr(SPACE, clean->str[clean->len - 1]);
	}
	g_string_erase(clean, 0, marker_length(g_strstrip(clean->str)));
	return g_strchug(g_string_free(clean, false));
}

bool step_has_words(const struct step *step)
{
	return *step->rest && !step->malformed;
}

void step_bad_usage(struct step *step, const char *format, ...)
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
		step_bad_usage(step, "%s is missing", what);
	step->rest += strlen(rest);
	return rest;
}

static char *after_spaces(char *at)
{
	return at + strspn(at, SPACE);
}

/* The length of the text from @start to @end, less a punctuation mark that closes it. */
static size_t unpunctuated(const char *start, const char *end)
{
	return end - start - (end - start > 1 && strchr(PUNCTUATION, end[-1]));
}

static char *take_until(struct step *step, const char *what, char *end)
{
	char *start = step->rest;

	if (!*start)
		step_bad_usage(step, "%s is missing", what);
	step->rest = after_spaces(end);
	start[unpunctuated(start, end)] = '\0';
	return start;
}

const char *take_word(struct step *step, const char *what)
{
	return take_until(step, what, step->rest + strcspn(step->rest, SPACE));
}

/* A comma ends a value, as in "100K,500K", except between digits, where it may mark thousands. */
static char *end_of_value(char *start)
{
	char *end = start + strcspn(start, SPACE);

	for (char *at = start + 1; at < end; at++)
		if (*at == ',' && !(g_ascii_isdigit(at[-1]) && g_ascii_isdigit(at[1])))
			return at + 1;
	return end;
}

/* One value can take two words: "300 KB", or "best fit". */
static char *end_of_phrase(char *start)
{
	char *end = end_of_value(start), *next = after_spaces(end), *next_end = end_of_value(next);
	g_autofree char *second = NULL;

	if (!*next)
		return end;
	second = g_strndup(next, unpunctuated(next, next_end));
	if (g_ascii_isdigit(end[-1]) ? is_size_unit(second) : !g_ascii_strcasecmp(second, "fit"))
		return next_end;
	return end;
}

const char *take_phrase(struct step *step, const char *what)
{
	return g_strdelimit(take_until(step, what, end_of_phrase(step->rest)), SPACE, ' ');
}

void skip_sign(struct step *step)
{
	step->rest = after_spaces(step->rest + strspn(step->rest, ":="));
}

const char *take_label(struct step *step, const char *what)
{
	char *sign = step->rest + strcspn(step->rest, SPACE ":=");
	char *end = sign + strcspn(sign, SPACE);
	const char *label;

	/* In "a=b 10", the sign is a part of the name. */
	if (sign > step->rest && sign < end &&
	    (sign + 1 == end || !g_ascii_isdigit(*after_spaces(end))))
		*sign = ' ';
	label = take_word(step, what);
	skip_sign(step);
	return label;
}

uint64_t parse_operand(struct step *step, const char *what, const char *text, value_parser parse)
{
	uint64_t value;
	const char *problem = parse(text, &value);

	if (problem)
		step_bad_usage(step, "%s '%.80s' %s", what, text, problem);
	return problem ? 0 : value;
}

uint64_t take_value(struct step *step, const char *what, value_parser parse)
{
	return parse_operand(step, what, take_word(step, what), parse);
}

uint64_t take_size(struct step *step, const char *what)
{
	return parse_operand(step, what, take_phrase(step, what), parse_size);
}

bool take_keyword(struct step *step, const char *keyword)
{
	size_t length = strlen(keyword);

	if (unpunctuated(step->rest, step->rest + strcspn(step->rest, SPACE)) != length ||
	    g_ascii_strncasecmp(step->rest, keyword, length))
		return false;
	take_word(step, keyword);
	return true;
}

const char *take_option(struct step *step, const char **value)
{
	char *key = step->rest, *end = key + strcspn(key, SPACE "="), *equals = after_spaces(end);

	*value = "";
	if (*equals != '=') {
		step_unexpected(step);
		return "";
	}
	step->rest = after_spaces(equals + 1);
	*end = '\0';
	if (*step->rest)
		*value = take_phrase(step, "VALUE");
	return key;
}

const char *step_list_hint(const struct step *step)
{
	return strpbrk(step->text, ",;") ? " (a line holds one step)" : "";
}

void step_unexpected(struct step *step)
{
	step_bad_usage(step, "unexpected '%.80s'%s", take_word(step, ""), step_list_hint(step));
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
