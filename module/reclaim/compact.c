// SPDX-License-Identifier: GPL-2.0
/*
 * Compaction. The policy decides what moves where; this file tells it what is
 * pinned, keeps the handles right and copies the bytes.
 *
 * The copies are put off and made many at a time, in order. Were each made at once,
 * the bytes would push the records out of the CPU's cache between one block and the next.
 */
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "policy/core/arena.h"
#include "state.h"

#define COPIES_MAX	16384U
/* Each step is prefetched during the last, since the CPU cannot guess where it starts. */
#define COPY_STEP	SZ_4K

struct copy {
	u64 from;
	u64 to;
	u64 size;
};

struct compaction {
	struct kheap_mover mover;
	struct kheap *heap;
	/* The blocks by offset: a hash table, chained through @next. */
	u32 *buckets;
	u32 *next;
	unsigned int bucket_bits;
	/* Odd and random: a user chooses the offsets, and could make any fixed hash collide. */
	u64 multiplier;
	/* Set in order to ask what would be possible if nothing were pinned. */
	bool ignore_pins;
	/* A kill ends the job. That is not so under on-failure, which may work for another task. */
	bool killable;
	struct copy *copies;
	u32 copy_count;
	u32 copy_room;
	/* With no memory for more, the copies are made one at a time. */
	struct copy only_copy;
};

static u32 *bucket_of(const struct compaction *job, u64 offset)
{
	return &job->buckets[offset * job->multiplier >> (64 - job->bucket_bits)];
}

static void hash_block(struct compaction *job, u32 index)
{
	u32 *bucket = bucket_of(job, job->heap->handles.entries[index].offset);

	job->next[index] = *bucket;
	*bucket = index;
}

/* The link that holds the index of the block at @offset, or NULL_LINK if there is none. */
static u32 *link_to(const struct compaction *job, u64 offset)
{
	u32 *link = bucket_of(job, offset);

	while (*link != NULL_LINK && job->heap->handles.entries[*link].offset != offset)
		link = &job->next[*link];
	return link;
}

static bool is_cut_short(const struct compaction *job)
{
	return job->killable && fatal_signal_pending(current);
}

static bool may_move(struct kheap_mover *mover, u64 offset, u64 *align)
{
	struct compaction *job = container_of(mover, struct compaction, mover);
	struct kheap *heap = job->heap;
	u32 index = *link_to(job, offset);

	/* A compaction can be slow, so after a fatal signal every other block stays put. */
	if (index == NULL_LINK || is_cut_short(job))
		return false;
	*align = kheap_entry_align(&heap->handles.entries[index]);
	if (job->ignore_pins)
		return true;
	return kheap_entry_may_be_compacted(&heap->handles.entries[index]) &&
	       !(reclaim_of(heap)->pinned_blocks && objects_of(heap)->counts[index].pins);
}

static void warm_up(const void *memory, const struct copy *copy)
{
	for (size_t done = 0; done < min_t(u64, copy->size, COPY_STEP); done += L1_CACHE_BYTES)
		__builtin_prefetch(memory + copy->from + done);
}

/* Going forwards is safe, since only a move down can overlap itself. */
static void make_copies(struct compaction *job)
{
	struct copy *copy = job->copies, *end = copy + job->copy_count;
	void *memory = job->heap->range.memory;

	while (copy < end) {
		struct copy step = { copy->from, copy->to, min_t(u64, copy->size, COPY_STEP) };

		copy->from += step.size;
		copy->to += step.size;
		copy->size -= step.size;
		if (copy->size || ++copy < end)
			warm_up(memory, copy);
		memmove(memory + step.to, memory + step.from, step.size);
		cond_resched();
	}
	job->copy_count = 0;
}

static void plan_copy(struct compaction *job, struct copy copy)
{
	struct copy *last = job->copy_count ? &job->copies[job->copy_count - 1] : NULL;

	if (last && copy.to < copy.from && copy.from == last->from + last->size &&
	    copy.to == last->to + last->size) {
		last->size += copy.size;
		return;
	}
	if (job->copy_count == job->copy_room)
		make_copies(job);
	job->copies[job->copy_count++] = copy;
}

static void move(struct kheap_mover *mover, const struct kheap_request *block, u64 to)
{
	struct compaction *job = container_of(mover, struct compaction, mover);
	u32 *link = link_to(job, block->offset), index = *link;
	struct kheap *heap = job->heap;

	/* A plug-in that is not checked may name a block that there is not. */
	if (index == NULL_LINK)
		return;
	*link = job->next[index];
	heap->handles.entries[index].offset = to;
	hash_block(job, index);
	if (heap->range.memory)
		plan_copy(job, (struct copy){ block->offset, to, block->granted });

	heap->tally.high_water = max(heap->tally.high_water, to + block->granted);
	reclaim_of(heap)->moved_blocks++;
	reclaim_of(heap)->moved_bytes += block->granted;
	trace_kheap_realloc(heap->id, block, to, block->size, block->granted, true);
}

