// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "writer.h"

/* How often a process that waits for room looks whether the recorder has died. */
#define POLL_MS 100

static struct log *_Atomic shared_log;

/* On a page that the kernel wipes in a child, however it was forked. */
static _Atomic uint32_t *process_number;

/* The log's path is copied, since a program may write over its environment. */
static char log_path[PATH_MAX];
static const char *library_path;

static struct log *map_log(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	struct log *log = MAP_FAILED;
	struct stat status;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && status.st_size == sizeof(*log))
		log = mmap(NULL, sizeof(*log), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (log == MAP_FAILED)
		return NULL;
	/* A daemon can outlive the recorder, and the path then mean something else. */
	if (log->magic != LOG_MAGIC) {
		munmap(log, sizeof(*log));
		return NULL;
	}
	return log;
}

void writer_attach(void)
{
	const char *path = getenv(LOG_VARIABLE);
	Dl_info library;

	if (library_path || !path || strlen(path) >= sizeof(log_path) ||
	    !dladdr(log_path, &library))
		return;
	memcpy(log_path, path, strlen(path));
	library_path = library.dli_fname;
	process_number = mmap(NULL, sizeof(*process_number), PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (process_number != MAP_FAILED &&
	    !madvise(process_number, sizeof(*process_number), MADV_WIPEONFORK))
		shared_log = map_log(path);
}

/* The log stays mapped once it is closed, since another thread may be filling a slot. */
static void wait_for_room(struct log *log, uint32_t limit)
{
	int saved_errno = errno;

	if (log->recorder & FUTEX_TID_MASK)
		log_sleep(&log->limit, limit, POLL_MS);
	else
		shared_log = NULL;
	errno = saved_errno;
}

static void ring_doorbell(struct log *log)
{
	int saved_errno = errno;

	log->doorbell++;
	log_wake(&log->doorbell);
	errno = saved_errno;
}

uint32_t writer_append(enum log_kind kind, struct log_entry entry)
{
	struct log *log;

	while ((log = shared_log)) {
		uint32_t seq = log->next_seq, limit = log->limit;
		struct log_slot *slot = &log->slots[seq % LOG_SLOTS];
		bool is_ours;

		/* No number is held while waiting, so a process killed here costs no slot. */
		if (seq >= limit) {
			wait_for_room(log, limit);
			continue;
		}
		if (!atomic_compare_exchange_weak(&log->next_seq, &seq, seq + 1))
			continue;
		is_ours = slot->seq == seq;
		if (is_ours) {
			slot->entry = entry;
			atomic_store_explicit(&slot->kind, kind, memory_order_release);
		}
		if (seq % LOG_WAKE_EVERY == 0)
			ring_doorbell(log);
		if (is_ours)
			return seq;
	}
	return 0;
}

uint32_t writer_process(void)
{
	struct log *log = shared_log;
	uint32_t number, none = 0;

	if (!log)
		return 0;
	number = *process_number;
	if (number)
		return number;
	number = ++log->processes;
	writer_append(LOG_PROCESS, (struct log_entry){ .address = getpid(), .process = number });
	return atomic_compare_exchange_strong(process_number, &none, number) ? number : none;
}

static void append_text(uint32_t program, const char *text)
{
	while (*text) {
		struct log_entry entry = { .detail = program };
		size_t length = strnlen(text, sizeof(entry.text));

		memcpy(entry.text, text, length);
		writer_append(LOG_PROGRAM_TEXT, entry);
		text += length;
	}
}

uint32_t writer_program(struct log_entry entry, const char *folder, const char *name)
{
	uint32_t seq = writer_append(LOG_PROGRAM, entry);

	if (folder) {
		append_text(seq, folder);
		append_text(seq, "/");
	}
	append_text(seq, name);
	return seq;
}

static bool has_setting(char *const *environment, const char *start, const char *part)
{
	for (; environment && *environment; environment++)
		if (!strncmp(*environment, start, strlen(start)))
			return strstr(*environment, part);
	return false;
}

bool writer_is_passed_on(char *const *environment)
{
	return shared_log && has_setting(environment, "LD_PRELOAD=", library_path) &&
	       has_setting(environment, LOG_VARIABLE "=", log_path);
}
