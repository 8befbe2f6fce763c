/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tag of each live block, by name. Reading a trace is mostly this look-up,
 * and a GHashTable would need an allocation for each key.
 */
#ifndef KHEAP_TRACE_LIVE_H
#define KHEAP_TRACE_LIVE_H

#include <stddef.h>
#include <stdint.h>

#define NO_TAG UINT32_MAX

struct block_name {
	/* A number or an address, and the process or heap in which it means something. */
	uint64_t id;
	uint32_t space;
};

static inline struct block_name block_name(uint32_t space, uint64_t id)
{
	return (struct block_name){ .id = id, .space = space };
}

struct live_map {
	uint32_t *by_id;
	size_t ids, puts;

	struct live_entry *entries;
	unsigned int bits;
	size_t count;
};

void live_init(struct live_map *map);
void live_destroy(struct live_map *map);

/* Each returns the tag that @name had, or NO_TAG. */
uint32_t live_put(struct live_map *map, struct block_name name, uint32_t tag);
uint32_t live_take(struct live_map *map, struct block_name name);

#endif
