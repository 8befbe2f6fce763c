// SPDX-License-Identifier: GPL-2.0
/* Stands in for the calls of kheap.ko that a policy and the referee's player make. */
#include "kernel.h"

int referee_steps_begun;

static const struct kheap_policy *policies[8];
static unsigned int policy_count;

int kheap_policy_register(const struct kheap_policy *policy)
{
	if (!policy->name || !policy->owner)
		return -EINVAL;
	policies[policy_count++] = policy;
	return 0;
}

/* The guest judges what a module unregisters. */
void kheap_policy_unregister(const struct kheap_policy *policy)
{
}

const struct kheap_policy *kheap_policy_get(const char *name)
{
	for (unsigned int i = 0; i < policy_count; i++)
		if (!strcmp(policies[i]->name, name))
			return policies[i];
	return NULL;
}

void kheap_policy_put(const struct kheap_policy *policy)
{
}

struct kheap_arena *kheap_arena_create(const struct kheap_arena_spec *spec, struct kheap_why *why)
{
	struct kheap_arena *arena = calloc(1, sizeof(*arena) + spec->policy->state_size);
	int err;

	*arena = (struct kheap_arena){
		spec->base, spec->size, spec->granule, ilog2(spec->granule), .policy = spec->policy,
	};
	err = arena->policy->init(arena, why);
	if (err)
		kheap_arena_destroy(arena);
	return err ? ERR_PTR(err) : arena;
}

void kheap_arena_destroy(struct kheap_arena *arena)
{
	arena->policy->destroy(arena);
	free(arena);
}

void *kheap_bookkeeping_alloc(struct kheap_arena *arena, size_t size)
{
	arena->bookkeeping += size;
	return calloc(1, size);
}

void kheap_bookkeeping_free(struct kheap_arena *arena, void *memory, size_t size)
{
	arena->bookkeeping -= size;
	free(memory);
}

int kheap_refuse(struct kheap_why *why, int error, const char *format, ...)
{
	return error;
}

void kheap_yield(const struct kheap_arena *arena)
{
}

void kheap_journal_add(struct kheap_journal *journal, enum kheap_event_kind kind, u64 offset,
		       u64 size, u64 detail)
{
}
