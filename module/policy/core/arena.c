// SPDX-License-Identifier: GPL-2.0
/* An arena's life, and the services that it gives its policy. */
#include <linux/export.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "testable.h"
#include "arena.h"
#include "checker.h"
#include "direct.h"
#include "prealloc.h"

/* What a policy that has no records_for() is taken to need. */
#define RECORD_BYTES_PER_BLOCK	256
#define RECORD_BYTES_FIXED	SZ_64K

/**
 * kheap_refuse() - put a reason into words
 * @why: where the words go
 * @error: a negative errno
 * @format: as for printf
 * @...: its arguments
 *
 * Return: @error.
 */
int kheap_refuse(struct kheap_why *why, int error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(why->text, sizeof(why->text), format, args);
	va_end(args);
	return error;
}
EXPORT_SYMBOL_GPL(kheap_refuse);

/* Draw on @quota, and remember a refusal, which the policy can only report as -ENOMEM. */
bool kheap_arena_take(struct kheap_arena *arena, struct kheap_quota *quota, u64 amount)
{
	arena->over_quota = !kheap_quota_take(quota, amount);
	return !arena->over_quota;
}

void kheap_arena_charge(struct kheap_arena *arena, size_t bytes)
{
	arena->bookkeeping += bytes;
	arena->bookkeeping_peak = max(arena->bookkeeping_peak, arena->bookkeeping);
}

/*
 * Nothing can wait for memory under a spinlock. A caller that may sleep sees
 * what was wanted, gets it with the lock dropped, and tries again.
 */
static void *alloc_under_spinlock(struct kheap_arena *arena, size_t size, gfp_t gfp)
{
	void *memory = arena->preloaded;

	if (memory && arena->preloaded_size == size) {
		arena->preloaded = NULL;
		return memory;
	}
	memory = kmalloc(size, gfp & ~__GFP_DIRECT_RECLAIM);
	if (!memory)
		arena->wanted = size;
	return memory;
}

/* Memory that is got as the arena's lock allows, and charged to nobody. It may be __GFP_ZERO. */
void *kheap_arena_memory(struct kheap_arena *arena, size_t size, gfp_t flags)
{
	gfp_t gfp = (kheap_records_gfp(arena->gfp) & ~__GFP_ZERO) | flags;
	void *memory = NULL;

	if (!IS_ENABLED(CONFIG_KUNIT) || !arena->starved)
		memory = arena->atomic ? alloc_under_spinlock(arena, size, gfp) :
					 kvmalloc(size, gfp);
	if (likely(memory) || arena->can_do_without)
		return memory;
	memory = kheap_prealloc_take(arena->prealloc, size);
	return memory ? memset(memory, 0, size) : NULL;
}

/* As kheap_bookkeeping_alloc(), but the memory is zeroed only if @flags is __GFP_ZERO. */
void *kheap_bookkeeping_get(struct kheap_arena *arena, size_t size, gfp_t flags)
{
	size_t cost = kmalloc_size_roundup(size);
	void *memory;

	if (!kheap_arena_take(arena, arena->quota, cost))
		return NULL;
	memory = kheap_arena_memory(arena, size, flags);
	if (!memory)
		kheap_quota_return(arena->quota, cost);
	else if (!kheap_prealloc_has(arena->prealloc, memory))
		kheap_arena_charge(arena, cost);
	return memory;
}

/**
 * kheap_bookkeeping_alloc() - get memory for a policy's records
 * @arena: the arena, whose statistics count it
 * @size: in bytes
 *
 * Context: Any operation of a policy that may fail with -ENOMEM.
 * Return: zeroed memory, or NULL.
 */
void *kheap_bookkeeping_alloc(struct kheap_arena *arena, size_t size)
{
	return kheap_bookkeeping_get(arena, size, __GFP_ZERO);
}
EXPORT_SYMBOL_GPL(kheap_bookkeeping_alloc);

static void free_later(void *memory)
{
	struct { struct rcu_head rcu; } *unused = memory;

	kvfree_rcu(unused, rcu);
}

