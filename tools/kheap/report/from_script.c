// SPDX-License-Identifier: GPL-2.0
/* Runs a script on each heap, and notes what stands where after each step. */
#include <inttypes.h>
#include <string.h>

#include "common/error.h"
#include "common/input.h"
#include "common/progress.h"
#include "heap/description.h"
#include "heap/device.h"
#include "map/map.h"
#include "replay/choice.h"
#include "report.h"
#include "script/script.h"

#define SPANS_MAX (10 * SCRIPT_STEPS_MAX)

/* A longer script is no exercise, and on every policy would make a very large page. */
#define COMPARED_STEPS_MAX 250

struct line {
	unsigned long number;
	bool refusal_expected;
	char text[];
};

struct watcher {
	const char *source;
	struct history *history;
	/* The indices of the spans that stood after the last step, in address order. */
	GArray *standing;
	unsigned int heaps;
	/* The script picks fits or heaps itself, so another policy would mean nothing. */
	bool picks_policy;
};

static G_NORETURN void fail_too_long(const char *source)
{
	fail(EXIT_USAGE, "Draw a part of it, or write it as a trace, which may be far longer.",
	     "%s: a report draws at most %d steps of a script, and %d blocks and holes", source,
	     SCRIPT_STEPS_MAX, SPANS_MAX);
}

static bool starts_with_word(const char *text, const char *word)
{
	return strcspn(text, " \t") == strlen(word) &&
	       !g_ascii_strncasecmp(text, word, strlen(word));
}

/*
 * The lines are kept in memory, since standard input can be read only once. `expect` lines are
 * left out, since they hold only for the script's own policy.
 */
static GPtrArray *read_lines(struct input *in, const char *text)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	struct line *line = NULL;

	for (; text; text = input_line(in)) {
		g_autofree char *step = script_clean_line(text);
		bool expects = starts_with_word(step, "expect");

		if (expects && line &&
		    starts_with_word(g_strchug(step + strlen("expect")), "refused"))
			line->refusal_expected = true;
		if (!*step || expects)
			continue;
		if (lines->len == SCRIPT_STEPS_MAX)
			fail_too_long(in->name);
		line = g_malloc0(sizeof(*line) + strlen(text) + 1);
		line->number = in->line;
		memcpy(line->text, text, strlen(text) + 1);
		g_ptr_array_add(lines, line);
	}
	if (in->error[0])
		fail(EXIT_USAGE, NULL, "%s", in->error);
	return lines;
}

static struct span *standing_span(const struct watcher *watcher, size_t index)
{
	return &g_array_index(watcher->history->spans, struct span,
			      g_array_index(watcher->standing, size_t, index));
}

static void extend_spans(struct watcher *watcher, const struct map *map, size_t step)
{
	GArray *standing = g_array_new(false, false, sizeof(size_t));
	GArray *spans = watcher->history->spans;
	size_t old = 0;

	for (size_t i = 0; i < map->count; i++) {
		const struct kheap_extent *extent = &map->extents[i];
		struct span span = { *extent, g_intern_string(map_name(map, extent)), step, step };
		struct span *same = NULL;
		size_t index = spans->len;

		for (; old < watcher->standing->len; old++) {
			same = standing_span(watcher, old);
			if (same->extent.offset >= extent->offset)
				break;
		}
		if (same && same->name == span.name &&
		    !memcmp(&same->extent, extent, sizeof(*extent))) {
			same->last = step;
			index = g_array_index(watcher->standing, size_t, old);
		} else {
			g_array_append_val(spans, span);
		}
		g_array_append_val(standing, index);
	}
	g_array_unref(watcher->standing);
	watcher->standing = standing;
}

static void observe(struct script *script, const struct script_outcome *outcome, void *context)
{
	struct step_note note = {
		g_strdup(outcome->text), g_strdup(outcome->message), outcome->error
	};
	struct map map = map_read(outcome->heap, script_block_names(script));
	struct watcher *watcher = context;
	struct history *history = watcher->history;
	size_t step = history->notes->len + 1;

	g_array_append_val(history->notes, note);
	if (note.refused)
		g_array_append_val(history->refusals, step);
	history_sample(history, step, outcome->heap);
	extend_spans(watcher, &map, step);
	history->result.info = map.info;
	map_release(&map);
	if (step > SCRIPT_STEPS_MAX || history->spans->len > SPANS_MAX)
		fail_too_long(watcher->source);

	watcher->heaps += !strcmp(outcome->op, "heap");
	watcher->picks_policy |= watcher->heaps > 1 || starts_with_word(note.text, "rq") ||
			       outcome->picks_fit;
	progress_show(-1, "%s: step %zu", history->result.info.policy, step);
}

