// SPDX-License-Identifier: GPL-2.0
/* The batch ioctl: operations are copied, and the heap is entered, a group at a time. */
#include <linux/nospec.h>
#include <linux/pagemap.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "ioctl.h"

#define GROUP_OPS 256U

struct batch {
	/* How many operations have been run, and the handle that each was left with. */
	u32 done;
	u64 *handles;
	/* What is left to run of the group that has been copied in. */
	struct kheap_op *next;
	struct kheap_op *end;
	/* The caller's placements and a copy of the group's; NULL in a plain batch. */
	const struct kheap_placement __user *their_placements;
	struct kheap_placement *placements;
};

static __always_inline int run_op(struct kheap *heap, struct kheap_op *op, const u64 *handles,
				  u32 done, const struct kheap_placement *placement)
{
	struct kheap_block *block = &op->block;

	if ((block->flags & ~KHEAP_BLOCK_OPTIONS) | block->pad) {
		if ((block->flags & ~KHEAP_BLOCK_OPTIONS) != KHEAP_BLOCK_EARLIER || block->pad ||
		    op->code == KHEAP_OP_ALLOC || block->handle >= done)
			return -EINVAL;
		block->flags &= KHEAP_BLOCK_OPTIONS;
		block->handle = handles[array_index_nospec(block->handle, done)];
		/* The earlier block was refused, and so acts as NULL does in C. */
		if (unlikely(!block->handle) && op->code == KHEAP_OP_FREE)
			return 0;
		if (unlikely(!block->handle) && op->code == KHEAP_OP_REALLOC)
			op->code = KHEAP_OP_ALLOC;
	}
	if (op->code == KHEAP_OP_FREE)
		return kheap_handle_free(heap, block);
	if (op->code == KHEAP_OP_REALLOC)
		return kheap_handle_realloc(heap, block);
	block->handle = 0;
	if (op->code != KHEAP_OP_ALLOC)
		return -EINVAL;
	return kheap_handle_alloc(heap, block, placement, NULL);
}

/* An operation's own failure is only a result. */
static __always_inline int run_ops_with(struct kheap *heap, struct batch *batch,
					const struct kheap_placement *placements)
{
	struct kheap_op *op = batch->next, *end = batch->end;
	u64 *handles = batch->handles;
	u32 done = batch->done;

	for (; op < end; op++) {
		int err = run_op(heap, op, handles, done,
				 placements ? &placements[done % GROUP_OPS] : NULL);

		if (unlikely(err == KHEAP_CALL_AGAIN))
			break;
		op->error = -err;
		handles[done++] = op->block.handle;
		if (need_resched())
			cond_resched();
	}
	batch->next = op;
	batch->done = done;
	return op < end ? KHEAP_CALL_AGAIN : 0;
}

/* The loop is compiled twice, so that a plain batch pays nothing for placements. */
static int run_ops(struct kheap *heap, struct batch *batch)
{
	return batch->placements ? run_ops_with(heap, batch, batch->placements) :
				   run_ops_with(heap, batch, NULL);
}

static int run_group(struct kheap *heap, struct batch *batch, struct kheap_op *ops,
		     struct kheap_op __user *theirs, u32 count)
{
	int err = kheap_copy_in(ops, theirs, count * sizeof(*ops));

	if (!err && batch->placements)
		err = kheap_copy_in(batch->placements, batch->their_placements + batch->done,
				    count * sizeof(*batch->placements));
	if (err)
		return err;
	batch->next = ops;
	batch->end = ops + count;
	err = kheap_call(heap, run_ops(heap, batch));
	if (!copy_to_user(theirs, ops, (batch->next - ops) * sizeof(*ops)))
		return err;

	/* The caller took its array away during the call, and will never learn these handles. */
	for (struct kheap_op *op = batch->next; op-- > ops; batch->done--)
		if (op->code == KHEAP_OP_ALLOC && !op->error)
			kheap_undo_alloc(heap, op->block.handle);
	return -EFAULT;
}

static int run_batch(struct kheap_file *file, struct kheap_batch __user *user_request,
		     const struct kheap_placement __user *placements)
{
	size_t group_max, placements_max;
	struct kheap_op __user *theirs;
	struct kheap_batch request;
	struct batch batch = { .their_placements = placements };
	struct kheap_op *ops;
	int err = 0;

	if (copy_from_user(&request, user_request, sizeof(request)) ||
	    put_user(0, &user_request->done))
		return -EFAULT;
	if (request.count > KHEAP_BATCH_MAX)
		return -E2BIG;
	theirs = u64_to_user_ptr(request.ops);
	if (kheap_probe_writable(theirs, request.count * sizeof(*theirs)))
		return -EFAULT;
	if (placements && fault_in_readable((const char __user *)placements,
					    request.count * sizeof(*placements)))
		return -EFAULT;
	group_max = min(request.count, GROUP_OPS);
	placements_max = placements ? group_max : 0;
	ops = kvmalloc(group_max * sizeof(*ops) + request.count * sizeof(*batch.handles) +
		       placements_max * sizeof(*placements), GFP_KERNEL_ACCOUNT);
	if (!ops)
		return -ENOMEM;
	batch.handles = (u64 *)(ops + group_max);
	if (placements)
		batch.placements = (void *)(batch.handles + request.count);

	while (batch.done < request.count && !err) {
		u32 count = min(request.count - batch.done, GROUP_OPS);

		if (fatal_signal_pending(current))
			err = -EINTR;
		else
			err = run_group(file->heap, &batch, ops, theirs + batch.done, count);
	}
	kvfree(ops);
	return put_user(batch.done, &user_request->done) ?: err;
}

long kheap_ioctl_batch(struct kheap_file *file, void __user *arg)
{
	return run_batch(file, arg, NULL);
}

long kheap_ioctl_place_batch(struct kheap_file *file, void __user *arg)
{
	struct kheap_placed_batch __user *request = arg;
	u64 placements;

	if (kheap_copy_in(&placements, &request->placements, sizeof(placements)) || !placements)
		return -EFAULT;
	return run_batch(file, &request->batch, u64_to_user_ptr(placements));
}
