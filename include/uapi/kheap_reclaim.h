/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The ioctls for when memory runs out: compaction and pins, deferred requests,
 * pointers and roots, and collection. The rules at the top of kheap.h hold here too.
 */
#ifndef _UAPI_KHEAP_RECLAIM_H
#define _UAPI_KHEAP_RECLAIM_H

#include "kheap.h"

/* The most pointer slots in one block. */
#define KHEAP_POINTERS_MAX	(1U << 20)
/* The most roots, and the most pins, that one block can have. */
#define KHEAP_COUNT_MAX		65535
/* The most tickets that one file can have. */
#define KHEAP_TICKETS_MAX	4096
/* The most ranges of roots in one heap. */
#define KHEAP_RANGES_MAX	256

/* What free space holds under poison=on. */
#define KHEAP_POISON		0x6b

/**
 * struct kheap_compaction - what a compaction did
 * @moved_blocks: how many times a block moved
 * @moved_bytes: the granted bytes of those moves
 * @why: the reason for a refusal, in words
 */
struct kheap_compaction {
	__u64 moved_blocks;
	__u64 moved_bytes;
	char why[KHEAP_WHY_MAX];
};

/**
 * struct kheap_collection - what a collection did
 * @freed_blocks: how many were unreachable
 * @freed_bytes: their granted bytes
 * @why: the reason for a refusal, in words
 */
struct kheap_collection {
	__u64 freed_blocks;
	__u64 freed_bytes;
	char why[KHEAP_WHY_MAX];
};

/**
 * struct kheap_link - a pointer from one block to another
 * @handle: the block that holds it
 * @target: the block that it points to, or 0 for null; out from follow
 * @slot: which of @handle's pointer slots, counting from 0
 * @pad: zero
 */
struct kheap_link {
	__u64 handle;
	__u64 target;
	__u32 slot;
	__u32 pad;
};

/* Do not sleep: fail with EINPROGRESS and a ticket, for poll and KHEAP_IOC_CLAIM. */
#define KHEAP_WAIT_TICKET	(1U << 0)

/**
 * struct kheap_wait - a request that waits its turn if there is no room
 * @block: as for KHEAP_IOC_ALLOC, but not KHEAP_BLOCK_UNROOTED
 * @deadline: when to give up, in nanoseconds on the caller's CLOCK_MONOTONIC;
 *	0 for never, as it must be with a ticket
 * @ticket: out: names the request, and is never 0
 * @flags: KHEAP_WAIT_*
 * @error: out from KHEAP_IOC_CLAIM: 0, or the positive errno that ended the wait
 */
struct kheap_wait {
	struct kheap_block block;
	__u64 deadline;
	__u64 ticket;
	__u32 flags;
	__s32 error;
};

/**
 * struct kheap_placed_wait - a request that has constraints, and waits its turn
 * @wait: as for KHEAP_IOC_WAIT
 * @placement: as for KHEAP_IOC_PLACE
 */
struct kheap_placed_wait {
	struct kheap_wait wait;
	struct kheap_placement placement;
};

/* Scan only what is above the stack pointer, if that is in the range. */
#define KHEAP_ROOTS_STACK	(1U << 0)

/**
 * struct kheap_roots - memory in which a conservative collector looks for pointers
 * @start: its address; a range that starts there already is replaced
 * @size: in bytes; 0 only removes
 * @flags: KHEAP_ROOTS_*
 * @pad: zero
 */
struct kheap_roots {
	__u64 start;
	__u64 size;
	__u32 flags;
	__u32 pad;
};

/* On a file that is bound to a heap. A lone __u64 is a handle or, to cancel, a ticket. */
#define KHEAP_IOC_COMPACT	_IOR(KHEAP_IOC_MAGIC, 0x20, struct kheap_compaction)
#define KHEAP_IOC_PIN		_IOW(KHEAP_IOC_MAGIC, 0x21, __u64)
#define KHEAP_IOC_UNPIN		_IOW(KHEAP_IOC_MAGIC, 0x22, __u64)
#define KHEAP_IOC_WAIT		_IOWR(KHEAP_IOC_MAGIC, 0x23, struct kheap_wait)
#define KHEAP_IOC_CLAIM		_IOR(KHEAP_IOC_MAGIC, 0x24, struct kheap_wait)
#define KHEAP_IOC_CANCEL	_IOW(KHEAP_IOC_MAGIC, 0x25, __u64)
#define KHEAP_IOC_LINK		_IOW(KHEAP_IOC_MAGIC, 0x26, struct kheap_link)
#define KHEAP_IOC_FOLLOW	_IOWR(KHEAP_IOC_MAGIC, 0x27, struct kheap_link)
#define KHEAP_IOC_ROOT		_IOW(KHEAP_IOC_MAGIC, 0x28, __u64)
#define KHEAP_IOC_DROP		_IOW(KHEAP_IOC_MAGIC, 0x29, __u64)
#define KHEAP_IOC_COLLECT	_IOR(KHEAP_IOC_MAGIC, 0x2a, struct kheap_collection)
#define KHEAP_IOC_ROOTS		_IOW(KHEAP_IOC_MAGIC, 0x2b, struct kheap_roots)
#define KHEAP_IOC_PLACE_WAIT	_IOWR(KHEAP_IOC_MAGIC, 0x1f, struct kheap_placed_wait)

#endif /* _UAPI_KHEAP_RECLAIM_H */
