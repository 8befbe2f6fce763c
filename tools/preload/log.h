/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The log that `kheap record` shares with each process that it records.
 *
 * It is shared memory, so nothing is lost when a process dies without warning.
 * A call takes the next entry with one atomic addition: before it gives up an
 * address, and after it gets one. So the log's order is a possible order of the
 * calls, whatever the threads do, and no lock is held across a fork.
 */
#ifndef KHEAP_PRELOAD_LOG_H
#define KHEAP_PRELOAD_LOG_H

#include <stdatomic.h>
#include <stdint.h>

/* The variable that holds the log's path. */
#define LOG_VARIABLE	"KHEAP_RECORD_LOG"
#define LOG_MAGIC	0x6b686561706c6f67

enum log_kind {
	/* The entry was taken, but its process died before filling it. */
	LOG_NOTHING,
	/* A process began, by fork or exec. @address is its pid. */
	LOG_PROCESS,
	LOG_ALLOC,
	LOG_FREE,
	/* Between a realloc's two entries, another thread may be given the old address. */
	LOG_REALLOC_BEGIN,
	LOG_REALLOC_END,
	LOG_REALLOC_FAILED,
};

struct log_entry {
	uint64_t address;
	uint64_t size;
	/* LOG_ALLOC: the alignment. After a realloc: the index of its LOG_REALLOC_BEGIN. */
	uint64_t detail;
	/* Numbered from 1. */
	uint32_t process;
	/* An enum log_kind, and stored last. */
	_Atomic uint32_t kind;
};

struct log {
	uint64_t magic;
	uint64_t capacity;
	/* Goes on counting past the capacity. */
	_Atomic uint64_t length;
	_Atomic uint32_t processes;
	uint32_t pad;
	struct log_entry entries[];
};

#endif
