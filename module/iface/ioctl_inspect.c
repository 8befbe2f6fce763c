// SPDX-License-Identifier: GPL-2.0
/* The ioctls that only look: at the region, the policies and the heaps. */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "heap/inspect.h"
#include "policy/core/arena.h"
#include "region.h"
#include "ioctl.h"

long kheap_ioctl_region(struct kheap_file *file, void __user *arg)
{
	struct kheap_region_info info;

	kheap_region_info(&info);
	return kheap_copy_out(arg, &info, sizeof(info));
}

long kheap_ioctl_policy(struct kheap_file *file, void __user *arg)
{
	struct kheap_policy_info info = {};

	if (get_user(info.index, &((struct kheap_policy_info __user *)arg)->index))
		return -EFAULT;
	return kheap_policy_info(&info) ?: kheap_copy_out(arg, &info, sizeof(info));
}

long kheap_ioctl_list(struct kheap_file *file, void __user *arg)
{
	struct kheap_info info;
	u32 id;

	if (get_user(id, &((struct kheap_info __user *)arg)->id))
		return -EFAULT;
	return kheap_next_info(id, &info) ?: kheap_copy_out(arg, &info, sizeof(info));
}

long kheap_ioctl_info(struct kheap_file *file, void __user *arg)
{
	struct kheap_info info;

	return kheap_info(file->heap, &info) ?: kheap_copy_out(arg, &info, sizeof(info));
}

long kheap_ioctl_stats(struct kheap_file *file, void __user *arg)
{
	struct kheap_stats stats;

	return kheap_stats(file->heap, &stats) ?: kheap_copy_out(arg, &stats, sizeof(stats));
}

static int copy_extents(struct kheap *heap, struct kheap_walk *walk, struct kheap_extent *buffer)
{
	struct kheap_extent __user *extents = u64_to_user_ptr(walk->extents);
	u32 room = walk->count;
	int count;

	walk->count = 0;
	while ((count = kheap_walk(heap, &walk->from, buffer, room - walk->count)) > 0) {
		if (copy_to_user(extents + walk->count, buffer, count * sizeof(*buffer)))
			return -EFAULT;
		if (fatal_signal_pending(current))
			return -EINTR;
		walk->count += count;
	}
	return count;
}

long kheap_ioctl_walk(struct kheap_file *file, void __user *arg)
{
	struct kheap_extent *buffer;
	struct kheap_walk walk;
	int err;

	if (copy_from_user(&walk, arg, sizeof(walk)))
		return -EFAULT;
	if (walk.pad)
		return -EINVAL;
	buffer = kmalloc_array(KHEAP_WALK_MAX, sizeof(*buffer), GFP_KERNEL);
	if (!buffer)
		return -ENOMEM;
	err = copy_extents(file->heap, &walk, buffer);
	kfree(buffer);
	return err ?: kheap_copy_out(arg, &walk, sizeof(walk));
}

long kheap_ioctl_check(struct kheap_file *file, void __user *arg)
{
	struct kheap_why why = {};
	int err = kheap_check(file->heap, &why);

	static_assert(sizeof(why) == sizeof(struct kheap_check));
	return kheap_copy_out(arg, &why, sizeof(why)) ?: err;
}

/* Give the heap an empty journal, and take its full one, unless the events could not be stored. */
static int swap_journal(struct kheap *heap, struct kheap_journal **journal, int probed)
{
	if (!heap->arena->journal)
		return -EINVAL;
	if (!probed)
		swap(heap->arena->journal, *journal);
	return probed;
}

long kheap_ioctl_explain(struct kheap_file *file, void __user *arg)
{
	struct kheap *heap = file->heap;
	struct kheap_journal *journal;
	struct kheap_explain explain;
	int err = kheap_copy_in_writable(&explain, arg, sizeof(explain));
	int probed;

	if (err)
		return err;
	probed = kheap_probe_writable(u64_to_user_ptr(explain.events), sizeof(journal->events));
	journal = kvzalloc(sizeof(*journal), GFP_KERNEL_ACCOUNT);
	if (!journal)
		return -ENOMEM;
	err = kheap_call(heap, swap_journal(heap, &journal, probed));
	explain.count = journal->count;
	explain.lost = journal->lost;
	err = err ?: kheap_copy_out(u64_to_user_ptr(explain.events), journal->events,
				    explain.count * sizeof(*journal->events));
	kvfree(journal);
	return err ?: kheap_copy_out(arg, &explain, sizeof(explain));
}