/*
 * Three kinds of memory are not freed under the spinlock. What init took may be from vmalloc,
 * and vfree() sleeps. Freeing many large pieces sets the kernel to merging thousands of pages at
 * once. And a lockless operation may still be reading a record, so all but its first bytes must
 * stay as they are for a grace period.
 */
static bool must_outlive_lock(const struct kheap_arena *arena, const void *memory, size_t size)
{
	return arena->atomic && (is_vmalloc_addr(memory) || size >= SZ_512 ||
				 (arena->policy->lockless && size >= sizeof(struct rcu_head)));
}

/* Give back memory from kheap_arena_memory(), or NULL. */
void kheap_arena_free_memory(struct kheap_arena *arena, void *memory, size_t size)
{
	if (kheap_prealloc_has(arena->prealloc, memory))
		kheap_prealloc_put(arena->prealloc, memory, size);
	else if (memory && must_outlive_lock(arena, memory, size))
		free_later(memory);
	else
		kvfree(memory);
}

/**
 * kheap_bookkeeping_free() - give back memory from kheap_bookkeeping_alloc()
 * @arena: the arena
 * @memory: the memory, or NULL
 * @size: the size that was asked for
 *
 * Context: Any operation of a policy.
 */
void kheap_bookkeeping_free(struct kheap_arena *arena, void *memory, size_t size)
{
	size_t cost = kmalloc_size_roundup(size);

	if (!memory)
		return;
	if (!kheap_prealloc_has(arena->prealloc, memory))
		arena->bookkeeping -= cost;
	kheap_quota_return(arena->quota, cost);
	kheap_arena_free_memory(arena, memory, size);
}
EXPORT_SYMBOL_GPL(kheap_bookkeeping_free);

/* For a policy's init: @size zeroed bytes for each possible CPU. */
void __percpu *kheap_bookkeeping_alloc_percpu(struct kheap_arena *arena, size_t size)
{
	size_t cost = num_possible_cpus() * size;
	void __percpu *memory;

	if (!kheap_arena_take(arena, arena->quota, cost))
		return NULL;
	memory = __alloc_percpu_gfp(size, sizeof(u64), kheap_records_gfp(arena->gfp));
	if (memory)
		kheap_arena_charge(arena, cost);
	else
		kheap_quota_return(arena->quota, cost);
	return memory;
}

void kheap_bookkeeping_free_percpu(struct kheap_arena *arena, void __percpu *memory, size_t size)
{
	size_t cost = memory ? num_possible_cpus() * size : 0;

	arena->bookkeeping -= cost;
	kheap_quota_return(arena->quota, cost);
	free_percpu(memory);
}

/*
 * Let others run during a long search. Unlike kheap_yield(), this drops an atomic heap's lock
 * for a moment, which lets interrupts in if the caller had them on. So other operations may
 * run meanwhile, and the policy must be in a state that they can work on.
 */
void kheap_pause(struct kheap_arena *arena)
{
	gfp_t gfp = arena->gfp;

	if (arena->heap_ops)
		arena->heap_ops->pause(arena);
	else
		kheap_yield(arena);
	arena->gfp = gfp;
}

/**
 * kheap_yield() - let other tasks run during a long loop, if the heap allows
 * @arena: the arena, which does not change meanwhile
 */
void kheap_yield(const struct kheap_arena *arena)
{
	if (!arena->atomic)
		cond_resched();
}
EXPORT_SYMBOL_GPL(kheap_yield);

void kheap_journal_add(struct kheap_journal *journal, enum kheap_event_kind kind,
		       u64 offset, u64 size, u64 detail)
{
	/* A long search must leave room for its outcome. */
	u32 room = kind == KHEAP_EVENT_CONSIDER ? KHEAP_JOURNAL_MAX / 2 : KHEAP_JOURNAL_MAX;

	if (journal->count >= room) {
		journal->lost++;
		return;
	}
	journal->events[journal->count++] = (struct kheap_event){
		.offset = offset, .size = size, .detail = detail, .kind = kind,
	};
}
EXPORT_SYMBOL_GPL(kheap_journal_add);

