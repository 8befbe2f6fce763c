// SPDX-License-Identifier: GPL-2.0
/* Growing and changing the map in zones_map.h. */
#include <linux/cache.h>
#include <linux/log2.h>
#include <linux/overflow.h>
#include <linux/string.h>
#include <asm/barrier.h>

#include "testable.h"
#include "zones_map.h"

#define DIRECTORY_MIN_BYTES 128UL

struct zones_run kheap_no_run __read_mostly = { .block.offset = U64_MAX };
EXPORT_SYMBOL_FOR_TESTS(kheap_no_run);

static struct zones_leaf empty_leaf __read_mostly = {
	.run = { [0 ... LEAF_POSTS] = &kheap_no_run }
};

static int grow_directory(struct kheap_arena *arena, struct zones_map *map, unsigned long leaves)
{
	struct zones_directory *older = map->directory, *directory;
	size_t bytes = roundup_pow_of_two(struct_size(older, leaf, leaves));

	bytes = max_t(size_t, bytes, DIRECTORY_MIN_BYTES);
	directory = kheap_bookkeeping_alloc(arena, bytes);
	if (!directory)
		return -ENOMEM;
	directory->older = older;
	directory->leaves = (bytes - sizeof(*directory)) / sizeof(directory->leaf[0]);
	memset_p((void **)directory->leaf, &empty_leaf, directory->leaves);
	if (older)
		memcpy(directory->leaf, older->leaf, flex_array_size(older, leaf, older->leaves));
	/* Filled before zones_map_find() can see it. */
	smp_store_release(&map->directory, directory);
	return 0;
}

int kheap_zones_map_init(struct kheap_arena *arena, struct zones_map *map)
{
	map->post_shift = arena->granule_shift + POST_SHIFT;
	kheap_pool_init(&map->leaves, sizeof(struct zones_leaf));
	return grow_directory(arena, map, 1);
}

void kheap_zones_map_destroy(struct kheap_arena *arena, struct zones_map *map)
{
	struct zones_directory *directory = map->directory, *older;

	for (; directory; directory = older) {
		older = directory->older;
		kheap_bookkeeping_free(arena, directory,
				       struct_size(directory, leaf, directory->leaves));
	}
	kheap_pool_destroy(arena, &map->leaves);
}

static unsigned long leaf_at(const struct zones_map *map, u64 offset)
{
	return offset >> (map->post_shift + LEAF_SHIFT);
}

/* Make the leaves that kheap_zones_map_set() will need for this range. */
int kheap_zones_map_prepare(struct kheap_arena *arena, struct zones_map *map, u64 offset, u64 size)
{
	unsigned long last = leaf_at(map, offset + size - 1);

	if (last >= map->directory->leaves && grow_directory(arena, map, last + 1))
		return -ENOMEM;
	for (unsigned long i = leaf_at(map, offset); i <= last; i++) {
		struct zones_leaf *leaf;

		if (map->directory->leaf[i] != &empty_leaf)
			continue;
		leaf = kheap_pool_get(arena, &map->leaves);
		if (!leaf)
			return -ENOMEM;
		*leaf = empty_leaf;
		/* Filled before zones_map_find() can see it. */
		smp_store_release(&map->directory->leaf[i], leaf);
	}
	return 0;
}

/* Name @run at each post in the range. */
void kheap_zones_map_set(struct zones_map *map, u64 offset, u64 size, struct zones_run *run)
{
	unsigned long first = (offset + BIT_ULL(map->post_shift) - 1) >> map->post_shift;
	unsigned long last = (offset + size - 1) >> map->post_shift;

	/* A reader must not find an owner in what the record's memory held before. */
	smp_wmb();
	for (unsigned long i = leaf_at(map, offset); i <= last / LEAF_POSTS; i++) {
		struct zones_leaf *leaf = map->directory->leaf[i];
		unsigned long start = i * LEAF_POSTS, end = min(last, start + LEAF_POSTS);

		for (unsigned long post = max(first, start); post <= end; post++)
			WRITE_ONCE(leaf->run[post - start], run);
	}
}
