// SPDX-License-Identifier: GPL-2.0
#include "common/text.h"
#include "reclaim.h"

static char *refuse(int heap, int err, const char *why, struct refusal *refusal)
{
	*refusal = refusal_of_handle(heap, err, 0, "");
	if (*why)
		g_strlcpy(refusal->why, why, sizeof(refusal->why));
	return NULL;
}

char *reclaim_compact(int heap, struct json_object *row, struct refusal *refusal)
{
	struct kheap_compaction done;
	int err = kheap_compact(heap, &done);

	if (err)
		return refuse(heap, err, done.why, refusal);
	row_u64(row, "moved_blocks", done.moved_blocks);
	row_u64(row, "moved_bytes", done.moved_bytes);
	return g_strdup_printf("moved %llu block%s, %llu bytes", done.moved_blocks,
			       plural(done.moved_blocks), done.moved_bytes);
}

char *reclaim_collect(int heap, struct json_object *row, struct refusal *refusal)
{
	struct kheap_collection done;
	int err = kheap_collect(heap, &done);

	if (err)
		return refuse(heap, err, done.why, refusal);
	row_u64(row, "freed_blocks", done.freed_blocks);
	row_u64(row, "freed_bytes", done.freed_bytes);
	return g_strdup_printf("freed %llu block%s, %llu bytes", done.freed_blocks,
			       plural(done.freed_blocks), done.freed_bytes);
}
