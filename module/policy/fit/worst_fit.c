// SPDX-License-Identifier: GPL-2.0
/*
 * Worst fit: take the largest hole, so that what is left is as useful as can be.
 *
 *   holes     [100]  [500]  [200]  [300]  [600]      a request for 212
 *                                        largest
 *   after     [100]  [500]  [200]  [300]  [388]
 *
 * Of equal holes, the lowest is taken.
 *
 * Invariant: the holes are kept as for first fit. Each node of that tree knows the size
 * of the largest hole under it, so the root knows the largest of all.
 *
 * Cost: with n holes, alloc and free take O(n) on the list, and O(log n) in the tree.
 * An aligned request that the largest hole cannot serve may take O(n) in the tree too.
 */
#include "sequential.h"

struct fit_extent *kheap_worst_fit_search_list(struct fit *fit, u64 size, u64 align)
{
	struct fit_extent *hole, *worst = NULL;

	for (hole = hole_list_first(fit); hole; hole = hole_list_next(fit, hole)) {
		if (!fit_consider(fit, hole, size, align))
			continue;
		/* If the list has the largest holes first, no later one can do better. */
		if (fit_arena(fit)->fit.order == KHEAP_ORDER_LARGEST)
			return hole;
		if (!worst || fit_by_largest(hole, worst))
			worst = hole;
	}
	return worst;
}

static struct fit_extent *search_tree_aligned(struct fit *fit, u64 size, u64 align)
{
	struct fit_extent *worst = kheap_hole_tree_widest_aligned(fit, size, align);
	struct fit_extent *top = fit_try_top(fit, size, align);

	return top && (!worst || top->size > worst->size) ? top : worst;
}

static struct fit_extent *search_tree(struct fit *fit, u64 size, u64 align)
{
	u64 largest = hole_tree_largest(&fit->tree);
	struct fit_extent *hole = fit_top(fit);

	/* Unless the top is larger still, do a first fit for the largest size in the tree. */
	if (!hole || hole->size <= largest)
		hole = hole_tree_search(fit, &fit->tree, largest, 0);
	if (!hole || fit_consider(fit, hole, size, align))
		return hole;
	/* A smaller hole can have room only if it needs a smaller gap for alignment. */
	return align ? search_tree_aligned(fit, size, align) : NULL;
}

static int worst_fit_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	u64 size = fit_round(arena, request->size);
	struct fit_extent *hole;

	if (arena->fit.list)
		return kheap_hole_list_alloc(arena, request, KHEAP_FIT_WORST);
	hole = search_tree(fit, size, request->align);
	return hole ? fit_place(fit, hole, size, request, &address_tree_index) : -ENOSPC;
}

const struct kheap_policy kheap_worst_fit_policy = {
	.name = "worst-fit",
	.summary = "the largest hole",
	.flags = KHEAP_POLICY_GENERAL | KHEAP_POLICY_FIT,
	.state_size = sizeof(struct fit),
	.init = kheap_first_fit_init,
	.destroy = kheap_fit_destroy,
	.alloc = worst_fit_alloc,
	.alloc_constrained = kheap_worst_fit_alloc_constrained,
	.free = kheap_first_fit_free,
	KHEAP_FIT_COMMON_OPS,
};
