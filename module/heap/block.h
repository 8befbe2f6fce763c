/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Blocks by offset: the policy's operations, with the checks, statistics and
 * tracepoints that every caller needs. All of them need the heap's lock.
 *
 * A failed attempt counts for nothing, since the caller may yet find room. One
 * that gives up passes the error through kheap_count_failure().
 */
#ifndef _KHEAP_BLOCK_H
#define _KHEAP_BLOCK_H

#include <linux/sizes.h>

#include "policy/core/arena.h"
#include "compat.h"
#include "constraints.h"
#include "heap.h"
#include "trace.h"

/* How much to copy, fill or scan between chances to reschedule. */
#define KHEAP_BYTES_PER_YIELD SZ_1M

/* How a block's bytes get to its new place. */
typedef void (*kheap_copy_t)(struct kheap *heap, const struct kheap_request *from,
			     const struct kheap_request *to);

void kheap_block_copy(struct kheap *heap, const struct kheap_request *from,
		      const struct kheap_request *to);
int kheap_block_set_align(const struct kheap *heap, struct kheap_request *request, u64 align);
int kheap_block_find(struct kheap *heap, struct kheap_request *request);
int kheap_extent_at(struct kheap *heap, u64 offset, struct kheap_extent *extent);
int kheap_block_reserve(struct kheap *heap, struct kheap_request *request);
int kheap_block_realloc(struct kheap *heap, struct kheap_request *request, kheap_copy_t copy);
void kheap_block_pieces(struct kheap *heap, const struct kheap_request *block, kheap_visit_t visit,
			void *context);
u64 kheap_chain_end(struct kheap *heap, const struct kheap_request *block);
__cold int kheap_count_failure(struct kheap *heap, struct kheap_request *request, int err);

/* This goes by the heap's size, which driver_ranges.c sets to 0 if the heap must serve nobody. */
static __always_inline int kheap_check_size(const struct kheap *heap, u64 size)
{
	return kheap_check_size_within(size, heap->range.size);
}

static __always_inline u64 kheap_block_end(struct kheap *heap, const struct kheap_request *block)
{
	return unlikely(heap->chained) ? kheap_chain_end(heap, block) :
					 block->offset + block->granted;
}

static __always_inline void kheap_count_alloc(const struct kheap *heap, struct kheap_tally *tally,
					      const struct kheap_request *block, u64 end)
{
	tally_add(tally, block, end);
	tally->allocs++;
	trace_kheap_alloc(heap->id, block, false, NULL);
}

static __always_inline void kheap_count_free(const struct kheap *heap, struct kheap_tally *tally,
					     const struct kheap_request *block)
{
	tally_subtract(tally, block);
	tally->frees++;
	trace_kheap_free(heap->id, block->offset, block->size, block->granted);
}

static __always_inline int kheap_block_alloc_by(struct kheap *heap, kheap_operation_t operation,
						struct kheap_request *request)
{
	int err = kheap_check_size(heap, request->size);

	err = err ?: kheap_arena_serve(heap->arena, operation, request);
	if (likely(!err))
		kheap_count_alloc(heap, &heap->tally, request, kheap_block_end(heap, request));
	return err;
}

static __always_inline int kheap_block_alloc(struct kheap *heap, struct kheap_request *request)
{
	return kheap_block_alloc_by(heap, heap->arena->policy->alloc, request);
}

/* As kheap_block_alloc(), for a request that has constraints. */
static __always_inline int kheap_block_alloc_constrained(struct kheap *heap,
							 struct kheap_request *request)
{
	int err = kheap_check_size(heap, request->size) ?: kheap_serve_constrained(heap, request);

	if (unlikely(err))
		return err;
	tally_add(&heap->tally, request, kheap_block_end(heap, request));
	heap->tally.allocs++;
	if (trace_kheap_alloc_enabled())
		kheap_trace_constrained(heap, request);
	return 0;
}

static __always_inline int kheap_block_free(struct kheap *heap, struct kheap_request *request)
{
	int err = request->offset < heap->range.size ? heap->free_block(heap->arena, request) :
						       -ENOENT;

	if (likely(!err))
		kheap_count_free(heap, &heap->tally, request);
	return err;
}

#endif /* _KHEAP_BLOCK_H */
