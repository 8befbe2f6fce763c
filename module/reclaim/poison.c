// SPDX-License-Identifier: GPL-2.0
/*
 * poison=on: all free space holds KHEAP_POISON, so a byte that does not was written
 * through a dangling pointer. Space is verified before anything overwrites it, and
 * all of it by `check`. Damage is recorded and mended, so that it counts once.
 */
#include <linux/printk.h>
#include <linux/string.h>

#include "policy/core/arena.h"
#include "state.h"

void kheap_fill(struct kheap *heap, u64 offset, u64 size, u8 byte)
{
	for (u64 done = 0; done < size; done += KHEAP_BYTES_PER_YIELD) {
		memset(heap->range.memory + offset + done, byte,
		       min_t(u64, size - done, KHEAP_BYTES_PER_YIELD));
		cond_resched();
	}
}

void kheap_poison(struct kheap *heap, u64 offset, u64 size)
{
	if (kheap_is_poisoned(heap))
		kheap_fill(heap, offset, size, KHEAP_POISON);
}

static const u8 *find_damage(const u8 *bytes, u64 size)
{
	const u8 *damage = NULL;

	for (u64 done = 0; done < size && !damage; done += KHEAP_BYTES_PER_YIELD) {
		damage = memchr_inv(bytes + done, KHEAP_POISON,
				    min_t(u64, size - done, KHEAP_BYTES_PER_YIELD));
		cond_resched();
	}
	return damage;
}

void kheap_poison_verify(struct kheap *heap, u64 offset, u64 size)
{
	struct kheap_reclaim *reclaim = reclaim_of(heap);
	const u8 *memory = heap->range.memory;
	const u8 *damage = kheap_is_poisoned(heap) ? find_damage(memory + offset, size) : NULL;

	if (!damage)
		return;
	reclaim->poison_faults++;
	reclaim->poison_offset = damage - memory;
	reclaim->poison_byte = *damage;
	pr_info_ratelimited("heap %u (%s): free space was written at offset %llu\n", heap->id,
			    heap->name, reclaim->poison_offset);
	kheap_poison(heap, offset, size);
}

struct free_space {
	struct kheap *heap;
	void (*action)(struct kheap *heap, u64 offset, u64 size);
};

static bool visit_free(const struct kheap_extent *extent, void *context)
{
	struct free_space *space = context;

	if (extent->kind == KHEAP_EXTENT_HOLE || extent->kind == KHEAP_EXTENT_SLOT)
		space->action(space->heap, extent->offset, extent->size);
	cond_resched();
	return true;
}

/* Poison, or verify, every free extent. */
void kheap_poison_free_space(struct kheap *heap, void (*action)(struct kheap *, u64, u64))
{
	if (kheap_is_poisoned(heap))
		kheap_arena_walk(heap->arena, visit_free, &(struct free_space){ heap, action });
}
