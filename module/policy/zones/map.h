/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From an offset to its run, with no lock.
 *
 *   arena   |  [ run A ][ block ][ run B|   ][ run C ]  |          |
 *   cell             0                        1              2
 *   map           A -> B                   B -> C            -
 *
 * The arena is cut into cells, and each cell has a chain of the runs that overlap it, lowest
 * first. One link in each run is enough, since only its last cell can have a run after it.
 *
 * The cells are the leaves of a radix tree, like a page table. The tree has nodes only where
 * there are runs, and is only as tall as the highest run needs.
 *
 * The map is changed under the heap's lock, and then it is exact. A reader that holds no lock
 * may meet a node or a run that has been used again, and so get a wrong run or none.
 */
#ifndef _KHEAP_ZONES_MAP_H
#define _KHEAP_ZONES_MAP_H

#include <kheap/pool.h>

#include "run.h"

/* The granules in a cell, and the entries in a node, as logarithms. */
#define CELL_BITS	8
#define NODE_BITS	5
#define NODE_ENTRIES	BIT(NODE_BITS)
/* An entry is a run, or else a node's address plus this. */
#define NODE_TAG	1

struct map_node {
	/* A pool links its spares through their first word. */
	void *spare_link;
	/* Each entry covers 2^shift bytes. */
	unsigned int shift;
	void *entry[NODE_ENTRIES];
};

struct zones_map {
	void *root;
	/* The root covers the offsets below this. */
	u64 limit;
	unsigned int cell_shift;
	struct kheap_pool nodes;
};

void kheap_map_init(struct kheap_arena *arena, struct zones_map *map);
int kheap_map_prepare(struct kheap_arena *arena, struct zones_map *map, u64 offset, u64 end);
void kheap_map_prune(struct zones_map *map, u64 offset, u64 end);
void kheap_map_add(struct zones_map *map, struct zones_run *run);
void kheap_map_remove(struct zones_map *map, struct zones_run *run);

static __always_inline bool map_is_node(const void *entry)
{
	return (unsigned long)entry & NODE_TAG;
}

static __always_inline struct map_node *map_node(void *entry)
{
	return entry - NODE_TAG;
}

static __always_inline void **map_entry(struct map_node *node, u64 offset)
{
	return &node->entry[(offset >> READ_ONCE(node->shift)) % NODE_ENTRIES];
}

/* The only run that can hold @offset, which may be anything. It is never NULL. */
static __always_inline struct zones_run *map_find(const struct zones_map *map, u64 offset)
{
	void *entry = READ_ONCE(map->root);
	struct zones_run *run;

	while (map_is_node(entry))
		entry = READ_ONCE(*map_entry(map_node(entry), offset));
	/* An offset beyond the root has wrapped round to some cell, and is past all its runs. */
	for (run = entry; offset >= READ_ONCE(run->end); run = READ_ONCE(run->next_in_cell))
		if (unlikely(offset >= READ_ONCE(map->limit)))
			return &kheap_no_run;
	return run;
}

#endif /* _KHEAP_ZONES_MAP_H */
