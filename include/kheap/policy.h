/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KHEAP_POLICY_H
#define _KHEAP_POLICY_H

#include <linux/bits.h>
#include <linux/compiler.h>
#include <linux/errno.h>
#include <linux/math.h>
#include <linux/minmax.h>
#include <linux/percpu.h>
#include <linux/types.h>
#include <uapi/kheap.h>

/**
 * DOC: Policies
 *
 * A policy decides where blocks go in an arena: the offsets from 0 up to the
 * heap's size. It never touches the bytes at those offsets, and keeps what it
 * knows in side records from kheap_bookkeeping_alloc(), a &struct kheap_slab or a
 * &struct kheap_pool.
 *
 * The heap above calls one operation at a time, perhaps with interrupts off, so
 * a policy takes no lock and never sleeps. The heap also refuses requests that
 * are empty, larger than the arena or badly aligned, and keeps the statistics.
 * An operation that fails must leave every block and hole as it was.
 */

/* Sums of a size, an alignment and these never overflow. */
#define KHEAP_SIZE_MAX		BIT_ULL(62)
#define KHEAP_GRANULE_MAX	BIT_ULL(30)

/* The order of the holes on a sequential fit's list. */
enum kheap_order {
	KHEAP_ORDER_ADDRESS,
	KHEAP_ORDER_LIFO,
	KHEAP_ORDER_FIFO,
	KHEAP_ORDER_SMALLEST,
	KHEAP_ORDER_LARGEST,
};

/**
 * struct kheap_fit_options - the keys of a description that only fits take
 * @header: bytes charged to each block
 * @min_split: a smaller remainder stays with the block
 * @order: of the list
 * @list: index=list
 * @coalesce: merge adjacent holes
 */
struct kheap_fit_options {
	u64 header;
	u64 min_split;
	enum kheap_order order;
	bool list;
	bool coalesce;
};

/**
 * struct kheap_request - a block, as asked for and as placed
 * @offset: where it starts
 * @size: the bytes asked for
 * @granted: the bytes that it takes from the arena
 * @align: 0, or a power of two above the granule that divides its address
 * @fit: the rule for this request, on a fit's list
 * @cause: set by the heap when it refuses
 * @gfp: how the caller may get memory, which kheap_bookkeeping_alloc() follows
 */
struct kheap_request {
	u64 offset;
	u64 size;
	u64 granted;
	u64 align;
	enum kheap_fit fit;
	enum kheap_cause cause;
	gfp_t gfp;
	/* private: the heap's own, as heap/constraints.h explains */
	bool constrained;
	bool marked;
};

/**
 * struct kheap_arena - the range that a policy manages
 * @base: the address of offset 0, which matters only for alignment
 * @size: in bytes, a multiple of @granule
 * @granule: every offset and granted size is a multiple of this power of two
 * @granule_shift: its logarithm
 * @fit: options for a policy with KHEAP_POLICY_FIT
 * @state: the policy's own &kheap_policy.state_size bytes, zeroed at first
 */
struct kheap_arena {
	u64 base;
	u64 size;
	u64 granule;
	unsigned int granule_shift;
	struct kheap_fit_options fit;

	/* private: a policy reaches these through the helpers below */
	const struct kheap_policy *policy;
	struct kheap_journal *journal;
	struct kheap_quota *quota;
	struct kheap *heap;
	const struct kheap_heap_ops *heap_ops;
	struct spinlock *lock;
	struct kheap_tally *tally;
	struct kheap_cpu_tally __percpu *cpu_tallies;
	struct kheap_request request;
	u64 splits;
	u64 merges;
	u64 search_steps;
	size_t bookkeeping;
	size_t bookkeeping_peak;
	struct kheap_prealloc *prealloc;
	void *preloaded;
	size_t preloaded_size;
	size_t wanted;
	gfp_t gfp;
	bool atomic;
	bool over_quota;
	/* The policy can do without what it now asks for, so @prealloc is kept for other things. */
	bool can_do_without;
	/* For tests: act as if every kmalloc failed. */
	bool starved;

	/* public: */
	u64 state[];
};

/**
 * struct kheap_constraints - where a block may go, beside its request's alignment
 * @low: the block starts at this offset or later
 * @high: it ends at this offset or earlier. With no window, this is the arena's size.
 * @boundary: 0, or a power of two. The block's addresses cross no multiple of it.
 * @top: it is cut from the high end of its hole, and ties go to the highest address
 * @exact: it is granted whole granules and no more, even by a policy that rounds further
 *
 * They hold for all of the bytes that are granted. The heap sees to it that
 * @low < @high <= the arena's size; neither need be a multiple of the granule.
 * A policy need not remember them: the heap sees to it that they go on holding.
 */
