/* SPDX-License-Identifier: GPL-2.0 */
/* The recorder's end of the log, which preload/log.h describes. */
#ifndef KHEAP_RECORD_RING_H
#define KHEAP_RECORD_RING_H

#include <glib.h>

#include "preload/log.h"

/* An entry that has left the ring. A recorded program could have written anything in it. */
struct logged {
	struct log_entry entry;
	uint32_t seq;
	/* An enum log_kind. */
	uint32_t kind;
};

struct ring {
	struct log *log;
	/* The first sequence number that has not been looked at. */
	uint32_t seq;
	/* The earlier numbers whose slots were not yet filled, in order. */
	GArray *late;
	/* The value of the log's doorbell when the ring was last drained. */
	uint32_t doorbell;
	void (*take)(const struct logged *logged, void *data);
	void *data;
};

/* Makes the empty file @fd a log, whose entries will go to @take. Exits if it cannot. */
void ring_open(struct ring *ring, int fd, void (*take)(const struct logged *logged, void *data),
	       void *data);

/* Takes all the entries that are ready, in an order in which the calls could have come. */
void ring_drain(struct ring *ring);

/* Sleeps until the ring should be drained again, or for @milliseconds. */
void ring_wait(struct ring *ring, int milliseconds);

/* Processes that are still running go on unrecorded. */
void ring_close(struct ring *ring);

#endif
