/* SPDX-License-Identifier: GPL-2.0 */
/* The keys of a description that ask for reclamation: reclaim=, on-failure= and poison. */
#ifndef _KHEAP_RECLAIM_OPTIONS_H
#define _KHEAP_RECLAIM_OPTIONS_H

#include "heap/heap.h"

enum kheap_reclaim_key {
	KHEAP_KEY_RECLAIM,
	KHEAP_KEY_ON_FAILURE,
	KHEAP_KEY_POISON,
};

enum kheap_reclaim_mode {
	KHEAP_RECLAIM_MANUAL,
	KHEAP_RECLAIM_REFCOUNT,
	KHEAP_RECLAIM_MARK_SWEEP,
	KHEAP_RECLAIM_CONSERVATIVE,
};

/* The answers to a failed request, in the order in which they are tried. */
#define KHEAP_TRY_COLLECT	BIT(0)
#define KHEAP_TRY_COMPACT	BIT(1)
#define KHEAP_TRY_WAIT		BIT(2)

extern const struct kheap_key kheap_reclaim_keys[KHEAP_MANAGER_KEYS];

int kheap_options_validate(struct kheap *heap, const struct kheap_spec *spec,
			   struct kheap_why *why);
int kheap_check_movable(const struct kheap *heap, struct kheap_why *why);

static inline enum kheap_reclaim_mode kheap_reclaim_mode(const struct kheap *heap)
{
	return heap->description.manager_values[KHEAP_KEY_RECLAIM];
}

/* Returns KHEAP_TRY_* bits. */
static inline unsigned int kheap_on_failure(const struct kheap *heap)
{
	return heap->description.manager_values[KHEAP_KEY_ON_FAILURE];
}

static inline bool kheap_is_poisoned(const struct kheap *heap)
{
	return heap->description.manager_values[KHEAP_KEY_POISON];
}

static inline bool kheap_is_conservative(const struct kheap *heap)
{
	return kheap_reclaim_mode(heap) == KHEAP_RECLAIM_CONSERVATIVE;
}

static inline bool kheap_has_reclaim_options(const struct kheap *heap)
{
	return kheap_reclaim_mode(heap) || kheap_on_failure(heap) || kheap_is_poisoned(heap);
}

#endif /* _KHEAP_RECLAIM_OPTIONS_H */
