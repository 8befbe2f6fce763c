// SPDX-License-Identifier: GPL-2.0
/*
 * First fit: take the first hole that is large enough.
 *
 *   holes     [100]  [500]  [200]  [300]  [600]      a request for 212
 *               no    yes
 *   after     [100]  [288]  [200]  [300]  [600]
 *
 * The block is cut from the low end of the hole, and the rest stays a hole. A freed
 * block merges with the holes on either side. Both steps are in split_merge.h.
 *
 * Invariant: the holes are kept in address order, unless a list was given another
 * order=. So the first hole that fits is the lowest.
 *
 * Cost: with n holes, alloc and free take O(n) on the list, and O(log n) in the tree.
 */
#include "policy/core/direct.h"
#include "sequential.h"

/* fit_consider() says whether a hole has room, and counts it as one step of the search. */
struct fit_extent *kheap_first_fit_search_list(struct fit *fit, u64 size, u64 align)
{
	struct fit_extent *hole;

	for (hole = hole_list_first(fit); hole; hole = hole_list_next(fit, hole))
		if (fit_consider(fit, hole, size, align))
			return hole;
	return NULL;
}

/*
 * The tree is sorted by address, so the lowest hole that fits is the leftmost. Each node
 * knows the largest hole under it, so the search skips every subtree that is of no use.
 * The top, the hole that ends the arena, is not in the tree. As the highest, it comes last.
 */
__always_inline struct fit_extent *kheap_first_fit_search_tree(struct fit *fit, u64 size, u64 align)
{
	struct fit_extent *hole = hole_tree_search(fit, &fit->tree, size, align);

	return hole ?: fit_try_top(fit, size, align);
}

static __always_inline int first_fit_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	u64 size = fit_round(arena, request->size);
	struct fit_extent *hole;

	if (arena->fit.list)
		return kheap_hole_list_alloc(arena, request, KHEAP_FIT_FIRST);
	hole = kheap_first_fit_search_tree(fit, size, request->align);
	return hole ? fit_place(fit, hole, size, request, &address_tree_index) : -ENOSPC;
}

__always_inline int kheap_first_fit_free(struct kheap_arena *arena, struct kheap_request *request)
{
	if (arena->fit.list)
		return kheap_hole_list_free(arena, request);
	return fit_free(kheap_state(arena), request, &address_tree_index);
}

int kheap_first_fit_init(struct kheap_arena *arena, struct kheap_why *why)
{
	if (arena->fit.list)
		return kheap_hole_list_init(arena);
	return kheap_fit_init(arena, &address_tree_index);
}

DEFINE_DIRECT_OPS(direct, first_fit_alloc, kheap_first_fit_free);

const struct kheap_policy kheap_first_fit_policy = {
	.name = "first-fit",
	.summary = "the first hole that fits",
	.flags = KHEAP_POLICY_GENERAL | KHEAP_POLICY_FIT,
	.state_size = sizeof(struct fit),
	.init = kheap_first_fit_init,
	.destroy = kheap_fit_destroy,
	.alloc = first_fit_alloc,
	.alloc_constrained = kheap_first_fit_alloc_constrained,
	.free = kheap_first_fit_free,
	.direct = &direct,
	KHEAP_FIT_COMMON_OPS,
};
