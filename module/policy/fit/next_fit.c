// SPDX-License-Identifier: GPL-2.0
/*
 * Next fit: as first fit, but each search goes on from where the last one stopped.
 *
 *                          rover
 *                            v
 *   holes     [100]  [500]  [200]  [300]  [600]      a request for 212
 *                             no    yes
 *   after     [100]  [500]  [200]  [ 88]  [600]
 *                                   ^
 *                                 rover
 *
 * Invariant: the rover is the offset at which the last block ended. A search starts at
 * the first hole that ends after it, and wraps round at the end of the arena. Since the
 * rover is not a pointer to a hole, no merge can leave it dangling.
 *
 * Cost: with n holes, alloc and free take O(n) on the list, and O(log n) in the tree.
 */
#include "sequential.h"

/* The textbook's roving pointer would be here already, so these steps do not count. */
struct fit_extent *kheap_next_fit_list_start(struct fit *fit)
{
	struct fit_extent *start = hole_list_first(fit);

	while (start && fit_end(start) <= fit->rover)
		start = hole_list_next(fit, start);
	return start;
}

struct fit_extent *kheap_next_fit_search_list(struct fit *fit, u64 size, u64 align)
{
	struct fit_extent *start = kheap_next_fit_list_start(fit), *hole;

	for (hole = start; hole; hole = hole_list_next(fit, hole))
		if (fit_consider(fit, hole, size, align))
			return hole;
	for (hole = hole_list_first(fit); hole != start; hole = hole_list_next(fit, hole))
		if (fit_consider(fit, hole, size, align))
			return hole;
	return NULL;
}

/* The first hole in the tree that ends after the rover, or NULL. */
static struct rb_node *node_at_rover(struct fit *fit)
{
	struct rb_node *node = fit->tree.rb_node, *found = NULL;

	while (node) {
		if (fit_end(hole_of(node)) > fit->rover) {
			found = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return found;
}

/* Try the tree from the rover on, then the top, and then the tree from its start. */
static struct fit_extent *search_tree(struct fit *fit, u64 size, u64 align)
{
	struct fit_extent *top = fit_top(fit), *hole = NULL;

	/* No hole ends after the end of the arena, so this search wraps at once. */
	if (fit->rover == fit_arena(fit)->size)
		return kheap_first_fit_search_tree(fit, size, align);

	if (!top || fit->rover < top->offset)
		hole = hole_tree_search_from(fit, node_at_rover(fit), size, align);
	if (!hole)
		hole = fit_try_top(fit, size, align);
	return hole ?: hole_tree_search(fit, &fit->tree, size, align);
}

static int next_fit_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);
	u64 size = fit_round(arena, request->size);
	struct fit_extent *hole;
	int err;

	if (arena->fit.list)
		return kheap_hole_list_alloc(arena, request, KHEAP_FIT_NEXT);
	hole = search_tree(fit, size, request->align);
	err = hole ? fit_place(fit, hole, size, request, &address_tree_index) : -ENOSPC;
	if (!err)
		fit->rover = request->offset + request->granted;
	return err;
}

const struct kheap_policy kheap_next_fit_policy = {
	.name = "next-fit",
	.summary = "the first hole that fits after the last block, wrapping round",
	.flags = KHEAP_POLICY_GENERAL | KHEAP_POLICY_FIT,
	.state_size = sizeof(struct fit),
	.init = kheap_first_fit_init,
	.destroy = kheap_fit_destroy,
	.alloc = next_fit_alloc,
	.alloc_constrained = kheap_next_fit_alloc_constrained,
	.free = kheap_first_fit_free,
	KHEAP_FIT_COMMON_OPS,
};
