// SPDX-License-Identifier: GPL-2.0
/*
 * Each request becomes one block of the trace. The allocator may have served it in several
 * pieces, and the driver may free it in parts, so the block lives until its last byte is freed.
 * That asks no less of a heap than the driver did.
 */
#include <unistd.h>

#include "common/trace/inherited.h"
#include "extents.h"
#include "instance.h"

/* The largest that a heap can have. */
#define GRANULE_MAX (UINT64_C(1) << 30)

struct block {
	struct block_name name;
	/* Its size in the trace, and how much of the range its pieces still hold. */
	uint64_t size, held;
};

static uint64_t lowest_bit(uint64_t number)
{
	return number & -number;
}

static struct block_name new_name(struct instance *instance)
{
	return block_name(0, instance->last_name++);
}

struct instance *instance_new(void)
{
	struct instance *instance = g_new0(struct instance, 1);

	instance->old = g_array_new(false, false, sizeof(struct extent));
	builder_init(&instance->builder);
	instance->inherited = inherited_new();
	instance->pieces = extents_new();
	instance->untouched = extents_new();
	extents_add(instance->untouched, (struct extent){ .end = UINT64_MAX });
	return instance;
}

/* Takes a stretch from the blocks that hold it. If @shrink, those that remain become smaller. */
static void release(struct instance *instance, uint64_t start, uint64_t end, bool shrink)
{
	struct extent part;

	while (extents_take(instance->pieces, start, end, &part)) {
		struct block *block = part.owner;

		block->held -= part.end - part.start;
		if (!block->held) {
			builder_free(&instance->builder, block->name);
			if (instance->latest == block)
				instance->latest = NULL;
			g_free(block);
		} else if (shrink && block->held < block->size) {
			block->size = block->held;
			builder_realloc_in_place(&instance->builder, block->name, block->size);
		}
	}
}

/* A later piece cannot overlap an earlier one unless an event was lost, and then the later wins. */
static void claim(struct instance *instance, uint64_t start, uint64_t end)
{
	struct extent part;

	release(instance, start, end, false);
	while (extents_take(instance->untouched, start, end, &part))
		;
}

void instance_piece(struct instance *instance, uint64_t offset, uint64_t size)
{
	claim(instance, offset, offset + size);
	if (!instance->latest)
		return;
	instance->latest->held += size;
	extents_add(instance->pieces, (struct extent){ offset, offset + size, instance->latest });
}

/*
 * A heap aligns only to powers of two. For another alignment, a ported driver would ask for
 * enough more that a multiple of it must fall early enough in the block.
 */
static uint64_t padding_for(uint64_t align)
{
	return align - lowest_bit(align);
}

void instance_alloc(struct instance *instance, const struct probed_request *request,
		    uint64_t offset, uint64_t granted)
{
	uint64_t padding = request->fixed ? 0 : padding_for(request->align);
	uint64_t align = lowest_bit(request->align);
	struct block *block;

	instance->calls++;
	instance->latest = NULL;
	if (!granted) {
		instance->builder.trace->facts[FACT_REFUSED]++;
		return;
	}
	claim(instance, offset, offset + granted);
	block = g_new(struct block, 1);
	*block = (struct block){ .name = new_name(instance), .size = request->size + padding };
	instance->padded += !!padding;
	instance->all_bits |= block->size | (request->fixed ? offset : 0);
	instance->largest_align = MAX(instance->largest_align, align);
	instance->names_places |= request->fixed || request->placement.low ||
				  request->placement.high;
	if (request->fixed)
		builder_reserve(&instance->builder, block->name, block->size, offset);
	else
		builder_place(&instance->builder, block->name, block->size,
			      align > instance->granule ? align : 0, &request->placement);
	instance->latest = block;
	instance_piece(instance, offset, granted);
}

void instance_old(struct instance *instance, uint64_t offset, uint64_t size)
{
	struct extent extent = { .start = offset, .end = offset + size };

	g_array_append_val(instance->old, extent);
	instance->all_bits |= offset | size;
}

static struct kheap_extent old_block(const struct extent *extent)
{
	return (struct kheap_extent){
		.offset = extent->start,
		.size = extent->end - extent->start,
		.requested = extent->end - extent->start,
		.kind = KHEAP_EXTENT_BLOCK,
	};
}

/* If no event has named a stretch before it is freed, then it is older than the recording. */
static void give_back(struct instance *instance, uint64_t offset, uint64_t size, bool shrink)
{
	struct extent part;

	release(instance, offset, offset + size, shrink);
	while (extents_take(instance->untouched, offset, offset + size, &part)) {
		struct kheap_extent block = old_block(&part);
		struct block_name name = new_name(instance);

		inherited_note_use(instance->inherited, &instance->builder, name, &block);
		builder_free(&instance->builder, name);
	}
}

void instance_free(struct instance *instance, uint64_t offset, uint64_t size)
{
	instance->calls++;
	give_back(instance, offset, size, false);
}

