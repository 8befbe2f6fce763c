// SPDX-License-Identifier: GPL-2.0
/*
 * A map does not say how its blocks were asked for, so the trace asks for each in a way
 * that would explain its place:
 *
 *   [ A ][ B ]      [ C ]            [ D ][ E ]
 *                   ^ 64K            ^ 1000K
 *
 * A and B are plain allocations. An alignment of 64K explains the hole in front of C. No
 * alignment explains the one in front of D, so D was reserved, or the heap once needed the
 * space below it. Either way a smaller heap would not do, so D and E become reservations.
 */
#include "inherited.h"

struct old_extent {
	struct kheap_extent extent;
	/* NO_TAG until the block has one in the trace. */
	uint32_t tag;
};

struct inherited {
	/* Each struct old_extent, by its offset. */
	GHashTable *extents;
};

/* The operations that are to go first. Reservations lead, so that nothing takes their place. */
struct opening {
	GArray *reservations, *offsets, *allocations;
	/* Where the last extent ended, and whether a block that touches it is to be reserved. */
	uint64_t end;
	bool reserving;
};

struct inherited *inherited_new(void)
{
	struct inherited *inherited = g_new(struct inherited, 1);

	inherited->extents = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
	return inherited;
}

static void put(struct inherited *inherited, const struct kheap_extent *extent, uint32_t tag)
{
	struct old_extent *old = g_new(struct old_extent, 1);

	*old = (struct old_extent){ *extent, tag };
	g_hash_table_replace(inherited->extents, &old->extent.offset, old);
}

void inherited_add_extent(struct inherited *inherited, const struct kheap_extent *extent)
{
	put(inherited, extent, NO_TAG);
}

void inherited_note_alloc(struct inherited *inherited, uint64_t offset)
{
	struct old_extent *old = g_hash_table_lookup(inherited->extents, &offset);

	if (old && old->tag == NO_TAG && old->extent.kind == KHEAP_EXTENT_BLOCK)
		g_hash_table_remove(inherited->extents, &offset);
}

void inherited_note_use(struct inherited *inherited, struct builder *builder,
			struct block_name name, const struct kheap_extent *block)
{
	const struct old_extent *old = g_hash_table_lookup(inherited->extents, &block->offset);
	bool in_map = old && old->extent.kind == KHEAP_EXTENT_BLOCK;

	/* Once events have been lost, a block that is not in the map was probably made in one. */
	if (in_map ? old->tag == NO_TAG : !builder->trace->facts[FACT_LOST])
		put(inherited, block, builder_adopt(builder, name));
}

/* By tag: whether the first block to have the tag is ever resized. */
static bool *find_resized(const struct trace *trace)
{
	bool *resized = g_new0(bool, trace->tags);

	/* The loop runs backwards, so the tag's first operation decides. */
	for (size_t i = trace->count; i--;)
		resized[trace->ops[i].tag] = trace->ops[i].code == KHEAP_OP_REALLOC;
	return resized;
}

/* The logarithm of the least power of two that is above @number, which is not 0. */
static unsigned int shift_above(uint64_t number)
{
	return 64 - __builtin_clzll(number);
}

static bool is_aligned(uint64_t offset, unsigned int shift)
{
	return !(offset & ((UINT64_C(1) << shift) - 1));
}

/* The buddy system grants an aligned request its whole alignment. */
static unsigned int shift_of_slack(const struct kheap_extent *block, uint64_t granule)
{
	unsigned int shift = shift_above(block->size) - 1;
	bool roomy = block->size >= 2 * MAX(block->requested, granule);

	return roomy && is_aligned(block->offset | block->size, shift) ? shift : 0;
}

static void add_block(struct opening *opening, const struct old_extent *old, uint64_t granule,
		      bool resized)
{
	const struct kheap_extent *block = &old->extent;
	struct trace_op op = { block->requested, old->tag, .code = KHEAP_OP_ALLOC };
	unsigned int gap_shift = 0;

	if (block->offset > opening->end) {
		gap_shift = shift_above(block->offset - opening->end);
		opening->reserving = !is_aligned(block->offset, gap_shift);
	}
	/* A reservation is in one piece, overlaps no other, and could not move to grow. */
	op.fixed = opening->reserving && block->requested <= block->size &&
		   block->offset >= opening->end && !resized;
	if (op.fixed) {
		g_array_append_val(opening->reservations, op);
		g_array_append_val(opening->offsets, block->offset);
		return;
	}
	op.align_shift = MAX(opening->reserving ? 0 : gap_shift, shift_of_slack(block, granule));
	g_array_append_val(opening->allocations, op);
}

static int compare_offsets(const void *a, const void *b)
{
	const struct old_extent *first = a, *second = b;

	return (first->extent.offset > second->extent.offset) -
	       (first->extent.offset < second->extent.offset);
}

void inherited_finish(struct inherited *inherited, struct builder *builder)
{
	GList *extents = g_list_sort(g_hash_table_get_values(inherited->extents), compare_offsets);
	g_autoptr(GArray) reservations = g_array_new(false, false, sizeof(struct trace_op));
	g_autoptr(GArray) allocations = g_array_new(false, false, sizeof(struct trace_op));
	g_autoptr(GArray) offsets = g_array_new(false, false, sizeof(uint64_t));
	struct opening opening = { reservations, offsets, allocations, .end = 0 };
	struct trace *trace = builder->trace;
	g_autofree bool *resized = find_resized(trace);

	for (GList *item = extents; item; item = item->next) {
		struct old_extent *old = item->data;
		bool has_events = old->tag != NO_TAG;

		if (old->extent.kind == KHEAP_EXTENT_BLOCK) {
			if (!has_events)
				old->tag = trace->tags++;
			add_block(&opening, old, trace->facts[FACT_GRANULE] ?: DEFAULT_GRANULE,
				  has_events && resized[old->tag]);
		}
		opening.end = MAX(opening.end, old->extent.offset + old->extent.size);
	}
	trace->facts[FACT_INHERITED] = reservations->len + allocations->len;
	builder_prepend(builder, g_array_append_vals(reservations, allocations->data,
						     allocations->len), offsets);
	g_list_free(extents);
	g_hash_table_unref(inherited->extents);
	g_free(inherited);
}
