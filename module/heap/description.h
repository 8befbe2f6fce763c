/* SPDX-License-Identifier: GPL-2.0 */
/* A heap's description: POLICY[,KEY=VALUE]... */
#ifndef _KHEAP_DESCRIPTION_H
#define _KHEAP_DESCRIPTION_H

#include <kheap/policy.h>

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

struct kheap_description {
	const struct kheap_policy *policy;
	/* 0 if none was given. */
	u64 size;
	u64 granule;
	struct kheap_fit_options fit;
	enum kheap_reclaim_mode reclaim;
	/* KHEAP_TRY_* */
	unsigned int on_failure;
	bool poison;
};

static inline bool kheap_is_conservative(const struct kheap_description *description)
{
	return description->reclaim == KHEAP_RECLAIM_CONSERVATIVE;
}

int kheap_description_parse(const char *text, struct kheap_description *description,
			    struct kheap_why *why);
void kheap_description_print(const struct kheap_description *description, char *text, size_t size);
int kheap_check_movable(const struct kheap_description *description, struct kheap_why *why);
int kheap_parse_size(const char *text, u64 *size);

#endif /* _KHEAP_DESCRIPTION_H */
