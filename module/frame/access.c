// SPDX-License-Identifier: GPL-2.0
/*
 * Variables. Under static scope the compiler knows how many access links lead to a
 * name's record, and its offset there. Under dynamic scope it knows neither: the
 * name is looked for in each record along the control links.
 */
#include <linux/nospec.h>
#include <linux/sched/signal.h>

#include "policy/core/arena.h"
#include "testable.h"
#include "record.h"

static const struct array *array_named(const struct record *record, const char *name)
{
	const struct array *array = record->arrays;

	while (array && strcmp(array->name, name))
		array = array->next;
	return array;
}

static const struct kheap_variable *variable_named(const struct procedure *procedure,
						   const char *name)
{
	for (u32 i = 0; i < procedure->count; i++)
		if (!strcmp(procedure->variables[i].name, name))
			return &procedure->variables[i];
	return NULL;
}

static const struct kheap_variable *variable_at(const struct procedure *procedure, s64 offset)
{
	for (u32 i = 0; i < procedure->count; i++)
		if (procedure->variables[i].offset == offset)
			return &procedure->variables[i];
	return NULL;
}

/* Is the variable in @record? A run-time array hides the word that holds its address. */
static bool find_in(const struct record *record, const struct kheap_access *access,
		    struct span *span)
{
	const struct array *array = array_named(record, access->name);
	const struct kheap_variable *variable;

	if (array) {
		*span = array->span;
		return true;
	}
	if (access->flags & KHEAP_ACCESS_DYNAMIC)
		variable = variable_named(record->procedure, access->name);
	else
		variable = variable_at(record->procedure, access->offset);
	if (!variable || (access->hops && variable->role == KHEAP_ROLE_TEMPORARY))
		return false;
	*span = variable_span(record, variable);
	return true;
}

static struct record *follow_access_links(struct record *record, const struct kheap_access *access,
					  struct span *span)
{
	for (u32 hops = access->hops; hops && record; hops--)
		record = record->access;
	return record && find_in(record, access, span) ? record : ERR_PTR(-ENOENT);
}

static struct record *follow_control_links(struct record *record, struct kheap_access *access,
					   struct span *span)
{
	for (access->hops = 0; record; record = record->caller, access->hops++) {
		if (find_in(record, access, span)) {
			access->offset = span->address - record_sp(record);
			return record;
		}
		if (fatal_signal_pending(current))
			return ERR_PTR(-EINTR);
		cond_resched();
	}
	return ERR_PTR(-ENOENT);
}

/* Find the word that @access means, and the record that has it. */
static struct record *locate(struct kheap *heap, struct kheap_access *access,
			     struct frames **frames, struct span *word)
{
	struct activity *activity = kheap_activity_get(heap, access->activity, frames);
	struct record *record;
	unsigned long index;

	if (IS_ERR(activity))
		return ERR_CAST(activity);
	if (!activity->running)
		return ERR_PTR(-ESRCH);
	if (access->flags & KHEAP_ACCESS_DYNAMIC)
		record = follow_control_links(activity->running, access, word);
	else
		record = follow_access_links(activity->running, access, word);
	if (IS_ERR(record))
		return record;

	access->procedure = record->procedure->number;
	access->serial = record->serial;
	access->length = word->length;
	if (access->index >= word->length)
		return ERR_PTR(-ERANGE);
	index = array_index_nospec((unsigned long)access->index, (unsigned long)word->length);
	word->address += index * KHEAP_WORD;
	word->key += index;
	access->address = word->address;
	return record;
}

int kheap_frame_load(struct kheap *heap, struct kheap_access *request)
{
	struct frames *frames;
	struct span word;
	struct record *record = locate(heap, request, &frames, &word);

	return PTR_ERR_OR_ZERO(record) ?: kheap_word_load(frames, record, &word, &request->value);
}

/* Algol 68's rule: on a stack, a variable may not be older than a record that its value needs. */
static bool would_dangle(const struct frames *frames, const struct record *holder,
			 const struct kheap_value *value)
{
	const struct record *needed = kheap_value_needs(frames, value);

	return frames->storage == STORAGE_STACK && needed && needed->serial > holder->serial;
}

int kheap_frame_store(struct kheap *heap, struct kheap_access *request)
{
	struct frames *frames;
	struct span word;
	struct record *record = locate(heap, request, &frames, &word);
	int err = PTR_ERR_OR_ZERO(record) ?: kheap_value_check(frames, &request->value);
	struct cell *cell;

	if (err)
		return err;
	if (would_dangle(frames, record, &request->value))
		return -EXDEV;
	/* The cell first, since it pays for the word's entry. */
	cell = kheap_cell_new(frames, &request->value);
	if (IS_ERR(cell))
		return PTR_ERR(cell);
	err = kheap_word_prepare(record, word.key, &request->value);
	if (err) {
		kheap_cell_free(frames, cell);
		return err;
	}
	kheap_word_store(frames, record, &word, cell);
	kheap_kept_settle(frames);
	return 0;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_frame_store);

static int may_extend(const struct frames *frames, const struct record *record,
		      const struct kheap_array *request)
{
	const struct kheap_variable *variable;
	u32 arrays = 0;

	if (!record)
		return -ESRCH;
	if (!request->length || !kheap_name_valid(request->name))
		return -EINVAL;
	if (frames->storage == STORAGE_STATIC)
		return -EPERM;
	variable = variable_named(record->procedure, request->name);
	if (array_named(record, request->name) || (variable && variable->length > 1))
		return -EEXIST;
	for (const struct array *array = record->arrays; array; array = array->next)
		arrays++;
	if (arrays == KHEAP_ARRAYS_MAX)
		return -E2BIG;
	return request->length > frames->heap->range.size / KHEAP_WORD ? -ENOSPC : 0;
}

static void attach(struct frames *frames, struct record *record, struct array *array)
{
	const struct kheap_variable *variable = variable_named(record->procedure, array->name);
	const struct array *last = record->arrays;

	array->span.key = last ? last->span.key + last->span.length :
				 record->procedure->size / KHEAP_WORD;
	array->next = record->arrays;
	record->arrays = array;
	if (variable) {
		struct span word = variable_span(record, variable);

		kheap_word_store(frames, record, &word, NULL);
		*word_at(frames, word.address) = array->span.address;
	}
}

int kheap_frame_array(struct kheap *heap, struct kheap_array *request)
{
	struct frames *frames;
	struct activity *activity = kheap_activity_get(heap, request->activity, &frames);
	int err = PTR_ERR_OR_ZERO(activity) ?: may_extend(frames, activity->running, request);
	struct array *array;

	if (err)
		return err;
	array = kheap_pool_get(heap->arena, &frames->arrays);
	if (!array)
		return -ENOMEM;
	*array = (struct array){ .span.length = request->length };
	strscpy(array->name, request->name, sizeof(array->name));
	request->motion.before = kheap_registers(frames, activity);
	err = kheap_record_extend(frames, activity->running, array);
	if (err)
		kheap_pool_put(&frames->arrays, array);
	else
		attach(frames, activity->running, array);
	/* Even a refusal may have swept the kept records. */
	kheap_kept_settle(frames);
	if (err)
		return err;

	kheap_show_waiting(frames, activity);
	request->address = array->span.address;
	request->motion.after = kheap_registers(frames, activity);
	request->motion.between = request->motion.after;
	return 0;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_frame_array);
