/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KHEAP_RECORD_MERGE_H
#define KHEAP_RECORD_MERGE_H

#include <sys/types.h>

#include "../../preload/log.h"
#include "trace/trace.h"

/*
 * One trace from the first @length entries, as if all the processes shared a heap.
 * Each one's blocks are freed after its last call, but for the last program that
 * the process @first ran, whose leaks are a part of the record.
 */
struct trace *merge_log(const struct log *log, size_t length, pid_t first, bool no_children);

#endif
