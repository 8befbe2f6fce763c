// SPDX-License-Identifier: GPL-2.0
/*
 * Best fit: take the smallest hole that is large enough, and of equal ones the lowest.
 *
 *   holes     [100]  [500]  [200]  [300]  [600]      a request for 212
 *               no    yes     no    best   yes
 *   after     [100]  [500]  [200]  [ 88]  [600]
 *
 * Without index=list, the holes are filed in bins by their size, as in bins.h:
 *
 *   bin   1    2    3   ..  48
 *         |         |       |
 *        tree      tree    tree        each sorted by size, then by address
 *
 * Invariant: read from left to right, the bins' trees are one sorted sequence. So the
 * best hole is the leftmost that fits. The bins serve only to keep each tree small.
 *
 * Cost: with n holes, alloc and free take O(n) on the list, and O(log n) in the trees.
 */
#include "policy/core/direct.h"
#include "bins.h"
#include "hole_search.h"
#include "sequential.h"

struct fit_extent *kheap_best_fit_search_list(struct fit *fit, u64 size, u64 align)
{
	struct fit_extent *hole, *best = NULL;

	for (hole = hole_list_first(fit); hole; hole = hole_list_next(fit, hole)) {
		if (!fit_consider(fit, hole, size, align))
			continue;
		/* If the list has the smallest holes first, no later one can do better. */
		if (fit_arena(fit)->fit.order == KHEAP_ORDER_SMALLEST)
			return hole;
		if (!best || fit_by_smallest(hole, best))
			best = hole;
	}
	return best;
}

static __always_inline struct fit_extent *search_bins(struct fit *fit, u64 size)
{
	struct fit_bins *bins = bins_of(fit);
	struct fit_extent *best = NULL;

	for (unsigned int bin = bin_for(bins, size);
	     !best && (bin = bins_next(bins, bin)) != BIN_NONE; bin++)
		best = hole_tree_search(fit, &bins->bin[bin].tree, size, 0);
	return best;
}

static __always_inline struct fit_extent *search_trees(struct fit *fit, u64 size, u64 align)
{
	struct fit_extent *best = align ? kheap_size_trees_search_aligned(fit, size, align) :
					  search_bins(fit, size);
	struct fit_extent *top = fit_top(fit);

	/* The top is in no bin. It is the highest hole, so it loses a tie. */
	if (top && (!best || top->size < best->size) && fit_consider(fit, top, size, align))
		return top;
	return best;
}

/* In a bin of one size every summary is that size, so a plain red-black tree keeps them true. */
static __always_inline bool is_plain_tree(struct fit *fit, unsigned int bin)
{
	return bin_has_one_size(bins_of(fit), bin) && !fit->shortfall_aligns;
}

static __always_inline bool is_lower(struct rb_node *node, const struct rb_node *other)
{
	return fit_by_address(hole_of(node), hole_of(other));
}

static void insert(struct fit *fit, struct fit_extent *hole)
{
	struct fit_bins *bins = bins_of(fit);
	unsigned int bin = bin_for(bins, hole->size);

	hole->bin = bin;
	bins_mark(bins, bin);
	if (is_plain_tree(fit, bin)) {
		hole->subtree_size = hole->size;
		hole->shortfalls = 0;
		rb_add(&hole->in_tree, &bins->bin[bin].tree, is_lower);
	} else {
		hole_tree_insert(fit, &bins->bin[bin].tree, hole, fit_by_smallest);
	}
}

static void remove(struct fit *fit, struct fit_extent *hole)
{
	struct fit_bins *bins = bins_of(fit);
	struct rb_root *tree = &bins->bin[hole->bin].tree;

	if (is_plain_tree(fit, hole->bin))
		rb_erase(&hole->in_tree, tree);
	else
		hole_tree_remove(fit, tree, hole);
	if (RB_EMPTY_ROOT(tree))
		bins_unmark(bins, hole->bin);
}

static void reinsert(struct fit *fit, struct fit_extent *hole)
{
	remove(fit, hole);
	insert(fit, hole);
}

static u64 largest(struct fit *fit, const struct kheap_holes *how)
{
	unsigned int bin = bins_last(bins_of(fit));

	return bin == BIN_NONE ? 0 : hole_tree_largest(&bins_of(fit)->bin[bin].tree);
}

