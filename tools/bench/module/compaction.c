// SPDX-License-Identifier: GPL-2.0
/*
 * Compaction beside memmove. A heap is filled with 4 KiB blocks, half of them are freed at
 * random, and it is compacted. Then memmove, with no records to keep, makes the same moves;
 * and last, it moves as many bytes in a single call, which no fragmented heap allows.
 */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "objects.h"

#define HEAP_SIZE	SZ_32M
#define BLOCKS		(HEAP_SIZE / SZ_4K)
#define ROUNDS		25

struct trial {
	struct kheap *heap;
	void *memory;
	/* Both by the block's place before the compaction. A freed one has no handle. */
	u64 handles[BLOCKS];
	void *moved_to[BLOCKS];
	struct kheap_compaction result;
	u64 compact_ns;
	u64 same_moves_ns;
	u64 one_move_ns;
};

static int fragment(struct trial *trial)
{
	struct rnd_state random;
	int err = 0;

	for (int i = 0; i < BLOCKS && !err; i++) {
		struct kheap_block block = { .size = SZ_4K };

		err = kheap_object_alloc(trial->heap, &block, KHEAP_NO_WAIT);
		trial->handles[block.offset / SZ_4K] = block.handle;
	}
	err = err ?: bench_find_bytes(trial->heap, trial->handles[0], &trial->memory);
	prandom_seed_state(&random, 1);
	for (int i = 0; i < BLOCKS && !err; i++) {
		if (prandom_u32_state(&random) & 1) {
			err = kheap_object_free(trial->heap, trial->handles[i]);
			trial->handles[i] = 0;
		}
	}
	return err;
}

static int compact(struct trial *trial)
{
	return kheap_compact(trial->heap, &trial->result);
}

static int find_moves(struct trial *trial)
{
	int err = 0;

	for (int i = 0; i < BLOCKS && !err; i++) {
		trial->moved_to[i] = trial->memory + i * SZ_4K;
		if (trial->handles[i])
			err = bench_find_bytes(trial->heap, trial->handles[i], &trial->moved_to[i]);
	}
	return err;
}

static int make_same_moves(struct trial *trial)
{
	for (int i = 0; i < BLOCKS; i++)
		if (trial->moved_to[i] != trial->memory + i * SZ_4K)
			memmove(trial->moved_to[i], trial->memory + i * SZ_4K, SZ_4K);
	return 0;
}

static int make_one_move(struct trial *trial)
{
	u64 bytes = trial->result.moved_bytes;

	memmove(trial->memory, trial->memory + HEAP_SIZE - bytes, bytes);
	return 0;
}

/* Each starts alike, with the heap just written from end to end. */
static int timed(struct trial *trial, int (*work)(struct trial *trial), u64 *best_ns)
{
	u64 start;
	int err;

	memset(trial->memory, 0, HEAP_SIZE);
	start = ktime_get_ns();
	err = work(trial);
	*best_ns = min(*best_ns, ktime_get_ns() - start);
	return err;
}

static int run_round(struct trial *trial)
{
	return fragment(trial) ?: timed(trial, compact, &trial->compact_ns) ?: find_moves(trial) ?:
	       timed(trial, make_same_moves, &trial->same_moves_ns) ?:
	       timed(trial, make_one_move, &trial->one_move_ns);
}

static int measure(struct seq_file *out, struct trial *trial, const char *policy)
{
	char description[KHEAP_DESCRIPTION_MAX];
	int err = 0;

	/* With a collector, the blocks that are left at the end are no leak. */
	snprintf(description, sizeof(description), "%s,size=%u,reclaim=mark-sweep", policy,
		 HEAP_SIZE);
	trial->compact_ns = U64_MAX;
	trial->same_moves_ns = U64_MAX;
	trial->one_move_ns = U64_MAX;
	for (int round = 0; round < ROUNDS && !err; round++) {
		trial->heap = kheap_create(NULL, description, KHEAP_HANDLES);
		err = PTR_ERR_OR_ZERO(trial->heap) ?: run_round(trial);
		kheap_destroy(trial->heap);
	}
	if (!err)
		seq_printf(out, "%s %llu %llu %llu%% %llu%%\n", policy, trial->result.moved_blocks,
			   div_u64(trial->compact_ns, NSEC_PER_USEC),
			   div64_u64(100 * trial->same_moves_ns, trial->compact_ns),
			   div64_u64(100 * trial->one_move_ns, trial->compact_ns));
	return err == -EOPNOTSUPP ? 0 : err;
}

int bench_compaction(struct seq_file *out, void *unused)
{
	struct trial *trial = kvzalloc(sizeof(*trial), GFP_KERNEL);
	struct kheap_policy_info policy;
	int err = trial ? 0 : -ENOMEM;
	unsigned int cursor = 0;

	seq_puts(out, "policy moves thousands of_same_moves of_one_move\n");
	while (!err && bench_next_policy(&policy, &cursor))
		err = measure(out, trial, policy.name);
	kvfree(trial);
	return err;
}
