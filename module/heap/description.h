/* SPDX-License-Identifier: GPL-2.0 */
/* A heap's description: POLICY[,KEY=VALUE]... */
#ifndef _KHEAP_DESCRIPTION_H
#define _KHEAP_DESCRIPTION_H

#include <kheap/policy.h>

struct kheap_description {
	const struct kheap_policy *policy;
	/* 0 if none was given. */
	u64 size;
	u64 granule;
	struct kheap_fit_options fit;
};

int kheap_description_parse(const char *text, struct kheap_description *description,
			    struct kheap_why *why);
void kheap_description_print(const struct kheap_description *description, char *text, size_t size);
int kheap_parse_size(const char *text, u64 *size);

#endif /* _KHEAP_DESCRIPTION_H */