struct kheap_constraints {
	u64 low;
	u64 high;
	u64 boundary;
	bool top;
	bool exact;
};

/* For &kheap_policy.constraints: the members of &struct kheap_constraints that it honours. */
#define KHEAP_TAKES_WINDOW	BIT(0)
#define KHEAP_TAKES_BOUNDARY	BIT(1)
#define KHEAP_TAKES_TOP		BIT(2)
#define KHEAP_TAKES_EXACT	BIT(3)
#define KHEAP_TAKES_ALL		GENMASK(3, 0)

/**
 * struct kheap_why - a reason, in words
 * @text: one line, with no full stop
 */
struct kheap_why {
	char text[KHEAP_WHY_MAX];
};

/**
 * struct kheap_holes - a summary of the free space
 * @count: how many extents are KHEAP_EXTENT_HOLE
 * @largest: the size of the largest
 * @rough: in: time is short, so one of about the largest size will do
 * @may_pause: in: for built-in policies: the heap's lock may be dropped on the way
 */
struct kheap_holes {
	u64 count;
	u64 largest;
	bool rough;
	bool may_pause;
};

/* Called for each extent of a walk, which goes on while it returns true. */
typedef bool (*kheap_visit_t)(const struct kheap_extent *extent, void *context);

/**
 * struct kheap_mover - the heap's half of a compaction
 * @may_move: may the block at this offset move? If so, it gives the alignment to keep, or 0.
 * @move: the block, with its old offset, size and granted, is now at @to. Its bytes are
 *	copied later, in the order of these calls. Only a move down may overlap itself.
 * @has_pins: if false, every block may move
 * @has_aligned: if false, no block has an alignment to keep
 * @constraints: for &kheap_policy.compact_helps: the request's, or NULL if it has none
 */
struct kheap_mover {
	bool (*may_move)(struct kheap_mover *mover, u64 offset, u64 *align);
	void (*move)(struct kheap_mover *mover, const struct kheap_request *block, u64 to);
	bool has_pins;
	bool has_aligned;
	const struct kheap_constraints *constraints;
};

/**
 * struct kheap_policy - an allocation strategy
 * @name: in descriptions: letters, digits, '-' and '_'
 * @summary: its rule, in a line
 * @flags: KHEAP_POLICY_*
 * @owner: THIS_MODULE, which stays loaded while a heap uses the policy
 * @state_size: the size of &kheap_arena.state
 * @init: make the whole arena free. If it fails, @destroy is still called.
 * @destroy: give back all bookkeeping, whether or not blocks are live
 * @alloc: place a block of the request's size and align, and set its offset and
 *	granted. -ENOSPC if nothing fits; -ENOMEM if bookkeeping ran out.
 * @find: set size and granted for the block that starts at the request's
 *	offset, which may be any below the arena's size. -ENOENT if none does.
 * @free: as @find, and free the block. It must not allocate.
 * @walk: visit, in address order, the extents that start at @from or later.
 *	Return 0; or, with none visited, -EAGAIN to be called again after a pause.
 * @check: return 0, or kheap_broken() for an invariant that does not hold
 * @resize: optional: give the live block at the request's offset a new size
 *	without moving it, and set granted. -ENOSPC if it would have to move.
 * @reserve: optional: as @alloc, at the request's offset. -EBUSY if any of
 *	the range is taken; -EAGAIN as for @walk.
 * @round: optional: what a request of this size takes, if more than whole granules
 * @holes: optional: what a walk would find, but sooner
 * @trim: optional: turn space that is kept for later requests back into holes
 * @compact: optional: move blocks so that the holes join, calling kheap_yield() on the
 *	way. It may stop early with -ENOMEM.
 * @compact_helps: optional: false if the request would not fit even after @compact
 * @pieces: for KHEAP_POLICY_CHAINED: visit the pieces of the live block that
 *	starts at @block, in the order of its bytes
 * @constraints: KHEAP_TAKES_*. The heap refuses a request that needs any other.
 * @alloc_constrained: needed if @constraints is not 0: as @alloc, at a place that meets
 *	the constraints. -ENOSPC only if there is none; -EAGAIN as for @walk.
 * @extent_at: optional: describe, as @walk would, the extent that covers @offset, which
 *	may be any below the arena's size. Return 0; or -EAGAIN as for @walk.
 * @records_for: optional: for kheap_preallocate(), the most bookkeeping that so many live
 *	blocks can need, with each piece rounded up to a power of two. It is called with no
 *	lock held. Without it, the answer is 256 bytes a block and 64 KiB more.
 */
struct kheap_policy {
	const char *name;
	const char *summary;
	unsigned int flags;
	struct module *owner;
	size_t state_size;

