// SPDX-License-Identifier: GPL-2.0
/*
 * Requests with constraints, among a given number of holes, beside drm_mm's.
 *
 * A range is filled with blocks of 1 to 16 pages, and every other one is freed. Then requests
 * are placed and soon freed again, so the number of holes stays about the same. drm_mm runs
 * under a spinlock, as an atomic heap does, and its nodes are in place beforehand.
 */
#include <drm/drm_mm.h>
#include <linux/ktime.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "bench.h"

#define PAGE		SZ_4K
#define PAGES_MAX	16
#define REQUESTS	4096
/* So many requests are placed, and then freed, between two looks at the clock. */
#define GROUP		64

enum kind { WINDOW, TOP, ALIGNED_WINDOW, RESERVE, KINDS };

static const char *const kind_names[KINDS] = { "window", "top", "window+align", "reserve" };

struct trial {
	/* With no heap, the allocator is drm_mm. */
	struct kheap *heap;
	struct drm_mm mm;
	spinlock_t lock; /* Guards @mm. */
	enum drm_mm_insert_mode mode;
	struct rnd_state random;
	u32 holes;
	/* The blocks that fill the range, of which the odd ones are freed. */
	struct drm_mm_node *filling;
	u64 size;
	struct kheap_allocation requests[GROUP];
	struct drm_mm_node nodes[GROUP];
	int errors[GROUP];
};

static u32 below(struct trial *trial, u32 limit)
{
	return prandom_u32_state(&trial->random) % limit;
}

static __always_inline int reserve(struct trial *trial, struct drm_mm_node *node)
{
	unsigned long flags;
	int err;

	if (trial->heap)
		return kheap_reserve(trial->heap, node->start, node->size);
	spin_lock_irqsave(&trial->lock, flags);
	err = drm_mm_reserve_node(&trial->mm, node);
	spin_unlock_irqrestore(&trial->lock, flags);
	return err;
}

static __always_inline int place(struct trial *trial, struct kheap_allocation *request,
				 struct drm_mm_node *node)
{
	unsigned long flags;
	int err;

	if (trial->heap) {
		err = kheap_place(trial->heap, request, GFP_ATOMIC);
		node->start = request->address;
		return err;
	}
	spin_lock_irqsave(&trial->lock, flags);
	err = drm_mm_insert_node_in_range(&trial->mm, node, request->size, request->align, 0,
					  request->where.low, request->where.high ?: U64_MAX,
					  request->where.flags ? DRM_MM_INSERT_HIGH : trial->mode);
	spin_unlock_irqrestore(&trial->lock, flags);
	return err;
}

static __always_inline void release(struct trial *trial, struct drm_mm_node *node)
{
	unsigned long flags;

	if (trial->heap) {
		kheap_free(trial->heap, node->start);
		return;
	}
	spin_lock_irqsave(&trial->lock, flags);
	drm_mm_remove_node(node);
	spin_unlock_irqrestore(&trial->lock, flags);
}

/* A window is an eighth of the range. A reservation is the start of some hole. */
static void make_group(struct trial *trial, enum kind kind)
{
	u32 pages = trial->size / PAGE, share = trial->holes / GROUP;

	for (int i = 0; i < GROUP; i++) {
		struct kheap_allocation *request = &trial->requests[i];
		u32 hole = (i * 37 % GROUP) * share + below(trial, share);

		*request = (struct kheap_allocation){ .size = PAGE * (1 + below(trial, 8)) };
		trial->nodes[i] = (struct drm_mm_node){
			.start = trial->filling[2 * hole + 1].start,
			.size = PAGE,
		};
		if (kind == TOP) {
			request->where.flags = KHEAP_PLACE_TOP;
			continue;
		}
		request->where.low = BENCH_BASE + (u64)PAGE * below(trial, pages - pages / 8);
		request->where.high = request->where.low + (u64)PAGE * (pages / 8);
		request->align = kind == ALIGNED_WINDOW ? SZ_64K : 0;
	}
}

/*
 * Print what a request costs, then what it costs with its free, and a star if any was refused.
 * The first half of the requests only warm up.
 */
