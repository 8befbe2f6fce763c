/* SPDX-License-Identifier: GPL-2.0 */
/* What all of one user's heaps hold, and may hold. See Documentation/limits.rst. */
#ifndef _KHEAP_ACCOUNT_H
#define _KHEAP_ACCOUNT_H

#include <linux/cred.h>
#include <linux/kref.h>
#include <kheap/policy.h>

#include "policy/core/quota.h"

enum kheap_resource {
	KHEAP_USER_REGION,
	KHEAP_USER_HEAPS,
	KHEAP_USER_BLOCKS,
	KHEAP_USER_BOOKKEEPING,
	/* Heaps with index=list have a lower limit, since one search may visit every record. */
	KHEAP_USER_LIST_BOOKKEEPING,
	KHEAP_USER_WAITERS,
	KHEAP_RESOURCES,
};

struct kheap_limit {
	/* The name of the module parameter that sets it. */
	const char *name;
	u64 value;
};

extern struct kheap_limit kheap_limits[KHEAP_RESOURCES];

struct kheap_account {
	struct list_head in_list;
	/* Each of the user's heaps holds a reference, whether it is dead or alive. */
	struct kref ref;
	kuid_t user;
	struct kheap_quota quotas[KHEAP_RESOURCES];
};

void kheap_limits_init(u64 region_size);
struct kheap_account *kheap_account_of_caller(void);
struct kheap_account *kheap_account_find(const struct cred *cred);
void kheap_account_put(struct kheap_account *account);
int kheap_account_refuse(enum kheap_resource resource, struct kheap_why *why);

/* A NULL account is that of a driver or of a privileged user, and has no limits. */
static inline struct kheap_quota *kheap_quota_of(struct kheap_account *account,
						 enum kheap_resource resource)
{
	return account ? &account->quotas[resource] : NULL;
}

#endif /* _KHEAP_ACCOUNT_H */
