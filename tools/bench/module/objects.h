/* SPDX-License-Identifier: GPL-2.0 */
/* What the measurements that use handles share. */
#ifndef _KHEAP_BENCH_OBJECTS_H
#define _KHEAP_BENCH_OBJECTS_H

#include <kheap/object.h>

#include "bench.h"

/* Good until the heap is next compacted. */
static inline int bench_find_bytes(struct kheap *heap, u64 handle, void **bytes)
{
	u64 address;
	int err = kheap_object_pin(heap, handle, &address);

	if (err)
		return err;
	*bytes = kheap_virt(heap, address);
	return kheap_object_unpin(heap, handle);
}

#endif /* _KHEAP_BENCH_OBJECTS_H */
