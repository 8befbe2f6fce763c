// SPDX-License-Identifier: GPL-2.0
/* The words of the keys in options.h, and which heaps each of them suits. */
#include <linux/log2.h>

#include "options.h"

/* A conservative collector keeps a few bits for each granule. */
#define SCANNED_GRANULES_MAX BIT_ULL(28)

static const char *const reclaim_words[] = {
	[KHEAP_RECLAIM_MANUAL] = "manual",
	[KHEAP_RECLAIM_REFCOUNT] = "refcount",
	[KHEAP_RECLAIM_MARK_SWEEP] = "mark-sweep",
	[KHEAP_RECLAIM_CONSERVATIVE] = "conservative",
	NULL,
};

/* The empty set, and then a word for each bit of KHEAP_TRY_*. */
static const char *const failure_words[] = { "fail", "collect", "compact", "wait", NULL };

const struct kheap_key kheap_reclaim_keys[KHEAP_MANAGER_KEYS] = {
	[KHEAP_KEY_RECLAIM] = { "reclaim", reclaim_words },
	[KHEAP_KEY_ON_FAILURE] = { "on-failure", failure_words, .is_set = true },
	[KHEAP_KEY_POISON] = { "poison", kheap_switch_words },
};

/* Returns 0, or -EOPNOTSUPP and the reason why such a heap cannot be compacted. */
int kheap_check_movable(const struct kheap *heap, struct kheap_why *why)
{
	const struct kheap_policy *policy = heap->description.policy;
	const char *reason = "its rule fixes each block's place; the fits, tlsf and buddy can";

	if (kheap_is_conservative(heap))
		return kheap_refuse(why, -EOPNOTSUPP,
				    "a conservative heap cannot compact: what looks like a pointer may be an integer, and must not be rewritten");
	if (policy->compact)
		return 0;
	if (heap->chained)
		reason = "a block can use any free units, so there is nothing to gain";
	return kheap_refuse(why, -EOPNOTSUPP, "%s cannot move blocks: %s", policy->name, reason);
}

static bool reads_bytes(const struct kheap *heap)
{
	return kheap_is_poisoned(heap) || kheap_is_conservative(heap);
}

static int check_policy(const struct kheap *heap, struct kheap_why *why)
{
	const struct kheap_policy *policy = heap->description.policy;
	unsigned int on_failure = kheap_on_failure(heap);

	if ((on_failure & KHEAP_TRY_COLLECT) && !kheap_reclaim_mode(heap))
		return kheap_refuse(why, -EINVAL,
				    "on-failure=collect cannot go with reclaim=manual");
	if ((kheap_reclaim_mode(heap) || (on_failure & KHEAP_TRY_WAIT)) &&
	    !(policy->flags & KHEAP_POLICY_GENERAL))
		return kheap_refuse(why, -EINVAL,
				    "collecting and waiting need a policy that frees in any order, which %s does not",
				    policy->name);
	if (reads_bytes(heap) && heap->chained)
		return kheap_refuse(why, -EINVAL,
				    "%s needs blocks in one piece, which %s does not give",
				    kheap_is_conservative(heap) ? "reclaim=conservative" : "poison",
				    policy->name);
	if ((on_failure & KHEAP_TRY_COMPACT) && kheap_check_movable(heap, why))
		return -EINVAL;
	return 0;
}

static int check_kind_of_heap(const struct kheap *heap, const struct kheap_spec *spec,
			      struct kheap_why *why)
{
	const struct kheap_description *description = &heap->description;

	if (kheap_has_reclaim_options(heap) && !heap->by_handle)
		return kheap_refuse(why, -EINVAL,
				    "reclaim=, on-failure= and poison need a sleeping heap, made with KHEAP_HANDLES");
	if (reads_bytes(heap) && spec->bare)
		return kheap_refuse(why, -EINVAL,
				    "poison and reclaim=conservative need bytes, which a bare heap lacks");
	if (spec->range && !spec->range->memory &&
	    (reads_bytes(heap) || (kheap_on_failure(heap) & KHEAP_TRY_COMPACT)))
		return kheap_refuse(why, -EINVAL,
				    "poison, reclaim=conservative and compaction need the range's memory");
	if (kheap_is_conservative(heap) &&
	    description->size >> ilog2(description->granule) > SCANNED_GRANULES_MAX)
		return kheap_refuse(why, -E2BIG,
				    "reclaim=conservative takes at most 2^28 granules: set a larger granule=");
	return 0;
}

int kheap_options_validate(struct kheap *heap, const struct kheap_spec *spec, struct kheap_why *why)
{
	struct kheap_description *description = &heap->description;

	if ((kheap_on_failure(heap) & KHEAP_TRY_COLLECT) &&
	    !description->manager_given[KHEAP_KEY_RECLAIM])
		description->manager_values[KHEAP_KEY_RECLAIM] = KHEAP_RECLAIM_MARK_SWEEP;
	return check_policy(heap, why) ?: check_kind_of_heap(heap, spec, why);
}
