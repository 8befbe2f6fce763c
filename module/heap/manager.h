/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A layer above the heap can manage its blocks: count the references to them, move them or
 * collect them. The heap knows that layer only as this table, which is set when the module loads.
 *
 * A heap is managed once the manager has set heap->manager_data. From then on the calls in
 * handle.h hand over to the manager, which carries them out with the steps that handle.h offers.
 * Until then the heap pays one test for each call.
 */
#ifndef _KHEAP_MANAGER_H
#define _KHEAP_MANAGER_H

#include "description.h"

struct kheap;
struct kheap_client;
struct kheap_spec;

/* The call has changed nothing, and must be made again: see @finish_call. */
#define KHEAP_CALL_AGAIN (-ERESTART)

struct kheap_manager {
	/* KHEAP_MANAGER_KEYS more keys that a description may have. */
	const struct kheap_key *keys;

	/* For every new heap: before it takes anything, and then once it has its arena. */
	int (*validate)(struct kheap *heap, const struct kheap_spec *spec, struct kheap_why *why);
	int (*create)(struct kheap *heap);

	/* The rest are called with the heap entered and, but for @alloc, only if it is managed. */
	int (*alloc)(struct kheap *heap, struct kheap_block *block,
		     const struct kheap_placement *placement, struct kheap_client *client);
	int (*reserve)(struct kheap *heap, struct kheap_block *block);
	int (*realloc)(struct kheap *heap, struct kheap_block *block);
	int (*locate)(struct kheap *heap, struct kheap_block *block);
	int (*free)(struct kheap *heap, struct kheap_block *block);
	int (*may_free)(struct kheap *heap, u64 handle);
	/*
	 * A call has ended with *@err and has set heap->call_unfinished, since the manager has work
	 * that it cannot do under the lock. Returns whether to make the call again.
	 */
	bool (*finish_call)(struct kheap *heap, int *err);

	/* Before anyone looks at the heap, give the policy every block that is no longer live. */
	void (*flush)(struct kheap *heap);
	/* Whether the manager frees blocks itself, so that those left at the end are no leak. */
	bool (*frees_blocks)(const struct kheap *heap);
	void (*info)(struct kheap *heap, struct kheap_info *info);
	void (*stats)(struct kheap *heap, struct kheap_stats *stats);
	int (*check)(struct kheap *heap, struct kheap_why *why);
	/* The heap is dying with all its blocks, so this frees only the manager's own state. */
	void (*destroy)(struct kheap *heap);
};

/* NULL if the module was built without one. */
extern const struct kheap_manager *kheap_manager;

#endif /* _KHEAP_MANAGER_H */
