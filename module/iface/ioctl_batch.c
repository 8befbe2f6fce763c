// SPDX-License-Identifier: GPL-2.0
/* The batch ioctl: operations are copied, and the heap is locked, a group at a time. */
#include <linux/nospec.h>
#include <linux/pagemap.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "heap/handle_steps.h"
#include "iface.h"

#define GROUP_OPS 256U

struct group {
	struct kheap_op __user *all;
	/* The index in @all of ops[0]. */
	u32 first;
	u32 count;
	struct kheap_op *ops;
};

/* Put the handle of an earlier operation's block in place of that operation's index. */
static __always_inline int resolve(const struct group *group, struct kheap_op *op)
{
	u64 index = op->block.handle, done = op - group->ops;

	if ((op->block.flags & ~KHEAP_BLOCK_OPTIONS) != KHEAP_BLOCK_EARLIER ||
	    index >= group->first + done || op->code == KHEAP_OP_ALLOC || op->block.pad)
		return -EINVAL;
	op->block.flags &= KHEAP_BLOCK_OPTIONS;
	if (index < group->first)
		return get_user(op->block.handle, &group->all[index].block.handle);
	op->block.handle = group->ops[array_index_nospec(index - group->first, done)].block.handle;
	return 0;
}

static noinline int run_any_op(struct kheap *heap, struct kheap_op *op, bool null)
{
	cond_resched();
	if (op->code == KHEAP_OP_FREE)
		return null ? 0 : kheap_reclaim_free(heap, &op->block);
	if (op->code == KHEAP_OP_REALLOC && !null)
		return kheap_reclaim_realloc(heap, &op->block);
	op->block.handle = 0;
	if (op->code == KHEAP_OP_REALLOC)
		op->code = KHEAP_OP_ALLOC;
	return op->code == KHEAP_OP_ALLOC ? kheap_reclaim_alloc(heap, &op->block) : -EINVAL;
}

/* On a @quick heap, a plain alloc or free is done in line, and takes too little time to yield. */
static __always_inline int run_op(struct kheap *heap, const struct group *group,
				  struct kheap_op *op, bool quick, struct kheap_request *scratch)
{
	struct kheap_block *block = &op->block;

	if ((block->flags & ~KHEAP_BLOCK_OPTIONS) | block->pad) {
		int err = resolve(group, op);

		if (unlikely(err))
			return err;
		if (unlikely(!block->handle))
			return run_any_op(heap, op, true);
	}
	if (likely(quick)) {
		if (op->code == KHEAP_OP_FREE)
			return handle_free(heap, block, scratch);
		if (op->code == KHEAP_OP_ALLOC && !(block->align | block->pointers)) {
			block->handle = 0;
			return handle_alloc(heap, block, scratch);
		}
	}
	return run_any_op(heap, op, false);
}

static void run_ops(struct kheap *heap, const struct group group)
{
	const struct kheap_description *description = &heap->description;
	bool bounded = !description->fit.list && !heap->chained && !description->policy->owner;
	struct kheap_request scratch;

	/* Any operation may make the heap a managed one. */
	for (struct kheap_op *op = group.ops; op < group.ops + group.count; op++)
		op->error = -run_op(heap, &group, op, bounded && !heap->managed, &scratch);
	cond_resched();
}

/* The caller took its array away during the call, and will never learn these handles. */
static void undo_allocs(struct kheap *heap, struct group *group)
{
	for (struct kheap_op *op = group->ops + group->count; op-- > group->ops;) {
		struct kheap_block block = op->block;

		if (op->code == KHEAP_OP_ALLOC && !op->error)
			kheap_reclaim_free(heap, &block);
	}
}

static int run_group(struct kheap *heap, struct group *group)
{
	size_t bytes = group->count * sizeof(*group->ops);
	int err;

	if (copy_from_user(group->ops, group->all + group->first, bytes))
		return -EFAULT;
	err = kheap_enter(heap);
	if (err)
		return err;
	run_ops(heap, *group);
	if (copy_to_user(group->all + group->first, group->ops, bytes)) {
		undo_allocs(heap, group);
		err = -EFAULT;
	}
	kheap_leave(heap);
	return err;
}

long kheap_ioctl_batch(struct kheap *heap, void __user *arg)
{
	struct kheap_batch __user *user_batch = arg;
	struct kheap_batch batch;
	struct group group = {};
	int err = 0;

	if (copy_from_user(&batch, arg, sizeof(batch)) || put_user(0, &user_batch->done))
		return -EFAULT;
	if (batch.count > KHEAP_BATCH_MAX)
		return -E2BIG;
	group.all = u64_to_user_ptr(batch.ops);
	/* Find a bad array while nothing has changed yet. */
	if (fault_in_safe_writeable((char __user *)group.all, batch.count * sizeof(*group.all)))
		return -EFAULT;
	group.ops = kmalloc_array(min(batch.count, GROUP_OPS), sizeof(*group.ops), GFP_KERNEL);
	if (!group.ops)
		return -ENOMEM;

	while (group.first < batch.count && !err) {
		group.count = min(batch.count - group.first, GROUP_OPS);
		err = fatal_signal_pending(current) ? -EINTR : run_group(heap, &group);
		if (!err)
			group.first += group.count;
	}
	kfree(group.ops);
	return put_user(group.first, &user_batch->done) ?: err;
}
