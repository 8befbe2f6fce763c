// SPDX-License-Identifier: GPL-2.0
/* A list as it comes from the command line, where it may hold any byte. */
#include "fuzz.h"
#include "script/ostep.h"

void fuzz(const char *path)
{
	const struct script_options options = { .output = SCRIPT_SILENT, .check_only = true };
	struct script *script = script_new("the list", &options);
	g_autofree char *list = NULL;

	g_assert(g_file_get_contents(path, &list, NULL, NULL));
	script_run_ostep_list(script, list);
	script_finish(script);
}
