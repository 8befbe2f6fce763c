// SPDX-License-Identifier: GPL-2.0
/* Where a block lies in physical memory. */
#include "handle.h"
#include "physical.h"

static bool extend(const struct kheap_extent *piece, void *context)
{
	u64 *end = context;

	if (piece->offset != *end)
		return false;
	*end += piece->size;
	return true;
}

/*
 * As kheap_handle_locate(), and also give the block's physical address. -ENXIO if the heap is
 * bare, and -EOPNOTSUPP if the block is a chain whose pieces do not follow each other.
 */
int kheap_handle_physical(struct kheap *heap, struct kheap_block *block, u64 *phys)
{
	int err = heap->in_region ? kheap_handle_locate(heap, block) : -ENXIO;
	struct kheap_request whole = { .offset = block->offset, .granted = block->granted };
	u64 end = block->offset;

	if (err)
		return err;
	kheap_block_pieces(heap, &whole, extend, &end);
	if (end != block->offset + block->granted)
		return -EOPNOTSUPP;
	*phys = heap->range.phys + block->offset;
	return 0;
}
