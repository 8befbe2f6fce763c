// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "choice.h"
#include "cli/command.h"
#include "common/error.h"
#include "heap/description.h"
#include "heap/device.h"
#include "replay.h"

GPtrArray *choice_new(void)
{
	return g_ptr_array_new_with_free_func(g_free);
}

void choice_add(GPtrArray *choice, char **argv)
{
	g_autofree char *tidy = description_argument(argv);
	g_auto(GStrv) words = g_strsplit(tidy, ",", 0);
	size_t before = choice->len;

	for (char **word = words; *word; word++) {
		g_autofree char *start = NULL;

		if (strchr(*word, '=') && choice->len == before)
			usage_error("'%s' has to follow a policy", *word);
		if (strchr(*word, '='))
			start = g_ptr_array_steal_index(choice, choice->len - 1);
		g_ptr_array_add(choice,
				start ? g_strjoin(",", start, *word, NULL) : g_strdup(*word));
	}
	if (choice->len == before)
		usage_error("--policy names no policy");
}

void choice_default(GPtrArray *choice)
{
	const GArray *policies = device_policies();

	if (choice->len)
		return;
	for (size_t i = 0; i < policies->len; i++) {
		const struct kheap_policy_info *policy =
			&g_array_index(policies, struct kheap_policy_info, i);

		if (policy->flags & KHEAP_POLICY_GENERAL)
			g_ptr_array_add(choice, g_strdup(policy->name));
	}
}

void choice_check(const GPtrArray *choice, const struct trace *trace, uint64_t size)
{
	struct replay replay;

	for (size_t i = 0; i < choice->len; i++) {
		replay_open(&replay, trace, choice->pdata[i], size);
		replay_close(&replay);
	}
}

bool choice_can_make(const struct trace *trace, const char *description, uint64_t size)
{
	char why[KHEAP_WHY_MAX];
	struct replay replay;

	if (!replay_try_open(&replay, trace, description, size, why)) {
		complain("%s is skipped: %s", description, why);
		return false;
	}
	replay_close(&replay);
	return true;
}

bool choice_is_chained(const char *description)
{
	const struct kheap_policy_info *policy = device_policy(description);

	return policy && (policy->flags & KHEAP_POLICY_CHAINED);
}

uint64_t heap_size_argument(const char *text)
{
	uint64_t size = size_argument("--size", text);

	if (!size)
		usage_error("--size cannot be 0");
	return size;
}
