/* SPDX-License-Identifier: GPL-2.0 */
/* What a conservative heap adds to a managed one. */
#ifndef _KHEAP_SCANNER_H
#define _KHEAP_SCANNER_H

#include "marker.h"

#define SCAN_BUFFER 2048

/* For BITS_PER_LONG granules: at which of them blocks start, and how many start below. */
struct kheap_starts {
	unsigned long bits;
	unsigned long below;
};

struct kheap_scanner {
	struct kheap_roots ranges[KHEAP_RANGES_MAX];
	unsigned int range_count;
	/* The number of the mutator whose memory the ranges are in; 0 for a driver. */
	u64 range_owner;
	/* The mutator's memory is read into this. */
	u8 buffer[SCAN_BUFFER] __aligned(8);
	struct kheap_starts starts[];
};

int kheap_scanner_create(struct kheap *heap, struct kheap_scanner **scanner);
void kheap_scanner_destroy(struct kheap *heap, struct kheap_scanner *scanner);
int kheap_trace_conservative(struct kheap *heap, struct kheap_marker marker, struct kheap_why *why);
int kheap_mutator_get(struct kheap *heap, struct kheap_mutator *mutator, struct kheap_why *why);

#endif /* _KHEAP_SCANNER_H */
