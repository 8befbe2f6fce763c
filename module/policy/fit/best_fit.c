// SPDX-License-Identifier: GPL-2.0
/*
 * Best fit: the smallest hole that fits, and the lowest of those.
 *
 *   bin   1    2    3   ..  48
 *         |         |       |
 *        tree      tree    tree        each sorted by size, then by address
 *
 * Read from left to right, the bins' trees are one sorted sequence, so the answer
 * is the leftmost hole that fits. The bins only keep each tree small: the cost is
 * O(log n) in the number of holes of about the right size.
 */
#include "policy/core/arena.h"
#include "bins.h"
#include "fit_list.h"
#include "hole_tree.h"

static __always_inline bool smaller(const struct fit_block *a, const struct fit_block *b)
{
	return a->size != b->size ? a->size < b->size : a->offset < b->offset;
}

static void insert(struct fit *fit, struct fit_block *hole)
{
	struct fit_bins *bins = bins_of(fit);
	unsigned int bin = bin_of(bins, hole->size);

	hole->bin = bin;
	bins_mark(bins, bin);
	hole_tree_insert(fit, &bins->bin[bin].tree, hole, smaller);
}

static void remove(struct fit *fit, struct fit_block *hole)
{
	struct fit_bins *bins = bins_of(fit);
	struct rb_root *tree = &bins->bin[hole->bin].tree;

	hole_tree_remove(tree, hole);
	if (RB_EMPTY_ROOT(tree))
		bins_unmark(bins, hole->bin);
}

static void refile(struct fit *fit, struct fit_block *hole)
{
	remove(fit, hole);
	insert(fit, hole);
}

static u64 largest(struct fit *fit, bool rough)
{
	unsigned int bin = bins_last(bins_of(fit));

	return bin == BIN_NONE ? 0 : hole_tree_largest(&bins_of(fit)->bin[bin].tree);
}

static int check_bin(struct fit *fit, unsigned int bin, u64 *count, struct kheap_why *why)
{
	struct fit_bins *bins = bins_of(fit);
	struct rb_root *tree = &bins->bin[bin].tree;
	int err = kheap_bins_check_mark(bins, bin, RB_EMPTY_ROOT(tree), why);

	for (struct rb_node *node = rb_first(tree); node && !err; node = rb_next(node))
		err = kheap_bins_check_hole(bins, bin, hole_of(node), why);
	return err ?: kheap_hole_tree_check(fit, tree, smaller, count, why);
}

static int check(struct fit *fit, u64 *count, struct kheap_why *why)
{
	int err = 0;

	for (unsigned int bin = 0; bin < kheap_bins_count(bins_of(fit)) && !err; bin++)
		err = check_bin(fit, bin, count, why);
	return err;
}

static const struct fit_index size_index = {
	.insert = insert,
	.remove = remove,
	.shrunk = refile,
	.grown = refile,
	.largest = largest,
	.check = check,
	.record_size = sizeof(struct fit_block),
};

static __always_inline struct fit_block *find_best(struct fit *fit, u64 size, u64 align)
{
	struct fit_bins *bins = bins_of(fit);
	struct fit_block *hole = NULL, *top = fit_top(fit);
	unsigned int bin = bin_of(bins, size);

	while (!hole && (bin = bins_next(bins, bin)) != BIN_NONE)
		hole = hole_tree_find(fit, &bins->bin[bin++].tree, size, align);
	if (top && (!hole || top->size < hole->size) && fit_consider(fit, top, size, align))
		return top;
	return hole;
}

static int best_fit_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	u64 size = fit_round(arena, request->size), align = request->align;

	if (arena->fit.list)
		return kheap_list_alloc(arena, request, KHEAP_FIT_BEST);
	return fit_place(fit, find_best(fit, size, align), size, align, request, &size_index);
}

static int best_fit_free(struct kheap_arena *arena, struct kheap_request *request)
{
	if (arena->fit.list)
		return kheap_list_free(arena, request);
	return fit_free(kheap_state(arena), request, &size_index);
}

static int best_fit_init(struct kheap_arena *arena, struct kheap_why *why)
{
	if (arena->fit.list)
		return kheap_list_init(arena);
	return kheap_bins_init(arena, &size_index, BIN_STEP_BITS);
}

static void best_fit_destroy(struct kheap_arena *arena)
{
	if (arena->fit.list)
		kheap_fit_destroy(arena);
	else
		kheap_bins_destroy(arena);
}

const struct kheap_policy kheap_best_fit_policy = {
	.name = "best-fit",
	.summary = "the smallest hole that fits",
	.flags = KHEAP_POLICY_GENERAL | KHEAP_POLICY_FIT,
	.state_size = FIT_STATE_SIZE(struct fit_bins),
	.init = best_fit_init,
	.destroy = best_fit_destroy,
	.alloc = best_fit_alloc,
	.free = best_fit_free,
	KHEAP_FIT_COMMON_OPS,
};
