/* SPDX-License-Identifier: GPL-2.0 */
/* The graphs that kheap's collectors and libgc are timed on. Node 0 is the only root. */
#ifndef _KHEAP_BENCH_GRAPH_H
#define _KHEAP_BENCH_GRAPH_H

#include <linux/types.h>

#define GRAPH_POINTERS	2
#define GRAPH_SMALL	100000
#define GRAPH_LARGE	1000000
/* A figure is the fastest of this many collections. */
#define GRAPH_ROUNDS	12

enum graph_shape {
	GRAPH_LIST,
	GRAPH_TREE,
	/* Each pointer goes anywhere. The fifth that cannot be reached goes before the timing. */
	GRAPH_RANDOM,
	/* The tree, whose root has just lost its second child. */
	GRAPH_PRUNED,
	GRAPH_SHAPES,
};

static const char *const graph_names[GRAPH_SHAPES] = { "list", "tree", "random", "pruned" };

/* The node that a pointer leads to. It is null if that is not below @nodes. */
static inline __u32 graph_target(enum graph_shape shape, __u32 nodes, __u32 node, __u32 slot)
{
	__u64 mixed = (GRAPH_POINTERS * node + slot + 1) * 0x9e3779b97f4a7c15ULL;

	if (shape == GRAPH_LIST)
		return slot ? nodes : node + 1;
	if (shape != GRAPH_RANDOM)
		return GRAPH_POINTERS * node + slot + 1;
	mixed = (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9ULL;
	return (mixed >> 32) * nodes >> 32;
}

/* A pruned tree can be timed only once, so it is built again for each round. */
static inline unsigned int graph_builds(enum graph_shape shape)
{
	return shape == GRAPH_PRUNED ? GRAPH_ROUNDS / 2 : 1;
}

#endif /* _KHEAP_BENCH_GRAPH_H */
