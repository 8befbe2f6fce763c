// SPDX-License-Identifier: GPL-2.0
/* `alloc`, `realloc`, `free`, `write` and `read`. */
#include <errno.h>

#include "common/size.h"
#include "common/text.h"
#include "heap/block.h"
#include "heap/description.h"
#include "heap/device.h"
#include "step.h"

static void report_place(struct step *step, struct named_block *block,
			 const struct kheap_block *place, bool just_cut)
{
	block->offset = place->offset;
	row_u64(step->row, "offset", place->offset);
	row_u64(step->row, "granted", place->granted);
	if (place->granted % 1024 || place->offset % 1024)
		step_say(step, "%llu byte%s at %llu", place->granted, plural(place->granted),
			 place->offset);
	else
		step_say(step, "%llu bytes at %llu (%s at %s)", place->granted, place->offset,
			 size_exact(place->granted).text, size_exact(place->offset).text);
	step_mention_hole(step, place, just_cut);
}

static void bind_name(struct named_block *block, uint64_t handle)
{
	block->handle = handle;
	block->freed = false;
	block->dropped = false;
}

void step_name_block(struct step *step, struct named_block *block, const struct kheap_block *place)
{
	bind_name(block, place->handle);
	report_place(step, block, place, false);
}

/*
 * A heap with no list of holes refuses any request that names a fit. Such a refusal must not
 * pass for the answer to an exercise.
 */
static bool lacks_list(const struct step *step)
{
	const struct kheap_info *info = &step->script->info;
	const struct kheap_policy_info *policy = device_policy(info->policy);

	return step->request.fit && policy && policy->flags & KHEAP_POLICY_FIT &&
	       !description_find(info->description, "index");
}

static bool check_request(struct step *step, const struct named_block *block, int err)
{
	row_u64(step->row, "size", step->request.size);
	if (err && err != -EINPROGRESS)
		step->refusal = refusal_of_placement(step->script->heap, err, &step->request,
						     &step->placement, block->name);
	step_mention_top(step, block->name);
	return !err;
}

bool step_alloc(struct step *step, const char *name)
{
	struct named_block *block = step_new_block(step, name);
	const struct script *script = step->script;
	int err;

	if (!block)
		return false;
	if (script->info.flags & KHEAP_HEAP_WAITS)
		err = step_alloc_or_wait(step, block);
	else
		err = kheap_place(script->heap, &step->request, &step->placement);
	step->must_succeed = err == -EINVAL && script->separators->len && lacks_list(step);
	if (!check_request(step, block, err))
		return false;
	bind_name(block, step->request.handle);
	report_place(step, block, &step->request, true);
	return true;
}

bool step_free(struct step *step, const char *name)
{
	struct named_block *block = step_block(step, name);

	if (!block)
		return false;
	script_track(step->script, block);
	if (!step_check_handle(step, block, kheap_free(step->script->heap, block->handle)))
		return false;
	block->freed = true;
	return true;
}

/* Returns whether @key is that of a constraint. */
static bool take_constraint(struct step *step, const char *key, const char *value)
{
	const char *problem;

	if (!g_ascii_strcasecmp(key, "within"))
		problem = parse_within(value, &step->placement);
	else if (!g_ascii_strcasecmp(key, "boundary"))
		problem = parse_boundary(value, &step->placement);
	else if (!g_ascii_strcasecmp(key, "from"))
		problem = parse_from(value, &step->placement);
	else
		return false;
	if (problem)
		step_bad_usage(step, "%s '%.80s' %s", key, value, problem);
	return true;
}

static void take_alloc_option(struct step *step)
{
	const char *value, *key = take_option(step, &value);

	if (take_constraint(step, key, value))
		return;
	for (size_t i = 0; i < registry_count(kheap_alloc_options); i++) {
		const struct alloc_option *option = registry_entry(kheap_alloc_options, i);

		if (!g_ascii_strcasecmp(option->key, key)) {
			option->apply(&step->request,
				      parse_operand(step, key, value, option->parse));
			return;
		}
	}
	step_bad_usage(step, "alloc has no option '%.80s'%s", key, step_list_hint(step));
}

void take_request(struct step *step)
{
	step->request.size = take_size(step, "SIZE");
	while (step_has_words(step)) {
		if (take_keyword(step, "exact"))
			step->placement.flags |= KHEAP_PLACE_EXACT;
		else
			take_alloc_option(step);
	}
}

static void run_alloc(struct step *step)
{
	const char *name = take_label(step, "NAME");

	take_request(step);
	if (step_ready(step))
		step_alloc(step, name);
}

static const struct step_type alloc_step = {
	"alloc",
	"NAME SIZE [align=N] [within=LOW:HIGH] [KEY=VALUE]... [exact]",
	"allocate a block", run_alloc
};

REGISTER_STEP(alloc_step);

static const struct alloc_option align_option = { "align", parse_size, kheap_set_align };

REGISTER_ALLOC_OPTION(align_option);

static void apply_policy(struct kheap_block *request, uint64_t fit)
{
	request->fit = fit;
}

static const struct alloc_option policy_option = { "policy", parse_fit, apply_policy };

REGISTER_ALLOC_OPTION(policy_option);

static void run_realloc(struct step *step)
{
	const char *name = take_label(step, "NAME");
	uint64_t size = take_size(step, "SIZE");
	struct named_block *block = step_ready_block(step, name);

	if (!block)
		return;
	step->request = (struct kheap_block){ .handle = block->handle, .size = size };
	if (check_request(step, block, kheap_realloc(step->script->heap, &step->request)))
		report_place(step, block, &step->request, false);
}

static const struct step_type realloc_step = {
	"realloc", "NAME SIZE", "resize a block", run_realloc
};

REGISTER_STEP(realloc_step);

static void run_free(struct step *step)
{
	const char *name = take_word(step, "NAME");

	if (step_ready(step))
		step_free(step, name);
}

static const struct step_type free_step = { "free", "NAME", "free a block", run_free };

REGISTER_STEP(free_step);

static void run_write(struct step *step)
{
	const char *name = take_word(step, "NAME");
	uint64_t offset = take_value(step, "OFFSET", parse_size);
	g_autoptr(GString) text = take_text(step);
	struct named_block *block = step_ready_block(step, name);

	if (block)
		step_check_handle(step, block, kheap_write(step->script->heap, block->handle,
							   offset, text->str, text->len));
}

static const struct step_type write_step = {
	"write", "NAME OFFSET TEXT", "store the rest of the line in a block", run_write
};

REGISTER_STEP(write_step);

static void run_read(struct step *step)
{
	const char *name = take_word(step, "NAME");
	uint64_t offset = take_size(step, "OFFSET");
	uint64_t length = take_size(step, "LENGTH");
	struct named_block *block = step_ready_block(step, name);
	GString *value = step->script->last_value;
	g_autoptr(GString) bytes = NULL;
	g_autofree char *text = NULL;

	g_string_truncate(value, 0);
	if (block)
		bytes = block_read(step->script->heap, block->handle, block->name, offset, length,
				   READ_AS_TEXT_MAX, &step->refusal);
	if (!bytes)
		return;
	g_string_append_len(value, bytes->str, bytes->len);
	row_bytes(step->row, "value", bytes->str, bytes->len);
	text = printable_bytes(bytes->str, bytes->len);
	step_say(step, "\"%s\"", text);
}

static const struct step_type read_step = {
	"read", "NAME OFFSET LENGTH", "show bytes of a block", run_read
};

REGISTER_STEP(read_step);
