// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "error.h"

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
		if (!g_unichar_validate(letter) || g_unichar_iscntrl(letter)) {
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

static G_GNUC_PRINTF(1, 0) void print_message(const char *format, va_list args)
{
	g_autofree char *message = g_strdup_vprintf(format, args);
	g_autofree char *safe = printable(message);

	/* Keeps the order of the two streams when they go to one place. */
	fflush(stdout);
	fprintf(stderr, "kheap: %s\n", safe);
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_message(format, args);
	va_end(args);
}

void fail(int status, const char *remedy, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_message(format, args);
	va_end(args);
	if (remedy)
		fprintf(stderr, "%s\n", remedy);
	exit(status);
}

int must(int result, const char *action)
{
	if (result == -ENOTTY)
		fail(EXIT_NO_MODULE, "Build the module and the tool from the same sources.",
		     "cannot %s: the module does not know the request", action);
	if (result < 0)
		fail(EXIT_FAILURE, NULL, "cannot %s: %s", action,
		     result == -ENODEV ? "the heap has been destroyed" : strerror(-result));
	return result;
}
