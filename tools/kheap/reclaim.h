/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands and the script steps for compaction, pointers and collection share. */
#ifndef KHEAP_TOOL_RECLAIM_H
#define KHEAP_TOOL_RECLAIM_H

#include <libkheap_reclaim.h>

#include "refusal.h"

/* Each does its work on @heap and adds to @row. It returns its result in words, or NULL. */
typedef char *(*reclaim_action)(int heap, struct json_object *row, struct refusal *refusal);

char *reclaim_compact(int heap, struct json_object *row, struct refusal *refusal);
char *reclaim_collect(int heap, struct json_object *row, struct refusal *refusal);

/* A count too large for its field becomes one that the module refuses. */
uint32_t narrow_count(uint64_t count);

/* For @err from link or follow, in which @name and @target_name are the two blocks. */
struct refusal refusal_of_link(int heap, int err, uint64_t handle, const char *name,
			       const char *target_name);

/* For @err from pin, unpin, root or drop. @reference is "pin" or "root". */
struct refusal refusal_of_count(int heap, int err, uint64_t handle, const char *name,
				const char *reference);

#endif
