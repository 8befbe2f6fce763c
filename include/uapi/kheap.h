/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The ioctl interface of /dev/kheap.
 *
 * A file is bound to one heap, once, by KHEAP_IOC_CREATE or KHEAP_IOC_OPEN.
 * Every structure has one layout for 32-bit and 64-bit callers. Unknown flags
 * and non-zero padding are refused, and a refused call changes nothing.
 */
#ifndef _UAPI_KHEAP_H
#define _UAPI_KHEAP_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* Lengths of text fields, with the terminating NUL. */
#define KHEAP_NAME_MAX		32
#define KHEAP_DESCRIPTION_MAX	256
#define KHEAP_WHY_MAX		160

/* The most operations in one batch. */
#define KHEAP_BATCH_MAX		65536

/* The most alignment that a block can have, unless its heap is bare. */
#define KHEAP_ALIGN_MAX		(2U << 20)

/* A bare heap places blocks but has no bytes, so it takes none of the region. */
#define KHEAP_CREATE_BARE	(1U << 0)
/* Keep a journal of the policy's steps, for KHEAP_IOC_EXPLAIN. */
#define KHEAP_CREATE_EXPLAIN	(1U << 1)

/**
 * struct kheap_create - make a heap and bind the file to it
 * @name: letters, digits and any of ``-_.:@,``; empty for a heap private to the file
 * @description: POLICY[,KEY=VALUE]...; the default size is an eighth of the region
 * @flags: KHEAP_CREATE_*
 * @pad: zero
 * @why: out: the reason for a refusal, in words
 */
struct kheap_create {
	char name[KHEAP_NAME_MAX];
	char description[KHEAP_DESCRIPTION_MAX];
	__u32 flags;
	__u32 pad;
	char why[KHEAP_WHY_MAX];
};

/**
 * struct kheap_name - the heap to open or destroy
 * @name: its name; to destroy the file's own heap, empty
 */
struct kheap_name {
	char name[KHEAP_NAME_MAX];
};

/**
 * enum kheap_fit - the rule that picks a hole for one request
 * @KHEAP_FIT_DEFAULT: the heap's own policy; the others need index=list
 * @KHEAP_FIT_FIRST: the first hole that fits
 * @KHEAP_FIT_NEXT: the first that fits after the last block placed
 * @KHEAP_FIT_BEST: the smallest that fits
 * @KHEAP_FIT_WORST: the largest
 */
enum kheap_fit {
	KHEAP_FIT_DEFAULT,
	KHEAP_FIT_FIRST,
	KHEAP_FIT_NEXT,
	KHEAP_FIT_BEST,
	KHEAP_FIT_WORST,
};

/**
 * enum kheap_cause - why a request was refused
 * @KHEAP_CAUSE_NONE: it was not
 * @KHEAP_CAUSE_FULL: fewer bytes are free than were asked for
 * @KHEAP_CAUSE_ROUNDING: enough are free for the request, but not once it is rounded
 * @KHEAP_CAUSE_FRAGMENTED: enough are free, but in no one hole
 * @KHEAP_CAUSE_ALIGNMENT: a hole is large enough, but not at an aligned place
 * @KHEAP_CAUSE_PINNED: compaction would have made room, but for blocks that cannot move
 * @KHEAP_CAUSE_TAKEN: a part of the range to reserve is in use
 * @KHEAP_CAUSE_BOOKKEEPING: the kernel has no memory for the heap's records
 * @KHEAP_CAUSE_INVALID: the request makes no sense, or the policy forbids it
 * @KHEAP_CAUSE_BAD_BLOCK: the handle or address names no live block
 * @KHEAP_CAUSE_WINDOW: a hole is large enough, but too little of it lies in the window
 * @KHEAP_CAUSE_BOUNDARY: the block would fit, but only across a boundary
 * @KHEAP_CAUSES: the number of causes
 */
enum kheap_cause {
	KHEAP_CAUSE_NONE,
	KHEAP_CAUSE_FULL,
	KHEAP_CAUSE_ROUNDING,
	KHEAP_CAUSE_FRAGMENTED,
	KHEAP_CAUSE_ALIGNMENT,
	KHEAP_CAUSE_PINNED,
	KHEAP_CAUSE_TAKEN,
	KHEAP_CAUSE_BOOKKEEPING,
	KHEAP_CAUSE_INVALID,
	KHEAP_CAUSE_BAD_BLOCK,
	KHEAP_CAUSE_WINDOW,
	KHEAP_CAUSE_BOUNDARY,
	KHEAP_CAUSES,
};

