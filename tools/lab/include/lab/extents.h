/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Given to every lab: a list of extents in address order, and the operations of a
 * policy that do not depend on where it puts blocks.
 *
 *   head <-> [block 0..40] <-> [hole 40..96] <-> [block 96..104] <-> head
 *
 * A policy may keep a record for each hole, or leave holes as the gaps between records.
 */
#ifndef LAB_EXTENTS_H
#define LAB_EXTENTS_H

#include <linux/list.h>
#include <linux/module.h>
#include <kheap/policy.h>

struct extent {
	struct list_head link;
	u64 offset;
	u64 size;
	/* The bytes asked for; 0 for a hole. */
	u64 requested;
};

/* The policy's whole state is the head of the list. */
static inline struct list_head *extents_of(struct kheap_arena *arena)
{
	return kheap_state(arena);
}

#define for_each_extent(extent, arena) list_for_each_entry(extent, extents_of(arena), link)

static inline struct extent *extent_at(struct kheap_arena *arena, struct list_head *link)
{
	return link == extents_of(arena) ? NULL : list_entry(link, struct extent, link);
}

/* These four give NULL if there is none. */
static inline struct extent *extent_below(struct kheap_arena *arena, struct extent *extent)
{
	return extent_at(arena, extent->link.prev);
}

static inline struct extent *extent_above(struct kheap_arena *arena, struct extent *extent)
{
	return extent_at(arena, extent->link.next);
}

static inline struct extent *lowest_extent(struct kheap_arena *arena)
{
	return extent_at(arena, extents_of(arena)->next);
}

static inline struct extent *highest_extent(struct kheap_arena *arena)
{
	return extent_at(arena, extents_of(arena)->prev);
}

static inline bool is_hole(const struct extent *extent)
{
	return extent && !extent->requested;
}

/* 0 for NULL, which stands for the bottom of the heap. */
static inline u64 end_of(const struct extent *extent)
{
	return extent ? extent->offset + extent->size : 0;
}

/* A new hole, listed just above @below, or first if that is NULL. NULL if memory ran out. */
static inline struct extent *extent_add(struct kheap_arena *arena, struct extent *below,
					u64 offset, u64 size)
{
	struct extent *extent = kheap_bookkeeping_alloc(arena, sizeof(*extent));

	if (!extent)
		return NULL;
	extent->offset = offset;
	extent->size = size;
	list_add(&extent->link, below ? &below->link : extents_of(arena));
	return extent;
}

static inline void extent_remove(struct kheap_arena *arena, struct extent *extent)
{
	list_del(&extent->link);
	kheap_bookkeeping_free(arena, extent, sizeof(*extent));
}

/* Make @extent the request's block, and fill in the answer. Returns 0. */
static inline int extent_grant(struct extent *extent, struct kheap_request *request)
{
	extent->requested = request->size;
	request->offset = extent->offset;
	request->granted = extent->size;
	return 0;
}

/* The block at the request's offset, whose size and granted it fills in; or NULL. */
static inline struct extent *extent_look_up(struct kheap_arena *arena,
					    struct kheap_request *request)
{
	struct extent *extent;

	for_each_extent(extent, arena) {
		if (extent->offset == request->offset && !is_hole(extent)) {
			request->size = extent->requested;
			request->granted = extent->size;
			return extent;
		}
	}
	return NULL;
}

/* The rest are operations for a struct kheap_policy. This one starts with no records. */
static inline int extents_init(struct kheap_arena *arena, struct kheap_why *why)
{
	INIT_LIST_HEAD(extents_of(arena));
	return 0;
}

static inline void extents_destroy(struct kheap_arena *arena)
{
	while (highest_extent(arena)) {
		extent_remove(arena, highest_extent(arena));
		kheap_yield(arena);
	}
}

static inline int extents_find(struct kheap_arena *arena, struct kheap_request *request)
{
	return extent_look_up(arena, request) ? 0 : -ENOENT;
}

static inline bool visit_range(u64 offset, u64 end, u64 requested, u64 from, kheap_visit_t visit,
			       void *context)
{
	struct kheap_extent extent = {
		.offset = offset,
		.size = end - offset,
		.requested = requested,
		.kind = requested ? KHEAP_EXTENT_BLOCK : KHEAP_EXTENT_HOLE,
	};

	return offset < from || offset == end || visit(&extent, context);
}

static inline int extents_walk(struct kheap_arena *arena, u64 from, kheap_visit_t visit,
			       void *context)
{
	struct extent *extent;
	u64 end = 0;

	for_each_extent(extent, arena) {
		if (!visit_range(end, extent->offset, 0, from, visit, context))
			return 0;
		end = end_of(extent);
		if (!visit_range(extent->offset, end, extent->requested, from, visit, context))
			return 0;
	}
	visit_range(end, arena->size, 0, from, visit, context);
	return 0;
}

static inline int extents_check(struct kheap_arena *arena, struct kheap_why *why)
{
	struct extent *extent;
	u64 end = 0;

	for_each_extent(extent, arena) {
		if (!extent->size)
			return kheap_broken(why, "the record at %llu has no bytes", extent->offset);
		if (extent->offset < end)
			return kheap_broken(why,
					    "the record at %llu overlaps the one that ends at %llu",
					    extent->offset, end);
		end = end_of(extent);
	}
	if (end > arena->size)
		return kheap_broken(why, "the last record ends at %llu, past the heap's end", end);
	return 0;
}

/* For the initializer of a struct kheap_policy. */
#define EXTENT_LIST_OPERATIONS			\
	.owner = THIS_MODULE,			\
	.state_size = sizeof(struct list_head),	\
	.destroy = extents_destroy,		\
	.find = extents_find,			\
	.walk = extents_walk,			\
	.check = extents_check

#endif /* LAB_EXTENTS_H */
