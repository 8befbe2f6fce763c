// SPDX-License-Identifier: GPL-2.0
/* create, destroy and list. */
#include <errno.h>
#include <stdio.h>

#include "cli/command.h"
#include "cli/table.h"
#include "common/error.h"
#include "common/row.h"
#include "common/size.h"
#include "heap/description.h"
#include "heap/device.h"
#include "named.h"

static const char *heap_kind(const struct kheap_info *info)
{
	if (info->flags & KHEAP_HEAP_DRIVER)
		return "driver";
	return info->name[0] ? "named" : "private";
}

static void print_heap_row(const struct kheap_info *info)
{
	struct json_object *row = row_new();

	row_u64(row, "id", info->id);
	row_string(row, "name", info->name);
	row_string(row, "kind", heap_kind(info));
	row_bool(row, "bare", info->flags & KHEAP_HEAP_BARE);
	row_u64(row, "uid", info->uid);
	row_string(row, "policy", info->policy);
	row_string(row, "description", info->description);
	row_u64(row, "size", info->size);
	row_u64(row, "granule", info->granule);
	row_u64(row, "granted", info->granted);
	row_u64(row, "live_blocks", info->live_blocks);
	row_u64(row, "maps", info->maps);
	row_print(row);
}

static const char *create_remedy(int err)
{
	if (err == -EEXIST)
		return "Choose another name, or remove that heap with 'kheap destroy'.";
	if (err == -ENOSPC)
		return "Ask for less, use --bare, or load the module with a larger size=.";
	return "'kheap create --help' lists the keys, and 'kheap policies' the policies.";
}

static int run_create(int argc, char **argv)
{
	g_autofree char *description = NULL;
	g_autofree char *words = NULL;
	char why[KHEAP_WHY_MAX];
	struct kheap_info info;
	unsigned int flags = 0;
	bool json = false;
	int key, heap, err;
	const char *name;

	while ((key = command_option(argc, argv)) != -1) {
		json |= key == 'j';
		flags |= key == 'b' ? KHEAP_CREATE_BARE : 0;
	}
	command_operands(argc, argv, 2, INT_MAX);
	name = argv[optind];
	if (!*name)
		usage_error("the heap's name is empty");
	words = g_strjoinv(" ", argv + optind + 1);
	description = description_tidy(words);

	heap = device_connect();
	err = kheap_create(heap, name, description, flags, why);
	if (err)
		fail(err == -EINVAL || err == -ENAMETOOLONG ? EXIT_USAGE : EXIT_FAILURE,
		     create_remedy(err), "cannot create heap '%s': %s", name, why);
	info = device_info(heap);
	if (json)
		print_heap_row(&info);
	else
		printf("heap '%s': %s\n", info.name, info.description);
	return 0;
}

static int run_destroy(int argc, char **argv)
{
	bool json = command_wants_json(argc, argv);
	int fd;

	command_operands(argc, argv, 1, INT_MAX);
	fd = device_connect();
	for (char **name = argv + optind; *name; name++) {
		int err = kheap_destroy(fd, *name);
		struct json_object *row;

		if (err)
			device_fail_heap(*name, err);
		row = heap_row(json, *name);
		row_bool(row, "ok", true);
		row_print(row);
	}
	return 0;
}

static void add_heap_cells(struct table *table, const struct kheap_info *info)
{
	table_cell(table, "%s", info->name[0] ? info->name : "-");
	table_cell(table, "%s%s", heap_kind(info), info->flags & KHEAP_HEAP_BARE ? ", bare" : "");
	table_cell(table, "%u", info->uid);
	table_cell(table, "%s", size_rounded(info->size).text);
	table_cell(table, "%s", size_rounded(info->granted).text);
	table_cell(table, "%llu", info->live_blocks);
	table_cell(table, "%s", info->description);
}

static void print_region(void)
{
	struct kheap_region_info region = device_region();

	printf("\nThe region has %s free of %s. The largest new heap can have %s.\n",
	       size_rounded(region.free_bytes).text, size_rounded(region.size).text,
	       size_exact(region.largest_hole).text);
}

static int run_list(int argc, char **argv)
{
	bool json = command_wants_json(argc, argv);
	struct table *table = NULL;
	struct kheap_info info;
	int fd, err;

	command_operands(argc, argv, 0, 0);
	fd = device_connect();
	if (!json)
		table = table_new("NAME", "KIND", ">UID", ">SIZE", ">USED", ">BLOCKS",
				  "DESCRIPTION", NULL);
	for (unsigned int id = 0; (err = kheap_list(fd, id, &info)) != -ENOENT; id = info.id + 1) {
		must(err, "list the heaps");
		if (json)
			print_heap_row(&info);
		else
			add_heap_cells(table, &info);
	}
	if (table) {
		table_print(table);
		print_region();
	}
	return 0;
}

static const struct command_option create_options[] = {
	{ "bare", 'b', NULL, "keep no bytes, and so take nothing from the region" },
	OPTION_JSON,
	{}
};

static const struct command create_command = {
	.name = "create",
	.operands = "NAME DESCRIPTION",
	.summary = "make a named heap, which stays until it is destroyed",
	.details = "DESCRIPTION is POLICY[,KEY=VALUE]... and 'kheap policies' lists the policies.\n"
		   "\n"
		   "  size=N           in bytes, K, M or G; by default an eighth of the region\n"
		   "  granule=N        the unit of size and alignment; by default 8\n"
		   "  reclaim=HOW      manual, refcount, mark-sweep or conservative\n"
		   "  on-failure=WHAT  fail, or any of collect, compact and wait, joined by +\n"
		   "  poison=on        fill freed bytes with a pattern, and notice writes to them\n"
		   "\n"
		   "The sequential fits also take:\n"
		   "\n"
		   "  index=list       the textbook's list of holes, in place of a tree\n"
		   "  order=ORDER      of that list: address, lifo, fifo, smallest or largest\n"
		   "  coalesce=off     do not merge adjacent holes\n"
		   "  header=N         charge each block N more bytes\n"
		   "  min-split=N      leave a smaller remainder with the block\n",
	.examples = "kheap create lab buddy,size=16M\n"
		    "kheap create book best-fit,size=2K,granule=1,index=list\n",
	.options = create_options,
	.run = run_create,
};

REGISTER_COMMAND(create_command);

static const struct command destroy_command = {
	.name = "destroy",
	.operands = "HEAP...",
	.summary = "destroy named heaps and all their blocks",
	.examples = "kheap destroy lab\n",
	.options = json_only_options,
	.run = run_destroy,
};

REGISTER_COMMAND(destroy_command);

static const struct command list_command = {
	.name = "list",
	.summary = "list the heaps",
	.examples = "kheap list\n"
		    "kheap list --json | jq -r .name\n",
	.options = json_only_options,
	.run = run_list,
};

REGISTER_COMMAND(list_command);
