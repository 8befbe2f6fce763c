// SPDX-License-Identifier: GPL-2.0
/*
 * Clusters: one standard unit, the granule, and a block is a chain of units.
 *
 *   unit    0   1   2   3   4   5   6   7
 *         [ A   A ][ B ][ A ][ free ][ C ]...       A = units 0, 1 and 3
 *           '-----------^
 *
 * As in a FAT, a block takes the lowest free units, wherever they are. Any free
 * unit can be used, so there is no external fragmentation, and a block can always
 * be resized where it is. The price is that its bytes need not be contiguous.
 *
 * Units that follow each other in a chain and in the arena share one record, a
 * piece. Each operation costs O(log n) for each piece that it touches.
 */
#include "policy/core/arena.h"
#include "fit_address.h"

struct cluster {
	struct fit_address units;
	u64 free_bytes;
};

/* A chain can be as long as the arena has holes, so every pass along one yields here. */
static struct fit_block *piece_after(struct kheap_arena *arena, const struct fit_block *piece)
{
	kheap_yield_if_asked(arena);
	return piece->next_piece;
}

static u64 chain_size(struct kheap_arena *arena, const struct fit_block *piece)
{
	u64 size = 0;

	for (; piece; piece = piece_after(arena, piece))
		size += piece->size;
	return size;
}

/* Only a chain's last piece splits a hole, so with one spare record it cannot fail. */
static int make_spare(struct kheap_arena *arena, struct fit *fit)
{
	return fit->records.spare ? 0 : kheap_pool_grow(arena, &fit->records);
}

static void extend_chain(struct cluster *cluster, struct fit_block *last, u64 size)
{
	struct fit *fit = &cluster->units.fit;

	cluster->free_bytes -= size;
	while (size) {
		struct fit_block *hole = kheap_address_find_first(fit, 1, 0), *piece;

		kheap_note_choose(fit_arena(fit), hole->offset, hole->size);
		piece = kheap_fit_cut(fit, hole, 0, min(size, hole->size));
		size -= piece->size;
		if (last->above == piece) {
			last->size += piece->size;
			fit_discard(fit, piece);
		} else {
			piece->kind = FIT_PIECE;
			piece->next_piece = NULL;
			last->next_piece = piece;
			last = piece;
			kheap_yield_if_asked(fit_arena(fit));
		}
	}
}

static void release_chain(struct cluster *cluster, struct fit_block *piece)
{
	struct fit *fit = &cluster->units.fit;
	struct fit_block *next;

	for (; piece; piece = next) {
		next = piece_after(fit_arena(fit), piece);
		cluster->free_bytes += piece->size;
		kheap_fit_release(fit, piece);
	}
}

/* Alignment is that of the first unit. */
static int cluster_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct cluster *cluster = kheap_state(arena);
	struct fit *fit = &cluster->units.fit;
	u64 size = kheap_round(arena, request->size), gap;
	struct fit_block *hole, *first;

	if (size > cluster->free_bytes)
		return -ENOSPC;
	hole = kheap_address_find_first(fit, 1, request->align);
	if (!hole)
		return -ENOSPC;
	if (fit_lookup_make_room(arena, &fit->lookup) || make_spare(arena, fit))
		return -ENOMEM;
	kheap_note_choose(arena, hole->offset, hole->size);
	gap = kheap_align_gap(arena, hole->offset, request->align);
	first = kheap_fit_cut(fit, hole, gap, min(size, hole->size - gap));
	if (!first)
		return -ENOMEM;

	first->next_piece = NULL;
	first->slack = size - request->size;
	cluster->free_bytes -= first->size;
	extend_chain(cluster, first, size - first->size);
	fit_lookup_add(&fit->lookup, first);
	request->offset = first->offset;
	request->granted = size;
	return 0;
}

static int cluster_reserve(struct kheap_arena *arena, struct kheap_request *request)
{
	struct cluster *cluster = kheap_state(arena);
	int err = kheap_fit_reserve(arena, request);

	if (!err)
		cluster->free_bytes -= request->granted;
	return err;
}

static int report(struct kheap_arena *arena, const struct fit_block *first,
		  struct kheap_request *request)
{
	if (!first)
		return -ENOENT;
	request->granted = chain_size(arena, first);
	request->size = request->granted - first->slack;
	return 0;
}

