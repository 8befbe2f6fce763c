// SPDX-License-Identifier: GPL-2.0
/* `compact`, `pin`, `unpin` and `collect`, and the steps on pointers and roots. */
#include <errno.h>

#include "common/size.h"
#include "step.h"

void step_reclaim(struct step *step, reclaim_action action)
{
	g_autofree char *result = action(step->script->heap, step->row, &step->refusal);

	if (result)
		step_say(step, "%s", result);
}

static void run_compact(struct step *step)
{
	if (step_ready(step))
		step_reclaim(step, reclaim_compact);
}

static const struct step_type compact_step = {
	"compact", "", "move the unpinned blocks together", run_compact
};

REGISTER_STEP(compact_step);

static void run_collect(struct step *step)
{
	if (step_ready(step))
		step_reclaim(step, reclaim_collect);
}

static const struct step_type collect_step = {
	"collect", "", "free the blocks that no root reaches", run_collect
};

REGISTER_STEP(collect_step);

static bool check_count(struct step *step, const struct named_block *block, const char *reference,
			int err)
{
	if (err)
		step->refusal = refusal_of_count(step->script->heap, err, block->handle,
						 block->name, reference);
	return !err;
}

static void run_pin(struct step *step)
{
	struct named_block *block = step_ready_block(step, take_word(step, "NAME"));

	if (block)
		check_count(step, block, "pin", kheap_pin(step->script->heap, block->handle, NULL));
}

static const struct step_type pin_step = { "pin", "NAME", "keep a block in place", run_pin };

REGISTER_STEP(pin_step);

static void run_unpin(struct step *step)
{
	struct named_block *block = step_ready_block(step, take_word(step, "NAME"));

	if (block)
		check_count(step, block, "pin", kheap_unpin(step->script->heap, block->handle));
}

static const struct step_type unpin_step = { "unpin", "NAME", "undo a pin", run_unpin };

REGISTER_STEP(unpin_step);

static void apply_pointers(struct kheap_block *request, uint64_t count)
{
	request->pointers = clamp_to_u32(count);
}

static const struct alloc_option pointers_option = { "pointers", parse_size, apply_pointers };

REGISTER_ALLOC_OPTION(pointers_option);

static void run_link(struct step *step)
{
	const char *name = take_word(step, "NAME");
	uint32_t slot = clamp_to_u32(take_value(step, "SLOT", parse_number));
	const char *target_name = take_keyword(step, "null") ? NULL : take_word(step, "TARGET");
	struct named_block *block = step_ready_block(step, name), *target = NULL;
	int heap = step->script->heap, err;

	if (block && target_name)
		target = step_other_block(step, "target", target_name);
	if (!block || step->refusal.error)
		return;
	err = kheap_link(heap, block->handle, slot, target ? target->handle : 0);
	if (err)
		step->refusal = refusal_of_link(heap, err, block->handle, block->name,
						target ? target->name : "null");
}

static const struct step_type link_step = {
	"link", "NAME SLOT TARGET|null", "store a pointer in a block", run_link
};

REGISTER_STEP(link_step);

/* Each name has one root, and may not give up another name's. */
static void run_drop(struct step *step)
{
	struct named_block *block = step_ready_block(step, take_word(step, "NAME"));
	int heap = step->script->heap;
	struct kheap_block place;

	if (!block)
		return;
	script_track(step->script, block);
	if (!block->dropped)
		block->dropped = check_count(step, block, "root", kheap_drop(heap, block->handle));
	else if (step_check_handle(step, block, kheap_locate(heap, block->handle, &place)))
		step_refuse(step, EINVAL, "%.80s has been dropped already", block->name);
}

static const struct step_type drop_step = {
	"drop", "NAME", "end a name's hold on its block", run_drop
};

REGISTER_STEP(drop_step);

/* Make @name a root for the block, which messages call @known_as. */
static void add_name(struct step *step, struct named_block *name, uint64_t handle,
		     const char *known_as)
{
	int heap = step->script->heap;
	struct kheap_block place;
	int err = kheap_root(heap, handle) ?: kheap_locate(heap, handle, &place);

	if (err)
		step->refusal = refusal_of_count(heap, err, handle, known_as, "root");
	else
		step_name_block(step, name, &place);
}

static struct named_block *ready_on_other(struct step *step, const char *key, const char *name)
{
	return step_ready(step) ? step_other_block(step, key, name) : NULL;
}

static void run_alias(struct step *step)
{
	const char *name = take_word(step, "NEW"), *old_name = take_word(step, "NAME");
	struct named_block *old = ready_on_other(step, "target", old_name);
	struct named_block *new = old ? step_new_block(step, name) : NULL;

	if (new)
		add_name(step, new, old->handle, old->name);
}

static const struct step_type alias_step = {
	"alias", "NEW NAME", "give a block a second name, and so a second root", run_alias
};

REGISTER_STEP(alias_step);

static void run_follow(struct step *step)
{
	const char *name = take_word(step, "NEW"), *from_name = take_word(step, "NAME");
	uint32_t slot = clamp_to_u32(take_value(step, "SLOT", parse_number));
	struct named_block *from = ready_on_other(step, "from", from_name);
	struct named_block *new = from ? step_new_block(step, name) : NULL;
	int heap = step->script->heap, err;
	g_autofree char *known_as = NULL;
	uint64_t target;

	if (!new)
		return;
	known_as = g_strdup_printf("%.80s[%u]", from->name, slot);
	err = kheap_follow(heap, from->handle, slot, &target);
	if (err)
		step->refusal = refusal_of_link(heap, err, from->handle, from->name, known_as);
	else if (!target)
		step_refuse(step, ENOENT, "%s is null", known_as);
	else
		add_name(step, new, target, known_as);
}

static const struct step_type follow_step = {
	"follow", "NEW NAME SLOT", "name the block that a pointer leads to", run_follow
};

REGISTER_STEP(follow_step);

static void expect_life(struct step *step, bool wanted)
{
	struct named_block *block = step_ready_block(step, take_word(step, "NAME"));
	struct kheap_block place;

	if (step->refusal.error)
		expectation_failed(step, "%s", step->refusal.why);
	else if (block && !kheap_locate(step->script->heap, block->handle, &place) != wanted)
		expectation_failed(step, wanted ? "it was freed" : "it is live");
}

static void expect_live(struct step *step)
{
	expect_life(step, true);
}

static const struct step_type live_expectation = {
	"live", "NAME", "a block has not been freed", expect_live
};

REGISTER_EXPECTATION(live_expectation);

static void expect_freed(struct step *step)
{
	expect_life(step, false);
}

static const struct step_type freed_expectation = {
	"freed", "NAME", "a block has been freed, or collected", expect_freed
};

REGISTER_EXPECTATION(freed_expectation);
