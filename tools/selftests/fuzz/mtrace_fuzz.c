// SPDX-License-Identifier: GPL-2.0
#include "fuzz.h"

void fuzz(const char *path)
{
	fuzz_trace(path, &mtrace_form);
}
