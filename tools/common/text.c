// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <string.h>

#include "text.h"

void append_printable(GString *safe, const char *bytes, size_t length)
{
	const char *end = bytes + length;

	while (bytes < end) {
		gunichar letter;

		if (g_ascii_isprint(*bytes)) {
			g_string_append_c(safe, *bytes++);
			continue;
		}
		letter = g_utf8_get_char_validated(bytes, end - bytes);
		if (!g_unichar_validate(letter) || !g_unichar_isgraph(letter)) {
			g_string_append_printf(safe, "\\x%02x", (unsigned char)*bytes++);
			continue;
		}
		g_string_append_unichar(safe, letter);
		bytes = g_utf8_next_char(bytes);
	}
}

char *printable_bytes(const char *bytes, size_t length)
{
	GString *safe = g_string_sized_new(length);

	append_printable(safe, bytes, length);
	return g_string_free(safe, false);
}

char *printable(const char *text)
{
	return printable_bytes(text, strlen(text));
}

size_t text_width(const char *text)
{
	size_t width = 0;

	for (; *text; text = g_utf8_next_char(text)) {
		gunichar letter = g_utf8_get_char(text);

		if (letter < 0x80)
			width++;
		else if (!g_unichar_iszerowidth(letter))
			width += 1 + g_unichar_iswide(letter);
	}
	return width;
}

const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
