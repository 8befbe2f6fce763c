// SPDX-License-Identifier: GPL-2.0
/* The ioctls of kheap_reclaim.h. */
#include <time.h>

#include "call.h"
#include "libkheap_reclaim.h"

#define NS_PER_MS	1000000
#define NS_PER_SECOND	1000000000ULL

int kheap_compact(int fd, struct kheap_compaction *result)
{
	*result = (struct kheap_compaction){};
	return call(fd, KHEAP_IOC_COMPACT, result);
}

int kheap_pin(int fd, uint64_t handle, struct kheap_block *block)
{
	int err = call(fd, KHEAP_IOC_PIN, &handle);

	return err || !block ? err : kheap_locate(fd, handle, block);
}

int kheap_unpin(int fd, uint64_t handle)
{
	return call(fd, KHEAP_IOC_UNPIN, &handle);
}

static int call_wait(int fd, struct kheap_wait *wait, struct kheap_block *block,
		     const struct kheap_placement *placement)
{
	struct kheap_placed_wait request = { *wait, *placement };
	int err;

	request.wait.block = *block;
	err = call(fd, KHEAP_IOC_PLACE_WAIT, &request);
	*block = request.wait.block;
	*wait = request.wait;
	return err;
}

int kheap_place_wait(int fd, struct kheap_block *block, const struct kheap_placement *placement,
		     int64_t timeout_ms)
{
	struct kheap_wait wait = {};
	struct timespec now;

	if (timeout_ms >= 0 && timeout_ms < INT64_MAX / NS_PER_MS) {
		clock_gettime(CLOCK_MONOTONIC, &now);
		wait.deadline = now.tv_sec * NS_PER_SECOND + now.tv_nsec + timeout_ms * NS_PER_MS;
	}
	return call_wait(fd, &wait, block, placement);
}

int kheap_alloc_wait(int fd, struct kheap_block *block, int64_t timeout_ms)
{
	return kheap_place_wait(fd, block, &(struct kheap_placement){}, timeout_ms);
}

int kheap_place_ticket(int fd, struct kheap_block *block, const struct kheap_placement *placement,
		       uint64_t *ticket)
{
	struct kheap_wait wait = { .flags = KHEAP_WAIT_TICKET };
	int err = call_wait(fd, &wait, block, placement);

	*ticket = wait.ticket;
	return err;
}

int kheap_alloc_ticket(int fd, struct kheap_block *block, uint64_t *ticket)
{
	return kheap_place_ticket(fd, block, &(struct kheap_placement){}, ticket);
}

int kheap_claim(int fd, struct kheap_wait *wait)
{
	return call(fd, KHEAP_IOC_CLAIM, wait);
}

int kheap_cancel(int fd, uint64_t ticket)
{
	return call(fd, KHEAP_IOC_CANCEL, &ticket);
}

int kheap_link(int fd, uint64_t handle, uint32_t slot, uint64_t target)
{
	struct kheap_link link = { .handle = handle, .target = target, .slot = slot };

	return call(fd, KHEAP_IOC_LINK, &link);
}

int kheap_follow(int fd, uint64_t handle, uint32_t slot, uint64_t *target)
{
	struct kheap_link link = { .handle = handle, .slot = slot };
	int err = call(fd, KHEAP_IOC_FOLLOW, &link);

	*target = link.target;
	return err;
}

int kheap_root(int fd, uint64_t handle)
{
	return call(fd, KHEAP_IOC_ROOT, &handle);
}

int kheap_drop(int fd, uint64_t handle)
{
	return call(fd, KHEAP_IOC_DROP, &handle);
}

int kheap_collect(int fd, struct kheap_collection *result)
{
	*result = (struct kheap_collection){};
	return call(fd, KHEAP_IOC_COLLECT, result);
}

int kheap_set_roots(int fd, const void *start, size_t size, unsigned int flags)
{
	struct kheap_roots roots = { .start = (uintptr_t)start, .size = size, .flags = flags };

	return call(fd, KHEAP_IOC_ROOTS, &roots);
}
