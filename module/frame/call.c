// SPDX-License-Identifier: GPL-2.0
/*
 * The calling sequence, as three-address code has it:
 *
 *   param x     the caller pushes x
 *   call P, n   it pushes n, room for the result, its status and the links
 *   (entry)     P sets SP, and moves top past its locals and temporaries
 *   return v    P stores v, and gives up its locals
 *   (end)       P restores SP, and the caller pops the rest
 *
 * Only the call says whose record the parameters belong to, so until then they
 * wait in cells. Each step does all that can fail before it changes anything.
 */
#include "heap/stack.h"
#include "reclaim/options.h"
#include "testable.h"
#include "record.h"

/*
 * On a stack, waiting parameters also lie just below top, where a record will take
 * them in. Until then that is free space, which poison must find untouched.
 */
void kheap_show_waiting(struct frames *frames, const struct activity *activity)
{
	u64 address;

	if (frames->storage != STORAGE_STACK || kheap_is_poisoned(frames->heap))
		return;
	address = kheap_registers(frames, activity).top;
	for (const struct cell *cell = activity->waiting.latest; cell; cell = cell->next) {
		if (address <= frames->heap->range.size)
			*word_at(frames, address - KHEAP_WORD) = cell->value.word;
		address -= KHEAP_WORD;
	}
}

static struct cell *take_latest(struct waiting *waiting)
{
	struct cell *cell = waiting->latest;

	waiting->latest = cell->next;
	waiting->count--;
	return cell;
}

int kheap_frame_param(struct kheap *heap, struct kheap_param *request)
{
	struct kheap_motion *motion = &request->motion;
	struct frames *frames;
	struct activity *activity = kheap_activity_get(heap, request->activity, &frames);
	int err = PTR_ERR_OR_ZERO(activity) ?: kheap_value_check(frames, &request->value);
	struct cell *cell;

	if (err)
		return err;
	motion->before = kheap_registers(frames, activity);
	if (activity->waiting.count == KHEAP_WAITING_MAX)
		return -E2BIG;
	if (frames->storage == STORAGE_STACK && motion->before.top + KHEAP_WORD > heap->range.size)
		return -ENOSPC;
	cell = kheap_cell_new(frames, &request->value);
	if (IS_ERR(cell))
		return PTR_ERR(cell);

	cell->next = activity->waiting.latest;
	activity->waiting.latest = cell;
	activity->waiting.count++;
	kheap_show_waiting(frames, activity);
	motion->after = kheap_registers(frames, activity);
	motion->between = motion->after;
	return 0;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_frame_param);

static int prepare_params(struct record *record, const struct waiting *waiting)
{
	const struct cell *cell = waiting->latest;
	int err = 0;

	for (u32 i = record->procedure->params; i-- && !err; cell = cell->next)
		err = kheap_word_prepare(record, i, &cell->value);
	return err;
}

static struct record *wake_static(struct frames *frames, struct record *record,
				  const struct waiting *waiting)
{
	int err = record->state == KHEAP_RECORD_RUNNING ? -EBUSY : prepare_params(record, waiting);

	if (err)
		return ERR_PTR(err);
	list_del(&record->in_list);
	kheap_static_seal(frames->heap);
	return record;
}

static struct record *make_fresh(struct frames *frames, struct procedure *procedure,
				 struct record *access, const struct waiting *waiting)
{
	struct record *record;

	/* Counted first, since a full heap sweeps the kept records. */
	if (access)
		access->needs++;
	record = kheap_record_new(frames, procedure);
	if (!IS_ERR(record) && prepare_params(record, waiting)) {
		kheap_record_free(frames, record);
		record = ERR_PTR(-ENOMEM);
	}
	if (!IS_ERR(record))
		record->access = access;
	else if (access)
		kheap_drop_need(frames, access);
	return record;
}

static void pass_params(struct frames *frames, struct record *record, struct waiting *waiting)
{
	const struct procedure *procedure = record->procedure;

	for (u32 i = procedure->params; i--;) {
		struct span word = variable_span(record, &procedure->variables[i]);

		kheap_word_store(frames, record, &word, take_latest(waiting));
	}
	record->left_waiting = *waiting;
	*waiting = (struct waiting){};
}

static void set_field(struct frames *frames, const struct record *record, enum kheap_role role,
		      u64 word)
{
	*word_at(frames, record_field(record, role)) = word;
}

/* The caller has retained @result, and the activity takes that reference over. */
static void set_result(struct frames *frames, struct activity *activity,
		       const struct kheap_value *result)
{
	kheap_value_release(frames, &activity->result);
	activity->result = *result;
}

