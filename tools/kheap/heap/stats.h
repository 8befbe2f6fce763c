/* SPDX-License-Identifier: GPL-2.0 */
/* A heap's statistics, under the names that struct kheap_stats gives them. */
#ifndef KHEAP_STATS_H
#define KHEAP_STATS_H

#include <libkheap.h>

#include "common/row.h"

struct statistic;

/* NULL if there is none of that name. */
const struct statistic *statistic_named(const char *name);
uint64_t statistic_value(const struct statistic *statistic, const struct kheap_stats *stats);

struct kheap_stats stats_of(int heap);
void stats_print(const struct kheap_stats *stats);
void row_stats(struct json_object *row, const struct kheap_stats *stats);

#endif
