// SPDX-License-Identifier: GPL-2.0
/* How the table in lookup.h is made, and how it grows. */
#include <linux/random.h>
#include <linux/string.h>

#include "lookup.h"

/* A segment is meant to hold one block for each of its buckets. */
#define SEGMENT_LOAD	((long)LOOKUP_SEGMENT_BUCKETS)
/* If memory is short, chains may grow to this many times their proper length. */
#define OVERLOAD	8

static size_t directory_bytes(const struct fit_lookup *lookup)
{
	return ((size_t)lookup->mask + 1) * sizeof(*lookup->directory);
}

int kheap_fit_lookup_init(struct kheap_arena *arena, struct fit_lookup *lookup)
{
	/* An earlier call may have got this far, and then failed. */
	if (!lookup->directory)
		lookup->directory = kheap_bookkeeping_alloc(arena, directory_bytes(lookup));
	if (!lookup->directory)
		return -ENOMEM;
	lookup->directory[0] = kheap_bookkeeping_alloc(arena, sizeof(struct lookup_segment));
	if (!lookup->directory[0])
		return -ENOMEM;
	lookup->segments = 1;
	lookup->room = SEGMENT_LOAD;
	/* A user who is held to limits must not be able to choose offsets that collide. */
	lookup->key = arena->quota ? get_random_u64() : 0;
	return 0;
}

void kheap_fit_lookup_destroy(struct kheap_arena *arena, struct fit_lookup *lookup)
{
	for (u32 i = 0; i < lookup->segments; i++) {
		kheap_bookkeeping_free(arena, lookup->directory[i], sizeof(struct lookup_segment));
		kheap_yield(arena);
	}
	kheap_bookkeeping_free(arena, lookup->directory, directory_bytes(lookup));
}

u64 kheap_fit_lookup_count(const struct fit_lookup *lookup)
{
	return lookup->segments * SEGMENT_LOAD - lookup->room;
}

/* Each entry in the new half shares the segment of the same entry in the old half. */
static int double_directory(struct kheap_arena *arena, struct fit_lookup *lookup)
{
	size_t bytes = directory_bytes(lookup);
	void *doubled = kheap_bookkeeping_alloc(arena, 2 * bytes);

	if (!doubled)
		return -ENOMEM;
	memcpy(doubled, lookup->directory, bytes);
	memcpy(doubled + bytes, lookup->directory, bytes);
	kheap_bookkeeping_free(arena, lookup->directory, bytes);
	lookup->directory = doubled;
	lookup->mask = 2 * lookup->mask + 1;
	return 0;
}

/* Give a new segment to the first entry that shares one, and hash the shared blocks again. */
static int split_segment(struct kheap_arena *arena, struct fit_lookup *lookup)
{
	struct lookup_segment *shared = lookup->directory[lookup->segments];
	struct lookup_segment *own = kheap_bookkeeping_alloc(arena, sizeof(*own));

	if (!own)
		return -ENOMEM;
	lookup->directory[lookup->segments++] = own;
	lookup->room += SEGMENT_LOAD;

	for (unsigned int i = 0; i < LOOKUP_SEGMENT_BUCKETS; i++) {
		struct fit_extent *block = shared->bucket[i], *next;

		shared->bucket[i] = NULL;
		for (; block; block = next) {
			next = block->next_in_bucket;
			lookup->room++;
			fit_lookup_add(lookup, block);
		}
	}
	return 0;
}

int kheap_fit_lookup_grow(struct kheap_arena *arena, struct fit_lookup *lookup)
{
	int err = 0;

	if (lookup->segments > lookup->mask)
		err = double_directory(arena, lookup);
	if (!err)
		err = split_segment(arena, lookup);
	if (err && kheap_fit_lookup_count(lookup) < (u64)lookup->segments * SEGMENT_LOAD * OVERLOAD)
		return 0;
	return err;
}
