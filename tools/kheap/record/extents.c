// SPDX-License-Identifier: GPL-2.0
#include "extents.h"

static int compare_ends(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	const struct extent *first = a, *second = b;

	return (first->end > second->end) - (first->end < second->end);
}

GTree *extents_new(void)
{
	return g_tree_new_full(compare_ends, NULL, g_free, NULL);
}

void extents_add(GTree *extents, struct extent extent)
{
	if (extent.start < extent.end)
		g_tree_insert(extents, g_memdup2(&extent, sizeof(extent)), NULL);
}

bool extents_take(GTree *extents, uint64_t start, uint64_t end, struct extent *part)
{
	GTreeNode *node = g_tree_upper_bound(extents, &(struct extent){ .end = start });
	struct extent whole;

	if (!node)
		return false;
	whole = *(struct extent *)g_tree_node_key(node);
	*part = (struct extent){ MAX(whole.start, start), MIN(whole.end, end), whole.owner };
	if (part->start >= part->end)
		return false;
	g_tree_remove(extents, &whole);
	extents_add(extents, (struct extent){ whole.start, part->start, whole.owner });
	extents_add(extents, (struct extent){ part->end, whole.end, whole.owner });
	return true;
}
