/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Requests that say where their block may go. All of this needs the heap's lock, but for
 * kheap_constrain().
 *
 * A caller gives a struct kheap_placement, in addresses. The policy gets a struct
 * kheap_constraints, in offsets and cut down to the arena. On the way the constraints travel
 * behind their request, so that a plain request is no larger, and whatever passes a request on
 * or tries it again need not know of them.
 */
#ifndef _KHEAP_CONSTRAINTS_H
#define _KHEAP_CONSTRAINTS_H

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

int kheap_constrain(const struct kheap *heap, struct kheap_constrained *asked,
		    const struct kheap_placement *placement);
int kheap_serve_constrained(struct kheap *heap, struct kheap_request *request);
int kheap_block_alloc_constrained(struct kheap *heap, struct kheap_request *request);

u64 kheap_bytes_needed(const struct kheap *heap, const struct kheap_request *request);
u64 kheap_place_within(const struct kheap *heap, const struct kheap_request *request, u64 start,
		       u64 end);
bool kheap_may_resize(const struct kheap *heap, const struct kheap_request *old,
		      const struct kheap_request *request);
enum kheap_cause kheap_constraint_in_the_way(struct kheap *heap,
					     const struct kheap_request *request);

#endif /* _KHEAP_CONSTRAINTS_H */
