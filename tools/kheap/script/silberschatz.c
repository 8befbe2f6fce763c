// SPDX-License-Identifier: GPL-2.0
/* The commands of the contiguous allocation project in Operating System Concepts. */
#include <stdio.h>

#include "common/size.h"
#include "common/text.h"
#include "heap/block.h"
#include "heap/device.h"
#include "heap/stats.h"
#include "map/map.h"
#include "step.h"

static const struct dialect silberschatz = { "first-fit,size=1M", true };

static void run_rq(struct step *step)
{
	const char *name = take_label(step, "NAME");
	const char *size = take_phrase(step, "SIZE");
	const struct kheap_policy_info *policy;

	step->op = "alloc";
	step->request.size = parse_operand(step, "SIZE", size, parse_size);
	/* A B that ends the line is best fit, though it was taken for the unit of bytes. */
	if (g_str_has_suffix(size, " B") || g_str_has_suffix(size, " b"))
		step->request.fit = KHEAP_FIT_BEST;
	if (step_has_words(step))
		step->request.fit = parse_operand(step, "the strategy", take_phrase(step, ""),
						  parse_fit);
	if (!step_ready_for(step, &silberschatz))
		return;
	/* The letter means nothing to a policy that has no fits to choose from. */
	policy = device_policy(step->script->info.policy);
	if (policy && !(policy->flags & KHEAP_POLICY_FIT))
		step->request.fit = KHEAP_FIT_DEFAULT;
	step_alloc(step, name);
}

static const struct step_type rq_step = {
	"rq", "NAME SIZE [F|B|W|N]", "Silberschatz's alloc, with its fit", run_rq
};

REGISTER_STEP(rq_step);

static void run_rl(struct step *step)
{
	const char *name = take_word(step, "NAME");

	step->op = "free";
	if (step_ready_for(step, &silberschatz))
		step_free(step, name);
}

static const struct step_type rl_step = { "rl", "NAME", "Silberschatz's free", run_rl };

REGISTER_STEP(rl_step);

static void run_c(struct step *step)
{
	step->op = "compact";
	if (step_ready_for(step, &silberschatz))
		step_reclaim(step, reclaim_compact);
}

static const struct step_type c_step = { "c", "", "Silberschatz's compact", run_c };

REGISTER_STEP(c_step);

static void print_addresses(const struct map *map)
{
	for (size_t i = 0; i < map->count; i++) {
		const struct kheap_extent *extent = &map->extents[i];
		g_autofree char *name = printable(map_name(map, extent) ?: "");

		printf("Addresses [%llu:%llu] %s%s\n", extent->offset,
		       extent->offset + extent->size - 1,
		       extent_is_used(extent) ? "Process " : "Unused", name);
	}
}

static void run_stat(struct step *step)
{
	struct kheap_stats stats;
	struct map map;

	step->op = "stats";
	if (!step_ready_for(step, &silberschatz))
		return;
	stats = stats_of(step->script->heap);
	map = map_read(step->script->heap, script_block_names(step->script));
	row_stats(step->row, &stats);
	row_map(step->row, &map);
	if (!map_is_refused(&map, step->script->heap, &step->refusal) && step_show(step))
		print_addresses(&map);
	map_release(&map);
}

static const struct step_type stat_step = {
	"stat", "", "Silberschatz's list of addresses", run_stat
};

REGISTER_STEP(stat_step);