/* Each cause's name in /proc, in tracepoints and in the tool's JSON. */
#define KHEAP_CAUSE_NAMES {							\
	"none", "full", "rounding", "fragmented", "alignment", "pinned",	\
	"taken", "bookkeeping", "invalid", "bad_block", "window", "boundary",	\
}

/* In a batch: @handle is the index of an earlier operation, whose block is meant. */
#define KHEAP_BLOCK_EARLIER	(1U << 0)
/* For KHEAP_IOC_ALLOC by a conservative heap's mutator: only pointers keep the block. */
#define KHEAP_BLOCK_UNROOTED	(1U << 1)
/* @align is not the alignment but its logarithm, as it must be from 2^32 up. */
#define KHEAP_BLOCK_ALIGN_ORDER	(1U << 2)
/*
 * On a conservative heap: the block's last byte is padding. So the address that follows the
 * block, which is often that of the next one, does not keep it alive.
 */
#define KHEAP_BLOCK_PADDED	(1U << 3)

/**
 * struct kheap_block - a request for a block, and the answer
 * @handle: out from alloc and reserve, and never 0; in for realloc and locate
 * @size: the bytes asked for, which are those that read and write reach; out
 *	from locate
 * @offset: out: where the block starts in the heap; in for reserve
 * @granted: out: the bytes that the block takes from the heap
 * @align: alloc: 0, or a power of two, which the block then keeps; at most
 *	KHEAP_ALIGN_MAX and the heap's size, unless the heap is bare
 * @flags: KHEAP_BLOCK_*
 * @fit: alloc: an &enum kheap_fit
 * @cause: out: an &enum kheap_cause
 * @pointers: alloc: how many pointer slots it has, beside its bytes; out from locate
 * @pad: zero
 */
struct kheap_block {
	__u64 handle;
	__u64 size;
	__u64 offset;
	__u64 granted;
	__u32 align;
	__u16 flags;
	__u8 fit;
	__u8 cause;
	__u32 pointers;
	__u32 pad;
};

/* Cut the block from the high end of its hole, and let ties go to the highest address. */
#define KHEAP_PLACE_TOP		(1U << 0)
/* Grant whole granules and no more, even under a policy that rounds to a power of two. */
#define KHEAP_PLACE_EXACT	(1U << 1)

/**
 * struct kheap_placement - constraints on where a block goes; all zero for none
 * @low: the block starts at this offset or later
 * @high: it ends at this offset or earlier, which must be above @low; or 0 for no limit
 * @boundary: 0, or a power of two, no multiple of which the block crosses
 * @flags: KHEAP_PLACE_*
 * @pad: zero
 */
struct kheap_placement {
	__u64 low;
	__u64 high;
	__u64 boundary;
	__u32 flags;
	__u32 pad;
};

/**
 * struct kheap_placed_block - a request for a block that has constraints
 * @block: as for KHEAP_IOC_ALLOC
 * @placement: the constraints. A realloc keeps them, and compaction leaves the block in place.
 *
 * A policy that does not take a constraint refuses it with EOPNOTSUPP. The cause is then that
 * of the window or the boundary, if one of those is to blame.
 */
struct kheap_placed_block {
	struct kheap_block block;
	struct kheap_placement placement;
};

enum kheap_op_code {
	KHEAP_OP_ALLOC = 1,
	KHEAP_OP_REALLOC,
	KHEAP_OP_FREE,
};

/**
 * struct kheap_op - one operation of a batch
 * @code: KHEAP_OP_*
 * @error: out: 0, or the positive errno that the single call would give
 * @block: as for the single call; free reads only its handle and flags
 *
 * KHEAP_BLOCK_EARLIER is replaced by the handle that it stands for. If that
 * earlier allocation was refused, it acts as NULL does in C: free does
 * nothing, and realloc becomes KHEAP_OP_ALLOC.
 */
struct kheap_op {
	__u32 code;
	__s32 error;
	struct kheap_block block;
};

/**
 * struct kheap_batch - many operations in one system call
 * @ops: the address of an array of &struct kheap_op
 * @count: its length, at most KHEAP_BATCH_MAX
 * @done: out: how many were tried; fewer than @count only if the call fails
 *
 * A refused operation is a result, and the batch goes on.
 */
