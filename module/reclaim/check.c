// SPDX-License-Identifier: GPL-2.0
/* The invariants of state.h, and the poison in free space. */
#include "state.h"

/* Count the pointers to each index afresh, into the work array. */
static void recount_links(struct kheap_objects *objects)
{
	memset32(objects->work, 0, objects->capacity);
	for (u32 index = 0; index < objects->capacity; index++) {
		union kheap_links *links = &objects->links[index];

		for (u32 slot = 0; slot < links->count; slot++) {
			if (targets_of(links)[slot] != NULL_LINK)
				objects->work[targets_of(links)[slot]]++;
			yield_now_and_then(slot);
		}
		yield_now_and_then(index);
	}
}

static int check_object(struct kheap *heap, u32 index, struct kheap_why *why)
{
	const struct kheap_objects *objects = objects_of(heap);
	const struct kheap_counts *counts = &objects->counts[index];
	bool live = kheap_entry_is_live(&heap->handles, index);
	u64 handle = kheap_entry_handle(&heap->handles, index);

	if (live != test_bit(index, objects->live) ||
	    (live && is_rooted(counts)) != test_bit(index, objects->rooted))
		return kheap_broken(why, "the collector's bitmaps are wrong about block %#llx",
				    handle);
	if (counts->links != objects->work[index])
		return kheap_broken(why, "block %#llx has %u pointers to it, but a count of %u",
				    handle, objects->work[index], counts->links);
	return 0;
}

int kheap_reclaim_check(struct kheap *heap, struct kheap_why *why)
{
	struct kheap_reclaim *reclaim = reclaim_of(heap);
	int err = 0;

	recount_links(&reclaim->objects);
	for (u32 index = 0; index < heap->handles.count && !err; index++) {
		err = check_object(heap, index, why);
		yield_now_and_then(index);
	}
	kheap_poison_free_space(heap, kheap_poison_verify);
	if (!err && reclaim->poison_faults)
		return kheap_broken(why,
				    "free space was written: the byte at offset %llu became %#04x (%llu found in all)",
				    reclaim->poison_offset, reclaim->poison_byte,
				    reclaim->poison_faults);
	return err || !reclaim->holder ? err : reclaim->holder->check(heap, why);
}
