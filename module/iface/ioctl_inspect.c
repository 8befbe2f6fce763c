// SPDX-License-Identifier: GPL-2.0
/* The ioctls that only look: at the region, the policies and the heaps. */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "heap/inspect.h"
#include "policy/core/arena.h"
#include "region.h"
#include "iface.h"

static long reply(void __user *arg, const void *answer, size_t size)
{
	return copy_to_user(arg, answer, size) ? -EFAULT : 0;
}

long kheap_ioctl_region(void __user *arg)
{
	struct kheap_region_info info;

	kheap_region_info(&info);
	return reply(arg, &info, sizeof(info));
}

long kheap_ioctl_policy(void __user *arg)
{
	struct kheap_policy_info info = {};

	if (get_user(info.index, &((struct kheap_policy_info __user *)arg)->index))
		return -EFAULT;
	return kheap_policy_info(&info) ?: reply(arg, &info, sizeof(info));
}

long kheap_ioctl_list(void __user *arg)
{
	struct kheap_info info;
	u32 id;

	if (get_user(id, &((struct kheap_info __user *)arg)->id))
		return -EFAULT;
	return kheap_next_info(id, &info) ?: reply(arg, &info, sizeof(info));
}

long kheap_ioctl_info(struct kheap *heap, void __user *arg)
{
	struct kheap_info info;
	int err = kheap_info(heap, &info);

	if (err)
		return err;
	/* Not in kheap_info(), whose answer any user can list. */
	info.address = READ_ONCE(heap->mutator.address);
	return reply(arg, &info, sizeof(info));
}

long kheap_ioctl_stats(struct kheap *heap, void __user *arg)
{
	struct kheap_stats stats;

	return kheap_stats(heap, &stats) ?: reply(arg, &stats, sizeof(stats));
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

long kheap_ioctl_walk(struct kheap *heap, void __user *arg)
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
	err = copy_extents(heap, &walk, buffer);
	kfree(buffer);
	return err ?: reply(arg, &walk, sizeof(walk));
}

long kheap_ioctl_check(struct kheap *heap, void __user *arg)
{
	struct kheap_why why = {};
	int err = kheap_check(heap, &why);

	static_assert(sizeof(why) == sizeof(struct kheap_check));
	return reply(arg, &why, sizeof(why)) ?: err;
}

static int drain_journal(struct kheap_journal *journal, void __user *arg)
{
	struct kheap_explain explain;

	if (!journal)
		return -EINVAL;
	if (copy_from_user(&explain, arg, sizeof(explain)))
		return -EFAULT;
	explain.count = journal->count;
	explain.lost = journal->lost;
	if (copy_to_user(u64_to_user_ptr(explain.events), journal->events,
			 explain.count * sizeof(*journal->events)) ||
	    copy_to_user(arg, &explain, sizeof(explain)))
		return -EFAULT;
	journal->count = 0;
	journal->lost = 0;
	return 0;
}

long kheap_ioctl_explain(struct kheap *heap, void __user *arg)
{
	int err = kheap_enter(heap);

	if (err)
		return err;
	err = drain_journal(heap->arena->journal, arg);
	kheap_leave(heap);
	return err;
}
