// SPDX-License-Identifier: GPL-2.0
/* The life of the runs in run.h: their records, cutting one from a hole, and giving it back. */
#include <linux/log2.h>

#include "testable.h"
#include "zones.h"

/*
 * Spare records are kept for later runs, so that a steady load frees no memory and so starts
 * no grace period. A shape keeps this many more than it has in use.
 */
#define SPARES_MIN 64

/* Each is a size of kmalloc's. What its words leave over is for the slots' slack. */
static const struct shape {
	u16 bytes;
	u16 words;
} shapes[ZONES_SHAPES] = { { 96, 1 }, { 128, 1 }, { 192, 3 }, { 256, 4 }, { 512, 11 } };

struct zones_run kheap_no_run __read_mostly = {
	.next_in_cell = &kheap_no_run,
	.offset = U64_MAX,
	.end = U64_MAX,
	.word = { ATOMIC64_INIT(WORD_GONE) },
};
EXPORT_SYMBOL_FOR_TESTS(kheap_no_run);

static unsigned int slack_at(const struct shape *shape)
{
	return sizeof(struct zones_run) + shape->words * sizeof(atomic64_t);
}

/*
 * Any slot may hold a block of one byte, so its slack needs as many bytes as its size does.
 * A heap's 16 smallest sizes all get the same, which makes the branch on it easy to predict.
 */
static unsigned int slack_bytes(const struct kheap_arena *arena, u32 slot_size)
{
	u64 largest = max_t(u64, slot_size, 16 * arena->granule) - 1;

	return largest <= U8_MAX ? sizeof(u8) : largest <= U16_MAX ? sizeof(u16) : sizeof(u32);
}

static unsigned int room_in(const struct shape *shape, unsigned int bytes_each)
{
	unsigned int slacks = (shape->bytes - slack_at(shape)) >> ilog2(bytes_each);

	return run_whole_words(min_t(unsigned int, slacks, shape->words * WORD_SLOTS));
}

/* The smallest shape that has room for @slots, or else the largest. */
static unsigned int shape_for(unsigned int bytes_each, unsigned int slots)
{
	unsigned int shape = 0;

	while (shape < ZONES_SHAPES - 1 && room_in(&shapes[shape], bytes_each) < slots)
		shape++;
	return shape;
}

/* A number of slots that is near to @slots, and leaves less of a record unused. */
unsigned int kheap_run_slots_near(const struct kheap_arena *arena, u32 slot_size,
				  unsigned int slots)
{
	unsigned int bytes_each = slack_bytes(arena, slot_size);
	unsigned int shape = shape_for(bytes_each, slots);
	unsigned int room = room_in(&shapes[shape], bytes_each);

	if (4 * slots >= 3 * room)
		return room;
	return shape ? room_in(&shapes[shape - 1], bytes_each) : slots;
}

static struct zones_run *pop_spare(struct zones_records *records)
{
	struct zones_run *run = records->spare;

	records->spare = *(struct zones_run **)run;
	records->spares--;
	return run;
}

static struct zones_run *get_record(struct kheap_arena *arena, unsigned int shape)
{
	struct zones *zones = kheap_state(arena);
	struct zones_records *records = &zones->records[shape];
	struct zones_run *run;

	if (records->spare) {
		run = pop_spare(records);
	} else {
		run = kheap_bookkeeping_alloc(arena, shapes[shape].bytes);
		if (!run)
			return NULL;
		run->shape = shape;
		run->slack_at = slack_at(&shapes[shape]);
		for (unsigned int index = 0; index < shapes[shape].words; index++)
			atomic64_set(&run->word[index], WORD_GONE);
	}
	records->used++;
	return run;
}

static void put_record(struct kheap_arena *arena, struct zones_run *run)
{
	struct zones *zones = kheap_state(arena);
	struct zones_records *records = &zones->records[run->shape];
	size_t bytes = shapes[run->shape].bytes;

	*(struct zones_run **)run = records->spare;
	records->spare = run;
	records->spares++;
	records->used--;
	while (records->spares > SPARES_MIN + records->used)
		kheap_bookkeeping_free(arena, pop_spare(records), bytes);
}

/* The heap is being destroyed, so free the record of every run, and every spare. */
void kheap_run_free_records(struct kheap_arena *arena)
{
	struct zones *zones = kheap_state(arena);
	struct fit_extent *edge = &zones->large.fit.edge;

	for (struct fit_extent *extent = edge->above; extent && extent != edge;
	     extent = extent->above) {
		if (extent->kind == FIT_PRIVATE)
			put_record(arena, extent->private);
		kheap_yield(arena);
	}
	for (unsigned int shape = 0; shape < ZONES_SHAPES; shape++)
		while (zones->records[shape].spare)
			kheap_bookkeeping_free(arena, pop_spare(&zones->records[shape]),
					       shapes[shape].bytes);
}

static s64 empty_word(const struct zones_run *run)
{
	return (s64)run->generation << WORD_SLOTS | run_empty_bits(run);
}

