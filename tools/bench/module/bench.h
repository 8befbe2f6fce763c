/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmark module. Reading /sys/kernel/debug/kheap_bench/NAME runs a measurement. */
#ifndef _KHEAP_BENCH_H
#define _KHEAP_BENCH_H

#include <linux/prandom.h>
#include <linux/seq_file.h>
#include <kheap/kheap.h>

/* Each prints rows of words, and is listed in main.c. */
int bench_replay(struct seq_file *out, void *unused);
int bench_smallest(struct seq_file *out, void *unused);
int bench_growth(struct seq_file *out, void *unused);
int bench_constrained(struct seq_file *out, void *unused);
int bench_scaling(struct seq_file *out, void *unused);
int bench_compaction(struct seq_file *out, void *unused);
int bench_collection(struct seq_file *out, void *unused);
int bench_lifo(struct seq_file *out, void *unused);

/* Every allocator gets this granule, except for a driver's workload. */
#define BENCH_GRANULE_SHIFT	3
/* Not 0, which gen_pool cannot return. */
#define BENCH_BASE		BIT_ULL(30)

bool bench_wanted(const char *allocator);
bool bench_next_policy(struct kheap_policy_info *policy, unsigned int *cursor);
struct kheap *bench_heap(const char *policy, u64 size);

/* From 1 to 2048 bytes, with each halving of the limit as likely as the last. */
static inline u32 bench_size(struct rnd_state *random)
{
	u32 bits = prandom_u32_state(random);

	return 1 + (bits >> 8) % (2048 >> bits % 8);
}

#endif /* _KHEAP_BENCH_H */
