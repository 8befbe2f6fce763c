// SPDX-License-Identifier: GPL-2.0
/* Making and ending references: pointers, roots, holds and pins. */
#include <linux/nospec.h>

#include "testable.h"
#include "state.h"

static struct kheap_counts *counts_of(const struct kheap *heap, u32 index)
{
	return &objects_of(heap)->counts[index];
}

static int find_slot(struct kheap *heap, const struct kheap_link *link, u32 **slot)
{
	union kheap_links *links;
	u32 index;
	int err = link->pad ? -EINVAL : kheap_reclaim_find(heap, link->handle, &index);

	if (err)
		return err;
	links = &objects_of(heap)->links[index];
	if (link->slot >= links->count)
		return -ERANGE;
	*slot = &targets_of(links)[array_index_nospec(link->slot, links->count)];
	return 0;
}

int kheap_reclaim_link(struct kheap *heap, const struct kheap_link *link)
{
	u32 target = NULL_LINK, *slot;
	int err = find_slot(heap, link, &slot);

	if (!err && link->target)
		err = kheap_reclaim_find(heap, link->target, &target);
	if (err || *slot == target)
		return err;
	/* Count the new pointer first, since the old target may be all that keeps the new one. */
	if (link->target) {
		if (counts_of(heap, target)->links == U32_MAX)
			return -EOVERFLOW;
		counts_of(heap, target)->links++;
	}
	swap(*slot, target);
	reclaim_of(heap)->garbage_known = false;
	kheap_drop_link_to(heap, target);
	kheap_queue_serve(heap);
	return 0;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_reclaim_link);

/* A dangling pointer gives its block's stale handle, as it would give an address in C. */
int kheap_reclaim_follow(struct kheap *heap, struct kheap_link *link)
{
	u32 *slot;
	int err = find_slot(heap, link, &slot);

	if (!err)
		link->target = *slot == NULL_LINK ? 0 : kheap_entry_handle(&heap->handles, *slot);
	return err;
}

static void set_rooted(struct kheap *heap, u32 index)
{
	if (!__test_and_set_bit(index, objects_of(heap)->rooted))
		reclaim_of(heap)->garbage_known = false;
}

/* Userspace may not change the roots or pins of a block that the module owns. */
static int find_unowned(struct kheap *heap, u64 handle, u32 *index)
{
	int err = kheap_reclaim_find(heap, handle, index);

	return !err && counts_of(heap, *index)->owned ? -EPERM : err;
}

int kheap_reclaim_root(struct kheap *heap, u64 handle)
{
	u32 index;
	int err = find_unowned(heap, handle, &index);

	if (err || counts_of(heap, index)->roots == KHEAP_COUNT_MAX)
		return err ?: -EOVERFLOW;
	counts_of(heap, index)->roots++;
	set_rooted(heap, index);
	return 0;
}

int kheap_reclaim_drop(struct kheap *heap, u64 handle)
{
	u32 index;
	int err = find_unowned(heap, handle, &index);

	if (err || !counts_of(heap, index)->roots)
		return err ?: -EINVAL;
	counts_of(heap, index)->roots--;
	kheap_update_rooted(heap, index);
	kheap_queue_serve(heap);
	return 0;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_reclaim_drop);

int kheap_hold(struct kheap *heap, u64 handle)
{
	u32 index;
	int err = kheap_reclaim_find(heap, handle, &index);

	if (err || counts_of(heap, index)->holds == U32_MAX)
		return err ?: -EOVERFLOW;
	counts_of(heap, index)->holds++;
	set_rooted(heap, index);
	return 0;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_hold);

void kheap_unhold(struct kheap *heap, u64 handle)
{
	u32 index;

	if (kheap_handle_find(heap, handle, &index))
		return;
	counts_of(heap, index)->holds--;
	kheap_update_rooted(heap, index);
}

int kheap_reclaim_pin(struct kheap *heap, u64 handle)
{
	u32 index;
	int err = find_unowned(heap, handle, &index);

	if (err || counts_of(heap, index)->pins == KHEAP_COUNT_MAX)
		return err ?: -EOVERFLOW;
	if (!counts_of(heap, index)->pins++)
		reclaim_of(heap)->pinned_blocks++;
	set_rooted(heap, index);
	return 0;
}

void kheap_drop_pins(struct kheap *heap, u32 index, unsigned int pins)
{
	counts_of(heap, index)->pins -= pins;
	if (!counts_of(heap, index)->pins)
		reclaim_of(heap)->pinned_blocks--;
	kheap_update_rooted(heap, index);
}

int kheap_reclaim_unpin(struct kheap *heap, u64 handle)
{
	u32 index;
	int err = kheap_reclaim_find(heap, handle, &index);

	if (err || !counts_of(heap, index)->pins)
		return err ?: -EINVAL;
	kheap_drop_pins(heap, index, 1);
	kheap_queue_serve(heap);
	return 0;
}