/* A stale reader may be looking on. It trusts nothing until it sees the generation in a word. */
static void format(struct kheap_arena *arena, struct zones_run *run, u32 slot_size,
		   unsigned int slots)
{
	struct zones *zones = kheap_state(arena);

	WRITE_ONCE(run->offset, run->extent->offset);
	WRITE_ONCE(run->end, fit_end(run->extent));
	WRITE_ONCE(run->slot_size, slot_size);
	WRITE_ONCE(run->reciprocal, (1U << RECIPROCAL_BITS) / slot_size + 1);
	WRITE_ONCE(run->slots, slots);
	WRITE_ONCE(run->slack_bytes, slack_bytes(arena, slot_size));
	WRITE_ONCE(run->cursor, 0);
	zones->generation = (zones->generation + 1) & GENERATION_MASK;
	/* Pairs with run_find(). */
	smp_store_release(&run->generation, zones->generation);
	for (unsigned int index = 0; index < run_words(run); index++)
		atomic64_set_release(&run->word[index], empty_word(run));
}

static struct fit_extent *cut(struct fit *fit, struct fit_extent *hole, u64 gap, u64 size)
{
	kheap_note_choose(fit_arena(fit), hole->offset, hole->size);
	if (gap && kheap_fit_leave_gap(fit, hole, gap))
		return NULL;
	return fit_cut(fit, hole, size, &kheap_tlsf_index);
}

/* Cut an empty run of @slots from @hole. It is on no list. Returns NULL if memory ran out. */
static struct zones_run *create(struct kheap_arena *arena, struct fit_extent *hole,
				unsigned int class, unsigned int slots)
{
	struct zones *zones = kheap_state(arena);
	u64 align = arena->granule << zones->classes[class].align_order;
	u64 gap = kheap_align_gap(arena, hole->offset, align);
	u32 slot_size = zones->classes[class].granules << arena->granule_shift;
	u64 offset = hole->offset + gap, end = offset + slots * slot_size;
	struct zones_run *run = get_record(arena, shape_for(slack_bytes(arena, slot_size), slots));

	if (!run)
		return NULL;
	run->extent = kheap_map_prepare(arena, &zones->map, offset, end) ? NULL :
		      cut(&zones->large.fit, hole, gap, end - offset);
	if (!run->extent) {
		kheap_map_prune(arena, &zones->map, offset, end);
		put_record(arena, run);
		return NULL;
	}
	run->extent->private = run;
	format(arena, run, slot_size, slots);
	kheap_map_add(&zones->map, run);
	zones->classes[class].slots += slots;
	zones->frontier = max(zones->frontier, end);
	/* Lockless calls do not keep the high water, so the whole run counts at once. */
	if (arena->tally)
		arena->tally->high_water = max(arena->tally->high_water, end);
	return run;
}

/*
 * A request can be served without a run, so no run takes preallocated memory. Nor could it, since
 * that memory is used again with no grace period.
 */
struct zones_run *kheap_run_create(struct kheap_arena *arena, struct fit_extent *hole,
				   unsigned int class, unsigned int slots)
{
	struct zones_run *run;

	arena->can_do_without = true;
	run = create(arena, hole, class, slots);
	arena->can_do_without = false;
	return run;
}

/* Make every word unusable. If a slot turns out to be in use, change nothing. */
static bool close_words(struct zones_run *run)
{
	s64 empty = empty_word(run);

	for (unsigned int index = 0; index < run_words(run); index++) {
		if (atomic64_cmpxchg(&run->word[index], empty, WORD_GONE) == empty)
			continue;
		while (index--)
			atomic64_set_release(&run->word[index], empty);
		return false;
	}
	return true;
}

/* If @run, which is on no list, is empty, turn it into a hole. Returns whether it was. */
bool kheap_run_destroy(struct kheap_arena *arena, struct zones_run *run)
{
	struct zones *zones = kheap_state(arena);

	if (!close_words(run))
		return false;
	zones->classes[run_class(arena, run)].slots -= run->slots;
	kheap_map_remove(arena, &zones->map, run);
	fit_coalesce(&zones->large.fit, run->extent, &kheap_tlsf_index);
	put_record(arena, run);
	return true;
}

/*
 * Take any free slot that can hold @request, even if the run's other slots are not aligned.
 * The caller holds the lock, so it is the run that stays, but its words may still change.
 */
bool kheap_run_search(const struct kheap_arena *arena, struct zones_run *run,
		      struct kheap_request *request)
{
	if (request->size > run->slot_size)
		return false;
	for (unsigned int slot = 0; slot < run->slots; slot++) {
		atomic64_t *word = &run->word[slot / WORD_SLOTS];
		u32 bit = 1U << slot % WORD_SLOTS;

		if ((atomic64_read(word) & bit) ||
		    kheap_align_gap(arena, run->offset + slot * run->slot_size, request->align) ||
		    (atomic64_fetch_or(bit, word) & bit))
			continue;
		run_grant(run, slot, request);
		return true;
	}
	return false;
}
