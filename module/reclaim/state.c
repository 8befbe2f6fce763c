// SPDX-License-Identifier: GPL-2.0
/* The life of a managed heap's state, and the table through which the heap reaches this layer. */
#include "testable.h"
#include "scanner.h"

#define OBJECTS_MIN BITS_PER_LONG

static size_t objects_bytes(size_t capacity)
{
	/* Marking writes one entry past the last block that it queues. */
	return capacity * (sizeof(union kheap_links) + sizeof(struct kheap_counts)) +
	       4 * capacity / BITS_PER_BYTE + (2 * capacity + 1) * sizeof(u32);
}

static void lay_out(struct kheap_objects *objects)
{
	size_t words = BITS_TO_LONGS(objects->capacity);

	objects->counts = (void *)(objects->links + objects->capacity);
	objects->live = (void *)(objects->counts + objects->capacity);
	objects->rooted = objects->live + words;
	objects->marked = objects->rooted + words;
	objects->unswept = objects->marked + words;
	objects->by_place = (void *)(objects->unswept + words);
	objects->work = objects->by_place + objects->capacity;
}

/* Catch up with the handle table, whose capacity is a power of two. */
static int grow(struct kheap *heap, struct kheap_objects *old)
{
	struct kheap_objects new = { .capacity = max_t(u32, heap->handles.capacity, OBJECTS_MIN) };

	new.links = kheap_charged_alloc(heap, objects_bytes(new.capacity));
	if (!new.links)
		return -ENOMEM;
	lay_out(&new);
	for (u32 index = 0; index < old->capacity; index++) {
		new.links[index] = old->links[index];
		new.counts[index] = old->counts[index];
		yield_now_and_then(index);
	}
	if (old->capacity) {
		bitmap_copy(new.live, old->live, old->capacity);
		bitmap_copy(new.rooted, old->rooted, old->capacity);
		bitmap_copy(new.unswept, old->unswept, old->capacity);
	}
	kheap_charged_free(heap, old->links, objects_bytes(old->capacity));
	*old = new;
	return 0;
}

/*
 * Make sure that the next block has a handle and an entry in each array. The arrays may
 * lag behind a table that has grown, and a freed block's entry must then still serve.
 */
int kheap_objects_make_room(struct kheap *heap)
{
	struct kheap_objects *objects = objects_of(heap);
	int err = kheap_handles_make_room(heap);

	if (err || likely(kheap_entries_needed(&heap->handles) <= objects->capacity))
		return err;
	return grow(heap, objects);
}

int kheap_links_init(struct kheap *heap, union kheap_links *links, u32 count)
{
	links->count = count;
	if (count > NEAR_LINKS) {
		links->far = kheap_charged_alloc(heap, count * sizeof(u32));
		if (!links->far)
			return -ENOMEM;
	}
	memset32(targets_of(links), NULL_LINK, count);
	return 0;
}

void kheap_links_destroy(struct kheap *heap, union kheap_links *links)
{
	if (links->count > NEAR_LINKS)
		kheap_charged_free(heap, links->far, links->count * sizeof(u32));
	links->count = 0;
}

static void free_state(struct kheap *heap, struct kheap_reclaim *reclaim)
{
	struct kheap_objects *objects = &reclaim->objects;

	for (u32 index = 0; index < objects->capacity; index++) {
		kheap_links_destroy(heap, &objects->links[index]);
		yield_now_and_then(index);
	}
	kheap_charged_free(heap, objects->links, objects_bytes(objects->capacity));
	kheap_scanner_destroy(heap, reclaim->scanner);
	kheap_charged_free(heap, reclaim, sizeof(*reclaim));
}

static void destroy(struct kheap *heap)
{
	struct kheap_reclaim *reclaim = reclaim_of(heap);

	if (reclaim->holder)
		reclaim->holder->destroy(heap);
	kheap_queue_destroy(heap);
	free_state(heap, reclaim);
	heap->manager_data = NULL;
	heap->call_unfinished = false;
}

static void add_info(struct kheap *heap, struct kheap_info *info)
{
	if (kheap_on_failure(heap) & KHEAP_TRY_WAIT)
		info->flags |= KHEAP_HEAP_WAITS;
	if (kheap_is_conservative(heap)) {
		info->flags |= KHEAP_HEAP_CONSERVATIVE;
		info->address = heap->driver ? 0 : reclaim_of(heap)->scanner->mutator.address;
	}
}

