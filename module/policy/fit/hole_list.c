// SPDX-License-Identifier: GPL-2.0
/*
 * index=list: the holes as textbooks keep them, on one doubly linked list.
 *
 *   list <-> [100 at 0] <-> [500 at 101] <-> [200 at 602] <-> list
 *
 * The list is sorted by address, by age (lifo, fifo) or by size. What is left of a
 * split hole keeps its age, and a merged hole counts as just freed. Merging follows
 * the ring of records and not this list, so it works in every order.
 *
 * Cost: with n holes, inserting one takes O(1) by age, and otherwise O(n).
 */
#include "sequential.h"

/* Whether @a belongs in front of @b. On a list by age, either may. */
static bool may_precede(enum kheap_order order, const struct fit_extent *a,
			const struct fit_extent *b)
{
	switch (order) {
	case KHEAP_ORDER_ADDRESS:
		return fit_by_address(a, b);
	case KHEAP_ORDER_SMALLEST:
		return fit_by_smallest(a, b);
	case KHEAP_ORDER_LARGEST:
		return fit_by_largest(a, b);
	default:
		return true;
	}
}

static void insert(struct fit *fit, struct fit_extent *hole)
{
	enum kheap_order order = fit_arena(fit)->fit.order;

	if (order == KHEAP_ORDER_LIFO) {
		list_add(&hole->in_list, &fit->list);
	} else if (order == KHEAP_ORDER_FIFO) {
		list_add_tail(&hole->in_list, &fit->list);
	} else {
		struct fit_extent *next = hole_list_first(fit);

		while (next && !may_precede(order, hole, next))
			next = hole_list_next(fit, next);
		list_add_tail(&hole->in_list, next ? &next->in_list : &fit->list);
	}
}

static void remove(struct fit *fit, struct fit_extent *hole)
{
	list_del(&hole->in_list);
}

static void shrunk(struct fit *fit, struct fit_extent *hole)
{
	enum kheap_order order = fit_arena(fit)->fit.order;

	if (order == KHEAP_ORDER_SMALLEST || order == KHEAP_ORDER_LARGEST) {
		remove(fit, hole);
		insert(fit, hole);
	}
}

static void grown(struct fit *fit, struct fit_extent *hole)
{
	if (fit_arena(fit)->fit.order != KHEAP_ORDER_ADDRESS) {
		remove(fit, hole);
		insert(fit, hole);
	}
}

static u64 largest(struct fit *fit, const struct kheap_holes *how)
{
	struct fit_extent *hole;
	u64 size = 0;

	for (hole = hole_list_first(fit); hole; hole = hole_list_next(fit, hole))
		size = max(size, hole->size);
	return size;
}

static int check(struct fit *fit, u64 *count, struct kheap_why *why)
{
	struct fit_extent *hole, *previous = NULL;

	for (hole = hole_list_first(fit); hole; hole = hole_list_next(fit, hole)) {
		if (!fit_is_hole(hole))
			return kheap_broken(why, "the block at %llu is on the list of holes",
					    hole->offset);
		if (previous && !may_precede(fit_arena(fit)->fit.order, previous, hole))
			return kheap_broken(why, "the hole at %llu is out of order", hole->offset);
		previous = hole;
		(*count)++;
	}
	return 0;
}

static const struct fit_index list_index = {
	.insert = insert,
	.remove = remove,
	.shrunk = shrunk,
	.grown = grown,
	.largest = largest,
	.check = check,
	.record_size = FIT_SHORT_RECORD,
	.holds_top = true,
};

static struct fit_extent *search(struct fit *fit, enum kheap_fit rule, u64 size, u64 align)
{
	if (rule == KHEAP_FIT_FIRST)
		return kheap_first_fit_search_list(fit, size, align);
	if (rule == KHEAP_FIT_NEXT)
		return kheap_next_fit_search_list(fit, size, align);
	if (rule == KHEAP_FIT_BEST)
		return kheap_best_fit_search_list(fit, size, align);
	return kheap_worst_fit_search_list(fit, size, align);
}

/* Search by the request's own rule if it names one, and otherwise by the policy's @rule. */
int kheap_hole_list_alloc(struct kheap_arena *arena, struct kheap_request *request,
			  enum kheap_fit rule)
{
	struct fit *fit = kheap_state(arena);
	u64 size = fit_round(arena, request->size);
	struct fit_extent *hole = search(fit, request->fit ?: rule, size, request->align);
	int err = hole ? fit_place(fit, hole, size, request, &list_index) : -ENOSPC;

	/* The rover moves under every rule, because the next request may name next fit. */
	if (!err)
		fit->rover = request->offset + request->granted;
	return err;
}

int kheap_hole_list_free(struct kheap_arena *arena, struct kheap_request *request)
{
	return fit_free(kheap_state(arena), request, &list_index);
}

int kheap_hole_list_init(struct kheap_arena *arena)
{
	struct fit *fit = kheap_state(arena);

	INIT_LIST_HEAD(&fit->list);
	return kheap_fit_init(arena, &list_index);
}
