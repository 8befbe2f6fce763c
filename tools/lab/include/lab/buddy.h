/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Given for lab 7: the interface of its buddy allocator.
 *
 * The allocator hands out offsets, and never touches the bytes at them. It has no
 * lock, so its caller must make one call at a time.
 */
#ifndef LAB_BUDDY_H
#define LAB_BUDDY_H

#include <linux/types.h>

/* The size of the smallest block. */
#define BUDDY_UNIT 64UL

struct buddy;

/**
 * buddy_create() - make an allocator whose offsets are all free
 * @size: how many bytes it manages: a power of two, from BUDDY_UNIT to 4 MiB
 *
 * Context: May sleep. No other call allocates memory or sleeps.
 * Return: the allocator, or NULL if there is no memory for its records.
 */
struct buddy *buddy_create(size_t size);

/**
 * buddy_destroy() - give back an allocator's records, whether or not blocks are live
 * @buddy: the allocator
 */
void buddy_destroy(struct buddy *buddy);

/**
 * buddy_alloc() - cut a block from one of the smallest holes that are large enough
 * @buddy: the allocator
 * @size: the bytes wanted. The block takes the next power of two, and at least BUDDY_UNIT.
 * @offset: gets the block's offset, which is a multiple of the bytes that it takes
 *
 * Return: 0; -EINVAL if @size is 0; -ENOSPC if no hole is large enough.
 */
int buddy_alloc(struct buddy *buddy, u64 size, u64 *offset);

/**
 * buddy_free() - make a block a hole, and merge it with its buddy for as long as that is free
 * @buddy: the allocator
 * @offset: any number
 *
 * Return: 0, or -ENOENT if no live block starts at @offset.
 */
int buddy_free(struct buddy *buddy, u64 offset);

/**
 * buddy_free_bytes() - add up the sizes of the holes
 * @buddy: the allocator
 *
 * Return: the sum.
 */
size_t buddy_free_bytes(const struct buddy *buddy);

/**
 * buddy_largest_hole() - find the largest request that would succeed
 * @buddy: the allocator
 *
 * Return: its size, or 0 if nothing is free.
 */
size_t buddy_largest_hole(const struct buddy *buddy);

#endif /* LAB_BUDDY_H */
