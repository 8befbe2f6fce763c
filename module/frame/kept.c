// SPDX-License-Identifier: GPL-2.0
/*
 * Records that outlive their call.
 *
 * A record counts the access links and procedure values that need it. If some are
 * left when its call ends it is kept, and it is freed when the last one goes.
 *
 * Counts cannot free kept records that need only each other. So each time that a
 * kept record is left with needs counts as a doubt, and doubts pay for a sweep of
 * the kept records: at once while they are few, and at a constant cost for each
 * doubt when they are many. A full heap is swept before it refuses a call.
 */
#include "reclaim/hold.h"
#include "record.h"

#define SWEPT_PER_DOUBT 64

/* Call @visit for each record that @record needs, once for each need. */
void kheap_visit_needs(struct frames *frames, struct record *record, need_visit_t visit)
{
	unsigned long key;
	struct cell *cell;

	if (record->access)
		visit(frames, record->access);
	if (xa_empty(&record->cells))
		return;
	xa_for_each(&record->cells, key, cell) {
		struct record *needed = kheap_value_needs(frames, &cell->value);

		if (needed)
			visit(frames, needed);
		cond_resched();
	}
}

void kheap_explain_need(struct frames *frames, struct record *needed)
{
	needed->unexplained--;
}

/* How many of its needs are not the record's own. */
u64 kheap_needed_elsewhere(struct frames *frames, struct record *record)
{
	record->unexplained = record->needs;
	if (record->needs)
		kheap_visit_needs(frames, record, kheap_explain_need);
	return record->unexplained;
}

static void condemn(struct frames *frames, struct record *record)
{
	record->state = KHEAP_RECORD_FREED;
	list_move_tail(&record->in_list, &frames->dying);
	frames->kept--;
}

void kheap_drop_need(struct frames *frames, struct record *needed)
{
	needed->needs--;
	if (needed->state != KHEAP_RECORD_KEPT)
		return;
	if (needed->needs)
		frames->doubts++;
	else
		condemn(frames, needed);
}

/* The record is on no control stack now. kheap_kept_settle() may free it. */
void kheap_record_end(struct frames *frames, struct record *record)
{
	list_add_tail(&record->in_list, &frames->resting);
	if (frames->storage == STORAGE_STATIC) {
		record->state = KHEAP_RECORD_IDLE;
		return;
	}
	record->state = KHEAP_RECORD_KEPT;
	frames->kept++;
	if (kheap_needed_elsewhere(frames, record))
		frames->doubts++;
	else
		condemn(frames, record);
}

static void drop_references(struct frames *frames, struct record *record)
{
	unsigned long key;
	struct cell *cell;

	if (record->access)
		kheap_drop_need(frames, record->access);
	if (xa_empty(&record->cells))
		return;
	xa_for_each(&record->cells, key, cell) {
		kheap_cell_free(frames, cell);
		cond_resched();
	}
}

/* The list grows as it is read, and nothing is freed while a link to it may be followed. */
static void reap(struct frames *frames)
{
	struct record *record, *next;

	list_for_each_entry(record, &frames->dying, in_list) {
		drop_references(frames, record);
		cond_resched();
	}
	list_for_each_entry_safe(record, next, &frames->dying, in_list) {
		kheap_record_free(frames, record);
		cond_resched();
	}
	INIT_LIST_HEAD(&frames->dying);
}

static void rescue(struct frames *frames, struct record *needed)
{
	if (needed->state != KHEAP_RECORD_FREED)
		return;
	needed->state = KHEAP_RECORD_KEPT;
	list_move_tail(&needed->in_list, &frames->resting);
	frames->kept++;
}

/* Free the kept records that only other such records need. Returns true if there were any. */
bool kheap_kept_sweep(struct frames *frames)
{
	struct record *record, *next;
	u64 kept = frames->kept;

	if (!frames->doubts)
		return false;
	list_for_each_entry(record, &frames->resting, in_list) {
		record->unexplained = record->needs;
		cond_resched();
	}
	list_for_each_entry(record, &frames->resting, in_list) {
		kheap_visit_needs(frames, record, kheap_explain_need);
		cond_resched();
	}
	list_for_each_entry_safe(record, next, &frames->resting, in_list) {
		if (!record->unexplained)
			condemn(frames, record);
		cond_resched();
	}
	list_for_each_entry(record, &frames->resting, in_list) {
		kheap_visit_needs(frames, record, rescue);
		cond_resched();
	}
	reap(frames);
	frames->doubts = 0;
	return frames->kept < kept;
}

/* Ends each operation that may have dropped a need or a pointer, or freed a record. */
void kheap_kept_settle(struct frames *frames)
{
	reap(frames);
	if (frames->doubts * SWEPT_PER_DOUBT >= frames->kept)
		kheap_kept_sweep(frames);
	kheap_reclaim_serve(frames->heap);
}
