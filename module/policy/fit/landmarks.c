// SPDX-License-Identifier: GPL-2.0
/* Keeping and searching the index in landmarks.h. */
#include <linux/err.h>
#include <linux/rbtree_augmented.h>

#include "constrained.h"

/* A stretch of more than twice this many records is split, this far from one end. */
#define SPACING		12
/* How many stretches a search goes along before it lets the heap drop its lock. */
#define STRETCHES_AT_ONCE 8

#define landmark_of(node) rb_entry(node, struct fit_landmark, in_tree)
#define own_largest(landmark) ((landmark)->largest)

RB_DECLARE_CALLBACKS_MAX(static, callbacks, struct fit_landmark, in_tree, u64, subtree_largest,
			 own_largest)

static void add(struct fit_landmarks *landmarks, struct fit_landmark *new,
		struct fit_extent *extent, u64 largest)
{
	struct rb_node **link = &landmarks->tree.rb_node, *parent = NULL;

	*new = (struct fit_landmark){
		.extent = extent, .largest = largest, .subtree_largest = largest,
	};
	extent->landmark = true;
	while (*link) {
		struct fit_landmark *above = landmark_of(*link);

		parent = *link;
		above->subtree_largest = max(above->subtree_largest, largest);
		link = fit_by_address(extent, above->extent) ? &parent->rb_left : &parent->rb_right;
	}
	rb_link_node(&new->in_tree, parent, link);
	rb_insert_augmented(&new->in_tree, &landmarks->tree, &callbacks);
}

void kheap_landmarks_init(struct fit *fit)
{
	kheap_slab_init(&fit->landmarks.records, sizeof(struct fit_landmark));
	add(&fit->landmarks, &fit->landmarks.first, &fit->edge, U64_MAX);
}

/* Start a new stretch at @extent, in that of @landmark. Returns false if memory ran out. */
static bool split_stretch(struct fit *fit, const struct fit_landmark *landmark,
			  struct fit_extent *extent)
{
	struct fit_landmark *new = kheap_slab_get(fit_arena(fit), &fit->landmarks.records);

	if (new)
		add(&fit->landmarks, new, extent, landmark->largest);
	return new;
}

/* The landmark of the stretch that covers @offset. */
static __always_inline struct fit_landmark *landmark_at(struct fit *fit, u64 offset)
{
	struct rb_node *node = fit->landmarks.tree.rb_node, *found = &fit->landmarks.first.in_tree;

	while (node) {
		if (landmark_of(node)->extent->offset <= offset) {
			found = node;
			node = node->rb_right;
		} else {
			node = node->rb_left;
		}
	}
	return landmark_of(found);
}

static void raise_bound(struct fit_landmark *landmark, u64 size)
{
	struct rb_node *node = &landmark->in_tree;

	landmark->largest = max(landmark->largest, size);
	for (; node && landmark_of(node)->subtree_largest < size; node = rb_parent(node))
		landmark_of(node)->subtree_largest = size;
}

void kheap_landmarks_note_hole(struct fit *fit, const struct fit_extent *hole)
{
	fit->landmarks.holes_noted++;
	raise_bound(landmark_at(fit, hole->offset), hole->size);
}

/* @extent stops being a landmark, so its stretch joins the one below. */
void kheap_landmarks_remove(struct fit *fit, struct fit_extent *extent)
{
	struct fit_landmark *landmark = landmark_at(fit, extent->offset);
	struct fit_landmarks *landmarks = &fit->landmarks;

	extent->landmark = false;
	raise_bound(landmark_of(rb_prev(&landmark->in_tree)), landmark->largest);
	rb_erase_augmented(&landmark->in_tree, &landmarks->tree, &callbacks);
	kheap_slab_put(&landmarks->records, landmark);
	kheap_slab_trim(fit_arena(fit), &landmarks->records);
}

static struct fit_extent *step(struct fit_extent *extent, bool down, unsigned int count)
{
	while (count--)
		extent = down ? extent->below : extent->above;
	return extent;
}

/* The extent that covers @offset; or -EAGAIN, once a part of the way there has been indexed. */
struct fit_extent *kheap_landmarks_seek(struct fit *fit, u64 offset)
{
	struct fit_landmark *landmark = landmark_at(fit, offset);
	struct fit_extent *extent = landmark->extent;
	unsigned int splits = 0;

	for (u64 steps = 0; fit_end(extent) <= offset; extent = extent->above, steps++) {
		if (steps == 2 * SPACING &&
		    split_stretch(fit, landmark, step(extent, true, SPACING))) {
			if (++splits == 2 * STRETCHES_AT_ONCE)
				return ERR_PTR(-EAGAIN);
			steps = SPACING;
		}
		kheap_yield_if_asked(fit_arena(fit));
	}
	return extent;
}

