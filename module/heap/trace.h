/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints. A heap is named by its number in /proc/kheap/heaps, and a block by its offset. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kheap

#if !defined(_KHEAP_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _KHEAP_TRACE_H

#include <linux/tracepoint.h>
#include <uapi/kheap.h>

extern const char *const kheap_cause_names[KHEAP_CAUSES];

TRACE_EVENT(kheap_alloc,
	    TP_PROTO(u32 heap, u64 offset, u64 size, u64 granted, u64 align),
	    TP_ARGS(heap, offset, size, granted, align),
	    TP_STRUCT__entry(__field(u32, heap)
			     __field(u64, offset)
			     __field(u64, size)
			     __field(u64, granted)
			     __field(u64, align)),
	    TP_fast_assign(__entry->heap = heap;
			   __entry->offset = offset;
			   __entry->size = size;
			   __entry->granted = granted;
			   __entry->align = align;),
	    TP_printk("heap=%u offset=%llu size=%llu granted=%llu align=%llu", __entry->heap,
		      __entry->offset, __entry->size, __entry->granted, __entry->align)
);

TRACE_EVENT(kheap_realloc,
	    TP_PROTO(u32 heap, u64 old, u64 offset, u64 size, u64 granted),
	    TP_ARGS(heap, old, offset, size, granted),
	    TP_STRUCT__entry(__field(u32, heap)
			     __field(u64, old)
			     __field(u64, offset)
			     __field(u64, size)
			     __field(u64, granted)),
	    TP_fast_assign(__entry->heap = heap;
			   __entry->old = old;
			   __entry->offset = offset;
			   __entry->size = size;
			   __entry->granted = granted;),
	    TP_printk("heap=%u old=%llu offset=%llu size=%llu granted=%llu", __entry->heap,
		      __entry->old, __entry->offset, __entry->size, __entry->granted)
);

TRACE_EVENT(kheap_free,
	    TP_PROTO(u32 heap, u64 offset),
	    TP_ARGS(heap, offset),
	    TP_STRUCT__entry(__field(u32, heap)
			     __field(u64, offset)),
	    TP_fast_assign(__entry->heap = heap;
			   __entry->offset = offset;),
	    TP_printk("heap=%u offset=%llu", __entry->heap, __entry->offset)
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
