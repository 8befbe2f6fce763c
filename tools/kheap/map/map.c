// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/table.h"
#include "common/size.h"
#include "common/text.h"
#include "heap/device.h"
#include "map.h"

/* More than this would scroll the strip off a screen. */
#define LISTED_MAX 48

const char *extent_kind_name(const struct kheap_extent *extent)
{
	static const char * const names[] = {
		[KHEAP_EXTENT_HOLE] = "hole",
		[KHEAP_EXTENT_BLOCK] = "block",
		[KHEAP_EXTENT_PIECE] = "piece",
		[KHEAP_EXTENT_SLOT] = "slot",
	};

	return extent->kind < G_N_ELEMENTS(names) ? names[extent->kind] : "unknown";
}

struct map map_read(int heap, GHashTable *names)
{
	struct map map = { .names = names, .storage = device_extents(heap) };

	map.info = device_info(heap);
	map.extents = &g_array_index(map.storage, struct kheap_extent, 0);
	map.count = map.storage->len;
	return map;
}

void map_release(struct map *map)
{
	g_clear_pointer(&map->names, g_hash_table_unref);
	g_clear_pointer(&map->storage, g_array_unref);
}

bool map_is_refused(const struct map *map, int heap, struct refusal *refusal)
{
	if (!map->count)
		*refusal = refusal_of_handle(heap, -EUCLEAN, 0, "");
	return !map->count;
}

const char *map_name(const struct map *map, const struct kheap_extent *extent)
{
	return map->names ? g_hash_table_lookup(map->names, &extent->offset) : NULL;
}

char *map_caption(const struct map *map, const struct kheap_extent *extent)
{
	g_autofree char *name = printable(map_name(map, extent) ?: extent_kind_name(extent));

	if (extent->kind == KHEAP_EXTENT_BLOCK && extent->requested != extent->size)
		return g_strdup_printf("%s (asked for %s)", name,
				       size_exact(extent->requested).text);
	return g_steal_pointer(&name);
}

static void print_table(const struct map *map)
{
	struct table *table = table_new(">OFFSET", ">SIZE", "HOLDS", NULL);

	for (size_t i = 0; i < map->count; i++) {
		g_autofree char *caption = map_caption(map, &map->extents[i]);

		table_cell(table, "%llu", map->extents[i].offset);
		table_cell(table, "%llu", map->extents[i].size);
		table_cell(table, "%s", caption);
	}
	table_print(table);
}

void map_print(const struct map *map, bool all)
{
	map_print_strip(map);
	if (map->count > LISTED_MAX && !all)
		printf("%zu blocks and holes; --all, or 'map all' in a script, lists them\n",
		       map->count);
	else if (!strcmp(map->info.policy, "buddy"))
		map_print_tree(map);
	else
		print_table(map);
}

void row_extent(struct json_object *row, const struct map *map, const struct kheap_extent *extent)
{
	const char *name = map_name(map, extent);

	row_u64(row, "offset", extent->offset);
	row_u64(row, "size", extent->size);
	row_string(row, "kind", extent_kind_name(extent));
	if (extent->kind == KHEAP_EXTENT_BLOCK)
		row_u64(row, "requested", extent->requested);
	if (name)
		row_string(row, "name", name);
}

void row_map(struct json_object *row, const struct map *map)
{
	struct json_object *extents = row_array(row, "extents");

	for (size_t i = 0; extents && i < map->count; i++)
		row_extent(row_object(extents, NULL), map, &map->extents[i]);
}
