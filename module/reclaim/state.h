/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a managed heap keeps, and what the files of this folder share.
 *
 * A block is known by the index of its handle's entry, in arrays beside the handle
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
 *  - A block's count of links is the number of pointer slots that point to it.
 *  - A freed block's index is a tombstone until that count is 0, so a dangling
 *    pointer never comes to mean another block.
 *  - A block is rooted if it has a root, a hold or a pin.
 */
#ifndef _KHEAP_RECLAIM_STATE_H
#define _KHEAP_RECLAIM_STATE_H

#include <linux/bitmap.h>
#include <linux/sched.h>

#include "hold.h"
#include "options.h"
#include "reclaim.h"

#define NULL_LINK	U32_MAX
#define NEAR_LINKS	3
#define KHEAP_LENGTH_BITS 30

/*
 * A block's pointer slots. They are kept apart from its counts, since marking reads nothing else.
 * A few fit here, and more have an array of their own.
 */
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
	/* It belongs to the module: see hold.h. */
	u32 owned : 1;
	/* It was allocated with KHEAP_BLOCK_PADDED. */
	u32 padded : 1;
	/* Its length, or 0 if that does not fit here. */
	u32 granules : KHEAP_LENGTH_BITS;
};

/* Arrays of @capacity, all in one allocation, which starts at @links. */
struct kheap_objects {
	u32 capacity;
	union kheap_links *links;
	struct kheap_counts *counts;
	unsigned long *live;
	unsigned long *rooted;
	unsigned long *marked;
	/* Blocks that are no longer live, but that the policy still has: see sweep.c. */
	unsigned long *unswept;
	/* Scratch, for one operation at a time: an index by offset, and a list of blocks. */
	u32 *by_place;
	u32 *work;
};

struct kheap_waiter {
	/* Empty once the wait is over, and @error says how it ended. */
	struct list_head in_queue;
	int error;
	union {
		struct kheap_request request;
		struct kheap_constrained asked;
	};
	struct kheap_block block;
	struct kheap_placement placement;
	wait_queue_head_t *wake;
	/* The file that holds its ticket, or NULL for a caller that sleeps. */
	struct kheap_client *client;
	struct list_head in_client;
	u64 ticket;
	/* The process that asked, for as long as the request is in the queue. */
	struct pid *process;
	ktime_t since;
};

struct kheap_reclaim {
	/* The state of the layer above, if it has any: see hold.h. */
	struct kheap_holder *holder;
	struct kheap_objects objects;
	struct kheap_scanner *scanner;
	struct list_head queue;
	/* Only so many words of the bitmap of unswept blocks can have a bit set. */
	u32 unswept_words;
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

/* NULL unless the heap is managed. */
static inline struct kheap_reclaim *reclaim_of(const struct kheap *heap)
{
	return heap->manager_data;
}

static inline struct kheap_objects *objects_of(const struct kheap *heap)
{
	return &reclaim_of(heap)->objects;
}

static __always_inline u32 *targets_of(union kheap_links *links)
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
int kheap_reclaim_attach(struct kheap *heap);
int kheap_objects_make_room(struct kheap *heap);
int kheap_reclaim_find(struct kheap *heap, u64 handle, u32 *index);
int kheap_links_init(struct kheap *heap, union kheap_links *links, u32 count);
void kheap_links_destroy(struct kheap *heap, union kheap_links *links);

/* check.c */
int kheap_reclaim_check(struct kheap *heap, struct kheap_why *why);

/* block.c: the manager's operations */
int kheap_reclaim_alloc(struct kheap *heap, struct kheap_block *block,
			const struct kheap_placement *placement, struct kheap_client *client);
int kheap_reclaim_reserve(struct kheap *heap, struct kheap_block *block);
int kheap_reclaim_realloc(struct kheap *heap, struct kheap_block *block);
int kheap_reclaim_locate(struct kheap *heap, struct kheap_block *block);
int kheap_reclaim_free(struct kheap *heap, struct kheap_block *block);
int kheap_reclaim_may_free(struct kheap *heap, u64 handle);

/* block.c: parse a request once, and then place it as often as need be. No failure is counted. */
int kheap_reclaim_parse(struct kheap *heap, const struct kheap_block *block,
			struct kheap_request *request);
int kheap_reclaim_place(struct kheap *heap, struct kheap_request *request,
			struct kheap_block *block);

/* on_failure.c */
typedef int (*kheap_attempt_t)(struct kheap *heap, struct kheap_request *request,
			       struct kheap_block *block);

int kheap_try_on_failure(struct kheap *heap, struct kheap_request *request,
			 struct kheap_block *block, kheap_attempt_t attempt);
bool kheap_never_fits(const struct kheap *heap, const struct kheap_request *request);

/* refcount.c and reference.c. These leave it to the caller to serve the queue. */
int kheap_free_at_index(struct kheap *heap, u32 index);
void kheap_drop_link_to(struct kheap *heap, u32 target);
void kheap_update_rooted(struct kheap *heap, u32 index);
void kheap_drop_pins(struct kheap *heap, u32 index, unsigned int pins);

/* queue.c and ticket.c */
void kheap_queue_destroy(struct kheap *heap);
void kheap_tickets_release(struct kheap *heap, struct kheap_client *client);

/* compact.c */
int kheap_compact_for(struct kheap *heap, struct kheap_request *request, struct kheap_block *block,
		      kheap_attempt_t attempt);

/* collect.c */
int kheap_mark_and_sweep(struct kheap *heap, struct kheap_collection *result,
			 struct kheap_why *why);
void kheap_count_garbage(struct kheap *heap);

/* sweep.c */
void kheap_sweep(struct kheap *heap, struct kheap_collection *result);
bool kheap_sweep_some(struct kheap *heap);
void kheap_sweep_all(struct kheap *heap);

/* poison.c: with poison=off, all but the first do nothing */
void kheap_fill(struct kheap *heap, u64 offset, u64 size, u8 byte);
void kheap_poison(struct kheap *heap, u64 offset, u64 size);
void kheap_poison_verify(struct kheap *heap, u64 offset, u64 size);
void kheap_poison_free_space(struct kheap *heap, void (*action)(struct kheap *, u64, u64));

#endif /* _KHEAP_RECLAIM_STATE_H */
