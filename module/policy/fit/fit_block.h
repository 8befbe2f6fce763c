/* SPDX-License-Identifier: GPL-2.0 */
/* The side record of a block or a hole, in the policies built on fit.h. */
#ifndef _KHEAP_FIT_BLOCK_H
#define _KHEAP_FIT_BLOCK_H

#include <linux/list.h>
#include <linux/rbtree_types.h>

enum fit_kind {
	FIT_HOLE,
	/* A block that was handed out, and is in the lookup table. */
	FIT_USED,
	/* cluster: a later piece of a used block. */
	FIT_PIECE,
	/* zones: a run of equal slots. */
	FIT_RUN,
	/* Not a part of the arena: in the pool, or the ring's edge. */
	FIT_SPARE,
};

struct fit_block {
	u64 offset;
	u64 size;
	struct fit_block *below;
	struct fit_block *above;
	union {
		/* Used: granted less requested. The options' limits keep it in range. */
		u32 slack;
		/* Hole in a tree: the order of its best aligned address, and of its subtree's. */
		struct {
			u8 align;
			u8 subtree_align;
		};
		/* Run: see zones_cache.c. */
		u32 next_pending;
	};
	/* Hole: its size class when it was filed. */
	u16 bin;
	/* The record is not from the fit's own pool. */
	bool borrowed;
	u8 kind;
	union {
		struct {
			struct fit_block *next_in_bucket;
			struct fit_block *next_piece;
		};
		struct list_head in_list;
		struct hlist_node in_bin;
		/* Last, so that the other indexes' records can stop short of it. */
		struct {
			struct rb_node in_tree;
			u64 subtree_size;
		};
	};
};

#define FIT_SHORT_RECORD offsetofend(struct fit_block, in_list)

static __always_inline bool fit_is_hole(const struct fit_block *block)
{
	return block->kind == FIT_HOLE;
}

static __always_inline u64 fit_end(const struct fit_block *block)
{
	return block->offset + block->size;
}

static __always_inline void fit_link_below(struct fit_block *block, struct fit_block *above)
{
	block->below = above->below;
	block->above = above;
	above->below->above = block;
	above->below = block;
}

static __always_inline void fit_unlink(struct fit_block *block)
{
	block->below->above = block->above;
	block->above->below = block->below;
}

#endif /* _KHEAP_FIT_BLOCK_H */
