/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands and the script steps for compaction and collection share. */
#ifndef KHEAP_TOOL_RECLAIM_H
#define KHEAP_TOOL_RECLAIM_H

#include <libkheap_reclaim.h>

#include "refusal.h"

/* Each does its work on @heap and adds to @row. It returns its result in words, or NULL. */
typedef char *(*reclaim_action)(int heap, struct json_object *row, struct refusal *refusal);

char *reclaim_compact(int heap, struct json_object *row, struct refusal *refusal);
char *reclaim_collect(int heap, struct json_object *row, struct refusal *refusal);

#endif
