// SPDX-License-Identifier: GPL-2.0
/*
 * The four sequential fits, for a request with constraints.
 *
 * Each keeps its rule, but counts only the holes that have a place for the block. A request
 * from the top is cut from the high end of its hole, and wins ties for the higher hole. To
 * first fit all holes that fit are tied, so it then takes the highest.
 *
 * Cost: as for a plain request, with the exceptions in hole_search.c. With a window, best fit
 * takes O(log n) for each size of hole that it finds only outside the window.
 */
#include "bins.h"
#include "constrained.h"
#include "sequential.h"

/* Cut a block from @hole at @place. The hole keeps its record, for the part below. */
static struct fit_extent *cut_from_above(struct fit *fit, struct fit_extent *hole, u64 place,
					 u64 size)
{
	bool was_indexed = fit_is_indexed(fit, hole, fit->index);
	struct fit_extent *rest = fit_split_above(fit, hole, place - hole->offset), *block;

	if (was_indexed)
		fit->index->shrunk(fit, hole);
	else /* It is no longer the top. */
		fit->index->insert(fit, hole);
	if (rest->size == size)
		return rest;
	block = fit_split(fit, rest, size);
	fit_add_hole(fit, rest, fit->index);
	return block;
}

/* A remainder below min-split stays with the block only if that breaks no constraint. */
static u64 size_to_take(struct fit *fit, const struct fit_extent *hole,
			const struct fit_query *query)
{
	u64 size = fit_size_to_take(fit, hole, query->size);

	if (unlikely(size != query->size) &&
	    (query->where->exact || kheap_place_in_hole(fit_arena(fit), hole->offset, size, size, 0,
							query->where) == KHEAP_NO_PLACE))
		return query->size;
	return size;
}

/* As fit_place(), at the place that a search found in @hole. If that is NULL, refuse. */
int kheap_fit_place_constrained(struct fit *fit, struct fit_extent *hole,
				const struct fit_query *query, struct kheap_request *request)
{
	struct kheap_arena *arena = fit_arena(fit);
	struct fit_extent *block;
	u64 gap;

	if (!hole)
		return -ENOSPC;
	if (fit_lookup_make_room(arena, &fit->lookup) ||
	    kheap_slab_prepare(arena, &fit->records, 2))
		return -ENOMEM;
	kheap_note_choose(arena, hole->offset, hole->size);
	gap = query->place - hole->offset;
	if (gap && query->where->top) {
		block = cut_from_above(fit, hole, query->place, query->size);
	} else {
		if (gap)
			kheap_fit_leave_gap(fit, hole, gap);
		block = fit_cut(fit, hole, size_to_take(fit, hole, query), fit->index);
	}
	fit_grant(fit, block, request);
	fit->rover = fit_end(block);
	return 0;
}

/* Whether @hole beats @best, which may be NULL, under best fit or worst fit. */
static bool beats(enum kheap_fit rule, const struct fit_extent *hole, const struct fit_extent *best,
		  bool top)
{
	if (!best)
		return true;
	if (hole->size == best->size)
		return fit_by_address(best, hole) == top;
	return (hole->size < best->size) == (rule == KHEAP_FIT_BEST);
}

/* Under first fit, whether a list has @hole after @first only because it is higher. */
static bool ties_on_list(enum kheap_order order, const struct fit_extent *hole,
			 const struct fit_extent *first)
{
	if (order == KHEAP_ORDER_SMALLEST || order == KHEAP_ORDER_LARGEST)
		return hole->size == first->size;
	return order == KHEAP_ORDER_ADDRESS;
}

static struct fit_extent *first_on_list(struct fit *fit, struct fit_extent *hole,
					const struct fit_extent *end, struct fit_query *query)
{
	for (; hole != end; hole = hole_list_next(fit, hole))
		if (fit_try(fit, hole, query))
			return hole;
	return NULL;
}

static struct fit_extent *search_list(struct fit *fit, enum kheap_fit rule, struct fit_query *query)
{
	struct fit_extent *hole = hole_list_first(fit), *best = NULL;
	bool top = query->where->top;
	u64 place = 0;

