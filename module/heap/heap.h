/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A heap: an arena, a lock, statistics and, for userspace, handles.
 *
 * Lock order:
 *
 *   the table of heaps (table.c)
 *   heap->mutex
 *     mmap_lock, when a userspace heap copies to or from its caller
 *       the region (region.c)
 *     heap->spinlock
 *
 * A sleeping heap is guarded by its mutex. An atomic heap is guarded by its
 * spinlock, and its mutex only lets one caller at a time do work that must drop
 * the spinlock on the way. mmap takes neither.
 *
 * A user can hold the mutex for ever, by stalling a copy. So nothing that another
 * user needs, such as the table or a listing, may wait for it.
 */
#ifndef _KHEAP_HEAP_H
#define _KHEAP_HEAP_H

#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/rbtree_types.h>
#include <linux/spinlock.h>
#include <linux/uidgid.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <kheap/kheap.h>

#include "account.h"
#include "description.h"
#include "tally.h"

struct kheap_handles {
	struct kheap_slot *slots;
	u32 count;
	u32 capacity;
	/* The first free slot, plus one. */
	u32 first_free;
	/* All that kheap_charged_alloc() has out. */
	size_t bytes;
};

/* The one thread that uses a conservative heap's mapping. Under mutator_lock. */
struct kheap_mutator {
	struct pid *thread;
	/* Of the program that the thread ran then. It changes with each execve(). */
	u64 exec_id;
	/* How many mutators the heap has had, this one included. */
	u64 number;
	unsigned long address;
	unsigned int word_size;
};

/* State that a layer above keeps for a heap. Each call is made with the heap entered. */
struct kheap_layer {
	struct list_head in_heap;
	/* The heap is dying, with all its blocks: unlink and free the layer, and nothing else. */
	void (*destroy)(struct kheap *heap);
	/* Optional. */
	int (*check)(struct kheap *heap, struct kheap_why *why);
	void (*stats)(struct kheap *heap, struct kheap_stats *stats);
};

struct kheap {
	/* Read with no lock, and all but never written. */
	struct kheap_arena *arena;
	/* The per-CPU caches while they may be used with no lock; else NULL. */
	struct kheap_cpu __percpu *open_cpus;
	struct kheap_cpu __percpu *cpus;
	/* For userspace the base is 0. The memory is NULL if there is none. */
	struct kheap_range range;
	u32 id;
	bool atomic;
	bool chained;
	/* Its blocks are known by handle, and never by address. */
	bool by_handle;

	spinlock_t spinlock ____cacheline_aligned; /* See the top of this file. */
	unsigned long irq_flags;
	struct kheap_tally tally;
	struct mutex mutex; /* See the top of this file. */
	/* Destroyed: the arena, handles and pages are gone. Set under both locks. */
	bool dead;
	/* Its blocks must come and go through reclaim/. Never cleared. */
	bool managed;
	struct kheap_reclaim *reclaim;
	struct kheap_handles handles;
	struct list_head layers;
	u64 reallocs;
	u64 failures[KHEAP_CAUSES];

	/* Keeps this structure alone. */
	struct kref ref;
	/* How many mappings it has; -1 once it can have none. */
	atomic_t maps;
	/* Woken when it dies. */
	wait_queue_head_t hangup;
	struct delayed_work reaper;
	struct kheap_description description;
	struct kheap_mutator mutator;
	/* Not the heap's spinlock, which interrupts take on other heaps. */
	spinlock_t mutator_lock;
	/* Its owner's, and the part of it that pays for records. NULL if there are no limits. */
	struct kheap_account *account;
	struct kheap_quota *bookkeeping;
	kuid_t owner;
	bool driver;
	bool in_region;
	char name[KHEAP_NAME_MAX];
	struct rb_node by_name;
};

struct kheap_spec {
	/* Empty for a heap that is not listed by name. */
	const char *name;
	const char *description;
	/* A driver's own range. */
	const struct kheap_range *range;
	bool driver;
	/* For a driver; userspace always has handles. */
	bool by_handle;
	bool atomic;
	bool bare;
	bool journal;
};

struct kheap *kheap_heap_create(const struct kheap_spec *spec, struct kheap_why *why);
int kheap_heap_destroy(struct kheap *heap);
int kheap_heap_destroy_killable(struct kheap *heap);
void kheap_heap_destroy_all(void);
void kheap_put(struct kheap *heap);
struct kheap *kheap_open(const char *name);

int kheap_enter(struct kheap *heap);
void kheap_leave(struct kheap *heap);
void kheap_breathe(struct kheap *heap);

/* Take the one lock that guards the heap. For a caller that knows that it is not dead. */
static __always_inline void kheap_lock(struct kheap *heap)
	__acquires(&heap->spinlock)
{
	unsigned long flags;

	if (likely(heap->atomic)) {
		spin_lock_irqsave(&heap->spinlock, flags);
		heap->irq_flags = flags;
	} else {
		mutex_lock(&heap->mutex);
		__acquire(&heap->spinlock);
	}
}

static __always_inline void kheap_unlock(struct kheap *heap)
	__releases(&heap->spinlock)
{
	if (likely(heap->atomic)) {
		spin_unlock_irqrestore(&heap->spinlock, heap->irq_flags);
	} else {
		__release(&heap->spinlock);
		mutex_unlock(&heap->mutex);
	}
}

/*
 * In an atomic heap that is entered, give up the spinlock and take it again. Sparse
 * cannot follow a lock that depends on kheap_enter()'s result, so these hide it.
 */
static inline void kheap_drop_spinlock(struct kheap *heap)
{
	__acquire(&heap->spinlock);
	kheap_unlock(heap);
}

static inline void kheap_take_spinlock(struct kheap *heap)
{
	kheap_lock(heap);
	__release(&heap->spinlock);
}

#endif /* _KHEAP_HEAP_H */
