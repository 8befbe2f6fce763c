// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/error.h"
#include "common/error.h"

#include "common/text.h"
#include "model.h"
#include "placement.h"

struct bench {
	const struct rule *rule;
	struct model model;
	struct block *slots;
	uint64_t requested, granted;
	const struct step *asked, *answer;
	struct finding finding;
};

static char *describe_step(const struct step *step)
{
	switch (step->code) {
	case STEP_ALLOC:
		return g_strdup_printf("alloc b%u %llu", step->slot, step->size);
	case STEP_REALLOC:
		return g_strdup_printf("realloc b%u %llu", step->slot, step->size);
	case STEP_FREE:
		return g_strdup_printf("free b%u", step->slot);
	case STEP_COMPACT:
		return g_strdup("compact");
	default:
		return g_strdup_printf("after compact, b%u", step->slot);
	}
}

/* Returns false. */
static G_GNUC_PRINTF(2, 3) bool wrong(struct bench *bench, const char *format, ...)
{
	g_autofree char *step = describe_step(bench->asked);
	g_autofree char *words = NULL;
	va_list args;

	va_start(args, format);
	words = g_strdup_vprintf(format, args);
	va_end(args);
	bench->finding.kind = format;
	snprintf(bench->finding.words, sizeof(bench->finding.words), "%s: %s", step, words);
	return false;
}

static bool has_failed(struct bench *bench)
{
	__s64 error = bench->answer->error;

	if (error > 0 || error < -4095)
		wrong(bench, "returned %lld, which is neither 0 nor a negative errno", error);
	else if (error)
		wrong(bench, "failed with -%s", errno_name(-error));
	return error;
}

/* A policy with no fixed rule may round up, so only a hole of twice the size condemns it. */
static bool judge_refusal(struct bench *bench, uint64_t align)
{
	uint64_t size = bench->asked->size << !bench->rule->prefers;
	struct range room = rule_place(bench->rule, &bench->model, size, align);

	return !room.size ||
	       wrong(bench, "refused with -ENOSPC, although there is room at %" PRIu64,
		     room.offset);
}

static bool is_legal(struct bench *bench, struct range got, uint64_t align)
{
	const struct model *model = &bench->model;
	const struct block *other;

	if (got.size < bench->asked->size)
		return wrong(bench, "granted only %" PRIu64 " bytes%s", got.size,
			     bench->asked->size > UINT32_MAX ? ", as if it had 32 bits" : "");
	if (got.offset >= model->size || got.size > model->size - got.offset)
		return wrong(bench,
			     "got %" PRIu64 " bytes at %" PRIu64 ", which passes the heap's end",
			     got.size, got.offset);
	if ((got.offset | got.size) % model->granule)
		return wrong(bench, "got %" PRIu64 " bytes at %" PRIu64
			     ", but both must be multiples of the granule", got.size, got.offset);
	if (align && got.offset % align)
		return wrong(bench, "got offset %" PRIu64 ", which is not aligned to %" PRIu64,
			     got.offset, align);
	other = model_overlap(model, got);
	return !other ||
	       wrong(bench, "got %" PRIu64 " bytes at %" PRIu64 ", which overlaps b%td, %" PRIu64
		     " bytes at %" PRIu64, got.size, got.offset, other - bench->slots,
		     other->range.size, other->range.offset);
}

static bool follows_rule(struct bench *bench, struct range got, uint64_t align)
{
	struct range right;

	if (!bench->rule->prefers)
		return true;
	right = rule_place(bench->rule, &bench->model, bench->asked->size, align);
	if (!right.size)
		return wrong(bench, "got offset %" PRIu64 ", but this rule has no room",
			     got.offset);
	if (got.size != right.size)
		return wrong(bench, "granted %" PRIu64 " bytes, but should grant %" PRIu64,
			     got.size, right.size);
	return got.offset == right.offset ||
	       wrong(bench, "got offset %" PRIu64 ", but the rule takes %s, at %" PRIu64,
		     got.offset, bench->rule->words, right.offset);
}

static void release(struct bench *bench, struct block *block)
{
	model_remove(&bench->model, block);
	bench->requested -= block->requested;
	bench->granted -= block->range.size;
}

