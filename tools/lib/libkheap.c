// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "call.h"
#include "libkheap.h"

/* Text that is too long is refused, since a shortened name is another heap's. */
static bool copy_text(char *field, size_t size, const char *text)
{
	return memccpy(field, text ? text : "", '\0', size);
}

static void copy_why(char *why, const char *text)
{
	if (why)
		snprintf(why, KHEAP_WHY_MAX, "%s", text);
}

static int call_with_name(int fd, unsigned long request, const char *name)
{
	struct kheap_name argument = {};

	if (!copy_text(argument.name, sizeof(argument.name), name))
		return -ENAMETOOLONG;
	return call(fd, request, &argument);
}

static int transfer(int fd, unsigned long request, uint64_t handle, uint64_t offset,
		    const void *buffer, size_t length)
{
	struct kheap_io io = {
		.handle = handle,
		.offset = offset,
		.length = length,
		.buffer = (uintptr_t)buffer,
	};

	return call(fd, request, &io);
}

int kheap_connect(void)
{
	int fd = open(KHEAP_DEVICE, O_RDWR | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int kheap_region(int fd, struct kheap_region_info *region)
{
	return call(fd, KHEAP_IOC_REGION, region);
}

int kheap_policy(int fd, unsigned int index, struct kheap_policy_info *policy)
{
	*policy = (struct kheap_policy_info){ .index = index };
	return call(fd, KHEAP_IOC_POLICY, policy);
}

int kheap_list(int fd, unsigned int id, struct kheap_info *info)
{
	*info = (struct kheap_info){ .id = id };
	return call(fd, KHEAP_IOC_LIST, info);
}

int kheap_create(int fd, const char *name, const char *description, unsigned int flags, char *why)
{
	struct kheap_create create = { .flags = flags };
	int err;

	if (!copy_text(create.name, sizeof(create.name), name)) {
		copy_why(why, "the name is too long");
		return -ENAMETOOLONG;
	}
	if (!copy_text(create.description, sizeof(create.description), description)) {
		copy_why(why, "the description is too long");
		return -EINVAL;
	}
	err = call(fd, KHEAP_IOC_CREATE, &create);
	copy_why(why, err && !create.why[0] ? strerror(-err) : create.why);
	return err;
}

int kheap_open(int fd, const char *name)
{
	return call_with_name(fd, KHEAP_IOC_OPEN, name);
}

int kheap_destroy(int fd, const char *name)
{
	return call_with_name(fd, KHEAP_IOC_DESTROY, name);
}

int kheap_alloc(int fd, struct kheap_block *block)
{
	return call(fd, KHEAP_IOC_ALLOC, block);
}

int kheap_place(int fd, struct kheap_block *block, const struct kheap_placement *placement)
{
	struct kheap_placed_block request = { *block, *placement };
	int err = call(fd, KHEAP_IOC_PLACE, &request);

	*block = request.block;
	return err;
}

int kheap_reserve(int fd, struct kheap_block *block)
{
	return call(fd, KHEAP_IOC_RESERVE, block);
}

int kheap_realloc(int fd, struct kheap_block *block)
{
	return call(fd, KHEAP_IOC_REALLOC, block);
}

int kheap_locate(int fd, uint64_t handle, struct kheap_block *block)
{
	*block = (struct kheap_block){ .handle = handle };
	return call(fd, KHEAP_IOC_LOCATE, block);
}

int kheap_free(int fd, uint64_t handle)
{
	return call(fd, KHEAP_IOC_FREE, &handle);
}

int kheap_batch(int fd, struct kheap_op *ops, unsigned int count, unsigned int *done)
{
	struct kheap_batch batch = { .ops = (uintptr_t)ops, .count = count };
	int err = call(fd, KHEAP_IOC_BATCH, &batch);

	if (done)
		*done = batch.done;
	return err;
}

int kheap_place_batch(int fd, struct kheap_op *ops, const struct kheap_placement *placements,
		      unsigned int count, unsigned int *done)
{
	struct kheap_placed_batch request = {
		.batch = { .ops = (uintptr_t)ops, .count = count },
		.placements = (uintptr_t)placements,
	};
	int err = call(fd, KHEAP_IOC_PLACE_BATCH, &request);

	if (done)
		*done = request.batch.done;
	return err;
}

int kheap_read(int fd, uint64_t handle, uint64_t offset, void *buffer, size_t length)
{
	return transfer(fd, KHEAP_IOC_READ, handle, offset, buffer, length);
}

int kheap_write(int fd, uint64_t handle, uint64_t offset, const void *buffer, size_t length)
{
	return transfer(fd, KHEAP_IOC_WRITE, handle, offset, buffer, length);
}

int kheap_info(int fd, struct kheap_info *info)
{
	return call(fd, KHEAP_IOC_INFO, info);
}

int kheap_stats(int fd, struct kheap_stats *stats)
{
	return call(fd, KHEAP_IOC_STATS, stats);
}

int kheap_walk(int fd, uint64_t *from, struct kheap_extent *extents, unsigned int count)
{
	struct kheap_walk walk = { .extents = (uintptr_t)extents, .from = *from, .count = count };
	int err = call(fd, KHEAP_IOC_WALK, &walk);

	if (err)
		return err;
	*from = walk.from;
	return walk.count;
}

int kheap_check(int fd, char *why)
{
	struct kheap_check check = {};
	int err = call(fd, KHEAP_IOC_CHECK, &check);

	copy_why(why, check.why);
	return err;
}

int kheap_explain(int fd, struct kheap_event *events, unsigned int *lost)
{
	struct kheap_explain explain = { .events = (uintptr_t)events };
	int err = call(fd, KHEAP_IOC_EXPLAIN, &explain);

	if (err)
		return err;
	if (lost)
		*lost = explain.lost;
	return explain.count;
}

int kheap_map(int fd, void **base, size_t *size)
{
	struct kheap_info info;
	int err = kheap_info(fd, &info);
	void *address;

	if (err)
		return err;
	if (info.size != (size_t)info.size)
		return -EOVERFLOW;
	address = mmap((void *)(uintptr_t)info.address, info.size, PROT_READ | PROT_WRITE,
		       MAP_SHARED, fd, 0);
	if (address == MAP_FAILED)
		return -errno;
	*base = address;
	*size = info.size;
	return 0;
}

int kheap_physical(int fd, uint64_t handle, uint64_t *address)
{
	struct kheap_physical physical = { .handle = handle };
	int err = call(fd, KHEAP_IOC_PHYSICAL, &physical);

	if (!err)
		*address = physical.address;
	return err;
}

int kheap_export_why(int fd, uint64_t handle, int flags, char *why)
{
	struct kheap_export request = { .handle = handle, .flags = flags };
	int result = call(fd, KHEAP_IOC_EXPORT, &request);

	copy_why(why, result < 0 && !request.why[0] ? strerror(-result) : request.why);
	return result;
}

int kheap_export(int fd, uint64_t handle, int flags)
{
	return kheap_export_why(fd, handle, flags, NULL);
}

const char *kheap_cause_name(unsigned int cause)
{
	static const char * const names[] = KHEAP_CAUSE_NAMES;

	return cause < KHEAP_CAUSES ? names[cause] : "unknown";
}
