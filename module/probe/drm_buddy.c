// SPDX-License-Identifier: GPL-2.0
/*
 * Probes for the DRM buddy. It answers a request with a list of blocks, which the events call
 * pieces. Its functions call one another, and only the outermost call is the driver's.
 */
#include <linux/stringify.h>

#include "drm_buddy.h"
#include "probe.h"
#include "trace.h"

/* Trimming got an argument for the new start at the same time as this flag. */
#ifdef DRM_BUDDY_TRIM_DISABLE
#define TRIM_LIST_ARGUMENT 3
#else
#define TRIM_LIST_ARGUMENT 2
#endif

static u64 state_of(const struct drm_buddy_block *block)
{
	return block->header & DRM_BUDDY_HEADER_STATE;
}

static struct drm_buddy_block *first_leaf(struct drm_buddy_block *block)
{
	while (state_of(block) == DRM_BUDDY_SPLIT)
		block = block->left;
	return block;
}

static struct drm_buddy_block *next_leaf(struct drm_buddy_block *block)
{
	while (block->parent && block == block->parent->right)
		block = block->parent;
	return block->parent ? first_leaf(block->parent->right) : NULL;
}

static void report_blocks(u32 id, void *address)
{
	struct drm_buddy *mm = address;
	struct drm_buddy_block *block;

	for (unsigned int i = 0; i < mm->n_roots; i++)
		for (block = first_leaf(mm->roots[i]); block; block = next_leaf(block))
			if (state_of(block) == DRM_BUDDY_ALLOCATED)
				trace_kheap_probe_old(id, drm_buddy_block_offset(block),
						      drm_buddy_block_size(mm, block));
}

/* Returns whether the call is the driver's. If it is, end_call() must follow. */
static bool begin_call(struct kheap_probed_call *call, struct pt_regs *regs)
{
	struct drm_buddy *mm = kheap_pointer_argument(regs, 0);
	struct kheap_probed_range range = { .size = mm->size, .granule = mm->chunk_size };
	struct kheap_instance *instance = kheap_instance_find(mm, &range, report_blocks);

	if (!instance || instance->busy)
		return false;
	instance->busy = true;
	call->instance = instance;
	return true;
}

static void end_call(struct kheap_probed_call *call, unsigned long result)
{
	call->instance->busy = false;
}

/* drm_buddy_alloc_blocks(mm, start, end, size, min_block_size, list, flags) */
static void enter_alloc(struct kheap_probed_call *call, struct pt_regs *regs)
{
	u64 start = regs_get_kernel_argument(regs, 1), end = regs_get_kernel_argument(regs, 2);
	struct list_head *list = kheap_pointer_argument(regs, 5), *link;
	unsigned long flags = regs_get_kernel_argument(regs, 6);
	struct kheap_probed_request *request = &call->request;

	if (!begin_call(call, regs))
		return;
	request->size = regs_get_kernel_argument(regs, 3);
	request->align = regs_get_kernel_argument(regs, 4);
	request->fixed = start + request->size == end;
	/* A search within a window ignores the flag for the top. */
	if (flags & DRM_BUDDY_RANGE_ALLOCATION) {
		request->low = start;
		request->high = end < call->instance->size ? end : 0;
	} else {
		request->top = flags & DRM_BUDDY_TOPDOWN_ALLOCATION;
	}
	call->answer = list;
	list_for_each(link, list)
		call->listed++;
}

/* The new pieces follow those that the list had. */
static void report_pieces(struct kheap_probed_call *call)
{
	struct list_head *list = call->answer;
	struct drm_buddy_block *block;
	size_t index = 0;

	list_for_each_entry(block, list, link) {
		u64 size = drm_buddy_block_size(call->instance->address, block);
		u64 offset = drm_buddy_block_offset(block);

		if (index == call->listed)
			trace_kheap_probe_alloc(call->instance->id, &call->request, offset, size);
		else if (index > call->listed)
			trace_kheap_probe_piece(call->instance->id, offset, size);
		index++;
	}
}

static void leave_alloc(struct kheap_probed_call *call, unsigned long result)
{
	int err = result;

	if (!err)
		report_pieces(call);
	else if (err == -ENOSPC)
		trace_kheap_probe_alloc(call->instance->id, &call->request, 0, 0);
	end_call(call, result);
}

/* Where the pieces of @list start and end. They must be adjacent and in order. */
static void find_ends(struct drm_buddy *mm, struct list_head *list, u64 *start, u64 *end)
{
	struct drm_buddy_block *last = list_last_entry(list, struct drm_buddy_block, link);

	*start = drm_buddy_block_offset(list_first_entry(list, struct drm_buddy_block, link));
	*end = drm_buddy_block_offset(last) + drm_buddy_block_size(mm, last);
}

/* The request's window keeps the block's place before the trim. */
static void enter_trim(struct kheap_probed_call *call, struct pt_regs *regs)
{
	struct list_head *list = kheap_pointer_argument(regs, TRIM_LIST_ARGUMENT);

	if (!list_is_singular(list) || !begin_call(call, regs))
		return;
	call->answer = list;
	find_ends(call->instance->address, list, &call->request.low, &call->request.high);
}

/* A trim that fails leaves the block as it was, and so gives no event. */
static void leave_trim(struct kheap_probed_call *call, unsigned long result)
{
	u64 start, end, old_start = call->request.low, old_end = call->request.high;

	find_ends(call->instance->address, call->answer, &start, &end);
	if (start > old_start)
		trace_kheap_probe_trim(call->instance->id, old_start, start - old_start);
	if (end < old_end)
		trace_kheap_probe_trim(call->instance->id, end, old_end - end);
	end_call(call, result);
}

static void report_free(struct kheap_instance *instance, struct drm_buddy_block *block)
{
	trace_kheap_probe_free(instance->id, drm_buddy_block_offset(block),
			       drm_buddy_block_size(instance->address, block));
}

/* drm_buddy_free_block(mm, block) */
static void enter_free_block(struct kheap_probed_call *call, struct pt_regs *regs)
{
	if (begin_call(call, regs))
		report_free(call->instance, kheap_pointer_argument(regs, 1));
}

/* drm_buddy_free_list(mm, list, ...) */
static void enter_free_list(struct kheap_probed_call *call, struct pt_regs *regs)
{
	struct list_head *list = kheap_pointer_argument(regs, 1);
	struct drm_buddy_block *block;

	/* A driver may free an empty list without its lock, or after it has destroyed the buddy. */
	if (list_empty(list) || !begin_call(call, regs))
		return;
	list_for_each_entry(block, list, link)
		report_free(call->instance, block);
}

const struct kheap_probe kheap_drm_buddy_probes[] = {
	{ __stringify(drm_buddy_alloc_blocks), enter_alloc, leave_alloc },
	{ __stringify(drm_buddy_block_trim), enter_trim, leave_trim },
	{ __stringify(drm_buddy_free_block), enter_free_block, end_call },
	{ __stringify(drm_buddy_free_list), enter_free_list, end_call },
	{ __stringify(drm_buddy_init), kheap_instance_forget },
	{ __stringify(drm_buddy_fini), kheap_instance_forget },
	{}
};
