// SPDX-License-Identifier: GPL-2.0
/*
 * The checking mode, for policies from other modules.
 *
 *   heap -> checker -> policy
 *              |
 *            shadow: the live blocks, as the heap was told of them
 *
 * Each answer is set against the shadow before the heap sees it, so no byte is
 * touched on the strength of a wrong one. After the first, the policy's records
 * cannot be trusted: every call fails with -EUCLEAN, and check() gives the reason.
 * The shadow is not charged to the policy's bookkeeping.
 */
#include <linux/err.h>
#include <linux/moduleparam.h>
#include <linux/printk.h>
#include <linux/slab.h>

#include "arena.h"
#include "checker.h"
#include "shadow.h"

static bool check = true;
module_param(check, bool, 0644);
MODULE_PARM_DESC(check, "verify each answer from a plug-in policy, on new heaps (default Y)");

struct checker {
	/* What the arena runs in the place of @policy. */
	struct kheap_policy wrapper;
	const struct kheap_policy *policy;
	struct rb_root blocks;
	/* Had before the policy is asked, so that a good answer can always be recorded. */
	struct shadow *spare;
	/* Bookkeeping that the policy has taken and not given back. */
	long held;
	/* Empty until an answer is wrong. */
	struct kheap_why fault;
};

static struct checker *checker_of(const struct kheap_arena *arena)
{
	return container_of(arena->policy, struct checker, wrapper);
}

static bool has_failed(const struct checker *checker)
{
	return checker->fault.text[0];
}

static __printf(2, 3) int wrong(struct checker *checker, const char *format, ...)
{
	va_list args;

	if (has_failed(checker))
		return -EUCLEAN;
	va_start(args, format);
	vsnprintf(checker->fault.text, sizeof(checker->fault.text), format, args);
	va_end(args);
	pr_err_ratelimited("policy %s: %s\n", checker->policy->name, checker->fault.text);
	return -EUCLEAN;
}

/* Run @call, and count the bookkeeping that it takes or gives back. */
#define accounted(checker, arena, call) do {			\
	const size_t *const __total = &(arena)->bookkeeping;	\
	const size_t __before = *__total;			\
								\
	call;							\
	(checker)->held += *__total - __before;			\
} while (0)

static int verify_status(struct checker *checker, const char *name, int err)
{
	if (err > 0 || err < -MAX_ERRNO)
		return wrong(checker,
			     "%s returned %d, but must return 0 or a negative errno such as -ENOSPC",
			     name, err);
	return err;
}

static int ask(struct kheap_arena *arena, const char *name, kheap_operation_t operation,
	       struct kheap_request *request)
{
	struct checker *checker = checker_of(arena);
	int err;

	if (has_failed(checker))
		return -EUCLEAN;
	accounted(checker, arena, err = operation(arena, request));
	return verify_status(checker, name, err);
}

/* May @block, which is not in the shadow, be where the policy has put it? */
static int verify_place(struct kheap_arena *arena, const char *name,
			const struct kheap_request *block)
{
	struct checker *checker = checker_of(arena);
	u64 offset = block->offset, granted = block->granted;
	const struct shadow *other;

	if (granted < block->size)
		return wrong(checker, "%s was asked for %llu bytes, but granted only %llu",
			     name, block->size, granted);
	if (offset >= arena->size || granted > arena->size - offset)
		return wrong(checker,
			     "%s put %llu bytes at %llu, which passes the heap's end at %llu",
			     name, granted, offset, arena->size);
	if ((offset | granted) & (arena->granule - 1))
		return wrong(checker,
			     "%s put %llu bytes at %llu, but both must be multiples of the granule, %llu",
			     name, granted, offset, arena->granule);
	if (kheap_align_gap(arena, offset, block->align))
		return wrong(checker,
			     "%s put a block at %llu, whose address is not aligned to %llu",
			     name, offset, block->align);
	other = shadow_within(&checker->blocks, offset, granted);
	if (other)
		return wrong(checker,
			     "%s put %llu bytes at %llu, which overlaps the live block of %llu bytes at %llu",
			     name, granted, offset, other->granted, other->offset);
	return 0;
}

/* The policy works on a copy, so that it cannot change what it was asked. */
static int place(struct kheap_arena *arena, const char *name, kheap_operation_t operation,
		 struct kheap_request *request, bool may_choose)
{
	struct checker *checker = checker_of(arena);
	struct kheap_request answer = *request;
	int err = ask(arena, name, operation, &answer);

	if (err)
		return err;
	if (!may_choose && answer.offset != request->offset)
		return wrong(checker, "%s must leave the block at %llu, but put it at %llu", name,
			     request->offset, answer.offset);
	request->offset = answer.offset;
	request->granted = answer.granted;
	return verify_place(arena, name, request);
}

