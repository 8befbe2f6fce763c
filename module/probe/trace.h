/* SPDX-License-Identifier: GPL-2.0 */
/* The events of a probed allocator. They give offsets in the driver's unit, and no pointers. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kheap_probe

#if !defined(_KHEAP_PROBE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _KHEAP_PROBE_TRACE_H

#include <linux/tracepoint.h>

#include "probe/probe.h"

/* An instance is seen for the first time, or has grown. */
TRACE_EVENT(kheap_probe_range,
	    TP_PROTO(u32 id, const struct kheap_probed_range *range),
	    TP_ARGS(id, range),
	    TP_STRUCT__entry(__field(u32, id)
			     __field(u64, base)
			     __field(u64, size)
			     __field(u64, granule)),
	    TP_fast_assign(__entry->id = id;
			   __entry->base = range->base;
			   __entry->size = range->size;
			   __entry->granule = range->granule;),
	    TP_printk("id=%u base=%llu size=%llu granule=%llu", __entry->id, __entry->base,
		      __entry->size, __entry->granule)
);

/* Who first allocated from it. The name is looked up now, since its module may soon be gone. */
TRACE_EVENT(kheap_probe_caller,
	    TP_PROTO(u32 id, unsigned long caller),
	    TP_ARGS(id, caller),
	    TP_STRUCT__entry(__field(u32, id)
			     __array(char, name, 128)),
	    TP_fast_assign(__entry->id = id;
			   snprintf(__entry->name, sizeof(__entry->name), "%ps", (void *)caller);),
	    TP_printk("id=%u name=%s", __entry->id, __entry->name)
);

/* A request, and the first piece that it got. It was refused if nothing is granted. */
TRACE_EVENT(kheap_probe_alloc,
	    TP_PROTO(u32 id, const struct kheap_probed_request *request, u64 offset, u64 granted),
	    TP_ARGS(id, request, offset, granted),
	    TP_STRUCT__entry(__field(u32, id)
			     __field(bool, top)
			     __field(bool, fixed)
			     __field(u64, offset)
			     __field(u64, granted)
			     __field(u64, size)
			     __field(u64, align)
			     __field(u64, low)
			     __field(u64, high)),
	    TP_fast_assign(__entry->id = id;
			   __entry->top = request->top;
			   __entry->fixed = request->fixed;
			   __entry->offset = offset;
			   __entry->granted = granted;
			   __entry->size = request->size;
			   __entry->align = request->align;
			   __entry->low = request->low;
			   __entry->high = request->high;),
	    TP_printk("id=%u offset=%llu granted=%llu size=%llu align=%llu low=%llu high=%llu top=%d fixed=%d",
		      __entry->id, __entry->offset, __entry->granted, __entry->size, __entry->align,
		      __entry->low, __entry->high, __entry->top, __entry->fixed)
);

DECLARE_EVENT_CLASS(kheap_probe_extent,
		    TP_PROTO(u32 id, u64 offset, u64 size),
		    TP_ARGS(id, offset, size),
		    TP_STRUCT__entry(__field(u32, id)
				     __field(u64, offset)
				     __field(u64, size)),
		    TP_fast_assign(__entry->id = id;
				   __entry->offset = offset;
				   __entry->size = size;),
		    TP_printk("id=%u offset=%llu size=%llu", __entry->id, __entry->offset,
			      __entry->size)
);

/* This was in use when the instance was first seen. */
DEFINE_EVENT(kheap_probe_extent, kheap_probe_old,
	     TP_PROTO(u32 id, u64 offset, u64 size), TP_ARGS(id, offset, size));

/* A further piece for the instance's latest request. */
DEFINE_EVENT(kheap_probe_extent, kheap_probe_piece,
	     TP_PROTO(u32 id, u64 offset, u64 size), TP_ARGS(id, offset, size));

DEFINE_EVENT(kheap_probe_extent, kheap_probe_free,
	     TP_PROTO(u32 id, u64 offset, u64 size), TP_ARGS(id, offset, size));

/* This was cut off a block that the driver keeps. */
DEFINE_EVENT(kheap_probe_extent, kheap_probe_trim,
	     TP_PROTO(u32 id, u64 offset, u64 size), TP_ARGS(id, offset, size));

#endif /* _KHEAP_PROBE_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH probe
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
