// SPDX-License-Identifier: GPL-2.0
/*
 * The sequential fits as textbooks have them: one doubly linked list of holes.
 *
 *   holes <-> [100 at 0] <-> [500 at 101] <-> [200 at 602] <-> holes
 *
 * The list is kept by address, by age (lifo, fifo) or by size. What is left of a
 * split hole keeps its age; a merged hole counts as just freed. Merging follows
 * addresses, not the list, so it works in every order.
 *
 * A search is O(n), and so is filing a hole by address or size. Both yield as they go.
 */
#include "policy/core/arena.h"
#include "fit_list.h"

static struct list_head *holes_of(struct fit *fit)
{
	return &container_of(fit, struct fit_list, fit)->holes;
}

/* The hole at @link, or NULL at the list's head. Every pass along the list comes by here. */
static struct fit_block *hole_at(struct fit *fit, struct list_head *link)
{
	kheap_yield_if_asked(fit_arena(fit));
	return link == holes_of(fit) ? NULL : list_entry(link, struct fit_block, in_list);
}

static struct fit_block *first_hole(struct fit *fit)
{
	return hole_at(fit, holes_of(fit)->next);
}

static struct fit_block *next_hole(struct fit *fit, struct fit_block *hole)
{
	return hole_at(fit, hole->in_list.next);
}

static bool sorts_before(enum kheap_order order, const struct fit_block *a,
			 const struct fit_block *b)
{
	if (order == KHEAP_ORDER_ADDRESS || a->size == b->size)
		return a->offset < b->offset;
	return order == KHEAP_ORDER_SMALLEST ? a->size < b->size : a->size > b->size;
}

static bool by_age(enum kheap_order order)
{
	return order == KHEAP_ORDER_LIFO || order == KHEAP_ORDER_FIFO;
}

static bool by_size(enum kheap_order order)
{
	return order == KHEAP_ORDER_SMALLEST || order == KHEAP_ORDER_LARGEST;
}

static void insert(struct fit *fit, struct fit_block *hole)
{
	enum kheap_order order = fit_arena(fit)->fit.order;
	struct list_head *holes = holes_of(fit);

	if (order == KHEAP_ORDER_LIFO) {
		list_add(&hole->in_list, holes);
	} else if (order == KHEAP_ORDER_FIFO) {
		list_add_tail(&hole->in_list, holes);
	} else {
		struct fit_block *next = first_hole(fit);

		while (next && !sorts_before(order, hole, next))
			next = next_hole(fit, next);
		list_add_tail(&hole->in_list, next ? &next->in_list : holes);
	}
}

static void remove(struct fit *fit, struct fit_block *hole)
{
	list_del(&hole->in_list);
}

static void refile(struct fit *fit, struct fit_block *hole)
{
	remove(fit, hole);
	insert(fit, hole);
}

static void shrunk(struct fit *fit, struct fit_block *hole)
{
	if (by_size(fit_arena(fit)->fit.order))
		refile(fit, hole);
}

static void grown(struct fit *fit, struct fit_block *hole)
{
	if (fit_arena(fit)->fit.order != KHEAP_ORDER_ADDRESS)
		refile(fit, hole);
}

static u64 largest(struct fit *fit, bool rough)
{
	struct fit_block *hole;
	u64 size = 0;

	for (hole = first_hole(fit); hole; hole = next_hole(fit, hole))
		size = max(size, hole->size);
	return size;
}

static int check(struct fit *fit, u64 *count, struct kheap_why *why)
{
	enum kheap_order order = fit_arena(fit)->fit.order;
	struct fit_block *hole, *previous = NULL;

	for (hole = first_hole(fit); hole; hole = next_hole(fit, hole)) {
		if (!fit_is_hole(hole))
			return kheap_broken(why, "the block at %llu is on the list of holes",
					    hole->offset);
		if (previous && !by_age(order) && !sorts_before(order, previous, hole))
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

/* The first hole that fits, going once round the list from @start. */
static struct fit_block *find_from(struct fit *fit, struct list_head *start, u64 size, u64 align)
{
	struct list_head *link = start;

	do {
		struct fit_block *hole = hole_at(fit, link);

		if (hole && fit_consider(fit, hole, size, align))
			return hole;
		link = link->next;
	} while (link != start);
	return NULL;
}

/* A roving pointer would already be here, so these steps are not counted. */
static struct list_head *rover_link(struct fit *fit)
{
	struct fit_block *hole;

	for (hole = first_hole(fit); hole; hole = next_hole(fit, hole))
		if (fit_end(hole) > fit->rover)
			return &hole->in_list;
	return holes_of(fit);
}

/* The hole that fits and would sort first by @order: the smallest, or the largest. */
static struct fit_block *find_extreme(struct fit *fit, enum kheap_order order, u64 size, u64 align)
{
	struct fit_block *hole, *chosen = NULL;

	if (order == fit_arena(fit)->fit.order)
		return find_from(fit, holes_of(fit), size, align);
	for (hole = first_hole(fit); hole; hole = next_hole(fit, hole))
		if (fit_consider(fit, hole, size, align) &&
		    (!chosen || sorts_before(order, hole, chosen)))
			chosen = hole;
	return chosen;
}

static struct fit_block *find(struct fit *fit, enum kheap_fit rule, u64 size, u64 align)
{
	switch (rule) {
	case KHEAP_FIT_NEXT:
		return find_from(fit, rover_link(fit), size, align);
	case KHEAP_FIT_BEST:
		return find_extreme(fit, KHEAP_ORDER_SMALLEST, size, align);
	case KHEAP_FIT_WORST:
		return find_extreme(fit, KHEAP_ORDER_LARGEST, size, align);
	default:
		return find_from(fit, holes_of(fit), size, align);
	}
}

int kheap_list_init(struct kheap_arena *arena)
{
	INIT_LIST_HEAD(holes_of(kheap_state(arena)));
	return kheap_fit_init(arena, &list_index);
}

/* Allocate by the request's own rule if it has one, and else by @rule. */
int kheap_list_alloc(struct kheap_arena *arena, struct kheap_request *request, enum kheap_fit rule)
{
	struct fit *fit = kheap_state(arena);
	u64 size = fit_round(arena, request->size);
	struct fit_block *hole = find(fit, request->fit ?: rule, size, request->align);
	int err = fit_place(fit, hole, size, request->align, request, &list_index);

	/* Whatever the rule, since the next request may name next fit. */
	if (!err)
		fit_move_rover(fit, request);
	return err;
}

int kheap_list_free(struct kheap_arena *arena, struct kheap_request *request)
{
	return fit_free(kheap_state(arena), request, &list_index);
}