static bool judge_placing(struct bench *bench, struct block *block)
{
	struct range got = { bench->answer->offset, bench->answer->granted };
	bool stays = block->live && got.offset == block->range.offset;

	if (bench->answer->error == -ENOSPC)
		return judge_refusal(bench, block->align);
	if (has_failed(bench))
		return false;
	if (stays)
		release(bench, block);
	if (!is_legal(bench, got, block->align) ||
	    !(stays || follows_rule(bench, got, block->align)))
		return false;
	if (block->live)
		release(bench, block);

	block->range = got;
	block->requested = bench->asked->size;
	model_add(&bench->model, block);
	bench->requested += block->requested;
	bench->granted += got.size;
	bench->finding.peak_live = MAX(bench->finding.peak_live, bench->requested);
	bench->finding.high_water = MAX(bench->finding.high_water, range_end(got));
	return true;
}

static bool knows_block(struct bench *bench, const struct block *block)
{
	const struct step *answer = bench->answer;

	if (answer->error == -ENOENT)
		return wrong(bench, "the policy has lost the live block at %" PRIu64,
			     block->range.offset);
	if (has_failed(bench))
		return false;
	return (answer->told_size == block->requested && answer->granted == block->range.size) ||
	       wrong(bench,
		     "gave size %llu and granted %llu, but the block has %" PRIu64 " and %" PRIu64,
		     answer->told_size, answer->granted, block->requested, block->range.size);
}

static bool judge_move(struct bench *bench, const struct block *block)
{
	__u64 told = bench->answer->offset;

	if (told == block->range.offset)
		return knows_block(bench, block);
	if (block->pinned)
		return wrong(bench, "is pinned, but was moved to %llu", told);
	return wrong(bench,
		     "is at %llu as far as move() was told, but should slide to %" PRIu64 "%s",
		     told, block->range.offset, block->align ? " and keep its alignment" : "");
}

static bool judge_answer(struct bench *bench)
{
	const struct step *asked = bench->asked;
	struct block *block = &bench->slots[asked->slot];

	if (asked->code == STEP_COMPACT) {
		model_compact(&bench->model);
		return !has_failed(bench);
	}
	if (asked->code == STEP_ALLOC)
		*block = (struct block){ .align = asked->align, .pinned = asked->pinned };
	else if (!block->live)
		return true;
	if (asked->code == STEP_FIND)
		return judge_move(bench, block);
	if (asked->code != STEP_FREE)
		return judge_placing(bench, block);
	if (!knows_block(bench, block))
		return false;
	release(bench, block);
	return true;
}

static bool judge_audit(struct bench *bench, const struct game *played)
{
	uint64_t free_bytes = bench->model.size - bench->granted;
	const struct step *answer = bench->answer;
	const struct rule *rule = bench->rule;
	g_autoptr(GArray) holes = rule->holes(&bench->model);

	if (answer->check_failed) {
		g_autofree char *raw = g_strndup(played->why, sizeof(played->why));
		g_autofree char *why = printable(raw);

		return wrong(bench, "afterwards the policy's own check says: %s", why);
	}
	if (answer->free_bytes != free_bytes)
		return wrong(bench, "afterwards walk shows %llu free bytes, not %" PRIu64,
			     answer->free_bytes, free_bytes);
	return !rule->too_many_holes || answer->holes == holes->len ||
	       wrong(bench, "afterwards there are %llu holes, not %u: %s", answer->holes,
		     holes->len,
		     answer->holes > holes->len ? rule->too_many_holes : rule->too_few_holes);
}

struct finding judge_placements(const struct plan *plan, const struct game *played)
{
	const struct game *game = plan->game;
	g_autofree struct block *slots = g_new0(struct block, game->slots);
	g_autoptr(GPtrArray) blocks = g_ptr_array_new();
	struct model model = { game->size, game->granule, blocks };
	struct bench bench = { plan->test->rule, model, .slots = slots };

	while (bench.finding.steps < game->steps) {
		bench.asked = &game->step[bench.finding.steps];
		bench.answer = &played->step[bench.finding.steps++];
		if (!judge_answer(&bench) || (bench.asked->audit && !judge_audit(&bench, played)))
			break;
	}
	return bench.finding;
}
