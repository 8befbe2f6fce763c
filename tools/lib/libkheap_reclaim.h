/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIBKHEAP_RECLAIM_H
#define LIBKHEAP_RECLAIM_H

/*
 * Compaction, deferred requests, pointers and collection. The conventions are those of
 * libkheap.h, and a call that takes a handle can fail as kheap_free() does.
 */

#include <kheap_reclaim.h>

#include "libkheap.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * kheap_compact() - move the unpinned blocks together
 * @fd: a heap
 * @result: what moved, or why nothing can
 *
 * Return: 0, -EOPNOTSUPP, or -ENOMEM with the work partly done.
 */
int kheap_compact(int fd, struct kheap_compaction *result);

/**
 * kheap_pin() - keep a block alive and in its place, until it is unpinned or @fd is closed
 * @fd: a heap
 * @handle: the block
 * @block: NULL, or where to store its place, which is good while it is pinned
 *
 * Return: 0, or -EOVERFLOW past KHEAP_COUNT_MAX pins.
 */
int kheap_pin(int fd, uint64_t handle, struct kheap_block *block);

/**
 * kheap_unpin() - undo one kheap_pin()
 * @fd: the descriptor that pinned it
 * @handle: the block
 *
 * Return: 0, or -EINVAL if @fd has no pin on it.
 */
int kheap_unpin(int fd, uint64_t handle);

/**
 * kheap_alloc_wait() - allocate a block, sleeping in turn until there is room
 * @fd: any heap whose policy frees in any order
 * @block: as for kheap_alloc()
 * @timeout_ms: how long to wait; negative for as long as it takes
 *
 * Return: as kheap_alloc(), with -ENOSPC only if it can never fit; -ETIMEDOUT; -EINTR.
 */
int kheap_alloc_wait(int fd, struct kheap_block *block, int64_t timeout_ms);

/**
 * kheap_alloc_ticket() - allocate a block, or join the queue without sleeping
 * @fd: as for kheap_alloc_wait(); poll() finds it readable once a ticket can be claimed
 * @block: as for kheap_alloc()
 * @ticket: where to store the ticket
 *
 * Return: as kheap_alloc_wait(); -EINPROGRESS with a ticket; -ENOBUFS past KHEAP_TICKETS_MAX.
 */
int kheap_alloc_ticket(int fd, struct kheap_block *block, uint64_t *ticket);

/**
 * kheap_place_wait() - kheap_alloc_wait() for a block that has constraints
 * @fd: as for kheap_alloc_wait()
 * @block: as for kheap_alloc()
 * @placement: as for kheap_place()
 * @timeout_ms: as for kheap_alloc_wait()
 *
 * Return: as kheap_alloc_wait() and kheap_place().
 */
int kheap_place_wait(int fd, struct kheap_block *block, const struct kheap_placement *placement,
		     int64_t timeout_ms);

/**
 * kheap_place_ticket() - kheap_alloc_ticket() for a block that has constraints
 * @fd: as for kheap_alloc_ticket()
 * @block: as for kheap_alloc()
 * @placement: as for kheap_place()
 * @ticket: where to store the ticket
 *
 * Return: as kheap_alloc_ticket() and kheap_place().
 */
int kheap_place_ticket(int fd, struct kheap_block *block, const struct kheap_placement *placement,
		       uint64_t *ticket);

/**
 * kheap_claim() - take the outcome of the oldest ticket whose wait is over
 * @fd: a heap
 * @wait: its ticket, and its block or error
 *
 * Return: 0, or -EAGAIN if there is none.
 */
int kheap_claim(int fd, struct kheap_wait *wait);

/**
 * kheap_cancel() - give up a ticket, and its block if that has been granted
 * @fd: a heap
 * @ticket: one that has not been claimed
 *
 * Return: 0 or -ENOENT.
 */
int kheap_cancel(int fd, uint64_t ticket);

/**
 * kheap_link() - store a pointer in one of a block's slots
 * @fd: a heap
 * @handle: the block, allocated with some pointers
 * @slot: counting from 0
 * @target: the block to point to, or 0 for null
 *
 * Return: 0, or -ERANGE if there is no such slot.
 */
int kheap_link(int fd, uint64_t handle, uint32_t slot, uint64_t target);

/**
 * kheap_follow() - read one of a block's pointers
 * @fd: a heap
 * @handle: the block
 * @slot: counting from 0
 * @target: where the handle goes: 0 for null, and a stale one if the pointer dangles
 *
 * Return: as kheap_link().
 */
int kheap_follow(int fd, uint64_t handle, uint32_t slot, uint64_t *target);

/**
 * kheap_root() - give a block another root, beside the one that it is born with
 * @fd: a heap
 * @handle: the block
 *
 * Return: 0, or -EOVERFLOW past KHEAP_COUNT_MAX roots.
 */
int kheap_root(int fd, uint64_t handle);

/**
 * kheap_drop() - take away one of a block's roots
 * @fd: a heap
 * @handle: the block, whose handle stays good for as long as it lives
 *
 * Return: 0, or -EINVAL if it has no root.
 */
int kheap_drop(int fd, uint64_t handle);

/**
 * kheap_collect() - free every block that no root reaches
 * @fd: a heap
 * @result: what was freed, or why nothing can be
 *
 * Return: 0; -EOPNOTSUPP under reclaim=manual; on a conservative heap, -EPERM if another
 * thread is its mutator, and -EFAULT if a range of roots cannot be read.
 */
int kheap_collect(int fd, struct kheap_collection *result);

/**
 * kheap_set_roots() - have a conservative collector look for pointers in some memory
 * @fd: a conservative heap that this thread has mapped
 * @start: the memory; a range that starts there already is replaced
 * @size: in bytes; 0 only removes
 * @flags: KHEAP_ROOTS_*
 *
 * Return: 0, -EOPNOTSUPP, -EPERM, or -ENOBUFS past KHEAP_RANGES_MAX.
 */
int kheap_set_roots(int fd, const void *start, size_t size, unsigned int flags);

/**
 * struct kheap_gc - a conservative heap, ready for ordinary C pointers
 * @fd: the heap
 * @hidden_base: its address, inverted so that it keeps no block alive
 */
struct kheap_gc {
	int fd;
	uintptr_t hidden_base;
};

/**
 * kheap_gc_init() - map a conservative heap, and register this thread's roots
 * @gc: what to set up
 * @fd: a heap with reclaim=conservative, and usually on-failure=collect
 *
 * The roots are this thread's stack and registers, the globals of the program and of every
 * library, and the thread-local variables that the program started with. If a block's only
 * pointer may be elsewhere, such as in memory from malloc(), name that to kheap_set_roots().
 *
 * Each later call on @fd catches up with dlopen() and dlclose(). If that would make more than
 * KHEAP_RANGES_MAX ranges, the call does nothing, and gives -ENOBUFS.
 *
 * Return: as kheap_map() and kheap_set_roots(), or -ENOMEM.
 */
int kheap_gc_init(struct kheap_gc *gc, int fd);

/**
 * kheap_gc_malloc() - allocate zeroed memory that lives as long as it can be reached
 * @gc: the heap, used only by the thread that set it up
 * @size: in bytes
 *
 * Return: memory aligned as malloc() would align it; or NULL, with errno set.
 */
void *kheap_gc_malloc(const struct kheap_gc *gc, size_t size);

#ifdef __cplusplus
}
#endif

#endif /* LIBKHEAP_RECLAIM_H */
