/* SPDX-License-Identifier: GPL-2.0 */
/* The state of zones, and its size classes. zones.c has the overview. */
#ifndef _KHEAP_ZONES_H
#define _KHEAP_ZONES_H

#include <linux/percpu.h>

#include "policy/core/tally.h"
#include "policy/fit/tlsf.h"
#include "map.h"

/* The largest slot, in granules. sizing.c has the table of classes. */
#define SLOT_GRANULES_MAX	4096
#define ZONES_CLASSES		42
/* A run's record comes in this many sizes. */
#define ZONES_SHAPES		4

struct zones_class {
	/* Its runs that have a free slot and are not current. The empty ones come first. */
	struct list_head runs;
	/* The slots in all of its runs. */
	u32 slots;
	/* Its next run's slots have this many granules, and are aligned to 2^align_order. */
	u16 granules;
	u8 align_order;
	/* How many requests it had no slot for, since its last run was made. */
	u8 misses;
};

struct zones_cpu {
	/* For each class, the run that this CPU takes slots from. It changes under the lock. */
	struct zones_run *run[ZONES_CLASSES];
	struct kheap_cpu_tally tally;
	/* The arena and its base. With these here, a lockless call needs one register less. */
	struct kheap_arena *arena;
	u64 base;
};

struct zones {
	/* It comes first, so that the fit's operations work on this state. */
	struct fit_bins large;

	/* These are read with no lock, and seldom written. */
	struct zones_cpu __percpu *cpus;
	/* No slot is larger. */
	u64 slot_max;
	struct zones_map map;

	struct zones_class classes[ZONES_CLASSES];
	/* A slab of records for each shape. In here, they would push the state past 2 KiB. */
	struct kheap_slab *records;
	/* The highest end of any run or block so far. */
	u64 frontier;
	/* That of the latest run. */
	u32 generation;
	/* How many runs are current, on all CPUs. */
	u32 current_runs;
	/* About how many records the empty runs on the lists are holding. */
	u32 kept_records;
	/* How many callers are gathering all free space. They may have let go of the lock. */
	u32 gathering;
};

extern const u8 kheap_class_by_size[SLOT_GRANULES_MAX];

/* The class of a size, given as the offset of its last byte. It must be below slot_max. */
static __always_inline unsigned long zones_class_of(const struct kheap_arena *arena, u64 last)
{
	return kheap_class_by_size[last >> arena->granule_shift];
}

/* The bits that must be clear in the address of a block for @request. */
static __always_inline u64 zones_align_mask(const struct kheap_request *request)
{
	return request->align ? request->align - 1 : 0;
}

/* A driver that chose a coarse granule has said that it can spare some space for speed. */
static __always_inline bool zones_is_coarse(const struct kheap_arena *arena)
{
	return arena->granule >= 32;
}

/* Once no hole is about a quarter of the heap or more, space counts for more than speed. */
static __always_inline bool zones_is_tight(struct zones *zones)
{
	struct fit_extent *top = fit_top(&zones->large.fit);
	u64 quarter = fit_arena(&zones->large.fit)->size / 4;

	return (!top || top->size < quarter) &&
	       bins_next(&zones->large, bin_for(&zones->large, quarter)) == BIN_NONE;
}

/* run.c */
struct zones_run *kheap_run_create(struct kheap_arena *arena, struct fit_extent *hole,
				   unsigned int class, unsigned int slots);
bool kheap_run_destroy(struct kheap_arena *arena, struct zones_run *run);
bool kheap_run_search(const struct kheap_arena *arena, struct zones_run *run,
		      struct kheap_request *request);
unsigned int kheap_run_slots_near(const struct kheap_arena *arena, u32 slot_size,
				  unsigned int slots);
int kheap_run_init_records(struct kheap_arena *arena);
void kheap_run_free_records(struct kheap_arena *arena);
bool kheap_run_take_slot(struct zones_run *run, unsigned int slot, struct kheap_request *request);

/* class.c */
bool kheap_class_take(struct kheap_arena *arena, unsigned int class, struct kheap_request *request);
bool kheap_class_take_slot(struct kheap_arena *arena, struct zones_run *run, unsigned int slot,
			   struct kheap_request *request);
bool kheap_class_refill(struct kheap_arena *arena, unsigned int class,
			struct kheap_request *request);
void kheap_class_refile(struct kheap_arena *arena, struct zones_run *run);
bool kheap_class_search(struct kheap_arena *arena, unsigned int class,
			struct kheap_request *request, const struct kheap_constraints *where);
void kheap_zones_gather(struct kheap_arena *arena);
unsigned int kheap_drop_empty_runs(struct kheap_arena *arena);

/* sizing.c */
u64 kheap_class_slot_max(const struct kheap_arena *arena);
struct zones_run *kheap_class_grow(struct kheap_arena *arena, unsigned int number,
				   const struct kheap_request *request);

/* zones.c */
struct fit_extent *kheap_zones_find_hole(struct kheap_arena *arena, u64 size, u64 align);
int kheap_zones_alloc_elsewhere(struct kheap_arena *arena, struct kheap_request *request);
bool kheap_zones_take_any_slot(struct kheap_arena *arena, struct kheap_request *request,
			       const struct kheap_constraints *where);

/* constrained.c */
bool kheap_run_search_constrained(const struct kheap_arena *arena, struct zones_run *run,
				  struct kheap_request *request,
				  const struct kheap_constraints *where);
int kheap_zones_alloc_constrained(struct kheap_arena *arena, struct kheap_request *request,
				  const struct kheap_constraints *where);
void kheap_zones_room_in(struct kheap_arena *arena, const struct kheap_request *request,
			 const struct kheap_constraints *where, struct kheap_extent *room);

/* inspect.c */
int kheap_zones_extent_at(struct kheap_arena *arena, u64 offset, struct kheap_extent *extent);
int kheap_zones_walk(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context);
int kheap_zones_check(struct kheap_arena *arena, struct kheap_why *why);

#endif /* _KHEAP_ZONES_H */