static void add_stats(struct kheap *heap, struct kheap_stats *stats)
{
	const struct kheap_reclaim *reclaim = reclaim_of(heap);

	kheap_count_garbage(heap);
	stats->pinned_blocks = reclaim->pinned_blocks;
	stats->compactions = reclaim->compactions;
	stats->moved_blocks = reclaim->moved_blocks;
	stats->moved_bytes = reclaim->moved_bytes;
	stats->waiters = reclaim->waiters;
	stats->waits = reclaim->waits;
	stats->collections = reclaim->collections;
	stats->reclaimed_blocks = reclaim->reclaimed_blocks;
	stats->garbage_blocks = reclaim->garbage_blocks;
	stats->garbage_bytes = reclaim->garbage_bytes;
	stats->poison_faults = reclaim->poison_faults;
}

/* Blocks from before the heap was managed have the one root that alloc gives. */
static void adopt_blocks(struct kheap *heap, struct kheap_objects *objects)
{
	for (u32 index = 0; index < heap->handles.count; index++) {
		if (kheap_entry_is_live(&heap->handles, index)) {
			objects->counts[index].roots = 1;
			__set_bit(index, objects->live);
			__set_bit(index, objects->rooted);
		}
		yield_now_and_then(index);
	}
}

static noinline int create_state(struct kheap *heap)
{
	struct kheap_reclaim *reclaim = kheap_charged_alloc(heap, sizeof(*reclaim));

	if (!reclaim)
		return -ENOMEM;
	if (grow(heap, &reclaim->objects) || kheap_scanner_create(heap, &reclaim->scanner)) {
		free_state(heap, reclaim);
		return -ENOMEM;
	}
	adopt_blocks(heap, &reclaim->objects);
	INIT_LIST_HEAD(&reclaim->queue);
	reclaim->garbage_known = true;
	heap->manager_data = reclaim;
	/* A poisoned heap is managed from the start, so it has no block yet. */
	kheap_poison(heap, 0, heap->range.size);
	return 0;
}

/* Take the heap over, unless that has been done. */
int kheap_reclaim_attach(struct kheap *heap)
{
	return likely(reclaim_of(heap)) ? 0 : create_state(heap);
}

/* The index of a live block, which also makes the heap a managed one. A failure is counted. */
int kheap_reclaim_find(struct kheap *heap, u64 handle, u32 *index)
{
	int err = kheap_handle_find(heap, handle, index) ?: kheap_reclaim_attach(heap);

	if (unlikely(err))
		kheap_count_failure(heap, &(struct kheap_request){}, err);
	return err;
}

int kheap_set_holder(struct kheap *heap, struct kheap_holder *holder)
{
	int err = kheap_reclaim_attach(heap);

	if (!err)
		reclaim_of(heap)->holder = holder;
	return err;
}

struct kheap_holder *kheap_holder_of(const struct kheap *heap)
{
	return reclaim_of(heap) ? reclaim_of(heap)->holder : NULL;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_holder_of);

static int create(struct kheap *heap)
{
	return kheap_has_reclaim_options(heap) ? create_state(heap) : 0;
}

static bool frees_blocks(const struct kheap *heap)
{
	return kheap_reclaim_mode(heap) != KHEAP_RECLAIM_MANUAL;
}

static const struct kheap_manager manager = {
	.keys = kheap_reclaim_keys,
	.validate = kheap_options_validate,
	.create = create,
	.alloc = kheap_reclaim_alloc,
	.reserve = kheap_reclaim_reserve,
	.realloc = kheap_reclaim_realloc,
	.locate = kheap_reclaim_locate,
	.free = kheap_reclaim_free,
	.may_free = kheap_reclaim_may_free,
	.finish_call = kheap_mutator_finish_call,
	.flush = kheap_sweep_all,
	.frees_blocks = frees_blocks,
	.info = add_info,
	.stats = add_stats,
	.check = kheap_reclaim_check,
	.destroy = destroy,
};

void __init kheap_reclaim_register(void)
{
	kheap_manager = &manager;
}
