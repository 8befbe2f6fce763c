// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#include "common/error.h"
#include "ring.h"

/*
 * Stores our thread id in @word, and has the kernel clear it when we die, as it would for a
 * robust mutex. So no process waits for room that will never come.
 */
static void set_until_exit(_Atomic uint32_t *word)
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
	for (uint32_t seq = 0; seq < LOG_SLOTS; seq++)
		log->slots[seq].seq = seq;
	set_until_exit(&log->recorder);
	*ring = (struct ring){
		.log = log,
		.late = g_array_new(false, false, sizeof(uint32_t)),
		.take = take,
		.data = data,
	};
}

/* If the slot of @seq has been filled, takes its entry and reserves the slot for @next_user. */
static bool take_slot(struct ring *ring, uint32_t seq, uint32_t next_user)
{
	struct log_slot *slot = &ring->log->slots[seq % LOG_SLOTS];
	struct logged logged = { .seq = seq, .kind = slot->kind };

	if (!logged.kind)
		return false;
	logged.entry = slot->entry;
	/* These can be relaxed: no process uses the slot until it has seen the new limit. */
	atomic_store_explicit(&slot->kind, LOG_NOTHING, memory_order_relaxed);
	atomic_store_explicit(&slot->seq, next_user, memory_order_relaxed);
	ring->take(&logged, ring->data);
	return true;
}

static void take_late_slots(struct ring *ring)
{
	/*
	 * A call with a number below the limit may have passed over this slot already. So the
	 * slot goes to the first number from the limit on that falls on it.
	 */
	uint32_t limit = ring->seq + LOG_SLOTS;
	guint kept = 0;

	for (guint i = 0; i < ring->late->len; i++) {
		uint32_t seq = g_array_index(ring->late, uint32_t, i);

		if (!take_slot(ring, seq, limit + (seq - limit) % LOG_SLOTS))
			g_array_index(ring->late, uint32_t, kept++) = seq;
	}
	g_array_set_size(ring->late, kept);
}

/*
 * The end is read before any slot. If a slot is then found unfilled, its call had not yet
 * returned when the numbers before the end were taken. So none of those calls depends on it,
 * and it may come after them in the trace.
 */
void ring_drain(struct ring *ring)
{
	struct log *log = ring->log;
	uint32_t end;

	ring->doorbell = log->doorbell;
	end = log->next_seq;
	end = MIN(end, ring->seq + LOG_SLOTS);
	take_late_slots(ring);
	for (; ring->seq < end; ring->seq++)
		if (log->slots[ring->seq % LOG_SLOTS].seq == ring->seq &&
		    !take_slot(ring, ring->seq, ring->seq + LOG_SLOTS))
			g_array_append_val(ring->late, ring->seq);
	log->limit = ring->seq + LOG_SLOTS;
	log_wake(&log->limit);
}

void ring_wait(struct ring *ring, int milliseconds)
{
	log_sleep(&ring->log->doorbell, ring->doorbell, milliseconds);
}

void ring_close(struct ring *ring)
{
	ring->log->recorder = 0;
	log_wake(&ring->log->limit);
	munmap(g_steal_pointer(&ring->log), sizeof(struct log));
	g_array_unref(ring->late);
}
