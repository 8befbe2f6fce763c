// SPDX-License-Identifier: GPL-2.0
/* What a free that serves one waiter costs, with few and with many waiting behind it. */
#include <errno.h>
#include <glib.h>
#include <libkheap_reclaim.h>
#include <stdio.h>
#include <unistd.h>

#define BLOCK	64
#define TURNS	2000
#define ROUNDS	5

static void queue_one(int heap)
{
	uint64_t ticket;
	int err = kheap_alloc_ticket(heap, &(struct kheap_block){ .size = BLOCK }, &ticket);

	g_assert_cmpint(err, ==, -EINPROGRESS);
}

/* The heap holds one block. In each turn it goes to the next in line, and another joins. */
static double turn_ns(int heap, struct kheap_wait *served)
{
	gint64 start = g_get_monotonic_time();

	for (int turn = 0; turn < TURNS; turn++) {
		g_assert_cmpint(kheap_free(heap, served->block.handle), ==, 0);
		g_assert_cmpint(kheap_claim(heap, served), ==, 0);
		queue_one(heap);
	}
	return 1000.0 * (g_get_monotonic_time() - start) / TURNS;
}

static void measure(unsigned int waiters)
{
	struct kheap_wait served = { .block.size = BLOCK };
	int heap = kheap_connect();
	double best = G_MAXDOUBLE;

	g_assert_cmpint(kheap_create(heap, NULL, "tlsf,size=" G_STRINGIFY(BLOCK), 0, NULL), ==, 0);
	g_assert_cmpint(kheap_alloc(heap, &served.block), ==, 0);
	for (unsigned int i = 0; i < waiters; i++)
		queue_one(heap);
	for (int round = 0; round < ROUNDS; round++) {
		double ns = turn_ns(heap, &served);

		best = MIN(best, ns);
	}
	printf("%u %.0f\n", waiters, best);
	close(heap);
}

int main(void)
{
	puts("waiters free+claim+queue");
	measure(1);
	measure(KHEAP_TICKETS_MAX);
	return 0;
}
