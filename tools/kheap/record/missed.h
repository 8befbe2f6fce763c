/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the programs that ran during a recording but are not in it, and the reasons. */
#ifndef KHEAP_RECORD_MISSED_H
#define KHEAP_RECORD_MISSED_H

#include "merge.h"

struct missed {
	/* Each struct program that was run, in order, and the same by sequence number. */
	GPtrArray *programs;
	GHashTable *by_seq;
	/* For each pid, the sequence number of its latest LOG_PROCESS, plus one. */
	GHashTable *arrivals;
};

/* The first program, @name, has been started as @pid. */
void missed_init(struct missed *missed, pid_t pid, const char *name);
void missed_add(struct missed *missed, const struct logged *logged);

/* Warns of each program that @merger should have had, and frees @missed. False if none. */
bool missed_finish(struct missed *missed, struct merger *merger);

#endif
