// SPDX-License-Identifier: GPL-2.0
/* Lab 7: a small buddy allocator. <lab/buddy.h> says what each call must do. */
#include <linux/errno.h>
#include <linux/export.h>
#include <linux/list.h>
#include <linux/log2.h>
#include <linux/slab.h>
#include <lab/buddy.h>

/* BEGIN SOLUTION: define struct buddy, and write helpers that split and merge. */
/*
 * A block of order n has 2^n units, and starts at a multiple of 2^n units. Each unit
 * has a record, and a block is described by the record of its first unit. The holes
 * of each order are on a list, so nothing is ever searched for:
 *
 *   unit        0      1      2      3      4      5      6      7
 *             [live ][hole ][live        ][hole                      ]
 *   order       0      0      1             2
 *                      ^                    ^
 *                   holes[0]             holes[2]
 *
 * Invariant: no hole's buddy is a hole of the same order.
 * Cost: an allocation splits, and a free merges, at most once for each order.
 */

/* Order 16 is 4 MiB, the most that buddy_create() takes. */
#define ORDERS 17

struct unit {
	/* A unit is INSIDE if no block starts there. The other members then mean nothing. */
	enum { INSIDE, HOLE, LIVE } state;
	unsigned int order;
	/* A hole's place on the list for its order. */
	struct list_head link;
};

struct buddy {
	size_t size;
	size_t free_bytes;
	struct list_head holes[ORDERS];
	struct unit units[];
};

static size_t size_of_order(unsigned int order)
{
	return BUDDY_UNIT << order;
}

/* The lowest order whose blocks hold @size bytes. */
static unsigned int order_for(size_t size)
{
	return order_base_2(DIV_ROUND_UP(size, BUDDY_UNIT));
}

static struct unit *unit_at(struct buddy *buddy, size_t offset)
{
	return &buddy->units[offset / BUDDY_UNIT];
}

static void add_hole(struct buddy *buddy, size_t offset, unsigned int order)
{
	struct unit *hole = unit_at(buddy, offset);

	hole->state = HOLE;
	hole->order = order;
	list_add(&hole->link, &buddy->holes[order]);
	buddy->free_bytes += size_of_order(order);
}

static void remove_hole(struct buddy *buddy, struct unit *hole)
{
	hole->state = INSIDE;
	list_del(&hole->link);
	buddy->free_bytes -= size_of_order(hole->order);
}

/* One of the smallest holes of at least @order, or NULL. */
static struct unit *find_hole(struct buddy *buddy, unsigned int order)
{
	for (; order < ORDERS; order++)
		if (!list_empty(&buddy->holes[order]))
			return list_first_entry(&buddy->holes[order], struct unit, link);
	return NULL;
}

/* Halve the block at @offset until it has @order. Each upper half becomes a hole. */
static void split(struct buddy *buddy, size_t offset, unsigned int order)
{
	struct unit *block = unit_at(buddy, offset);

	while (block->order > order) {
		block->order--;
		add_hole(buddy, offset + size_of_order(block->order), block->order);
	}
}

/* Make a hole of the block at @offset, together with each free buddy on the way up. */
static void merge(struct buddy *buddy, size_t offset, unsigned int order)
{
	for (; size_of_order(order) < buddy->size; order++) {
		/* The offsets of two buddies differ in one bit: that of their size. */
		struct unit *other = unit_at(buddy, offset ^ size_of_order(order));

		if (other->state != HOLE || other->order != order)
			break;
		remove_hole(buddy, other);
		offset &= ~size_of_order(order);
	}
	add_hole(buddy, offset, order);
}

/* END SOLUTION */
struct buddy *buddy_create(size_t size)
{
	/* BEGIN SOLUTION: get every record now, with kzalloc(), so that no other call needs to. */
	struct buddy *buddy = kzalloc(struct_size(buddy, units, size / BUDDY_UNIT), GFP_KERNEL);

	if (!buddy)
		return NULL;
	buddy->size = size;
	for (unsigned int order = 0; order < ORDERS; order++)
		INIT_LIST_HEAD(&buddy->holes[order]);
	add_hole(buddy, 0, order_for(size));
	return buddy;
	/* END SOLUTION: return NULL; */
}
EXPORT_SYMBOL_GPL(buddy_create);

void buddy_destroy(struct buddy *buddy)
{
	/* BEGIN SOLUTION: undo buddy_create(). */
	kfree(buddy);
	/* END SOLUTION */
}
EXPORT_SYMBOL_GPL(buddy_destroy);

int buddy_alloc(struct buddy *buddy, u64 size, u64 *offset)
{
	/* BEGIN SOLUTION: check the size before you round it, since rounding can overflow. */
	struct unit *block;

	if (!size)
		return -EINVAL;
	if (size > buddy->size)
		return -ENOSPC;
	block = find_hole(buddy, order_for(size));
	if (!block)
		return -ENOSPC;

	*offset = (block - buddy->units) * BUDDY_UNIT;
	remove_hole(buddy, block);
	split(buddy, *offset, order_for(size));
	block->state = LIVE;
	return 0;
	/* END SOLUTION: return -ENOSPC; */
}
EXPORT_SYMBOL_GPL(buddy_alloc);

int buddy_free(struct buddy *buddy, u64 offset)
{
	/* BEGIN SOLUTION: check the offset before you use it as an index. */
	struct unit *block;

	if (offset >= buddy->size || !IS_ALIGNED(offset, BUDDY_UNIT))
		return -ENOENT;
	block = unit_at(buddy, offset);
	if (block->state != LIVE)
		return -ENOENT;

	block->state = INSIDE;
	merge(buddy, offset, block->order);
	return 0;
	/* END SOLUTION: return -ENOENT; */
}
EXPORT_SYMBOL_GPL(buddy_free);

size_t buddy_free_bytes(const struct buddy *buddy)
{
	/* BEGIN SOLUTION: keep a count, or add up the holes. */
	return buddy->free_bytes;
	/* END SOLUTION: return 0; */
}
EXPORT_SYMBOL_GPL(buddy_free_bytes);

size_t buddy_largest_hole(const struct buddy *buddy)
{
	/* BEGIN SOLUTION: find the highest order that has a hole. */
	for (int order = ORDERS - 1; order >= 0; order--)
		if (!list_empty(&buddy->holes[order]))
			return size_of_order(order);
	/* END SOLUTION */
	return 0;
}
EXPORT_SYMBOL_GPL(buddy_largest_hole);
