/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIBKHEAP_H
#define LIBKHEAP_H

/**
 * DOC: Overview
 *
 * libkheap gives each ioctl of /dev/kheap a function. A heap is a file
 * descriptor: kheap_connect() makes one, kheap_create() or kheap_open() binds
 * it to a heap, once, and close() gives it up.
 *
 * Unless it says otherwise, a function returns 0 or a negative errno, and one
 * that fails has changed nothing. Any call on a heap can give -EBADFD if the
 * descriptor is not bound, and -ENODEV if the heap has been destroyed.
 * Threads may share a descriptor.
 */

#include <stddef.h>
#include <stdint.h>

#include <kheap.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KHEAP_DEVICE "/dev/kheap"

/**
 * kheap_connect() - open the device
 *
 * Return: a descriptor that is bound to no heap yet, or a negative errno.
 */
int kheap_connect(void);

/**
 * kheap_region() - describe the memory that heaps are cut from
 * @fd: any descriptor of the device
 * @region: the answer
 *
 * Return: 0 or a negative errno.
 */
int kheap_region(int fd, struct kheap_region_info *region);

/**
 * kheap_policy() - describe a registered policy
 * @fd: any descriptor of the device
 * @index: which one, counting from 0
 * @policy: the answer
 *
 * Return: 0, or -ENOENT past the last.
 */
int kheap_policy(int fd, unsigned int index, struct kheap_policy_info *policy);

/**
 * kheap_list() - describe the heap with the lowest id that is not below @id
 * @fd: any descriptor of the device
 * @id: 0 at first, then one more than the id of the last answer
 * @info: the answer
 *
 * Return: 0, or -ENOENT past the last.
 */
int kheap_list(int fd, unsigned int id, struct kheap_info *info);

/**
 * kheap_create() - make a heap and bind a descriptor to it
 * @fd: an unbound descriptor
 * @name: a name under which the heap outlives @fd, or NULL for a private heap
 * @description: such as "best-fit,size=1M"
 * @flags: KHEAP_CREATE_*
 * @why: NULL, or KHEAP_WHY_MAX bytes for the reason of a refusal
 *
 * Return: 0, -EINVAL for a bad name or description, -EEXIST if the name is
 * taken, or -ENOSPC if the region has no room.
 */
int kheap_create(int fd, const char *name, const char *description, unsigned int flags, char *why);

/**
 * kheap_open() - bind a descriptor to a named heap
 * @fd: an unbound descriptor
 * @name: the heap's name
 *
 * Return: 0, -ENOENT, or -EPERM if the heap is another user's or a driver's.
 */
int kheap_open(int fd, const char *name);

/**
 * kheap_destroy() - destroy a heap and all its blocks
 * @fd: any descriptor of the device
 * @name: the heap's name, or NULL for the heap of @fd
 *
 * Return: as kheap_open(), or -EBUSY while the heap is mapped or a block is exported.
 */
int kheap_destroy(int fd, const char *name);

/**
 * kheap_set_align() - ask for an alignment that may not fit in 32 bits
 * @block: the request, whose align and flags are set
 * @align: 0, or a power of two; kheap_alloc() refuses anything else
 */
static inline void kheap_set_align(struct kheap_block *block, uint64_t align)
{
	block->flags &= ~KHEAP_BLOCK_ALIGN_ORDER;
	block->align = align < UINT32_MAX ? align : UINT32_MAX;
	if (align > UINT32_MAX && !(align & (align - 1))) {
		block->flags |= KHEAP_BLOCK_ALIGN_ORDER;
		block->align = __builtin_ctzll(align);
	}
}

/**
 * kheap_alloc() - allocate a block
 * @fd: a heap
 * @block: in: size, and optionally align, fit and pointers; out: the rest
 *
 * On a heap whose on-failure has wait, it sleeps as kheap_alloc_wait() does.
 *
 * Return: 0, -EINVAL, -ENOSPC if the heap has no room, -EAGAIN if other requests are
 * waiting for room and this one may not wait, or -ENOMEM if the kernel has no memory
 * for its records. The block's cause says more.
 */
int kheap_alloc(int fd, struct kheap_block *block);

/**
 * kheap_place() - allocate a block that has constraints
 * @fd: a heap
 * @block: as for kheap_alloc()
 * @placement: the constraints, which kheap_realloc() keeps; compaction does not move the block
 *
 * Return: as kheap_alloc(), with -EINVAL also for an empty window, or a boundary that is no
 * power of two or is less than the size; -EOPNOTSUPP if the policy does not take a constraint.
 */
int kheap_place(int fd, struct kheap_block *block, const struct kheap_placement *placement);

/**
 * kheap_reserve() - allocate a given range
 * @fd: a heap
 * @block: in: offset and size; out: the rest
 *
 * Return: as kheap_alloc(), -EBUSY if a part of the range is in use, or -ERANGE
 * if it passes the end of the heap.
 */
int kheap_reserve(int fd, struct kheap_block *block);

/**
 * kheap_realloc() - resize a block, which keeps its handle and bytes but may move
 * @fd: a heap
 * @block: in: handle and size; out: the rest
 *
 * Return: as kheap_alloc() and kheap_free().
 */
int kheap_realloc(int fd, struct kheap_block *block);

/**
 * kheap_locate() - find where a block is now
 * @fd: a heap
 * @handle: the block
 * @block: the answer
 *
 * Return: as kheap_free().
 */
int kheap_locate(int fd, uint64_t handle, struct kheap_block *block);

