// SPDX-License-Identifier: GPL-2.0
/* on-failure: collect, then compact. The last answer, waiting, is in wait.c. */
#include "policy/core/arena.h"
#include "state.h"

/* Would an empty heap refuse it too? */
bool kheap_never_fits(const struct kheap *heap, const struct kheap_request *request)
{
	u64 size = heap->arena->size;

	return request->size > size ||
	       !kheap_arena_has_place(heap->arena, request, kheap_constraints_of(request), 0, size);
}

/* Returns 0 if it freed anything; or else KHEAP_CALL_AGAIN, or -ENOSPC. */
static int collect(struct kheap *heap)
{
	const struct kheap_reclaim *reclaim = reclaim_of(heap);
	struct kheap_collection result = {};
	struct kheap_why why;

	/* A conservative heap's pointers change where the module cannot see. */
	if (!reclaim->scanner && reclaim->garbage_known && !reclaim->garbage_blocks)
		return -ENOSPC;
	if (kheap_mark_and_sweep(heap, &result, &why) == KHEAP_CALL_AGAIN)
		return KHEAP_CALL_AGAIN;
	return result.freed_blocks ? 0 : -ENOSPC;
}

/* Carry on with a lazy sweep, if there is one: by a step, or until @attempt succeeds. */
static int sweep_and_attempt(struct kheap *heap, struct kheap_request *request,
			     struct kheap_block *block, kheap_attempt_t attempt)
{
	for (;; cond_resched()) {
		bool swept = reclaim_of(heap)->unswept_words && kheap_sweep_some(heap);
		int err = attempt(heap, request, block);

		if (likely(!swept) || (err != -ENOSPC && err != -ENOMEM))
			return err;
	}
}

/* Run @attempt, and again after each answer that the heap has to a lack of room. */
int kheap_try_on_failure(struct kheap *heap, struct kheap_request *request,
			 struct kheap_block *block, kheap_attempt_t attempt)
{
	unsigned int answers = kheap_on_failure(heap);
	int err;

	/* A waiter's request has the cause that its last turn found. */
	request->cause = KHEAP_CAUSE_NONE;
	err = sweep_and_attempt(heap, request, block, attempt);
	/* Collecting can help after -ENOMEM too, since garbage also holds records. */
	if (likely(err != -ENOSPC && err != -ENOMEM) || kheap_never_fits(heap, request))
		return err;
	if (answers & KHEAP_TRY_COLLECT) {
		int collected = collect(heap);

		if (collected != -ENOSPC)
			err = collected ?: sweep_and_attempt(heap, request, block, attempt);
	}
	if (err == -ENOSPC && (answers & KHEAP_TRY_COMPACT))
		err = kheap_compact_for(heap, request, block, attempt);
	return err;
}
