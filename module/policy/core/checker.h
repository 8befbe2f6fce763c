/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KHEAP_CHECKER_H
#define _KHEAP_CHECKER_H

#include <kheap/policy.h>

const struct kheap_policy *kheap_checked(const struct kheap_policy *policy, gfp_t gfp,
					 struct kheap_why *why);

#endif /* _KHEAP_CHECKER_H */
