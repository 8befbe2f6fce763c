// SPDX-License-Identifier: GPL-2.0
/* A policy that can make no heap, for the tests of commands that try every policy. */
#include <linux/module.h>
#include <kheap/policy.h>

static int picky_init(struct kheap_arena *arena, struct kheap_why *why)
{
	return kheap_refuse(why, -E2BIG, "picky likes no heap of %llu bytes", arena->size);
}

static void picky_destroy(struct kheap_arena *arena)
{
}

/* A policy must have the rest of these, though with no heap nothing calls them. */
static int picky_request(struct kheap_arena *arena, struct kheap_request *request)
{
	return -EINVAL;
}

static int picky_walk(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context)
{
	return -EINVAL;
}

static const struct kheap_policy picky = {
	.name = "picky",
	.summary = "no heap at all",
	.flags = KHEAP_POLICY_GENERAL,
	.owner = THIS_MODULE,
	.init = picky_init,
	.destroy = picky_destroy,
	.alloc = picky_request,
	.find = picky_request,
	.free = picky_request,
	.walk = picky_walk,
	.check = picky_init,
};

module_kheap_policy(picky);

MODULE_DESCRIPTION("A kheap policy that can make no heap");
MODULE_LICENSE("GPL");