struct kheap_batch {
	__u64 ops;
	__u32 count;
	__u32 done;
};

/**
 * struct kheap_placed_batch - a batch whose allocations have constraints
 * @batch: as for KHEAP_IOC_BATCH
 * @placements: the address of an array with a &struct kheap_placement for each operation.
 *	Only an operation that allocates uses its own.
 */
struct kheap_placed_batch {
	struct kheap_batch batch;
	__u64 placements;
};

/**
 * struct kheap_io - read or write a part of a block
 * @handle: the block
 * @offset: from the block's start
 * @length: in bytes; @offset + @length may not pass the size asked for
 * @buffer: the address of the caller's bytes
 */
struct kheap_io {
	__u64 handle;
	__u64 offset;
	__u64 length;
	__u64 buffer;
};

/**
 * struct kheap_stats - a heap's statistics, with sizes in bytes
 * @size: of the heap
 * @requested: asked for by the live blocks
 * @granted: taken by the live blocks
 * @free_bytes: @size less @granted
 * @peak: the highest that @requested has been
 * @high_water: the highest end of any block so far
 * @live_blocks: blocks not yet freed
 * @holes: free extents
 * @largest_hole: the size of the largest
 * @internal_ppm: the share of @granted that was not asked for, in millionths
 * @external_ppm: the share of @free_bytes that one request cannot have
 * @allocs: blocks allocated or reserved
 * @reallocs: blocks resized
 * @frees: blocks freed
 * @splits: times that a hole or block was cut in two
 * @merges: times that two holes became one
 * @search_steps: holes examined
 * @bookkeeping: kernel memory that a driver's heap would hold in this state
 * @bookkeeping_peak: the highest that @bookkeeping has been
 * @handle_bytes: kernel memory in the handle table, and in what reclamation adds to it
 * @pinned_blocks: blocks that have a pin
 * @compactions: times that the heap was compacted
 * @moved_blocks: moves that they made
 * @moved_bytes: granted bytes in those moves
 * @waiters: requests that are waiting now
 * @waits: requests that have had to wait
 * @collections: times that the heap was marked and swept
 * @reclaimed_blocks: blocks freed by a collection or by a count of zero
 * @garbage_blocks: live blocks that no root reaches; not kept for a conservative heap
 * @garbage_bytes: their granted bytes
 * @poison_faults: writes to free space that were found
 * @failures: refusals, by &enum kheap_cause
 */
struct kheap_stats {
	__u64 size;
	__u64 requested;
	__u64 granted;
	__u64 free_bytes;
	__u64 peak;
	__u64 high_water;
	__u64 live_blocks;
	__u64 holes;
	__u64 largest_hole;
	__u64 internal_ppm;
	__u64 external_ppm;
	__u64 allocs;
	__u64 reallocs;
	__u64 frees;
	__u64 splits;
	__u64 merges;
	__u64 search_steps;
	__u64 bookkeeping;
	__u64 bookkeeping_peak;
	__u64 handle_bytes;
	__u64 pinned_blocks;
	__u64 compactions;
	__u64 moved_blocks;
	__u64 moved_bytes;
	__u64 waiters;
	__u64 waits;
	__u64 collections;
	__u64 reclaimed_blocks;
	__u64 garbage_blocks;
	__u64 garbage_bytes;
	__u64 poison_faults;
	__u64 failures[16];
};

/**
 * enum kheap_extent_kind - what a stretch of a heap holds
 * @KHEAP_EXTENT_HOLE: nothing
 * @KHEAP_EXTENT_BLOCK: a block, or the first piece of a chained one
 * @KHEAP_EXTENT_PIECE: a later piece of a chained block
 * @KHEAP_EXTENT_SLOT: a free slot that is kept for one size class, or a stack's padding
 * @KHEAP_EXTENT_GAP: in a driver's sparse heap, addresses that it cannot hand out
 */
enum kheap_extent_kind {
	KHEAP_EXTENT_HOLE,
	KHEAP_EXTENT_BLOCK,
	KHEAP_EXTENT_PIECE,
	KHEAP_EXTENT_SLOT,
	KHEAP_EXTENT_GAP,
};

/**
 * struct kheap_extent - a stretch of a heap; together they tile it
 * @offset: where it starts
 * @size: its length
 * @requested: for a block, the bytes asked for
 * @kind: an &enum kheap_extent_kind
 * @pad: zero
 */
struct kheap_extent {
	__u64 offset;
	__u64 size;
	__u64 requested;
	__u32 kind;
	__u32 pad;
};

