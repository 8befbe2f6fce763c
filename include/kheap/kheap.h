/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KHEAP_KHEAP_H
#define _KHEAP_KHEAP_H

#include <linux/bits.h>
#include <linux/rbtree_types.h>
#include <linux/types.h>
#include <uapi/kheap.h>

/**
 * DOC: The driver API
 *
 * A driver makes a heap from kheap's region or over a range of its own, and then
 * allocates and frees plain addresses. Only kheap_realloc() moves a block. Address 0
 * is as good as any other, so calls return an errno, and the address through a pointer.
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

struct device;
struct kheap;
struct seq_file;

/* Use a mutex, so that the heap may do long work. Every call may then sleep. */
#define KHEAP_SLEEPING BIT(0)
/* A sleeping heap whose blocks are known by handle: see <kheap/object.h>. */
#define KHEAP_HANDLES BIT(1)
/* Each block may have an owner: see &struct kheap_allocation. Every call takes the heap's lock. */
#define KHEAP_OWNERS BIT(2)
/* The range is only a span of addresses, which kheap_add_range() fills. Implies KHEAP_OWNERS. */
#define KHEAP_SPARSE BIT(3)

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
 * struct kheap_segment - contiguous bytes of a heap
 * @address: the first
 * @size: how many
 */
struct kheap_segment {
	u64 address;
	u64 size;
};

/**
 * struct kheap_allocation - a block, as asked for and as placed
 * @size: in bytes
 * @align: a power of two, or 0 for none
 * @where: its window, boundary and direction. Here the window is in addresses.
 * @owner: any pointer, which kheap_find() gives back; or NULL. It needs %KHEAP_OWNERS.
 * @address: out: where the block starts
 * @granted: out: the bytes that it takes from the heap
 * @cause: out: why it was refused, such as which constraint was in the way
 *
 * Zero asks for nothing, so a caller sets only what it needs.
 */
struct kheap_allocation {
	u64 size;
	u64 align;
	struct kheap_placement where;
	void *owner;
	u64 address;
	u64 granted;
	enum kheap_cause cause;
};

/**
 * struct kheap_scan - a search for the blocks to evict: see kheap_scan_begin()
 * @room: once the search has succeeded, the bytes that must be emptied
 */
struct kheap_scan {
	struct kheap_segment room;

	/* private: */
	struct kheap *heap;
	const struct kheap_allocation *allocation;
	struct rb_root stretches;
};

struct kheap *kheap_create(const char *name, const char *description, unsigned int flags);
struct kheap *kheap_create_range(const char *name, const char *description,
				 const struct kheap_range *range, unsigned int flags);
__must_check int kheap_preallocate(struct kheap *heap, u64 blocks);
struct kheap *devm_kheap_create(struct device *dev, const char *name, const char *description,
				const struct kheap_range *range, unsigned int flags);
__must_check int kheap_add_range(struct kheap *heap, const struct kheap_range *range);
u64 kheap_destroy(struct kheap *heap);

__must_check int kheap_alloc(struct kheap *heap, u64 size, gfp_t gfp, u64 *address);
__must_check int kheap_alloc_aligned(struct kheap *heap, u64 size, u64 align, gfp_t gfp,
				     u64 *address);
__must_check int kheap_place(struct kheap *heap, struct kheap_allocation *allocation, gfp_t gfp);
__must_check int kheap_place_list(struct kheap *heap, struct kheap_allocation *allocation,
				  u64 least, struct kheap_segment *blocks, unsigned int count,
				  gfp_t gfp);
__must_check int kheap_reserve(struct kheap *heap, u64 address, u64 size);
__must_check int kheap_realloc(struct kheap *heap, u64 size, u64 align, gfp_t gfp, u64 *address);
int kheap_free(struct kheap *heap, u64 address);

int kheap_find(struct kheap *heap, u64 address, struct kheap_allocation *block);
int kheap_next_block(struct kheap *heap, struct kheap_segment *window,
		     struct kheap_allocation *block);
int kheap_print(struct kheap *heap, struct seq_file *file);

void kheap_scan_begin(struct kheap_scan *scan, struct kheap *heap,
		      const struct kheap_allocation *allocation);
int kheap_scan_add(struct kheap_scan *scan, u64 address);
void kheap_scan_end(struct kheap_scan *scan);

int kheap_segments(struct kheap *heap, u64 address, struct kheap_segment *segments,
		   unsigned int count);
phys_addr_t kheap_phys(const struct kheap *heap, u64 address);
void *kheap_virt(const struct kheap *heap, u64 address);
u64 kheap_free_bytes(const struct kheap *heap);
int kheap_stats(struct kheap *heap, struct kheap_stats *stats);

#endif /* _KHEAP_KHEAP_H */
