// SPDX-License-Identifier: GPL-2.0
/* Turns lines into steps, runs them, and reports each result. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/table.h"
#include "common/error.h"
#include "common/input.h"
#include "common/text.h"
#include "heap/block.h"
#include "ostep.h"
#include "step.h"

/* Where results start, after the echo of their step. */
#define RESULT_COLUMN 24

#define USUAL_STEPS \
	"the usual ones are 'heap POLICY', 'holes SIZE...', 'alloc NAME SIZE' and 'free NAME'"

static void complain_at(const struct script *script, unsigned long line, const char *message)
{
	if (script->options.interactive)
		complain("%s", message);
	else if (!script->options.tentative)
		complain("%s:%lu: %s", script->source, line, message);
}

void step_malformed(struct step *step, const char *format, ...)
{
	struct script *script = step->script;
	g_autofree char *message = NULL;
	va_list args;

	if (step->malformed)
		return;
	va_start(args, format);
	message = g_strdup_vprintf(format, args);
	va_end(args);
	step->malformed = true;
	script->malformed = true;
	complain_at(script, script->line, message);
}

void step_say(struct step *step, const char *format, ...)
{
	const struct script_options *options = &step->script->options;
	char *old = step->message;
	va_list args;

	if (options->output != SCRIPT_TEXT && !options->observe)
		return;
	va_start(args, format);
	step->message = g_strdup_vprintf(format, args);
	va_end(args);
	g_free(old);
}

void step_refuse(struct step *step, int error, const char *format, ...)
{
	va_list args;

	step->refusal.error = error;
	va_start(args, format);
	vsnprintf(step->refusal.why, sizeof(step->refusal.why), format, args);
	va_end(args);
}

bool step_parsed(struct step *step)
{
	struct script *script = step->script;

	if (step_has_words(step))
		step_unexpected(step);
	/* script_finish() gives the reason. */
	if (script->halt_line && !script->options.interactive) {
		step->malformed = true;
		script->malformed = true;
	}
	if (step->malformed || script->options.check_only)
		return false;
	if (script->options.output == SCRIPT_JSON)
		step->row = row_new();
	row_u64(step->row, "line", script->line);
	row_string(step->row, "op", step->op);
	/* Adding "ok" now keeps it near the front of the row. A refusal overwrites it. */
	row_bool(step->row, "ok", true);
	return true;
}

bool step_ready_for(struct step *step, const struct dialect *dialect)
{
	enum setup failed = step->script->failed_setup;

	if (step->script->options.interactive && failed > step->setup)
		step_malformed(step, "the last %s, so answers would be wrong",
			       failed == SETUP_HEAP ? "'heap' failed and has not been typed again" :
			       "'holes' failed and no 'holes' or 'heap' has followed");
	return step_parsed(step) && step_need_heap(step, dialect);
}

bool step_ready(struct step *step)
{
	return step_ready_for(step, NULL);
}

static const char *step_message(const struct step *step)
{
	return step->refusal.error ? step->refusal.why : step->message ?: "";
}

static void print_step_line(const struct step *step)
{
	g_autofree char *message = printable(step_message(step));
	bool echo = !step->script->options.interactive && *step->text;

	if (echo) {
		g_autofree char *spaced = g_strdelimit(g_strdup(step->text), "\t", ' ');
		g_autofree char *text = printable(spaced);
		int padding = RESULT_COLUMN - (int)text_width(text);

		printf("%s%*s", text, *message ? MAX(padding, 2) : 0, "");
	}
	if (step->refusal.error && !step->observes_only)
		printf("refused (%s): ", errno_name(step->refusal.error));
	if (echo || *message)
		puts(message);
}

bool step_show(struct step *step)
{
	if (step->script->options.output != SCRIPT_TEXT)
		return false;
	if (!step->shown)
		print_step_line(step);
	step->shown = true;
	return true;
}

static void notify_observer(const struct step *step)
{
	struct script *script = step->script;
	struct script_outcome outcome = {
		.line = script->line,
		.text = step->text,
		.op = step->op,
		.error = step->refusal.error,
		.message = step_message(step),
		.picks_fit = step->request.fit,
		.heap = script->heap,
	};

	script->options.observe(script, &outcome, script->options.context);
}

static void report(struct step *step)
{
	struct script *script = step->script;

	if (step->refusal.error) {
		row_change_bool(step->row, "ok", false);
		row_refusal(step->row, &step->refusal);
	}
	step_show(step);
	step_explain(step);
	row_print(g_steal_pointer(&step->row));
	if (!step->observes_only)
		script->last = step->refusal;
	if (script->options.observe && script->heap >= 0)
		notify_observer(step);
}

void script_allow_refusal(struct script *script)
{
	if (script->halt_line && script->failed_setup == SETUP_HOLES)
		script->failed_setup = SETUP_NONE;
	script->halt_line = 0;
}

