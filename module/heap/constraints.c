// SPDX-License-Identifier: GPL-2.0
/* Checking a request's constraints, serving it, and finding which of them kept it out. */
#include "block.h"

/* How many extents the search for a refusal's cause may look at without letting interrupts in. */
#define EXTENTS_AT_ONCE 64

/* Refuse a request that has a kind of constraint which the policy does not declare. */
int kheap_check_constraints_taken(const struct kheap_arena *arena, struct kheap_constrained *asked)
{
	unsigned int missing = kheap_constraints_needed(arena, &asked->constraints) &
			       ~arena->policy->constraints;

	if (missing & KHEAP_TAKES_WINDOW)
		asked->request.cause = KHEAP_CAUSE_WINDOW;
	else if (missing & KHEAP_TAKES_BOUNDARY)
		asked->request.cause = KHEAP_CAUSE_BOUNDARY;
	return missing ? -EOPNOTSUPP : 0;
}

void kheap_trace_constrained(const struct kheap *heap, const struct kheap_request *block)
{
	const struct kheap_constraints *constraints = kheap_constraints_of(block);
	struct kheap_placement placement = {
		.low = constraints->low,
		.high = constraints->high < heap->arena->size ? constraints->high : 0,
		.boundary = constraints->boundary,
		.flags = (constraints->top ? KHEAP_PLACE_TOP : 0) |
			 (constraints->exact ? KHEAP_PLACE_EXACT : 0),
	};

	trace_kheap_alloc(heap->id, block, false, &placement);
}

/* The bytes that @request would be granted. Its size is at most the heap's. */
u64 kheap_bytes_needed(const struct kheap *heap, const struct kheap_request *request)
{
	return kheap_arena_would_grant(heap->arena, request, kheap_constraints_of(request));
}

/* Narrow @room to the part that @request would take, were it all free. False if there is none. */
bool kheap_find_room(struct kheap *heap, const struct kheap_request *request,
		     const struct kheap_constraints *constraints, struct kheap_extent *room)
{
	struct kheap_arena *arena = heap->arena;
	u64 size = kheap_bytes_needed(heap, request);

	if (arena->policy->room_in) {
		arena->policy->room_in(arena, request, constraints, room);
	} else {
		room->offset = kheap_place_in_hole(arena, room->offset, room->size, size,
						   request->align, constraints);
		room->size = size;
	}
	return room->offset != KHEAP_NO_PLACE;
}

/* Would the constrained block @old still meet its constraints, if the policy resized it? */
bool kheap_may_resize(const struct kheap *heap, const struct kheap_request *old,
		      const struct kheap_request *request)
{
	const struct kheap_arena *arena = heap->arena;
	u64 size = kheap_arena_round(arena, request->size);

	/* The policy's resize does not know that the block is to be exact. */
	if (size != kheap_bytes_needed(heap, request))
		return false;
	if (size <= old->granted)
		return true;
	/* A fit adds a remainder that is too small to split off. */
	if (arena->fit.min_split)
		size = min(size + arena->fit.min_split, arena->size - old->offset);
	return kheap_place_in_hole(arena, old->offset, size, size, 0,
				   kheap_constraints_of(request)) != KHEAP_NO_PLACE;
}

/* A walk through the window of a request that was refused. */
struct inquiry {
	struct kheap *heap;
	/* The request with no boundary, and with neither that nor its alignment. */
	struct kheap_constrained aligned;
	struct kheap_constrained unaligned;
	/* The constraint that the best hole so far failed, and the last that the request has. */
	enum kheap_cause cause;
	enum kheap_cause last;
	/* Where the walk has got to, and how many more extents it may see before a pause. */
	u64 at;
	unsigned int steps;
};

static bool has_place(struct kheap *heap, const struct kheap_constrained *asked,
		      struct kheap_extent room)
{
	return kheap_find_room(heap, &asked->request, &asked->constraints, &room);
}

static bool is_over(const struct inquiry *inquiry)
{
	return inquiry->cause == inquiry->last || inquiry->at >= inquiry->aligned.constraints.high;
}

static bool judge_extent(const struct kheap_extent *extent, void *context)
{
	struct inquiry *inquiry = context;

	inquiry->at = extent->offset + extent->size;
	if ((extent->kind == KHEAP_EXTENT_HOLE || extent->kind == KHEAP_EXTENT_SLOT) &&
	    extent->size >= inquiry->aligned.request.size &&
	    has_place(inquiry->heap, &inquiry->unaligned, *extent))
		inquiry->cause = has_place(inquiry->heap, &inquiry->aligned, *extent) ?
				 inquiry->last : KHEAP_CAUSE_ALIGNMENT;
	return --inquiry->steps && !is_over(inquiry);
}

/* Judge the next few extents. The first may start before the place that the walk has got to. */
static int judge_extents(struct inquiry *inquiry)
{
	struct kheap_arena *arena = inquiry->heap->arena;
	struct kheap_extent first;
	int err = kheap_extent_at(inquiry->heap, inquiry->at, &first);

	inquiry->steps = EXTENTS_AT_ONCE;
	if (err || !judge_extent(&first, inquiry))
		return err;
	return arena->policy->walk(arena, inquiry->at, judge_extent, inquiry);
}

/*
 * Some hole is large enough for @request, which was refused all the same. Apply the window, the
 * alignment and the boundary in that order, and name the first that leaves it no place. That may
 * take a look at every extent in the window, so this calls kheap_pause().
 */
enum kheap_cause kheap_constraint_in_the_way(struct kheap *heap,
					     const struct kheap_request *request)
{
	const struct kheap_constraints *constraints = kheap_constraints_of(request);
	struct inquiry inquiry = {
		.heap = heap,
		.aligned = { *request, *constraints },
		.cause = KHEAP_CAUSE_WINDOW,
		.last = constraints->boundary ? KHEAP_CAUSE_BOUNDARY :
			request->align ? KHEAP_CAUSE_ALIGNMENT : KHEAP_CAUSE_WINDOW,
		.at = constraints->low,
	};

	if (!(kheap_constraints_needed(heap->arena, constraints) & KHEAP_TAKES_WINDOW)) {
		if (!request->align)
			return constraints->boundary ? inquiry.last : KHEAP_CAUSE_FRAGMENTED;
		inquiry.cause = KHEAP_CAUSE_ALIGNMENT;
	}
	inquiry.aligned.constraints.boundary = 0;
	inquiry.unaligned = inquiry.aligned;
	inquiry.unaligned.request.align = 0;
	while (!is_over(&inquiry)) {
		int err = judge_extents(&inquiry);

		if (err && err != -EAGAIN)
			break;
		kheap_pause(heap->arena);
	}
	return inquiry.cause;
}
