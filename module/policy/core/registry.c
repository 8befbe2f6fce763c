// SPDX-License-Identifier: GPL-2.0
/* The policies that a description can name. */
#include <linux/ctype.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/nospec.h>
#include <linux/string.h>

#include "testable.h"
#include "arena.h"

#define POLICIES_MAX 64

static const struct kheap_policy *const builtin[] = {
	&kheap_buddy_policy,
	&kheap_first_fit_policy,
	&kheap_next_fit_policy,
	&kheap_best_fit_policy,
	&kheap_worst_fit_policy,
	&kheap_tlsf_policy,
	&kheap_zones_policy,
	&kheap_cluster_policy,
	&kheap_stack_policy,
	&kheap_static_policy,
};

static DEFINE_MUTEX(registry_lock);
/* In the order of registration, with no gaps. */
static const struct kheap_policy *policies[POLICIES_MAX];
static unsigned int policy_count;

/* Names of heaps and policies stand unquoted in /proc and in commands. */
static bool is_name_with(const char *name, const char *marks)
{
	size_t length = strnlen(name, KHEAP_NAME_MAX);

	if (!length || length == KHEAP_NAME_MAX || name[0] == '-' || name[0] == '.')
		return false;
	for (; *name; name++)
		if (!isascii(*name) || !(isalnum(*name) || strchr(marks, *name)))
			return false;
	return true;
}

bool kheap_name_valid(const char *name)
{
	return is_name_with(name, "-_");
}

/* A heap may be named after its device, as in 0000:03:00.0 or soc@0:qcom,sram. */
bool kheap_heap_name_valid(const char *name)
{
	return is_name_with(name, "-_.:@,");
}

static int index_of(const char *name)
{
	lockdep_assert_held(&registry_lock);
	for (unsigned int i = 0; i < policy_count; i++)
		if (!strcasecmp(policies[i]->name, name))
			return i;
	return -ENOENT;
}

static bool lasts_as_long_as_kheap(const struct kheap_policy *policy)
{
#ifdef MODULE
	return within_module((unsigned long)policy, THIS_MODULE);
#else
	return !is_module_address((unsigned long)policy);
#endif
}

static bool is_complete(const struct kheap_policy *policy)
{
	/* Without its owner, a plug-in could be unloaded under a heap, and would go unchecked. */
	if (!policy->owner && !lasts_as_long_as_kheap(policy))
		return false;
	if ((policy->flags & KHEAP_POLICY_CHAINED) && !policy->pieces)
		return false;
	if (policy->constraints && !policy->alloc_constrained)
		return false;
	return policy->name && kheap_name_valid(policy->name) && policy->summary &&
	       policy->init && policy->destroy && policy->alloc && policy->find &&
	       policy->free && policy->walk && policy->check;
}

/**
 * kheap_policy_register() - let descriptions name a policy
 * @policy: the policy, which must stay as it is until it is unregistered
 *
 * Context: Process context. May sleep.
 * Return: 0; -EINVAL for a bad name, or a missing operation or owner; -EEXIST if
 * the name is taken; -ENOSPC if 64 policies are registered.
 */
int kheap_policy_register(const struct kheap_policy *policy)
{
	int err = 0;

	if (!is_complete(policy))
		return -EINVAL;
	mutex_lock(&registry_lock);
	if (index_of(policy->name) >= 0)
		err = -EEXIST;
	else if (policy_count == POLICIES_MAX)
		err = -ENOSPC;
	else
		policies[policy_count++] = policy;
	mutex_unlock(&registry_lock);
	return err;
}
EXPORT_SYMBOL_GPL(kheap_policy_register);

/**
 * kheap_policy_unregister() - withdraw a policy, as its module unloads
 * @policy: the policy; one that is not registered is ignored
 *
 * Context: Process context. May sleep.
 */
void kheap_policy_unregister(const struct kheap_policy *policy)
{
	unsigned int kept = 0;

	mutex_lock(&registry_lock);
	for (unsigned int i = 0; i < policy_count; i++)
		if (policies[i] != policy)
			policies[kept++] = policies[i];
	policy_count = kept;
	mutex_unlock(&registry_lock);
}
EXPORT_SYMBOL_GPL(kheap_policy_unregister);

/* Find a policy, and keep its module loaded until kheap_policy_put(). */
const struct kheap_policy *kheap_policy_get(const char *name)
{
	const struct kheap_policy *policy = NULL;
	int i;

	mutex_lock(&registry_lock);
	i = index_of(name);
	if (i >= 0 && try_module_get(policies[i]->owner))
		policy = policies[i];
	mutex_unlock(&registry_lock);
	return policy;
}
EXPORT_SYMBOL_FOR_TESTS(kheap_policy_get);

void kheap_policy_put(const struct kheap_policy *policy)
{
	module_put(policy->owner);
}
EXPORT_SYMBOL_FOR_TESTS(kheap_policy_put);

/* Describe the policy at info->index. */
int kheap_policy_info(struct kheap_policy_info *info)
{
	u32 index = info->index;
	int err = -ENOENT;

	mutex_lock(&registry_lock);
	if (index < policy_count) {
		const struct kheap_policy *policy;

		policy = policies[array_index_nospec(index, POLICIES_MAX)];
		info->flags = policy->flags;
		strscpy_pad(info->name, policy->name, sizeof(info->name));
		strscpy_pad(info->summary, policy->summary, sizeof(info->summary));
		err = 0;
	}
	mutex_unlock(&registry_lock);
	return err;
}
EXPORT_SYMBOL_GPL(kheap_policy_info);

/* Built-in policies have no owner: a named heap must not keep kheap itself loaded. */
int kheap_builtin_policies_register(void)
{
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(builtin) && !err; i++)
		err = kheap_policy_register(builtin[i]);
	return err;
}
