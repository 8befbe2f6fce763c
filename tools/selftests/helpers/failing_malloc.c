// SPDX-License-Identifier: GPL-2.0
/* Preloaded into the tool, it refuses allocation number $FAIL_FROM and all later ones. */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define NEXT(function) ((typeof(function) *)dlsym(RTLD_NEXT, __func__))

static bool refuses(void)
{
	const char *from = getenv("FAIL_FROM");
	static int count;

	/* The programs that the tool runs inherit this library, and are spared. */
	if (!from || strcmp(program_invocation_short_name, "kheap") || ++count < atoi(from))
		return false;
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return refuses() ? NULL : NEXT(malloc)(size);
}

void *calloc(size_t count, size_t size)
{
	return refuses() ? NULL : NEXT(calloc)(count, size);
}

void *realloc(void *block, size_t size)
{
	return refuses() ? NULL : NEXT(realloc)(block, size);
}

int posix_memalign(void **block, size_t align, size_t size)
{
	return refuses() ? ENOMEM : NEXT(posix_memalign)(block, align, size);
}
