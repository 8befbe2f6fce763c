/* SPDX-License-Identifier: GPL-2.0 */
/* A set of extents that do not overlap, each with an owner. It is a GTree, sorted by offset. */
#ifndef KHEAP_RECORD_EXTENTS_H
#define KHEAP_RECORD_EXTENTS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct extent {
	uint64_t start, end;
	void *owner;
};

GTree *extents_new(void);

/* The extent must overlap none that the set has. */
void extents_add(GTree *extents, struct extent extent);

/*
 * Takes out of the set the lowest part of it that lies from @start to @end, and stores that in
 * @part. Returns false if there is none, so a loop on this call empties that stretch.
 */
bool extents_take(GTree *extents, uint64_t start, uint64_t end, struct extent *part);

#endif
