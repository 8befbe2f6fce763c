// SPDX-License-Identifier: GPL-2.0
/*
 * Five kinds of work that drivers give an allocator. Each keeps a number of blocks
 * live, and replaces them a batch at a time. The seed decides the sizes, the order and,
 * within an eighth either way, how many are live.
 */
#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "replay.h"

#define BATCH		16
#define TIMED_BATCHES	1000

struct driver {
	const char *name;
	u64 range_size;
	u32 granule;
	u32 live;
	/* Set the size and the alignment of a request. */
	void (*draw)(struct rnd_state *random, struct step *step);
	/* One that runs in a softirq is a ring, and frees in order. The others free at random. */
	unsigned int needs;
};

static u32 between(struct rnd_state *random, u32 low, u32 high)
{
	return low + prandom_u32_state(random) % (high - low + 1);
}

/* From 1 to 2^@order_max, with each doubling as likely as the last. */
static u32 draw_pages(struct rnd_state *random, unsigned int order_max)
{
	u32 most = 1U << between(random, 0, order_max);

	return between(random, most / 2 + 1, most);
}

/* A GPU maps a buffer with the largest of its page sizes that the buffer can fill. */
static void draw_gpu_buffer(struct rnd_state *random, struct step *step)
{
	step->size = draw_pages(random, ilog2(SZ_16M / SZ_4K)) * SZ_4K;
	if (step->size >= SZ_64K)
		step->align = step->size >= SZ_2M ? SZ_2M : SZ_64K;
}

static void draw_dma_mapping(struct rnd_state *random, struct step *step)
{
	step->size = draw_pages(random, ilog2(16)) * SZ_4K;
	if (step->size > SZ_4K)
		step->align = roundup_pow_of_two(step->size);
}

/* Mostly acknowledgements and full frames, with some jumbo frames and some of any size. */
static void draw_packet(struct rnd_state *random, struct step *step)
{
	const u32 sizes[] = { 66, 66, 66, 1514, 1514, 1514, 9014, between(random, 66, 1514),
			      between(random, 66, 1514), between(random, 66, 9014) };

	step->size = sizes[between(random, 0, ARRAY_SIZE(sizes) - 1)];
}

static void draw_descriptor(struct rnd_state *random, struct step *step)
{
	step->size = between(random, 32, 512);
	step->align = 64;
}

static const struct driver drivers[] = {
	{ "vram", 8ULL * SZ_1G, SZ_4K, 2000, draw_gpu_buffer, NEEDS_PAGES | NEEDS_ALIGNMENT },
	{ "gpu-addresses", BIT_ULL(47), SZ_4K, 2000, draw_gpu_buffer,
	  NEEDS_PAGES | NEEDS_ALIGNMENT | NEEDS_VAST_RANGE },
	{ "dma-ring", SZ_2G, SZ_4K, 512, draw_dma_mapping,
	  NEEDS_PAGES | NEEDS_ALIGNMENT | NEEDS_SOFTIRQ },
	{ "packets", SZ_16M, 64, 1024, draw_packet, NEEDS_BYTES | NEEDS_SOFTIRQ },
	{ "sram", SZ_512K, 32, 800, draw_descriptor, NEEDS_BYTES | NEEDS_ALIGNMENT },
};

struct generator {
	const struct driver *driver;
	struct workload *workload;
	struct rnd_state random;
	/* The step that allocated each live block, oldest first from @oldest. */
	struct step *live;
	u32 oldest;
};

static void add_alloc(struct generator *generator, struct step *block)
{
	*block = (struct step){ .slot = block->slot };
	generator->driver->draw(&generator->random, block);
	generator->workload->steps[generator->workload->all_steps++] = *block;
}

static void add_free(struct generator *generator, struct step block)
{
	block.frees = true;
	generator->workload->steps[generator->workload->all_steps++] = block;
}

static void replace_batch(struct generator *generator)
{
	u32 count = generator->workload->slots, first = generator->oldest;
	struct step *live = generator->live;

	for (u32 i = 0; i < BATCH; i++) {
		u32 at = (first + i) % count;

		if (!(generator->driver->needs & NEEDS_SOFTIRQ)) {
			u32 other = (first + between(&generator->random, i, count - 1)) % count;

			swap(live[at], live[other]);
		}
		add_free(generator, live[at]);
	}
	for (u32 i = 0; i < BATCH; i++)
		add_alloc(generator, &live[(first + i) % count]);
	generator->oldest = (first + BATCH) % count;
}

/* The timed steps begin once about as many blocks were replaced as are live. */
static void add_steps(struct generator *generator)
{
	struct workload *workload = generator->workload;

	for (u32 slot = 0; slot < workload->slots; slot++) {
		generator->live[slot].slot = slot;
		add_alloc(generator, &generator->live[slot]);
	}
	for (u32 i = 0; i < workload->slots / BATCH; i++)
		replace_batch(generator);
	workload->first_timed = workload->all_steps;
	for (u32 i = 0; i < TIMED_BATCHES; i++)
		replace_batch(generator);
	for (u32 i = 0; i < workload->slots; i++)
		add_free(generator, generator->live[i]);
}

static int generate(const struct driver *driver, u64 seed, struct workload *workload)
{
	struct generator generator = { .driver = driver, .workload = workload };
	int err = -ENOMEM;

	prandom_seed_state(&generator.random, seed);
	*workload = (struct workload){
		.timed_steps = 2 * BATCH * TIMED_BATCHES,
		.operations = 2 * BATCH * TIMED_BATCHES,
		.slots = between(&generator.random, driver->live * 7 / 8, driver->live * 9 / 8),
		.range_size = driver->range_size,
		.granule_shift = ilog2(driver->granule),
		.needs = driver->needs,
	};
	workload->steps = kvcalloc(workload->timed_steps + 4 * workload->slots, sizeof(struct step),
				   GFP_KERNEL);
	generator.live = kvcalloc(workload->slots, sizeof(struct step), GFP_KERNEL);
	if (workload->steps && generator.live) {
		add_steps(&generator);
		err = 0;
	}
	kvfree(generator.live);
	return err;
}

int bench_driver_generate(const char *name, u64 seed, struct workload *workload)
{
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		if (!strcmp(drivers[i].name, name))
			return generate(&drivers[i], seed, workload);
	return -ENOENT;
}
