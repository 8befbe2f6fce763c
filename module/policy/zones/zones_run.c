// SPDX-License-Identifier: GPL-2.0
/* The life of the runs in zones_run.h: how long to make one, and giving it back. */
#include <linux/build_bug.h>
#include <asm/byteorder.h>

#include "zones.h"

/*
 * Each run costs a fixed amount of records, and a class leaves a part of its last
 * run unused. The sum is least when runs grow as the square root of what the class
 * holds. This factor was chosen on recorded traces; from 40 to 80 it matters little.
 */
#define RUN_COST 56
#define CLASS_SLOTS_MAX ((1U << 24) - 1)

/* The tags that each length of record has room for. The lengths tile a pool's chunks. */
#define RUN_SLOTS_MAX 172
static_assert(TAG_LINK + RUN_SLOTS_MAX <= TAG_END);
static const u8 record_tags[ZONES_RECORDS] = { 20, 68, RUN_SLOTS_MAX };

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
		kheap_pool_init(&cache->records[i],
				offsetof(struct zones_run, tag) + record_tags[i]);
}

/* The map needs every run to reach from one post to the next. */
static unsigned int fewest_slots(const struct zones_class *class)
{
	return DIV_ROUND_UP(1U << POST_SHIFT, class->granules);
}

static unsigned int slots_for(const struct zones_class *class, u32 hole_granules)
{
	unsigned int ideal_squared = (unsigned int)class->slots * RUN_COST / class->granules;
	unsigned int room = hole_granules / class->granules, fewest = fewest_slots(class);
	unsigned int slots = 0;

	/* Use all of a record's tags, once half of them would be ideal. */
	for (unsigned int i = 0; i < ZONES_RECORDS; i++)
		if (4 * ideal_squared >= record_tags[i] * record_tags[i])
			slots = record_tags[i];
	if (!slots)
		slots = int_sqrt(ideal_squared);
	slots = max(slots, fewest);
	/* Fit the hole, and leave no remainder that is too short for another run. */
	if (room < slots + fewest)
		slots = room;
	return min_t(unsigned int, slots, RUN_SLOTS_MAX);
}

static void format(struct zones_run *run)
{
	u32 links = TAG_LINK * 0x01010101 + 0x04030201;

	run->reciprocal = (1U << 31) / run->slot_size + 1;
	run->used = 0;
	run->free_head = TAG_LINK;
	/* Chain each slot to the next, four at a time. Every record has room for that. */
	for (unsigned int slot = 0; slot < run->slots; slot += 4, links += 0x04040404)
		*(__le32 *)&run->tag[slot] = cpu_to_le32(links);
	run->tag[run->slots - 1] = TAG_END;
}

void kheap_zones_put_record(struct fit_extent *block)
{
	struct zones_run *run = run_of(block);

	kheap_pool_put(records_for(run->owner, run->slots), run);
}

/* Give @cache an empty run of the class with this @number. */
int kheap_zones_add_run(struct kheap_arena *arena, struct zones_cache *cache, unsigned int number)
{
	struct zones *zones = kheap_state(arena);
	struct zones_class *class = &cache->classes[number];
	u64 slot_size = class->granules * arena->granule, size;
	struct fit_extent *block;
	struct zones_run *run;
	unsigned int slots;

	block = zones_find_hole(arena, cache, fewest_slots(class) * slot_size, 0);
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
	block = fit_cut(&zones->large.fit, block, size, &kheap_tlsf_index);
	if (!block) {
		kheap_pool_put(records_for(cache, slots), run);
		return -ENOMEM;
	}

	run->slot_size = slot_size;
	run->class = number;
	run->slots = slots;
	run->next_pending = 0;
	WRITE_ONCE(run->owner, cache);
	format(run);
	fit_embed(&zones->large.fit, block, &run->block);
	kheap_zones_map_set(&zones->map, run->block.offset, size, run);
	list_add(&run->in_class, &cache->runs[number]);
	class->slots = min_t(u32, class->slots + slots, CLASS_SLOTS_MAX);
	cache->run_count++;
	zones_reach(zones, fit_end(&run->block));
	return 0;
}

/* Give an empty run back to the fit. If it is pending, that is left to the collection. */
void kheap_zones_release_run(struct kheap_arena *arena, struct zones_run *run)
{
	struct zones *zones = kheap_state(arena);
	struct zones_cache *cache = run->owner;
	struct zones_class *class = &cache->classes[run->class];

	if (run->next_pending)
		return;
	class->slots -= min_t(u32, class->slots, run->slots);
	cache->run_count--;
	list_del(&run->in_class);
	kheap_zones_map_set(&zones->map, run->block.offset, run->block.size, &kheap_no_run);
	fit_coalesce(&zones->large.fit, &run->block, &kheap_tlsf_index);
}

int kheap_zones_check_run(struct kheap_arena *arena, const struct zones_run *run,
			  struct kheap_why *why)
{
	struct zones *zones = kheap_state(arena);
	unsigned int chained = 0, used = 0;

	if (run->slots * run->slot_size != run->block.size)
		return kheap_broken(why, "the run at %llu does not fill its block",
				    run->block.offset);
	for (unsigned int slot = 0; slot < run->slots; slot++) {
		used += run->tag[slot] < TAG_LINK;
		if (zones_map_find(&zones->map, run_slot_offset(run, slot)) != run)
			return kheap_broken(why, "the map misses the run at %llu",
					    run->block.offset);
	}
	for (unsigned int link = run->free_head; link != TAG_END; link = run->tag[link - TAG_LINK])
		if (link - TAG_LINK >= run->slots || chained++ == run->slots)
			return kheap_broken(why, "the run at %llu has a broken chain",
					    run->block.offset);
	if (used != run->used || used + chained != run->slots)
		return kheap_broken(why, "the run at %llu has lost count of its slots",
				    run->block.offset);
	return 0;
}
