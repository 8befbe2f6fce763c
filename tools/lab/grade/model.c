// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "model.h"

static struct block *nth_block(const struct model *model, size_t index)
{
	return index < model->blocks->len ? model->blocks->pdata[index] : NULL;
}

static uint64_t round_up(uint64_t value, uint64_t unit)
{
	return unit ? (value + unit - 1) & -unit : value;
}

/* The first offset from @offset on whose address is aligned. */
static uint64_t aligned(const struct model *model, uint64_t offset, uint64_t align)
{
	return round_up(model->base + offset, align) - model->base;
}

/* The index of the first block that ends after @offset. */
static size_t first_past(const struct model *model, uint64_t offset)
{
	size_t low = 0, high = model->blocks->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (range_end(nth_block(model, middle)->range) <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void model_add(struct model *model, struct block *block)
{
	g_ptr_array_insert(model->blocks, first_past(model, block->range.offset), block);
	block->live = true;
}

void model_remove(struct model *model, struct block *block)
{
	g_ptr_array_remove_index(model->blocks, first_past(model, block->range.offset));
	block->live = false;
}

const struct block *model_overlap(const struct model *model, struct range range)
{
	const struct block *block = nth_block(model, first_past(model, range.offset));

	return block && block->range.offset < range_end(range) ? block : NULL;
}

void model_compact(struct model *model)
{
	struct block *block;
	uint64_t floor = 0;

	for (size_t i = 0; (block = nth_block(model, i)); i++) {
		if (!block->pinned)
			block->range.offset = aligned(model, floor, block->align);
		floor = range_end(block->range);
	}
}

static GArray *gaps_from(const struct model *model, size_t first)
{
	GArray *holes = g_array_new(false, false, sizeof(struct range));

	for (size_t i = first; i <= model->blocks->len; i++) {
		const struct block *above = nth_block(model, i);
		struct range gap = { i ? range_end(nth_block(model, i - 1)->range) : 0, 0 };

		gap.size = (above ? above->range.offset : model->size) - gap.offset;
		if (gap.size)
			g_array_append_val(holes, gap);
	}
	return holes;
}

static GArray *all_gaps(const struct model *model)
{
	return gaps_from(model, 0);
}

static GArray *top_gap(const struct model *model)
{
	return gaps_from(model, model->blocks->len);
}

/* Once all buddies have merged, each gap is tiled by the largest aligned powers of two. */
static GArray *buddy_holes(const struct model *model)
{
	GArray *holes = g_array_new(false, false, sizeof(struct range));
	g_autoptr(GArray) gaps = all_gaps(model);

	for (size_t i = 0; i < gaps->len; i++) {
		struct range gap = g_array_index(gaps, struct range, i), hole = gap;

		for (; hole.offset < range_end(gap); hole.offset += hole.size) {
			hole.size = UINT64_C(1) << 62;
			while (aligned(model, hole.offset, hole.size) != hole.offset ||
			       range_end(hole) > range_end(gap))
				hole.size /= 2;
			g_array_append_val(holes, hole);
		}
	}
	return holes;
}

static bool never(G_GNUC_UNUSED struct range hole, G_GNUC_UNUSED struct range lower)
{
	return false;
}

static bool is_smaller(struct range hole, struct range lower)
{
	return hole.size < lower.size;
}

#define FIT_HOLES						\
	.holes = all_gaps,					\
	.too_many_holes = "holes that touch were not merged",	\
	.too_few_holes = "a hole is missing"

static const struct rule rules[] = {
	{ "first", "the first hole that fits", FIT_HOLES, .prefers = never },
	{ "best", "the lowest of the smallest holes that fit", FIT_HOLES, .prefers = is_smaller },
	{ "buddy", "the lower half of the lowest of the smallest holes that fit", buddy_holes,
	  is_smaller, true, "free buddies were not merged",
	  "holes that are not buddies were merged" },
	{ "stack", "the space above the highest live block", top_gap, .prefers = never },
	{ "any", .holes = all_gaps },
};

const struct rule *rule_named(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
		if (!strcmp(rules[i].name, name))
			return &rules[i];
	return NULL;
}

struct range rule_place(const struct rule *rule, const struct model *model, uint64_t size,
			uint64_t align)
{
	g_autoptr(GArray) holes = rule->holes(model);
	struct range chosen = {};

	size = round_up(size, model->granule);
	while (rule->powers_of_two && (size & (size - 1)))
		size += size & -size;
	for (size_t i = 0; i < holes->len; i++) {
		struct range hole = g_array_index(holes, struct range, i);

		if (aligned(model, hole.offset, align) + size <= range_end(hole) &&
		    (!chosen.size || (rule->prefers && rule->prefers(hole, chosen))))
			chosen = hole;
	}
	return (struct range){ aligned(model, chosen.offset, align), chosen.size ? size : 0 };
}
