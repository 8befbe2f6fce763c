// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "error.h"
#include "progress.h"
#include "text.h"

static G_GNUC_PRINTF(1, 0) void print_message(const char *format, va_list args)
{
	g_autofree char *message = g_strdup_vprintf(format, args);
	g_autofree char *safe = printable(message);

	progress_clear();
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

const char *errno_name(int error)
{
	return strerrorname_np(error) ?: "EUNKNOWN";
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
