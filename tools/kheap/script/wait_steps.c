// SPDX-License-Identifier: GPL-2.0
/*
 * Requests that wait. A script is one process, so it takes a ticket and goes on. After
 * each step, a `granted` row reports each request that the step has made room for.
 */
#include <errno.h>

#include "step.h"

/* The names that have tickets, oldest first. */
static GQueue *waiting_names(struct script *script)
{
	GQueue *names = g_datalist_get_data(&script->data, "waiting");

	if (!names) {
		names = g_queue_new();
		g_datalist_set_data_full(&script->data, "waiting", names,
					 (GDestroyNotify)g_queue_free);
	}
	return names;
}

int step_alloc_or_wait(struct step *step, struct named_block *block)
{
	struct script *script = step->script;
	int err = kheap_place_ticket(script->heap, &step->request, &step->placement,
				     &block->ticket);

	if (err != -EINPROGRESS)
		return err;
	block->handle = 0;
	g_queue_push_tail(waiting_names(script), block);
	row_bool(step->row, "waiting", true);
	step_say(step, "waiting, number %u in line", waiting_names(script)->length);
	return err;
}

static void stop_waiting(struct script *script, struct named_block *block)
{
	g_queue_remove(waiting_names(script), block);
	block->ticket = 0;
}

static void run_granted(struct step *step)
{
	struct script *script = step->script;
	const struct kheap_wait *outcome = g_datalist_get_data(&script->data, "outcome");
	struct named_block *block = g_queue_peek_head(waiting_names(script));

	step->observes_only = true;
	step->request = outcome->block;
	stop_waiting(script, block);
	step_parsed(step);
	row_string(step->row, "name", block->name);
	row_u64(step->row, "size", outcome->block.size);
	if (outcome->error)
		step->refusal = refusal_of_request(script->heap, -outcome->error, &outcome->block,
						   block->name);
	else
		step_name_block(step, block, &outcome->block);
}

static const struct step_type granted_step = { "granted", "", "", run_granted };

/* The module serves waiters in order, so each outcome belongs to the oldest waiting name. */
void script_report_grants(struct script *script, const struct step_type *after)
{
	struct kheap_wait outcome;

	if (after == &granted_step || !g_datalist_get_data(&script->data, "waiting"))
		return;
	while (waiting_names(script)->length && !kheap_claim(script->heap, &outcome)) {
		const struct named_block *block = g_queue_peek_head(waiting_names(script));
		const char *verb = outcome.error ? "refused" : "granted";
		g_autofree char *text = g_strdup_printf("  %s %s", verb, block->name);

		g_datalist_set_data(&script->data, "outcome", &outcome);
		script_run_step(script, &granted_step, text, "");
		g_datalist_remove_data(&script->data, "outcome");
	}
}

static void run_cancel(struct step *step)
{
	const char *name = take_word(step, "NAME");
	struct named_block *block;

	if (!step_ready(step))
		return;
	block = script_find_name(step->script, name);
	row_string(step->row, "name", block ? block->name : name);
	if (!block || kheap_cancel(step->script->heap, block->ticket))
		step_refuse(step, ENOENT, "%.80s is not waiting", name);
	else
		stop_waiting(step->script, block);
}

static const struct step_type cancel_step = {
	"cancel", "NAME", "withdraw a request that is waiting", run_cancel
};

REGISTER_STEP(cancel_step);
