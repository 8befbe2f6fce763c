// SPDX-License-Identifier: GPL-2.0
/* Values, what they keep alive, and the words that hold them. */
#include "heap/handle.h"
#include "record.h"

/* The record that a procedure value needs, or NULL. */
struct record *kheap_value_needs(const struct frames *frames, const struct kheap_value *value)
{
	return value->kind == KHEAP_VALUE_PROCEDURE ? kheap_record_find(frames, value->handle) :
						      NULL;
}

static int check_pointer(struct frames *frames, struct kheap_value *value)
{
	struct kheap *heap = frames->heap;
	u32 index;
	int err = value->procedure ? -EINVAL : kheap_handle_find(heap, value->handle, &index);

	if (!err)
		value->word = heap->handles.entries[index].offset;
	return err;
}

static int check_procedure(struct frames *frames, struct kheap_value *value)
{
	const struct procedure *procedure = kheap_procedure_find(frames, value->procedure);
	const struct record *parent = kheap_value_needs(frames, value);

	if (!procedure)
		return -ENOENT;
	if (value->handle && !parent)
		return -ESTALE;
	value->word = procedure->number;
	return procedure->parent == (parent ? parent->procedure : NULL) ? 0 : -EACCES;
}

/* See that a value means something now, and bring its word up to date. */
int kheap_value_check(struct frames *frames, struct kheap_value *value)
{
	switch (value->kind) {
	case KHEAP_VALUE_NUMBER:
		return value->handle || value->procedure ? -EINVAL : 0;
	case KHEAP_VALUE_POINTER:
		return check_pointer(frames, value);
	case KHEAP_VALUE_PROCEDURE:
		return check_procedure(frames, value);
	default:
		return -EINVAL;
	}
}

/* Keep alive what a checked value refers to. */
int kheap_value_retain(struct frames *frames, const struct kheap_value *value)
{
	struct record *needed = kheap_value_needs(frames, value);

	if (needed)
		needed->needs++;
	return value->kind == KHEAP_VALUE_POINTER ? kheap_hold(frames->heap, value->handle) : 0;
}

void kheap_value_release(struct frames *frames, const struct kheap_value *value)
{
	struct record *needed = kheap_value_needs(frames, value);

	if (needed)
		kheap_drop_need(frames, needed);
	if (value->kind == KHEAP_VALUE_POINTER)
		kheap_unhold(frames->heap, value->handle);
}

/* A number is stored in the heap's bytes alone. */
static size_t entry_bytes(const struct kheap_value *value)
{
	return value->kind == KHEAP_VALUE_NUMBER ? 0 : KHEAP_XA_ENTRY_BYTES;
}

static int charge_entry(struct frames *frames, const struct kheap_value *value)
{
	if (entry_bytes(value) && !kheap_charge(frames->heap, entry_bytes(value)))
		return -ENOMEM;
	frames->entry_bytes += entry_bytes(value);
	return 0;
}

static void uncharge_entry(struct frames *frames, const struct kheap_value *value)
{
	if (entry_bytes(value))
		kheap_uncharge(frames->heap, entry_bytes(value));
	frames->entry_bytes -= entry_bytes(value);
}

struct cell *kheap_cell_new(struct frames *frames, const struct kheap_value *value)
{
	struct cell *cell = kheap_pool_get(frames->heap->arena, &frames->cells);
	int err;

	if (!cell)
		return ERR_PTR(-ENOMEM);
	err = charge_entry(frames, value);
	if (!err) {
		err = kheap_value_retain(frames, value);
		if (err)
			uncharge_entry(frames, value);
	}
	if (err) {
		kheap_pool_put(&frames->cells, cell);
		return ERR_PTR(err);
	}
	cell->value = *value;
	return cell;
}

void kheap_cell_free(struct frames *frames, struct cell *cell)
{
	uncharge_entry(frames, &cell->value);
	kheap_value_release(frames, &cell->value);
	kheap_pool_put(&frames->cells, cell);
}

/* Get the memory that kheap_word_store() will need, since that cannot fail. */
int kheap_word_prepare(struct record *record, unsigned long key, const struct kheap_value *value)
{
	return value->kind == KHEAP_VALUE_NUMBER ? 0 : xa_reserve(&record->cells, key, GFP_KERNEL);
}

/* Put @cell's value, or 0 for NULL, in the first word of a span. It takes over the cell. */
void kheap_word_store(struct frames *frames, struct record *record, const struct span *word,
		      struct cell *cell)
{
	struct cell *old = NULL;

	*word_at(frames, word->address) = cell ? cell->value.word : 0;
	if (cell && cell->value.kind == KHEAP_VALUE_NUMBER) {
		kheap_cell_free(frames, cell);
		cell = NULL;
	}
	if (cell || !xa_empty(&record->cells))
		old = xa_store(&record->cells, word->key, cell, GFP_KERNEL);
	if (old)
		kheap_cell_free(frames, old);
}

/* -ESTALE, with @value set all the same, for a pointer to a block that was freed. */
int kheap_word_load(struct frames *frames, struct record *record, const struct span *word,
		    struct kheap_value *value)
{
	const struct cell *cell = xa_load(&record->cells, word->key);
	s64 *bytes = word_at(frames, word->address);
	int err;

	if (!cell) {
		*value = (struct kheap_value){ .word = READ_ONCE(*bytes) };
		return 0;
	}
	*value = cell->value;
	err = kheap_value_check(frames, value);
	/* A block may have moved since the pointer was stored. */
	*bytes = value->word;
	return err;
}