static void push(struct frames *frames, struct activity *activity, struct record *record,
		 const struct kheap_call *request)
{
	struct record *caller = activity->running;
	u64 saved_top = request->motion.before.top;

	record->caller = caller;
	record->depth = caller ? caller->depth + 1 : 1;
	record->serial = ++frames->calls;
	record->return_address = request->return_address;
	record->activity = request->activity;
	record->state = KHEAP_RECORD_RUNNING;
	activity->running = record;
	if (!caller)
		activity->outermost = record;

	if (frames->storage == STORAGE_STACK)
		saved_top -= request->count * KHEAP_WORD;
	pass_params(frames, record, &activity->waiting);
	set_field(frames, record, KHEAP_ROLE_COUNT, request->count);
	set_field(frames, record, KHEAP_ROLE_RETURN_ADDRESS, record->return_address);
	set_field(frames, record, KHEAP_ROLE_SAVED_TOP, saved_top);
	if (record->access)
		set_field(frames, record, KHEAP_ROLE_ACCESS_LINK, record_sp(record->access));
	set_field(frames, record, KHEAP_ROLE_CONTROL_LINK, record_sp(caller));
	set_result(frames, activity, &(struct kheap_value){});
}

static struct record *record_for(struct frames *frames, struct activity *activity,
				 struct kheap_call *request)
{
	struct kheap_value *callee = &request->callee;
	struct procedure *procedure;
	int err;

	callee->kind = KHEAP_VALUE_PROCEDURE;
	err = callee->handle ? kheap_value_check(frames, callee) :
			       kheap_procedure_bind(frames, activity, request->hops, callee);
	if (err)
		return ERR_PTR(err);
	procedure = kheap_procedure_find(frames, callee->procedure);
	if (request->count != procedure->params || request->count > activity->waiting.count)
		return ERR_PTR(-EINVAL);
	if (procedure->bound)
		return wake_static(frames, procedure->bound, &activity->waiting);
	return make_fresh(frames, procedure, kheap_value_needs(frames, callee), &activity->waiting);
}

int kheap_frame_call(struct kheap *heap, struct kheap_call *request)
{
	struct kheap_motion *motion = &request->motion;
	struct frames *frames;
	struct activity *activity = kheap_activity_get(heap, request->activity, &frames);
	struct record *record;

	if (IS_ERR(activity))
		return PTR_ERR(activity);
	motion->before = kheap_registers(frames, activity);
	record = record_for(frames, activity, request);
	if (!IS_ERR(record)) {
		push(frames, activity, record, request);
		motion->after = kheap_registers(frames, activity);
		motion->between.sp = motion->before.sp;
		motion->between.top = motion->after.sp + KHEAP_WORD;
		request->handle = record->handle;
		request->serial = record->serial;
		request->depth = record->depth;
	}
	kheap_kept_settle(frames);
	return PTR_ERR_OR_ZERO(record);
}
EXPORT_SYMBOL_FOR_TESTS(kheap_frame_call);

/* Would anything still need the running record, once it had returned @result? */
static bool would_outlive(struct frames *frames, const struct activity *activity,
			  const struct kheap_value *result)
{
	struct record *record = activity->running;
	u64 needs = kheap_needed_elsewhere(frames, record);

	for (const struct cell *cell = activity->waiting.latest; cell; cell = cell->next)
		needs -= kheap_value_needs(frames, &cell->value) == record;
	needs -= kheap_value_needs(frames, &activity->result) == record;
	return needs || kheap_value_needs(frames, result) == record;
}

static int may_return(struct frames *frames, const struct activity *activity,
		      const struct kheap_value *result)
{
	if (!activity->running)
		return -ESRCH;
	if (frames->storage != STORAGE_STACK)
		return 0;
	if (!kheap_record_on_top(frames, activity->running))
		return -EPERM;
	return would_outlive(frames, activity, result) ? -EXDEV : 0;
}

static void pop(struct frames *frames, struct activity *activity, const struct kheap_value *result)
{
	struct record *record = activity->running;

	record->returned = *result;
	set_field(frames, record, KHEAP_ROLE_RETURN_VALUE, result->word);
	set_field(frames, record, KHEAP_ROLE_CONTROL_LINK, KHEAP_NOWHERE);
	set_result(frames, activity, result);
	while (activity->waiting.count)
		kheap_cell_free(frames, take_latest(&activity->waiting));
	activity->waiting = record->left_waiting;
	activity->running = record->caller;
	record->left_waiting = (struct waiting){};
	record->caller = NULL;
	kheap_record_end(frames, record);
	kheap_kept_settle(frames);
	kheap_show_waiting(frames, activity);
}

int kheap_frame_return(struct kheap *heap, struct kheap_return *request)
{
	struct kheap_motion *motion = &request->motion;
	struct kheap_value *result = &request->value;
	struct frames *frames;
	struct activity *activity = kheap_activity_get(heap, request->activity, &frames);
	int err = PTR_ERR_OR_ZERO(activity) ?: kheap_value_check(frames, result);
	const struct record *record;
	u64 handle;

	err = err ?: may_return(frames, activity, result);
	err = err ?: kheap_value_retain(frames, result);
	if (err)
		return err;

	handle = activity->running->handle;
	request->return_address = activity->running->return_address;
	motion->before = kheap_registers(frames, activity);
	motion->between.sp = motion->before.sp;
	motion->between.top = motion->before.sp + KHEAP_WORD;
	pop(frames, activity, result);
	motion->after = kheap_registers(frames, activity);
	record = kheap_record_find(frames, handle);
	request->state = record ? record->state : KHEAP_RECORD_FREED;
	return 0;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_frame_return);
