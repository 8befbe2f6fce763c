// SPDX-License-Identifier: GPL-2.0
/*
 * The lists of malloc.py, from Operating Systems: Three Easy Pieces. "+10"
 * allocates, and "-0" frees what the first allocation gave. That simulator
 * rounds a size up to its alignment, then adds the header, and aligns no address.
 */
#include <stdio.h>
#include <string.h>

#include "common/size.h"
#include "heap/stats.h"
#include "map/map.h"
#include "ostep.h"

#define DATA_KEY "ostep"

static const struct dialect ostep = { "best-fit,size=100,coalesce=off", true };

struct simulator {
	uint64_t base;
	uint64_t alignment;
	uint64_t allocations;
};

static struct simulator *simulator_of(struct script *script)
{
	struct simulator *simulator = g_datalist_get_data(&script->data, DATA_KEY);

	if (!simulator) {
		simulator = g_new0(struct simulator, 1);
		simulator->base = OSTEP_BASE_DEFAULT;
		g_datalist_set_data_full(&script->data, DATA_KEY, simulator, g_free);
	}
	return simulator;
}

static void show_free_list(struct step *step, uint64_t base)
{
	struct map map;

	if (!step_show(step))
		return;
	step_explain(step);
	map = map_read(step->script->heap, NULL);
	printf("    Free List [ Size %llu ]: ", stats_of(step->script->heap).holes);
	for (size_t i = 0; i < map.count; i++)
		if (!extent_is_used(&map.extents[i]))
			printf("[ addr:%llu sz:%llu ]", base + map.extents[i].offset,
			       map.extents[i].size);
	putchar('\n');
	map_release(&map);
}

static uint64_t round_up(uint64_t size, uint64_t alignment)
{
	uint64_t padding = alignment ? (alignment - size % alignment) % alignment : 0;

	return size + MIN(padding, UINT64_MAX - size);
}

static void report_address(struct step *step, const char *name, uint64_t size, uint64_t searched)
{
	uint64_t start = simulator_of(step->script)->base + step->request.offset;
	uint64_t header = script_header_size(step->script);
	g_autofree char *note = header ? g_strdup_printf("header at %" PRIu64 ", ", start) : NULL;

	row_u64(step->row, "address", start + header);
	row_u64(step->row, "searched", searched);
	step_say(step, "%s = Alloc(%" PRIu64 ") returned %" PRIu64
		 " (%ssearched %" PRIu64 " elements)",
		 name, size, start + header, note ?: "", searched);
}

static void run_plus(struct step *step)
{
	uint64_t size = take_size(step, "the size"), searched;
	struct script *script = step->script;
	g_autofree char *name = NULL;
	struct simulator *simulator;

	step->op = "alloc";
	if (!step_ready_for(step, &ostep))
		return;
	simulator = simulator_of(script);
	name = g_strdup_printf("ptr[%" PRIu64 "]", simulator->allocations++);
	step->request.size = round_up(size, simulator->alignment);
	searched = stats_of(script->heap).search_steps;
	if (step_alloc(step, name))
		report_address(step, name, size, stats_of(script->heap).search_steps - searched);
	show_free_list(step, simulator->base);
}

static void run_minus(struct step *step)
{
	uint64_t index = take_value(step, "the index", parse_number);
	g_autofree char *name = g_strdup_printf("ptr[%" PRIu64 "]", index);

	step->op = "free";
	if (!step_ready_for(step, &ostep))
		return;
	if (step_free(step, name))
		step_say(step, "Free(%s) returned 0", name);
	show_free_list(step, simulator_of(step->script)->base);
}

static void run_neither(struct step *step)
{
	step_malformed(step, "'%.80s' is not +SIZE or -INDEX", step->text);
}

bool is_ostep_list(const char *text)
{
	return *text == '+' || *text == '-';
}

void script_run_ostep_list(struct script *script, const char *text)
{
	static const struct step_type plus = { "+", "SIZE", NULL, run_plus };
	static const struct step_type minus = { "-", "INDEX", NULL, run_minus };
	static const struct step_type neither = { "", "", NULL, run_neither };
	g_auto(GStrv) items = g_strsplit_set(text, ", \t", 0);

	for (char **each = items; *each && !script->malformed; each++) {
		const char *item = *each;

		if (is_ostep_list(item))
			script_run_step(script, *item == '+' ? &plus : &minus, item, item + 1);
		else if (*item)
			script_run_step(script, &neither, item, item);
	}
}

static void run_settings(struct step *step)
{
	uint64_t base = OSTEP_BASE_DEFAULT, alignment = 0;
	struct simulator *simulator;

	while (step_has_words(step)) {
		const char *value, *key = take_option(step, &value);

		if (!g_ascii_strcasecmp(key, "base"))
			base = parse_operand(step, key, value, parse_size);
		else if (!g_ascii_strcasecmp(key, "align"))
			alignment = parse_operand(step, key, value, parse_size);
		else
			step_bad_usage(step, "ostep has no option '%.80s'", key);
	}
	if (base > INT64_MAX)
		step_malformed(step, "the base address is too large");
	if (!step_ready_for(step, &ostep))
		return;
	simulator = simulator_of(step->script);
	simulator->base = base;
	simulator->alignment = alignment;
}

static const struct step_type settings_step = {
	"ostep", "[base=N] [align=N]", "set up for OSTEP's lists, such as +10,+5,-0", run_settings
};

REGISTER_STEP(settings_step);
