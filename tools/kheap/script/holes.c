// SPDX-License-Identifier: GPL-2.0
/* `holes`, which sets up a textbook's exercise by reserving all the rest of the heap. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/size.h"
#include "common/trace/trace.h"
#include "heap/description.h"
#include "heap/device.h"
#include "heap/stats.h"
#include "step.h"

#define DATA_KEY "holes"

/* A hole as the exercise gave it, whatever has been put in it since. */
struct given_hole {
	uint64_t offset;
	uint64_t size;
};

static bool holes_fit(struct step *step, const uint64_t *sizes, size_t count)
{
	const struct kheap_info *info = &step->script->info;
	uint64_t left = info->size;

	for (size_t i = 0; i < count && !step->refusal.error; i++) {
		uint64_t gap = i ? info->granule : 0;

		if (!sizes[i])
			step_refuse(step, EINVAL, "a hole cannot have size 0");
		else if (sizes[i] % info->granule)
			step_refuse(step, EINVAL,
				    "%" PRIu64 " is no multiple of %llu; give the heap granule=1",
				    sizes[i], info->granule);
		else if (sizes[i] > left || gap > left - sizes[i])
			step_refuse(step, ENOSPC,
				    "the holes, a granule apart, need more than the heap's %llu bytes; raise its size=, or leave that out",
				    info->size);
		left -= gap + sizes[i];
	}
	return !step->refusal.error;
}

static void reserve(struct step *step, uint64_t offset, uint64_t size)
{
	struct script *script = step->script;
	struct kheap_block block = { .offset = offset, .size = size };
	int err = kheap_reserve(script->heap, &block);

	if (!err)
		g_array_append_val(script->separators, block.handle);
	else if (err == -EINVAL || err == -EOPNOTSUPP)
		step_refuse(step, -err, "%s cannot leave holes of just these sizes",
			    script->info.policy);
	else
		step->refusal = refusal_of_request(script->heap, err, &block, "");
}

static void reserve_around(struct step *step, const uint64_t *sizes, size_t count)
{
	struct script *script = step->script;
	g_autoptr(GArray) holes = g_array_new(false, false, sizeof(struct given_hole));
	GArray *separators = script->separators;
	size_t before = separators->len;
	uint64_t offset = 0;

	for (size_t i = 0; i < count && !step->refusal.error; i++) {
		struct given_hole hole = { offset, sizes[i] };
		uint64_t gap;

		g_array_append_val(holes, hole);
		offset += sizes[i];
		gap = i + 1 < count ? script->info.granule : script->info.size - offset;
		if (gap)
			reserve(step, offset, gap);
		offset += gap;
	}
	while (step->refusal.error && separators->len > before) {
		kheap_free(script->heap, g_array_index(separators, uint64_t, separators->len - 1));
		g_array_set_size(separators, separators->len - 1);
	}
	if (!step->refusal.error)
		g_datalist_set_data_full(&script->data, DATA_KEY, g_steal_pointer(&holes),
					 (GDestroyNotify)g_array_unref);
}

static int compare_with_hole(const void *offset, const void *element)
{
	const struct given_hole *hole = element;
	uint64_t at = *(const uint64_t *)offset;

	return at < hole->offset ? -1 : at - hole->offset >= hole->size;
}

/*
 * Finds what is left of the hole that @place was cut from. A fit that merges its holes cuts an
 * unaligned block from the low end, so the hole after the block is the whole remainder. In any
 * other case the map does not show the remainder, and this returns false.
 */
static bool find_remainder(const struct step *step, const struct kheap_block *place,
			   uint64_t *remainder)
{
	const struct script *script = step->script;
	const struct kheap_policy_info *policy = device_policy(script->info.policy);
	struct kheap_extent extents[2] = {};
	uint64_t from = place->offset;
	int count;

	if (!policy || !(policy->flags & KHEAP_POLICY_FIT) || place->align > 1 ||
	    constrains(&step->placement) ||
	    description_find(script->info.description, "coalesce"))
		return false;
	count = kheap_walk(script->heap, &from, extents, G_N_ELEMENTS(extents));
	*remainder = count == 2 && extents[1].kind == KHEAP_EXTENT_HOLE ? extents[1].size : 0;
	return count > 0;
}

void step_mention_hole(struct step *step, const struct kheap_block *place, bool just_cut)
{
	const GArray *holes = g_datalist_get_data(&step->script->data, DATA_KEY);
	uint64_t offset = place->offset, number, remainder, found;
	const struct given_hole *hole;
	g_autofree char *name = NULL;

	hole = holes ? bsearch(&offset, holes->data, holes->len, sizeof(*hole), compare_with_hole) :
		       NULL;
	if (!hole)
		return;
	number = hole - &g_array_index(holes, struct given_hole, 0) + 1;
	name = g_strdup_printf("hole %" PRIu64 " (%s)", number, size_exact(hole->size).text);
	row_u64(step->row, "hole", number);
	row_u64(step->row, "hole_size", hole->size);
	if (!just_cut || !find_remainder(step, place, &remainder)) {
		step_say(step, "%s, in %s", step->message, name);
		return;
	}
	found = place->granted + remainder;
	row_u64(step->row, "hole_before", found);
	row_u64(step->row, "hole_after", remainder);
	if (found == hole->size)
		step_say(step, "%s, in %s, leaving %s", step->message, name,
			 size_exact(remainder).text);
	else
		step_say(step, "%s, in the %s left of %s, leaving %s", step->message,
			 size_exact(found).text, name, size_exact(remainder).text);
}

/* Takes a list as a sentence has it: "300 KB, 600 KB, and 125 KB (in order)". */
static void take_sizes(struct step *step, GArray *sizes)
{
	bool any_plain = false, in_prose = false;

	skip_sign(step);
	do {
		const char *text;
		uint64_t size;

		take_keyword(step, ",");
		in_prose |= take_keyword(step, "and");
		text = take_phrase(step, "SIZE");
		size = parse_operand(step, "SIZE", text, parse_size);
		g_array_append_val(sizes, size);
		in_prose |= !!strchr(text, ' ');
		/* In "100, 500 and 200 KB", the unit may be meant for all. */
		if (any_plain && in_prose && size != g_ascii_strtoull(text, NULL, 10))
			step_malformed(step,
				       "'%.80s' has a unit, but a size before it has none; give each its own",
				       text);
		any_plain |= !text[strspn(text, G_CSET_DIGITS)];
		if (take_keyword(step, "(in") && !take_keyword(step, "order)"))
			step_bad_usage(step, "unexpected '(in'");
	} while (step_has_words(step));
}

static void run_holes(struct step *step)
{
	g_autoptr(GArray) list = g_array_new(false, false, sizeof(uint64_t));
	const uint64_t *sizes;

	step->setup = SETUP_HOLES;
	step->unexplained = true;
	take_sizes(step, list);
	sizes = &g_array_index(list, uint64_t, 0);
	if (!step_ready(step) || !step_suit_heap(step, sizes, list->len))
		return;
	if (stats_of(step->script->heap).live_blocks)
		step_refuse(step, EBUSY, "holes needs an empty heap; put a heap line before it");
	else if (holes_fit(step, sizes, list->len))
		reserve_around(step, sizes, list->len);
}

static const struct step_type holes_step = {
	"holes", "SIZE...", "leave only these free, from offset 0, a granule apart", run_holes
};

REGISTER_STEP(holes_step);