/**
 * struct kheap_walk - list a heap's extents in address order
 * @extents: the address of an array of &struct kheap_extent
 * @from: list those that start here or later; out: where to go on from
 * @count: the array's length; out: how many were stored, 0 at the end
 * @pad: zero
 */
struct kheap_walk {
	__u64 extents;
	__u64 from;
	__u32 count;
	__u32 pad;
};

/**
 * enum kheap_event_kind - a step that a policy took
 * @KHEAP_EVENT_ROUND: a request for @size bytes became one for @detail
 * @KHEAP_EVENT_CONSIDER: the hole at @offset, of @size bytes, was examined
 * @KHEAP_EVENT_CHOOSE: that hole was chosen
 * @KHEAP_EVENT_SPLIT: the extent at @offset, of @size bytes, was cut after @detail
 * @KHEAP_EVENT_MERGE: it was formed from two, the lower of @detail bytes
 */
enum kheap_event_kind {
	KHEAP_EVENT_ROUND,
	KHEAP_EVENT_CONSIDER,
	KHEAP_EVENT_CHOOSE,
	KHEAP_EVENT_SPLIT,
	KHEAP_EVENT_MERGE,
};

/**
 * struct kheap_event - an entry in a heap's journal
 * @offset: see @kind
 * @size: see @kind
 * @detail: see @kind
 * @kind: an &enum kheap_event_kind
 * @pad: zero
 */
struct kheap_event {
	__u64 offset;
	__u64 size;
	__u64 detail;
	__u32 kind;
	__u32 pad;
};

/* The events that a journal holds. Holes considered may fill only half of it. */
#define KHEAP_JOURNAL_MAX	512

/**
 * struct kheap_explain - read the journal, and empty it
 * @events: the address of an array of KHEAP_JOURNAL_MAX &struct kheap_event
 * @count: out: how many were stored
 * @lost: out: how many found no room in the journal
 */
struct kheap_explain {
	__u64 events;
	__u32 count;
	__u32 lost;
};

/**
 * struct kheap_check - test the heap's invariants
 * @why: out: the one that is broken, if the call fails with EUCLEAN
 */
struct kheap_check {
	char why[KHEAP_WHY_MAX];
};

#define KHEAP_HEAP_BARE		(1U << 0)	/* it has no bytes */
#define KHEAP_HEAP_DRIVER	(1U << 1)	/* userspace cannot open it */
#define KHEAP_HEAP_WAITS	(1U << 2)	/* on-failure has wait */
#define KHEAP_HEAP_CONSERVATIVE	(1U << 3)	/* reclaim=conservative */
#define KHEAP_HEAP_ATOMIC	(1U << 4)	/* a driver's, which interrupts may use */

/**
 * struct kheap_info - what a heap is
 * @id: its number; in for KHEAP_IOC_LIST, which finds the lowest not below it
 * @flags: KHEAP_HEAP_*
 * @uid: its owner
 * @maps: how many mappings it has
 * @size: in bytes
 * @granule: the unit of size and alignment
 * @granted: bytes taken by live blocks
 * @live_blocks: blocks not yet freed
 * @address: from KHEAP_IOC_INFO: where a conservative heap must be mapped, or 0
 * @name: empty for a private heap
 * @policy: the policy's name
 * @description: makes a heap like it
 */
struct kheap_info {
	__u32 id;
	__u32 flags;
	__u32 uid;
	__u32 maps;
	__u64 size;
	__u64 granule;
	__u64 granted;
	__u64 live_blocks;
	__u64 address;
	char name[KHEAP_NAME_MAX];
	char policy[KHEAP_NAME_MAX];
	char description[KHEAP_DESCRIPTION_MAX];
};

/* Frees blocks in any order, so it can replay any trace. */
#define KHEAP_POLICY_GENERAL	(1U << 0)
/* A sequential fit: takes index, order, coalesce, header and min-split. */
#define KHEAP_POLICY_FIT	(1U << 1)
/* A block is a chain of pieces that need not touch. */
#define KHEAP_POLICY_CHAINED	(1U << 2)

/**
 * struct kheap_policy_info - a registered policy
 * @index: in: which one, counting from 0; ENOENT past the last
 * @flags: KHEAP_POLICY_*
 * @name: as in a description
 * @summary: its rule, in a line
 */
