// SPDX-License-Identifier: GPL-2.0
/* The tree of splits in a buddy heap. A node that no single extent covers has been split. */
#include <stdio.h>

#include "common/size.h"
#include "map.h"

struct tree {
	const struct map *map;
	/* Nodes are drawn in address order, so this only moves forward. */
	const struct kheap_extent *extent;
	GString *indent;
};

static void draw_node(struct tree *tree, uint64_t offset, uint64_t size, const char *branch,
		      const char *below)
{
	const struct kheap_extent *last = tree->map->extents + tree->map->count - 1;
	size_t depth = tree->indent->len;

	while (tree->extent < last && tree->extent[1].offset <= offset)
		tree->extent++;
	printf("%s%s%s at %s", tree->indent->str, branch, size_exact(size).text,
	       size_exact(offset).text);
	if (tree->extent == last || tree->extent[1].offset >= offset + size) {
		g_autofree char *caption = map_caption(tree->map, tree->extent);

		printf(": %s\n", caption);
		return;
	}
	putchar('\n');
	g_string_append(tree->indent, below);
	draw_node(tree, offset, size / 2, "|- ", "|  ");
	draw_node(tree, offset + size / 2, size / 2, "`- ", "   ");
	g_string_truncate(tree->indent, depth);
}

void map_print_tree(const struct map *map)
{
	g_autoptr(GString) indent = g_string_new(NULL);
	struct tree tree = { .map = map, .extent = map->extents, .indent = indent };
	uint64_t offset = 0;

	/* There is a root for each bit of the heap's size, largest first. */
	for (uint64_t size = 1ULL << 63; size; size /= 2) {
		if (map->info.size & size) {
			draw_node(&tree, offset, size, "", "");
			offset += size;
		}
	}
}
