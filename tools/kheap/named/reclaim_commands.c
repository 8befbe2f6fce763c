// SPDX-License-Identifier: GPL-2.0
/* compact and collect, on a named heap. */
#include <stdio.h>

#include "cli/command.h"
#include "heap/device.h"
#include "heap/reclaim.h"
#include "named.h"

static int run_action(int argc, char **argv, reclaim_action action)
{
	bool json = command_wants_json(argc, argv);
	const char *name = heap_operand(argc, argv);
	struct json_object *row = heap_row(json, name);
	struct refusal refusal;
	g_autofree char *result = action(device_open_heap(name), row, &refusal);

	if (!result)
		fail_refused(row, name, refusal);
	if (!json)
		puts(result);
	row_bool(row, "ok", true);
	row_print(row);
	return 0;
}

static int run_compact(int argc, char **argv)
{
	return run_action(argc, argv, reclaim_compact);
}

static const struct command compact_command = {
	.name = "compact",
	.operands = "[HEAP]",
	.summary = "move a heap's blocks together, so that its holes join",
	.details = "Handles stay good, and pinned blocks stay put. The fits, tlsf and buddy can.\n"
		   ON_DEFAULT_HEAP,
	.examples = "kheap compact\n"
		    "kheap compact --json lab | jq .moved_bytes\n",
	.options = json_only_options,
	.run = run_compact,
};

REGISTER_COMMAND(compact_command);

static int run_collect(int argc, char **argv)
{
	return run_action(argc, argv, reclaim_collect);
}

static const struct command collect_command = {
	.name = "collect",
	.operands = "[HEAP]",
	.summary = "free the blocks that no root reaches",
	.details = "The heap needs reclaim=refcount, mark-sweep or conservative.\n" ON_DEFAULT_HEAP,
	.examples = "kheap create lab tlsf,reclaim=mark-sweep\n"
		    "kheap drop lab $(kheap alloc --quiet lab 100)\n"
		    "kheap collect lab\n",
	.options = json_only_options,
	.run = run_collect,
};

REGISTER_COMMAND(collect_command);
