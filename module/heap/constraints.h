/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Requests that say where their block may go. All of this needs the heap's lock, but for
 * kheap_constrain().
 *
 * A caller gives a struct kheap_placement, in addresses. The policy gets a struct
 * kheap_constraints, in offsets and cut down to the arena. On the way the constraints travel
 * behind their request, so that a plain request is no larger, and whatever passes a request on
 * or tries it again need not know of them.
 *
 * A block's constraints must go on holding when it is resized. The table of handles keeps them.
 * A block that a driver knows by address is only marked, by its policy or in owners.h, and
 * then neither moves nor grows.
 */
#ifndef _KHEAP_CONSTRAINTS_H
#define _KHEAP_CONSTRAINTS_H

#include "policy/core/arena.h"
#include "heap.h"

/* A request whose @constrained is set is always the first member of one of these. */
struct kheap_constrained {
	struct kheap_request request;
	struct kheap_constraints constraints;
};

/* NULL for a plain request. */
static inline const struct kheap_constraints *
kheap_constraints_of(const struct kheap_request *request)
{
	if (!request->constrained)
		return NULL;
	return &container_of(request, struct kheap_constrained, request)->constraints;
}

static __always_inline bool placement_makes_sense(const struct kheap_placement *placement, u64 size)
{
	u64 boundary = placement->boundary;

	/* With no upper limit, the window's last byte wraps round to the highest there is. */
	if ((placement->flags & ~(KHEAP_PLACE_TOP | KHEAP_PLACE_EXACT)) | placement->pad ||
	    placement->low > placement->high - 1)
		return false;
	return likely(!boundary) || (!(boundary & (boundary - 1)) && size <= boundary);
}

/* The offset, from 0 to the arena's size, that is nearest to @address. */
static __always_inline u64 nearest_offset(const struct kheap_arena *arena, u64 address)
{
	return address > arena->base ? min(address - arena->base, arena->size) : 0;
}

int kheap_check_constraints_taken(const struct kheap_arena *arena, struct kheap_constrained *asked);

/* Add @placement to a request that has its size. If it rules nothing out, the request is plain. */
static __always_inline int kheap_constrain(const struct kheap *heap,
					   struct kheap_constrained *asked,
					   const struct kheap_placement *placement)
{
	struct kheap_constraints *constraints = &asked->constraints;
	const struct kheap_placement where = *placement;
	const struct kheap_arena *arena = heap->arena;
	u64 low = nearest_offset(arena, where.low);
	u64 high = where.high ? nearest_offset(arena, where.high) : arena->size;

	if (unlikely(!placement_makes_sense(&where, asked->request.size)))
		return -EINVAL;
	asked->request.constrained = low | (arena->size - high) | where.boundary | where.flags;
	constraints->low = low;
	constraints->high = high;
	constraints->boundary = where.boundary;
	constraints->top = where.flags & KHEAP_PLACE_TOP;
	constraints->exact = where.flags & KHEAP_PLACE_EXACT;
	if (likely(arena->policy->constraints == KHEAP_TAKES_ALL))
		return 0;
	return kheap_check_constraints_taken(arena, asked);
}

/* Have the policy place a constrained request. This counts nothing. */
static __always_inline int kheap_serve_constrained(struct kheap *heap,
						   struct kheap_request *request)
{
	const struct kheap_constrained *asked = container_of(request, typeof(*asked), request);
	struct kheap_arena *arena = heap->arena;

	/* The window lies outside the heap. */
	if (unlikely(asked->constraints.low >= asked->constraints.high))
		return -ENOSPC;
	for (;; kheap_pause(arena)) {
		int err;

		arena->gfp = request->gfp;
		err = arena->policy->alloc_constrained(arena, request, &asked->constraints);
		if (likely(err != -EAGAIN))
			return err;
	}
}

void kheap_trace_constrained(const struct kheap *heap, const struct kheap_request *block);
u64 kheap_bytes_needed(const struct kheap *heap, const struct kheap_request *request);
bool kheap_find_room(struct kheap *heap, const struct kheap_request *request,
		     const struct kheap_constraints *constraints, struct kheap_extent *room);
bool kheap_may_resize(const struct kheap *heap, const struct kheap_request *old,
		      const struct kheap_request *request);
enum kheap_cause kheap_constraint_in_the_way(struct kheap *heap,
					     const struct kheap_request *request);

#endif /* _KHEAP_CONSTRAINTS_H */
