// SPDX-License-Identifier: GPL-2.0
/* Builds trees out of ordinary C pointers, in a heap far too small for them all. It frees none. */
#include <err.h>
#include <libkheap_reclaim.h>
#include <stdio.h>

#define HEAP	"tlsf,size=16K,reclaim=conservative,on-failure=collect"
#define DEPTH	7
#define TREES	20

struct node {
	struct node *left, *right;
	long value;
};

static struct kheap_gc gc;

static struct node *grow(int depth)
{
	struct node *node;

	if (!depth)
		return NULL;
	node = kheap_gc_malloc(&gc, sizeof(*node));
	if (!node)
		err(1, "kheap_gc_malloc");
	node->value = depth;
	node->left = grow(depth - 1);
	node->right = grow(depth - 1);
	return node;
}

static long sum(const struct node *node)
{
	return node ? node->value + sum(node->left) + sum(node->right) : 0;
}

int main(void)
{
	int heap = kheap_connect();
	struct kheap_stats stats;
	struct node *keeper;

	if (heap < 0 || kheap_create(heap, NULL, HEAP, 0, NULL) || kheap_gc_init(&gc, heap))
		err(1, "cannot set up a heap on " KHEAP_DEVICE);
	keeper = grow(DEPTH);
	for (int i = 0; i < TREES; i++)
		if (sum(grow(DEPTH - 1)) >= sum(keeper))
			errx(1, "the first tree has lost nodes");

	if (kheap_stats(heap, &stats))
		err(1, "kheap_stats");
	printf("%llu nodes made, and %llu freed by %llu collections; the first tree's sum is %ld\n",
	       stats.allocs, stats.reclaimed_blocks, stats.collections, sum(keeper));
	return 0;
}
