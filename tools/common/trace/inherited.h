/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The blocks that a heap had when its recording began.
 *
 * The heap's map is read just after the events start, and the heap goes on changing
 * meanwhile. So the map is believed only for an offset that has no event. Elsewhere the
 * first event decides: an allocation shows that the block in the map is a new one, and a
 * free or realloc shows an old block, whether or not the map still had it.
 */
#ifndef KHEAP_TRACE_INHERITED_H
#define KHEAP_TRACE_INHERITED_H

#include "builder.h"

struct inherited *inherited_new(void);

/* Takes each extent of the map that is not a hole, before any event. */
void inherited_add_extent(struct inherited *inherited, const struct kheap_extent *extent);

/* An event has put a block at @offset. */
void inherited_note_alloc(struct inherited *inherited, uint64_t offset);

/* An event is about to free or resize @block, which no event made. This makes @name live. */
void inherited_note_use(struct inherited *inherited, struct builder *builder,
			struct block_name name, const struct kheap_extent *block);

/* Puts the blocks' allocations at the start of the trace, and frees @inherited. */
void inherited_finish(struct inherited *inherited, struct builder *builder);

#endif