static void measure(struct seq_file *out, struct trial *trial, enum kind kind)
{
	u64 placing = 0, freeing = 0, start;
	u32 refused = 0;

	prandom_seed_state(&trial->random, 2);
	for (int done = -REQUESTS; done < REQUESTS; done += GROUP, cond_resched()) {
		make_group(trial, kind);
		if (!done) {
			placing = 0;
			freeing = 0;
			refused = 0;
		}
		start = ktime_get_ns();
		for (int i = 0; i < GROUP; i++)
			trial->errors[i] = kind == RESERVE ?
				reserve(trial, &trial->nodes[i]) :
				place(trial, &trial->requests[i], &trial->nodes[i]);
		placing += ktime_get_ns() - start;
		start = ktime_get_ns();
		for (int i = 0; i < GROUP; i++) {
			if (trial->errors[i])
				refused++;
			else
				release(trial, &trial->nodes[i]);
		}
		freeing += ktime_get_ns() - start;
	}
	seq_printf(out, " %llu/%llu%s", placing / REQUESTS, (placing + freeing) / REQUESTS,
		   refused ? "*" : "");
}

static int run(struct seq_file *out, struct trial *trial, const char *name)
{
	u32 count = 2 * trial->holes + 1, filled;
	int err = 0;

	for (filled = 0; filled < count && !err; filled += !err, cond_resched())
		err = reserve(trial, &trial->filling[filled]);
	for (u32 i = 1; i < filled; i += 2, cond_resched())
		release(trial, &trial->filling[i]);
	seq_printf(out, "%s %u", name, trial->holes);
	for (enum kind kind = 0; kind < KINDS && !err; kind++)
		measure(out, trial, kind);
	seq_putc(out, '\n');
	for (u32 i = 0; i < filled; i += 2, cond_resched())
		release(trial, &trial->filling[i]);
	return err;
}

static int run_drm_mm(struct seq_file *out, struct trial *trial, const char *name,
		      enum drm_mm_insert_mode mode)
{
	int err;

	if (!bench_wanted(name))
		return 0;
	trial->heap = NULL;
	trial->mode = mode;
	drm_mm_init(&trial->mm, BENCH_BASE, trial->size);
	err = run(out, trial, name);
	drm_mm_takedown(&trial->mm);
	return err;
}

static int run_all(struct seq_file *out, struct trial *trial)
{
	char description[KHEAP_DESCRIPTION_MAX];
	struct kheap_policy_info policy;
	unsigned int cursor = 0;
	int err;

	prandom_seed_state(&trial->random, 1);
	trial->size = 0;
	for (u32 i = 0; i <= 2 * trial->holes; i++) {
		trial->filling[i].start = BENCH_BASE + trial->size;
		trial->filling[i].size = PAGE * (1 + below(trial, PAGES_MAX));
		trial->size += trial->filling[i].size;
	}
	err = run_drm_mm(out, trial, "drm_mm-low", DRM_MM_INSERT_LOW);
	err = err ?: run_drm_mm(out, trial, "drm_mm-best", DRM_MM_INSERT_BEST);
	while (!err && bench_next_policy(&policy, &cursor)) {
		if (policy.flags & KHEAP_POLICY_CHAINED)
			continue;
		snprintf(description, sizeof(description), "%s,granule=%d", policy.name, PAGE);
		trial->heap = bench_heap(description, trial->size);
		err = PTR_ERR_OR_ZERO(trial->heap) ?: run(out, trial, policy.name);
		kheap_destroy(trial->heap);
	}
	return err;
}

int bench_constrained(struct seq_file *out, void *unused)
{
	static const u32 holes[] = { 1000, 100000 };
	struct drm_mm_node *filling = kvcalloc(2 * holes[1] + 1, sizeof(*filling), GFP_KERNEL);
	struct trial *trial = kvzalloc(sizeof(*trial), GFP_KERNEL);
	int err = trial && filling ? 0 : -ENOMEM;

	seq_puts(out, "allocator holes");
	for (enum kind kind = 0; kind < KINDS; kind++)
		seq_printf(out, " %s", kind_names[kind]);
	seq_putc(out, '\n');
	for (int i = 0; i < ARRAY_SIZE(holes) && !err; i++) {
		spin_lock_init(&trial->lock);
		trial->filling = filling;
		trial->holes = holes[i];
		err = run_all(out, trial);
	}
	kvfree(trial);
	kvfree(filling);
	return err;
}
