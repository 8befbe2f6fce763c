// SPDX-License-Identifier: GPL-2.0
/* Plays a game's steps on a policy, as an atomic heap would, and writes down the answers. */
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "referee.h"

struct block {
	u64 offset;
	u64 align;
	bool live;
	bool pinned;
};

struct table {
	struct kheap_mover mover;
	struct game *game;
	struct kheap_arena *arena;
	const struct kheap_policy *policy;
	struct block *blocks;
};

/* Held over each step, so that the kernel reports a policy that sleeps. */
static DEFINE_SPINLOCK(heap_lock);

static struct block *block_at(struct kheap_mover *mover, u64 offset)
{
	struct table *table = container_of(mover, struct table, mover);

	for (struct block *block = table->blocks; block < table->blocks + table->game->slots;
	     block++)
		if (block->live && block->offset == offset)
			return block;
	return NULL;
}

static bool may_move(struct kheap_mover *mover, u64 offset, u64 *align)
{
	struct block *block = block_at(mover, offset);

	*align = block ? block->align : 0;
	return block && !block->pinned;
}

static void move(struct kheap_mover *mover, const struct kheap_request *old, u64 to)
{
	struct block *block = block_at(mover, old->offset);

	if (block)
		block->offset = to;
}

static int reallocate(struct table *table, struct kheap_request *request)
{
	struct kheap_request old = { .offset = request->offset };
	const struct kheap_policy *policy = table->policy;
	int err = policy->resize ? policy->resize(table->arena, request) : -ENOSPC;

	if (err != -ENOSPC)
		return err;
	return policy->alloc(table->arena, request) ?: policy->free(table->arena, &old);
}

static int call(struct table *table, enum step_code code, struct kheap_request *request)
{
	const struct kheap_policy *policy = table->policy;

	switch (code) {
	case STEP_ALLOC:
		return policy->alloc(table->arena, request);
	case STEP_REALLOC:
		return reallocate(table, request);
	case STEP_FREE:
		return policy->free(table->arena, request);
	case STEP_COMPACT:
		return policy->compact ? policy->compact(table->arena, &table->mover) : -EOPNOTSUPP;
	default:
		return policy->find(table->arena, request);
	}
}

static void play_step(struct table *table, struct step *step)
{
	struct block *block = &table->blocks[step->slot];
	struct kheap_request request = { .size = step->size };

	if (step->code == STEP_ALLOC)
		*block = (struct block){ .align = step->align, .pinned = step->pinned };
	else if (step->code != STEP_COMPACT && !block->live)
		return;
	request.offset = block->offset;
	request.align = block->align;

	meter_start();
	step->error = call(table, step->code, &request);
	meter_stop();

	step->offset = request.offset;
	step->granted = request.granted;
	step->told_size = request.size;
	if (!step->error && step->code != STEP_COMPACT) {
		block->offset = request.offset;
		block->live = step->code != STEP_FREE;
	}
}

static bool add_hole(const struct kheap_extent *extent, void *context)
{
	struct step *step = context;

	step->holes += extent->kind == KHEAP_EXTENT_HOLE;
	if (extent->kind != KHEAP_EXTENT_BLOCK)
		step->free_bytes += extent->size;
	return true;
}

static void audit(struct table *table, struct step *step)
{
	struct kheap_why why = {};

	step->check_failed = !!table->policy->check(table->arena, &why);
	if (step->check_failed)
		strscpy(table->game->why, why.text, sizeof(table->game->why));
	while (!step->check_failed &&
	       table->policy->walk(table->arena, 0, add_hole, step) == -EAGAIN)
		;
}

static void play_steps(struct table *table)
{
	struct game *game = table->game;

	for (struct step *step = game->step; step < game->step + game->steps; step++) {
		spin_lock(&heap_lock);
		if (game->metered)
			local_irq_disable();
		play_step(table, step);
		if (game->metered)
			local_irq_enable();
		if (step->audit)
			audit(table, step);
		spin_unlock(&heap_lock);
		/* Going on with broken records would turn a clear message into a crash. */
		if (step->check_failed)
			break;
	}
}

static int play_on(struct table *table)
{
	/* With no owner it runs unchecked, so that the host sees its answers as they are. */
	struct kheap_policy unchecked = *table->policy;
	struct game *game = table->game;
	struct kheap_arena_spec spec = {
		.policy = &unchecked,
		.size = game->size,
		.granule = game->granule,
		.gfp = GFP_KERNEL,
		.atomic = true,
	};
	struct kheap_why why = {};

	unchecked.owner = NULL;
	referee_meter = (struct meter){ .exact = game->metered };
	table->arena = kheap_arena_create(&spec, &why);
	if (IS_ERR(table->arena)) {
		strscpy(game->why, why.text, sizeof(game->why));
		return -EINVAL;
	}
	referee_meter.instructions = 0;
	play_steps(table);
	game->instructions = referee_meter.instructions;
	game->bookkeeping_peak = referee_meter.peak + unchecked.state_size;
	kheap_arena_destroy(table->arena);
	game->leaked = referee_meter.held;
	referee_meter.exact = false;
	return 0;
}

/* -ENOENT if there is no such policy; -EINVAL if its init() fails. */
int referee_play(struct game *game)
{
	struct table table = {
		.mover = { may_move, move, .has_pins = true, .has_aligned = true },
		.game = game,
	};
	int err;

	table.policy = kheap_policy_get(game->policy);
	if (!table.policy)
		return -ENOENT;
	table.blocks = kvcalloc(game->slots, sizeof(*table.blocks), GFP_KERNEL);
	err = table.blocks ? play_on(&table) : -ENOMEM;
	kvfree(table.blocks);
	kheap_policy_put(table.policy);
	return err;
}
