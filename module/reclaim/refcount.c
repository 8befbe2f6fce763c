// SPDX-License-Identifier: GPL-2.0
/*
 * Reference counting (Collins, 1960), and the death of a block on any managed heap.
 *
 * Every managed heap counts the pointers to each block, to know when a tombstone
 * can go. Under reclaim=refcount a live block goes too, when it has no pointer to
 * it and is not rooted. That clears its own pointers, which may leave other blocks
 * with none. They wait on a list and not on the kernel's stack, so a chain may be
 * of any length.
 */
#include "scanner.h"

struct unreferenced {
	struct kheap *heap;
	/* How many are in the work array. A block's count reaches zero only once. */
	u32 count;
};

static void add_if_unreferenced(struct unreferenced *unreferenced, u32 index)
{
	struct kheap_objects *objects = objects_of(unreferenced->heap);

	if (kheap_reclaim_mode(unreferenced->heap) == KHEAP_RECLAIM_REFCOUNT &&
	    !objects->counts[index].links && !test_bit(index, objects->rooted))
		objects->work[unreferenced->count++] = index;
}

static void lose_link(struct unreferenced *unreferenced, u32 target)
{
	struct kheap_objects *objects = objects_of(unreferenced->heap);

	if (target == NULL_LINK || --objects->counts[target].links)
		return;
	if (test_bit(target, objects->live))
		add_if_unreferenced(unreferenced, target);
	else if (!test_bit(target, objects->unswept))
		kheap_entry_recycle(&unreferenced->heap->handles, target);
}

static int destroy(struct unreferenced *unreferenced, u32 index)
{
	struct kheap *heap = unreferenced->heap;
	struct kheap_objects *objects = objects_of(heap);
	union kheap_links *links = &objects->links[index];
	struct kheap_request freed = { .offset = heap->handles.entries[index].offset };
	/* A lazy sweep has already ended such a block's life, and only its space is left. */
	bool was_live = !__test_and_clear_bit(index, objects->unswept);
	int err = kheap_block_free(heap, &freed);

	if (err)
		return err;
	kheap_poison(heap, freed.offset, freed.granted);
	kheap_scanner_remove(heap, index, &freed);
	if (was_live) {
		kheap_entry_invalidate(&heap->handles.entries[index]);
		if (links->count || !test_bit(index, objects->rooted))
			reclaim_of(heap)->garbage_known = false;
		__clear_bit(index, objects->live);
		__clear_bit(index, objects->rooted);
	}
	if (!objects->counts[index].links)
		kheap_entry_recycle(&heap->handles, index);
	for (u32 slot = 0; slot < links->count; slot++) {
		lose_link(unreferenced, targets_of(links)[slot]);
		yield_now_and_then(slot);
	}
	kheap_links_destroy(heap, links);
	return 0;
}

/* A block that its policy will not free stays, as garbage. */
static void destroy_unreferenced(struct unreferenced *unreferenced)
{
	struct kheap_reclaim *reclaim = reclaim_of(unreferenced->heap);

	while (unreferenced->count) {
		if (!destroy(unreferenced, reclaim->objects.work[--unreferenced->count]))
			reclaim->reclaimed_blocks++;
		cond_resched();
	}
}

/* Free a block, whatever refers to it. Only the policy can refuse. */
int kheap_free_at_index(struct kheap *heap, u32 index)
{
	struct unreferenced unreferenced = { heap };
	int err = destroy(&unreferenced, index);

	destroy_unreferenced(&unreferenced);
	return err;
}

/* A slot no longer points to @target, which may be a tombstone or null. */
void kheap_drop_link_to(struct kheap *heap, u32 target)
{
	struct unreferenced unreferenced = { heap };

	lose_link(&unreferenced, target);
	destroy_unreferenced(&unreferenced);
}

/* A block has lost a root, a hold or a pin. */
void kheap_update_rooted(struct kheap *heap, u32 index)
{
	struct kheap_objects *objects = objects_of(heap);
	struct unreferenced unreferenced = { heap };

	if (is_rooted(&objects->counts[index]))
		return;
	__clear_bit(index, objects->rooted);
	reclaim_of(heap)->garbage_known = false;
	add_if_unreferenced(&unreferenced, index);
	destroy_unreferenced(&unreferenced);
}
