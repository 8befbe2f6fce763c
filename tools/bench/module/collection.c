// SPDX-License-Identifier: GPL-2.0
/* The pause of a collection, on the graphs of graph.h. Prints microseconds, small and large. */
#include <linux/slab.h>

#include "graph.h"
#include "objects.h"

struct graph {
	struct kheap *heap;
	enum graph_shape shape;
	bool conservative;
	u32 nodes;
	struct vertex {
		u64 handle;
		void *bytes;
	} *node;
};

static int add_node(struct graph *graph, struct vertex *node)
{
	/* A conservative collector pads each object by a byte, as libgc does. */
	struct kheap_block block = {
		.size = GRAPH_POINTERS * sizeof(void *) + graph->conservative,
		.flags = graph->conservative ? KHEAP_BLOCK_PADDED : 0,
		.pointers = graph->conservative ? 0 : GRAPH_POINTERS,
	};
	int err = kheap_object_alloc(graph->heap, &block, KHEAP_NO_WAIT);

	node->handle = block.handle;
	return err ?: bench_find_bytes(graph->heap, block.handle, &node->bytes);
}

static int point(struct graph *graph, u32 from, u32 slot, u32 to)
{
	struct vertex target = to < graph->nodes ? graph->node[to] : (struct vertex){};

	if (!graph->conservative)
		return kheap_object_link(graph->heap, graph->node[from].handle, slot,
					 target.handle);
	((void **)graph->node[from].bytes)[slot] = target.bytes;
	return 0;
}

static int build(struct graph *graph)
{
	int err = 0;

	for (u32 i = 0; i < graph->nodes && !err; i++)
		err = add_node(graph, &graph->node[i]);
	for (u32 i = 0; i < graph->nodes && !err; i++) {
		for (u32 slot = 0; slot < GRAPH_POINTERS && !err; slot++)
			err = point(graph, i, slot,
				    graph_target(graph->shape, graph->nodes, i, slot));
		if (i && !err)
			err = kheap_object_drop(graph->heap, graph->node[i].handle);
		cond_resched();
	}
	return err;
}

static int time_collections(struct graph *graph, u64 *best_ns)
{
	bool pruned = graph->shape == GRAPH_PRUNED;
	struct kheap_collection result;
	int err = build(graph) ?: kheap_collect(graph->heap, &result);

	if (!err && pruned)
		err = point(graph, 0, 1, graph->nodes);
	for (int round = 0; round < (pruned ? 1 : GRAPH_ROUNDS) && !err; round++) {
		u64 start = ktime_get_ns();

		err = kheap_collect(graph->heap, &result);
		*best_ns = min(*best_ns, ktime_get_ns() - start);
		if (!err && pruned == !result.freed_blocks)
			err = -EUCLEAN;
	}
	return err;
}

static int measure(struct seq_file *out, struct graph *graph, u32 nodes)
{
	u64 best_ns = U64_MAX;
	int err = 0;

	graph->nodes = nodes;
	for (unsigned int i = 0; i < graph_builds(graph->shape) && !err; i++) {
		graph->heap = kheap_create(NULL, graph->conservative ?
					   "zones,size=32M,reclaim=conservative" :
					   "zones,size=32M,reclaim=mark-sweep", KHEAP_HANDLES);
		err = PTR_ERR_OR_ZERO(graph->heap) ?: time_collections(graph, &best_ns);
		kheap_destroy(graph->heap);
	}
	seq_printf(out, " %llu", div_u64(best_ns, NSEC_PER_USEC));
	return err;
}

int bench_collection(struct seq_file *out, void *unused)
{
	struct graph graph = { .node = kvcalloc(GRAPH_LARGE, sizeof(*graph.node), GFP_KERNEL) };
	int err = graph.node ? 0 : -ENOMEM;

	for (int row = 0; row < 2 * GRAPH_SHAPES && !err; row++) {
		graph.shape = row % GRAPH_SHAPES;
		graph.conservative = row >= GRAPH_SHAPES;
		seq_printf(out, "%s %s", graph.conservative ? "conservative" : "mark-sweep",
			   graph_names[graph.shape]);
		err = measure(out, &graph, GRAPH_SMALL) ?: measure(out, &graph, GRAPH_LARGE);
		seq_putc(out, '\n');
	}
	kvfree(graph.node);
	return err;
}
