/* SPDX-License-Identifier: GPL-2.0 */
/* An extent is a stretch of the arena: a block or a hole. This is the record that each has. */
#ifndef _KHEAP_FIT_EXTENT_H
#define _KHEAP_FIT_EXTENT_H

#include <linux/list.h>
#include <linux/rbtree_types.h>

enum fit_kind {
	FIT_HOLE,
	/* A block that was handed out. It is in the lookup table. */
	FIT_USED,
	/* A block that the policy keeps track of by itself. It is not in the lookup table. */
	FIT_PRIVATE,
	/* The record stands for no part of the arena. */
	FIT_SPARE,
};

struct fit_extent {
	u64 offset;
	u64 size;
	/* The neighbours in the arena. */
	struct fit_extent *below;
	struct fit_extent *above;
	/* An enum fit_kind, which says which members of the two unions are in use. */
	u8 kind;
	/* The record is a part of a larger structure: see fit_embed(). */
	bool embedded;
	/* For a hole in a bin: which bin. */
	u16 bin;
	union {
		/* For a used block: the bytes that were granted but not asked for. */
		u32 slack;
		/* For a hole in a tree: see hole_tree.h. */
		struct {
			u8 align;
			u8 subtree_align;
		};
	};
	union {
		/* For a block. The policy may use @private as it likes. */
		struct {
			struct fit_extent *next_in_bucket;
			void *private;
		};
		/* For a hole: its links in the index. */
		struct list_head in_list;
		struct hlist_node in_bin;
		struct {
			struct rb_node in_tree;
			u64 subtree_size;
		};
	};
};

/* An index that has no trees saves memory by cutting its records off here. */
#define FIT_SHORT_RECORD offsetofend(struct fit_extent, in_list)
/* Of a private block's record, only this many bytes are in use. The policy may have the rest. */
#define FIT_PRIVATE_RECORD offsetof(struct fit_extent, slack)

static __always_inline bool fit_is_hole(const struct fit_extent *extent)
{
	return extent->kind == FIT_HOLE;
}

static __always_inline u64 fit_end(const struct fit_extent *extent)
{
	return extent->offset + extent->size;
}

/* The three ways to sort holes. Of two with one size, the lower always comes first. */
static __always_inline bool fit_by_address(const struct fit_extent *a, const struct fit_extent *b)
{
	return a->offset < b->offset;
}

static __always_inline bool fit_by_smallest(const struct fit_extent *a, const struct fit_extent *b)
{
	return a->size != b->size ? a->size < b->size : fit_by_address(a, b);
}

static __always_inline bool fit_by_largest(const struct fit_extent *a, const struct fit_extent *b)
{
	return a->size != b->size ? a->size > b->size : fit_by_address(a, b);
}

static __always_inline void fit_link_below(struct fit_extent *extent, struct fit_extent *above)
{
	extent->below = above->below;
	extent->above = above;
	above->below->above = extent;
	above->below = extent;
}

static __always_inline void fit_unlink(struct fit_extent *extent)
{
	extent->below->above = extent->above;
	extent->above->below = extent->below;
}

#endif /* _KHEAP_FIT_EXTENT_H */