static void prepare(struct compaction *job, struct kheap *heap)
{
	struct kheap_objects *objects = objects_of(heap);
	unsigned long index, step = 0;

	*job = (struct compaction){
		.mover = { may_move, move, .has_pins = reclaim_of(heap)->pinned_blocks },
		.heap = heap,
		.buckets = objects->by_place,
		.next = objects->work,
		.bucket_bits = ilog2(objects->capacity),
		.multiplier = get_random_u64() | 1,
	};
	memset32(job->buckets, NULL_LINK, objects->capacity);
	for_each_set_bit(index, objects->live, objects->capacity) {
		hash_block(job, index);
		job->mover.has_pins |= !kheap_entry_may_be_compacted(&heap->handles.entries[index]);
		job->mover.has_aligned |= !!heap->handles.entries[index].align_bits;
		yield_now_and_then(step++);
	}
}

/* After an error, the heap is whole but only partly compacted. */
static int run(struct compaction *job)
{
	struct kheap *heap = job->heap;
	u32 room = min(objects_of(heap)->capacity, COPIES_MAX);
	struct copy *copies = kheap_charged_alloc(heap, room * sizeof(*copies));
	int err;

	job->copies = copies ?: &job->only_copy;
	job->copy_room = copies ? room : 1;
	kheap_poison_free_space(heap, kheap_poison_verify);
	err = heap->arena->policy->compact(heap->arena, &job->mover);
	make_copies(job);
	kheap_poison_free_space(heap, kheap_poison);
	kheap_charged_free(heap, copies, room * sizeof(*copies));
	reclaim_of(heap)->compactions++;
	return !err && is_cut_short(job) ? -EINTR : err;
}

static bool helps(struct compaction *job, const struct kheap_request *request)
{
	struct kheap_arena *arena = job->heap->arena;

	job->mover.constraints = kheap_constraints_of(request);
	return !arena->policy->compact_helps ||
	       arena->policy->compact_helps(arena, &job->mover, request);
}

/* @attempt found no room. Compact and try it again, unless that would move blocks in vain. */
int kheap_compact_for(struct kheap *heap, struct kheap_request *request, struct kheap_block *block,
		      kheap_attempt_t attempt)
{
	struct compaction job;

	if (kheap_bytes_needed(heap, request) > heap->range.size - heap->tally.granted)
		return -ENOSPC;
	prepare(&job, heap);
	if (helps(&job, request)) {
		/* Even a part of a compaction may be enough. */
		bool partial = run(&job);
		int err = attempt(heap, request, block);

		if (err != -ENOSPC || partial || !job.mover.has_pins)
			return err;
		/* The attempt may have moved the arrays that the job uses. */
		prepare(&job, heap);
	}
	/* Not every policy can tell whether the constraints would be met, were nothing pinned. */
	job.ignore_pins = true;
	if (job.mover.has_pins && !request->constrained && helps(&job, request))
		request->cause = KHEAP_CAUSE_PINNED;
	return -ENOSPC;
}

static int compact(struct kheap *heap, struct kheap_compaction *result)
{
	const struct kheap_reclaim *reclaim = reclaim_of(heap);
	u64 blocks = reclaim->moved_blocks, bytes = reclaim->moved_bytes;
	struct compaction job;
	int err;

	kheap_sweep_all(heap);
	prepare(&job, heap);
	/* The checker would take a change in may_move()'s answer for a plug-in's fault. */
	job.killable = !heap->description.policy->owner;
	err = run(&job);
	result->moved_blocks = reclaim->moved_blocks - blocks;
	result->moved_bytes = reclaim->moved_bytes - bytes;
	kheap_queue_serve(heap);
	return err;
}

int kheap_reclaim_compact(struct kheap *heap, struct kheap_compaction *result)
{
	struct kheap_why why = {};
	int err = kheap_check_movable(heap, &why);

	*result = (struct kheap_compaction){};
	if (!err && heap->driver && !heap->range.memory)
		err = kheap_refuse(&why, -EOPNOTSUPP,
				   "the range has no memory, so no bytes can be moved");
	strscpy(result->why, why.text, sizeof(result->why));
	return err ?: kheap_reclaim_attach(heap) ?: compact(heap, result);
}
