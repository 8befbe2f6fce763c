// SPDX-License-Identifier: GPL-2.0
/* Activities and records, described for /proc and for the tool's drawings. */
#include "testable.h"
#include "record.h"

/* A pointer's block may have moved. If it has been freed, the word stays as it was. */
static struct kheap_value up_to_date(struct frames *frames, struct kheap_value value)
{
	kheap_value_check(frames, &value);
	return value;
}

int kheap_frame_activity(struct kheap *heap, struct kheap_activity *request)
{
	struct frames *frames;
	struct activity *activity = kheap_activity_get(heap, request->activity, &frames);

	if (IS_ERR(activity))
		return PTR_ERR(activity);
	request->depth = activity->running ? activity->running->depth : 0;
	request->waiting = activity->waiting.count;
	request->records = frames->record_count;
	request->registers = kheap_registers(frames, activity);
	request->result = up_to_date(frames, activity->result);
	return 0;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_frame_activity);

static struct record *first_from(struct frames *frames, u32 activity)
{
	for (; activity < KHEAP_ACTIVITIES_MAX; activity++)
		if (frames->activities[activity].running)
			return frames->activities[activity].running;
	return list_first_entry_or_null(&frames->ended, struct record, in_list);
}

static struct record *next_of(struct frames *frames, struct record *record)
{
	if (record->state == KHEAP_RECORD_RUNNING)
		return record->caller ?: first_from(frames, record->activity + 1);
	return list_is_last(&record->in_list, &frames->ended) ? NULL :
								  list_next_entry(record, in_list);
}

static u64 handle_of(const struct record *record)
{
	return record ? record->handle : 0;
}

struct listing {
	struct frames *frames;
	struct record *record;
	struct kheap_field *fields;
	u32 room;
	u32 count;
};

static struct kheap_value link_to(const struct record *record)
{
	return (struct kheap_value){ record_sp(record), handle_of(record), KHEAP_VALUE_LINK };
}

static void list_field(struct listing *listing, u32 index, const char *name, enum kheap_role role,
		       struct span span)
{
	struct record *record = listing->record;
	struct kheap_field *field;

	if (index >= listing->room)
		return;
	field = &listing->fields[index];
	*field = (struct kheap_field){
		.block = record->handle,
		.address = span.address,
		.length = span.length,
		.role = role,
	};
	strscpy(field->name, name, sizeof(field->name));
	if (role == KHEAP_ROLE_ACCESS_LINK)
		field->value = link_to(record->access);
	else if (role == KHEAP_ROLE_CONTROL_LINK)
		field->value = link_to(record->caller);
	else if (role == KHEAP_ROLE_RETURN_VALUE)
		field->value = up_to_date(listing->frames, record->returned);
	else
		kheap_word_load(listing->frames, record, &span, &field->value);
}

static void list_variables(struct listing *listing, u32 from, u32 to)
{
	const struct kheap_variable *variables = listing->record->procedure->variables;

	for (u32 i = from; i < to; i++)
		list_field(listing, listing->count++, variables[i].name, variables[i].role,
			   variable_span(listing->record, &variables[i]));
}

static void list_linkage(struct listing *listing)
{
	const struct record *record = listing->record;

	for (enum kheap_role role = KHEAP_ROLE_COUNT; role <= KHEAP_ROLE_CONTROL_LINK; role++) {
		u64 address = record_field(record, role);
		struct span word = { address, 1, (address - record->offset) / KHEAP_WORD };

		if (role != KHEAP_ROLE_ACCESS_LINK || record->access)
			list_field(listing, listing->count++, "", role, word);
	}
}

/* The list of arrays has the latest first, so they are stored from the far end. */
static void list_arrays(struct listing *listing)
{
	const struct array *array;
	u32 index;

	for (array = listing->record->arrays; array; array = array->next)
		listing->count++;
	for (array = listing->record->arrays, index = listing->count; array; array = array->next) {
		list_field(listing, --index, array->name, KHEAP_ROLE_ARRAY, array->span);
		if (array->handle && index < listing->room)
			listing->fields[index].block = array->handle;
	}
}

static u32 list_fields(struct frames *frames, struct record *record, struct kheap_field *fields,
		       u32 room)
{
	struct listing listing = { frames, record, fields, room };

	list_variables(&listing, 0, record->procedure->params);
	list_linkage(&listing);
	list_variables(&listing, record->procedure->params, record->procedure->count);
	list_arrays(&listing);
	return min(listing.count, room);
}

/* @fields has room for the request's count. */
int kheap_frame_record(struct kheap *heap, struct kheap_record *request, struct kheap_field *fields)
{
	struct frames *frames = kheap_frames_find(heap);
	struct record *record;

	if (!frames)
		return -ENOENT;
	record = request->handle ? kheap_record_find(frames, request->handle) :
				   first_from(frames, 0);
	if (!record)
		return -ENOENT;
	*request = (struct kheap_record){
		.handle = record->handle,
		.fields = request->fields,
		.count = list_fields(frames, record, fields, request->count),
		.state = record->state,
		.activity = record->activity,
		.depth = record->depth,
		.serial = record->serial,
		.offset = record->offset,
		.size = record->size,
		.sp = record_sp(record),
		.next = handle_of(next_of(frames, record)),
	};
	if (record->state == KHEAP_RECORD_RUNNING)
		request->outermost = frames->activities[record->activity].outermost->handle;
	strscpy(request->name, record->procedure->name, sizeof(request->name));
	return 0;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_frame_record);
