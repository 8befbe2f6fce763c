/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes one trace from the log's entries, as if all the processes shared a heap. A process's
 * blocks are freed after its last call. The exception is the last program that the first
 * process ran: what it leaks stays in the trace.
 */
#ifndef KHEAP_RECORD_MERGE_H
#define KHEAP_RECORD_MERGE_H

#include <stdio.h>
#include <sys/types.h>

#include "common/trace/trace.h"
#include "ring.h"

struct merger {
	pid_t first;
	bool no_children;
	/* Entries wait here, since only the end shows which call was a process's last. */
	FILE *spool;
	size_t length;
	/* The log was closed before the program's last process ended. */
	bool cut_short;
	/* Why an entry could not be kept, as an errno; or 0. */
	int error;
	/* Each struct process, by its number. */
	GHashTable *processes;
	/* The one that was looked up last, which is nearly always the next one wanted. */
	struct process *recent;
	const struct process *last_program;
};

/* Set @merger->first before the first entry is added. */
void merger_init(struct merger *merger, bool no_children);
void merger_add(struct merger *merger, const struct logged *logged);
bool merger_has_calls(struct merger *merger, uint32_t process);

/* Frees all but the trace, which it returns. Exits if an entry could not be kept. */
struct trace *merger_finish(struct merger *merger);

#endif