	if (rule == KHEAP_FIT_NEXT) {
		struct fit_extent *start = kheap_next_fit_list_start(fit);

		return first_on_list(fit, start, NULL, query) ?:
		       first_on_list(fit, hole, start, query);
	}
	for (; (hole = first_on_list(fit, hole, NULL, query)); hole = hole_list_next(fit, hole)) {
		if (rule == KHEAP_FIT_FIRST && !top)
			return hole;
		if (rule != KHEAP_FIT_FIRST ? beats(rule, hole, best, top) :
		    !best || ties_on_list(fit_arena(fit)->fit.order, hole, best)) {
			best = hole;
			place = query->place;
		}
	}
	query->place = place;
	return best;
}

/* The top of the arena, which is in no tree, if it has a place; or else NULL. */
static struct fit_extent *try_top(struct fit *fit, struct fit_query *query)
{
	struct fit_extent *top = fit_top(fit);

	return top && fit_in_window(top, query->where) && fit_try(fit, top, query) ? top : NULL;
}

/* @best, which came from a tree and may be NULL, or the top if that beats it. */
static struct fit_extent *or_top(struct fit *fit, enum kheap_fit rule, struct fit_extent *best,
				 struct fit_query *query)
{
	if (fit_top(fit) && beats(rule, fit_top(fit), best, query->where->top))
		return try_top(fit, query) ?: best;
	return best;
}

static struct fit_extent *first_fit(struct fit *fit, struct fit_query *query)
{
	if (query->where->top)
		return try_top(fit, query) ?: kheap_address_tree_highest(fit, query);
	return kheap_address_tree_lowest(fit, query, 0) ?: try_top(fit, query);
}

static struct fit_extent *next_fit(struct fit *fit, struct fit_query *query)
{
	u64 from = fit->rover == fit_arena(fit)->size ? 0 : fit->rover;

	return kheap_address_tree_lowest(fit, query, from) ?: try_top(fit, query) ?:
	       kheap_address_tree_lowest(fit, query, 0);
}

static struct fit_extent *best_fit(struct fit *fit, struct fit_query *query)
{
	struct fit_bins *bins = bins_of(fit);
	struct fit_extent *best = NULL;

	for (unsigned int bin = bin_for(bins, query->size);
	     !best && (bin = bins_next(bins, bin)) != BIN_NONE; bin++)
		best = kheap_size_tree_smallest(fit, &bins->bin[bin].tree, query);
	return or_top(fit, KHEAP_FIT_BEST, best, query);
}

static struct fit_extent *worst_fit(struct fit *fit, struct fit_query *query)
{
	struct fit_extent *top = fit_top(fit);

	/* The top is often the largest by far, and then the tree need not be searched. */
	if (top && top->size > hole_tree_largest(&fit->tree))
		return try_top(fit, query) ?: kheap_address_tree_widest(fit, query);
	return or_top(fit, KHEAP_FIT_WORST, kheap_address_tree_widest(fit, query), query);
}

static __always_inline int alloc(struct kheap_arena *arena, struct kheap_request *request,
				 const struct kheap_constraints *where, enum kheap_fit rule,
				 struct fit_extent *(*search)(struct fit *, struct fit_query *))
{
	struct fit_query query = fit_query_for(arena, request, where);
	struct fit *fit = kheap_state(arena);
	struct fit_extent *hole;

	hole = arena->fit.list ? search_list(fit, request->fit ?: rule, &query) :
				 search(fit, &query);
	return kheap_fit_place_constrained(fit, hole, &query, request);
}

int kheap_first_fit_alloc_constrained(struct kheap_arena *arena, struct kheap_request *request,
				      const struct kheap_constraints *where)
{
	return alloc(arena, request, where, KHEAP_FIT_FIRST, first_fit);
}

int kheap_next_fit_alloc_constrained(struct kheap_arena *arena, struct kheap_request *request,
				     const struct kheap_constraints *where)
{
	return alloc(arena, request, where, KHEAP_FIT_NEXT, next_fit);
}

int kheap_best_fit_alloc_constrained(struct kheap_arena *arena, struct kheap_request *request,
				     const struct kheap_constraints *where)
{
	return alloc(arena, request, where, KHEAP_FIT_BEST, best_fit);
}

int kheap_worst_fit_alloc_constrained(struct kheap_arena *arena, struct kheap_request *request,
				      const struct kheap_constraints *where)
{
	return alloc(arena, request, where, KHEAP_FIT_WORST, worst_fit);
}
