// SPDX-License-Identifier: GPL-2.0
/*
 * A conservative heap's one mutator: the thread that maps it, for as long as that
 * thread runs the same program. The module cannot stop a thread to read its stack, so it collects
 * only when the mutator has stopped itself, by making a call.
 *
 * Addresses in the blocks mean something at only one place, so the first mapping
 * settles where every later one must be.
 */
#include <linux/compat.h>
#include <linux/mm.h>
#include <linux/pid.h>
#include <linux/uaccess.h>

#include "scanner.h"

static bool is_task(const struct kheap_mutator *mutator, struct task_struct *task)
{
	return mutator->thread == task_pid(task) &&
	       mutator->exec_id == READ_ONCE(task->self_exec_id);
}

static bool is_another_live_thread(const struct kheap_mutator *mutator)
{
	struct task_struct *task;
	bool live;

	rcu_read_lock();
	task = pid_task(mutator->thread, PIDTYPE_PID);
	live = task && task != current && is_task(mutator, task) && !kheap_is_exiting(task);
	rcu_read_unlock();
	return live;
}

bool kheap_is_mutator(const struct kheap *heap)
{
	return kheap_is_conservative(heap) && is_task(&reclaim_of(heap)->scanner->mutator, current);
}

/* The calling thread is about to map the heap. */
int kheap_mutator_map(struct kheap *heap, struct vm_area_struct *vma)
{
	struct kheap_mutator *mutator;

	if (!kheap_is_conservative(heap))
		return 0;
	if (vma_pages(vma) != PFN_UP(heap->range.size))
		return -EINVAL;
	mutator = &reclaim_of(heap)->scanner->mutator;
	if (is_another_live_thread(mutator) ||
	    (mutator->address && mutator->address != vma->vm_start))
		return -EBUSY;
	if (is_task(mutator, current))
		return 0;

	put_pid(mutator->thread);
	mutator->thread = get_pid(task_pid(current));
	mutator->exec_id = current->self_exec_id;
	mutator->address = vma->vm_start;
	mutator->word_size = in_compat_syscall() ? sizeof(u32) : sizeof(long);
	/* An earlier mutator's ranges were in its own memory. */
	mutator->range_count = 0;
	return 0;
}

/* If a conservative heap's mapping moved, the addresses in its blocks would all be wrong. */
bool kheap_mapping_may_move(const struct kheap *heap)
{
	return !kheap_is_conservative(heap);
}

/* -EPERM if any thread but the caller may be using the mapping. */
int kheap_mutator_check_stopped(struct kheap *heap, struct kheap_why *why)
{
	bool running = is_another_live_thread(&reclaim_of(heap)->scanner->mutator) ||
		       (!kheap_is_mutator(heap) && atomic_read(&heap->maps));

	/* A thread that is closing its files on the way out has no memory left to scan. */
	if (!heap->driver && (running || kheap_is_exiting(current)))
		return kheap_refuse(why, -EPERM,
				    "a conservative heap is collected only in the calls of the thread that mapped it");
	return 0;
}

static int check_roots(struct kheap *heap, const struct kheap_roots *roots)
{
	if ((roots->flags & ~KHEAP_ROOTS_STACK) || roots->pad || roots->size > ULONG_MAX ||
	    roots->start > ULONG_MAX - roots->size)
		return -EINVAL;
	if (!kheap_is_conservative(heap))
		return -EOPNOTSUPP;
	if (heap->driver)
		return 0;
	if (!kheap_is_mutator(heap))
		return -EPERM;
	return access_ok(u64_to_user_ptr(roots->start), roots->size) ? 0 : -EFAULT;
}

static int store_range(struct kheap_mutator *mutator, const struct kheap_roots *roots)
{
	struct kheap_roots *range = mutator->ranges, *end = range + mutator->range_count;

	while (range < end && range->start != roots->start)
		range++;
	if (!roots->size) {
		if (range == end)
			return -ENOENT;
		*range = mutator->ranges[--mutator->range_count];
		return 0;
	}
	if (range == mutator->ranges + KHEAP_RANGES_MAX)
		return -ENOBUFS;
	mutator->range_count += range == end;
	*range = *roots;
	return 0;
}

int kheap_mutator_set_roots(struct kheap *heap, const struct kheap_roots *roots)
{
	return check_roots(heap, roots) ?: store_range(&reclaim_of(heap)->scanner->mutator, roots);
}
