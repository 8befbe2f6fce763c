// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"
#include "common/error.h"
#include "named.h"

const char *heap_operand(int argc, char **argv)
{
	return command_operands(argc, argv, 0, 1) ? argv[optind] : DEFAULT_HEAP;
}

struct json_object *heap_row(bool json, const char *name)
{
	struct json_object *row = json ? row_new() : NULL;

	row_string(row, "heap", name);
	return row;
}

void fail_refused(struct json_object *row, const char *name, struct refusal refusal)
{
	row_bool(row, "ok", false);
	row_refusal(row, &refusal);
	row_print(row);
	fail(EXIT_FAILURE, refusal.remedy, "heap '%s': %s", name, refusal.why);
}
