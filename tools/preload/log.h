/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The log that `kheap record` shares with each process that it records.
 *
 * It is a ring in a mapped file, which the recorder empties as the processes fill
 * it. So nothing is lost when a process dies without warning, and a process needs
 * little address space and no descriptor.
 *
 * A call takes the next sequence number with one atomic operation: before it gives up
 * an address, and after it gets one. So the order of the numbers is a possible order
 * of the calls, whatever the threads do, and no lock is held across a fork.
 *
 * Number N uses slot N % LOG_SLOTS. A thread may be stopped or killed between taking
 * its number and filling the slot. Nobody waits for it: the slot stays that thread's,
 * and later numbers that fall on the slot are passed over until it has been filled.
 */
#ifndef KHEAP_PRELOAD_LOG_H
#define KHEAP_PRELOAD_LOG_H

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The variable that holds the log's path. */
#define LOG_VARIABLE	"KHEAP_RECORD_LOG"
#define LOG_MAGIC	0x6b68656170726e67
/* Half a megabyte, which a process that locks all its memory can spare. */
#define LOG_SLOTS	16384
/* The recorder is woken this often, so that it works while there is still room. */
#define LOG_WAKE_EVERY	(LOG_SLOTS / 4)

enum log_kind {
	/* The slot has not been filled. */
	LOG_NOTHING,
	/* A process began, by fork or exec. @address is its pid. */
	LOG_PROCESS,
	/* @detail is the logarithm of the alignment. */
	LOG_ALLOC,
	LOG_FREE,
	/*
	 * Between a realloc's two entries, another thread may be given the old address. The
	 * second entry's @detail is the sequence number of the first.
	 */
	LOG_REALLOC_BEGIN,
	LOG_REALLOC_END,
	LOG_REALLOC_FAILED,
	/*
	 * A program is about to run, or has found that it cannot be recorded. @address is
	 * its pid if that is known, and @detail is an enum log_obstacle.
	 */
	LOG_PROGRAM,
	/* In these, @detail is a LOG_PROGRAM's sequence number. They give part of its path... */
	LOG_PROGRAM_TEXT,
	/* ...its pid, in @address... */
	LOG_PROGRAM_SPAWNED,
	/* ...or the news that it did not run. */
	LOG_PROGRAM_FAILED,
};

/* Why a program's calls will not be in the log. */
enum log_obstacle {
	LOG_NO_OBSTACLE,
	LOG_NO_VARIABLES,
	LOG_MIXED_IDS,
	LOG_SANITIZER,
	LOG_OWN_MALLOC,
	LOG_OBSTACLES
};

struct log_entry {
	union {
		struct {
			uint64_t address;
			uint64_t size;
		};
		/* Padded with NULs. */
		char text[16];
	};
	uint32_t detail;
	/* Numbered from 1. */
	uint32_t process;
};

struct log_slot {
	struct log_entry entry;
	/* The only sequence number that may fill it. Only the recorder changes this. */
	_Atomic uint32_t seq;
	/* An enum log_kind, and stored last. */
	_Atomic uint32_t kind;
};

struct log {
	uint64_t magic;
	/* The recorder's thread id, until it closes the log or the kernel sees it die. */
	_Atomic uint32_t recorder;
	_Atomic uint32_t processes;
	/* The recorder closes the log long before the numbers could wrap around. */
	_Atomic uint32_t next_seq;
	/* The first number for which there is no room yet. Processes sleep on it. */
	_Atomic uint32_t limit;
	/* The recorder sleeps on this. */
	_Atomic uint32_t doorbell;
	struct log_slot slots[LOG_SLOTS] __attribute__((aligned(64)));
};

/* Returns at once if *@word is not @value, and after less than a second in any case. */
static inline void log_sleep(_Atomic uint32_t *word, uint32_t value, long milliseconds)
{
	syscall(SYS_futex, word, FUTEX_WAIT, value,
		&(struct timespec){ .tv_nsec = milliseconds * 1000000 });
}

static inline void log_wake(_Atomic uint32_t *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

#endif
