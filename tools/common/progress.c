// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "progress.h"
#include "text.h"

#define INTERVAL_US	(200 * G_TIME_SPAN_MILLISECOND)
#define ERASE_LINE	"\r\033[K"
/* A line that wrapped could not be erased. */
#define WRAP_OFF	"\033[?7l"
#define WRAP_ON		"\033[?7h"

static bool shown;

/* Nothing is due at the first call, so quick work shows no progress line. */
static bool is_due(void)
{
	static gint64 last;
	gint64 now = g_get_monotonic_time();

	if (!last)
		last = now;
	if (now - last < INTERVAL_US)
		return false;
	last = now;
	return isatty(STDERR_FILENO) && g_strcmp0(getenv("TERM"), "dumb");
}

void progress_show(double share, const char *format, ...)
{
	g_autofree char *text = NULL;
	g_autofree char *safe = NULL;
	char percent[16] = "";
	va_list args;

	if (!is_due())
		return;
	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	safe = printable(text);
	if (share >= 0)
		snprintf(percent, sizeof(percent), "%3.0f%% ", 100 * share);
	fprintf(stderr, ERASE_LINE WRAP_OFF "%s%s" WRAP_ON, percent, safe);
	shown = true;
}

void progress_clear(void)
{
	if (shown)
		fputs(ERASE_LINE, stderr);
	shown = false;
}
