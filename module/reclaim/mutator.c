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

int kheap_mutator_map(struct kheap *heap, const struct vm_area_struct *vma)
{
	struct kheap_mutator *mutator = &heap->mutator;
	struct pid *spare = get_pid(task_pid(current));
	int err = -EBUSY;

	spin_lock(&heap->mutator_lock);
	if (!is_another_live_thread(mutator) &&
	    (!mutator->address || mutator->address == vma->vm_start)) {
		mutator->number += !is_task(mutator, current);
		swap(mutator->thread, spare);
		mutator->exec_id = current->self_exec_id;
		WRITE_ONCE(mutator->address, vma->vm_start);
		mutator->word_size = in_compat_syscall() ? sizeof(u32) : sizeof(long);
		err = 0;
	}
	spin_unlock(&heap->mutator_lock);
	put_pid(spare);
	return err;
}

/* The mutator's number if it is the caller, or else 0. */
u64 kheap_mutator_number(struct kheap *heap)
{
	u64 number;

	spin_lock(&heap->mutator_lock);
	number = is_task(&heap->mutator, current) ? heap->mutator.number : 0;
	spin_unlock(&heap->mutator_lock);
	return number;
}

/* Describe the mutator. -EPERM if anyone but the caller may be using the mapping. */
int kheap_mutator_get(struct kheap *heap, struct kheap_mutator *mutator, struct kheap_why *why)
{
	bool in_use;

	if (heap->driver) {
		*mutator = (struct kheap_mutator){ .address = (uintptr_t)heap->range.memory };
		return 0;
	}
	spin_lock(&heap->mutator_lock);
	*mutator = heap->mutator;
	in_use = is_another_live_thread(mutator) ||
		 (!is_task(mutator, current) && atomic_read(&heap->maps) > 0);
	spin_unlock(&heap->mutator_lock);
	/* A thread that is closing its files on the way out has no memory left to scan. */
	if (in_use || kheap_is_exiting(current))
		return kheap_refuse(why, -EPERM,
				    "a conservative heap is collected only in the calls of the thread that mapped it");
	return 0;
}

static int check_roots(struct kheap *heap, const struct kheap_roots *roots)
{
	if ((roots->flags & ~KHEAP_ROOTS_STACK) || roots->pad || roots->size > ULONG_MAX ||
	    roots->start > ULONG_MAX - roots->size)
		return -EINVAL;
	if (!kheap_is_conservative(&heap->description))
		return -EOPNOTSUPP;
	if (heap->driver)
		return 0;
	if (!kheap_mutator_number(heap))
		return -EPERM;
	return access_ok(u64_to_user_ptr(roots->start), roots->size) ? 0 : -EFAULT;
}

static int store_range(struct kheap_scanner *scanner, const struct kheap_roots *roots)
{
	struct kheap_roots *range = scanner->ranges, *end = range + scanner->range_count;

	while (range < end && range->start != roots->start)
		range++;
	if (!roots->size) {
		if (range == end)
			return -ENOENT;
		*range = scanner->ranges[--scanner->range_count];
		return 0;
	}
	if (range == scanner->ranges + KHEAP_RANGES_MAX)
		return -ENOBUFS;
	scanner->range_count += range == end;
	*range = *roots;
	return 0;
}

int kheap_mutator_set_roots(struct kheap *heap, const struct kheap_roots *roots)
{
	int err = check_roots(heap, roots) ?: kheap_manage(heap);
	struct kheap_scanner *scanner;

	if (err)
		return err;
	scanner = heap->reclaim->scanner;
	/* An earlier mutator's ranges were in its own memory. */
	if (scanner->range_owner != kheap_mutator_number(heap)) {
		scanner->range_owner = kheap_mutator_number(heap);
		scanner->range_count = 0;
	}
	return store_range(scanner, roots);
}
