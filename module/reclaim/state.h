/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a managed heap keeps, and what the files of this folder share.
 *
 * A block is known by the index of its handle's slot, in arrays beside the handle
 * table. They grow with it, before the block exists, so that freeing, counting and
 * collecting never need memory.
 *
 *   index      0      1      2
 *   links    [ 2 ]  [ - ]  [ 0 2 ]     pointers, as indexes
 *   counts     1      0      2         pointers to it; also roots, holds and pins
 *   live       1      1      1
 *   rooted     0      1      0         so 0 and 2 are garbage
 *
 * Invariants:
 *  - A block's count of links is the number of slots that point to it.
 *  - A freed block's index is a tombstone until that count is 0, so a dangling
 *    pointer never comes to mean another block.
 *  - A block is rooted if it has a root, a hold or a pin.
 */
#ifndef _KHEAP_RECLAIM_STATE_H
#define _KHEAP_RECLAIM_STATE_H

#include <linux/bitmap.h>
#include <linux/sched.h>

#include "reclaim.h"

#define NULL_LINK	U32_MAX
#define NEAR_LINKS	3

/* Apart from the counts, since marking reads nothing else. Most need no array of their own. */
union kheap_links {
	struct {
		u32 count;
		u32 near[NEAR_LINKS];
	};
	struct {
		u32 same_count;
		u32 *far;
	};
};

struct kheap_counts {
	u32 links;
	u32 holds;
	u16 roots;
	u16 pins;
	/* The rest is for a conservative heap. The block's length. */
	u32 granules : 30;
	/* It was allocated with KHEAP_BLOCK_PADDED. */
	u32 padded : 1;
	/* It uses every byte that it was granted, so a pointer past its last lies outside it. */
	u32 full : 1;
};

/* Arrays of @capacity, all in one allocation, which starts at @links. */
struct kheap_objects {
	u32 capacity;
	union kheap_links *links;
	struct kheap_counts *counts;
	unsigned long *live;
	unsigned long *rooted;
	unsigned long *marked;
	/* Scratch, for one operation at a time: an index by offset, and a list of blocks. */
	u32 *by_place;
	u32 *work;
};

struct kheap_waiter {
	/* Empty once the wait is over, and @error says how it ended. */
	struct list_head in_queue;
	int error;
	struct kheap_request request;
	struct kheap_block block;
	wait_queue_head_t *wake;
	/* NULL for a caller that sleeps. */
	struct kheap_client *client;
	struct list_head in_client;
	u64 ticket;
	/* While it is in the queue. */
	struct pid *process;
	ktime_t since;
};

struct kheap_reclaim {
	struct kheap_layer layer;
	struct kheap_objects objects;
	struct kheap_scanner *scanner;
	struct list_head queue;
	/* No reference has changed since @garbage_blocks was counted. */
	bool garbage_known;
	/* The last damage to free space that was found. */
	u64 poison_offset;
	u8 poison_byte;

	/* As in struct kheap_stats. */
	u64 pinned_blocks;
	u64 compactions;
	u64 moved_blocks;
	u64 moved_bytes;
	u64 waiters;
	u64 waits;
	u64 collections;
	u64 reclaimed_blocks;
	u64 garbage_blocks;
	u64 garbage_bytes;
	u64 poison_faults;
};

static inline struct kheap_objects *objects_of(const struct kheap *heap)
{
	return &heap->reclaim->objects;
}

static __always_inline u32 *slots_of(union kheap_links *links)
{
	return likely(links->count <= NEAR_LINKS) ? links->near : links->far;
}

static inline bool is_rooted(const struct kheap_counts *counts)
{
	return counts->roots || counts->holds || counts->pins;
}

/* A thread's pid outlives it: pthread_join() returns sooner, and a zombie keeps its pid. */
static inline bool kheap_is_exiting(const struct task_struct *task)
{
	return data_race(task->flags) & PF_EXITING; /* Once set, it stays. */
}

/* In a loop whose steps are too short to pay for cond_resched() each. @step counts them. */
static __always_inline void yield_now_and_then(unsigned long step)
{
	if (unlikely(step % 1024 == 1023))
		cond_resched();
}

/* state.c */
int kheap_manage(struct kheap *heap);
int kheap_objects_prepare(struct kheap *heap);
int kheap_object_find(struct kheap *heap, u64 handle, u32 *index);
int kheap_links_init(struct kheap *heap, union kheap_links *links, u32 count);
void kheap_links_destroy(struct kheap *heap, union kheap_links *links);

/* check.c */
int kheap_reclaim_check(struct kheap *heap, struct kheap_why *why);

/* block.c: parse, then place as often as need be; neither counts a refusal */
int kheap_object_parse(struct kheap *heap, const struct kheap_block *block,
		       struct kheap_request *request);
int kheap_object_place(struct kheap *heap, struct kheap_request *request,
		       struct kheap_block *block);

/* rescue.c */
typedef int (*kheap_attempt_t)(struct kheap *heap, struct kheap_request *request,
			       struct kheap_block *block);

int kheap_persist(struct kheap *heap, struct kheap_request *request, struct kheap_block *block,
		  kheap_attempt_t attempt);
bool kheap_never_fits(const struct kheap *heap, const struct kheap_request *request);

/* refcount.c */
int kheap_object_release(struct kheap *heap, u32 index);
void kheap_object_unlink(struct kheap *heap, u32 target);
void kheap_object_unrooted(struct kheap *heap, u32 index);

/* reference.c: takes @pins off a block, and serves no waiter */
void kheap_object_lose_pins(struct kheap *heap, u32 index, unsigned int pins);

/* queue.c, ticket.c */
void kheap_serve_queue(struct kheap *heap);
void kheap_queue_destroy(struct kheap *heap);
void kheap_tickets_release(struct kheap *heap, struct kheap_client *client);

/* After anything that may have made room, or garbage. */
static inline void kheap_serve_waiters(struct kheap *heap)
{
	if (unlikely(heap->reclaim->waiters))
		kheap_serve_queue(heap);
}

/* compact.c */
int kheap_compact_for(struct kheap *heap, struct kheap_request *request, struct kheap_block *block,
		      kheap_attempt_t attempt);

/* collect.c */
int kheap_mark_and_sweep(struct kheap *heap, struct kheap_why *why);
void kheap_count_garbage(struct kheap *heap);

/* poison.c: with poison=off, all but the first do nothing */
void kheap_fill(struct kheap *heap, u64 offset, u64 size, u8 byte);
void kheap_poison(struct kheap *heap, u64 offset, u64 size);
void kheap_poison_verify(struct kheap *heap, u64 offset, u64 size);
void kheap_poison_free_space(struct kheap *heap, void (*action)(struct kheap *, u64, u64));

#endif /* _KHEAP_RECLAIM_STATE_H */
