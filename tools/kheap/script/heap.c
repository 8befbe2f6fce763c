// SPDX-License-Identifier: GPL-2.0
/* `heap`, and the choice of a script's heap. */
#include <errno.h>
#include <unistd.h>

#include "common/size.h"
#include "heap/description.h"
#include "heap/device.h"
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
	script->record_label = NULL;
	g_datalist_clear(&script->data);
}

/* Most scripts only place blocks, so a heap that cannot have its bytes goes without. */
static int create_heap(struct script *script, const char *description, char *why)
{
	unsigned int flags = (script->options.explain ? KHEAP_CREATE_EXPLAIN : 0) |
			     (script->options.bare ? KHEAP_CREATE_BARE : 0);
	int err = kheap_create(script->heap, NULL, description, flags, why);

	script->outgrew_region = (err == -ENOSPC || err == -EDQUOT) &&
		!kheap_create(script->heap, NULL, description, flags | KHEAP_CREATE_BARE, NULL);
	return script->outgrew_region ? 0 : err;
}

/* Takes over @chosen. With no heap a script cannot go on, so a refusal counts as a mistake. */
static bool make_heap(struct step *step, char *chosen, const struct dialect *dialect)
{
	struct script *script = step->script;
	g_autofree char *description = complete_description(script, chosen, dialect->textbook);
	char why[KHEAP_WHY_MAX];

	script_drop_heap(script);
	script->description = chosen;
	script->dialect = dialect;
	script->heap = device_connect();
	if (create_heap(script, description, why)) {
		step_malformed(step, "cannot make the heap '%.300s': %s", description, why);
		/* What the heap line said is lost with the heap. */
		if (script->has_heap_line)
			step->setup = SETUP_HEAP;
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

static bool are_multiples(const uint64_t *sizes, size_t count, uint64_t granule)
{
	for (size_t i = 0; i < count; i++)
		if (sizes[i] % granule)
			return false;
	return true;
}

/*
 * The bytes that the holes and the granules between them need. If that overflows it is
 * UINT64_MAX, which no heap has.
 */
static uint64_t room_for(const uint64_t *sizes, size_t count, uint64_t granule)
{
	uint64_t room = (count - 1) * granule;

	for (size_t i = 0; i < count; i++)
		if (!g_uint64_checked_add(&room, room, sizes[i]))
			return UINT64_MAX;
	return room;
}

/* The holes decide the heap's size and granule, but only if the user has not given them. */
bool step_suit_heap(struct step *step, const uint64_t *sizes, size_t count)
{
	static const struct dialect exercise = { NULL, true };
	struct script *script = step->script;
	const char *given = script->has_heap_line ? script->description :
						    script->options.heap ?: "first-fit";
	bool sized = description_find(given, "size");
	uint64_t granule = script->info.granule, room;
	GString *description;

	if (!heap_is_untouched(script) || (script->has_heap_line && sized))
		return true;
	if (!description_find(given, "granule") &&
	    ((!script->has_heap_line && !sized) || !are_multiples(sizes, count, granule)))
		granule = 1;
	/* `holes` itself refuses these, and says why. */
	if (!are_multiples(sizes, count, granule))
		return true;
	room = MAX(room_for(sizes, count, granule), script->info.size);
	if (script->has_heap_line && granule == script->info.granule && room == script->info.size)
		return true;

	description = g_string_new(given);
	g_string_append_printf(description, ",granule=%" PRIu64, granule);
	if (!sized)
		g_string_append_printf(description, ",size=%s", size_exact(room).text);
	if (!make_heap(step, g_string_free(description, false), &exercise))
		return false;
	row_string(step->row, "description", script->info.description);
	if (script->has_heap_line)
		step_say(step, "using %s", script->info.description);
	return true;
}

static void run_heap(struct step *step)
{
	struct script *script = step->script;
	g_autofree char *scripted = NULL;

	step->setup = SETUP_HEAP;
	skip_sign(step);
	scripted = description_tidy(take_rest(step, "DESCRIPTION"));
	if (script->last_setup == SETUP_HOLES && !script->has_heap_line &&
	    !script->options.interactive)
		step_malformed(step, "this would discard the holes; put the heap line before them");
	script->has_heap_line = true;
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
