// SPDX-License-Identifier: GPL-2.0
/* Probes for drm_mm. It has no granule, and counts in whatever unit its driver does. */
#include <drm/drm_mm.h>

#include "probe.h"
#include "trace.h"

/* The head node stands for all that is outside the range: it starts at the end, and wraps round. */
static u64 size_of_range(const struct drm_mm *mm)
{
	return -mm->head_node.size;
}

static u64 base_of(const struct drm_mm *mm)
{
	return mm->head_node.start - size_of_range(mm);
}

/* An address outside the range gives the offset of the nearer end. */
static u64 offset_of(const struct drm_mm *mm, u64 address)
{
	return clamp(address, base_of(mm), mm->head_node.start) - base_of(mm);
}

static void report_blocks(u32 id, void *address)
{
	const struct drm_mm *mm = address;
	const struct drm_mm_node *node;

	drm_mm_for_each_node(node, mm)
		trace_kheap_probe_old(id, offset_of(mm, node->start), node->size);
}

static struct kheap_instance *instance_of(struct drm_mm *mm)
{
	struct kheap_probed_range range = { .base = base_of(mm), .size = size_of_range(mm) };

	return kheap_instance_find(mm, &range, report_blocks);
}

/* drm_mm_insert_node_in_range(mm, node, size, alignment, color, start, end, mode) */
static void enter_insert(struct kheap_probed_call *call, struct pt_regs *regs)
{
	struct drm_mm *mm = kheap_pointer_argument(regs, 0);
	u64 high = offset_of(mm, regs_get_kernel_argument(regs, 6));
	u32 mode = regs_get_kernel_argument(regs, 7);

	call->answer = kheap_pointer_argument(regs, 1);
	call->request = (struct kheap_probed_request){
		.size = regs_get_kernel_argument(regs, 2),
		.align = regs_get_kernel_argument(regs, 3),
		.low = offset_of(mm, regs_get_kernel_argument(regs, 5)),
		.high = high < size_of_range(mm) ? high : 0,
		.top = (mode & ~DRM_MM_INSERT_ONCE) == DRM_MM_INSERT_HIGH,
	};
	if (call->request.size)
		call->instance = instance_of(mm);
}

/* drm_mm_reserve_node(mm, node) */
static void enter_reserve(struct kheap_probed_call *call, struct pt_regs *regs)
{
	struct drm_mm_node *node = kheap_pointer_argument(regs, 1);

	call->answer = node;
	call->request.size = node->size;
	call->request.fixed = true;
	if (node->size)
		call->instance = instance_of(kheap_pointer_argument(regs, 0));
}

static void leave_alloc(struct kheap_probed_call *call, unsigned long result)
{
	const struct drm_mm_node *node = call->answer;
	int err = result;

	trace_kheap_probe_alloc(call->instance->id, &call->request,
				err ? 0 : offset_of(node->mm, node->start), err ? 0 : node->size);
}

/* drm_mm_remove_node(node) */
static void enter_remove(struct kheap_probed_call *call, struct pt_regs *regs)
{
	const struct drm_mm_node *node = kheap_pointer_argument(regs, 0);
	struct kheap_instance *instance = instance_of(node->mm);

	if (instance)
		trace_kheap_probe_free(instance->id, offset_of(node->mm, node->start), node->size);
}

const struct kheap_probe kheap_drm_mm_probes[] = {
	{ "drm_mm_insert_node_in_range", enter_insert, leave_alloc },
	{ "drm_mm_reserve_node", enter_reserve, leave_alloc },
	{ "drm_mm_remove_node", enter_remove },
	{ "drm_mm_init", kheap_instance_forget },
	{ "drm_mm_takedown", kheap_instance_forget },
	{}
};