/*
 * Runs the script on @heap, or on its own heap if that is NULL. If the script cannot run
 * there, this exits, or returns no history if @tentative.
 */
static struct watcher watch(const char *source, const GPtrArray *lines, const char *heap,
			    const char *label, bool tentative)
{
	struct watcher watcher = {
		.source = source,
		.history = history_new(label),
		.standing = g_array_new(false, false, sizeof(size_t)),
	};
	const struct script_options options = {
		.heap = heap, .output = SCRIPT_SILENT, .observe = observe, .context = &watcher,
		.tentative = tentative,
	};
	struct script *script = script_new(source, &options);
	struct history *history = watcher.history;

	for (size_t i = 0; i < lines->len; i++) {
		const struct line *line = lines->pdata[i];

		if (!script_run_line(script, line->number, line->text))
			break;
		if (line->refusal_expected)
			script_allow_refusal(script);
	}
	g_clear_pointer(&watcher.standing, g_array_unref);
	if (script_finish(script) == EXIT_USAGE) {
		if (!tentative)
			exit(EXIT_USAGE);
		g_clear_pointer(&watcher.history, history_free);
		return watcher;
	}
	if (!history->samples->len)
		fail(EXIT_USAGE, NULL, "%s has no step that uses a heap", source);
	history->result.stats =
		g_array_index(history->samples, struct sample, history->samples->len - 1).stats;
	history->result.failed = history->refusals->len;
	history->label = history->label ?: g_strdup(history->result.info.policy);
	return watcher;
}

/* Describes a heap with @policy, which takes the keys that it lacks from the script's heap. */
static char *describe_like(const char *policy, const struct kheap_info *own, uint64_t size)
{
	static const char *const keys[] = { "size", "granule", "reclaim", "on-failure", "poison" };
	GString *description = g_string_new(policy);

	if (size && !description_find(policy, "size"))
		g_string_append_printf(description, ",size=%" PRIu64, size);
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		description_inherit(description, keys[i], own->description);
	return g_string_free(description, false);
}

static void watch_policy(struct report *report, const GPtrArray *lines, const char *policy,
			 const struct kheap_info *own, uint64_t size, bool tentative)
{
	g_autofree char *heap = describe_like(policy, own, size);
	struct history *history = watch(report->name, lines, heap, policy, tentative).history;

	if (history)
		g_ptr_array_add(report->histories, history);
}

/* The script's heap, then each other general policy that can run the same exercise. */
static void watch_all_policies(struct report *report, const GPtrArray *lines,
			       const struct watcher *own)
{
	const struct kheap_info *info = &own->history->result.info;
	g_autoptr(GPtrArray) others = choice_new();

	g_ptr_array_add(report->histories, own->history);
	if (own->picks_policy || own->history->notes->len > COMPARED_STEPS_MAX ||
	    !(device_policy(info->policy)->flags & KHEAP_POLICY_GENERAL))
		return;
	choice_default(others);
	for (size_t i = 0; i < others->len; i++)
		if (strcmp(others->pdata[i], info->policy))
			watch_policy(report, lines, others->pdata[i], info, 0, true);
}

/* How much of a heap the script uses. What `holes` reserves above its last hole is not use. */
static uint64_t reach_of(const struct history *history)
{
	uint64_t reach = 1;

	for (size_t i = 0; i < history->spans->len; i++) {
		const struct span *span = &g_array_index(history->spans, struct span, i);
		uint64_t size = span_is_reserved(span) ? 0 : span->extent.size;

		if (extent_is_used(&span->extent))
			reach = MAX(reach, span->extent.offset + size);
	}
	return reach;
}

static void choose_scales(struct report *report)
{
	for (size_t i = 0; i < report->histories->len; i++) {
		struct history *history = history_at(report, i);
		uint64_t reach = reach_of(history), size = history->result.stats.size;

		history->top = reach > size / 4 ? MAX(size, reach) : reach + reach / 4 + 1;
		report->steps = MAX(report->steps, history->notes->len);
	}
}

void report_script(struct report *report, struct input *in, const char *first, GPtrArray *choice,
		   uint64_t size)
{
	g_autoptr(GPtrArray) lines = read_lines(in, first);
	struct watcher own = watch(report->name, lines, NULL, NULL, false);

	report->is_script = true;
	if (!choice->len && !size) {
		watch_all_policies(report, lines, &own);
	} else {
		const struct kheap_info *info = &own.history->result.info;
		bool named = choice->len;

		choice_default(choice);
		for (size_t i = 0; i < choice->len; i++)
			watch_policy(report, lines, choice->pdata[i], info, size, !named);
		/* No policy could run the script. Running its own again prints the reason. */
		if (!report->histories->len)
			watch_policy(report, lines, info->policy, info, size, false);
		history_free(own.history);
	}
	choose_scales(report);
}
