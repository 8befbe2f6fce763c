// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "registry.h"

static int compare_names(const void *a, const void *b)
{
	const char *const *const *first = a, *const *const *second = b;

	return strcmp(**first, **second);
}

void *sort_by_name(const void *objects, size_t count)
{
	void **sorted = g_new0(void *, count + 1);

	memcpy(sorted, objects, count * sizeof(*sorted));
	qsort(sorted, count, sizeof(*sorted), compare_names);
	return sorted;
}
