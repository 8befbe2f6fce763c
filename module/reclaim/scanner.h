/* SPDX-License-Identifier: GPL-2.0 */
/* What a conservative heap adds to a managed one. */
#ifndef _KHEAP_SCANNER_H
#define _KHEAP_SCANNER_H

#include "state.h"

/* A bit for each of BITS_PER_LONG granules, in words that are read together. */
struct kheap_granules {
	/* The granule is a part of a block; and it is the first of that block. */
	unsigned long used;
	unsigned long first;
	/* It is the last of a block that uses every byte, whose end pointer lies outside it. */
	unsigned long full;
	/* During a collection: it is a part of a block that has not been reached. */
	unsigned long unmarked;
};

/* Whoever keeps pointers into the heap: a driver, or the one thread that has mapped it. */
struct kheap_mutator {
	/* NULL for a driver, and until the heap is first mapped. */
	struct pid *thread;
	/* Of the program that the thread ran then. It changes with each execve(). */
	u64 exec_id;
	/* Where the mutator sees offset 0, or 0 if nowhere yet. */
	unsigned long address;
	unsigned int word_size;
	/* The parts of its memory that are roots. */
	unsigned int range_count;
	struct kheap_roots ranges[KHEAP_RANGES_MAX];
};

/*
 * The words in a thread's ranges that point into the heap, as they were when it last stopped.
 * Bit 2g stands for the first byte of granule g, and bit 2g + 1 for any other byte of it.
 */
struct kheap_root_snapshot {
	/* If a range could not be read: the error, and where that range starts. */
	int error;
	u64 bad_range;
	unsigned long bit_count;
	unsigned long bits[];
};

struct kheap_scanner {
	struct kheap_mutator mutator;
	/* NULL except during one call of the mutator's. */
	struct kheap_root_snapshot *snapshot;
	/* How many blocks have pointer slots as well as bytes. */
	u32 linked_blocks;
	/* It has at least one granule to spare, where a search for the end of a block stops. */
	struct kheap_granules map[];
};

/* conservative.c */
int kheap_scanner_create(struct kheap *heap, struct kheap_scanner **scanner);
void kheap_scanner_destroy(struct kheap *heap, struct kheap_scanner *scanner);
void kheap_scanner_add(struct kheap *heap, const struct kheap_block *block);
void kheap_scanner_remove(struct kheap *heap, u32 index, const struct kheap_request *block);
int kheap_trace_conservative(struct kheap *heap, struct kheap_why *why);
bool kheap_scanner_found_garbage(const struct kheap *heap);
unsigned long kheap_scanner_garbage(const struct kheap *heap, u32 word);

/* mutator.c */
bool kheap_is_mutator(const struct kheap *heap);
int kheap_mutator_check_stopped(struct kheap *heap, struct kheap_why *why);

/* snapshot.c */
bool kheap_mutator_finish_call(struct kheap *heap, int *err);

/* A word of the mutator's size. Its other threads may be writing it. */
static __always_inline unsigned long kheap_read_word(const void *at, unsigned int size)
{
	return size == sizeof(long) ? READ_ONCE(*(const unsigned long *)at) :
				      READ_ONCE(*(const u32 *)at);
}

#endif /* _KHEAP_SCANNER_H */
