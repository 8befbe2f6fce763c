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
 * Each piece of an aligned block starts at an aligned address, so such a block cannot use
 * the units in front of the first aligned one in a hole.
 *
 * Invariant: a block's first piece is a used block of the fit, and holds the slack of the
 * whole chain. Its other pieces are private blocks. Each piece's private pointer leads
 * to the next.
 *
 * Cost: with n holes, an operation takes O(log n) for each piece that it touches.
 */
#include <linux/err.h>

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

/*
 * See that the holes have @size bytes for a chain, and get the records for it. Only its last
 * piece splits a hole, but each aligned piece may leave a gap as well. Returns the hole for the
 * first piece, or an ERR_PTR().
 */
static struct fit_extent *prepare_chain(struct cluster *cluster, u64 size, u64 align)
{
	struct fit *fit = &cluster->fit;
	struct kheap_arena *arena = fit_arena(fit);
	struct fit_extent *first, *hole;
	size_t records = 1;

	first = size <= cluster->free_bytes ? kheap_first_fit_search_tree(fit, 1, align) : NULL;
	for (hole = first; align && hole; kheap_yield_if_asked(arena)) {
		u64 gap = kheap_align_gap(arena, hole->offset, align);

		records += gap > 0;
		if (size <= hole->size - gap)
			break;
		size -= hole->size - gap;
		if (hole == fit_top(fit))
			return ERR_PTR(-ENOSPC);
		hole = kheap_hole_tree_search_aligned(fit, &fit->tree, fit_end(hole), 1, align) ?:
		       fit_try_top(fit, 1, align);
	}
	if (!hole)
		return ERR_PTR(-ENOSPC);
	return kheap_slab_prepare(arena, &fit->records, records) ? ERR_PTR(-ENOMEM) : first;
}

/* Cut up to @size bytes from @hole, at its first aligned unit. */
static __always_inline struct fit_extent *cut_piece(struct cluster *cluster,
						    struct fit_extent *hole, u64 size, u64 align)
{
	struct fit *fit = &cluster->fit;
	u64 gap = kheap_align_gap(fit_arena(fit), hole->offset, align);
	struct fit_extent *piece;

	kheap_note_choose(fit_arena(fit), hole->offset, hole->size);
	if (gap)
		fit_add_hole(fit, fit_cut(fit, hole, gap, &address_tree_index),
			     &address_tree_index);
	piece = fit_cut(fit, hole, min(size, hole->size), &address_tree_index);
	piece->private = NULL;
	cluster->free_bytes -= piece->size;
	return piece;
}

/* Add @size bytes after the piece @last. The caller has called prepare_chain(). */
static void extend_chain(struct cluster *cluster, struct fit_extent *last, u64 size, u64 align)
{
	struct fit *fit = &cluster->fit;

	while (size) {
		struct fit_extent *hole = kheap_first_fit_search_tree(fit, 1, align);
		struct fit_extent *piece = cut_piece(cluster, hole, size, align);

		size -= piece->size;
		if (last->above == piece) {
			last->size += piece->size;
			fit_discard(fit, piece);
		} else {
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

static int cluster_alloc(struct kheap_arena *arena, struct kheap_request *request)
{
	struct cluster *cluster = kheap_state(arena);
	struct fit *fit = &cluster->fit;
	u64 size = kheap_round(arena, request->size);
	struct fit_extent *hole = prepare_chain(cluster, size, request->align), *first;

	if (IS_ERR(hole))
		return PTR_ERR(hole);
	if (fit_lookup_make_room(arena, &fit->lookup))
		return -ENOMEM;
	first = cut_piece(cluster, hole, size, request->align);
	first->kind = FIT_USED;
	first->slack = size - request->size;
	if (first->size < size)
		extend_chain(cluster, first, size - first->size, request->align);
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
	fit_lookup_trim(arena, &cluster->fit.lookup);
	return err;
}

/* Make the chain go on for @size bytes from the start of its piece @last. */
static int grow(struct cluster *cluster, struct fit_extent *last, u64 size, u64 align)
{
	u64 more = size - last->size;
	int err;

	/* The units just above a piece can lengthen it, even if they are not aligned. */
	if (align && fit_is_hole(last->above) && last->above->size >= more) {
		err = kheap_fit_set_size(&cluster->fit, last, size);
		cluster->free_bytes -= err ? 0 : more;
		return err;
	}
	err = PTR_ERR_OR_ZERO(prepare_chain(cluster, more, align));
	if (!err)
		extend_chain(cluster, last, more, align);
	return err;
}

/* End the chain @size bytes into its piece @last. */
static int shrink(struct cluster *cluster, struct fit_extent *last, u64 size)
{
	u64 freed = last->size - size;

	if (kheap_fit_set_size(&cluster->fit, last, size))
		return -ENOMEM;
	cluster->free_bytes += freed;
	free_chain(cluster, last->private);
	last->private = NULL;
	return 0;
}

static int cluster_resize(struct kheap_arena *arena, struct kheap_request *request)
{
	struct cluster *cluster = kheap_state(arena);
	struct fit *fit = &cluster->fit;
	struct fit_extent *first = fit_lookup_find(&fit->lookup, request->offset), *last = first;
	u64 size = kheap_round(arena, request->size), rest = size;
	int err;

	/* Find the piece in which the new size ends, or else the last piece. */
	for (; rest > last->size && last->private; last = next_piece(arena, last))
		rest -= last->size;
	err = rest > last->size ? grow(cluster, last, rest, request->align) :
				  shrink(cluster, last, rest);
	if (err)
		return err;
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

static int cluster_extent_at(struct kheap_arena *arena, u64 offset, struct kheap_extent *extent)
{
	return kheap_fit_extent_with(kheap_state(arena), show, offset, extent);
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
	.extent_at = cluster_extent_at,
	.records_for = kheap_fit_records_for,
};
