// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in front of a program's allocator, and notes each call in the log.
 * Nothing here may allocate, print, keep a descriptor or change errno.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "log.h"

static struct {
	void *(*malloc)(size_t size);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *block, size_t size);
	void (*free)(void *block);
	int (*posix_memalign)(void **block, size_t align, size_t size);
	void *(*aligned_alloc)(size_t align, size_t size);
	void *(*memalign)(size_t align, size_t size);
	void *(*valloc)(size_t size);
	void *(*pvalloc)(size_t size);
} next;

#define FIND_NEXT(function) (next.function = dlsym(RTLD_NEXT, #function))

static struct log *shared_log;

/* On a page that the kernel wipes in a child, however it was forked. */
static _Atomic uint32_t *process_number;

static struct log *map_log(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	struct log *log = MAP_FAILED;
	struct stat status;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		log = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (log == MAP_FAILED)
		return NULL;
	/* A daemon can outlive the recorder, and the path then mean something else. */
	if (log->magic != LOG_MAGIC) {
		munmap(log, status.st_size);
		return NULL;
	}
	madvise(log, status.st_size, MADV_DONTDUMP);
	return log;
}

static void attach(void)
{
	const char *path = getenv(LOG_VARIABLE);

	process_number = mmap(NULL, sizeof(*process_number), PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (path && process_number != MAP_FAILED &&
	    !madvise(process_number, sizeof(*process_number), MADV_WIPEONFORK))
		shared_log = map_log(path);
}

/*
 * The first call comes before any second thread. An older dlsym() allocates, and
 * then this returns false: it copes with being refused.
 */
static bool ready(void)
{
	static bool started, finished;
	int saved_errno;

	if (started)
		return finished;
	saved_errno = errno;
	started = true;
	FIND_NEXT(malloc);
	FIND_NEXT(calloc);
	FIND_NEXT(realloc);
	FIND_NEXT(free);
	FIND_NEXT(posix_memalign);
	FIND_NEXT(aligned_alloc);
	FIND_NEXT(memalign);
	FIND_NEXT(valloc);
	FIND_NEXT(pvalloc);
	attach();
	finished = true;
	errno = saved_errno;
	return true;
}

static uint64_t append(uint32_t process, enum log_kind kind, uintptr_t address, size_t size,
		       uint64_t detail)
{
	uint64_t index = shared_log->length++;

	if (index < shared_log->capacity) {
		struct log_entry *entry = &shared_log->entries[index];

		entry->address = address;
		entry->size = size;
		entry->detail = detail;
		entry->process = process;
		atomic_store_explicit(&entry->kind, kind, memory_order_release);
	}
	return index;
}

static uint32_t this_process(void)
{
	uint32_t number = *process_number, none = 0;

	if (number)
		return number;
	number = ++shared_log->processes;
	append(number, LOG_PROCESS, getpid(), 0, 0);
	return atomic_compare_exchange_strong(process_number, &none, number) ? number : none;
}

static uint64_t note(enum log_kind kind, const void *block, size_t size, uint64_t detail)
{
	if (!shared_log || !block)
		return 0;
	return append(this_process(), kind, (uintptr_t)block, size, detail);
}

static void *allocated(void *block, size_t size, size_t align)
{
	note(LOG_ALLOC, block, size, align);
	return block;
}

/* So that a program which never allocates can be told from one that cannot be recorded. */
static void __attribute__((constructor)) announce(void)
{
	if (ready() && shared_log)
		this_process();
}

void *malloc(size_t size)
{
	return ready() ? allocated(next.malloc(size), size, 0) : NULL;
}

void *calloc(size_t count, size_t size)
{
	return ready() ? allocated(next.calloc(count, size), count * size, 0) : NULL;
}

void *realloc(void *block, size_t size)
{
	uint64_t begin;
	void *moved;

	if (!ready())
		return NULL;
	if (!block)
		return allocated(next.realloc(NULL, size), size, 0);
	if (!size) {
		note(LOG_FREE, block, 0, 0);
		return next.realloc(block, 0);
	}
	begin = note(LOG_REALLOC_BEGIN, block, 0, 0);
	moved = next.realloc(block, size);
	note(moved ? LOG_REALLOC_END : LOG_REALLOC_FAILED, moved ?: block, size, begin);
	return moved;
}

void free(void *block)
{
	if (!ready())
		return;
	note(LOG_FREE, block, 0, 0);
	next.free(block);
}

int posix_memalign(void **block, size_t align, size_t size)
{
	int err = ready() ? next.posix_memalign(block, align, size) : ENOMEM;

	if (!err)
		allocated(*block, size, align);
	return err;
}

void *aligned_alloc(size_t align, size_t size)
{
	return ready() ? allocated(next.aligned_alloc(align, size), size, align) : NULL;
}

void *memalign(size_t align, size_t size)
{
	return ready() ? allocated(next.memalign(align, size), size, align) : NULL;
}

void *valloc(size_t size)
{
	return ready() ? allocated(next.valloc(size), size, getpagesize()) : NULL;
}

void *pvalloc(size_t size)
{
	size_t page = getpagesize();

	return ready() ? allocated(next.pvalloc(size), (size + page - 1) & -page, page) : NULL;
}