static int get_spare(struct kheap_arena *arena)
{
	struct checker *checker = checker_of(arena);

	if (!checker->spare)
		checker->spare = kheap_arena_memory(arena, sizeof(*checker->spare), 0);
	return checker->spare ? 0 : -ENOMEM;
}

/* Record the new @block in the spare shadow, unless the call failed with @err. Returns @err. */
static int record(struct checker *checker, const struct kheap_request *block, int err)
{
	if (!err) {
		shadow_add(&checker->blocks, checker->spare, block);
		checker->spare = NULL;
	}
	return err;
}

static int place_new(struct kheap_arena *arena, const char *name, kheap_operation_t operation,
		     struct kheap_request *request, bool may_choose)
{
	return record(checker_of(arena), request,
		      get_spare(arena) ?: place(arena, name, operation, request, may_choose));
}

static int checked_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	return place_new(arena, "alloc", checker_of(arena)->policy->alloc, request, true);
}

static int verify_constraints(struct kheap_arena *arena, const struct kheap_request *block,
			      const struct kheap_constraints *where)
{
	u64 offset = block->offset, granted = block->granted, first = arena->base + offset;
	struct checker *checker = checker_of(arena);

	if (offset < where->low || offset + granted > where->high)
		return wrong(checker,
			     "alloc_constrained put %llu bytes at %llu, outside the window %llu:%llu",
			     granted, offset, where->low, where->high);
	if (where->boundary && (first ^ (first + granted - 1)) >= where->boundary)
		return wrong(checker,
			     "alloc_constrained put %llu bytes at %llu, across a multiple of %llu",
			     granted, offset, where->boundary);
	if (where->exact && granted != kheap_round(arena, block->size + arena->fit.header))
		return wrong(checker,
			     "alloc_constrained granted %llu bytes for an exact request of %llu",
			     granted, block->size);
	return 0;
}

static int checked_alloc_constrained(struct kheap_arena *arena, struct kheap_request *request,
				     const struct kheap_constraints *where)
{
	static const char name[] = "alloc_constrained";
	struct checker *checker = checker_of(arena);
	struct kheap_request answer = *request;
	int err = has_failed(checker) ? -EUCLEAN : get_spare(arena);

	if (err)
		return err;
	accounted(checker, arena, err = checker->policy->alloc_constrained(arena, &answer, where));
	if (err)
		return verify_status(checker, name, err);
	request->offset = answer.offset;
	request->granted = answer.granted;
	err = verify_place(arena, name, request) ?: verify_constraints(arena, request, where);
	return record(checker, request, err);
}

static int checked_reserve(struct kheap_arena *arena, struct kheap_request *request)
{
	return place_new(arena, "reserve", checker_of(arena)->policy->reserve, request, false);
}

static int checked_resize(struct kheap_arena *arena, struct kheap_request *request)
{
	struct checker *checker = checker_of(arena);
	struct shadow *block = shadow_at(&checker->blocks, request->offset);
	int err;

	if (!block)
		return -ENOENT;
	rb_erase(&block->node, &checker->blocks);
	err = place(arena, "resize", checker->policy->resize, request, false);
	if (err)
		rb_add(&block->node, &checker->blocks, shadow_is_lower);
	else
		shadow_add(&checker->blocks, block, request);
	return err;
}

/* For find and free, which must know @block, or know that there is none. */
static int look_up(struct kheap_arena *arena, const char *name, kheap_operation_t operation,
		   struct kheap_request *request, const struct shadow *block)
{
	struct kheap_request answer = { .offset = request->offset };
	struct checker *checker = checker_of(arena);
	int err = ask(arena, name, operation, &answer);

	if (!block)
		return err ?: wrong(checker,
				    "%s returned 0 for offset %llu, where no live block starts: it must return -ENOENT",
				    name, request->offset);
	if (err == -ENOENT)
		return wrong(checker, "%s has lost the live block at %llu", name, block->offset);
	if (err)
		return err;
	if (answer.size != block->size || answer.granted != block->granted)
		return wrong(checker,
			     "%s gave size %llu and granted %llu for the block at %llu, which has %llu and %llu",
			     name, answer.size, answer.granted, block->offset, block->size,
			     block->granted);
	request->size = block->size;
	request->granted = block->granted;
	return 0;
}

static int checked_find(struct kheap_arena *arena, struct kheap_request *request)
{
	struct checker *checker = checker_of(arena);

	return look_up(arena, "find", checker->policy->find, request,
		       shadow_at(&checker->blocks, request->offset));
}

