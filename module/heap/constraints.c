// SPDX-License-Identifier: GPL-2.0
/* Checking a request's constraints, serving it, and finding which of them kept it out. */
#include "block.h"

/* How many extents a refusal may look at, to tell one constraint's fault from another's. */
#define BLAME_STEPS		4096
#define BLAME_STEPS_ATOMIC	64

static bool makes_sense(const struct kheap_placement *placement, u64 size)
{
	u64 boundary = placement->boundary;

	if ((placement->flags & ~(KHEAP_PLACE_TOP | KHEAP_PLACE_EXACT)) || placement->pad)
		return false;
	if (placement->high && placement->low >= placement->high)
		return false;
	return !boundary || (!(boundary & (boundary - 1)) && size <= boundary);
}

/* The offset, from 0 to the arena's size, that is nearest to @address. */
static u64 nearest_offset(const struct kheap_arena *arena, u64 address)
{
	return address > arena->base ? min(address - arena->base, arena->size) : 0;
}

/* Add @placement to a request that has its size. If it rules nothing out, the request is plain. */
int kheap_constrain(const struct kheap *heap, struct kheap_constrained *asked,
		    const struct kheap_placement *placement)
{
	const struct kheap_arena *arena = heap->arena;
	unsigned int needed, missing;

	if (!makes_sense(placement, asked->request.size))
		return -EINVAL;
	asked->constraints = (struct kheap_constraints){
		.low = nearest_offset(arena, placement->low),
		.high = placement->high ? nearest_offset(arena, placement->high) : arena->size,
		.boundary = placement->boundary,
		.top = placement->flags & KHEAP_PLACE_TOP,
		.exact = placement->flags & KHEAP_PLACE_EXACT,
	};
	needed = kheap_constraints_needed(arena, &asked->constraints);
	asked->request.constrained = needed;

	missing = needed & ~arena->policy->constraints;
	if (likely(!missing))
		return 0;
	if (missing & KHEAP_TAKES_WINDOW)
		asked->request.cause = KHEAP_CAUSE_WINDOW;
	else if (missing & KHEAP_TAKES_BOUNDARY)
		asked->request.cause = KHEAP_CAUSE_BOUNDARY;
	return -EOPNOTSUPP;
}

static __always_inline int serve(struct kheap *heap, struct kheap_request *request,
				 const struct kheap_constraints *constraints)
{
	struct kheap_arena *arena = heap->arena;

	/* The window lies outside the heap. */
	if (unlikely(constraints->low >= constraints->high))
		return -ENOSPC;
	for (;; kheap_pause(arena)) {
		int err;

		arena->gfp = request->gfp;
		err = arena->policy->alloc_constrained(arena, request, constraints);
		if (likely(err != -EAGAIN))
			return err;
	}
}

/* Have the policy place a constrained request. This counts nothing. */
int kheap_serve_constrained(struct kheap *heap, struct kheap_request *request)
{
	return serve(heap, request, kheap_constraints_of(request));
}

static noinline void trace_constrained(const struct kheap *heap, const struct kheap_request *block)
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

/* As kheap_block_alloc(), for a request that may have constraints. */
int kheap_block_alloc_constrained(struct kheap *heap, struct kheap_request *request)
{
	const struct kheap_constraints *constraints = kheap_constraints_of(request);
	int err;

	if (!constraints)
		return kheap_block_alloc(heap, request);
	err = kheap_check_size(heap, request->size) ?: serve(heap, request, constraints);
	if (unlikely(err))
		return err;
	tally_add(&heap->tally, request, kheap_block_end(heap, request));
	heap->tally.allocs++;
	if (trace_kheap_alloc_enabled())
		trace_constrained(heap, request);
	return 0;
}

/* The bytes that @request would be granted. Its size is at most the heap's. */
u64 kheap_bytes_needed(const struct kheap *heap, const struct kheap_request *request)
{
	const struct kheap_constraints *constraints = kheap_constraints_of(request);
	const struct kheap_arena *arena = heap->arena;

	if (constraints && constraints->exact)
		return kheap_round(arena, request->size + arena->fit.header);
	return kheap_arena_round(arena, request->size);
}

/* Where @request would go in a hole from @start to @end, or KHEAP_NO_PLACE. */
u64 kheap_place_within(const struct kheap *heap, const struct kheap_request *request, u64 start,
		       u64 end)
{
	struct kheap_constraints anywhere = { .high = heap->arena->size };

	return kheap_place_in_hole(heap->arena, start, end - start,
				   kheap_bytes_needed(heap, request), request->align,
				   kheap_constraints_of(request) ?: &anywhere);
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

/*
 * Some hole is large enough for @request, which was refused all the same. Apply the window, the
 * alignment and the boundary in that order, and name the first that leaves it no place. If that
 * takes too long to find out, name the one that the holes seen so far have failed.
 */
enum kheap_cause kheap_constraint_in_the_way(struct kheap *heap,
					     const struct kheap_request *request)
{
	struct kheap_constraints window = *kheap_constraints_of(request);
	unsigned int steps = heap->atomic ? BLAME_STEPS_ATOMIC : BLAME_STEPS;
	u64 size = kheap_bytes_needed(heap, request), boundary = window.boundary;
	enum kheap_cause cause = KHEAP_CAUSE_WINDOW;
	struct kheap_arena *arena = heap->arena;
	struct kheap_extent hole;

	if (!(kheap_constraints_needed(arena, &window) & KHEAP_TAKES_WINDOW)) {
		if (!request->align)
			return boundary ? KHEAP_CAUSE_BOUNDARY : KHEAP_CAUSE_FRAGMENTED;
		cause = KHEAP_CAUSE_ALIGNMENT;
	}
	if (!boundary && (cause == KHEAP_CAUSE_ALIGNMENT || !request->align))
		return cause;

	window.boundary = 0;
	for (u64 at = window.low; at < window.high && steps--; at = hole.offset + hole.size) {
		if (kheap_extent_at(heap, at, &hole))
			break;
		if (hole.kind != KHEAP_EXTENT_HOLE ||
		    kheap_place_in_hole(arena, hole.offset, hole.size, size, 0,
					&window) == KHEAP_NO_PLACE)
			continue;
		if (boundary && kheap_place_in_hole(arena, hole.offset, hole.size, size,
						    request->align, &window) != KHEAP_NO_PLACE)
			return KHEAP_CAUSE_BOUNDARY;
		cause = KHEAP_CAUSE_ALIGNMENT;
	}
	return cause;
}
