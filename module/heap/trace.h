/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints. A heap is named by its number in /proc/kheap/heaps, and a block by its offset. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kheap

#if !defined(_KHEAP_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _KHEAP_TRACE_H

#include <linux/tracepoint.h>
#include <kheap/policy.h>
#include <uapi/kheap.h>

extern const char *const kheap_cause_names[KHEAP_CAUSES];

TRACE_EVENT(kheap_create,
	    TP_PROTO(u32 heap, const char *name, u64 granule, bool atomic),
	    TP_ARGS(heap, name, granule, atomic),
	    TP_STRUCT__entry(__field(u32, heap)
			     __array(char, name, KHEAP_NAME_MAX)
			     __field(bool, atomic)
			     __field(u64, granule)),
	    TP_fast_assign(__entry->heap = heap;
			   strscpy_pad(__entry->name, name, sizeof(__entry->name));
			   __entry->atomic = atomic;
			   __entry->granule = granule;),
	    TP_printk("heap=%u name=%s granule=%llu atomic=%d", __entry->heap, __entry->name,
		      __entry->granule, __entry->atomic)
);

/* @placement is in offsets, or NULL. */
TRACE_EVENT(kheap_alloc,
	    TP_PROTO(u32 heap, const struct kheap_request *block, bool reserved,
		     const struct kheap_placement *placement),
	    TP_ARGS(heap, block, reserved, placement),
	    TP_STRUCT__entry(__field(u32, heap)
			     __field(bool, reserved)
			     __field(bool, top)
			     __field(bool, exact)
			     __field(u64, offset)
			     __field(u64, size)
			     __field(u64, granted)
			     __field(u64, align)
			     __field(u64, low)
			     __field(u64, high)
			     __field(u64, boundary)),
	    TP_fast_assign(__entry->heap = heap;
			   __entry->reserved = reserved;
			   __entry->offset = block->offset;
			   __entry->size = block->size;
			   __entry->granted = block->granted;
			   __entry->align = block->align;
			   __entry->low = placement ? placement->low : 0;
			   __entry->high = placement ? placement->high : 0;
			   __entry->boundary = placement ? placement->boundary : 0;
			   __entry->top = placement && placement->flags & KHEAP_PLACE_TOP;
			   __entry->exact = placement && placement->flags & KHEAP_PLACE_EXACT;),
	    TP_printk("heap=%u offset=%llu size=%llu granted=%llu align=%llu reserved=%d low=%llu high=%llu boundary=%llu top=%d exact=%d",
		      __entry->heap, __entry->offset, __entry->size, __entry->granted,
		      __entry->align, __entry->reserved, __entry->low, __entry->high,
		      __entry->boundary, __entry->top, __entry->exact)
);

/* This and kheap_free describe the old block, which may be older than a recording. */
TRACE_EVENT(kheap_realloc,
	    TP_PROTO(u32 heap, const struct kheap_request *old, u64 offset, u64 size, u64 granted,
		     bool may_move),
	    TP_ARGS(heap, old, offset, size, granted, may_move),
	    TP_STRUCT__entry(__field(u32, heap)
			     __field(bool, may_move)
			     __field(u64, old)
			     __field(u64, offset)
			     __field(u64, size)
			     __field(u64, granted)
			     __field(u64, old_size)
			     __field(u64, old_granted)),
	    TP_fast_assign(__entry->heap = heap;
			   __entry->may_move = may_move;
			   __entry->old = old->offset;
			   __entry->offset = offset;
			   __entry->size = size;
			   __entry->granted = granted;
			   __entry->old_size = old->size;
			   __entry->old_granted = old->granted;),
	    TP_printk("heap=%u old=%llu offset=%llu size=%llu granted=%llu old_size=%llu old_granted=%llu may_move=%d",
		      __entry->heap, __entry->old, __entry->offset, __entry->size, __entry->granted,
		      __entry->old_size, __entry->old_granted, __entry->may_move)
);

TRACE_EVENT(kheap_free,
	    TP_PROTO(u32 heap, u64 offset, u64 size, u64 granted),
	    TP_ARGS(heap, offset, size, granted),
	    TP_STRUCT__entry(__field(u32, heap)
			     __field(u64, offset)
			     __field(u64, size)
			     __field(u64, granted)),
	    TP_fast_assign(__entry->heap = heap;
			   __entry->offset = offset;
			   __entry->size = size;
			   __entry->granted = granted;),
	    TP_printk("heap=%u offset=%llu size=%llu granted=%llu", __entry->heap, __entry->offset,
		      __entry->size, __entry->granted)
);

TRACE_EVENT(kheap_fail,
	    TP_PROTO(u32 heap, u64 size, enum kheap_cause cause),
	    TP_ARGS(heap, size, cause),
	    TP_STRUCT__entry(__field(u32, heap)
			     __field(u64, size)
			     __array(char, cause, 16)),
	    TP_fast_assign(__entry->heap = heap;
			   __entry->size = size;
			   strscpy_pad(__entry->cause, kheap_cause_names[cause],
				       sizeof(__entry->cause));),
	    TP_printk("heap=%u size=%llu cause=%s", __entry->heap, __entry->size, __entry->cause)
);

#endif /* _KHEAP_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH heap
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
