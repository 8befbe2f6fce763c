// SPDX-License-Identifier: GPL-2.0
/* The invariants of the tree in hole_tree.h. */
#include "hole_tree.h"

int kheap_hole_tree_check(struct fit *fit, struct rb_root *root, hole_less_t less, u64 *count,
			  struct kheap_why *why)
{
	struct fit_block *previous = NULL;

	for (struct rb_node *node = rb_first(root); node; node = rb_next(node)) {
		struct fit_block *hole = hole_of(node), copy = *hole;

		if (!fit_is_hole(hole) || hole == fit_top(fit))
			return kheap_broken(why, "the record at %llu does not belong in the tree",
					    hole->offset);
		if (previous && !less(previous, hole))
			return kheap_broken(why, "the hole at %llu is out of order", hole->offset);
		if (hole->align != hole_best_align(fit, hole) || hole_tree_summarize(&copy))
			return kheap_broken(why, "the summary under the hole at %llu is stale",
					    hole->offset);
		previous = hole;
		(*count)++;
		kheap_yield(fit_arena(fit));
	}
	return 0;
}
