// SPDX-License-Identifier: GPL-2.0
/*
 * Probes for gen_pool. A pool's chunks count as one range, laid end to end from the oldest.
 *
 * gen_pool takes no lock. So a free is reported before it happens and an allocation afterwards,
 * and then the events never show two blocks in one place.
 */
#include <linux/genalloc.h>
#include <linux/log2.h>
#include <linux/rculist.h>

#include "probe.h"
#include "trace.h"

static u64 granule_of(const struct gen_pool *pool)
{
	return BIT_ULL(pool->min_alloc_order);
}

static u64 size_of_chunk(const struct gen_pool *pool, const struct gen_pool_chunk *chunk)
{
	return round_down(chunk->end_addr - chunk->start_addr + 1, granule_of(pool));
}

/* The size of the chunks after @link. The list starts with the newest, so these are older. */
static u64 size_after(struct gen_pool *pool, struct list_head *link)
{
	struct gen_pool_chunk *chunk = list_entry(link, struct gen_pool_chunk, next_chunk);
	u64 size = 0;

	list_for_each_entry_continue_rcu(chunk, &pool->chunks, next_chunk)
		size += size_of_chunk(pool, chunk);
	return size;
}

/* Returns false if the address is not in the pool. Chunks stay until the pool is destroyed. */
static bool find_offset(struct gen_pool *pool, unsigned long address, u64 *offset)
{
	struct gen_pool_chunk *chunk;

	list_for_each_entry_lockless(chunk, &pool->chunks, next_chunk) {
		if (address >= chunk->start_addr && address <= chunk->end_addr) {
			*offset = size_after(pool, &chunk->next_chunk) +
				  (address - chunk->start_addr);
			return true;
		}
	}
	return false;
}

/* The bitmap does not show where one block ends and the next begins, so neighbours are joined. */
static void report_blocks(u32 id, void *address)
{
	struct gen_pool *pool = address;
	int order = pool->min_alloc_order;
	struct gen_pool_chunk *chunk;
	unsigned long first, end;

	list_for_each_entry_lockless(chunk, &pool->chunks, next_chunk) {
		u64 base = size_after(pool, &chunk->next_chunk);

		for_each_set_bitrange(first, end, chunk->bits, size_of_chunk(pool, chunk) >> order)
			trace_kheap_probe_old(id, base + (first << order), (end - first) << order);
	}
}

static struct kheap_instance *instance_of(struct gen_pool *pool)
{
	struct kheap_probed_range range = {
		.size = size_after(pool, &pool->chunks),
		.granule = granule_of(pool),
	};

	return kheap_instance_find(pool, &range, report_blocks);
}

/* A request's constraint is implied by the function that is to search for it. */
static void read_algorithm(struct kheap_probed_request *request, genpool_algo_t algorithm,
			   const void *data)
{
	if (!IS_ENABLED(CONFIG_GENERIC_ALLOCATOR))
		return;
	if (algorithm == gen_pool_first_fit_align)
		request->align = ((const struct genpool_data_align *)data)->align;
	else if (algorithm == gen_pool_first_fit_order_align && request->size <= LONG_MAX)
		request->align = roundup_pow_of_two(request->size);
	request->fixed = algorithm == gen_pool_fixed_alloc;
}

/* gen_pool_alloc_algo_owner(pool, size, algorithm, data, owner) */
static void enter_alloc(struct kheap_probed_call *call, struct pt_regs *regs)
{
	struct gen_pool *pool = kheap_pointer_argument(regs, 0);

	call->request.size = regs_get_kernel_argument(regs, 1);
	if (!call->request.size)
		return;
	read_algorithm(&call->request, kheap_pointer_argument(regs, 2),
		       kheap_pointer_argument(regs, 3));
	call->instance = instance_of(pool);
}

static void leave_alloc(struct kheap_probed_call *call, unsigned long address)
{
	struct gen_pool *pool = call->instance->address;
	u64 offset = 0, granted = 0;

	if (address && find_offset(pool, address, &offset))
		granted = round_up(call->request.size, granule_of(pool));
	trace_kheap_probe_alloc(call->instance->id, &call->request, offset, granted);
}

/* gen_pool_free_owner(pool, address, size, owner) */
static void enter_free(struct kheap_probed_call *call, struct pt_regs *regs)
{
	struct gen_pool *pool = kheap_pointer_argument(regs, 0);
	struct kheap_instance *instance = instance_of(pool);
	u64 offset, size = regs_get_kernel_argument(regs, 2);

	if (instance && size && find_offset(pool, regs_get_kernel_argument(regs, 1), &offset))
		trace_kheap_probe_free(instance->id, round_down(offset, granule_of(pool)),
				       round_up(size, granule_of(pool)));
}

const struct kheap_probe kheap_gen_pool_probes[] = {
	{ "gen_pool_alloc_algo_owner", enter_alloc, leave_alloc },
	{ "gen_pool_free_owner", enter_free },
	{ "gen_pool_destroy", kheap_instance_forget },
	{}
};
