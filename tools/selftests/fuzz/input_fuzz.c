// SPDX-License-Identifier: GPL-2.0
/* gzip, line endings, and telling the forms apart. */
#include "fuzz.h"

void fuzz(const char *path)
{
	fuzz_trace(path, NULL);
}
