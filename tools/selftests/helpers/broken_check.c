// SPDX-License-Identifier: GPL-2.0
/* Preloaded into the tool, it makes a heap with three live blocks seem to have a faulty policy. */
#include <errno.h>
#include <kheap.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

static void refuse_last(const struct kheap_batch *batch)
{
	struct kheap_op *last = (struct kheap_op *)(uintptr_t)batch->ops + batch->count - 1;

	last->error = EUCLEAN;
	last->block.cause = KHEAP_CAUSE_INVALID;
}

int ioctl(int fd, unsigned long request, void *argument)
{
	int result = syscall(SYS_ioctl, fd, request, argument);
	struct kheap_check *check = argument;
	struct kheap_walk *walk = argument;
	struct kheap_stats stats;

	if (result || syscall(SYS_ioctl, fd, KHEAP_IOC_STATS, &stats) || stats.live_blocks < 3)
		return result;
	if (request == KHEAP_IOC_WALK)
		walk->count = 0;
	if (request == KHEAP_IOC_BATCH)
		refuse_last(argument);
	if (request != KHEAP_IOC_CHECK)
		return 0;
	*check = (struct kheap_check){ "three is a crowd" };
	errno = EUCLEAN;
	return -1;
}
