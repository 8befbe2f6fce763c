// SPDX-License-Identifier: GPL-2.0
/* Sealing a static heap, and marking and releasing a stack heap, by address and by handle. */
#include <linux/export.h>
#include <linux/sched/signal.h>
#include <kheap/stack.h>

#include "handle.h"
#include "stack.h"

/* Blocks popped each time that a driver's heap is locked. */
#define POP_STEP 64

/* A driver must be able to free blocks for a task that is dying. */
static bool is_cut_short(const struct kheap *heap)
{
	return !heap->driver && fatal_signal_pending(current);
}

/* Each top that the stack can be popped to is 0, or the end of a live block. */
static int check_mark(struct kheap *heap, u64 top)
{
	if (!kheap_is_stack(heap))
		return -EOPNOTSUPP;
	return top == kheap_stack_top_below(heap, top) ? 0 : -ESTALE;
}

/* Find the highest block between @mark and @limit, if there is one. */
static bool find_above(struct kheap *heap, u64 mark, u64 limit, struct kheap_request *block)
{
	return kheap_stack_below(heap, limit, block) && block->offset >= mark;
}

/*
 * The entries of the handle table are also reused last in, first out. So on a stack they lie
 * in the order of their blocks, and a search down from *@index ends at once. It takes longer
 * only where dangling pointers have kept entries from being reused.
 */
static u64 handle_of(struct kheap *heap, const struct kheap_request *block, u32 *index)
{
	const struct kheap_handles *table = &heap->handles;

	for (;; cond_resched()) {
		*index = (*index ?: table->count) - 1;
		if (kheap_entry_is_live(table, *index) &&
		    table->entries[*index].offset == block->offset)
			return table->entries[*index].handle;
	}
}

static u32 index_above_top(const struct kheap *heap)
{
	return heap->handles.first_free ? heap->handles.first_free - 1 : heap->handles.count;
}

int kheap_stack_mark(struct kheap *heap, struct kheap_mark *mark)
{
	u32 index = index_above_top(heap);
	struct kheap_request highest;

	if (!kheap_is_stack(heap))
		return -EOPNOTSUPP;
	mark->top = kheap_stack_top(heap);
	mark->handle = kheap_stack_highest(heap, &highest) ? handle_of(heap, &highest, &index) : 0;
	return 0;
}

/* See that every block above the mark may be freed, or else name one that may not. */
static int check_above(struct kheap *heap, struct kheap_release *release)
{
	struct kheap_request block = { .offset = U64_MAX };
	u32 index = index_above_top(heap);

	while (find_above(heap, release->top, block.offset, &block)) {
		u64 handle = handle_of(heap, &block, &index);
		int err = is_cut_short(heap) ? -EINTR : kheap_handle_may_free(heap, handle);

		if (err) {
			release->handle = handle;
			return err;
		}
		cond_resched();
	}
	return 0;
}

/* By handle. It frees all the blocks above the mark or none, unless the caller is killed. */
int kheap_stack_release(struct kheap *heap, struct kheap_release *release)
{
	u32 index = index_above_top(heap);
	struct kheap_request highest;
	int err;

	*release = (struct kheap_release){ .top = release->top };
	err = check_mark(heap, release->top) ?: check_above(heap, release);
	while (!err && find_above(heap, release->top, U64_MAX, &highest)) {
		struct kheap_block block = { .handle = handle_of(heap, &highest, &index) };

		err = is_cut_short(heap) ? -EINTR : kheap_handle_free(heap, &block);
		release->freed_blocks += !err;
		cond_resched();
	}
	return err;
}

int kheap_static_seal(struct kheap *heap)
{
	if (!kheap_is_static(heap))
		return -EOPNOTSUPP;
	heap->arena->policy->seal(heap->arena);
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
	err = kheap_static_seal(heap);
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
	if (!kheap_is_stack(heap))
		return -EOPNOTSUPP;
	kheap_lock(heap);
	*mark = heap->range.base + kheap_stack_top(heap);
	kheap_unlock(heap);
	return 0;
}
EXPORT_SYMBOL_GPL(kheap_mark);

/* -EAGAIN if there are more. */
static int pop_some(struct kheap *heap, u64 top)
{
	struct kheap_request highest;
	int err = check_mark(heap, top);

	for (unsigned int i = 0; !err && find_above(heap, top, U64_MAX, &highest); i++)
		err = i < POP_STEP ? kheap_block_free(heap, &highest) : -EAGAIN;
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
		err = heap->by_handle ? kheap_stack_release(heap, &release) :
					pop_some(heap, release.top);
		kheap_unlock(heap);
		if (err != -EAGAIN)
			return err;
		if (!heap->atomic)
			cond_resched();
	}
}
EXPORT_SYMBOL_GPL(kheap_release);
