/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An activation record is a block of the heap, in words, from its lowest address:
 *
 *            actual parameters
 *            their count
 *            return value
 *            return address   \ saved machine status
 *            saved top        /
 *            access link        only if the procedure is nested
 *     SP ->  control link       the caller's SP
 *            locals
 *            temporaries
 *            run-time arrays
 *     top ->
 *
 * Userspace can write those bytes, so the kernel believes only the numbers among
 * them. The links, pointers and procedure values there are copies, for people to
 * look at, of what a side record holds.
 */
#ifndef _KHEAP_RECORD_H
#define _KHEAP_RECORD_H

#include <linux/xarray.h>
#include <kheap/pool.h>

#include "heap/charge.h"
#include "reclaim/hold.h"
#include "frame.h"

/* Where a procedure's records live, which follows from the heap's policy. */
enum storage {
	STORAGE_STATIC,
	STORAGE_STACK,
	STORAGE_HEAP,
};

struct procedure {
	char name[KHEAP_NAME_MAX];
	struct procedure *parent;
	/* On a static heap, its one record. */
	struct record *bound;
	/* The size of a record, and how far into it SP points. */
	u64 size;
	u64 sp;
	u32 number;
	u32 params;
	u32 count;
	struct kheap_variable variables[];
};

/* A value that the kernel keeps, and that keeps alive whatever it refers to. */
struct cell {
	struct cell *next;
	struct kheap_value value;
};

/* Parameters that no call has passed yet, the latest first. */
struct waiting {
	struct cell *latest;
	u32 count;
};

/* The words of a variable. Each word of a record and of its arrays has a key of its own. */
struct span {
	u64 address;
	u64 length;
	unsigned long key;
};

struct array {
	struct array *next;
	char name[KHEAP_NAME_MAX];
	struct span span;
	/* Its own block, if the record had no room to grow; else 0. */
	u64 handle;
};

struct record {
	struct procedure *procedure;
	/* The control link, while it runs, and the access link. */
	struct record *caller;
	struct record *access;
	/* The block, which never moves. */
	u64 handle;
	u64 offset;
	u64 size;
	u64 serial;
	u64 return_address;
	/* The value that it returned. It is kept only to be shown, and keeps nothing alive. */
	struct kheap_value returned;
	/* What the caller had evaluated for a later call. */
	struct waiting left_waiting;
	/* A cell for each word that is not a number, by its key. */
	struct xarray cells;
	/* Its run-time arrays, the latest first. */
	struct array *arrays;
	/* Unless it is running, it is in frames->ended or frames->dying. */
	struct list_head in_list;
	/* The access links and procedure values that refer to it. */
	u64 needs;
	/* During a pass over some records: the needs that come from none of those. */
	u64 outside_needs;
	u32 depth;
	u8 activity;
	/* An enum kheap_record_state. */
	u8 state;
};

struct activity {
	struct record *running;
	struct record *outermost;
	struct waiting waiting;
	struct kheap_value result;
};

/* Made when a heap first needs it, so that other heaps pay nothing. */
struct frames {
	struct kheap_holder holder;
	struct kheap *heap;
	enum storage storage;
	struct xarray procedures;
	u32 procedure_count;
	u32 record_count;
	u64 calls;
	/* Each record, at the index of its handle's entry. */
	struct record **by_index;
	u32 index_count;
	struct kheap_pool records;
	struct kheap_pool cells;
	struct kheap_pool arrays;
	/* What the cells have been charged for their entries in xarrays. */
	size_t entry_bytes;
	/* Records that are kept or idle, and those about to be freed. */
	struct list_head ended;
	struct list_head dying;
	/* How many records are kept, and how many may be in cycles: see kept.c. */
	u64 kept;
	u64 cycle_suspects;
	struct activity activities[KHEAP_ACTIVITIES_MAX];
};

static inline u64 record_sp(const struct record *record)
{
	return record ? record->offset + record->procedure->sp : KHEAP_NOWHERE;
}

/* The address of one of the fields from the count to the control link. */
static inline u64 record_field(const struct record *record, enum kheap_role role)
{
	if (role == KHEAP_ROLE_CONTROL_LINK)
		return record_sp(record);
	return record->offset + (record->procedure->params + role - KHEAP_ROLE_COUNT) * KHEAP_WORD;
}

static inline struct span variable_span(const struct record *record,
					const struct kheap_variable *variable)
{
	u64 start = record->procedure->sp + variable->offset;

	return (struct span){ record->offset + start, variable->length, start / KHEAP_WORD };
}

static inline s64 *word_at(const struct frames *frames, u64 address)
{
	return frames->heap->range.memory + address;
}

/* frames.c */
struct frames *kheap_frames_find(struct kheap *heap);
struct frames *kheap_frames_get(struct kheap *heap);
struct activity *kheap_activity_get(struct kheap *heap, u32 number, struct frames **frames);
struct kheap_registers kheap_registers(const struct frames *frames,
				       const struct activity *activity);

/* record.c */
struct record *kheap_record_find(const struct frames *frames, u64 handle);
struct record *kheap_record_new(struct frames *frames, struct procedure *procedure);
int kheap_record_extend(struct frames *frames, struct record *record, struct array *array);
bool kheap_record_on_top(const struct frames *frames, const struct record *record);
void kheap_record_free(struct frames *frames, struct record *record);
int kheap_records_check(struct kheap *heap, struct kheap_why *why);

/* procedure.c */
struct procedure *kheap_procedure_find(struct frames *frames, u32 number);
void kheap_procedures_destroy(struct frames *frames);
int kheap_procedure_bind(struct frames *frames, const struct activity *activity, u32 hops,
			 struct kheap_value *value);

/* value.c */
struct record *kheap_value_needs(const struct frames *frames, const struct kheap_value *value);
int kheap_value_check(struct frames *frames, struct kheap_value *value);
int kheap_value_retain(struct frames *frames, const struct kheap_value *value);
void kheap_value_release(struct frames *frames, const struct kheap_value *value);
struct cell *kheap_cell_new(struct frames *frames, const struct kheap_value *value);
void kheap_cell_free(struct frames *frames, struct cell *cell);
int kheap_word_prepare(struct record *record, unsigned long key, const struct kheap_value *value);
void kheap_word_store(struct frames *frames, struct record *record, const struct span *word,
		      struct cell *cell);
int kheap_word_load(struct frames *frames, struct record *record, const struct span *word,
		    struct kheap_value *value);

/* kept.c */
typedef void (*need_visit_t)(struct frames *frames, struct record *needed);

void kheap_visit_needs(struct frames *frames, struct record *record, need_visit_t visit);
void kheap_discount_need(struct frames *frames, struct record *needed);
void kheap_drop_need(struct frames *frames, struct record *needed);
u64 kheap_needed_elsewhere(struct frames *frames, struct record *record);
void kheap_record_end(struct frames *frames, struct record *record);
bool kheap_kept_sweep(struct frames *frames);
void kheap_kept_settle(struct frames *frames);

/* call.c */
void kheap_show_waiting(struct frames *frames, const struct activity *activity);

#endif /* _KHEAP_RECORD_H */
