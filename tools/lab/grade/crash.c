// SPDX-License-Identifier: GPL-2.0
/*
 * Finds why a guest crashed, from its log. A student's code can write to the log too, but
 * every cause loses marks, so a forged one gains nothing.
 */
#include <string.h>

#include "guest.h"

#define FRAMES_SHOWN 4
/* A frame that the kernel is unsure of has "? " in front. */
#define FRAME_PATTERN "(?<!\\? )(?<![\\w.])([A-Za-z_]\\w*)[\\w.]*\\+0x\\S+ \\[submission"

static const struct {
	const char *pattern;
	const char *verdict;
	const char *words;
} causes[] = {
	{ OUT_OF_INSTRUCTIONS, "endless-loop",
	  "It used up its instructions: is there an endless loop, or much printing?" },
	{ "BUG: (sleeping function|scheduling while atomic)", "sleeps",
	  "It slept, or might have, while the heap's lock was held." },
	{ "KASAN: [a-z-]*(use-after-free|double-free)[a-z-]*", "memory-error",
	  "It used or freed a record that it had already freed." },
	{ "KASAN: null-ptr-deref|BUG: kernel NULL pointer dereference", "oops",
	  "It followed a NULL pointer." },
	{ "KASAN: [a-z-]+", "memory-error", "It touched memory that is not its own." },
	{ "UBSAN: [a-z-]+", "undefined-behaviour", "It did what C leaves undefined." },
	{ "list_(add|del) corruption", "memory-error", "It corrupted a list." },
	{ "general protection fault|unable to handle page fault|stack guard page|Oops: [a-z ]*",
	  "oops", "The kernel oopsed." },
	{ "WARNING: ", "warning", "The kernel warned." },
	{ "Kernel panic[^\r\n]*", "panic", "The kernel panicked." },
};

/* The student's own functions on the stack, innermost first. */
static void name_frames(const char *report, struct result *result)
{
	g_autoptr(GRegex) frame = g_regex_new(FRAME_PATTERN, G_REGEX_RAW, 0, NULL);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	/* KASAN goes on to other stacks. */
	const char *end = strstr(report, "</TASK>");
	g_autoptr(GMatchInfo) match = NULL;

	g_regex_match_full(frame, report, end ? end - report : -1, 0, 0, &match, NULL);
	for (; g_match_info_matches(match) && names->len < FRAMES_SHOWN;
	     g_match_info_next(match, NULL)) {
		g_autofree char *name = g_match_info_fetch(match, 1);

		if (g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
			continue;
		g_string_append_printf(result->output, "  in %s()\n", name);
		g_ptr_array_add(names, g_steal_pointer(&name));
	}
}

void diagnose_crash(const char *console, struct result *result)
{
	for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
		g_autoptr(GRegex) regex = g_regex_new(causes[i].pattern, G_REGEX_RAW, 0, NULL);
		g_autoptr(GMatchInfo) match = NULL;
		g_autofree char *headline = NULL;

		if (!g_regex_match(regex, console, 0, &match))
			continue;
		headline = g_match_info_fetch(match, 0);
		result_fail(result, causes[i].verdict, "%s", causes[i].words);
		/* Where a loop is when the limit falls differs from run to run. */
		if (strcmp(headline, OUT_OF_INSTRUCTIONS)) {
			result_quote(result, headline);
			name_frames(strstr(console, headline), result);
		}
		return;
	}
	result_fail(result, "endless-loop",
		    "The guest stopped answering: is there an endless loop with interrupts off?");
}
