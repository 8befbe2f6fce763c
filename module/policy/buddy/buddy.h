/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the buddy system share. The algorithm is in buddy.c. */
#ifndef _KHEAP_BUDDY_H
#define _KHEAP_BUDDY_H

#include <linux/log2.h>

#include "policy/core/arena.h"
#include "map.h"

/* The heap speaks of offsets in bytes, and the buddy system of addresses in granules. */
static __always_inline u64 buddy_address(struct kheap_arena *arena, u64 offset)
{
	struct buddy_map *map = kheap_state(arena);

	return map->start + (offset >> arena->granule_shift);
}

static __always_inline u64 buddy_offset(struct kheap_arena *arena, u64 address)
{
	struct buddy_map *map = kheap_state(arena);

	return (address - map->start) << arena->granule_shift;
}

static __always_inline u64 buddy_bytes(const struct kheap_arena *arena, unsigned int order)
{
	return arena->granule << order;
}

/* How many granules it takes to hold @bytes. */
static __always_inline u64 buddy_granules(const struct kheap_arena *arena, u64 bytes)
{
	return ((bytes - 1) >> arena->granule_shift) + 1;
}

/*
 * The smallest order that holds @bytes. For n granules, that is log2(n) rounded up, which
 * is the same as log2(2n - 1) rounded down.
 */
static __always_inline unsigned int buddy_order_for(const struct kheap_arena *arena, u64 bytes)
{
	return ilog2(2 * buddy_granules(arena, bytes) - 1);
}

/*
 * Free space that has a place for @bytes holds a block of at least this order. An exact size may
 * lie anywhere, but any n granules hold a block of half of n + 1, rounded down to a power of two.
 */
static inline unsigned int buddy_order_in_run(const struct kheap_arena *arena, u64 bytes,
					      bool exact)
{
	return exact ? ilog2(buddy_granules(arena, bytes) + 1) - 1 : buddy_order_for(arena, bytes);
}

/* The address just past @block. */
static __always_inline u64 buddy_end(struct buddy_block block)
{
	return block.address + BIT_ULL(block.order);
}

/* The order of the largest block that can start at @address, and does not pass @end. */
static inline unsigned int buddy_largest_order(u64 address, u64 end)
{
	unsigned int order = ilog2(end - address);

	return address ? min_t(unsigned int, order, __ffs64(address)) : order;
}

/* buddy.c */
int kheap_buddy_free(struct kheap_arena *arena, struct kheap_request *request);
void kheap_buddy_cut(struct kheap_arena *arena, struct buddy_block *block, u64 address,
		     unsigned int order);

/* Grant @request the part of @order at @address of the free @block. */
static __always_inline int buddy_take_part(struct kheap_arena *arena, struct buddy_block block,
					   u64 address, unsigned int order, enum buddy_role role,
					   struct kheap_request *request)
{
	if (map_prepare_split(arena, block, order))
		return -ENOMEM;
	if (block.order == order) {
		map_remove_free(kheap_state(arena), block);
	} else {
		/* Only this copy has its address taken, so @block can stay in registers. */
		struct buddy_block part = block;

		kheap_buddy_cut(arena, &part, address, order);
		block = part;
	}
	request->offset = buddy_offset(arena, address);
	request->granted = buddy_bytes(arena, order);
	map_add_used(block, request->granted - request->size);
	map_set_role(block, role);
	return 0;
}

/* reserve.c */
int kheap_buddy_reserve(struct kheap_arena *arena, struct kheap_request *request);
int kheap_buddy_take_range(struct kheap_arena *arena, u64 offset, u64 size, enum buddy_role alone,
			   struct kheap_request *request);
void kheap_buddy_range_start(struct buddy_map *map, struct buddy_block *block);
int kheap_buddy_find_range(struct kheap_arena *arena, struct kheap_request *request);
int kheap_buddy_free_range(struct kheap_arena *arena, struct kheap_request *request);

/* constrained.c */
void kheap_buddy_room_in(struct kheap_arena *arena, const struct kheap_request *request,
			 const struct kheap_constraints *where, struct kheap_extent *room);
int kheap_buddy_alloc_constrained(struct kheap_arena *arena, struct kheap_request *request,
				  const struct kheap_constraints *where);

/* compact.c */
int kheap_buddy_compact(struct kheap_arena *arena, struct kheap_mover *mover);
bool kheap_buddy_compact_helps(struct kheap_arena *arena, struct kheap_mover *mover,
			       const struct kheap_request *request);

#endif /* _KHEAP_BUDDY_H */
