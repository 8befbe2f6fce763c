// SPDX-License-Identifier: GPL-2.0
/* `holes`, which sets up a textbook's exercise by reserving all the rest of the heap. */
#include <errno.h>
#include <inttypes.h>

#include "stats.h"
#include "step.h"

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
				    "the holes, a granule apart, need more than %llu bytes",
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
	GArray *separators = script->separators;
	size_t before = separators->len;
	uint64_t offset = 0;

	for (size_t i = 0; i < count && !step->refusal.error; i++) {
		uint64_t gap;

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
}

static void run_holes(struct step *step)
{
	g_autoptr(GArray) list = g_array_new(false, false, sizeof(uint64_t));
	const uint64_t *sizes;

	do {
		uint64_t size = take_size(step, "SIZE");

		g_array_append_val(list, size);
	} while (step_has_words(step));
	sizes = &g_array_index(list, uint64_t, 0);
	if (!step_ready(step) || !holes_fit(step, sizes, list->len))
		return;
	if (stats_of(step->script->heap).live_blocks)
		step_refuse(step, EBUSY,
			    "holes needs an empty heap; put it just after the heap line");
	else
		reserve_around(step, sizes, list->len);
	step->unexplained = true;
}

static const struct step_type holes_step = {
	"holes", "SIZE...", "leave only these free, from offset 0, a granule apart", run_holes
};

REGISTER_STEP(holes_step);
