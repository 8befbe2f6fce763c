// SPDX-License-Identifier: GPL-2.0
/* The life of the runs in zones_run.h: how long to make one, and giving it back. */
#include <linux/string.h>

#include "zones.h"

/*
 * Each run costs a fixed amount of records, and a class leaves about half a run
 * unused. The sum is least when runs grow as the square root of what the class
 * holds. This is that fixed cost, in granules of the default size.
 */
#define RUN_COST K(RC,14)

/* The tags that each length of record has room for. */
static const u8 record_tags[ZONES_RECORDS] = { 12, 36, 68, RUN_SLOTS_MAX };

static struct kheap_pool *records_for(struct zones_cache *cache, unsigned int slots)
{
	unsigned int length = 0;

	for (unsigned int i = 0; i < ZONES_RECORDS - 1; i++)
		length += slots > record_tags[i];
	return &cache->records[length];
}

void kheap_zones_records_init(struct zones_cache *cache)
{
	for (unsigned int i = 0; i < ZONES_RECORDS; i++)
		kheap_pool_init(&cache->records[i], offsetof(struct zones_run, tag) + record_tags[i]);
}

/* The map needs every run to reach from one post to the next. */
static unsigned int fewest_slots(const struct zones_class *class)
{
	return DIV_ROUND_UP(1U << POST_SHIFT, class->granules);
}

/* A run fits itself to its hole, so that the holes that runs leave are used again. */
static unsigned int slots_for(const struct zones_class *class, u32 hole_granules)
{
	unsigned int room = hole_granules / class->granules, fewest = fewest_slots(class);
	unsigned int slots = int_sqrt((unsigned long)RUN_COST * class->slots / class->granules);

	if (K(Q,1))
	for (int i = ZONES_RECORDS - 1; i >= 0; i--) {
		if (slots * K(QN,4) >= record_tags[i] * K(QD,3) && record_tags[i] >= fewest) {
			slots = record_tags[i];
			break;
		}
	}
	slots = max(slots, fewest);
	if (room < slots + fewest * K(F,1))
		slots = room;
	return min_t(unsigned int, slots, RUN_SLOTS_MAX);
}

static void format(struct zones_run *run, struct zones_cache *cache, struct fit_block *block)
{
	block->kind = FIT_RUN;
	block->run = run;
	block->next_pending = NULL;
	run->block = block;
	run->reciprocal = (1U << 31) / run->slot_size + 1;
	run->used = 0;
	run->free_head = TAG_LINK;
	for (unsigned int slot = 1; slot < run->slots; slot++)
		run->tag[slot - 1] = TAG_LINK + slot;
	run->tag[run->slots - 1] = TAG_END;
	WRITE_ONCE(run->offset, block->offset);
	WRITE_ONCE(run->owner, cache);
}

/* Give @cache an empty run of the class with this @number. */
int kheap_zones_add_run(struct kheap_arena *arena, struct zones_cache *cache, unsigned int number)
{
	struct zones *zones = kheap_state(arena);
	struct zones_class *class = &cache->classes[number];
	u64 slot_size = class->granules * arena->granule, size;
	struct fit_block *block;
	struct zones_run *run;
	unsigned int slots;

	block = kheap_zones_find_hole(arena, cache, fewest_slots(class) * slot_size, 0);
	if (!block)
		return -ENOSPC;
	slots = slots_for(class, block->size >> arena->granule_shift);
	size = slots * slot_size;
	if (kheap_zones_map_prepare(arena, &zones->map, block->offset, size))
		return -ENOMEM;
	run = kheap_pool_get(arena, records_for(cache, slots));
	if (!run)
		return -ENOMEM;
	kheap_note_choose(arena, block->offset, block->size);
	block = kheap_fit_cut(&zones->large.fit, block, 0, size);
	if (!block) {
		kheap_pool_put(records_for(cache, slots), run);
		return -ENOMEM;
	}

	run->slot_size = slot_size;
	run->class = number;
	run->slots = slots;
	format(run, cache, block);
	kheap_zones_map_set(&zones->map, run->offset, size, run);
	list_add(&run->in_class, &cache->runs[number]);
	class->slots += slots;
	zones->frontier = max(zones->frontier, fit_end(block));
	return 0;
}

/* Give an empty run back to the fit. If it is pending, that is left to the collection. */
void kheap_zones_release_run(struct kheap_arena *arena, struct zones_run *run)
{
	struct zones *zones = kheap_state(arena);
	struct zones_cache *cache = run->owner;

	if (run->block->next_pending)
		return;
	cache->classes[run->class].slots -= run->slots;
	list_del(&run->in_class);
	kheap_zones_map_set(&zones->map, run->offset, run->block->size, &kheap_no_run);
	kheap_fit_release(&zones->large.fit, run->block);
	WRITE_ONCE(run->owner, NULL);
	kheap_pool_put(records_for(cache, run->slots), run);
}

int kheap_zones_check_run(struct kheap_arena *arena, const struct zones_run *run,
			  struct kheap_why *why)
{
	struct zones *zones = kheap_state(arena);
	unsigned int chained = 0, used = 0;

	if (run->offset != run->block->offset || run->slots * run->slot_size != run->block->size)
		return kheap_broken(why, "the run at %llu does not fill its block", run->offset);
	for (unsigned int slot = 0; slot < run->slots; slot++) {
		used += run->tag[slot] < TAG_LINK;
		if (zones_map_find(&zones->map, run_slot_offset(run, slot)) != run)
			return kheap_broken(why, "the map misses the run at %llu", run->offset);
	}
	for (unsigned int link = run->free_head; link != TAG_END; link = run->tag[link - TAG_LINK])
		if (link - TAG_LINK >= run->slots || chained++ == run->slots)
			return kheap_broken(why, "the run at %llu has a broken chain", run->offset);
	if (used != run->used || used + chained != run->slots)
		return kheap_broken(why, "the run at %llu has lost count of its slots", run->offset);
	return 0;
}