	int (*init)(struct kheap_arena *arena, struct kheap_why *why);
	void (*destroy)(struct kheap_arena *arena);
	int (*alloc)(struct kheap_arena *arena, struct kheap_request *request);
	int (*find)(struct kheap_arena *arena, struct kheap_request *request);
	int (*free)(struct kheap_arena *arena, struct kheap_request *request);
	int (*walk)(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context);
	int (*check)(struct kheap_arena *arena, struct kheap_why *why);

	int (*resize)(struct kheap_arena *arena, struct kheap_request *request);
	int (*reserve)(struct kheap_arena *arena, struct kheap_request *request);
	u64 (*round)(const struct kheap_arena *arena, u64 size);
	void (*holes)(struct kheap_arena *arena, struct kheap_holes *holes);
	void (*trim)(struct kheap_arena *arena);
	int (*compact)(struct kheap_arena *arena, struct kheap_mover *mover);
	bool (*compact_helps)(struct kheap_arena *arena, struct kheap_mover *mover,
			      const struct kheap_request *request);
	void (*pieces)(struct kheap_arena *arena, u64 block, kheap_visit_t visit, void *context);

	unsigned int constraints;
	int (*alloc_constrained)(struct kheap_arena *arena, struct kheap_request *request,
				 const struct kheap_constraints *constraints);
	int (*extent_at)(struct kheap_arena *arena, u64 offset, struct kheap_extent *extent);
	size_t (*records_for)(struct kheap_arena *arena, u64 blocks);

	/* private: for built-in policies */
	/* Of one that frees last in, first out: find the highest block that starts below @limit. */
	bool (*find_below)(struct kheap_arena *arena, u64 limit, struct kheap_request *block);
	/*
	 * Its @find sets the request's marked for each block that came from @alloc_constrained,
	 * unless @resize could never grow that block.
	 */
	bool marks;
	/* Of one that never frees: refuse every request from now on. */
	void (*seal)(struct kheap_arena *arena);
	/*
	 * For the eviction scan, if a block cannot be cut from just anywhere. Were every block in
	 * @room freed, which part of it would @request need? The offset may be KHEAP_NO_PLACE.
	 */
	void (*room_in)(struct kheap_arena *arena, const struct kheap_request *request,
			const struct kheap_constraints *constraints, struct kheap_extent *room);
	/* Quicker ways to serve a driver: see policy/core/direct.h. */
	const struct kheap_direct_ops *direct;
	/* It is zones, which serves most of a driver's calls with no lock. */
	bool lockless;
	/* The rest of @alloc, for a request that a direct call refused. */
	int (*last_search)(struct kheap_arena *arena, struct kheap_request *request);
};

int kheap_policy_register(const struct kheap_policy *policy);
void kheap_policy_unregister(const struct kheap_policy *policy);

/**
 * module_kheap_policy() - the init and exit functions of a module that has one policy
 * @policy: the name of its &struct kheap_policy
 */
