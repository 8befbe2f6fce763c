/* SPDX-License-Identifier: GPL-2.0 */
/* An allowance that several heaps draw on, with no lock. A NULL quota has no limit. */
#ifndef _KHEAP_QUOTA_H
#define _KHEAP_QUOTA_H

#include <linux/atomic.h>

struct kheap_quota {
	atomic64_t used;
	atomic64_t refusals;
	/* It may be lowered at any time, to below @used. */
	const u64 *limit;
};

static inline bool kheap_quota_take(struct kheap_quota *quota, u64 amount)
{
	s64 used;

	if (!quota)
		return true;
	used = atomic64_read(&quota->used);
	do {
		u64 limit = READ_ONCE(*quota->limit);

		if (amount > limit || used > limit - amount) {
			atomic64_inc(&quota->refusals);
			return false;
		}
	} while (!atomic64_try_cmpxchg(&quota->used, &used, used + amount));
	return true;
}

static inline void kheap_quota_return(struct kheap_quota *quota, u64 amount)
{
	if (quota)
		atomic64_sub(amount, &quota->used);
}

#endif /* _KHEAP_QUOTA_H */
