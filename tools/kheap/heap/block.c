// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "block.h"
#include "common/size.h"
#include "description.h"

static const char * const fit_names[] = {
	[KHEAP_FIT_FIRST] = "first-fit",
	[KHEAP_FIT_NEXT] = "next-fit",
	[KHEAP_FIT_BEST] = "best-fit",
	[KHEAP_FIT_WORST] = "worst-fit",
};

const char *parse_fit(const char *text, uint64_t *fit)
{
	g_autofree char *name = description_tidy(text);

	for (*fit = KHEAP_FIT_FIRST; *name && *fit < G_N_ELEMENTS(fit_names); ++*fit)
		if (!g_ascii_strncasecmp(fit_names[*fit], name, strlen(name)))
			return NULL;
	return "is not first, next, best or worst fit";
}

const char *parse_within(const char *text, struct kheap_placement *placement)
{
	uint64_t low = 0, high = 0;
	const char *problem = parse_window(text, &low, &high);

	/* To the module, an end of 0 is no limit. Here it is an empty window, to be refused. */
	placement->low = high ? low : 1;
	placement->high = high ?: 1;
	return problem;
}

const char *parse_boundary(const char *text, struct kheap_placement *placement)
{
	uint64_t boundary = 0;
	const char *problem = parse_size(text, &boundary);

	placement->boundary = boundary;
	return problem;
}

const char *parse_from(const char *text, struct kheap_placement *placement)
{
	if (g_ascii_strcasecmp(text, "top"))
		return "is not top";
	placement->flags |= KHEAP_PLACE_TOP;
	return NULL;
}

const char *fit_name(unsigned int fit)
{
	return fit_names[fit];
}

GString *block_read(int heap, uint64_t handle, const char *name, uint64_t offset, uint64_t length,
		    uint64_t limit, struct refusal *refusal)
{
	/* An empty read at the far end has the module check the range before we allocate. */
	int err = kheap_read(heap, handle, offset + MIN(length, UINT64_MAX - offset), NULL, 0);
	g_autoptr(GString) bytes = NULL;

	if (!err && length > limit) {
		*refusal = (struct refusal){ .error = E2BIG, .remedy = "Read it in parts." };
		snprintf(refusal->why, sizeof(refusal->why), "one read gives at most %s as text",
			 size_exact(limit).text);
		return NULL;
	}
	if (!err) {
		bytes = g_string_set_size(g_string_new(NULL), length);
		err = kheap_read(heap, handle, offset, bytes->str, length);
	}
	if (err) {
		*refusal = refusal_of_handle(heap, err, handle, name);
		return NULL;
	}
	return g_steal_pointer(&bytes);
}

void row_block(struct json_object *row, const struct kheap_block *block)
{
	row_handle(row, "handle", block->handle);
	row_u64(row, "size", block->size);
	row_u64(row, "offset", block->offset);
	row_u64(row, "granted", block->granted);
}
