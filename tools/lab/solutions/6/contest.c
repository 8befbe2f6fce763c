// SPDX-License-Identifier: GPL-2.0
/* Lab 6: any policy that you like, judged on space and on cost. */
#include <linux/list.h>
#include <linux/module.h>
#include <linux/rbtree.h>
#include <kheap/pool.h>

/* BEGIN SOLUTION: declare your records, and write your helpers. */
/*
 * Best fit in O(log n). Blocks and holes tile the heap, on a list in address order.
 * Each is also in one tree: a block by its offset, and a hole by its size.
 */
struct span {
	struct rb_node node;
	struct list_head link;
	u64 offset;
	/* 0 for a hole. */
	u64 requested;
};

struct contest {
	/* It closes the list, as a block at the heap's end, so every span has a next. */
	struct span edge;
	struct rb_root blocks;
	struct rb_root holes;
	struct kheap_pool records;
};

#define span_of(tree_node) rb_entry_safe(tree_node, struct span, node)

static u64 size_of(const struct span *span)
{
	return list_next_entry(span, link)->offset - span->offset;
}

static bool is_smaller(struct rb_node *one, const struct rb_node *other)
{
	const struct span *a = span_of(one), *b = span_of(other);

	return size_of(a) == size_of(b) ? a->offset < b->offset : size_of(a) < size_of(b);
}

static bool is_lower(struct rb_node *one, const struct rb_node *other)
{
	return span_of(one)->offset < span_of(other)->offset;
}

/* Make @span a hole that starts at @offset, in what was the upper part of @below. */
static struct span *cut(struct span *below, struct span *span, u64 offset)
{
	span->offset = offset;
	span->requested = 0;
	list_add(&span->link, &below->link);
	return span;
}

static void absorb(struct contest *state, struct span *upper)
{
	list_del(&upper->link);
	kheap_pool_put(&state->records, upper);
}

static struct span *best_hole(struct kheap_arena *arena, u64 size, u64 align)
{
	struct contest *state = kheap_state(arena);
	struct span *best = NULL;

	for (struct rb_node *node = state->holes.rb_node; node;) {
		if (size_of(span_of(node)) < size) {
			node = node->rb_right;
		} else {
			best = span_of(node);
			node = node->rb_left;
		}
	}
	while (best && kheap_align_gap(arena, best->offset, align) + size > size_of(best))
		best = span_of(rb_next(&best->node));
	return best;
}

static struct span *look_up(struct contest *state, struct kheap_request *request)
{
	struct span *block = span_of(state->blocks.rb_node);

	while (block && block->offset != request->offset)
		block = span_of(request->offset < block->offset ? block->node.rb_left :
								  block->node.rb_right);
	if (block) {
		request->size = block->requested;
		request->granted = size_of(block);
	}
	return block;
}

/* END SOLUTION: struct contest { u64 unused; }; */
static int contest_init(struct kheap_arena *arena, struct kheap_why *why)
{
	/* BEGIN SOLUTION: make the whole arena free. */
	struct contest *state = kheap_state(arena);
	struct span *hole;

	state->edge = (struct span){ .offset = arena->size, .requested = 1 };
	INIT_LIST_HEAD(&state->edge.link);
	kheap_pool_init(&state->records, sizeof(struct span));
	hole = kheap_pool_get(arena, &state->records);
	if (!hole)
		return -ENOMEM;
	rb_add(&cut(&state->edge, hole, 0)->node, &state->holes, is_smaller);
	/* END SOLUTION */
	return 0;
}

static void contest_destroy(struct kheap_arena *arena)
{
	/* BEGIN SOLUTION: give back all bookkeeping. */
	struct contest *state = kheap_state(arena);

	kheap_pool_destroy(arena, &state->records);
	/* END SOLUTION */
}