void instance_trim(struct instance *instance, uint64_t offset, uint64_t size)
{
	give_back(instance, offset, size, true);
}

/* Where an event has named an old extent, that event has already said what was there. */
static void add_old_blocks(struct instance *instance)
{
	for (size_t i = 0; i < instance->old->len; i++) {
		const struct extent *old = &g_array_index(instance->old, struct extent, i);
		struct extent part;

		while (extents_take(instance->untouched, old->start, old->end, &part)) {
			struct kheap_extent block = old_block(&part);

			inherited_add_extent(instance->inherited, &block);
		}
	}
	inherited_finish(g_steal_pointer(&instance->inherited), &instance->builder);
}

/* No range can end below this, whatever its allocator, given the reservations and the windows. */
static uint64_t least_end(const struct builder *builder)
{
	const struct kheap_placement *placements = (void *)builder->placements->data;
	const uint64_t *offsets = (void *)builder->offsets->data;
	uint64_t end = 0;

	for (size_t i = 0; i < builder->trace->count; i++) {
		const struct trace_op *op = &builder->trace->ops[i];
		uint64_t low = op->constrained ? placements++->low : 0;

		if (is_reservation(op))
			low = *offsets++;
		end = MAX(end, low + op->size);
	}
	return end;
}

/*
 * An allocator may fill its range from either end or from both. It could have done without the
 * longest stretch that it never touched, unless the driver asked for a place beyond that.
 */
static uint64_t size_needed(struct instance *instance)
{
	uint64_t floor = least_end(&instance->builder), longest = 0;
	struct extent part;

	while (extents_take(instance->untouched, 0, instance->size, &part))
		if (part.end > floor)
			longest = MAX(longest, MIN(part.end - part.start, instance->size - floor));
	return instance->size - longest;
}

/* For an allocator that has none, take the largest that wastes nothing, up to a page. */
static uint64_t granule_of(const struct instance *instance, uint64_t unit)
{
	uint64_t inferred = lowest_bit(instance->all_bits | MAX(getpagesize() / unit, 1));

	return instance->granule ?: inferred;
}

/*
 * A replay's base is aligned, and a drm_mm's need not be. Moving the base would take the aligned
 * addresses out of a tight window, or into a reservation. So the trace starts at the aligned
 * address below the base, and this returns how far below that is.
 */
static uint64_t lead_of(const struct instance *instance)
{
	return instance->names_places ? instance->base % MAX(instance->largest_align, 1) : 0;
}

/* Turns the driver's units into bytes, and its offsets into offsets from @lead units lower. */
static void convert(struct builder *builder, uint64_t unit, uint64_t lead)
{
	struct kheap_placement *placements = (void *)builder->placements->data;
	uint64_t *offsets = (void *)builder->offsets->data;

	for (size_t i = 0; i < builder->trace->count; i++) {
		struct trace_op *op = &builder->trace->ops[i];

		op->size *= unit;
		if (op->align_shift)
			op->align_shift = MIN(op->align_shift + __builtin_ctzll(unit), 63);
	}
	for (size_t i = 0; i < builder->offsets->len; i++)
		offsets[i] = (offsets[i] + lead) * unit;
	for (size_t i = 0; i < builder->placements->len; i++) {
		if (placements[i].low)
			placements[i].low = (placements[i].low + lead) * unit;
		if (placements[i].high)
			placements[i].high = (placements[i].high + lead) * unit;
	}
}

/* It goes before the old blocks, if there are any, and then counts as one of them. */
static void reserve_lead(struct builder *builder, uint64_t size)
{
	g_autoptr(GArray) ops = g_array_new(false, false, sizeof(struct trace_op));
	g_autoptr(GArray) offsets = g_array_new(false, true, sizeof(uint64_t));
	struct trace *trace = builder->trace;
	struct trace_op op = { size, trace->tags++, .code = KHEAP_OP_ALLOC, .fixed = true };

	builder_prepend(builder, g_array_append_val(ops, op), g_array_set_size(offsets, 1));
	trace->facts[FACT_INHERITED] += !!trace->facts[FACT_INHERITED];
}

struct builder instance_finish(struct instance *instance, uint64_t unit, bool atomic)
{
	struct trace *trace = instance->builder.trace;
	uint64_t lead = lead_of(instance), granule;

	instance->all_bits |= lead;
	granule = granule_of(instance, unit);
	/* The old blocks are judged by the granule in the driver's unit. */
	trace_set_heap(trace, granule, atomic);
	add_old_blocks(instance);
	trace_set_heap(trace, MIN(granule * unit, GRANULE_MAX), atomic);
	trace->facts[FACT_RANGE] = (lead + instance->size) * unit;
	trace->facts[FACT_NEEDED] = (lead + size_needed(instance)) * unit;
	convert(&instance->builder, unit, lead);
	if (lead)
		reserve_lead(&instance->builder, lead * unit);
	return instance->builder;
}