/* A search for a hole by address, upwards or downwards. */
struct search {
	struct fit *fit;
	struct fit_query *query;
	/* Smaller holes are passed over. */
	u64 least;
	/* How many more holes may be tried. */
	u64 tries;
	struct fit_extent *found;
};

static __always_inline bool may_hold(const struct rb_node *node, u64 size)
{
	return node && landmark_of(node)->subtree_largest >= size;
}

/* The next stretch that may have a hole of @size, or NULL. */
static __always_inline struct fit_landmark *next_stretch(struct rb_node *node, u64 size, bool down)
{
	do {
		if (may_hold(tree_child(node, !down), size)) {
			node = tree_child(node, !down);
			while (may_hold(tree_child(node, down), size))
				node = tree_child(node, down);
			continue;
		}
		while (rb_parent(node) && tree_child(rb_parent(node), !down) == node)
			node = rb_parent(node);
		node = rb_parent(node);
	} while (node && landmark_of(node)->largest < size);
	return node ? landmark_of(node) : NULL;
}

static struct fit_extent *last_in_stretch(struct fit *fit, struct fit_landmark *landmark)
{
	struct rb_node *next = rb_next(&landmark->in_tree);

	return next ? landmark_of(next)->extent->below : fit->edge.below;
}

/* Try the holes of one stretch. Returns true if it has none that will do. */
static __always_inline bool rule_out(struct search *search, struct fit_landmark *landmark,
				     bool down)
{
	struct fit *fit = search->fit;
	struct fit_extent *extent = down ? last_in_stretch(fit, landmark) : landmark->extent;
	u64 largest = 0, least = search->least;

	for (u64 steps = 2 * SPACING;; extent = step(extent, down, 1)) {
		if (fit_is_hole(extent)) {
			largest = max(largest, extent->size);
			if (extent->size >= least && fit_in_window(extent, search->query->where)) {
				if (fit_try(fit, extent, search->query))
					search->found = extent;
				if (search->found || !--search->tries)
					return false;
			}
		}
		if (down ? extent->landmark : extent->above->landmark)
			break;
		if (unlikely(!--steps) &&
		    split_stretch(fit, landmark, step(extent, !down, SPACING)))
			return false;
	}
	landmark->largest = largest;
	callbacks_propagate(&landmark->in_tree, NULL);
	return true;
}

/* The search keeps its place as an offset, which stays good whatever happens in a pause. */
static __always_inline void search_window(struct search *search, bool down)
{
	const struct kheap_constraints *where = search->query->where;
	u64 place = down ? where->high - 1 : where->low;
	struct fit *fit = search->fit;
	struct fit_landmark *landmark = landmark_at(fit, place);

	for (unsigned int stretches = 1;; stretches++) {
		bool ruled_out = landmark->largest < search->least ||
				 rule_out(search, landmark, down);

		if (search->found || !search->tries)
			return;
		if (ruled_out) {
			u64 start = landmark->extent->offset;

			landmark = next_stretch(&landmark->in_tree, search->least, down);
			if (!landmark ||
			    (down ? start <= where->low : landmark->extent->offset >= where->high))
				return;
			place = down ? start - 1 : landmark->extent->offset;
		}
		if (stretches % STRETCHES_AT_ONCE == 0)
			kheap_pause(fit_arena(fit));
		else if (ruled_out)
			continue;
		landmark = landmark_at(fit, place);
	}
}

/*
 * Of the holes of at least @least bytes, the lowest that has a place for @query, or the highest
 * if it is from the top. Returns NULL if there is none, or once @tries holes had no place.
 * This may call kheap_pause().
 */
struct fit_extent *kheap_landmarks_search(struct fit *fit, struct fit_query *query, u64 least,
					  u64 tries)
{
	struct search search = { .fit = fit, .query = query, .least = least, .tries = tries };

	if (unlikely(!fit->landmarks.bounded)) {
		fit->landmarks.bounded = true;
		fit->landmarks.watchers++;
	}
	if (query->where->top)
		search_window(&search, true);
	else
		search_window(&search, false);
	return search.found;
}

int kheap_landmarks_check(struct fit *fit, struct kheap_why *why)
{
	struct rb_node *next = rb_first(&fit->landmarks.tree);
	struct fit_extent *extent = &fit->edge;
	struct fit_landmark copy = {};

	do {
		if (extent->landmark) {
			if (!next || landmark_of(next)->extent != extent)
				break;
			/* The summary is worked out again in a copy: a check changes nothing. */
			copy = *landmark_of(next);
			if (!callbacks_compute_max(&copy, true))
				break;
			next = rb_next(next);
		}
		if (fit_is_hole(extent) && extent->size > copy.largest)
			break;
		extent = extent->above;
		if (extent == &fit->edge && !next)
			return 0;
		kheap_yield(fit_arena(fit));
	} while (extent != &fit->edge);
	return kheap_broken(why, "the landmarks are wrong at %llu", extent->offset);
}
