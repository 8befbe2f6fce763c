/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From an offset to its run, in constant time and with no lock.
 *
 *   posts     0       1       2       3       4
 *   arena     |  [ run A  ][ block ][|  run B |  ]
 *   map       -       A       -      B        B
 *
 * Posts stand at regular distances, and the map names the run that covers each.
 * No run is shorter than that distance, so a slot's run covers the post before it
 * or the one after. Runs therefore need no alignment, and waste nothing on it.
 *
 * The map is changed under the heap's lock. Nothing that a reader can reach is
 * freed before the heap is, but the answer is only a candidate: a reader with no
 * lock must see that it owns the run before it trusts the rest of the record.
 */
#ifndef _KHEAP_ZONES_MAP_H
#define _KHEAP_ZONES_MAP_H

#include "zones_run.h"

/* Granules from one post to the next, and posts in a leaf, as logarithms. */
#define POST_SHIFT	7
#define LEAF_SHIFT	5
#define LEAF_POSTS	BIT(LEAF_SHIFT)

struct zones_leaf {
	/* The last is also the next leaf's first. */
	struct zones_run *run[LEAF_POSTS + 1];
};

struct zones_directory {
	/* The shorter one that this replaced, which a reader may still hold. */
	struct zones_directory *older;
	unsigned long leaves;
	/* Never NULL: where no run has been, they share an empty leaf. */
	struct zones_leaf *leaf[];
};

struct zones_map {
	struct zones_directory *directory;
	unsigned int post_shift;
	struct kheap_pool leaves;
};

/* Stands where no run does. It has no owner and no slots, and starts after everything. */
extern struct zones_run kheap_no_run;

int kheap_zones_map_init(struct kheap_arena *arena, struct zones_map *map);
void kheap_zones_map_destroy(struct kheap_arena *arena, struct zones_map *map);
int kheap_zones_map_prepare(struct kheap_arena *arena, struct zones_map *map, u64 offset, u64 size);
void kheap_zones_map_set(struct zones_map *map, u64 offset, u64 size, struct zones_run *run);

/* The only run that can hold @offset, which may be anything. Never NULL. */
static __always_inline struct zones_run *zones_map_find(const struct zones_map *map, u64 offset)
{
	const struct zones_directory *directory = READ_ONCE(map->directory);
	u64 post = offset >> map->post_shift;
	struct zones_run *before, *after, **posts;
	struct zones_leaf *leaf;

	if (unlikely(post / LEAF_POSTS >= directory->leaves))
		return &kheap_no_run;
	leaf = READ_ONCE(directory->leaf[post / LEAF_POSTS]);
	posts = &leaf->run[post % LEAF_POSTS];
	before = READ_ONCE(posts[0]);
	after = READ_ONCE(posts[1]);
	return offset < READ_ONCE(after->block.offset) ? before : after;
}

#endif /* _KHEAP_ZONES_MAP_H */
