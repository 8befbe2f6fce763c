// SPDX-License-Identifier: GPL-2.0
/*
 * First, next and worst fit, over a tree of holes in address order.
 *
 * First fit takes the leftmost hole that fits. Next fit does the same from where
 * its last block ended, and wraps. Worst fit is first fit for the size of the
 * largest hole, which the root knows.
 *
 * Cutting from a hole or merging into it never moves it past another, so most
 * operations change no links, only the summaries above one node. All are
 * O(log n) in the number of holes.
 */
#include "policy/core/arena.h"
#include "fit_address.h"
#include "fit_list.h"
#include "hole_tree.h"

typedef struct fit_block *(*find_t)(struct fit *fit, u64 size, u64 align);

static __always_inline struct rb_root *holes_of(struct fit *fit)
{
	return &container_of(fit, struct fit_address, fit)->holes;
}

static __always_inline bool lower(const struct fit_block *a, const struct fit_block *b)
{
	return a->offset < b->offset;
}

static void insert(struct fit *fit, struct fit_block *hole)
{
	hole_tree_insert(fit, holes_of(fit), hole, lower);
}

static void remove(struct fit *fit, struct fit_block *hole)
{
	hole_tree_remove(holes_of(fit), hole);
}

static u64 largest(struct fit *fit, bool rough)
{
	return hole_tree_largest(holes_of(fit));
}

static int check(struct fit *fit, u64 *count, struct kheap_why *why)
{
	return kheap_hole_tree_check(fit, holes_of(fit), lower, count, why);
}

static const struct fit_index address_index = {
	.insert = insert,
	.remove = remove,
	.shrunk = hole_tree_update,
	.grown = hole_tree_raise,
	.largest = largest,
	.check = check,
	.record_size = sizeof(struct fit_block),
};

static __always_inline struct fit_block *find_first(struct fit *fit, u64 size, u64 align)
{
	struct fit_block *hole = hole_tree_find(fit, holes_of(fit), size, align);

	return hole ?: fit_consider_top(fit, size, align);
}

struct fit_block *kheap_address_find_first(struct fit *fit, u64 size, u64 align)
{
	return find_first(fit, size, align);
}

/* The first hole in the tree that ends after the rover. */
static struct rb_node *rover_node(struct fit *fit)
{
	struct rb_node *node = holes_of(fit)->rb_node, *found = NULL;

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

static __always_inline struct fit_block *find_next(struct fit *fit, u64 size, u64 align)
{
	struct fit_block *top = fit_top(fit), *hole = NULL;

	if (fit->rover == fit_arena(fit)->size)
		return kheap_address_find_first(fit, size, align);
	if (!top || fit->rover < top->offset)
		hole = hole_tree_find_from(fit, rover_node(fit), size, align);
	if (!hole)
		hole = fit_consider_top(fit, size, align);
	return hole ?: hole_tree_find(fit, holes_of(fit), size, align);
}

/* Alignment ruled out the largest holes: look on for each that beats the last. */
static struct fit_block *find_worst_aligned(struct fit *fit, u64 size, u64 align)
{
	struct fit_block *chosen = hole_tree_find(fit, holes_of(fit), size, align);
	struct rb_node *node = chosen ? &chosen->in_tree : NULL;
	struct fit_block *top = fit_consider_top(fit, size, align);

	while (node && (node = hole_tree_next(node, chosen->size + 1, align)))
		if (hole_of(node)->size > chosen->size &&
		    fit_consider(fit, hole_of(node), size, align))
			chosen = hole_of(node);
	return top && (!chosen || top->size > chosen->size) ? top : chosen;
}

static __always_inline struct fit_block *find_worst(struct fit *fit, u64 size, u64 align)
{
	struct fit_block *hole = fit_top(fit);

	if (!hole || hole->size <= largest(fit, false))
		hole = hole_tree_find(fit, holes_of(fit), largest(fit, false), 0);
	if (!hole || fit_consider(fit, hole, size, align))
		return hole;
	return align ? find_worst_aligned(fit, size, align) : NULL;
}

static __always_inline int alloc(struct kheap_arena *arena, struct kheap_request *request,
				 enum kheap_fit rule, find_t find)
{
	struct fit *fit = kheap_state(arena);
	u64 size = fit_round(arena, request->size), align = request->align;
	int err;

	if (arena->fit.list)
		return kheap_list_alloc(arena, request, rule);
	err = fit_place(fit, find(fit, size, align), size, align, request, &address_index);
	if (!err && rule == KHEAP_FIT_NEXT)
		fit_move_rover(fit, request);
	return err;
}

static int first_fit_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	return alloc(arena, request, KHEAP_FIT_FIRST, find_first);
}

static int next_fit_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	return alloc(arena, request, KHEAP_FIT_NEXT, find_next);
}

static int worst_fit_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	return alloc(arena, request, KHEAP_FIT_WORST, find_worst);
}

static int address_free(struct kheap_arena *arena, struct kheap_request *request)
{
	if (arena->fit.list)
		return kheap_list_free(arena, request);
	return fit_free(kheap_state(arena), request, &address_index);
}

int kheap_address_init(struct kheap_arena *arena, struct kheap_why *why)
{
	return arena->fit.list ? kheap_list_init(arena) : kheap_fit_init(arena, &address_index);
}

#define ADDRESS_FIT_OPS						\
	.flags = KHEAP_POLICY_GENERAL | KHEAP_POLICY_FIT,	\
	.state_size = FIT_STATE_SIZE(struct fit_address),	\
	.init = kheap_address_init,				\
	.destroy = kheap_fit_destroy,				\
	.free = address_free,					\
	KHEAP_FIT_COMMON_OPS

const struct kheap_policy kheap_first_fit_policy = {
	.name = "first-fit",
	.summary = "the first hole that fits",
	.alloc = first_fit_alloc,
	ADDRESS_FIT_OPS,
};

const struct kheap_policy kheap_next_fit_policy = {
	.name = "next-fit",
	.summary = "the first hole that fits after the last block, wrapping round",
	.alloc = next_fit_alloc,
	ADDRESS_FIT_OPS,
};

const struct kheap_policy kheap_worst_fit_policy = {
	.name = "worst-fit",
	.summary = "the largest hole",
	.alloc = worst_fit_alloc,
	ADDRESS_FIT_OPS,
};
