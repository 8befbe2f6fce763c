// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a conservative heap's roots from the mutator's own memory.
 *
 * That may fault for as long as the mutator likes, so it is not done under the heap's lock, and
 * a collection starts too deep inside a call for the lock to be dropped. So a collection that has
 * no snapshot of the roots gives up with KHEAP_CALL_AGAIN. At the end of the call, this file
 * leaves the heap, takes the snapshot, and has the call made again. The mutator is in the kernel
 * all the while, so its memory does not change.
 */
#include <linux/ptrace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "scanner.h"

/* The bytes below the stack pointer that a function may use: the most of any ABI. */
#define RED_ZONE 512

/* All that a snapshot needs to know of the heap, which may die while it is being taken. */
struct reader {
	struct kheap_mutator mutator;
	unsigned int granule_shift;
	u64 high_water;
	u8 buffer[SZ_1K] __aligned(8);
};

static void note_pointers(const struct reader *reader, size_t size,
			  struct kheap_root_snapshot *snapshot)
{
	unsigned int word_size = reader->mutator.word_size, shift = reader->granule_shift;

	for (size_t at = 0; at + word_size <= size; at += word_size) {
		unsigned long word = kheap_read_word(reader->buffer + at, word_size);
		unsigned long offset = word - reader->mutator.address;

		if (offset <= reader->high_water)
			__set_bit(2 * (offset >> shift) + !IS_ALIGNED(offset, BIT(shift)),
				  snapshot->bits);
	}
}

static int read_range(struct reader *reader, const struct kheap_roots *range,
		      struct kheap_root_snapshot *snapshot)
{
	u64 stack = user_stack_pointer(current_pt_regs()) - RED_ZONE;
	u64 at = range->start, end = at + range->size;

	if ((range->flags & KHEAP_ROOTS_STACK) && stack >= at && stack < end)
		at = stack;
	for (at = ALIGN(at, reader->mutator.word_size); at < end; at += sizeof(reader->buffer)) {
		size_t size = min_t(u64, end - at, sizeof(reader->buffer));

		if (copy_from_user(reader->buffer, u64_to_user_ptr(at), size))
			return -EFAULT;
		if (fatal_signal_pending(current))
			return -EINTR;
		note_pointers(reader, size, snapshot);
		cond_resched();
	}
	return 0;
}

/* This leaves the heap for a while. Returns NULL if memory is short. */
static struct kheap_root_snapshot *take_snapshot(struct kheap *heap)
{
	unsigned long bit_count = 2 * ((heap->tally.high_water >> heap->arena->granule_shift) + 1);
	struct reader *reader = kmalloc(sizeof(*reader), heap->gfp);
	struct kheap_root_snapshot *snapshot;

	snapshot = kvzalloc(struct_size(snapshot, bits, BITS_TO_LONGS(bit_count)), heap->gfp);
	if (!reader || !snapshot) {
		kfree(reader);
		kvfree(snapshot);
		return NULL;
	}
	snapshot->bit_count = bit_count;
	reader->mutator = reclaim_of(heap)->scanner->mutator;
	reader->granule_shift = heap->arena->granule_shift;
	reader->high_water = heap->tally.high_water;

	mutex_unlock(&heap->mutex);
	for (unsigned int i = 0; i < reader->mutator.range_count && !snapshot->error; i++) {
		snapshot->bad_range = reader->mutator.ranges[i].start;
		snapshot->error = read_range(reader, &reader->mutator.ranges[i], snapshot);
	}
	kfree(reader);
	mutex_lock(&heap->mutex);
	return snapshot;
}

static void drop_snapshot(struct kheap *heap)
{
	struct kheap_scanner *scanner = reclaim_of(heap)->scanner;

	kvfree(scanner->snapshot);
	scanner->snapshot = NULL;
	heap->call_unfinished = false;
}

bool kheap_mutator_finish_call(struct kheap *heap, int *err)
{
	struct kheap_root_snapshot *snapshot;

	/* The call that needs finishing is the mutator's, and it has left the heap for now. */
	if (!kheap_is_mutator(heap))
		return false;
	if (reclaim_of(heap)->scanner->snapshot) {
		drop_snapshot(heap);
		return false;
	}

	snapshot = take_snapshot(heap);
	if (!snapshot || heap->dead) {
		if (*err == KHEAP_CALL_AGAIN)
			*err = heap->dead ? -ENODEV : -ENOMEM;
		kvfree(snapshot);
		return false;
	}
	reclaim_of(heap)->scanner->snapshot = snapshot;
	if (*err == KHEAP_CALL_AGAIN)
		return true;
	/* The call itself is done. It was the head of the queue that wanted a collection. */
	kheap_queue_serve(heap);
	drop_snapshot(heap);
	return false;
}
