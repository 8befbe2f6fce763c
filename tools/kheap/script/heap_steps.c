// SPDX-License-Identifier: GPL-2.0
/* `heap` and `holes`, and the choice of a script's heap. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "device.h"
#include "error.h"
#include "size.h"
#include "stats.h"
#include "step.h"

static const struct dialect native = { "first-fit,size=1M,granule=1", false };

/* The KEY=VALUE item of a description, or NULL. */
static char *find_item(const char *description, const char *key)
{
	g_auto(GStrv) items = g_strsplit(description, ",", 0);
	size_t length = strlen(key);

	for (char **item = items; *item; item++)
		if (!g_ascii_strncasecmp(g_strstrip(*item), key, length) &&
		    (*item)[length + strspn(*item + length, " \t")] == '=')
			return g_strdup(*item);
	return NULL;
}

/* Copies an item from @defaults, unless @description has its own. */
static void inherit(GString *description, const char *key, const char *defaults)
{
	g_autofree char *own = find_item(description->str, key);
	g_autofree char *item = find_item(defaults, key);

	if (item && !own)
		g_string_append_printf(description, ",%s", item);
}

/* A --heap with no size asks for the same exercise under another policy. */
static char *choose_description(const struct script *script, const char *scripted)
{
	GString *description = g_string_new(script->options.heap ?: scripted);
	g_autofree char *size = find_item(description->str, "size");

	if (!size) {
		inherit(description, "size", scripted);
		inherit(description, "granule", scripted);
	}
	return g_string_free(description, false);
}

static char *complete_description(const struct script *script, const char *chosen, bool textbook)
{
	const struct kheap_policy_info *policy = device_policy(chosen);
	GString *description = g_string_new(chosen);

	if (policy && policy->flags & KHEAP_POLICY_FIT) {
		if (textbook)
			inherit(description, "granule", "granule=1");
		/* A list places blocks as the tree does, but visits the textbook's holes. */
		if (textbook || script->options.explain)
			inherit(description, "index", "index=list");
	}
	return g_string_free(description, false);
}

uint64_t script_header_size(const struct script *script)
{
	g_autofree char *item = find_item(script->info.description, "header");
	uint64_t size;

	return item && !parse_size(strchr(item, '=') + 1, &size) ? size : 0;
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
			       err == -ENOSPC ? "; with --bare it needs no room" : "");
		script_drop_heap(script);
		return false;
	}
	must(kheap_info(script->heap, &script->info), "describe the heap");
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
	g_autoptr(GString) scripted = g_string_new(take_word(step, "DESCRIPTION"));

	/* People type spaces after the commas, or in place of them. */
	while (step_has_words(step)) {
		const char *word = take_word(step, "");

		if (!strchr(",=", scripted->str[scripted->len - 1]) && !strchr(",=", *word))
			g_string_append_c(scripted, ',');
		g_string_append(scripted, word);
	}
	if (!step_parsed(step) ||
	    !make_heap(step, choose_description(script, scripted->str), &native))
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

static bool holes_fit(struct step *step, const uint64_t *sizes, size_t count)
{
	const struct kheap_info *info = &step->script->info;
	uint64_t left = info->size;

	for (size_t i = 0; i < count && !step->refusal.error; i++) {
		uint64_t gap = i ? info->granule : 0;

		if (!sizes[i])
			step_refuse(step, EINVAL, "a hole cannot have size 0");
		else if (sizes[i] % info->granule)
			step_refuse(step, EINVAL,
				    "%" PRIu64 " is no multiple of %llu; use granule=1",
				    sizes[i], info->granule);
		else if (sizes[i] > left || gap > left - sizes[i])
			step_refuse(step, ENOSPC,
				    "the holes, a granule apart, need more than %llu bytes",
				    info->size);
		left -= gap + sizes[i];
	}
	return !step->refusal.error;
}

static void reserve(struct step *step, uint64_t offset, uint64_t size)
{
	struct script *script = step->script;
	struct kheap_block block = { .offset = offset, .size = size };
	int err = kheap_reserve(script->heap, &block);

	if (!err)
		g_array_append_val(script->separators, block.handle);
	else if (err == -EINVAL || err == -EOPNOTSUPP)
		step_refuse(step, -err, "%s cannot leave holes of just these sizes",
			    script->info.policy);
	else
		step->refusal = refusal_of_request(script->heap, err, &block, "");
}

static void reserve_around(struct step *step, const uint64_t *sizes, size_t count)
{
	struct script *script = step->script;
	GArray *separators = script->separators;
	size_t before = separators->len;
	uint64_t offset = 0;

	for (size_t i = 0; i < count && !step->refusal.error; i++) {
		uint64_t gap;

		offset += sizes[i];
		gap = i + 1 < count ? script->info.granule : script->info.size - offset;
		if (gap)
			reserve(step, offset, gap);
		offset += gap;
	}
	while (step->refusal.error && separators->len > before) {
		kheap_free(script->heap, g_array_index(separators, uint64_t, separators->len - 1));
		g_array_set_size(separators, separators->len - 1);
	}
}

/* Textbooks write "100, 500, 200". */
static const char *parse_listed_size(const char *text, uint64_t *size)
{
	g_autofree char *word = g_strndup(text, strlen(text) - g_str_has_suffix(text, ","));

	return parse_size(word, size);
}

static void run_holes(struct step *step)
{
	g_autoptr(GArray) list = g_array_new(false, false, sizeof(uint64_t));
	const uint64_t *sizes;

	do {
		uint64_t size = take_value(step, "SIZE", parse_listed_size);

		g_array_append_val(list, size);
	} while (step_has_words(step));
	sizes = &g_array_index(list, uint64_t, 0);
	if (!step_ready(step) || !holes_fit(step, sizes, list->len))
		return;
	if (stats_of(step->script->heap).live_blocks)
		step_refuse(step, EBUSY,
			    "holes needs an empty heap; put it just after the heap line");
	else
		reserve_around(step, sizes, list->len);
	step->unexplained = true;
}

static const struct step_type holes_step = {
	"holes", "SIZE...", "leave only these free, from offset 0, a granule apart", run_holes
};

REGISTER_STEP(holes_step);
