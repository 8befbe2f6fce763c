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
 * Units that follow each other both in a chain and in the arena share one record, and
 * are called a piece. The free units are holes, which are kept as for first fit.
 *
 * Invariant: a block's first piece is a used block of the fit, and holds the slack of the
 * whole chain. Its other pieces are private blocks. Each piece's private pointer leads
 * to the next.
 *
 * Cost: with n holes, an operation takes O(log n) for each piece that it touches.
 */
#include "sequential.h"

struct cluster {
	struct fit fit;
	u64 free_bytes;
};

/* A chain can be very long, so other tasks may run at each step along one. */
static struct fit_extent *next_piece(struct kheap_arena *arena, const struct fit_extent *piece)
{
	kheap_yield_if_asked(arena);
	return piece->private;
}

static u64 chain_size(struct kheap_arena *arena, const struct fit_extent *piece)
{
	u64 size = 0;

	for (; piece; piece = next_piece(arena, piece))
		size += piece->size;
	return size;
}

/* Only the last piece of a chain splits a hole, so one spare record is enough for any chain. */
static int make_spare(struct kheap_arena *arena, struct fit *fit)
{
	return fit->records.spare ? 0 : kheap_pool_grow(arena, &fit->records);
}

/* Add @size bytes after the piece @last. The caller has made sure of them, and of a spare. */
static void extend_chain(struct cluster *cluster, struct fit_extent *last, u64 size)
{
	struct fit *fit = &cluster->fit;

	cluster->free_bytes -= size;
	while (size) {
		struct fit_extent *hole = kheap_first_fit_search_tree(fit, 1, 0), *piece;

		kheap_note_choose(fit_arena(fit), hole->offset, hole->size);
		piece = fit_cut(fit, hole, min(size, hole->size), &address_tree_index);
		size -= piece->size;
		if (last->above == piece) {
			last->size += piece->size;
			fit_discard(fit, piece);
		} else {
			piece->private = NULL;
			last->private = piece;
			last = piece;
			kheap_yield_if_asked(fit_arena(fit));
		}
	}
}

static void free_chain(struct cluster *cluster, struct fit_extent *piece)
{
	struct fit *fit = &cluster->fit;
	struct fit_extent *next;

	for (; piece; piece = next) {
		next = next_piece(fit_arena(fit), piece);
		cluster->free_bytes += piece->size;
		fit_coalesce(fit, piece, &address_tree_index);
	}
}

/* Only the first unit of an aligned block is aligned. */
static int cluster_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct cluster *cluster = kheap_state(arena);
	struct fit *fit = &cluster->fit;
	u64 size = kheap_round(arena, request->size), gap;
	struct fit_extent *hole, *first;

	if (size > cluster->free_bytes)
		return -ENOSPC;
	hole = kheap_first_fit_search_tree(fit, 1, request->align);
	if (!hole)
		return -ENOSPC;
	if (fit_lookup_make_room(arena, &fit->lookup) || make_spare(arena, fit))
		return -ENOMEM;
	kheap_note_choose(arena, hole->offset, hole->size);
	gap = kheap_align_gap(arena, hole->offset, request->align);
	if (gap && kheap_fit_leave_gap(fit, hole, gap))
		return -ENOMEM;

	first = fit_cut(fit, hole, min(size, hole->size), &address_tree_index);
	first->kind = FIT_USED;
	first->private = NULL;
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

	if (err)
		return err;
	/* A reserved range is contiguous, so its first piece is also its last. */
	fit_lookup_find(&cluster->fit.lookup, request->offset)->private = NULL;
	cluster->free_bytes -= request->granted;
	return 0;
}

static int report(struct kheap_arena *arena, const struct fit_extent *first,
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

	return report(arena, fit_lookup_find(&fit->lookup, request->offset), request);
}

static int cluster_free(struct kheap_arena *arena, struct kheap_request *request)
{
	struct cluster *cluster = kheap_state(arena);
	struct fit_extent *first = fit_lookup_remove(&cluster->fit.lookup, request->offset);
	int err = report(arena, first, request);

	free_chain(cluster, first);
	return err;
}

static int cluster_resize(struct kheap_arena *arena, struct kheap_request *request)
{
	struct cluster *cluster = kheap_state(arena);
	struct fit *fit = &cluster->fit;
	struct fit_extent *first = fit_lookup_find(&fit->lookup, request->offset), *last = first;
	u64 size = kheap_round(arena, request->size), rest = size;

	/* Find the piece in which the new size ends, or else the last piece. */
	for (; rest > last->size && last->private; last = next_piece(arena, last))
		rest -= last->size;
	if (rest > last->size + cluster->free_bytes)
		return -ENOSPC;
	if (make_spare(arena, fit))
		return -ENOMEM;

	if (rest > last->size) {
		extend_chain(cluster, last, rest - last->size);
	} else {
		free_chain(cluster, last->private);
		last->private = NULL;
		cluster->free_bytes += last->size - rest;
		kheap_fit_set_size(fit, last, rest);
	}
	first->slack = size - request->size;
	request->granted = size;
	return 0;
}

static struct kheap_extent describe(const struct fit_extent *piece)
{
	return (struct kheap_extent){
		.offset = piece->offset,
		.size = piece->size,
		.kind = piece->kind == FIT_USED ? KHEAP_EXTENT_BLOCK : KHEAP_EXTENT_PIECE,
	};
}

static bool show(struct fit *fit, const struct fit_extent *extent, u64 from, kheap_visit_t visit,
		 void *context)
{
	struct kheap_extent shown = describe(extent);

	if (fit_is_hole(extent) || extent->offset < from)
		return kheap_fit_show(fit, extent, from, visit, context);
	if (extent->kind == FIT_USED)
		shown.requested = chain_size(fit_arena(fit), extent) - extent->slack;
	return visit(&shown, context);
}

static int cluster_walk(struct kheap_arena *arena, u64 from, kheap_visit_t visit, void *context)
{
	return kheap_fit_walk_with(kheap_state(arena), show, from, visit, context);
}

static void cluster_pieces(struct kheap_arena *arena, u64 block, kheap_visit_t visit, void *context)
{
	struct fit *fit = kheap_state(arena);
	struct fit_extent *piece = fit_lookup_find(&fit->lookup, block);

	for (; piece; piece = next_piece(arena, piece)) {
		struct kheap_extent extent = describe(piece);

		if (!visit(&extent, context))
			return;
	}
}

static int cluster_check(struct kheap_arena *arena, struct kheap_why *why)
{
	struct cluster *cluster = kheap_state(arena);
	struct fit *fit = &cluster->fit;
	u64 chained = 0, free_bytes = 0;
	struct fit_extent *extent;

	for (extent = fit->edge.above; extent != &fit->edge; extent = extent->above) {
		if (extent->kind == FIT_USED)
			chained += chain_size(arena, extent);
		else if (fit_is_hole(extent))
			free_bytes += extent->size;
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
	return kheap_first_fit_init(arena, why);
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