static int contest_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	/* BEGIN SOLUTION: set the request's offset and granted. */
	u64 size = kheap_round(arena, request->size), gap;
	struct span *block = best_hole(arena, size, request->align), *front = NULL, *rest = NULL;
	struct contest *state = kheap_state(arena);

	if (!block)
		return -ENOSPC;
	gap = kheap_align_gap(arena, block->offset, request->align);
	if (gap) {
		front = kheap_pool_get(arena, &state->records);
		if (!front)
			return -ENOMEM;
	}
	if (gap + size < size_of(block)) {
		rest = kheap_pool_get(arena, &state->records);
		if (!rest && front)
			kheap_pool_put(&state->records, front);
		if (!rest)
			return -ENOMEM;
	}

	rb_erase(&block->node, &state->holes);
	if (front) {
		swap(front, block);
		cut(front, block, front->offset + gap);
		rb_add(&front->node, &state->holes, is_smaller);
	}
	if (rest)
		rb_add(&cut(block, rest, block->offset + size)->node, &state->holes, is_smaller);
	block->requested = request->size;
	rb_add(&block->node, &state->blocks, is_lower);
	request->offset = block->offset;
	request->granted = size;
	return 0;
	/* END SOLUTION: return -ENOSPC; */
}

static int contest_find(struct kheap_arena *arena, struct kheap_request *request)
{
	/* BEGIN SOLUTION: set the request's size and granted. */
	return look_up(kheap_state(arena), request) ? 0 : -ENOENT;
	/* END SOLUTION: return -ENOENT; */
}

static int contest_free(struct kheap_arena *arena, struct kheap_request *request)
{
	/* BEGIN SOLUTION: as find, and free the block. */
	struct contest *state = kheap_state(arena);
	struct span *span = look_up(state, request), *above, *below;

	if (!span)
		return -ENOENT;
	above = list_next_entry(span, link);
	below = list_prev_entry(span, link);
	rb_erase(&span->node, &state->blocks);
	span->requested = 0;
	if (!above->requested) {
		rb_erase(&above->node, &state->holes);
		absorb(state, above);
	}
	if (!below->requested) {
		rb_erase(&below->node, &state->holes);
		absorb(state, span);
		span = below;
	}
	rb_add(&span->node, &state->holes, is_smaller);
	return 0;
	/* END SOLUTION: return -ENOENT; */
}

static int contest_walk(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context)
{
	/* BEGIN SOLUTION: visit each block and hole that starts at @from or later. */
	struct contest *state = kheap_state(arena);
	struct span *span;

	list_for_each_entry(span, &state->edge.link, link) {
		struct kheap_extent extent = {
			span->offset, size_of(span), span->requested,
			span->requested ? KHEAP_EXTENT_BLOCK : KHEAP_EXTENT_HOLE,
		};

		if (span->offset >= from && !visit(&extent, context))
			break;
	}
	/* END SOLUTION */
	return 0;
}

static int contest_check(struct kheap_arena *arena, struct kheap_why *why)
{
	/* BEGIN SOLUTION: return kheap_broken() if one of your invariants does not hold. */
	struct contest *state = kheap_state(arena);
	struct span *span;

	list_for_each_entry(span, &state->edge.link, link)
		if (!span->requested && !list_next_entry(span, link)->requested)
			return kheap_broken(why, "the hole at %llu touches the next", span->offset);
	/* END SOLUTION */
	return 0;
}

static const struct kheap_policy contest = {
	.name = "my-contest",
	.summary = "my entry for the contest",
	.flags = KHEAP_POLICY_GENERAL,
	.owner = THIS_MODULE,
	.state_size = sizeof(struct contest),
	.init = contest_init,
	.destroy = contest_destroy,
	.alloc = contest_alloc,
	.find = contest_find,
	.free = contest_free,
	.walk = contest_walk,
	.check = contest_check,
};
module_kheap_policy(contest);

MODULE_DESCRIPTION("Lab 6: an entry for the contest");
MODULE_LICENSE("GPL");