struct kheap_arena *kheap_arena_create(const struct kheap_arena_spec *spec, struct kheap_why *why)
{
	size_t size = sizeof(struct kheap_arena) + spec->policy->state_size;
	struct kheap_arena *arena = kvzalloc(size, spec->gfp);
	int err;

	if (!arena)
		return ERR_PTR(-ENOMEM);
	arena->policy = kheap_checked(spec->policy, spec->gfp, why);
	if (IS_ERR(arena->policy)) {
		err = PTR_ERR(arena->policy);
		kvfree(arena);
		return ERR_PTR(err);
	}
	arena->base = spec->base;
	arena->size = spec->size;
	arena->granule = spec->granule;
	arena->granule_shift = ilog2(spec->granule);
	arena->fit = spec->fit;
	arena->gfp = spec->gfp;
	arena->quota = spec->quota;
	kheap_arena_charge(arena, kmalloc_size_roundup(size));

	err = arena->policy->init(arena, why);
	if (err == -ENOMEM && arena->over_quota)
		err = -EDQUOT;
	if (!err && spec->journal) {
		arena->journal = kvzalloc(sizeof(*arena->journal), spec->gfp);
		if (!arena->journal)
			err = -ENOMEM;
	}
	if (err) {
		kheap_arena_destroy(arena);
		return ERR_PTR(err);
	}
	arena->atomic = spec->atomic;
	return arena;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_arena_create);

void kheap_arena_destroy(struct kheap_arena *arena)
{
	arena->atomic = false;
	arena->policy->destroy(arena);
	kheap_prealloc_destroy(arena->prealloc);
	kfree(arena->preloaded);
	kvfree(arena->journal);
	kvfree(arena);
}
EXPORT_SYMBOL_FOR_TESTS(kheap_arena_destroy);

/* The most bookkeeping that @policy can need for @blocks, which is at most U32_MAX. */
size_t kheap_records_for(const struct kheap_policy *policy, struct kheap_arena *arena, u64 blocks)
{
	if (policy->records_for)
		return policy->records_for(arena, blocks);
	return size_add(size_mul(blocks, RECORD_BYTES_PER_BLOCK), RECORD_BYTES_FIXED);
}

u64 kheap_arena_round(const struct kheap_arena *arena, u64 size)
{
	return arena->policy->round ? arena->policy->round(arena, size) : kheap_round(arena, size);
}

/* The bytes that @request would be granted. @constraints is NULL if it has none. */
u64 kheap_arena_would_grant(const struct kheap_arena *arena, const struct kheap_request *request,
			    const struct kheap_constraints *constraints)
{
	if (constraints && constraints->exact)
		return kheap_round(arena, request->size + arena->fit.header);
	return kheap_arena_round(arena, request->size);
}

/* Whether @request would have a place, if everything from @start to @end were free. */
bool kheap_arena_has_place(const struct kheap_arena *arena, const struct kheap_request *request,
			   const struct kheap_constraints *constraints, u64 start, u64 end)
{
	const struct kheap_constraints anywhere = { .high = arena->size };
	u64 size = kheap_arena_would_grant(arena, request, constraints);

	return kheap_place_in_hole(arena, start, end - start, size, request->align,
				   constraints ?: &anywhere) != KHEAP_NO_PLACE;
}

/* Visit every extent without letting go of the arena. */
void kheap_arena_walk(struct kheap_arena *arena, kheap_visit_t visit, void *context)
{
	while (arena->policy->walk(arena, 0, visit, context) == -EAGAIN)
		kheap_yield(arena);
}

/* A visitor that adds each hole to a struct kheap_holes. */
bool kheap_count_hole(const struct kheap_extent *extent, void *context)
{
	struct kheap_holes *holes = context;

	if (extent->kind == KHEAP_EXTENT_HOLE) {
		holes->count++;
		holes->largest = max(holes->largest, extent->size);
	}
	return true;
}

void kheap_arena_holes(struct kheap_arena *arena, struct kheap_holes *holes)
{
	holes->count = 0;
	holes->largest = 0;
	if (arena->policy->holes)
		arena->policy->holes(arena, holes);
	else
		kheap_arena_walk(arena, kheap_count_hole, holes);
}