static int checked_free(struct kheap_arena *arena, struct kheap_request *request)
{
	struct checker *checker = checker_of(arena);
	struct shadow *block = shadow_at(&checker->blocks, request->offset);
	int err = look_up(arena, "free", checker->policy->free, request, block);

	if (err)
		return err;
	rb_erase(&block->node, &checker->blocks);
	shadow_free(arena, checker->spare);
	checker->spare = block;
	return 0;
}

struct checked_walk {
	struct kheap_arena *arena;
	kheap_visit_t visit;
	void *context;
	u64 floor;
	bool started;
	bool stopped;
};

/* The heap may write poison over a hole, and scan a block. */
static int verify_extent(struct kheap_arena *arena, const char *name,
			 const struct kheap_extent *extent)
{
	struct checker *checker = checker_of(arena);
	u64 offset = extent->offset, size = extent->size, end = arena->size;
	const struct shadow *block;

	if (!size || offset >= end || size > end - offset)
		return wrong(checker, "%s gave %llu bytes at %llu, in a heap of %llu",
			     name, size, offset, end);
	block = shadow_within(&checker->blocks, offset, size);
	if (extent->kind == KHEAP_EXTENT_HOLE || extent->kind == KHEAP_EXTENT_SLOT) {
		if (block)
			return wrong(checker,
				     "%s calls %llu bytes at %llu free, but the block at %llu is live",
				     name, size, offset, block->offset);
	} else if (extent->kind != KHEAP_EXTENT_BLOCK || !block || block->offset != offset ||
		   block->granted != size || block->size != extent->requested) {
		return wrong(checker,
			     "%s gave a block of %llu bytes (%llu requested) at %llu, but none such is live",
			     name, size, extent->requested, offset);
	}
	return 0;
}

static int checked_extent_at(struct kheap_arena *arena, u64 offset, struct kheap_extent *extent)
{
	struct checker *checker = checker_of(arena);
	int err;

	if (has_failed(checker))
		return -EUCLEAN;
	accounted(checker, arena, err = checker->policy->extent_at(arena, offset, extent));
	if (err)
		return verify_status(checker, "extent_at", err);
	if (offset - extent->offset >= extent->size)
		return wrong(checker, "extent_at gave %llu bytes at %llu, which do not cover %llu",
			     extent->size, extent->offset, offset);
	return verify_extent(arena, "extent_at", extent);
}

static int verify_visit(struct checked_walk *walk, const struct kheap_extent *extent)
{
	struct checker *checker = checker_of(walk->arena);

	if (walk->stopped)
		return wrong(checker, "walk went on after visit() returned false");
	if (extent->offset < walk->floor)
		return wrong(checker,
			     "walk gave an extent at %llu, but the next must start at %llu or later",
			     extent->offset, walk->floor);
	return verify_extent(walk->arena, "walk", extent);
}

static bool checked_visit(const struct kheap_extent *extent, void *context)
{
	struct checked_walk *walk = context;

	walk->stopped = verify_visit(walk, extent) || !walk->visit(extent, walk->context);
	walk->floor = extent->offset + extent->size;
	walk->started = true;
	kheap_yield(walk->arena);
	return !walk->stopped;
}

static int checked_walk(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context)
{
	struct checked_walk walk = { arena, visit, context, from };
	struct checker *checker = checker_of(arena);
	int err;

	if (has_failed(checker))
		return -EUCLEAN;
	accounted(checker, arena, err = checker->policy->walk(arena, from, checked_visit, &walk));
	/* The heap would start again, with a visitor that may have no room left. */
	if (err == -EAGAIN && walk.started)
		wrong(checker, "walk returned -EAGAIN after it had called visit()");
	return has_failed(checker) ? -EUCLEAN : verify_status(checker, "walk", err);
}

static int checked_check(struct kheap_arena *arena, struct kheap_why *why)
{
	struct checker *checker = checker_of(arena);
	struct kheap_holes holes = {};

	/* A wrong walk is best told of in the checker's words. */
	kheap_arena_walk(arena, kheap_count_hole, &holes);
	if (has_failed(checker))
		return kheap_broken(why, "%s", checker->fault.text);
	return checker->policy->check(arena, why);
}

struct checked_mover {
	struct kheap_mover mover;
	struct kheap_mover *heap;
	struct kheap_arena *arena;
};

static bool checked_may_move(struct kheap_mover *mover, u64 offset, u64 *align)
{
	struct kheap_mover *heap = container_of(mover, struct checked_mover, mover)->heap;

	return heap->may_move(heap, offset, align);
}

