// SPDX-License-Identifier: GPL-2.0
/*
 * The control stacks, a record on each row: of one heap in its folder, and of all
 * the reader's heaps, private ones too, in /proc/kheap/frames.
 *
 * The heap is entered for one row at a time, so its program may run meanwhile. If
 * the next record has gone by then, that heap's rows end.
 */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/seq_file.h>

#include "frame/frame.h"
#include "heap/table.h"
#include "iface.h"

struct frames_reader {
	/* The row that is held: its position, its heap's number and its record. */
	loff_t position;
	u32 heap;
	struct kheap_record record;
	struct kheap_field fields[KHEAP_FIELDS_MAX];
};

static int read_record(struct frames_reader *reader, struct kheap *heap, u64 handle)
{
	int err = kheap_enter(heap);

	if (err)
		return err == -ENODEV ? -ENOENT : err;
	reader->heap = heap->id;
	reader->record = (struct kheap_record){ .handle = handle, .count = KHEAP_FIELDS_MAX };
	err = kheap_frame_record(heap, &reader->record, reader->fields);
	kheap_leave(heap);
	return err;
}

static bool may_see(const struct seq_file *file, const struct kheap *heap)
{
	return !heap->driver && (uid_eq(heap->owner, file->file->f_cred->euid) ||
				 file_ns_capable(file->file, &init_user_ns, CAP_SYS_ADMIN));
}

/* Read the record @handle of the heap @id, or else the first record of a later heap. */
static int read_any_heap(struct seq_file *file, u32 id, u64 handle)
{
	int err = -ENOENT;
	struct kheap *heap;

	while (err == -ENOENT && (heap = kheap_table_next(id))) {
		if (may_see(file, heap))
			err = read_record(file->private, heap, heap->id == id ? handle : 0);
		id = heap->id + 1;
		handle = 0;
		kheap_put(heap);
		cond_resched();
	}
	return err;
}

static int read_next(struct seq_file *file, bool first)
{
	struct kheap *only = kheap_of_seq_file(file);
	struct frames_reader *reader = file->private;
	u64 next = first ? 0 : reader->record.next;

	if (only)
		return first || next ? read_record(reader, only, next) : -ENOENT;
	return read_any_heap(file, first ? 0 : reader->heap + !next, next);
}

/* The position is a row's number, and 0 is the heading. seq_file seeks by reading from 0. */
static void *frames_start(struct seq_file *file, loff_t *position)
{
	struct frames_reader *reader = file->private;

	if (!*position)
		return SEQ_START_TOKEN;
	return *position == reader->position ? reader : NULL;
}

static void *frames_next(struct seq_file *file, void *item, loff_t *position)
{
	struct frames_reader *reader = file->private;
	int err = read_next(file, item == SEQ_START_TOKEN);

	++*position;
	reader->position = err ? 0 : *position;
	if (err)
		return err == -ENOENT ? NULL : ERR_PTR(err);
	return reader;
}

static void show_field(struct seq_file *file, const struct kheap_field *field)
{
	static const char *const roles[] = KHEAP_ROLE_NAMES;
	const struct kheap_value *value = &field->value;

	seq_puts(file, field->name[0] ? field->name : roles[field->role]);
	if (field->length > 1 || field->role == KHEAP_ROLE_ARRAY)
		seq_printf(file, "[%llu]@%llu", field->length, field->address);
	else if (value->kind == KHEAP_VALUE_POINTER)
		seq_put_decimal_ll(file, "=&", value->word);
	else if (value->kind == KHEAP_VALUE_PROCEDURE)
		seq_put_decimal_ll(file, "=proc", value->word);
	else
		seq_put_decimal_ll(file, "=", value->word);
}

static int frames_show(struct seq_file *file, void *item)
{
	static const char *const states[] = KHEAP_RECORD_STATE_NAMES;
	const struct frames_reader *reader = file->private;
	const struct kheap_record *record = &reader->record;

	if (item == SEQ_START_TOKEN) {
		seq_puts(file,
			 "heap\tactivity\tdepth\tstate\tprocedure\toffset\tsp\ttop\tfields\n");
		return 0;
	}
	seq_printf(file, "%u\t%u\t%u\t%s\t%s\t%llu\t%llu\t%llu", reader->heap, record->activity,
		   record->depth, states[record->state], record->name, record->offset, record->sp,
		   record->offset + record->size);
	for (u32 i = 0; i < record->count; i++) {
		seq_putc(file, i ? ' ' : '\t');
		show_field(file, &reader->fields[i]);
	}
	seq_putc(file, '\n');
	return 0;
}

static const struct seq_operations frames_operations = {
	.start = frames_start,
	.next = frames_next,
	.stop = kheap_seq_stop,
	.show = frames_show,
};

/* Add the file for @heap or, if that is NULL, the one for all heaps. */
struct proc_dir_entry *kheap_proc_add_frames(struct proc_dir_entry *parent, struct kheap *heap)
{
	return proc_create_seq_private("frames", heap ? 0400 : 0444, parent, &frames_operations,
				       sizeof(struct frames_reader), heap);
}
