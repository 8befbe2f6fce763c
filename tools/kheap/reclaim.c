// SPDX-License-Identifier: GPL-2.0
/* Compacting and collecting, and the refusals of pointers and counts, in words. */
#include <errno.h>
#include <glib.h>
#include <stdio.h>

#include "reclaim.h"

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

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

uint32_t narrow_count(uint64_t count)
{
	return MIN(count, UINT32_MAX);
}

struct refusal refusal_of_link(int heap, int err, uint64_t handle, const char *name,
			       const char *target_name)
{
	struct kheap_block block;
	bool holder_lives = !kheap_locate(heap, handle, &block);
	struct refusal refusal = refusal_of_handle(heap, err, handle,
						   holder_lives ? target_name : name);

	if (err == -ERANGE) {
		snprintf(refusal.why, sizeof(refusal.why),
			 "no such slot: block %.80s has %u pointer%s, counted from 0", name,
			 block.pointers, plural(block.pointers));
		refusal.remedy = "Allocate the block with more pointers.";
	}
	return refusal;
}

struct refusal refusal_of_count(int heap, int err, uint64_t handle, const char *name,
				const char *reference)
{
	struct refusal refusal = refusal_of_handle(heap, err, handle, name);

	if (err == -EINVAL)
		snprintf(refusal.why, sizeof(refusal.why), "block %.80s has no %s", name,
			 reference);
	else if (err == -EOVERFLOW)
		snprintf(refusal.why, sizeof(refusal.why), "block %.80s has %d %ss already", name,
			 KHEAP_COUNT_MAX, reference);
	return refusal;
}
