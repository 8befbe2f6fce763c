/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KHEAP_KHEAP_H
#define _KHEAP_KHEAP_H

#include <linux/bits.h>
#include <linux/types.h>
#include <uapi/kheap.h>

/**
 * DOC: The driver API
 *
 * A driver makes a heap from kheap's region or over a range of its own, and then
 * allocates and frees plain addresses. Blocks never move. Address 0 is as good as
 * any other, so calls return an errno, and the address through a pointer.
 *
 * A heap is atomic unless it is made with %KHEAP_SLEEPING. Its alloc and free then
 * work wherever a spinlock_t may be taken: in interrupts, but not in an NMI, under a
 * raw spinlock, or in a handler that PREEMPT_RT leaves unthreaded. It refuses what
 * cannot be done in bounded time: ``index=list``, and a realloc that copies.
 * Documentation/drivers.rst lists the few operations that can still keep interrupts
 * off for long.
 *
 * kheap keeps its records outside the range, and never touches the range's bytes
 * except to copy them in kheap_realloc().
 */

struct kheap;

/* Use a mutex, so that the heap may do long work. Every call may then sleep. */
#define KHEAP_SLEEPING BIT(0)
/* A sleeping heap whose blocks are known by handle: see <kheap/object.h>. */
#define KHEAP_HANDLES BIT(1)

/**
 * struct kheap_range - a range of a driver's own
 * @base: its first address, a multiple of the granule
 * @size: its length, a multiple of the granule and at most 2^62
 * @phys: for kheap_phys(): the physical address of @base, or 0 if it has none
 * @memory: for kheap_virt() and kheap_realloc(): where the kernel can reach
 *	@base, or NULL
 */
struct kheap_range {
	u64 base;
	u64 size;
	phys_addr_t phys;
	void *memory;
};

/**
 * struct kheap_segment - contiguous bytes of a block
 * @address: the first
 * @size: how many
 */
struct kheap_segment {
	u64 address;
	u64 size;
};

struct kheap *kheap_create(const char *name, const char *description, unsigned int flags);
struct kheap *kheap_create_range(const char *name, const char *description,
				 const struct kheap_range *range, unsigned int flags);
__must_check int kheap_preallocate(struct kheap *heap, u64 blocks);
u64 kheap_destroy(struct kheap *heap);

__must_check int kheap_alloc(struct kheap *heap, u64 size, gfp_t gfp, u64 *address);
__must_check int kheap_alloc_aligned(struct kheap *heap, u64 size, u64 align, gfp_t gfp,
				     u64 *address);
__must_check int kheap_reserve(struct kheap *heap, u64 address, u64 size);
__must_check int kheap_realloc(struct kheap *heap, u64 size, u64 align, gfp_t gfp, u64 *address);
int kheap_free(struct kheap *heap, u64 address);

int kheap_segments(struct kheap *heap, u64 address, struct kheap_segment *segments,
		   unsigned int count);
phys_addr_t kheap_phys(const struct kheap *heap, u64 address);
void *kheap_virt(const struct kheap *heap, u64 address);
int kheap_stats(struct kheap *heap, struct kheap_stats *stats);

#endif /* _KHEAP_KHEAP_H */
