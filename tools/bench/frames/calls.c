// SPDX-License-Identifier: GPL-2.0
/* What param, call and return cost together through libkheap, on a shallow and a deep stack. */
#include <glib.h>
#include <libkheap_frame.h>
#include <stdio.h>
#include <unistd.h>

#define SHALLOW	10
#define DEEP	100000
#define TURNS	2000
#define ROUNDS	5

static void call(int heap, uint32_t procedure)
{
	struct kheap_call request = { .callee.procedure = procedure, .count = 1 };
	struct kheap_param param = {};

	g_assert_cmpint(kheap_param(heap, &param), ==, 0);
	g_assert_cmpint(kheap_call(heap, &request), ==, 0);
}

static double turn_ns(int heap, uint32_t procedure)
{
	gint64 best = G_MAXINT64;

	for (int round = 0; round < ROUNDS; round++) {
		gint64 start = g_get_monotonic_time(), taken;

		for (int turn = 0; turn < TURNS; turn++) {
			struct kheap_return ret = {};

			call(heap, procedure);
			g_assert_cmpint(kheap_return(heap, &ret), ==, 0);
		}
		taken = g_get_monotonic_time() - start;
		best = MIN(best, taken);
	}
	return 1000.0 * best / TURNS;
}

static void measure(const char *policy)
{
	struct kheap_variable variables[] = {
		{ .name = "n", .role = KHEAP_ROLE_PARAM, .length = 1 },
		{ .name = "x", .role = KHEAP_ROLE_LOCAL, .length = 1 },
	};
	struct kheap_procedure procedure = { .name = "f", .count = G_N_ELEMENTS(variables) };
	g_autofree char *description = g_strconcat(policy, ",size=16M", NULL);
	int heap = kheap_connect();
	double shallow = 0, deep;

	g_assert_cmpint(kheap_create(heap, NULL, description, 0, NULL), ==, 0);
	g_assert_cmpint(kheap_declare(heap, &procedure, variables), ==, 0);
	for (int depth = 1; depth < DEEP; depth++) {
		if (depth == SHALLOW)
			shallow = turn_ns(heap, procedure.number);
		call(heap, procedure.number);
	}
	deep = turn_ns(heap, procedure.number);
	printf("%s %.0f %.0f %.2f\n", policy, shallow, deep, deep / shallow);
	close(heap);
}

int main(void)
{
	printf("policy depth-%d depth-%d ratio\n", SHALLOW, DEEP);
	measure("stack");
	measure("first-fit");
	measure("tlsf");
	return 0;
}
