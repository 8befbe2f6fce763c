// SPDX-License-Identifier: GPL-2.0
/* Preloaded into kheap, it plays a policy whose check fails while three blocks are live. */
#include <errno.h>
#include <kheap.h>
#include <sys/syscall.h>
#include <unistd.h>

int ioctl(int fd, unsigned long request, void *argument)
{
	struct kheap_check *check = argument;
	struct kheap_stats stats;

	if (request != KHEAP_IOC_CHECK || syscall(SYS_ioctl, fd, KHEAP_IOC_STATS, &stats) ||
	    stats.live_blocks < 3)
		return syscall(SYS_ioctl, fd, request, argument);
	*check = (struct kheap_check){ "three is a crowd" };
	errno = EUCLEAN;
	return -1;
}