static void checked_move(struct kheap_mover *mover, const struct kheap_request *told, u64 to)
{
	struct checked_mover *job = container_of(mover, struct checked_mover, mover);
	struct checker *checker = checker_of(job->arena);
	struct shadow *block = shadow_at(&checker->blocks, told->offset);
	struct kheap_request moved = { .offset = to, .size = told->size, .granted = told->granted };

	if (!block || block->size != told->size || block->granted != told->granted)
		wrong(checker,
		      "compact moved %llu bytes from %llu, but no such block is live: move() takes the old offset",
		      told->granted, told->offset);
	else if (!checked_may_move(mover, block->offset, &moved.align))
		wrong(checker, "compact moved the block at %llu, for which may_move() is false",
		      block->offset);
	else if (to > block->offset && to - block->offset < block->granted)
		wrong(checker, "compact moved the block at %llu up to %llu, over its own bytes",
		      block->offset, to);
	if (has_failed(checker))
		return;
	rb_erase(&block->node, &checker->blocks);
	if (verify_place(job->arena, "compact", &moved)) {
		shadow_free(job->arena, block);
		return;
	}
	shadow_add(&checker->blocks, block, &moved);
	job->heap->move(job->heap, told, to);
}

static int checked_compact(struct kheap_arena *arena, struct kheap_mover *mover)
{
	struct checked_mover job = { .mover = *mover, .heap = mover, .arena = arena };
	struct checker *checker = checker_of(arena);
	int err = 0;

	job.mover.may_move = checked_may_move;
	job.mover.move = checked_move;
	if (!has_failed(checker))
		accounted(checker, arena, err = checker->policy->compact(arena, &job.mover));
	return has_failed(checker) ? -EUCLEAN : verify_status(checker, "compact", err);
}

static void checked_trim(struct kheap_arena *arena)
{
	struct checker *checker = checker_of(arena);

	if (!has_failed(checker))
		accounted(checker, arena, checker->policy->trim(arena));
}

static void checked_holes(struct kheap_arena *arena, struct kheap_holes *holes)
{
	struct checker *checker = checker_of(arena);

	if (!has_failed(checker))
		checker->policy->holes(arena, holes);
}

static size_t checked_records_for(struct kheap_arena *arena, u64 blocks)
{
	return size_add(kheap_records_for(checker_of(arena)->policy, arena, blocks),
			size_mul(blocks + 1, roundup_pow_of_two(sizeof(struct shadow))));
}

static int checked_init(struct kheap_arena *arena, struct kheap_why *why)
{
	struct checker *checker = checker_of(arena);
	int err;

	accounted(checker, arena, err = checker->policy->init(arena, why));
	err = verify_status(checker, "init", err);
	return has_failed(checker) ? kheap_refuse(why, -EINVAL, "%s", checker->fault.text) : err;
}

static void checked_destroy(struct kheap_arena *arena)
{
	struct checker *checker = checker_of(arena);

	accounted(checker, arena, checker->policy->destroy(arena));
	if (checker->held)
		pr_err_ratelimited("policy %s: destroy left %ld bytes of bookkeeping unfreed\n",
				   checker->policy->name, checker->held);
	shadow_destroy(arena, &checker->blocks);
	shadow_free(arena, checker->spare);
	kfree(checker);
}

/* The operations for one new arena: @policy's own, or a checker's that its destroy() frees. */
const struct kheap_policy *kheap_checked(const struct kheap_policy *policy, gfp_t gfp,
					 struct kheap_why *why)
{
	struct kheap_policy *wrapper;
	struct checker *checker;

	if (!policy->owner || !READ_ONCE(check))
		return policy;
	if (policy->flags & KHEAP_POLICY_CHAINED)
		return ERR_PTR(kheap_refuse(why, -EOPNOTSUPP,
					    "a chained plug-in needs kheap's parameter check=0"));
	checker = kzalloc(sizeof(*checker), gfp);
	if (!checker)
		return ERR_PTR(-ENOMEM);
	checker->policy = policy;
	wrapper = &checker->wrapper;
	*wrapper = *policy;
	wrapper->init = checked_init;
	wrapper->destroy = checked_destroy;
	wrapper->alloc = checked_alloc;
	wrapper->find = checked_find;
	wrapper->free = checked_free;
	wrapper->walk = checked_walk;
	wrapper->check = checked_check;
	wrapper->records_for = checked_records_for;
	wrapper->alloc_constrained = policy->alloc_constrained ? checked_alloc_constrained : NULL;
	wrapper->extent_at = policy->extent_at ? checked_extent_at : NULL;
	wrapper->resize = policy->resize ? checked_resize : NULL;
	wrapper->reserve = policy->reserve ? checked_reserve : NULL;
	wrapper->holes = policy->holes ? checked_holes : NULL;
	wrapper->trim = policy->trim ? checked_trim : NULL;
	wrapper->compact = policy->compact ? checked_compact : NULL;
	return wrapper;
}
