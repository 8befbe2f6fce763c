/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trace of one gen_pool, drm_mm or DRM buddy, made from the events of module/probe/trace.h.
 * Offsets and sizes are in the driver's own unit until instance_finish().
 */
#ifndef KHEAP_RECORD_INSTANCE_H
#define KHEAP_RECORD_INSTANCE_H

#include "common/trace/builder.h"

struct probed_request {
	uint64_t size;
	/* Any number, since drm_mm takes any. */
	uint64_t align;
	struct kheap_placement placement;
	bool fixed;
};

struct instance {
	/* The range's. The granule is 0 if the allocator has none. */
	uint64_t base, size, granule;
	/* As "FUNCTION [MODULE]", or empty until something is allocated. */
	char caller[128];
	/* Allocations and frees, refused ones too. */
	size_t calls;
	/* The extents that were in use when it was first seen. */
	GArray *old;
	/* Requests whose alignment is no power of two. */
	size_t padded;

	/* The rest is private. */
	struct builder builder;
	struct inherited *inherited;
	/* The extents in use, each owned by its struct block; and those that no event has named. */
	GTree *pieces, *untouched;
	/* The block that further pieces belong to, or NULL. */
	struct block *latest;
	uint64_t last_name;
	/* Every size and fixed offset, ORed together. */
	uint64_t all_bits;
	uint64_t largest_align;
	/* Some request had a window or a fixed place. */
	bool names_places;
};

/* It lasts until the program ends. */
struct instance *instance_new(void);

/* One for each event. A request was refused if nothing is granted. */
void instance_alloc(struct instance *instance, const struct probed_request *request,
		    uint64_t offset, uint64_t granted);
void instance_old(struct instance *instance, uint64_t offset, uint64_t size);
void instance_piece(struct instance *instance, uint64_t offset, uint64_t size);
void instance_free(struct instance *instance, uint64_t offset, uint64_t size);
void instance_trim(struct instance *instance, uint64_t offset, uint64_t size);

/* Hands over the trace, in bytes. What the driver counts as 1 is @unit bytes, a power of two. */
struct builder instance_finish(struct instance *instance, uint64_t unit, bool atomic);

#endif