static int check(struct fit *fit, u64 *count, struct kheap_why *why)
{
	struct fit_bins *bins = bins_of(fit);
	int err = 0;

	for (unsigned int bin = 0; bin < kheap_bins_count(bins) && !err; bin++) {
		struct rb_root *tree = &bins->bin[bin].tree;

		err = kheap_bins_check_mark(bins, bin, RB_EMPTY_ROOT(tree), why);
		for (struct rb_node *node = rb_first(tree); node && !err; node = rb_next(node))
			err = kheap_bins_check_hole(bins, bin, hole_of(node), why);
		err = err ?: kheap_hole_tree_check(fit, tree, fit_by_smallest, count, why);
	}
	return err;
}

static const struct fit_index size_tree_index = {
	.insert = insert,
	.remove = remove,
	.shrunk = reinsert,
	.grown = reinsert,
	.largest = largest,
	.check = check,
	.record_size = sizeof(struct fit_extent),
};

static __always_inline int best_fit_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	u64 size = fit_round(arena, request->size);
	struct fit_extent *hole;

	if (arena->fit.list)
		return kheap_hole_list_alloc(arena, request, KHEAP_FIT_BEST);
	hole = search_trees(fit, size, request->align);
	return hole ? fit_place(fit, hole, size, request, &size_tree_index) : -ENOSPC;
}

/* The smallest hole in one bin that has a place for @query, or NULL. */
static __always_inline struct fit_extent *search_bin_constrained(struct fit *fit, unsigned int bin,
								 struct fit_query *query)
{
	struct rb_root *tree = &bins_of(fit)->bin[bin].tree;
	struct search search = search_for(fit, query);
	struct fit_extent *lowest;

	if (bin_has_one_size(bins_of(fit), bin))
		return query->where->top ? traverse(&search, tree, HIGHEST) :
					   traverse(&search, tree, LOWEST);
	lowest = traverse(&search, tree, LOWEST_OF_THE_SMALLEST);
	/* That gave the size. This finds @lowest again, if no hole of its size is higher. */
	return lowest && query->where->top ? traverse(&search, tree, HIGHEST_OF_ONE_SIZE) : lowest;
}

/* With a window, this takes O(log n) for each size of hole that it finds only outside it. */
static int best_fit_alloc_constrained(struct kheap_arena *arena, struct kheap_request *request,
				      const struct kheap_constraints *where)
{
	struct fit_query query = fit_query_for(arena, request, where);
	struct fit_bins *bins = kheap_state(arena);
	struct fit_extent *best = NULL;
	struct fit *fit = &bins->fit;

	if (arena->fit.list)
		return kheap_hole_list_alloc_constrained(arena, request, where, KHEAP_FIT_BEST);
	for (unsigned int bin = bin_for(bins, query.size);
	     !best && (bin = bins_next(bins, bin)) != BIN_NONE; bin++)
		best = search_bin_constrained(fit, bin, &query);
	best = fit_or_top(fit, KHEAP_FIT_BEST, best, &query);
	return fit_place_constrained(fit, best, &query, request, &size_tree_index);
}

static __always_inline int best_fit_free(struct kheap_arena *arena, struct kheap_request *request)
{
	if (arena->fit.list)
		return kheap_hole_list_free(arena, request);
	return fit_free(kheap_state(arena), request, &size_tree_index);
}

static int best_fit_init(struct kheap_arena *arena, struct kheap_why *why)
{
	if (arena->fit.list)
		return kheap_hole_list_init(arena);
	return kheap_bins_init(arena, &size_tree_index, BIN_STEP_BITS);
}

DEFINE_DIRECT_OPS(direct, best_fit_alloc, best_fit_free);

const struct kheap_policy kheap_best_fit_policy = {
	.name = "best-fit",
	.summary = "the smallest hole that fits",
	.flags = KHEAP_POLICY_GENERAL | KHEAP_POLICY_FIT,
	.state_size = sizeof(struct fit_bins),
	.init = best_fit_init,
	.destroy = kheap_bins_destroy,
	.alloc = best_fit_alloc,
	.alloc_constrained = best_fit_alloc_constrained,
	.free = best_fit_free,
	.direct = &direct,
	KHEAP_FIT_COMMON_OPS,
};
