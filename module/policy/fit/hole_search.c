// SPDX-License-Identifier: GPL-2.0
/*
 * Searching a tree of holes for a request that is aligned or constrained.
 *
 * Size alone does not say whether such a request fits:
 *
 *   |       |       |       |           aligned addresses
 *     [ gap | room ]   [ gap|room]      two holes
 *
 * Aligned blocks leave many holes with little room, and each search would try them all. So a
 * search that leaves a subtree empty-handed writes down the most room that it can have.
 *
 * A node keeps that as a shortfall from its subtree_size, in granules. A gap is less than its
 * alignment, so an alignment of 2^k granules needs only k bits. It is given them in the node's
 * 64 when a search for it first takes long, if that many are left. Zero claims nothing, so a
 * change to the tree has only to clear the shortfalls above it.
 *
 * Cost: O(log n), and as much again for each change to the tree since the last such search.
 * A hole that fails only because of a boundary is tried every time.
 */
#include "constrained.h"
#include "hole_tree.h"

/* An alignment earns its bits when one search has tried this many holes in vain. */
#define MISSES_TO_EARN_BITS 16

enum goal {
	/* In any tree, for a request that is only aligned: */
	LEFTMOST,
	/* In a tree that is sorted by address: */
	LOWEST,
	HIGHEST,
	LOWEST_OF_THE_LARGEST,
	HIGHEST_OF_THE_LARGEST,
	/* In one that is sorted by size, and then by address: */
	LOWEST_OF_THE_SMALLEST,
	HIGHEST_OF_ONE_SIZE,
};

struct search {
	struct fit *fit;
	struct fit_query *query;
	/* Only the holes that end after @low, start before @high and have @least bytes count. */
	u64 low;
	u64 high;
	u64 least;
	/* Where the alignment's shortfall is in a node. The mask is 0 if it has no bits. */
	u64 mask;
	unsigned int shift;
};

static __always_inline void find_bits(struct search *search, u64 align)
{
	struct fit *fit = search->fit;

	if (fit->shortfall_aligns & align) {
		search->mask = (align >> fit_arena(fit)->granule_shift) - 1;
		search->shift = fit->shortfall_shift[__ffs64(align)];
	}
}

static noinline void give_bits(struct fit *fit, u64 align)
{
	unsigned int bits = ilog2(align) - fit_arena(fit)->granule_shift;

	if (fit->shortfall_bits + bits > BITS_PER_TYPE(u64))
		return;
	fit->shortfall_aligns |= align;
	fit->shortfall_shift[ilog2(align)] = fit->shortfall_bits;
	fit->shortfall_bits += bits;
}

/* No hole in the subtree at @node has more room than this, after its gap. */
static __always_inline u64 most_room(const struct search *search, const struct rb_node *node)
{
	u64 shortfall = (hole_of(node)->shortfalls >> search->shift) & search->mask;

	return hole_of(node)->subtree_size - shortfall * fit_arena(search->fit)->granule;
}

static __always_inline bool may_fit(const struct search *search, const struct rb_node *node)
{
	return node && hole_of(node)->subtree_size >= search->least &&
	       (!search->mask || most_room(search, node) >= search->query->size);
}

/* Work out the shortfall at @node from its own hole and from its children's shortfalls. */
static __always_inline void learn(const struct search *search, struct rb_node *node)
{
	struct kheap_arena *arena = fit_arena(search->fit);
	struct fit_extent *hole = hole_of(node);
	u64 gap = kheap_align_gap(arena, hole->offset, search->query->align);
	u64 room = hole->size - min(gap, hole->size);

	if (node->rb_left)
		room = max(room, most_room(search, node->rb_left));
	if (node->rb_right)
		room = max(room, most_room(search, node->rb_right));
	hole->shortfalls &= ~(search->mask << search->shift);
	hole->shortfalls |= (hole->subtree_size - room) >> arena->granule_shift << search->shift;
}

static __always_inline bool goes_up(enum goal goal)
{
	return goal != HIGHEST && goal != HIGHEST_OF_THE_LARGEST && goal != HIGHEST_OF_ONE_SIZE;
}

/* Whether @hole is of no use, and nor is any that the search would come to before it. */
static __always_inline bool too_early(const struct search *search, const struct fit_extent *hole,
				      enum goal goal)
{
	bool outside = goes_up(goal) ? fit_end(hole) <= search->low : hole->offset >= search->high;

	if (goal < LOWEST_OF_THE_SMALLEST || hole->size == search->least)
		return outside;
	return goes_up(goal) == (hole->size < search->least);
}

/* Whether @hole is of no use, and nor is any that the search would come to after it. */
static __always_inline bool too_late(const struct search *search, const struct fit_extent *hole,
				     enum goal goal)
{
	return goal < LOWEST_OF_THE_SMALLEST &&
	       (goes_up(goal) ? hole->offset >= search->high : fit_end(hole) <= search->low);
}

