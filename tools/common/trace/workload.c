// SPDX-License-Identifier: GPL-2.0
/*
 * The clock ticks once for each allocation, and a block is named by the tick of
 * its birth. Each tick has a list of the blocks that die at it.
 */
#include "builder.h"
#include "common/progress.h"
#include "workload.h"

#define TICKS_BETWEEN_PROGRESS 16384

/*
 * After "steady" come the three patterns that Wilson, Johnstone, Neely and Boles found in real
 * programs.
 */
static const struct shape shapes[] = {
	{ "steady", 0, 0, 1 },
	{ "ramp", 1, 0.25, 1 },
	{ "peak", 0.5, 0.5, 0.5 },
	{ "plateau", 0.1, 1, 0.9 },
};

struct generator {
	const struct workload *workload;
	GRand *random;
	struct builder builder;
	/* Ticks count from 1, so that 0 ends a list. */
	uint32_t now;
	uint32_t *first_to_die;
	uint32_t *next_in_list;
	/* The list of the blocks that the shape holds, with its present and its greatest length. */
	uint32_t newest_held;
	size_t held, most_held;
};

const struct shape *shape_named(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
		if (!g_ascii_strcasecmp(shapes[i].name, name))
			return &shapes[i];
	return NULL;
}

static double share_done(const struct generator *generator)
{
	return (double)generator->builder.trace->count / generator->workload->ops;
}

static void push(struct generator *generator, uint32_t *list)
{
	generator->next_in_list[generator->now] = *list;
	*list = generator->now;
}

static void free_first(struct generator *generator, uint32_t *list)
{
	builder_free(&generator->builder, block_name(0, *list));
	*list = generator->next_in_list[*list];
}

static void choose_lifetime(struct generator *generator)
{
	const struct workload *workload = generator->workload;
	uint64_t death;

	if (share_done(generator) < workload->shape->build_until &&
	    g_rand_double(generator->random) < workload->shape->held_share) {
		push(generator, &generator->newest_held);
		generator->most_held = ++generator->held;
		return;
	}
	death = generator->now + distribution_draw(&workload->lifetimes, generator->random);
	if (death <= workload->ops)
		push(generator, &generator->first_to_die[death]);
}

static void allocate(struct generator *generator)
{
	const struct workload *workload = generator->workload;
	struct block_name name = block_name(0, generator->now);

	choose_lifetime(generator);
	builder_alloc(&generator->builder, name,
		      distribution_draw(&workload->sizes, generator->random), 0);
	if (g_rand_double(generator->random) < workload->realloc_share)
		builder_realloc(&generator->builder, name, name,
				distribution_draw(&workload->sizes, generator->random));
}

static bool holds_too_many(const struct generator *generator)
{
	double release_from = generator->workload->shape->release_from;
	double done = share_done(generator);

	return generator->held && release_from < 1 && done >= release_from &&
	       generator->held >= generator->most_held * (1 - done) / (1 - release_from);
}

static void tick(struct generator *generator)
{
	uint32_t *dying = &generator->first_to_die[++generator->now];

	while (*dying)
		free_first(generator, dying);
	for (; holds_too_many(generator); generator->held--)
		free_first(generator, &generator->newest_held);
	allocate(generator);
}

struct trace *workload_generate(const struct workload *workload)
{
	const guint32 seed[] = { workload->seed, workload->seed >> 32 };
	struct generator generator = {
		.workload = workload,
		.random = g_rand_new_with_seed_array(seed, G_N_ELEMENTS(seed)),
		.first_to_die = g_new0(uint32_t, workload->ops + 1),
		.next_in_list = g_new(uint32_t, workload->ops + 1),
	};
	struct trace *trace;

	builder_init(&generator.builder);
	trace = generator.builder.trace;
	while (trace->count < workload->ops) {
		tick(&generator);
		if (generator.now % TICKS_BETWEEN_PROGRESS == 0)
			progress_show(share_done(&generator), "generating");
	}
	progress_clear();
	trace->count = workload->ops;
	g_rand_free(generator.random);
	g_free(generator.first_to_die);
	g_free(generator.next_in_list);
	return builder_finish(&generator.builder);
}
