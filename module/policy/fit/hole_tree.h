/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A red-black tree of holes, which finds the leftmost hole that fits.
 *
 *                 [40]  largest 90
 *                /    \
 *   largest 30 [30]   [10]  largest 90       A search for 50 skips the whole
 *              /         \                   left side.
 *            [20]        [90]
 *
 * If the tree is sorted by address, that hole is the first fit. If it is sorted
 * by size, it is the best fit.
 *
 * Invariant: each node has a summary of its subtree, which includes the node itself.
 *  - subtree_size is the size of the largest hole.
 *  - subtree_align is the highest align of any hole. A hole's align is k + 1 if the
 *    best aligned address in it is a multiple of 2^k.
 *
 * Cost: with n holes, a search or a change takes O(log n). An aligned search also tries
 * each hole that is large enough and has an aligned address, but too little room after it.
 */
#ifndef _KHEAP_FIT_HOLE_TREE_H
#define _KHEAP_FIT_HOLE_TREE_H

#include <linux/bitops.h>
#include <linux/rbtree_augmented.h>

#include "fit.h"

static __always_inline struct fit_extent *hole_of(const struct rb_node *node)
{
	return rb_entry(node, struct fit_extent, in_tree);
}

/* False if the summary shows that no hole in the subtree at @node can fit. */
static __always_inline bool hole_tree_may_fit(const struct rb_node *node, u64 size, u64 align)
{
	return node && hole_of(node)->subtree_size >= size &&
	       (!align || hole_of(node)->subtree_align >= fls64(align));
}

/* Go left from @node for as long as a hole that fits may be there. */
static __always_inline struct rb_node *hole_tree_descend(struct rb_node *node, u64 size, u64 align)
{
	while (hole_tree_may_fit(node->rb_left, size, align))
		node = node->rb_left;
	return node;
}

/* The node after @node in the tree's order, skipping the subtrees in which nothing can fit. */
static __always_inline struct rb_node *hole_tree_next(struct rb_node *node, u64 size, u64 align)
{
	if (hole_tree_may_fit(node->rb_right, size, align))
		return hole_tree_descend(node->rb_right, size, align);
	while (rb_parent(node) && rb_parent(node)->rb_right == node)
		node = rb_parent(node);
	return rb_parent(node);
}

/* The first hole that fits from @node on, or NULL. */
static __always_inline struct fit_extent *
hole_tree_search_from(struct fit *fit, struct rb_node *node, u64 size, u64 align)
{
	for (; node; node = hole_tree_next(node, size, align))
		if (fit_consider(fit, hole_of(node), size, align))
			return hole_of(node);
	return NULL;
}

/* The leftmost hole that fits, or NULL. */
static __always_inline struct fit_extent *hole_tree_search(struct fit *fit, struct rb_root *tree,
							   u64 size, u64 align)
{
	struct rb_node *root = tree->rb_node;

	if (!hole_tree_may_fit(root, size, align))
		return NULL;
	return hole_tree_search_from(fit, hole_tree_descend(root, size, align), size, align);
}

static __always_inline u64 hole_tree_largest(const struct rb_root *tree)
{
	return tree->rb_node ? hole_of(tree->rb_node)->subtree_size : 0;
}

/* The rest of this file changes a tree, and keeps its summaries true. */

/*
 * Count from just before the hole to its last byte. The highest bit that changes is bit k
 * only if the count passes a multiple of 2^k, and no multiple of a higher power of two.
 */
static __always_inline u8 hole_best_align(struct fit *fit, const struct fit_extent *hole)
{
	u64 before = fit_arena(fit)->base + hole->offset - 1;

	return fls64(before ^ (before + hole->size));
}

/* Work out the summary at @hole from those of its children. Returns whether it changed. */
static __always_inline bool hole_tree_summarize(struct fit_extent *hole)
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

/* Add a hole of this @size and @align to an ancestor's summary. Returns whether that changed. */
static __always_inline bool hole_tree_include(struct fit_extent *ancestor, u64 size, u8 align)
{
	bool changed = (size > ancestor->subtree_size) | (align > ancestor->subtree_align);

	ancestor->subtree_size = max(ancestor->subtree_size, size);
	ancestor->subtree_align = max(ancestor->subtree_align, align);
	return changed;
}

/* The kernel's rbtree calls these three as it rebalances: see its core-api/rbtree.rst. */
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

static inline void hole_tree_rotate(struct rb_node *old_parent, struct rb_node *new_parent)
{
	hole_tree_copy(old_parent, new_parent);
	hole_tree_summarize(hole_of(old_parent));
}

static const struct rb_augment_callbacks hole_tree_callbacks = {
	.propagate = hole_tree_propagate,
	.copy = hole_tree_copy,
	.rotate = hole_tree_rotate,
};

/* Whether @a sorts before @b. */
typedef bool (*hole_order_t)(const struct fit_extent *a, const struct fit_extent *b);

static __always_inline void hole_tree_insert(struct fit *fit, struct rb_root *tree,
					     struct fit_extent *hole, hole_order_t before)
{
	struct rb_node **link = &tree->rb_node, *parent = NULL;

	hole->align = hole_best_align(fit, hole);
	hole->subtree_align = hole->align;
	hole->subtree_size = hole->size;
	while (*link) {
		parent = *link;
		hole_tree_include(hole_of(parent), hole->size, hole->align);
		link = before(hole, hole_of(parent)) ? &parent->rb_left : &parent->rb_right;
	}
	rb_link_node(&hole->in_tree, parent, link);
	rb_insert_augmented(&hole->in_tree, tree, &hole_tree_callbacks);
}

static __always_inline void hole_tree_remove(struct rb_root *tree, struct fit_extent *hole)
{
	rb_erase_augmented(&hole->in_tree, tree, &hole_tree_callbacks);
}

int kheap_hole_tree_check(struct fit *fit, struct rb_root *tree, hole_order_t before, u64 *count,
			  struct kheap_why *why);

/*
 * The index that is one tree, sorted by address. No split or merge takes a hole past
 * another, so a hole that changes size keeps its node, and only the summaries change.
 */
void kheap_address_tree_insert(struct fit *fit, struct fit_extent *hole);
void kheap_address_tree_remove(struct fit *fit, struct fit_extent *hole);
u64 kheap_address_tree_largest(struct fit *fit, bool rough);
int kheap_address_tree_check(struct fit *fit, u64 *count, struct kheap_why *why);

static __always_inline void address_tree_shrunk(struct fit *fit, struct fit_extent *hole)
{
	hole->align = hole_best_align(fit, hole);
	hole_tree_propagate(&hole->in_tree, NULL);
}

/* A summary can only rise here, so there is no need to look at each ancestor's children. */
static __always_inline void address_tree_grown(struct fit *fit, struct fit_extent *hole)
{
	struct rb_node *node = &hole->in_tree;

	hole->align = hole_best_align(fit, hole);
	while (node && hole_tree_include(hole_of(node), hole->size, hole->align))
		node = rb_parent(node);
}

static const struct fit_index address_tree_index __maybe_unused = {
	.insert = kheap_address_tree_insert,
	.remove = kheap_address_tree_remove,
	.shrunk = address_tree_shrunk,
	.grown = address_tree_grown,
	.largest = kheap_address_tree_largest,
	.check = kheap_address_tree_check,
	.record_size = sizeof(struct fit_extent),
};

#endif /* _KHEAP_FIT_HOLE_TREE_H */