/* Whether to try @hole, now that the search has come to it. */
static __always_inline bool is_candidate(struct search *search, const struct fit_extent *hole,
					 enum goal goal)
{
	if (hole->size < search->least)
		return false;
	/* No smaller hole is left. If this one is above the window, so are the rest of its size. */
	if (goal == LOWEST_OF_THE_SMALLEST)
		search->least = hole->size + (hole->offset >= search->high);
	return !too_early(search, hole, goal);
}

static __always_inline bool has_place(struct search *search, const struct fit_extent *hole,
				      enum goal goal)
{
	if (goal == LEFTMOST)
		return fit_consider(search->fit, hole, search->query->size, search->query->align);
	return fit_try(search->fit, hole, search->query);
}

/* Go through @tree in order, or in reverse, leaving out each subtree that is of no use. */
static __always_inline struct fit_extent *traverse(struct search *search, struct rb_root *tree,
						   enum goal goal)
{
	struct rb_node *node = tree->rb_node, *child;
	u64 align = search->query->align;
	const bool up = goes_up(goal);
	struct fit_extent *found = NULL;
	unsigned int misses = 0;

	find_bits(search, align);
	if (!may_fit(search, node))
		return NULL;
	for (;; node = tree_child(node, up)) {
		while (!too_early(search, hole_of(node), goal) &&
		       may_fit(search, tree_child(node, !up)))
			node = tree_child(node, !up);
		for (;;) {
			struct fit_extent *hole = hole_of(node);

			if (too_late(search, hole, goal))
				return found;
			if (!is_candidate(search, hole, goal)) {
				/* Go on to the next. */
			} else if (has_place(search, hole, goal)) {
				if (goal != LOWEST_OF_THE_LARGEST && goal != HIGHEST_OF_THE_LARGEST)
					return hole;
				found = hole;
				search->least = hole->size + 1;
			} else if (++misses == MISSES_TO_EARN_BITS && align && !search->mask) {
				give_bits(search->fit, align);
				find_bits(search, align);
			}
			if (may_fit(search, tree_child(node, up)))
				break;
			do {
				if (search->mask)
					learn(search, node);
				child = node;
				node = rb_parent(node);
				if (!node)
					return found;
			} while (tree_child(node, up) == child);
		}
	}
}

static __always_inline struct search search_for(struct fit *fit, struct fit_query *query)
{
	return (struct search){ fit, query, query->where->low, query->where->high, query->size };
}

/* The lowest hole that ends after @from. */
struct fit_extent *kheap_address_tree_lowest(struct fit *fit, struct fit_query *query, u64 from)
{
	struct search search = search_for(fit, query);

	search.low = max(search.low, from);
	return traverse(&search, &fit->tree, LOWEST);
}

struct fit_extent *kheap_address_tree_highest(struct fit *fit, struct fit_query *query)
{
	struct search search = search_for(fit, query);

	return traverse(&search, &fit->tree, HIGHEST);
}

/* The largest hole. Each that is found makes the search skip all that are no larger. */
struct fit_extent *kheap_address_tree_widest(struct fit *fit, struct fit_query *query)
{
	struct search search = search_for(fit, query);

	if (query->where->top)
		return traverse(&search, &fit->tree, HIGHEST_OF_THE_LARGEST);
	return traverse(&search, &fit->tree, LOWEST_OF_THE_LARGEST);
}

struct fit_extent *kheap_size_tree_smallest(struct fit *fit, struct rb_root *tree,
					    struct fit_query *query)
{
	struct search search = search_for(fit, query);
	struct fit_extent *lowest = traverse(&search, tree, LOWEST_OF_THE_SMALLEST);

	if (!lowest || !query->where->top)
		return lowest;
	/* That gave the size. This finds @lowest again, if no hole of its size is higher. */
	return traverse(&search, tree, HIGHEST_OF_ONE_SIZE);
}

/* For a request that is only aligned: the leftmost hole that fits and ends after @from. */
struct fit_extent *kheap_hole_tree_search_aligned(struct fit *fit, struct rb_root *tree, u64 from,
						  u64 size, u64 align)
{
	struct fit_query query = { .size = size, .align = align };
	struct search search = { fit, &query, from, U64_MAX, size };

	return traverse(&search, tree, LEFTMOST);
}

/* For a request that is only aligned: the largest hole that fits. */
struct fit_extent *kheap_hole_tree_widest_aligned(struct fit *fit, u64 size, u64 align)
{
	const struct kheap_constraints anywhere = { .high = fit_arena(fit)->size };
	struct fit_query query = { size, align, &anywhere };

	return kheap_address_tree_widest(fit, &query);
}

/* Whether the shortfalls at @hole and above it allow for the room that it has. */
bool kheap_hole_tree_shortfalls_hold(struct fit *fit, const struct fit_extent *hole)
{
	for (u64 aligns = fit->shortfall_aligns; aligns; aligns &= aligns - 1) {
		struct fit_query query = { .align = BIT_ULL(__ffs64(aligns)) };
		struct search search = { .fit = fit, .query = &query };
		u64 gap = kheap_align_gap(fit_arena(fit), hole->offset, query.align);

		find_bits(&search, query.align);
		for (const struct rb_node *node = &hole->in_tree; node; node = rb_parent(node))
			if (hole->size > gap + most_room(&search, node))
				return false;
	}
	return true;
}
