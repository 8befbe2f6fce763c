/* SPDX-License-Identifier: GPL-2.0 */
/* Private to libkheap. */
#ifndef LIBKHEAP_CALL_H
#define LIBKHEAP_CALL_H

#include <errno.h>
#include <sys/ioctl.h>

#include "globals.h"
#include "libkheap_reclaim.h"

/* Returns what the ioctl does, or a negative errno. */
static inline int call(int fd, unsigned long request, void *argument)
{
	/* Setting roots never collects, and is how they are brought up to date. */
	int result = request == KHEAP_IOC_ROOTS ? 0 : kheap_globals_update(fd);

	if (result)
		return result;
	/*
	 * The call may collect. The module sees the stack and the general registers, but on
	 * arm64 a caller can keep a pointer in d8 to d15. This saves those on the stack.
	 */
	__builtin_unwind_init();
	result = ioctl(fd, request, argument);
	return result < 0 ? -errno : result;
}

#endif
