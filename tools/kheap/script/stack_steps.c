// SPDX-License-Identifier: GPL-2.0
/* `seal`, `mark` and `release`, and the name of the block on top of a stack. */
#include <errno.h>
#include <libkheap_frame.h>
#include <string.h>

#include "common/text.h"
#include "step.h"

#define DATA_KEY "marks"
#define DEFAULT_MARK "mark"

static const char *name_of_block(struct script *script, uint64_t handle)
{
	GHashTableIter names;
	void *first;

	for (g_hash_table_iter_init(&names, script->names);
	     g_hash_table_iter_next(&names, NULL, &first);)
		for (const struct named_block *block = first; block; block = block->next_spelling)
			if (block->handle == handle)
				return block->name;
	return NULL;
}

static char *describe_block(struct script *script, uint64_t handle)
{
	const char *record = script->record_label ? script->record_label(script, handle) : NULL;

	if (record)
		return g_strdup_printf("the record of %s", record);
	return g_strdup_printf("block %.80s", name_of_block(script, handle) ?: "with no name");
}

char *script_top_name(struct script *script)
{
	struct kheap_mark mark;

	return kheap_mark(script->heap, &mark) ? NULL : describe_block(script, mark.handle);
}

void step_mention_top(struct step *step, const char *name)
{
	g_autofree char *top = step->refusal.error == EPERM ? script_top_name(step->script) : NULL;

	if (top)
		step_refuse(step, EPERM, "a stack is last in, first out: %s is on top, not %.80s",
			    top, name);
}

static void refuse_policy(struct step *step, const char *policy, int err)
{
	if (err == -EOPNOTSUPP)
		step_refuse(step, -err, "%s is for a %s heap, and this one is %s", step->op, policy,
			    step->script->info.policy);
	else
		step->refusal = refusal_of_handle(step->script->heap, err, 0, "");
}

static void run_seal(struct step *step)
{
	int err = step_ready(step) ? kheap_seal(step->script->heap) : 0;

	if (err)
		refuse_policy(step, "static", err);
}

static const struct step_type seal_step = {
	"seal", "", "let a static heap bind no more blocks", run_seal
};

REGISTER_STEP(seal_step);

static GHashTable *marks_of(struct script *script)
{
	if (!g_datalist_get_data(&script->data, DATA_KEY))
		g_datalist_set_data_full(&script->data, DATA_KEY,
					 g_hash_table_new_full(name_hash, name_equal, g_free,
							       g_free),
					 (GDestroyNotify)g_hash_table_unref);
	return g_datalist_get_data(&script->data, DATA_KEY);
}

static const char *take_mark_name(struct step *step)
{
	return step_has_words(step) ? take_word(step, "NAME") : DEFAULT_MARK;
}

static void run_mark(struct step *step)
{
	const char *name = take_mark_name(step);
	struct kheap_mark mark;
	int err;

	if (!step_ready(step))
		return;
	err = kheap_mark(step->script->heap, &mark);
	if (err) {
		refuse_policy(step, "stack", err);
		return;
	}
	g_hash_table_insert(marks_of(step->script), g_strdup(name), g_memdup2(&mark, sizeof(mark)));
	row_u64(step->row, "top", mark.top);
	step_say(step, "top %llu", mark.top);
}

static const struct step_type mark_step = {
	"mark", "[NAME]", "remember the top of a stack heap", run_mark
};

REGISTER_STEP(mark_step);

static void release_to(struct step *step, const struct kheap_mark *mark)
{
	struct kheap_release release = { .top = mark->top };
	int err = kheap_release(step->script->heap, &release);
	g_autofree char *obstacle = release.handle ? describe_block(step->script, release.handle) :
						     NULL;

	if (err == -ESTALE) {
		step_refuse(step, -err, "the stack has been popped below that mark, %llu",
			    mark->top);
	} else if (obstacle) {
		step_refuse(step, -err, "%s is above the mark, and %s", obstacle,
			    err == -EBUSY ? "is pinned" : "only a return frees it");
	} else if (err) {
		refuse_policy(step, "stack", err);
	} else {
		row_u64(step->row, "freed_blocks", release.freed_blocks);
		row_u64(step->row, "top", mark->top);
		step_say(step, "freed %llu block%s; top %llu", release.freed_blocks,
			 plural(release.freed_blocks), mark->top);
	}
}

/* Pages write "Release B" to free a block. A mark of that name comes first. */
static void run_release(struct step *step)
{
	const char *name = take_mark_name(step);
	struct script *script = step->script;
	GHashTable *marks = g_datalist_get_data(&script->data, DATA_KEY);
	const struct kheap_mark *mark = marks ? g_hash_table_lookup(marks, name) : NULL;
	bool frees = !mark && script_find_name(script, name);

	if (frees)
		step->op = "free";
	if (!step_ready(step))
		return;
	if (mark) {
		release_to(step, mark);
	} else if (frees) {
		step_free(step, name);
	} else {
		step->must_succeed = strcmp(script->info.policy, "stack");
		step_refuse(step, ENOENT,
			    "no block or mark is named %.80s; 'free NAME' frees a block", name);
	}
}

static const struct step_type release_step = {
	"release", "[NAME]", "free every block above a mark, or free one block", run_release
};

REGISTER_STEP(release_step);
