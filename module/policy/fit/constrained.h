/* SPDX-License-Identifier: GPL-2.0 */
/* What the searches for a constrained request share. The rules are in constrained.c. */
#ifndef _KHEAP_FIT_CONSTRAINED_H
#define _KHEAP_FIT_CONSTRAINED_H

#include "fit.h"

struct fit_query {
	/* The bytes to take from a hole. */
	u64 size;
	u64 align;
	const struct kheap_constraints *where;
	/* Where the block goes in the last hole that had a place for it. */
	u64 place;
};

static __always_inline struct fit_query fit_query_for(const struct kheap_arena *arena,
						      const struct kheap_request *request,
						      const struct kheap_constraints *where)
{
	return (struct fit_query){ fit_round(arena, request->size), request->align, where };
}

static __always_inline bool fit_in_window(const struct fit_extent *hole,
					  const struct kheap_constraints *where)
{
	return fit_end(hole) > where->low && hole->offset < where->high;
}

/* As fit_consider(), for a constrained request. */
static __always_inline bool fit_try(struct fit *fit, const struct fit_extent *hole,
				    struct fit_query *query)
{
	u64 place;

	if (!fit_consider(fit, hole, query->size, query->align))
		return false;
	place = kheap_place_in_hole(fit_arena(fit), hole->offset, hole->size, query->size,
				    query->align, query->where);
	if (place == KHEAP_NO_PLACE)
		return false;
	query->place = place;
	return true;
}

/* A node's higher child if @higher, and otherwise its lower one. */
static __always_inline struct rb_node *tree_child(const struct rb_node *node, bool higher)
{
	return higher ? node->rb_right : node->rb_left;
}

/* These are in hole_search.c. Each returns a hole that has a place for @query, or NULL. */
struct fit_extent *kheap_address_tree_lowest(struct fit *fit, struct fit_query *query, u64 from);
struct fit_extent *kheap_address_tree_highest(struct fit *fit, struct fit_query *query);
struct fit_extent *kheap_address_tree_widest(struct fit *fit, struct fit_query *query);
struct fit_extent *kheap_size_tree_smallest(struct fit *fit, struct rb_root *tree,
					    struct fit_query *query);

int kheap_fit_place_constrained(struct fit *fit, struct fit_extent *hole,
				const struct fit_query *query, struct kheap_request *request);

#endif /* _KHEAP_FIT_CONSTRAINED_H */
