// SPDX-License-Identifier: GPL-2.0
/* stats and map, which change no heap. */
#include <stdio.h>

#include "cli/command.h"
#include "heap/device.h"
#include "heap/stats.h"
#include "map/map.h"
#include "named.h"

static int run_stats(int argc, char **argv)
{
	bool json = command_wants_json(argc, argv);
	const char *name = heap_operand(argc, argv);
	struct json_object *row = heap_row(json, name);
	struct kheap_stats stats = stats_of(device_open_heap(name));

	if (!json)
		stats_print(&stats);
	row_stats(row, &stats);
	row_print(row);
	return 0;
}

static const struct command stats_command = {
	.name = "stats",
	.operands = "[HEAP]",
	.summary = "show a heap's statistics",
	.details = ON_DEFAULT_HEAP,
	.examples = "kheap stats\n"
		    "kheap stats --json lab | jq .largest_hole\n",
	.options = json_only_options,
	.run = run_stats,
};

REGISTER_COMMAND(stats_command);

static int run_map(int argc, char **argv)
{
	bool json = false, all = false;
	struct refusal refusal;
	const char *name;
	struct map map;
	int key, heap;

	while ((key = command_option(argc, argv)) != -1) {
		json |= key == 'j';
		all |= key == 'a';
	}
	name = heap_operand(argc, argv);
	heap = device_open_heap(name);
	map = map_read(heap, NULL);
	if (map_is_refused(&map, heap, &refusal))
		fail_refused(heap_row(json, name), name, refusal);
	for (size_t i = 0; json && i < map.count; i++) {
		struct json_object *row = row_new();

		row_extent(row, &map, &map.extents[i]);
		row_print(row);
	}
	if (!json) {
		printf("heap '%s': %s\n", map.info.name, map.info.description);
		map_print(&map, all);
	}
	map_release(&map);
	return 0;
}

static const struct command_option map_options[] = {
	{ "all", 'a', NULL, "list every block and hole, however many" },
	OPTION_JSON,
	{}
};

static const struct command map_command = {
	.name = "map",
	.operands = "[HEAP]",
	.summary = "draw a heap's blocks and holes",
	.details = "The strip fits the terminal, or COLUMNS, and has colour on a terminal unless\n"
		   "NO_COLOR is set. A buddy heap also shows its tree of splits.\n"
		   ON_DEFAULT_HEAP,
	.examples = "kheap map\n"
		    "kheap map --json lab | jq 'select(.kind == \"hole\").size'\n",
	.options = map_options,
	.run = run_map,
};

REGISTER_COMMAND(map_command);
