// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"
#include "cli/table.h"
#include "common/row.h"
#include "heap/device.h"

static void print_policy_row(const struct kheap_policy_info *policy)
{
	struct json_object *row = row_new();

	row_string(row, "policy", policy->name);
	row_string(row, "summary", policy->summary);
	row_bool(row, "general", policy->flags & KHEAP_POLICY_GENERAL);
	row_bool(row, "fit", policy->flags & KHEAP_POLICY_FIT);
	row_bool(row, "chained", policy->flags & KHEAP_POLICY_CHAINED);
	row_print(row);
}

static int list_policies(int argc, char **argv)
{
	bool json = command_wants_json(argc, argv);
	struct table *table = json ? NULL : table_new("POLICY", "RULE", NULL);
	const GArray *policies;

	command_operands(argc, argv, 0, 0);
	policies = device_policies();
	for (size_t i = 0; i < policies->len; i++) {
		const struct kheap_policy_info *policy =
			&g_array_index(policies, struct kheap_policy_info, i);

		if (json) {
			print_policy_row(policy);
		} else {
			table_cell(table, "%s", policy->name);
			table_cell(table, "%s", policy->summary);
		}
	}
	if (table)
		table_print(table);
	return 0;
}

static const struct command policies_command = {
	.name = "policies",
	.summary = "list the policies that the module offers",
	.examples = "kheap policies\n",
	.options = json_only_options,
	.run = list_policies,
};

REGISTER_COMMAND(policies_command);
