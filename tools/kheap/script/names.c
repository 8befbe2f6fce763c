// SPDX-License-Identifier: GPL-2.0
/*
 * The names of blocks. `a` and `A` can be two blocks, but while only one of
 * them exists, either spelling finds it.
 */
#include <errno.h>
#include <libkheap_frame.h>
#include <string.h>

#include "step.h"

guint name_hash(const void *name)
{
	guint hash = 0;

	for (const char *at = name; *at; at++)
		hash = hash * 131 + g_ascii_tolower(*at);
	return hash;
}

gboolean name_equal(const void *a, const void *b)
{
	return !g_ascii_strcasecmp(a, b);
}

static void free_spellings(void *first)
{
	for (struct named_block *block = first, *next; block; block = next) {
		next = block->next_spelling;
		g_free(block);
	}
}

GHashTable *names_new(void)
{
	return g_hash_table_new_full(name_hash, name_equal, NULL, free_spellings);
}

static struct named_block *find_exactly(struct named_block *block, const char *name)
{
	while (block && strcmp(block->name, name))
		block = block->next_spelling;
	return block;
}

struct named_block *script_find_name(const struct script *script, const char *name)
{
	struct named_block *block = g_hash_table_lookup(script->names, name);

	return block && block->next_spelling ? find_exactly(block, name) : block;
}

struct named_block *step_other_block(struct step *step, const char *key, const char *name)
{
	struct named_block *block = script_find_name(step->script, name);

	row_string(step->row, key, block ? block->name : name);
	if (block && block->handle)
		return block;
	if (block && block->ticket)
		step_refuse(step, EAGAIN, "%.80s has no block yet: it is waiting", name);
	else if (block)
		step_refuse(step, ENOENT, "%.80s has no block: its allocation was refused", name);
	else
		step_refuse(step, ENOENT, "no block is named %.80s", name);
	return NULL;
}

struct named_block *step_block(struct step *step, const char *name)
{
	return step_other_block(step, "name", name);
}

struct named_block *step_ready_block(struct step *step, const char *name)
{
	return step_ready(step) ? step_block(step, name) : NULL;
}

/* Asks the module, which may have moved or freed the block by itself. */
static bool locate(const struct script *script, struct named_block *block,
		   struct kheap_block *place)
{
	if (!block->handle || block->freed)
		return false;
	block->freed = kheap_locate(script->heap, block->handle, place);
	return !block->freed;
}

void script_track(const struct script *script, struct named_block *block)
{
	struct kheap_block place;

	if (locate(script, block, &place))
		block->offset = place.offset;
}

struct named_block *step_new_block(struct step *step, const char *name)
{
	struct named_block *first = g_hash_table_lookup(step->script->names, name);
	struct named_block *block = find_exactly(first, name);
	size_t length = strlen(name);
	struct kheap_block place;

	row_string(step->row, "name", name);
	if (block && block->ticket) {
		step_refuse(step, EEXIST, "%.80s is waiting already; cancel that first", name);
		return NULL;
	}
	if (block && !block->dropped && locate(step->script, block, &place)) {
		step_refuse(step, EEXIST, "%.80s already names a block; free that first", name);
		return NULL;
	}
	if (block)
		return block;

	block = g_malloc0(sizeof(*block) + length + 1);
	memcpy(block->name, name, length);
	if (first) {
		block->next_spelling = first->next_spelling;
		first->next_spelling = block;
	} else {
		g_hash_table_insert(step->script->names, block->name, block);
	}
	return block;
}

bool step_check_handle(struct step *step, const struct named_block *block, int err)
{
	if (err)
		step->refusal = refusal_of_handle(step->script->heap, err, block->handle,
						  block->name);
	step_mention_top(step, block->name);
	return !err;
}

static void name_offset(GHashTable *by_offset, uint64_t offset, const char *name)
{
	g_hash_table_insert(by_offset, g_memdup2(&offset, sizeof(offset)), (char *)name);
}

static void name_records(struct script *script, GHashTable *by_offset)
{
	struct kheap_record record = {};

	while (!kheap_record(script->heap, record.next, &record, NULL)) {
		name_offset(by_offset, record.offset, script->record_label(script, record.handle));
		if (!record.next)
			break;
	}
}

GHashTable *script_block_names(struct script *script)
{
	GHashTable *by_offset = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	struct kheap_block place;
	GHashTableIter names;
	void *first;

	for (g_hash_table_iter_init(&names, script->names);
	     g_hash_table_iter_next(&names, NULL, &first);)
		for (struct named_block *block = first; block; block = block->next_spelling)
			if (locate(script, block, &place))
				name_offset(by_offset, place.offset, block->name);
	for (size_t i = 0; i < script->separators->len; i++)
		if (!kheap_locate(script->heap, g_array_index(script->separators, uint64_t, i),
				  &place))
			name_offset(by_offset, place.offset, SEPARATOR_NAME);
	if (script->record_label)
		name_records(script, by_offset);
	return by_offset;
}
