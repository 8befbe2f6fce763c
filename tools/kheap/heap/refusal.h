/* SPDX-License-Identifier: GPL-2.0 */
/* The module's refusals, in words. */
#ifndef KHEAP_REFUSAL_H
#define KHEAP_REFUSAL_H

#include <libkheap.h>

#include "common/row.h"

struct refusal {
	/* A positive errno, and an enum kheap_cause. */
	int error;
	unsigned int cause;
	char why[256];
	/* A sentence, or NULL. */
	const char *remedy;
};

/* For @err from alloc, realloc or reserve. @name is what the user calls the block. */
struct refusal refusal_of_request(int heap, int err, const struct kheap_block *request,
				  const char *name);

/* The same for an allocation that may have had constraints. */
struct refusal refusal_of_placement(int heap, int err, const struct kheap_block *request,
				    const struct kheap_placement *placement, const char *name);

/* For @err from any other call that takes a handle. */
struct refusal refusal_of_handle(int heap, int err, uint64_t handle, const char *name);

/* For @err from link or follow, in which @name and @target_name are the two blocks. */
struct refusal refusal_of_link(int heap, int err, uint64_t handle, const char *name,
			       const char *target_name);

/* For @err from pin, unpin, root or drop. @reference is "pin" or "root". */
struct refusal refusal_of_count(int heap, int err, uint64_t handle, const char *name,
				const char *reference);

/* Adds "error", "cause" and "why". */
void row_refusal(struct json_object *row, const struct refusal *refusal);

#endif
