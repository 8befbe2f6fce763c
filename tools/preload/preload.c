// SPDX-License-Identifier: GPL-2.0
/* Stands in front of a program's allocator, and notes each call in the log. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#include "next.h"
#include "writer.h"

struct next_functions next;

#define FIND_NEXT(function) (next.function = dlsym(RTLD_NEXT, #function))

/*
 * Only a sanitizer that has an allocator defines this. It serves strdup(), `new` and
 * more without calling malloc(), so a trace of its process would be a wrong one.
 */
size_t sanitizer_block_size(const void *block) __asm__("__sanitizer_get_allocated_size")
	__attribute__((weak));

/* Without this, AddressSanitizer ends a program in which another library comes first. */
const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}

/*
 * This needs no lock, since the first call comes before any second thread exists. An older
 * dlsym() calls malloc(), which comes back here and gets false. dlsym() copes with that
 * failure.
 */
bool set_up(void)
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
	FIND_NEXT(execve);
	FIND_NEXT(execvpe);
	FIND_NEXT(fexecve);
	FIND_NEXT(execveat);
	FIND_NEXT(posix_spawn);
	FIND_NEXT(posix_spawnp);
	FIND_NEXT(system);
	FIND_NEXT(popen);
	/* A sanitizer calls malloc() while it starts, and cannot yet serve open() or mmap(). */
	if (!sanitizer_block_size)
		writer_attach();
	finished = true;
	errno = saved_errno;
	return true;
}

static uint32_t log_call(enum log_kind kind, const void *block, size_t size, uint32_t detail)
{
	struct log_entry entry = { .address = (uintptr_t)block, .size = size, .detail = detail };

	if (!block || sanitizer_block_size)
		return 0;
	entry.process = writer_process();
	return writer_append(kind, entry);
}

static void *allocated(void *block, size_t size, size_t align)
{
	log_call(LOG_ALLOC, block, size, align ? __builtin_ctzl(align) : 0);
	return block;
}

/* A program that only takes the address of malloc() has a symbol for it too, but undefined. */
static bool has_own_malloc(void)
{
	ElfW(Sym) * symbol;
	Dl_info found, ours;

	return dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &found, (void **)&symbol, RTLD_DL_SYMENT) &&
	       symbol && symbol->st_shndx != SHN_UNDEF && dladdr(&next, &ours) &&
	       found.dli_fbase != ours.dli_fbase;
}

/*
 * Logs the process as it starts, so that a program which never allocates can be told from one
 * that cannot be recorded.
 */
static void __attribute__((constructor)) log_start(void)
{
	struct log_entry entry = { .address = getpid() };
	int saved_errno = errno;

	set_up();
	/* The first call may have come too early for this, before there was an environment. */
	writer_attach();
	entry.process = writer_process();
	if (sanitizer_block_size || has_own_malloc()) {
		entry.detail = sanitizer_block_size ? LOG_SANITIZER : LOG_OWN_MALLOC;
		writer_program(entry, NULL, program_invocation_name);
	}
	errno = saved_errno;
}

void *malloc(size_t size)
{
	return set_up() ? allocated(next.malloc(size), size, 0) : NULL;
}

void *calloc(size_t count, size_t size)
{
	return set_up() ? allocated(next.calloc(count, size), count * size, 0) : NULL;
}

void *realloc(void *block, size_t size)
{
	uint32_t begin;
	void *moved;

	if (!set_up())
		return NULL;
	if (!block)
		return allocated(next.realloc(NULL, size), size, 0);
	if (!size) {
		log_call(LOG_FREE, block, 0, 0);
		return next.realloc(block, 0);
	}
	begin = log_call(LOG_REALLOC_BEGIN, block, 0, 0);
	moved = next.realloc(block, size);
	log_call(moved ? LOG_REALLOC_END : LOG_REALLOC_FAILED, moved ?: block, size, begin);
	return moved;
}

void free(void *block)
{
	if (!set_up())
		return;
	log_call(LOG_FREE, block, 0, 0);
	next.free(block);
}

int posix_memalign(void **block, size_t align, size_t size)
{
	int err = set_up() ? next.posix_memalign(block, align, size) : ENOMEM;

	if (!err)
		allocated(*block, size, align);
	return err;
}

void *aligned_alloc(size_t align, size_t size)
{
	return set_up() ? allocated(next.aligned_alloc(align, size), size, align) : NULL;
}

void *memalign(size_t align, size_t size)
{
	return set_up() ? allocated(next.memalign(align, size), size, align) : NULL;
}

void *valloc(size_t size)
{
	return set_up() ? allocated(next.valloc(size), size, getpagesize()) : NULL;
}

void *pvalloc(size_t size)
{
	size_t page = getpagesize();

	return set_up() ? allocated(next.pvalloc(size), (size + page - 1) & -page, page) : NULL;
}
