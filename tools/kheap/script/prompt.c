// SPDX-License-Identifier: GPL-2.0
/* Steps typed at a terminal, with libedit's editing, history and completion. */
#include <editline/readline.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "heap/device.h"
#include "step.h"

#define HISTORY_MAX 1000

/* libedit calls this with @again 0, then 1 until it returns NULL. */
static char *complete_step(const char *prefix, int again)
{
	static size_t next;

	if (!again)
		next = 0;
	while (next < registry_count(kheap_steps)) {
		const char *name = registry_entry(kheap_steps, next++)->name;

		if (g_str_has_prefix(name, prefix))
			return strdup(name);
	}
	return NULL;
}

static void read_steps(struct script *script, const char *history)
{
	bool more = true;
	char *text;

	for (unsigned long line = 1; more && (text = readline(PROMPT " ")); line++) {
		/* Saved at once, since Ctrl-C ends the program. */
		if (*text) {
			add_history(text);
			write_history(history);
		}
		more = script_run_line(script, line, text);
		fflush(stdout);
		free(text);
	}
	if (more)
		fputc('\n', rl_outstream);
}

int script_run_prompt(const struct script_options *options)
{
	g_autofree char *history = g_build_filename(g_get_user_state_dir(), "kheap_history", NULL);
	struct script_options typed = *options;
	struct script *script;

	/* A missing module is better reported before the first step is typed. */
	if (!options->check_only)
		device_policies();
	typed.interactive = true;
	script = script_new("the prompt", &typed);

	rl_readline_name = "kheap";
	rl_outstream = isatty(STDOUT_FILENO) ? stdout : stderr;
	rl_completion_entry_function = complete_step;
	using_history();
	stifle_history(HISTORY_MAX);
	g_mkdir_with_parents(g_get_user_state_dir(), 0700);
	read_history(history);

	fputs("Type 'help' for the steps, and 'quit' or Ctrl-D to leave.\n", rl_outstream);
	read_steps(script, history);
	return script_finish(script);
}
