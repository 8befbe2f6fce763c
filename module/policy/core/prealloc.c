// SPDX-License-Identifier: GPL-2.0
/*
 * Memory that an arena was given beforehand. As in the kernel's mempool, it is used only
 * when kmalloc fails. Unlike a mempool, it serves every size.
 *
 * It is cut into powers of two by halving, with a free list for each. Pieces never merge, so
 * what a policy needs is the sum, over the sizes, of the most that it holds at once.
 * As from kmalloc, a piece of up to a page is aligned to its size.
 */
#include <linux/log2.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "prealloc.h"

struct kheap_prealloc {
	void *memory;
	size_t bytes;
	/* The free pieces of each order, linked through their first word. */
	void **free[BITS_PER_LONG];
};

static unsigned int order_of(size_t size)
{
	return order_base_2(max_t(size_t, size, sizeof(u64)));
}

static void add_piece(struct kheap_prealloc *prealloc, void **piece, unsigned int order)
{
	*piece = prealloc->free[order];
	prealloc->free[order] = piece;
}

/* @bytes is a multiple of the page size. This may sleep. Returns NULL if memory ran out. */
struct kheap_prealloc *kheap_prealloc_create(size_t bytes)
{
	struct kheap_prealloc *prealloc = kzalloc(sizeof(*prealloc), GFP_KERNEL);
	void *memory = __vmalloc(bytes, GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL);

	if (!prealloc || !memory) {
		kfree(prealloc);
		vfree(memory);
		return NULL;
	}
	prealloc->memory = memory;
	while (prealloc->bytes < bytes) {
		unsigned int order = ilog2(bytes - prealloc->bytes);

		add_piece(prealloc, memory + prealloc->bytes, order);
		prealloc->bytes += BIT(order);
	}
	return prealloc;
}

void kheap_prealloc_destroy(struct kheap_prealloc *prealloc)
{
	if (prealloc)
		vfree(prealloc->memory);
	kfree(prealloc);
}

/* Returns memory that is not zeroed; or NULL if there is none, or @prealloc is NULL. */
void *kheap_prealloc_take(struct kheap_prealloc *prealloc, size_t size)
{
	unsigned int wanted = order_of(size);

	for (unsigned int order = wanted; prealloc && order < BITS_PER_LONG; order++) {
		void **piece = prealloc->free[order];

		if (!piece)
			continue;
		prealloc->free[order] = *piece;
		while (order-- > wanted)
			add_piece(prealloc, (void *)piece + BIT(order), order);
		return piece;
	}
	return NULL;
}

/* Whether @memory came from @prealloc. Either may be NULL. */
bool kheap_prealloc_has(const struct kheap_prealloc *prealloc, const void *memory)
{
	return prealloc && (uintptr_t)memory - (uintptr_t)prealloc->memory < prealloc->bytes;
}

void kheap_prealloc_put(struct kheap_prealloc *prealloc, void *memory, size_t size)
{
	add_piece(prealloc, memory, order_of(size));
}
