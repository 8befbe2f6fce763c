// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#include "common/error.h"
#include "ring.h"

/*
 * However we die, the kernel then clears our thread id from @word, as it would from
 * a robust mutex. So no process waits for room that will never come.
 */
static void hold_until_death(_Atomic uint32_t *word)
{
	static struct robust_list_head head;
	static struct robust_list held = { &head.list };

	*word = gettid();
	head.list.next = &held;
	head.futex_offset = (intptr_t)word - (intptr_t)&held;
	syscall(SYS_set_robust_list, &head, sizeof(head));
}

void ring_open(struct ring *ring, int fd, void (*take)(const struct logged *logged, void *data),
	       void *data)
{
	struct log *log = MAP_FAILED;

	/* On a full disk, a store to a page with no block would kill the program. */
	errno = posix_fallocate(fd, 0, sizeof(*log));
	if (!errno)
		log = mmap(NULL, sizeof(*log), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (log == MAP_FAILED)
		fail(EXIT_FAILURE, "It takes half a megabyte in TMPDIR, or in /tmp.",
		     "cannot make the log: %s", strerror(errno));
	log->magic = LOG_MAGIC;
	log->limit = LOG_SLOTS;
	for (uint32_t turn = 0; turn < LOG_SLOTS; turn++)
		log->slots[turn].turn = turn;
	hold_until_death(&log->recorder);
	*ring = (struct ring){
		.log = log,
		.late = g_array_new(false, false, sizeof(uint32_t)),
		.take = take,
		.data = data,
	};
}

/* If the slot of @turn has been filled, takes its entry and gives the slot to @heir. */
static bool take_slot(struct ring *ring, uint32_t turn, uint32_t heir)
{
	struct log_slot *slot = &ring->log->slots[turn % LOG_SLOTS];
	struct logged logged = { .turn = turn, .kind = slot->kind };

	if (!logged.kind)
		return false;
	logged.entry = slot->entry;
	/* The new limit publishes these. */
	atomic_store_explicit(&slot->kind, LOG_NOTHING, memory_order_relaxed);
	atomic_store_explicit(&slot->turn, heir, memory_order_relaxed);
	ring->take(&logged, ring->data);
	return true;
}

static void take_late_slots(struct ring *ring)
{
	/* A turn below the limit may have been taken, and have passed over its slot already. */
	uint32_t limit = ring->turn + LOG_SLOTS;
	guint kept = 0;

	for (guint i = 0; i < ring->late->len; i++) {
		uint32_t turn = g_array_index(ring->late, uint32_t, i);

		if (!take_slot(ring, turn, limit + (turn - limit) % LOG_SLOTS))
			g_array_index(ring->late, uint32_t, kept++) = turn;
	}
	g_array_set_size(ring->late, kept);
}

/*
 * The end is read before any slot. If a slot is then found unfilled, its call had not
 * returned when the turns before the end were taken. So none of them depends on that
 * call, and it may come after them.
 */
void ring_empty(struct ring *ring)
{
	struct log *log = ring->log;
	uint32_t end;

	ring->bell = log->bell;
	end = log->next_turn;
	end = MIN(end, ring->turn + LOG_SLOTS);
	take_late_slots(ring);
	for (; ring->turn < end; ring->turn++)
		if (log->slots[ring->turn % LOG_SLOTS].turn == ring->turn &&
		    !take_slot(ring, ring->turn, ring->turn + LOG_SLOTS))
			g_array_append_val(ring->late, ring->turn);
	log->limit = ring->turn + LOG_SLOTS;
	log_wake(&log->limit);
}

void ring_wait(struct ring *ring, int milliseconds)
{
	log_sleep(&ring->log->bell, ring->bell, milliseconds);
}

void ring_close(struct ring *ring)
{
	ring->log->recorder = 0;
	log_wake(&ring->log->limit);
	munmap(g_steal_pointer(&ring->log), sizeof(struct log));
	g_array_unref(ring->late);
}