/* Notes whether the steps after this one can still give right answers. */
static void note_consequences(struct step *step)
{
	struct script *script = step->script;
	bool must_succeed = step->must_succeed || step->setup;
	bool refused = step->refusal.error;

	if (step->refusal.error == ENXIO && script->outgrew_region)
		step_malformed(step,
			       "%s needs bytes, and the region cannot give you the heap's %llu: make the heap smaller, or load the module with a larger size=",
			       step->op, script->info.size);
	if (step->setup && (refused || step->malformed))
		script->failed_setup = MAX(script->failed_setup, step->setup);
	else if (step->setup)
		script->failed_setup = SETUP_NONE;
	if (step->malformed)
		return;
	script->last_setup = refused ? SETUP_NONE : step->setup;
	if (!step->observes_only)
		script->halt_line = refused && must_succeed ? script->line : 0;
}

void script_run_step(struct script *script, const struct step_type *type, const char *text,
		     const char *operands)
{
	g_autofree char *words = g_strchug(g_strdup(operands));
	struct step step = {
		.script = script,
		.type = type,
		.op = type->name,
		.text = text,
		.rest = words,
	};

	type->run(&step);
	note_consequences(&step);
	if (!step.malformed && !script->options.check_only)
		report(&step);
	row_free(step.row);
	g_free(step.message);
	script_report_grants(script, type);
}

static const struct step_type *step_type_named(const char *name)
{
	for (size_t i = 0; i < registry_count(kheap_steps); i++) {
		const struct step_type *type = registry_entry(kheap_steps, i);

		if (g_ascii_tolower(*name) == *type->name && !g_ascii_strcasecmp(type->name, name))
			return type;
	}
	return NULL;
}

static const char *guess_intent(const struct script *script, const char *word)
{
	uint64_t fit;

	if (!g_ascii_strcasecmp(word, "kheap"))
		return "commands go to the shell, and steps look like 'alloc A 100'";
	if (strchr("/;", *word))
		return "a comment begins with #";
	if (strlen(word) > 1 && !parse_fit(word, &fit))
		return "a policy is chosen as in 'heap best fit', before the holes";
	if (script->options.interactive)
		return USUAL_STEPS ", and 'help' lists them all";
	if (script->heap < 0 && (strchr("0123456789=@", *word) || !strcmp(word, "a")))
		return "if this is a trace, give it to 'kheap compare'";
	return USUAL_STEPS ", and 'echo help | kheap run' lists them all";
}

static void run_named_step(struct script *script, const char *text)
{
	g_autofree char *words = g_strdup(text);
	struct step naming = { .script = script, .rest = words };
	const char *name = take_word(&naming, "");
	const struct step_type *type = step_type_named(name);

	/* C and X are steps with no operands, so "C = 100K" must be about a block called C. */
	if (!(type && *type->operands) && script_run_equation(script, text))
		return;
	if (type)
		script_run_step(script, type, text, naming.rest);
	else
		step_malformed(&naming, "there is no step '%.80s'; %s", name,
			       guess_intent(script, name));
}

bool script_run_line(struct script *script, unsigned long line, const char *text)
{
	g_autofree char *step = script_clean_line(text);

	script->line = line;
	if (is_ostep_list(step))
		script_run_ostep_list(script, step);
	else if (*step)
		run_named_step(script, step);
	if (script->options.interactive)
		script->malformed = false;
	return !script->ended && !script->malformed;
}

struct script *script_new(const char *source, const struct script_options *options)
{
	struct script *script = g_new0(struct script, 1);

	script->source = source;
	script->options = *options;
	script->last_value = g_string_new(NULL);
	script->heap = -1;
	script->names = names_new();
	script->separators = g_array_new(false, false, sizeof(uint64_t));
	return script;
}

int script_finish(struct script *script)
{
	int status = script->failed_expectations ? EXIT_FAILURE : EXIT_SUCCESS;
	bool halted = script->halt_line && !script->options.interactive;

	if (status)
		complain("%s:%lu: an expectation failed (%lu in all)", script->source,
			 script->first_failed_line, script->failed_expectations);
	if (halted)
		complain_at(script, script->halt_line, script->last.why);
	if (script->malformed || script->failed_setup || halted)
		status = EXIT_USAGE;
	script_drop_heap(script);
	g_string_free(script->last_value, true);
	g_hash_table_unref(script->names);
	g_array_unref(script->separators);
	g_free(script);
	return status;
}

int script_run_file(const char *path, const struct script_options *options)
{
	int status = EXIT_USAGE;
	struct input in;

	if (input_open(&in, path)) {
		struct script *script = script_new(in.name, options);
		const char *text;

		while ((text = input_line(&in)) && script_run_line(script, in.line, text))
			continue;
		status = script_finish(script);
		input_close(&in);
	}
	if (!in.error[0])
		return status;
	complain("%s", in.error);
	return EXIT_USAGE;
}
