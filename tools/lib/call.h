/* SPDX-License-Identifier: GPL-2.0 */
/* Private to libkheap. */
#ifndef LIBKHEAP_CALL_H
#define LIBKHEAP_CALL_H

#include <errno.h>
#include <sys/ioctl.h>

static inline int call(int fd, unsigned long request, void *argument)
{
	return ioctl(fd, request, argument) ? -errno : 0;
}

#endif
