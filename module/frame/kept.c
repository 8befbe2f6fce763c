// SPDX-License-Identifier: GPL-2.0
/*
 * Records that outlive their call.
 *
 * A record counts the access links and procedure values that need it. If some are
 * left when its call ends it is kept, and it is freed when the last one goes.
 *
 * Counts cannot free kept records that need only each other. Whenever a kept record is
 * left with needs, it is suspected of being in such a cycle. The kept records are swept
 * once there is a suspect for every SWEPT_PER_SUSPECT of them, so that each suspect costs
 * a constant time. A full heap is also swept before it refuses a call.
 */
#include "record.h"

#define SWEPT_PER_SUSPECT 64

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

void kheap_discount_need(struct frames *frames, struct record *needed)
{
	needed->outside_needs--;
}

/* How many of its needs are not the record's own. */
u64 kheap_needed_elsewhere(struct frames *frames, struct record *record)
{
	record->outside_needs = record->needs;
	if (record->needs)
		kheap_visit_needs(frames, record, kheap_discount_need);
	return record->outside_needs;
}

static void mark_dying(struct frames *frames, struct record *record)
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
		frames->cycle_suspects++;
	else
		mark_dying(frames, needed);
}

/* The record is on no control stack now. kheap_kept_settle() may free it. */
void kheap_record_end(struct frames *frames, struct record *record)
{
	list_add_tail(&record->in_list, &frames->ended);
	if (frames->storage == STORAGE_STATIC) {
		record->state = KHEAP_RECORD_IDLE;
		return;
	}
	record->state = KHEAP_RECORD_KEPT;
	frames->kept++;
	if (kheap_needed_elsewhere(frames, record))
		frames->cycle_suspects++;
	else
		mark_dying(frames, record);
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
static void free_dying(struct frames *frames)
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

static void revive(struct frames *frames, struct record *needed)
{
	if (needed->state != KHEAP_RECORD_FREED)
		return;
	needed->state = KHEAP_RECORD_KEPT;
	list_move_tail(&needed->in_list, &frames->ended);
	frames->kept++;
}

/* Free the kept records that only other such records need. Returns true if there were any. */
bool kheap_kept_sweep(struct frames *frames)
{
	struct record *record, *next;
	u64 kept = frames->kept;

	if (!frames->cycle_suspects)
		return false;
	list_for_each_entry(record, &frames->ended, in_list) {
		record->outside_needs = record->needs;
		cond_resched();
	}
	list_for_each_entry(record, &frames->ended, in_list) {
		kheap_visit_needs(frames, record, kheap_discount_need);
		cond_resched();
	}
	list_for_each_entry_safe(record, next, &frames->ended, in_list) {
		if (!record->outside_needs)
			mark_dying(frames, record);
		cond_resched();
	}
	list_for_each_entry(record, &frames->ended, in_list) {
		kheap_visit_needs(frames, record, revive);
		cond_resched();
	}
	free_dying(frames);
	frames->cycle_suspects = 0;
	return frames->kept < kept;
}

/* Ends each operation that may have dropped a need or a pointer, or freed a record. */
void kheap_kept_settle(struct frames *frames)
{
	free_dying(frames);
	if (frames->cycle_suspects * SWEPT_PER_SUSPECT >= frames->kept)
		kheap_kept_sweep(frames);
	kheap_queue_serve(frames->heap);
}
