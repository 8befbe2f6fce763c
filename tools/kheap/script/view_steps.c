// SPDX-License-Identifier: GPL-2.0
/* `map`, `stats`, `check`, `help` and `quit`, which change no heap. */
#include <stdio.h>
#include <string.h>

#include "heap/stats.h"
#include "map/map.h"
#include "step.h"

#define SUMMARY_COLUMN 22

static void run_map(struct step *step)
{
	struct script *script = step->script;
	bool all = take_keyword(step, "all");
	struct map map;

	if (!step_ready(step) || script->options.output == SCRIPT_SILENT)
		return;
	map = map_read(script->heap, script_block_names(script));
	row_map(step->row, &map);
	if (!map_is_refused(&map, script->heap, &step->refusal) && step_show(step))
		map_print(&map, all);
	map_release(&map);
}

static const struct step_type map_step = { "map", "[all]", "draw the heap", run_map };

REGISTER_STEP(map_step);

static void run_stats(struct step *step)
{
	struct kheap_stats stats;

	if (!step_ready(step))
		return;
	stats = stats_of(step->script->heap);
	row_stats(step->row, &stats);
	if (step_show(step))
		stats_print(&stats);
}

static const struct step_type stats_step = { "stats", "", "show the statistics", run_stats };

REGISTER_STEP(stats_step);

static void run_check(struct step *step)
{
	char why[KHEAP_WHY_MAX];
	int err;

	if (!step_ready(step))
		return;
	err = kheap_check(step->script->heap, why);
	if (err)
		step_refuse(step, -err, "%s", why[0] ? why : strerror(-err));
	else
		step_say(step, "the invariants hold");
}

static const struct step_type check_step = { "check", "", "test the heap's invariants", run_check };

REGISTER_STEP(check_step);

/* Frees @types. The longest forms would make a table too wide for a terminal. */
static void print_forms(const char *prefix, const struct step_type **types)
{
	for (const struct step_type **type = types; *type; type++) {
		int width = printf("%s%s %s", prefix, (*type)->name, (*type)->operands);

		if (width > SUMMARY_COLUMN - 2) {
			putchar('\n');
			width = 0;
		}
		printf("%*s%s\n", SUMMARY_COLUMN - width, "", (*type)->summary);
	}
	g_free(types);
}

static void run_help(struct step *step)
{
	if (!step_parsed(step) || !step_show(step))
		return;
	print_forms("", registry_sorted(kheap_steps));
	print_forms("expect ", registry_sorted(kheap_expectations));
}

static const struct step_type help_step = { "help", "", "list the steps", run_help };

REGISTER_STEP(help_step);

static void run_quit(struct step *step)
{
	step->op = "quit";
	step_parsed(step);
	step->script->ended = !step->malformed;
}

static const struct step_type quit_step = { "quit", "", "end the script", run_quit };

REGISTER_STEP(quit_step);

static const struct step_type exit_step = { "exit", "", "quit", run_quit };

REGISTER_STEP(exit_step);

static const struct step_type x_step = { "x", "", "Silberschatz's quit", run_quit };

REGISTER_STEP(x_step);
