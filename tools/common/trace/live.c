// SPDX-License-Identifier: GPL-2.0
/*
 * Most traces number their blocks from 0, and those ids index an array, which
 * keeps recent blocks together in the cache. Any other name goes in a hash table
 * with linear probing, never more than half full. A name is in one or the other.
 */
#include <glib.h>
#include <string.h>

#include "live.h"

#define FIRST_BITS	6
#define FIRST_IDS	1024
#define GOLDEN_RATIO	0x9e3779b97f4a7c15

struct live_entry {
	uint64_t id;
	uint32_t space;
	/* The tag plus one, so that an entry of zeroes is empty and holds NO_TAG. */
	uint32_t tag_above;
};

static size_t mask_of(const struct live_map *map)
{
	return ((size_t)1 << map->bits) - 1;
}

static size_t home_of(const struct live_map *map, uint64_t id, uint32_t space)
{
	uint64_t hash = (id + ((uint64_t)space << 40)) * GOLDEN_RATIO;

	/* With only one multiplication, evenly spaced addresses would hash close together. */
	return (hash ^ (hash >> 32)) * GOLDEN_RATIO >> (64 - map->bits);
}

/* The name's entry, or the empty one where it belongs. */
static struct live_entry *find(const struct live_map *map, uint64_t id, uint32_t space)
{
	for (size_t at = home_of(map, id, space);; at = (at + 1) & mask_of(map)) {
		struct live_entry *entry = &map->entries[at];

		if (!entry->tag_above || (entry->id == id && entry->space == space))
			return entry;
	}
}

static void grow(struct live_map *map)
{
	g_autofree struct live_entry *old = map->entries;
	size_t length = mask_of(map) + 1;

	map->bits++;
	map->entries = g_new0(struct live_entry, 2 * length);
	for (size_t i = 0; i < length; i++)
		if (old[i].tag_above)
			*find(map, old[i].id, old[i].space) = old[i];
}

/* Moves up the entries that a search could no longer reach across the gap. */
static void close_gap(struct live_map *map, size_t gap)
{
	size_t mask = mask_of(map);

	for (size_t at = (gap + 1) & mask; map->entries[at].tag_above; at = (at + 1) & mask) {
		const struct live_entry *entry = &map->entries[at];

		if (((at - home_of(map, entry->id, entry->space)) & mask) >= ((at - gap) & mask)) {
			map->entries[gap] = *entry;
			gap = at;
		}
	}
	map->entries[gap].tag_above = 0;
}

static uint32_t hash_put(struct live_map *map, struct block_name name, uint32_t tag)
{
	struct live_entry *entry = find(map, name.id, name.space);
	uint32_t old = entry->tag_above - 1;

	*entry = (struct live_entry){ name.id, name.space, tag + 1 };
	if (old == NO_TAG && ++map->count > mask_of(map) / 2)
		grow(map);
	return old;
}

static uint32_t hash_take(struct live_map *map, struct block_name name)
{
	struct live_entry *entry = find(map, name.id, name.space);
	uint32_t old = entry->tag_above - 1;

	if (old != NO_TAG) {
		close_gap(map, entry - map->entries);
		map->count--;
	}
	return old;
}

static void cover_ids(struct live_map *map, size_t ids)
{
	map->by_id = g_renew(uint32_t, map->by_id, ids);
	memset(map->by_id + map->ids, 0xff, (ids - map->ids) * sizeof(*map->by_id));
	map->ids = ids;
}

void live_init(struct live_map *map)
{
	*map = (struct live_map){ .bits = FIRST_BITS };
	map->entries = g_new0(struct live_entry, mask_of(map) + 1);
	cover_ids(map, FIRST_IDS);
}

void live_destroy(struct live_map *map)
{
	g_free(map->by_id);
	g_free(map->entries);
}

uint32_t live_take(struct live_map *map, struct block_name name)
{
	uint32_t old = name.space || name.id >= map->ids ? NO_TAG : map->by_id[name.id];

	if (old == NO_TAG)
		return map->count ? hash_take(map, name) : NO_TAG;
	map->by_id[name.id] = NO_TAG;
	return old;
}

uint32_t live_put(struct live_map *map, struct block_name name, uint32_t tag)
{
	uint32_t old;

	/* The array grows with the blocks seen, so a few huge ids cannot blow it up. */
	map->puts++;
	if (!name.space && name.id >= map->ids && name.id / 2 < map->puts)
		cover_ids(map, 2 * name.id);
	if (name.space || name.id >= map->ids)
		return hash_put(map, name, tag);
	old = live_take(map, name);
	map->by_id[name.id] = tag;
	return old;
}
