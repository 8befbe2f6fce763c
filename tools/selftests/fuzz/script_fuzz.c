// SPDX-License-Identifier: GPL-2.0
/* Scripts, with Silberschatz's commands. */
#include "fuzz.h"
#include "script/script.h"

void fuzz(const char *path)
{
	script_run_file(path, &(struct script_options){ .output = SCRIPT_SILENT, .check_only = true });
}