#define module_kheap_policy(policy)						\
	static const struct kheap_policy *const policy##_self = &(policy);	\
	static int __init policy##_load(void)					\
	{									\
		return kheap_policy_register(policy##_self);			\
	}									\
	static void __exit policy##_unload(void)				\
	{									\
		kheap_policy_unregister(policy##_self);				\
	}									\
	module_init(policy##_load);						\
	module_exit(policy##_unload)

/**
 * kheap_state() - the policy's own state
 * @arena: the arena
 *
 * Return: &kheap_arena.state, to assign to a pointer of the policy's type.
 */
static inline void *kheap_state(struct kheap_arena *arena)
{
	return arena->state;
}

/**
 * kheap_round() - round a size up to whole granules
 * @arena: the arena
 * @size: in bytes, not 0
 *
 * Return: the rounded size.
 */
static inline u64 kheap_round(const struct kheap_arena *arena, u64 size)
{
	return ((size - 1) | (arena->granule - 1)) + 1;
}

/**
 * kheap_align_gap() - the bytes to skip to reach an aligned address
 * @arena: the arena
 * @offset: where to start
 * @align: a power of two, or 0 for none
 *
 * Return: the distance from @offset to the first aligned place at or after it.
 */
static inline u64 kheap_align_gap(const struct kheap_arena *arena, u64 offset, u64 align)
{
	return align ? -(arena->base + offset) & (align - 1) : 0;
}

/**
 * kheap_constraints_needed() - what a policy must take, to be given these constraints
 * @arena: the arena
 * @constraints: the constraints
 *
 * Return: a mask of KHEAP_TAKES_*. If it is 0, the plain &kheap_policy.alloc will do.
 */
static inline unsigned int kheap_constraints_needed(const struct kheap_arena *arena,
						    const struct kheap_constraints *constraints)
{
	return (constraints->low || constraints->high < arena->size ? KHEAP_TAKES_WINDOW : 0) |
	       (constraints->boundary ? KHEAP_TAKES_BOUNDARY : 0) |
	       (constraints->top ? KHEAP_TAKES_TOP : 0) |
	       (constraints->exact ? KHEAP_TAKES_EXACT : 0);
}

/* What kheap_place_in_hole() returns for a hole that has no place for the block. */
#define KHEAP_NO_PLACE (~0ULL)

/**
 * kheap_place_in_hole() - find where in a hole a constrained block goes
 * @arena: the arena
 * @hole: the hole's offset
 * @hole_size: its size
 * @size: the bytes to be granted, a multiple of the granule
 * @align: the request's
 * @constraints: the constraints
 *
 * Return: the lowest offset that meets them all, or the highest if they say @top;
 * or %KHEAP_NO_PLACE.
 */
static __always_inline u64 kheap_place_in_hole(const struct kheap_arena *arena, u64 hole,
					       u64 hole_size, u64 size, u64 align,
					       const struct kheap_constraints *constraints)
{
	u64 start = max(hole, constraints->low), end = min(hole + hole_size, constraints->high);
	u64 step = max(align, arena->granule), place;

	if (start + size > end)
		return KHEAP_NO_PLACE;
	if (constraints->top)
		place = round_down(arena->base + end - size, step) - arena->base;
	else
		place = start + (-(arena->base + start) & (step - 1));

	if (unlikely(constraints->boundary)) {
		u64 to_boundary = kheap_align_gap(arena, place, constraints->boundary);

		if (size > constraints->boundary)
			return KHEAP_NO_PLACE;
		/* A block that would cross a boundary moves to just below it, or starts on it. */
		if (to_boundary && to_boundary < size)
			place += to_boundary - (constraints->top ? round_up(size, step) : 0);
	}

	/* A place that went below 0 has wrapped round, so this one test covers both ends. */
	return place - start <= end - size - start ? place : KHEAP_NO_PLACE;
}

void *kheap_bookkeeping_alloc(struct kheap_arena *arena, size_t size);
void kheap_bookkeeping_free(struct kheap_arena *arena, void *memory, size_t size);
void kheap_yield(const struct kheap_arena *arena);

__printf(3, 4) int kheap_refuse(struct kheap_why *why, int error, const char *format, ...);

/**
 * kheap_broken() - report an invariant that does not hold
 * @why: where the words go
 * @...: a format and its arguments
 *
 * Return: -EUCLEAN.
 */
#define kheap_broken(why, ...) kheap_refuse(why, -EUCLEAN, __VA_ARGS__)

__cold void kheap_journal_add(struct kheap_journal *journal, enum kheap_event_kind kind,
			      u64 offset, u64 size, u64 detail);

static __always_inline void kheap_note(struct kheap_arena *arena, enum kheap_event_kind kind,
				       u64 offset, u64 size, u64 detail)
{
	if (unlikely(arena->journal))
		kheap_journal_add(arena->journal, kind, offset, size, detail);
}

/**
 * kheap_note_consider() - count a hole as searched
 * @arena: the arena
 * @offset: the hole's start
 * @size: its size
 *
 * This and the other notes feed the statistics and ``kheap run --explain``.
 */
static __always_inline void kheap_note_consider(struct kheap_arena *arena, u64 offset, u64 size)
{
	kheap_note(arena, KHEAP_EVENT_CONSIDER, offset, size, 0);
	arena->search_steps++;
}

/**
 * kheap_note_choose() - say which hole a search chose
 * @arena: the arena
 * @offset: the hole's start
 * @size: its size
 */
static __always_inline void kheap_note_choose(struct kheap_arena *arena, u64 offset, u64 size)
{
	kheap_note(arena, KHEAP_EVENT_CHOOSE, offset, size, 0);
}

/**
 * kheap_note_split() - count a cut
 * @arena: the arena
 * @offset: the start of what was cut
 * @size: its whole size
 * @lower: the size of its lower part
 */
static __always_inline void kheap_note_split(struct kheap_arena *arena, u64 offset, u64 size,
					     u64 lower)
{
	kheap_note(arena, KHEAP_EVENT_SPLIT, offset, size, lower);
	arena->splits++;
}

/**
 * kheap_note_merge() - count a merge
 * @arena: the arena
 * @offset: the start of the merged hole
 * @size: its whole size
 * @lower: the size of its lower part
 */
static __always_inline void kheap_note_merge(struct kheap_arena *arena, u64 offset, u64 size,
					     u64 lower)
{
	kheap_note(arena, KHEAP_EVENT_MERGE, offset, size, lower);
	arena->merges++;
}

#endif /* _KHEAP_POLICY_H */
