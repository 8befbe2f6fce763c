// SPDX-License-Identifier: GPL-2.0
/*
 * Requests as pages word them: "Request A: 200 K", "Request 70K" and "P1 = 212K".
 * "Release B" and "Return A" are handled by the `release` and `return` steps.
 */
#include <string.h>

#include "common/size.h"
#include "step.h"

/* Is the request's first operand its size, with no name before it? */
static bool size_comes_first(const struct step *step)
{
	g_autofree char *words = g_strdup(step->rest);
	struct step trial = { .rest = words };
	uint64_t size;

	return g_ascii_isdigit(*words) && !parse_size(take_phrase(&trial, "SIZE"), &size) &&
	       !g_ascii_isdigit(*trial.rest) && *trial.rest != '=';
}

/* A page that gives no names calls its requests A, B, C and so on. */
static void name_by_letter(struct step *step, char *name)
{
	for (*name = 'A'; script_find_name(step->script, name); ++*name) {
		if (*name == 'Z') {
			step_bad_usage(step, "A to Z are taken, so this request needs a name");
			return;
		}
	}
}

static void run_request(struct step *step)
{
	bool unnamed = size_comes_first(step);
	char letter[] = "A";
	const char *name = unnamed ? letter : take_label(step, "NAME");

	step->op = "alloc";
	take_request(step);
	if (unnamed)
		name_by_letter(step, letter);
	if (step_ready(step) && step_alloc(step, name) && unnamed)
		step_say(step, "%s: %s", name, step->message);
}

static const struct step_type request_step = {
	"request", "[NAME] SIZE", "alloc; with no name, the next of A, B, C...", run_request
};

REGISTER_STEP(request_step);

/* Pages call processes A, B, C or P1, P2, and jobs J1, J2. H1 or B1 may well be a hole. */
static bool names_process(const char *name)
{
	return !name[1] || (strchr("PpJj", *name) && !name[1 + strspn(name + 1, G_CSET_DIGITS)]);
}

static void run_equation(struct step *step)
{
	g_autofree char *name = g_strndup(step->rest, strcspn(step->rest, " \t:="));

	if (step->script->record_label)
		step_malformed(step,
			       "'%.80s' is ambiguous: write 'set VAR VALUE' or 'alloc NAME SIZE'",
			       step->text);
	else if (!names_process(name))
		step_malformed(step,
			       "'%.80s' is ambiguous: write 'alloc NAME SIZE' for a request, 'holes SIZE...' for free space, or 'heap POLICY SIZE' for all the memory",
			       step->text);
	run_request(step);
}

bool script_run_equation(struct script *script, const char *text)
{
	static const struct step_type equation = { "alloc", "NAME SIZE", NULL, run_equation };
	const char *sign = text + strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");

	sign += strspn(sign, " \t");
	if (!g_ascii_isalpha(*text) || (*sign != '=' && *sign != ':') ||
	    !g_ascii_isdigit(sign[1 + strspn(sign + 1, " \t")]))
		return false;
	script_run_step(script, &equation, text, text);
	return true;
}
