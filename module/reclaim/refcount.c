// SPDX-License-Identifier: GPL-2.0
/*
 * Reference counting (Collins, 1960), and the death of a block on any managed heap.
 *
 * Every managed heap counts the pointers to each block, to know when a tombstone
 * can go. Under reclaim=refcount a live block goes too, when it has no pointer to
 * it and is not rooted. That clears its own pointers, which may doom more blocks.
 * They wait on a list and not on the kernel's stack, so a chain may be any length.
 */
#include "state.h"

struct doomed {
	struct kheap *heap;
	/* How many are in the work array. A block's count reaches zero only once. */
	u32 count;
};

static void doom_if_unused(struct doomed *doomed, u32 index)
{
	struct kheap_objects *objects = objects_of(doomed->heap);

	if (doomed->heap->description.reclaim == KHEAP_RECLAIM_REFCOUNT &&
	    !objects->counts[index].links && !test_bit(index, objects->rooted))
		objects->work[doomed->count++] = index;
}

static void lose_link(struct doomed *doomed, u32 target)
{
	struct kheap_objects *objects = objects_of(doomed->heap);

	if (target == NULL_LINK || --objects->counts[target].links)
		return;
	if (test_bit(target, objects->live))
		doom_if_unused(doomed, target);
	else
		kheap_handle_recycle(doomed->heap, target);
}

static int destroy(struct doomed *doomed, u32 index)
{
	struct kheap *heap = doomed->heap;
	struct kheap_objects *objects = objects_of(heap);
	union kheap_links *links = &objects->links[index];
	struct kheap_request freed;
	int err = kheap_handle_bury(heap, index, &freed);

	if (err)
		return err;
	kheap_poison(heap, freed.offset, freed.granted);
	if (links->count || !test_bit(index, objects->rooted))
		heap->reclaim->garbage_known = false;
	__clear_bit(index, objects->live);
	__clear_bit(index, objects->rooted);
	if (!objects->counts[index].links)
		kheap_handle_recycle(heap, index);
	for (u32 slot = 0; slot < links->count; slot++) {
		lose_link(doomed, slots_of(links)[slot]);
		yield_now_and_then(slot);
	}
	kheap_links_destroy(heap, links);
	return 0;
}

/* A block that its policy will not free stays, as garbage. */
static void destroy_doomed(struct doomed *doomed)
{
	struct kheap_reclaim *reclaim = doomed->heap->reclaim;

	while (doomed->count) {
		if (!destroy(doomed, reclaim->objects.work[--doomed->count]))
			reclaim->reclaimed_blocks++;
		cond_resched();
	}
}

/* Free a block, whatever refers to it. Only the policy can refuse. */
int kheap_object_release(struct kheap *heap, u32 index)
{
	struct doomed doomed = { heap };
	int err = destroy(&doomed, index);

	destroy_doomed(&doomed);
	return err;
}

/* A slot no longer points to @target, which may be a tombstone or null. */
void kheap_object_unlink(struct kheap *heap, u32 target)
{
	struct doomed doomed = { heap };

	lose_link(&doomed, target);
	destroy_doomed(&doomed);
}

/* A block has lost a root, a hold or a pin. */
void kheap_object_unrooted(struct kheap *heap, u32 index)
{
	struct kheap_objects *objects = objects_of(heap);
	struct doomed doomed = { heap };

	if (is_rooted(&objects->counts[index]))
		return;
	__clear_bit(index, objects->rooted);
	heap->reclaim->garbage_known = false;
	doom_if_unused(&doomed, index);
	destroy_doomed(&doomed);
}
