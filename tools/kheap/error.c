// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "error.h"

char *printable(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *safe = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar letter = g_utf8_get_char(at);

		if (g_unichar_iscntrl(letter))
			g_string_append_printf(safe, "\\x%02x", letter);
		else
			g_string_append_unichar(safe, letter);
	}
	return g_string_free(safe, false);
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
