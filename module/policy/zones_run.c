// SPDX-License-Identifier: GPL-2.0
/* The life of the runs in zones_run.h: how long to make one, and giving it back. */
#include <linux/overflow.h>

#include "tlsf.h"
#include "zones.h"

/*
 * A run costs a fixed B bytes of records, and a class leaves about half a run
 * unused. For a class that holds H bytes, the sum is least with runs of
 * sqrt(2 B H) bytes. This is 2 B, in granules of the default size.
 */
#define RUN_COST 36

/* The tags that each length of record has room for. */
static const u8 record_tags[ZONES_RECORDS] = { 12, 36, 76, RUN_SLOTS_MAX };

static unsigned int record_for(unsigned int slots)
{
	unsigned int i = 0;

	while (record_tags[i] < slots)
		i++;
	return i;
}

void kheap_zones_cache_init(struct zones_cache *cache)
{
	for (unsigned int class = 0; class < ZONES_CLASSES; class++)
		INIT_LIST_HEAD(&cache->runs[class]);
	for (unsigned int i = 0; i < ZONES_RECORDS; i++)
		kheap_pool_init(&cache->records[i], offsetof(struct zones_run, tag) + record_tags[i]);
}

void kheap_zones_cache_destroy(struct kheap_arena *arena, struct zones_cache *cache)
{
	for (unsigned int i = 0; i < ZONES_RECORDS; i++)
		kheap_pool_destroy(arena, &cache->records[i]);
}

void kheap_zones_sizes_init(struct zones *zones)
{
	for (unsigned int i = 0; i < ZONES_RECORDS; i++)
		kheap_pool_init(&zones->sizes[i], record_tags[i] * sizeof(u32));
}

static unsigned int slots_for(const struct zones_cache *cache, unsigned int class)
{
	unsigned int granules = class + 1;
	unsigned int least = max_t(unsigned int, DIV_ROUND_UP(BIT(POST_SHIFT), granules), 2);
	unsigned int best = int_sqrt(RUN_COST * (unsigned long)(cache->slots[class] / granules));

	return clamp_t(unsigned int, best, least, RUN_SLOTS_MAX);
}

int kheap_zones_add_sizes(struct kheap_arena *arena, struct zones_run *run)
{
	struct zones *zones = kheap_state(arena);

	if (!run->sizes)
		run->sizes = kheap_pool_get(arena, &zones->sizes[record_for(run->slots)]);
	return run->sizes ? 0 : -ENOMEM;
}

static void free_record(struct kheap_arena *arena, struct zones_cache *cache, struct zones_run *run)
{
	struct zones *zones = kheap_state(arena);

	if (run->sizes)
		kheap_pool_put(&zones->sizes[record_for(run->slots)], run->sizes);
	WRITE_ONCE(run->owner, NULL);
	kheap_pool_put(&cache->records[record_for(run->slots)], run);
}

static struct zones_run *new_record(struct kheap_arena *arena, struct zones_cache *cache,
				    unsigned int class, unsigned int slots)
{
	struct zones_run *run = kheap_pool_get(arena, &cache->records[record_for(slots)]);

	if (!run)
		return NULL;
	run->next_pending = NULL;
	run->sizes = NULL;
	run->slot_size = (class + 1) << arena->granule_shift;
	run->reciprocal = (BIT(31) - 1) / run->slot_size + 1;
	run->class = class;
	run->slots = slots;
	run->used = 0;
	run->free_head = TAG_LINK;
	for (unsigned int slot = 1; slot < slots; slot++)
		run->tag[slot - 1] = TAG_LINK + slot;
	run->tag[slots - 1] = TAG_END;

	if (arena->granule > TAG_SIZE_APART && kheap_zones_add_sizes(arena, run)) {
		free_record(arena, cache, run);
		return NULL;
	}
	return run;
}

/* Give @cache an empty run of @class. */
int kheap_zones_add_run(struct kheap_arena *arena, struct zones_cache *cache, unsigned int class)
{
	struct zones *zones = kheap_state(arena);
	unsigned int slots = slots_for(cache, class);
	u64 size = (u64)slots * (class + 1) << arena->granule_shift;
	struct fit_block *hole = kheap_tlsf_find(&zones->large.fit, size);
	struct zones_run *run;

	if (!hole)
		return -ENOSPC;
	if (kheap_zones_map_prepare(arena, &zones->map, hole->offset, size))
		return -ENOMEM;
	run = new_record(arena, cache, class, slots);
	if (!run)
		return -ENOMEM;
	kheap_note_choose(arena, hole->offset, hole->size);
	run->block = kheap_fit_cut(&zones->large.fit, hole, 0, size);
	if (!run->block) {
		free_record(arena, cache, run);
		return -ENOMEM;
	}

	run->block->kind = FIT_RUN;
	run->block->run = run;
	WRITE_ONCE(run->offset, run->block->offset);
	WRITE_ONCE(run->owner, cache);
	kheap_zones_map_set(&zones->map, run->offset, size, run);
	list_add(&run->in_class, &cache->runs[class]);
	cache->slots[class] += slots;
	return 0;
}

/* Give an empty run back to the fit. If it is pending, that is left to the collection. */
void kheap_zones_release_run(struct kheap_arena *arena, struct zones_run *run)
{
	struct zones *zones = kheap_state(arena);
	struct zones_cache *cache = run->owner;

	if (run->next_pending)
		return;
	cache->slots[run->class] -= run->slots;
	list_del(&run->in_class);
	kheap_zones_map_set(&zones->map, run->offset, run->block->size, &kheap_no_run);
	kheap_fit_release(&zones->large.fit, run->block);
	free_record(arena, cache, run);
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

int kheap_zones_cache_check(struct kheap_arena *arena, struct zones_cache *cache,
			    struct kheap_why *why)
{
	struct zones_run *run;

	for (unsigned int class = 0; class < ZONES_CLASSES; class++) {
		list_for_each_entry(run, &cache->runs[class], in_class) {
			bool last = list_is_last(&run->in_class, &cache->runs[class]);

			if (run->owner != cache || run->class != class || run->free_head == TAG_END)
				return kheap_broken(why, "the run at %llu is on the wrong list",
						    run->offset);
			if (!run->used && !last && !run->next_pending)
				return kheap_broken(why, "the empty run at %llu was kept", run->offset);
		}
	}
	return 0;
}
