// SPDX-License-Identifier: GPL-2.0
/* `heap`, and the choice of a script's heap. */
#include <errno.h>
#include <unistd.h>

#include "description.h"
#include "device.h"
#include "step.h"

#define TEXTBOOK_FIT "first-fit,granule=1,index=list"

static const struct dialect native = { "first-fit,size=1M,granule=1", false };

/* A --heap with no size asks for the same exercise under another policy. */
static char *choose_description(const struct script *script, const char *scripted)
{
	GString *description = g_string_new(script->options.heap ?: scripted);

	if (!description_find(description->str, "size")) {
		description_inherit(description, "size", scripted);
		description_inherit(description, "granule", scripted);
	}
	return g_string_free(description, false);
}

static char *complete_description(const struct script *script, const char *chosen, bool textbook)
{
	const struct kheap_policy_info *policy = device_policy(chosen);
	GString *description = g_string_new(chosen);

	if (policy && policy->flags & KHEAP_POLICY_FIT) {
		if (textbook)
			description_inherit(description, "granule", TEXTBOOK_FIT);
		/* A list places blocks as the tree does, but visits the textbook's holes. */
		if (textbook || script->options.explain)
			description_inherit(description, "index", TEXTBOOK_FIT);
	}
	return g_string_free(description, false);
}

uint64_t script_header_size(const struct script *script)
{
	const char *header = description_find(script->info.description, "header");

	return header ? g_ascii_strtoull(header, NULL, 10) : 0;
}

void script_drop_heap(struct script *script)
{
	if (script->heap >= 0)
		close(script->heap);
	script->heap = -1;
	script->dialect = NULL;
	g_clear_pointer(&script->description, g_free);
	g_hash_table_remove_all(script->names);
	g_array_set_size(script->separators, 0);
	g_datalist_clear(&script->data);
}

/* Takes over @chosen. With no heap a script cannot go on, so a refusal counts as a mistake. */
static bool make_heap(struct step *step, char *chosen, const struct dialect *dialect)
{
	struct script *script = step->script;
	g_autofree char *description = complete_description(script, chosen, dialect->textbook);
	unsigned int flags = (script->options.explain ? KHEAP_CREATE_EXPLAIN : 0) |
			     (script->options.bare ? KHEAP_CREATE_BARE : 0);
	char why[KHEAP_WHY_MAX];
	int err;

	script_drop_heap(script);
	script->description = chosen;
	script->dialect = dialect;
	script->heap = device_connect();
	err = kheap_create(script->heap, NULL, description, flags, why);
	if (err) {
		step_malformed(step, "cannot make the heap '%.300s': %s%s", description, why,
			       err == -ENOSPC ? "; 'kheap run --bare' needs no room" : "");
		script_drop_heap(script);
		return false;
	}
	script->info = device_info(script->heap);
	return true;
}

static bool heap_is_untouched(const struct script *script)
{
	return !g_hash_table_size(script->names) && !script->separators->len && !script->data;
}

bool step_need_heap(struct step *step, const struct dialect *dialect)
{
	struct script *script = step->script;

	if (script->heap < 0 && dialect)
		return make_heap(step, choose_description(script, dialect->description), dialect);
	if (script->heap < 0)
		return make_heap(step, g_strdup(script->options.heap ?: native.description),
				 &native);
	if (dialect && !script->dialect->textbook && heap_is_untouched(script))
		return make_heap(step, g_steal_pointer(&script->description), dialect);
	return true;
}

static void run_heap(struct step *step)
{
	struct script *script = step->script;
	g_autofree char *scripted = description_tidy(take_rest(step, "DESCRIPTION"));

	if (!step_parsed(step) || !make_heap(step, choose_description(script, scripted), &native))
		return;
	row_string(step->row, "description", script->info.description);
	row_u64(step->row, "size", script->info.size);
	if (script->options.heap || script->options.interactive)
		step_say(step, "using %s", script->info.description);
}

static const struct step_type heap_step = {
	"heap", "POLICY[,KEY=VALUE]...", "start afresh on a new heap", run_heap
};

REGISTER_STEP(heap_step);
