// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <string.h>

#include "markup.h"

#define REPLACEMENT_CHARACTER 0xfffd

/* Escaping leaves characters that XML forbids, and one of them makes a whole SVG unreadable. */
static bool is_allowed(gunichar letter)
{
	return (letter >= ' ' || letter == '\n' || letter == '\t') && (letter & ~1) != 0xfffe;
}

void put(GString *out, const char *format, ...)
{
	g_autofree char *escaped = NULL;
	g_autofree char *valid = NULL;
	va_list args;

	va_start(args, format);
	escaped = g_markup_vprintf_escaped(format, args);
	va_end(args);
	valid = g_utf8_make_valid(escaped, -1);
	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar letter = g_utf8_get_char(at);

		/* GLib writes only control characters as hexadecimal references. */
		if (g_str_has_prefix(at, "&#x")) {
			letter = REPLACEMENT_CHARACTER;
			at = strchr(at, ';');
		}
		g_string_append_unichar(out, is_allowed(letter) ? letter : REPLACEMENT_CHARACTER);
	}
}
