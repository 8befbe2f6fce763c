/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A red-black tree of holes that finds the leftmost one that fits.
 *
 *                 [40]  largest 90
 *                /    \
 *   largest 30 [30]   [10]  largest 90       A request for 50 skips the whole
 *              /         \                   left side.
 *            [20]        [90]
 *
 * Each node knows the largest hole below it, and the best aligned address in any
 * of them. Sorted by address, this gives first fit; sorted by size, best fit.
 *
 * A search is O(log n). An aligned one also tries each hole that is large enough
 * and has an aligned address, but too little room after it.
 */
#ifndef _KHEAP_HOLE_TREE_H
#define _KHEAP_HOLE_TREE_H

#include <linux/bitops.h>
#include <linux/rbtree_augmented.h>

#include "fit.h"

typedef bool (*hole_less_t)(const struct fit_block *a, const struct fit_block *b);

int kheap_hole_tree_check(struct fit *fit, struct rb_root *root, hole_less_t less, u64 *count,
			  struct kheap_why *why);

static __always_inline struct fit_block *hole_of(const struct rb_node *node)
{
	return rb_entry(node, struct fit_block, in_tree);
}

/* The highest bit that changes from just before the hole to its last byte. */
static __always_inline u8 hole_best_align(struct fit *fit, const struct fit_block *hole)
{
	u64 before = fit_arena(fit)->base + hole->offset - 1;

	return fls64(before ^ (before + hole->size));
}

/* Work out @hole's summary from its children's. Returns whether it changed. */
static __always_inline bool hole_tree_summarize(struct fit_block *hole)
{
	struct rb_node *left = hole->in_tree.rb_left, *right = hole->in_tree.rb_right;
	u64 size = hole->size;
	u8 align = hole->align;

	if (left) {
		size = max(size, hole_of(left)->subtree_size);
		align = max(align, hole_of(left)->subtree_align);
	}
	if (right) {
		size = max(size, hole_of(right)->subtree_size);
		align = max(align, hole_of(right)->subtree_align);
	}
	if (size == hole->subtree_size && align == hole->subtree_align)
		return false;
	hole->subtree_size = size;
	hole->subtree_align = align;
	return true;
}

static __always_inline void hole_tree_propagate(struct rb_node *node, struct rb_node *stop)
{
	while (node != stop && hole_tree_summarize(hole_of(node)))
		node = rb_parent(node);
}

static __always_inline void hole_tree_copy(struct rb_node *from, struct rb_node *to)
{
	hole_of(to)->subtree_size = hole_of(from)->subtree_size;
	hole_of(to)->subtree_align = hole_of(from)->subtree_align;
}

static inline void hole_tree_rotate(struct rb_node *old_top, struct rb_node *new_top)
{
	hole_tree_copy(old_top, new_top);
	hole_tree_summarize(hole_of(old_top));
}

static const struct rb_augment_callbacks hole_tree_callbacks = {
	.propagate = hole_tree_propagate,
	.copy = hole_tree_copy,
	.rotate = hole_tree_rotate,
};

/* Count a hole of this @size and @align in @above's summary. Returns whether that changed. */
static __always_inline bool hole_tree_include(struct fit_block *above, u64 size, u8 align)
{
	bool changed = (size > above->subtree_size) | (align > above->subtree_align);

	above->subtree_size = max(above->subtree_size, size);
	above->subtree_align = max(above->subtree_align, align);
	return changed;
}

static __always_inline void hole_tree_insert(struct fit *fit, struct rb_root *root,
					     struct fit_block *hole, hole_less_t less)
{
	struct rb_node **link = &root->rb_node, *parent = NULL;

	hole->align = hole_best_align(fit, hole);
	hole->subtree_align = hole->align;
	hole->subtree_size = hole->size;
	while (*link) {
		struct fit_block *above = hole_of(*link);

		hole_tree_include(above, hole->size, hole->align);
		parent = *link;
		link = less(hole, above) ? &parent->rb_left : &parent->rb_right;
	}
	rb_link_node(&hole->in_tree, parent, link);
	rb_insert_augmented(&hole->in_tree, root, &hole_tree_callbacks);
}

static __always_inline void hole_tree_remove(struct rb_root *root, struct fit_block *hole)
{
	rb_erase_augmented(&hole->in_tree, root, &hole_tree_callbacks);
}

/* The hole's bounds have changed, but not its place in the tree. */
static __always_inline void hole_tree_update(struct fit *fit, struct fit_block *hole)
{
	hole->align = hole_best_align(fit, hole);
	hole_tree_propagate(&hole->in_tree, NULL);
}

/* As above, for a hole that has only grown: no summary can fall, so no sibling matters. */
static __always_inline void hole_tree_raise(struct fit *fit, struct fit_block *hole)
{
	struct rb_node *node = &hole->in_tree;

	hole->align = hole_best_align(fit, hole);
	while (node && hole_tree_include(hole_of(node), hole->size, hole->align))
		node = rb_parent(node);
}

static __always_inline bool hole_tree_may_fit(const struct rb_node *node, u64 size, u64 align)
{
	return node && hole_of(node)->subtree_size >= size &&
	       (!align || hole_of(node)->subtree_align >= fls64(align));
}

static __always_inline struct rb_node *hole_tree_descend(struct rb_node *node, u64 size, u64 align)
{
	while (hole_tree_may_fit(node->rb_left, size, align))
		node = node->rb_left;
	return node;
}

/* The node after @node, skipping subtrees in which nothing can fit. */
static __always_inline struct rb_node *hole_tree_next(struct rb_node *node, u64 size, u64 align)
{
	if (hole_tree_may_fit(node->rb_right, size, align))
		return hole_tree_descend(node->rb_right, size, align);
	while (rb_parent(node) && rb_parent(node)->rb_right == node)
		node = rb_parent(node);
	return rb_parent(node);
}

/* The first hole that fits, from @node on. */
static __always_inline struct fit_block *hole_tree_find_from(struct fit *fit, struct rb_node *node,
							     u64 size, u64 align)
{
	for (; node; node = hole_tree_next(node, size, align))
		if (fit_consider(fit, hole_of(node), size, align))
			return hole_of(node);
	return NULL;
}

static __always_inline struct fit_block *hole_tree_find(struct fit *fit, struct rb_root *root,
							u64 size, u64 align)
{
	if (!hole_tree_may_fit(root->rb_node, size, align))
		return NULL;
	return hole_tree_find_from(fit, hole_tree_descend(root->rb_node, size, align), size, align);
}

static __always_inline u64 hole_tree_largest(const struct rb_root *root)
{
	return root->rb_node ? hole_of(root->rb_node)->subtree_size : 0;
}

#endif /* _KHEAP_HOLE_TREE_H */
