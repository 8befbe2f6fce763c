// SPDX-License-Identifier: GPL-2.0
/* Scripts, with Silberschatz's commands. */
#include "fuzz.h"
#include "script/script.h"

void fuzz(const char *path)
{
	const struct script_options options = { .output = SCRIPT_SILENT, .check_only = true };

	script_run_file(path, &options);
}
