/* SPDX-License-Identifier: GPL-2.0 */
/* A heap's description: POLICY[,KEY=VALUE]... */
#ifndef _KHEAP_DESCRIPTION_H
#define _KHEAP_DESCRIPTION_H

#include <kheap/policy.h>

/* How many keys the manager adds: see manager.h. */
#define KHEAP_MANAGER_KEYS 3

struct kheap_key {
	const char *name;
	/* The value is the index of one of these words or, with none, a size. */
	const char *const *words;
	u64 fallback;
	u64 min;
	u64 max;
	bool fits_only;
	/* Each word but the first stands for a bit, and they may be joined by '+'. */
	bool is_set;
};

/* The words of a key that is off or on. Such a key with no value is on. */
extern const char *const kheap_switch_words[];

struct kheap_description {
	const struct kheap_policy *policy;
	/* 0 if none was given. */
	u64 size;
	u64 granule;
	struct kheap_fit_options fit;
	/* The value of each of the manager's keys, and whether the text had that key. */
	u64 manager_values[KHEAP_MANAGER_KEYS];
	bool manager_given[KHEAP_MANAGER_KEYS];
};

int kheap_description_parse(const char *text, struct kheap_description *description,
			    struct kheap_why *why);
void kheap_description_print(const struct kheap_description *description, char *text, size_t size);
int kheap_parse_size(const char *text, u64 *size);

#endif /* _KHEAP_DESCRIPTION_H */
