/* SPDX-License-Identifier: GPL-2.0 */
/* Pictures of a heap, for a terminal. */
#ifndef KHEAP_MAP_H
#define KHEAP_MAP_H

#include <glib.h>
#include <libkheap.h>

#include "heap/refusal.h"

struct map {
	struct kheap_info info;
	const struct kheap_extent *extents;
	size_t count;
	/* NULL, or the names of blocks, keyed by pointers to their offsets. */
	GHashTable *names;
	GArray *storage;
};

/* Takes over @names. */
struct map map_read(int heap, GHashTable *names);
void map_release(struct map *map);

/* A policy that was caught at fault shows no extents. Returns true, with the reason, if so. */
bool map_is_refused(const struct map *map, int heap, struct refusal *refusal);

/* The block's name, or NULL. */
const char *map_name(const struct map *map, const struct kheap_extent *extent);

/* What the extent holds, in a few words that are safe to print. Free it. */
char *map_caption(const struct map *map, const struct kheap_extent *extent);

/* The strip, then a table or buddy's tree; for a crowded heap, only if @all. */
void map_print(const struct map *map, bool all);
void map_print_strip(const struct map *map);
void map_print_tree(const struct map *map);

void row_extent(struct json_object *row, const struct map *map, const struct kheap_extent *extent);

/* Adds "extents", an array. */
void row_map(struct json_object *row, const struct map *map);

/* Such as "hole". */
const char *extent_kind_name(const struct kheap_extent *extent);

static inline bool extent_is_used(const struct kheap_extent *extent)
{
	return extent->kind == KHEAP_EXTENT_BLOCK || extent->kind == KHEAP_EXTENT_PIECE;
}

#endif
