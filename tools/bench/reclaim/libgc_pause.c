// SPDX-License-Identifier: GPL-2.0
/* The pause of a libgc collection on the graphs of graph.h, in rows like collection.c's. */
#define GC_THREADS
#include <gc.h>
#include <glib.h>
#include <stdio.h>

#include "../module/graph.h"

/* Not static, so that the compiler must keep it in memory, where libgc looks. */
void **root;

/* A function of its own, whose locals are gone by the time of the collection. */
static void __attribute__((noinline)) build(enum graph_shape shape, __u32 nodes)
{
	g_autofree void ***node = g_new(void **, nodes);

	GC_disable();
	for (__u32 i = 0; i < nodes; i++)
		node[i] = GC_MALLOC(GRAPH_POINTERS * sizeof(void *));
	for (__u32 i = 0; i < nodes; i++) {
		for (__u32 slot = 0; slot < GRAPH_POINTERS; slot++) {
			__u32 target = graph_target(shape, nodes, i, slot);

			node[i][slot] = target < nodes ? node[target] : NULL;
		}
	}
	root = node[0];
	GC_enable();
}

static gint64 best_pause(enum graph_shape shape, __u32 nodes)
{
	gint64 best = G_MAXINT64;

	for (unsigned int i = 0; i < graph_builds(shape); i++) {
		root = NULL;
		GC_gcollect();
		build(shape, nodes);
		GC_gcollect();
		if (shape == GRAPH_PRUNED)
			root[1] = NULL;
		for (int round = 0; round < (shape == GRAPH_PRUNED ? 1 : GRAPH_ROUNDS); round++) {
			gint64 start = g_get_monotonic_time(), pause;

			GC_gcollect();
			pause = g_get_monotonic_time() - start;
			best = MIN(best, pause);
		}
	}
	return best;
}

int main(void)
{
	gint64 small[GRAPH_SHAPES];

	GC_set_markers_count(1);
	GC_INIT();
	/* Its heap never shrinks, so the small graphs go first. */
	for (int shape = 0; shape < GRAPH_SHAPES; shape++)
		small[shape] = best_pause(shape, GRAPH_SMALL);
	for (int shape = 0; shape < GRAPH_SHAPES; shape++)
		printf("libgc %s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n", graph_names[shape],
		       small[shape], best_pause(shape, GRAPH_LARGE));
	return 0;
}