struct kheap_policy_info {
	__u32 index;
	__u32 flags;
	char name[KHEAP_NAME_MAX];
	char summary[KHEAP_WHY_MAX];
};

/**
 * struct kheap_region_info - the memory that heaps are cut from, in bytes
 * @size: all of it
 * @free_bytes: what no heap has
 * @largest_hole: the largest heap that can be made now
 */
struct kheap_region_info {
	__u64 size;
	__u64 free_bytes;
	__u64 largest_hole;
};

/**
 * struct kheap_physical - where a block is in physical memory; needs CAP_SYS_RAWIO
 * @handle: the block
 * @address: out: of its first byte, until it is moved or freed
 */
struct kheap_physical {
	__u64 handle;
	__u64 address;
};

/**
 * struct kheap_export - make a dma-buf of a block; the ioctl returns its descriptor
 * @handle: the block, which may share no page with another
 * @flags: as for open(): an access mode, and O_CLOEXEC
 * @pad: zero
 * @why: out, if the call fails: the reason in words, or empty if the errno says it all
 */
struct kheap_export {
	__u64 handle;
	__u32 flags;
	__u32 pad;
	char why[KHEAP_WHY_MAX];
};

#define KHEAP_IOC_MAGIC		0xD7

/* On any file. */
#define KHEAP_IOC_REGION	_IOR(KHEAP_IOC_MAGIC, 0x00, struct kheap_region_info)
#define KHEAP_IOC_POLICY	_IOWR(KHEAP_IOC_MAGIC, 0x01, struct kheap_policy_info)
#define KHEAP_IOC_LIST		_IOWR(KHEAP_IOC_MAGIC, 0x02, struct kheap_info)
#define KHEAP_IOC_CREATE	_IOWR(KHEAP_IOC_MAGIC, 0x03, struct kheap_create)
#define KHEAP_IOC_OPEN		_IOW(KHEAP_IOC_MAGIC, 0x04, struct kheap_name)
#define KHEAP_IOC_DESTROY	_IOW(KHEAP_IOC_MAGIC, 0x05, struct kheap_name)

/* On a file that is bound to a heap. */
#define KHEAP_IOC_ALLOC		_IOWR(KHEAP_IOC_MAGIC, 0x10, struct kheap_block)
#define KHEAP_IOC_RESERVE	_IOWR(KHEAP_IOC_MAGIC, 0x11, struct kheap_block)
#define KHEAP_IOC_REALLOC	_IOWR(KHEAP_IOC_MAGIC, 0x12, struct kheap_block)
#define KHEAP_IOC_LOCATE	_IOWR(KHEAP_IOC_MAGIC, 0x13, struct kheap_block)
#define KHEAP_IOC_FREE		_IOW(KHEAP_IOC_MAGIC, 0x14, __u64)
#define KHEAP_IOC_BATCH		_IOWR(KHEAP_IOC_MAGIC, 0x15, struct kheap_batch)
#define KHEAP_IOC_READ		_IOW(KHEAP_IOC_MAGIC, 0x16, struct kheap_io)
#define KHEAP_IOC_WRITE		_IOW(KHEAP_IOC_MAGIC, 0x17, struct kheap_io)
#define KHEAP_IOC_INFO		_IOR(KHEAP_IOC_MAGIC, 0x18, struct kheap_info)
#define KHEAP_IOC_STATS		_IOR(KHEAP_IOC_MAGIC, 0x19, struct kheap_stats)
#define KHEAP_IOC_WALK		_IOWR(KHEAP_IOC_MAGIC, 0x1a, struct kheap_walk)
#define KHEAP_IOC_CHECK		_IOR(KHEAP_IOC_MAGIC, 0x1b, struct kheap_check)
#define KHEAP_IOC_EXPLAIN	_IOWR(KHEAP_IOC_MAGIC, 0x1c, struct kheap_explain)
#define KHEAP_IOC_PLACE		_IOWR(KHEAP_IOC_MAGIC, 0x1d, struct kheap_placed_block)
#define KHEAP_IOC_PLACE_BATCH	_IOWR(KHEAP_IOC_MAGIC, 0x1e, struct kheap_placed_batch)
#define KHEAP_IOC_PHYSICAL	_IOWR(KHEAP_IOC_MAGIC, 0x30, struct kheap_physical)
#define KHEAP_IOC_EXPORT	_IOWR(KHEAP_IOC_MAGIC, 0x31, struct kheap_export)

#endif /* _UAPI_KHEAP_H */
