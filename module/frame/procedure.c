// SPDX-License-Identifier: GPL-2.0
/* Procedures: declaring one, laying out its record, and making a value of it. */
#include "policy/core/arena.h"
#include "testable.h"
#include "record.h"

static size_t bytes_for(u32 variables)
{
	return sizeof(struct procedure) + variables * sizeof(struct kheap_variable);
}

struct procedure *kheap_procedure_find(struct frames *frames, u32 number)
{
	return xa_load(&frames->procedures, number);
}

void kheap_procedures_destroy(struct frames *frames)
{
	struct procedure *procedure;
	unsigned long number;

	xa_for_each(&frames->procedures, number, procedure)
		kheap_bookkeeping_free(frames->heap->arena, procedure, bytes_for(procedure->count));
	xa_destroy(&frames->procedures);
}

static bool is_valid(const struct kheap_variable *variable)
{
	if (!kheap_name_valid(variable->name))
		return false;
	if (variable->role == KHEAP_ROLE_PARAM)
		return variable->length == 1;
	return variable->length &&
	       (variable->role == KHEAP_ROLE_LOCAL || variable->role == KHEAP_ROLE_TEMPORARY);
}

static int check_variables(const struct kheap_variable *variables, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		if (!is_valid(&variables[i]) || (i && variables[i].role < variables[i - 1].role))
			return -EINVAL;
		for (u32 earlier = 0; earlier < i; earlier++)
			if (!strcmp(variables[earlier].name, variables[i].name))
				return -EEXIST;
	}
	return 0;
}

/* Give each variable its offset from SP, as the picture in record.h has it. */
static void lay_out(struct procedure *procedure, struct kheap_variable *variables)
{
	u32 linkage = KHEAP_ROLE_ACCESS_LINK - KHEAP_ROLE_COUNT + !!procedure->parent;
	u64 end;

	for (u32 i = 0; i < procedure->count; i++)
		procedure->params += variables[i].role == KHEAP_ROLE_PARAM;
	procedure->sp = (procedure->params + linkage) * KHEAP_WORD;
	end = procedure->sp + KHEAP_WORD;
	for (u32 i = 0; i < procedure->count; i++) {
		if (i < procedure->params) {
			variables[i].offset = i * KHEAP_WORD - procedure->sp;
		} else {
			variables[i].offset = end - procedure->sp;
			end += (u64)variables[i].length * KHEAP_WORD;
		}
		procedure->variables[i] = variables[i];
	}
	procedure->size = end;
}

/* A static record's place, and so its access link, are known before any call. */
static int bind_record(struct frames *frames, struct procedure *procedure)
{
	struct record *record = kheap_record_new(frames, procedure);

	if (IS_ERR(record))
		return PTR_ERR(record);
	if (procedure->parent) {
		record->access = procedure->parent->bound;
		record->access->needs++;
		*word_at(frames, record_field(record, KHEAP_ROLE_ACCESS_LINK)) =
			record_sp(record->access);
	}
	kheap_record_end(frames, record);
	procedure->bound = record;
	return 0;
}

static int add(struct frames *frames, struct procedure *procedure)
{
	int err = xa_insert(&frames->procedures, procedure->number, procedure, GFP_KERNEL);

	if (!err && frames->storage == STORAGE_STATIC)
		err = bind_record(frames, procedure);
	if (err) {
		xa_erase(&frames->procedures, procedure->number);
		kheap_bookkeeping_free(frames->heap->arena, procedure, bytes_for(procedure->count));
		return err;
	}
	frames->procedure_count++;
	return 0;
}

int kheap_frame_declare(struct kheap *heap, struct kheap_procedure *request,
			struct kheap_variable *variables)
{
	struct frames *frames = kheap_frames_get(heap);
	struct procedure *procedure;
	int err = PTR_ERR_OR_ZERO(frames) ?: check_variables(variables, request->count);

	if (err)
		return err;
	if (!kheap_name_valid(request->name))
		return -EINVAL;
	if (request->parent > frames->procedure_count)
		return -ENOENT;
	if (frames->procedure_count == KHEAP_PROCEDURES_MAX)
		return -E2BIG;
	procedure = kheap_bookkeeping_alloc(heap->arena, bytes_for(request->count));
	if (!procedure)
		return -ENOMEM;
	strscpy(procedure->name, request->name, sizeof(procedure->name));
	procedure->parent = kheap_procedure_find(frames, request->parent);
	procedure->number = frames->procedure_count + 1;
	procedure->count = request->count;
	lay_out(procedure, variables);
	request->number = procedure->number;
	request->size = procedure->size;
	return add(frames, procedure);
}
EXPORT_SYMBOL_FOR_TESTS(kheap_frame_declare);

/* Make @value a checked value of its procedure, whose parent's record is @hops away. */
int kheap_procedure_bind(struct frames *frames, const struct activity *activity, u32 hops,
			 struct kheap_value *value)
{
	struct procedure *procedure = kheap_procedure_find(frames, value->procedure);
	struct record *record = activity->running;

	if (!procedure)
		return -ENOENT;
	for (; hops && record; hops--)
		record = record->access;
	value->kind = KHEAP_VALUE_PROCEDURE;
	value->handle = procedure->parent && record ? record->handle : 0;
	return kheap_value_check(frames, value);
}

int kheap_frame_closure(struct kheap *heap, struct kheap_closure *request)
{
	struct frames *frames;
	struct activity *activity = kheap_activity_get(heap, request->activity, &frames);

	if (IS_ERR(activity))
		return PTR_ERR(activity);
	return kheap_procedure_bind(frames, activity, request->hops, &request->value);
}
EXPORT_SYMBOL_FOR_TESTS(kheap_frame_closure);
