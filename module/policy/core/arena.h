/* SPDX-License-Identifier: GPL-2.0 */
/* What the layers above use to find a policy and to run it over an arena. */
#ifndef _KHEAP_ARENA_H
#define _KHEAP_ARENA_H

#include <linux/gfp.h>
#include <linux/sched.h>
#include <kheap/policy.h>

#include "quota.h"

typedef int (*kheap_operation_t)(struct kheap_arena *arena, struct kheap_request *request);

struct kheap_journal {
	u32 count;
	u32 lost;
	struct kheap_event events[KHEAP_JOURNAL_MAX];
};

struct kheap_arena_spec {
	const struct kheap_policy *policy;
	u64 base;
	u64 size;
	u64 granule;
	struct kheap_fit_options fit;
	/* For all bookkeeping, until a request names its own. */
	gfp_t gfp;
	/* What pays for it. */
	struct kheap_quota *quota;
	/* The policy will be called under a spinlock. */
	bool atomic;
	bool journal;
};

/* Of a caller's flags, those that suit records: slab memory, from any zone, that may fail. */
static inline gfp_t kheap_records_gfp(gfp_t gfp)
{
	return (gfp & ~(GFP_ZONEMASK | __GFP_NOFAIL)) | __GFP_NOWARN;
}

/* As kheap_yield(), for a loop whose steps cost less than a call. */
static __always_inline void kheap_yield_if_asked(const struct kheap_arena *arena)
{
	if (need_resched())
		kheap_yield(arena);
}

/* An initializer would be a string instruction on x86, which takes as long as a quick policy. */
static __always_inline void kheap_request_init(struct kheap_request *request, u64 size, gfp_t gfp)
{
	request->offset = 0;
	request->size = size;
	request->granted = 0;
	request->align = 0;
	request->fit = 0;
	request->cause = 0;
	request->gfp = gfp;
	request->constrained = false;
}

static __always_inline int kheap_check_size_within(u64 size, u64 most)
{
	if (unlikely(size - 1 >= most))
		return size ? -ENOSPC : -EINVAL;
	return 0;
}

/* Every block is aligned to the granule, so a policy sees only an alignment that is larger. */
static __always_inline int kheap_set_align(const struct kheap_arena *arena,
					   struct kheap_request *request, u64 align)
{
	request->align = 0;
	if (!align)
		return 0;
	if (unlikely((align & (align - 1)) || align > KHEAP_SIZE_MAX))
		return -EINVAL;
	if (align > arena->granule)
		request->align = align;
	return 0;
}

/* Run an operation that may need memory for records, which it gets as @request allows. */
static __always_inline int kheap_arena_serve(struct kheap_arena *arena, kheap_operation_t operation,
					     struct kheap_request *request)
{
	arena->gfp = request->gfp;
	return operation(arena, request);
}

struct kheap_arena *kheap_arena_create(const struct kheap_arena_spec *spec, struct kheap_why *why);
void kheap_arena_destroy(struct kheap_arena *arena);
void *kheap_arena_memory(struct kheap_arena *arena, size_t size, gfp_t flags);
void kheap_arena_free_memory(struct kheap_arena *arena, void *memory, size_t size);
void *kheap_bookkeeping_get(struct kheap_arena *arena, size_t size, gfp_t flags);
size_t kheap_records_for(const struct kheap_policy *policy, struct kheap_arena *arena, u64 blocks);
bool kheap_arena_take(struct kheap_arena *arena, struct kheap_quota *quota, u64 amount);
void kheap_arena_charge(struct kheap_arena *arena, size_t bytes);
void __percpu *kheap_bookkeeping_alloc_percpu(struct kheap_arena *arena, size_t size);
void kheap_bookkeeping_free_percpu(struct kheap_arena *arena, void __percpu *memory, size_t size);
void kheap_pause(struct kheap_arena *arena);
u64 kheap_arena_round(const struct kheap_arena *arena, u64 size);
u64 kheap_arena_would_grant(const struct kheap_arena *arena, const struct kheap_request *request,
			    const struct kheap_constraints *constraints);
bool kheap_arena_has_place(const struct kheap_arena *arena, const struct kheap_request *request,
			   const struct kheap_constraints *constraints, u64 start, u64 end);
void kheap_arena_holes(struct kheap_arena *arena, struct kheap_holes *holes);
bool kheap_count_hole(const struct kheap_extent *extent, void *context);
void kheap_arena_walk(struct kheap_arena *arena, kheap_visit_t visit, void *context);

bool kheap_name_valid(const char *name);
bool kheap_heap_name_valid(const char *name);
const struct kheap_policy *kheap_policy_get(const char *name);
void kheap_policy_put(const struct kheap_policy *policy);
int kheap_policy_info(struct kheap_policy_info *info);

int kheap_builtin_policies_register(void);

extern const struct kheap_policy kheap_buddy_policy;
extern const struct kheap_policy kheap_first_fit_policy;
extern const struct kheap_policy kheap_next_fit_policy;
extern const struct kheap_policy kheap_best_fit_policy;
extern const struct kheap_policy kheap_worst_fit_policy;
extern const struct kheap_policy kheap_tlsf_policy;
extern const struct kheap_policy kheap_zones_policy;
extern const struct kheap_policy kheap_cluster_policy;
extern const struct kheap_policy kheap_stack_policy;
extern const struct kheap_policy kheap_static_policy;

#endif /* _KHEAP_ARENA_H */
