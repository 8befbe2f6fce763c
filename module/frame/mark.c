// SPDX-License-Identifier: GPL-2.0
/* Sealing a static heap, and marking and releasing a stack heap, by address and by handle. */
#include <linux/export.h>
#include <linux/sched/signal.h>
#include <kheap/stack.h>

#include "policy/stack/stack.h"
#include "reclaim/reclaim.h"
#include "frame.h"

/* Blocks popped each time that a driver's heap is locked. */
#define POP_STEP 64

static bool is_stack(const struct kheap *heap)
{
	return heap->description.policy == &kheap_stack_policy;
}

/* A driver must be able to free blocks for a task that is dying. */
static bool is_cut_short(const struct kheap *heap)
{
	return !heap->driver && fatal_signal_pending(current);
}

/* Each top that the stack can be popped to is 0, or the end of a live block. */
static int check_mark(struct kheap *heap, u64 top)
{
	const struct stack_block *block;

	if (!is_stack(heap))
		return -EOPNOTSUPP;
	block = kheap_stack_below(heap->arena, top);
	return top == (block ? stack_block_end(heap->arena, block) : 0) ? 0 : -ESTALE;
}

/*
 * Slots are reused last in, first out too, so on a stack they lie in the order of
 * their blocks, and a search down from *@index ends at once. Only slots that
 * dangling pointers held back make it longer, up to the whole table for each block.
 */
static u64 handle_of(struct kheap *heap, const struct stack_block *block, u32 *index)
{
	const struct kheap_handles *table = &heap->handles;

	for (;; cond_resched()) {
		*index = (*index ?: table->count) - 1;
		if (kheap_slot_is_live(table, *index) &&
		    table->slots[*index].offset == block->offset)
			return table->slots[*index].handle;
	}
}

static u32 index_above_top(const struct kheap *heap)
{
	return heap->handles.first_free ? heap->handles.first_free - 1 : heap->handles.count;
}

int kheap_handle_mark(struct kheap *heap, struct kheap_mark *mark)
{
	u32 index = index_above_top(heap);
	const struct stack_block *highest;

	if (!is_stack(heap))
		return -EOPNOTSUPP;
	highest = stack_highest(kheap_state(heap->arena));
	mark->top = stack_top(heap->arena);
	mark->handle = highest ? handle_of(heap, highest, &index) : 0;
	return 0;
}

static int check_above(struct kheap *heap, struct kheap_release *release)
{
	u32 index = index_above_top(heap);

	for (u64 top = stack_top(heap->arena); top > release->top; cond_resched()) {
		const struct stack_block *block = kheap_stack_below(heap->arena, top);
		u64 handle = handle_of(heap, block, &index);
		int err = is_cut_short(heap) ? -EINTR : kheap_reclaim_may_free(heap, handle);

		if (err) {
			release->handle = handle;
			return err;
		}
		top = block->floor;
	}
	return 0;
}

/* It frees all or none, unless the caller is killed on the way. */
int kheap_handle_release(struct kheap *heap, struct kheap_release *release)
{
	u32 index = index_above_top(heap);
	int err;

	*release = (struct kheap_release){ .top = release->top };
	err = check_mark(heap, release->top) ?: check_above(heap, release);
	while (!err && stack_top(heap->arena) > release->top) {
		struct kheap_block block = {
			.handle = handle_of(heap, stack_highest(kheap_state(heap->arena)), &index),
		};

		err = is_cut_short(heap) ? -EINTR : kheap_reclaim_free(heap, &block);
		release->freed_blocks += !err;
		cond_resched();
	}
	return err;
}

int kheap_seal_locked(struct kheap *heap)
{
	if (heap->description.policy != &kheap_static_policy)
		return -EOPNOTSUPP;
	kheap_static_seal(heap->arena);
	return 0;
}

/**
 * kheap_seal() - let a static heap bind no more blocks
 * @heap: the heap
 *
 * From now on kheap_alloc() gives -EPERM.
 *
 * Context: As for kheap_free().
 * Return: 0, or -EOPNOTSUPP if the policy is not ``static``.
 */
int kheap_seal(struct kheap *heap)
{
	int err;

	kheap_lock(heap);
	err = kheap_seal_locked(heap);
	kheap_unlock(heap);
	return err;
}
EXPORT_SYMBOL_GPL(kheap_seal);

/**
 * kheap_mark() - remember the top of a stack heap
 * @heap: the heap
 * @mark: where the address of the top goes
 *
 * Context: As for kheap_free().
 * Return: 0, or -EOPNOTSUPP if the policy is not ``stack``.
 */
int kheap_mark(struct kheap *heap, u64 *mark)
{
	if (!is_stack(heap))
		return -EOPNOTSUPP;
	kheap_lock(heap);
	*mark = heap->range.base + stack_top(heap->arena);
	kheap_unlock(heap);
	return 0;
}
EXPORT_SYMBOL_GPL(kheap_mark);

/* -EAGAIN if there are more. */
static int pop_some(struct kheap *heap, u64 top)
{
	int err = check_mark(heap, top);

	for (unsigned int i = 0; !err && stack_top(heap->arena) > top; i++) {
		struct kheap_request request = { stack_highest(kheap_state(heap->arena))->offset };

		err = i < POP_STEP ? kheap_block_free(heap, &request) : -EAGAIN;
	}
	return err;
}

/**
 * kheap_release() - free every block above a mark
 * @heap: the heap
 * @mark: from kheap_mark()
 *
 * Each block is counted and traced as by kheap_free(). The lock is dropped now and
 * then, so interrupts are never off for long.
 *
 * Context: As for kheap_free().
 * Return: 0; -ESTALE if the stack has been popped below the mark, so that no block
 * ends there; -EBUSY if a block above it is pinned; or as for kheap_mark().
 */
int kheap_release(struct kheap *heap, u64 mark)
{
	struct kheap_release release = { .top = mark - heap->range.base };
	int err;

	for (;;) {
		kheap_lock(heap);
		err = heap->by_handle ? kheap_handle_release(heap, &release) :
					pop_some(heap, release.top);
		kheap_unlock(heap);
		if (err != -EAGAIN)
			return err;
		if (!heap->atomic)
			cond_resched();
	}
}
EXPORT_SYMBOL_GPL(kheap_release);