/**
 * kheap_free() - free a block
 * @fd: a heap
 * @handle: the block
 *
 * Return: 0, -ESTALE if it is already freed, -ENOENT if this heap never gave
 * out the handle, or -EBUSY if it is pinned or exported.
 */
int kheap_free(int fd, uint64_t handle);

/**
 * kheap_batch() - run many operations in one system call
 * @fd: a heap
 * @ops: the operations, each of which gets its own result
 * @count: at most KHEAP_BATCH_MAX
 * @done: NULL, or where to store how many were tried
 *
 * Return: 0, even if some operations were refused, or -E2BIG for too many.
 */
int kheap_batch(int fd, struct kheap_op *ops, unsigned int count, unsigned int *done);

/**
 * kheap_place_batch() - run many operations, whose allocations have constraints
 * @fd: a heap
 * @ops: as for kheap_batch()
 * @placements: one for each operation; only an operation that allocates uses its own
 * @count: the length of both arrays
 * @done: as for kheap_batch()
 *
 * Return: as kheap_batch().
 */
int kheap_place_batch(int fd, struct kheap_op *ops, const struct kheap_placement *placements,
		      unsigned int count, unsigned int *done);

/**
 * kheap_read() - copy bytes out of a block
 * @fd: a heap
 * @handle: the block
 * @offset: from the block's start
 * @buffer: where they go
 * @length: how many
 *
 * Return: as kheap_free(), -ERANGE past the block's end, or -ENXIO on a bare heap.
 */
int kheap_read(int fd, uint64_t handle, uint64_t offset, void *buffer, size_t length);

/**
 * kheap_write() - copy bytes into a block
 * @fd: a heap
 * @handle: the block
 * @offset: from the block's start
 * @buffer: the bytes
 * @length: how many
 *
 * Return: as kheap_read().
 */
int kheap_write(int fd, uint64_t handle, uint64_t offset, const void *buffer, size_t length);

/**
 * kheap_info() - describe a heap
 * @fd: a heap
 * @info: the answer
 *
 * Return: 0 or a negative errno.
 */
int kheap_info(int fd, struct kheap_info *info);

/**
 * kheap_stats() - read a heap's statistics
 * @fd: a heap
 * @stats: the answer
 *
 * Return: 0 or a negative errno.
 */
int kheap_stats(int fd, struct kheap_stats *stats);

/**
 * kheap_walk() - list a heap's blocks and holes in address order
 * @fd: a heap
 * @from: 0 at first; each call moves it past what it stored
 * @extents: where to store them
 * @count: the length of @extents
 *
 * Return: how many were stored, 0 at the end, or a negative errno.
 */
int kheap_walk(int fd, uint64_t *from, struct kheap_extent *extents, unsigned int count);

/**
 * kheap_check() - test a heap's invariants
 * @fd: a heap
 * @why: NULL, or KHEAP_WHY_MAX bytes for the one that is broken
 *
 * Return: 0, or -EUCLEAN if one is broken.
 */
int kheap_check(int fd, char *why);

/**
 * kheap_explain() - take the policy's steps since the last call
 * @fd: a heap made with KHEAP_CREATE_EXPLAIN
 * @events: room for KHEAP_JOURNAL_MAX events
 * @lost: NULL, or where to store how many found no room
 *
 * Return: how many were stored, or a negative errno.
 */
int kheap_explain(int fd, struct kheap_event *events, unsigned int *lost);

/**
 * kheap_map() - map all of a heap, shared and writable
 * @fd: a heap
 * @base: where to store its address; a block is at that plus its offset
 * @size: where to store its length, for munmap()
 *
 * Return: 0; -ENXIO on a bare heap; -EBUSY on a conservative one, if another thread is its
 * mutator or its recorded address is taken.
 */
int kheap_map(int fd, void **base, size_t *size);

/**
 * kheap_physical() - find a block's physical address
 * @fd: a heap
 * @handle: the block
 * @address: the answer, which holds until the block is moved or freed
 *
 * Return: as kheap_locate(); -EPERM without CAP_SYS_RAWIO; -ENXIO on a bare heap; or
 * -EOPNOTSUPP if the block is a chain of pieces that do not touch.
 */
int kheap_physical(int fd, uint64_t handle, uint64_t *address);

/**
 * kheap_export() - make a dma-buf of a block
 * @fd: a heap
 * @handle: a block that starts on a page, and shares its last page with no other
 * @flags: as for open(): an access mode, and O_CLOEXEC
 *
 * Until the dma-buf's last reference goes, the block cannot be freed, resized, moved or
 * collected, and its heap cannot be destroyed.
 *
 * Return: the dma-buf's descriptor; -EINVAL for bad flags or a block that shares a page;
 * -EFBIG for one of 4G or more; -ENOTTY if the module was built without export; or as for
 * kheap_physical(), though no capability is needed.
 */
int kheap_export(int fd, uint64_t handle, int flags);

/**
 * kheap_export_why() - as kheap_export(), and give the reason for a refusal
 * @fd: a heap
 * @handle: the block
 * @flags: as for kheap_export()
 * @why: NULL, or KHEAP_WHY_MAX bytes for the reason
 *
 * Return: as kheap_export().
 */
int kheap_export_why(int fd, uint64_t handle, int flags, char *why);

/**
 * kheap_cause_name() - name the cause of a refusal
 * @cause: an &enum kheap_cause
 *
 * Return: a word such as "fragmented".
 */
const char *kheap_cause_name(unsigned int cause);

#ifdef __cplusplus
}
#endif

#endif /* LIBKHEAP_H */
