// SPDX-License-Identifier: GPL-2.0
/*
 * Compaction beside memmove. A heap is filled with 4 KiB blocks, half of them are freed at
 * random, and it is compacted. One memmove then slides as many bytes, in the same memory.
 */
#include <linux/sizes.h>
#include <linux/slab.h>
#include <kheap/object.h>

#include "bench.h"

#define HEAP_SIZE	SZ_32M
#define BLOCKS		(HEAP_SIZE / SZ_4K)
#define ROUNDS		15

struct trial {
	struct kheap *heap;
	u64 handles[BLOCKS];
	void *memory;
	u64 moved_bytes;
	u64 compact_ns;
	u64 memmove_ns;
};

static int find_memory(struct trial *trial)
{
	u64 address;
	int err = kheap_object_pin(trial->heap, trial->handles[0], &address);

	if (err)
		return err;
	trial->memory = kheap_virt(trial->heap, address);
	return kheap_object_unpin(trial->heap, trial->handles[0]);
}

static int fragment(struct trial *trial)
{
	struct rnd_state random;
	int err = 0;

	prandom_seed_state(&random, 1);
	for (int i = 0; i < BLOCKS && !err; i++) {
		struct kheap_block block = { .size = SZ_4K };

		err = kheap_object_alloc(trial->heap, &block, KHEAP_NO_WAIT);
		trial->handles[i] = block.handle;
	}
	err = err ?: find_memory(trial);
	for (int i = 0; i < BLOCKS && !err; i++)
		if (prandom_u32_state(&random) & 1)
			err = kheap_object_free(trial->heap, trial->handles[i]);
	return err;
}

static int run_round(struct trial *trial)
{
	struct kheap_compaction result;
	int err = fragment(trial);
	u64 start;

	if (err)
		return err;
	start = ktime_get_ns();
	err = kheap_compact(trial->heap, &result);
	trial->compact_ns = min(trial->compact_ns, ktime_get_ns() - start);
	trial->moved_bytes = result.moved_bytes;

	/* Start it as the compaction started: with the heap just written from end to end. */
	memset(trial->memory, 0, HEAP_SIZE);
	start = ktime_get_ns();
	memmove(trial->memory, trial->memory + HEAP_SIZE - result.moved_bytes, result.moved_bytes);
	trial->memmove_ns = min(trial->memmove_ns, ktime_get_ns() - start);
	return err;
}

static int measure(struct seq_file *out, struct trial *trial, const char *policy)
{
	char description[KHEAP_DESCRIPTION_MAX];
	int err = 0;

	/* With a collector, the blocks that are left at the end are no leak. */
	snprintf(description, sizeof(description), "%s,size=%u,reclaim=mark-sweep", policy, HEAP_SIZE);
	trial->compact_ns = U64_MAX;
	trial->memmove_ns = U64_MAX;
	for (int round = 0; round < ROUNDS && !err; round++) {
		trial->heap = kheap_create(NULL, description, KHEAP_HANDLES);
		err = PTR_ERR_OR_ZERO(trial->heap) ?: run_round(trial);
		kheap_destroy(trial->heap);
	}
	if (!err)
		seq_printf(out, "%s %llu %llu %llu %llu%%\n", policy, trial->moved_bytes / SZ_4K,
			   div_u64(trial->compact_ns, NSEC_PER_USEC),
			   div_u64(trial->memmove_ns, NSEC_PER_USEC),
			   div64_u64(100 * trial->memmove_ns, trial->compact_ns));
	return err == -EOPNOTSUPP ? 0 : err;
}

int bench_compaction(struct seq_file *out, void *unused)
{
	struct trial *trial = kvzalloc(sizeof(*trial), GFP_KERNEL);
	struct kheap_policy_info policy;
	int err = trial ? 0 : -ENOMEM;
	unsigned int cursor = 0;

	seq_puts(out, "policy moves compact_us memmove_us rate\n");
	while (!err && bench_next_policy(&policy, &cursor))
		err = measure(out, trial, policy.name);
	kvfree(trial);
	return err;
}