static int cluster_find(struct kheap_arena *arena, struct kheap_request *request)
{
	struct fit *fit = kheap_state(arena);

	return report(arena, fit_lookup(&fit->lookup, request->offset), request);
}

static int cluster_free(struct kheap_arena *arena, struct kheap_request *request)
{
	struct cluster *cluster = kheap_state(arena);
	struct fit_block *first = fit_lookup_remove(&cluster->units.fit.lookup, request->offset);
	int err = report(arena, first, request);

	release_chain(cluster, first);
	return err;
}

static int cluster_resize(struct kheap_arena *arena, struct kheap_request *request)
{
	struct cluster *cluster = kheap_state(arena);
	struct fit *fit = &cluster->units.fit;
	struct fit_block *first = fit_lookup(&fit->lookup, request->offset), *last = first;
	u64 size = kheap_round(arena, request->size), rest = size;

	for (; rest > last->size && last->next_piece; last = piece_after(arena, last))
		rest -= last->size;
	if (rest > last->size + cluster->free_bytes)
		return -ENOSPC;
	if (make_spare(arena, fit))
		return -ENOMEM;

	if (rest > last->size) {
		extend_chain(cluster, last, rest - last->size);
	} else {
		release_chain(cluster, last->next_piece);
		last->next_piece = NULL;
		cluster->free_bytes += last->size - rest;
		kheap_fit_set_size(fit, last, rest);
	}
	first->slack = size - request->size;
	request->granted = size;
	return 0;
}

static struct kheap_extent extent_of(const struct fit_block *piece)
{
	return (struct kheap_extent){
		.offset = piece->offset,
		.size = piece->size,
		.kind = piece->kind == FIT_USED ? KHEAP_EXTENT_BLOCK : KHEAP_EXTENT_PIECE,
	};
}

static bool show(struct fit *fit, const struct fit_block *block, u64 from, kheap_visit_t visit,
		 void *context)
{
	struct kheap_extent extent = extent_of(block);

	if (fit_is_hole(block) || block->offset < from)
		return kheap_fit_show(fit, block, from, visit, context);
	if (block->kind == FIT_USED)
		extent.requested = chain_size(fit_arena(fit), block) - block->slack;
	return visit(&extent, context);
}

static int cluster_walk(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context)
{
	return kheap_fit_walk_with(kheap_state(arena), show, from, visit, context);
}

static void cluster_pieces(struct kheap_arena *arena, u64 block, kheap_visit_t visit, void *context)
{
	struct fit *fit = kheap_state(arena);
	struct fit_block *piece;

	for (piece = fit_lookup(&fit->lookup, block); piece; piece = piece_after(arena, piece)) {
		struct kheap_extent extent = extent_of(piece);

		if (!visit(&extent, context))
			return;
	}
}

static int cluster_check(struct kheap_arena *arena, struct kheap_why *why)
{
	struct cluster *cluster = kheap_state(arena);
	struct fit *fit = &cluster->units.fit;
	u64 chained = 0, free_bytes = 0;

	for (struct fit_block *block = fit->edge.above; block != &fit->edge; block = block->above) {
		if (block->kind == FIT_USED)
			chained += chain_size(arena, block);
		else if (fit_is_hole(block))
			free_bytes += block->size;
		kheap_yield(arena);
	}
	if (free_bytes != cluster->free_bytes || chained + free_bytes != arena->size)
		return kheap_broken(why,
				    "%llu bytes are chained and %llu free, but %llu count as free",
				    chained, free_bytes, cluster->free_bytes);
	return kheap_fit_check(arena, why);
}

static int cluster_init(struct kheap_arena *arena, struct kheap_why *why)
{
	struct cluster *cluster = kheap_state(arena);

	cluster->free_bytes = arena->size;
	return kheap_address_init(arena, why);
}

const struct kheap_policy kheap_cluster_policy = {
	.name = "cluster",
	.summary = "a chain of the lowest free granules, which need not touch",
	.flags = KHEAP_POLICY_GENERAL | KHEAP_POLICY_CHAINED,
	.state_size = sizeof(struct cluster),
	.init = cluster_init,
	.destroy = kheap_fit_destroy,
	.alloc = cluster_alloc,
	.find = cluster_find,
	.free = cluster_free,
	.walk = cluster_walk,
	.check = cluster_check,
	.resize = cluster_resize,
	.reserve = cluster_reserve,
	.holes = kheap_fit_holes,
	.pieces = cluster_pieces,
};
