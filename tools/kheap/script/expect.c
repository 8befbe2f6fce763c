// SPDX-License-Identifier: GPL-2.0
/* `expect`, which lets a script check its own answers. */
#include <errno.h>
#include <string.h>

#include "common/error.h"
#include "common/size.h"
#include "common/text.h"
#include "heap/device.h"
#include "heap/stats.h"
#include "step.h"

enum { BELOW = 1, EQUAL = 2, ABOVE = 4 };

static const struct relation {
	const char *sign;
	unsigned int allows;
} relations[] = {
	{ "=", EQUAL }, { "==", EQUAL }, { "!=", BELOW | ABOVE },
	{ "<", BELOW }, { "<=", BELOW | EQUAL }, { ">", ABOVE }, { ">=", ABOVE | EQUAL },
};

struct comparison {
	const struct relation *relation;
	uint64_t value;
};

void expectation_failed(struct step *step, const char *format, ...)
{
	struct script *script = step->script;
	g_autofree char *found = NULL;
	va_list args;

	va_start(args, format);
	found = g_strdup_vprintf(format, args);
	va_end(args);
	step_refuse(step, EINVAL, "FAILED: %s", found);
	if (!script->failed_expectations++)
		script->first_failed_line = script->line;
}

static struct comparison take_comparison(struct step *step)
{
	struct comparison comparison = { .relation = relations };

	for (size_t i = 0; i < G_N_ELEMENTS(relations); i++) {
		if (take_keyword(step, relations[i].sign)) {
			comparison.relation = &relations[i];
			break;
		}
	}
	comparison.value = take_size(step, "the number");
	return comparison;
}

static void compare(struct step *step, uint64_t actual, struct comparison wanted)
{
	unsigned int order = actual < wanted.value ? BELOW : actual > wanted.value ? ABOVE : EQUAL;

	if (!(wanted.relation->allows & order))
		expectation_failed(step, "it is %" PRIu64, actual);
}

static void expect_ok(struct step *step)
{
	if (step_ready(step) && step->script->last.error)
		expectation_failed(step, "it was refused: %s", step->script->last.why);
}

static const struct step_type ok_expectation = { "ok", "", "the last step succeeded", expect_ok };

REGISTER_EXPECTATION(ok_expectation);

static void expect_refused(struct step *step)
{
	const char *reason = step_has_words(step) ? take_word(step, "") : NULL;
	const struct refusal *last = &step->script->last;
	const char *cause = kheap_cause_name(last->cause);

	script_allow_refusal(step->script);
	if (!step_ready(step))
		return;
	if (!last->error)
		expectation_failed(step, "it succeeded");
	else if (reason && g_ascii_strcasecmp(reason, errno_name(last->error)) &&
		 g_ascii_strcasecmp(reason, cause))
		expectation_failed(step, "the error was %s, with cause %s", errno_name(last->error),
				   cause);
}

static const struct step_type refused_expectation = {
	"refused", "[ERRNO|CAUSE]", "the last step was refused", expect_refused
};

REGISTER_EXPECTATION(refused_expectation);

static void expect_value(struct step *step)
{
	g_autoptr(GString) wanted = take_text(step);
	const GString *value = step->script->last_value;

	if (step_ready(step) && !g_string_equal(value, wanted)) {
		g_autofree char *text = printable_bytes(value->str, value->len);

		expectation_failed(step, "it is \"%s\"", text);
	}
}

static const struct step_type value_expectation = {
	"value", "TEXT", "the last read, get or return gave this", expect_value
};

REGISTER_EXPECTATION(value_expectation);

/* An extent as textbooks write it: SIZE@OFFSET. */
static void append_extent(GString *list, uint64_t size, uint64_t offset)
{
	g_string_append_printf(list, " %s@%s", size_exact(size).text, size_exact(offset).text);
}

static void take_extent(struct step *step, GString *list)
{
	g_auto(GStrv) parts = g_strsplit(take_word(step, "SIZE@OFFSET"), "@", 2);
	uint64_t size;

	if (g_strv_length(parts) < 2) {
		step_bad_usage(step, "'%.80s' is not SIZE@OFFSET", parts[0] ?: "");
		return;
	}
	size = parse_operand(step, "SIZE", parts[0], parse_size);
	append_extent(list, size, parse_operand(step, "OFFSET", parts[1], parse_size));
}

static void expect_block(struct step *step)
{
	g_autoptr(GString) wanted = g_string_new(NULL);
	g_autoptr(GString) actual = g_string_new(NULL);
	const char *name = take_word(step, "NAME");
	struct named_block *block;
	struct kheap_block place;

	take_extent(step, wanted);
	block = step_ready_block(step, name);
	if (block && step_check_handle(step, block,
				       kheap_locate(step->script->heap, block->handle, &place))) {
		append_extent(actual, place.granted, place.offset);
		if (!g_string_equal(actual, wanted))
			expectation_failed(step, "it is%s", actual->str);
	} else if (step->refusal.error) {
		expectation_failed(step, "%s", step->refusal.why);
	}
}

static const struct step_type block_expectation = {
	"block", "NAME SIZE@OFFSET", "a block takes this extent", expect_block
};

REGISTER_EXPECTATION(block_expectation);

static void expect_free(struct step *step)
{
	g_autoptr(GString) wanted = g_string_new(NULL);
	g_autoptr(GString) actual = g_string_new(NULL);
	g_autoptr(GArray) extents = NULL;

	while (step_has_words(step))
		take_extent(step, wanted);
	if (!step_ready(step))
		return;
	extents = device_extents(step->script->heap);
	for (size_t i = 0; i < extents->len; i++) {
		const struct kheap_extent *extent = &g_array_index(extents, struct kheap_extent, i);

		if (extent->kind == KHEAP_EXTENT_HOLE)
			append_extent(actual, extent->size, extent->offset);
	}
	if (!g_string_equal(actual, wanted))
		expectation_failed(step, "the holes are%s", actual->len ? actual->str : " gone");
}

static const struct step_type free_expectation = {
	"free", "[SIZE@OFFSET]...", "these are all the holes, in address order", expect_free
};

REGISTER_EXPECTATION(free_expectation);

static void expect_statistic(struct step *step)
{
	const char *name = take_word(step, "the subject");
	const struct statistic *statistic = statistic_named(name);
	struct comparison wanted;
	struct kheap_stats stats;

	if (!statistic)
		step_bad_usage(step, "cannot expect '%.80s', which 'stats' does not list", name);
	wanted = take_comparison(step);
	if (!step_ready(step))
		return;
	stats = stats_of(step->script->heap);
	compare(step, statistic_value(statistic, &stats), wanted);
}

static void run_expect(struct step *step)
{
	step->observes_only = true;
	step_say(step, "ok");
	for (size_t i = 0; i < registry_count(kheap_expectations); i++) {
		const struct step_type *subject = registry_entry(kheap_expectations, i);

		if (take_keyword(step, subject->name)) {
			step->type = subject;
			step->prefix = "expect ";
			subject->run(step);
			return;
		}
	}
	expect_statistic(step);
}

static const struct step_type expect_step = {
	"expect", "STATISTIC [<|<=|!=|>=|>] N", "a statistic has this value", run_expect
};

REGISTER_STEP(expect_step);
