// SPDX-License-Identifier: GPL-2.0
/* Side records of one size, cut from chunks that grow with the pool. */
#include <linux/export.h>
#include <linux/log2.h>
#include <linux/overflow.h>
#include <linux/sizes.h>
#include <kheap/pool.h>

/* A new chunk adds about a sixteenth, so that spares cost a small heap little. */
#define GROWTH_DIVISOR		16
#define CHUNK_MIN_RECORDS	4
#define CHUNK_MIN		SZ_512
#define CHUNK_MAX		SZ_4K

struct kheap_chunk {
	struct kheap_chunk *next;
	size_t size;
	u8 records[] __aligned(8);
};

/**
 * kheap_pool_init() - set up an empty pool
 * @pool: the pool
 * @record_size: the size of each record
 */
void kheap_pool_init(struct kheap_pool *pool, size_t record_size)
{
	*pool = (struct kheap_pool){ .record_size = round_up(record_size, sizeof(u64)) };
}
EXPORT_SYMBOL_GPL(kheap_pool_init);

/**
 * kheap_pool_destroy() - free every record, spare or not
 * @arena: the arena that paid for them
 * @pool: the pool
 */
void kheap_pool_destroy(struct kheap_arena *arena, struct kheap_pool *pool)
{
	while (pool->chunks) {
		struct kheap_chunk *chunk = pool->chunks;

		pool->chunks = chunk->next;
		kheap_bookkeeping_free(arena, chunk, chunk->size);
		kheap_yield(arena);
	}
}
EXPORT_SYMBOL_GPL(kheap_pool_destroy);

static size_t next_chunk_size(const struct kheap_pool *pool)
{
	size_t wanted = clamp_t(size_t, pool->bytes / GROWTH_DIVISOR, CHUNK_MIN, CHUNK_MAX);
	size_t least = sizeof(struct kheap_chunk) + CHUNK_MIN_RECORDS * pool->record_size;

	return max(rounddown_pow_of_two(wanted), roundup_pow_of_two(least));
}

int kheap_pool_grow(struct kheap_arena *arena, struct kheap_pool *pool)
{
	size_t size = next_chunk_size(pool);
	struct kheap_chunk *chunk = kheap_bookkeeping_alloc(arena, size);
	size_t count = (size - sizeof(*chunk)) / pool->record_size;

	if (!chunk)
		return -ENOMEM;
	chunk->size = size;
	chunk->next = pool->chunks;
	pool->chunks = chunk;
	pool->bytes += size;
	while (count--)
		kheap_pool_put(pool, chunk->records + count * pool->record_size);
	return 0;
}
EXPORT_SYMBOL_GPL(kheap_pool_grow);
