// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <glib.h>
#include <kheap_reclaim.h>
#include <libkheap_frame.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/error.h"
#include "common/text.h"
#include "refusal.h"

static G_GNUC_PRINTF(3, 4) void set_why(struct refusal *refusal, const char *remedy,
					const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(refusal->why, sizeof(refusal->why), format, args);
	va_end(args);
	refusal->remedy = remedy;
}

static void explain_no_room(struct refusal *refusal, int heap, const struct kheap_block *request)
{
	static const char remedy[] = "Free some blocks, or make a larger heap with 'kheap create'.";
	struct kheap_stats stats = {};

	kheap_stats(heap, &stats);
	switch (refusal->cause) {
	case KHEAP_CAUSE_FULL:
		set_why(refusal, remedy, "too little is free: %llu bytes asked for, %llu free",
			request->size, stats.free_bytes);
		break;
	case KHEAP_CAUSE_ROUNDING:
		set_why(refusal, remedy, "rounding: %llu bytes are free, but %llu round up to more",
			stats.free_bytes, request->size);
		break;
	case KHEAP_CAUSE_FRAGMENTED:
		set_why(refusal, remedy,
			"fragmented: %llu bytes are free, but the largest hole has %llu",
			stats.free_bytes, stats.largest_hole);
		break;
	case KHEAP_CAUSE_ALIGNMENT:
		set_why(refusal, "Ask for less alignment, or free some blocks.",
			"alignment: a hole of %llu bytes is large enough, but not at an aligned place",
			stats.largest_hole);
		break;
	case KHEAP_CAUSE_WINDOW:
		set_why(refusal, "Widen the window, or free some blocks in it.",
			"window: a hole of %llu bytes is large enough, but there is no room within the window",
			stats.largest_hole);
		break;
	case KHEAP_CAUSE_BOUNDARY:
		set_why(refusal, "Ask for a larger boundary, or free some blocks.",
			"boundary: there is room, but the block would cross a boundary");
		break;
	case KHEAP_CAUSE_PINNED:
		set_why(refusal, stats.pinned_blocks ? "Unpin some blocks." : remedy,
			"%s keep compaction from joining the %llu free bytes",
			stats.pinned_blocks ? "pinned blocks" : "blocks that cannot move",
			stats.free_bytes);
		break;
	}
}

static void explain_invalid(struct refusal *refusal, int heap, const struct kheap_block *request)
{
	bool as_order = request->flags & KHEAP_BLOCK_ALIGN_ORDER;
	long page = sysconf(_SC_PAGESIZE);
	struct kheap_info info = {};

	kheap_info(heap, &info);
	if (!request->size)
		set_why(refusal, "Ask for at least one byte.", "a block cannot have size 0");
	else if (!as_order && request->align & (request->align - 1))
		set_why(refusal, NULL, "alignment must be a power of two");
	else if ((as_order || request->align > page) && !(info.flags & KHEAP_HEAP_BARE))
		set_why(refusal, NULL,
			"this heap's memory is not aligned that far; a heap made with --bare is");
	else if (request->fit)
		set_why(refusal, "Make a heap such as 'first-fit,index=list'.",
			"a policy for one request needs a sequential fit with index=list");
	else
		set_why(refusal, NULL, "this heap's policy does not allow the request");
}

static void explain_forbidden(struct refusal *refusal, int heap, uint64_t handle, const char *name)
{
	struct kheap_record record;
	struct kheap_info info = {};
	struct kheap_mark mark;

	kheap_info(heap, &info);
	if (handle && !kheap_record(heap, handle, &record, NULL))
		set_why(refusal, NULL, "block %s is a record of the procedure %s", name,
			record.name);
	else if (!kheap_mark(heap, &mark))
		set_why(refusal, "Free the blocks above it first.",
			"a stack is last in, first out, and block %#llx is on top", mark.handle);
	else if (strcmp(info.policy, "static"))
		set_why(refusal, NULL, "%s", strerror(EPERM));
	else if (handle)
		set_why(refusal, NULL, "static storage is bound for good: block %s stays as it is",
			name);
	else
		set_why(refusal, NULL, "static storage is sealed: nothing more can be allocated");
}

struct refusal refusal_of_request(int heap, int err, const struct kheap_block *request,
				  const char *name)
{
	struct refusal refusal = refusal_of_handle(heap, err, request->handle, name);

	refusal.cause = request->cause ?: refusal.cause;
	if (err == -ENOSPC)
		explain_no_room(&refusal, heap, request);
	else if (err == -ETIMEDOUT)
		set_why(&refusal, "Wait longer, or free some blocks.", "no room came in time");
	else if (err == -EAGAIN)
		set_why(&refusal, "Wait in turn, with --wait.",
			"other requests are waiting for room");
	else if (err == -EDQUOT && request->cause == KHEAP_CAUSE_FULL)
		set_why(&refusal, "Let some of them end, or have root raise user_waiters.",
			"you have reached your limit on waiting requests");
	else if (err == -ENOBUFS)
		set_why(&refusal, NULL, "%d requests are waiting already", KHEAP_TICKETS_MAX);
	else if (err == -E2BIG)
		set_why(&refusal, NULL, "a block has at most %u pointers", KHEAP_POINTERS_MAX);
	else if (err == -EOPNOTSUPP && request->handle)
		set_why(&refusal, NULL,
			"block %s cannot grow in place, and this heap never moves it", name);
	else if (err == -EOPNOTSUPP)
		set_why(&refusal, NULL, "this heap's policy does not support the request");
	else if (err == -EINVAL)
		explain_invalid(&refusal, heap, request);
	else if (refusal.cause == KHEAP_CAUSE_TAKEN)
		set_why(&refusal, NULL, "the range at %llu is already in use", request->offset);
	return refusal;
}

/* The constraint that a policy does not take. The module names the first two by their causes. */
static const char *untaken_word(unsigned int cause, unsigned int flags)
{
	if (cause == KHEAP_CAUSE_WINDOW)
		return "within=";
	if (cause == KHEAP_CAUSE_BOUNDARY)
		return "boundary=";
	if (flags == KHEAP_PLACE_TOP)
		return "from=top";
	if (flags == KHEAP_PLACE_EXACT)
		return "exact";
	return flags ? "both from=top and exact" : NULL;
}

struct refusal refusal_of_placement(int heap, int err, const struct kheap_block *request,
				    const struct kheap_placement *placement, const char *name)
{
	struct refusal refusal = refusal_of_request(heap, err, request, name);
	const char *untaken = untaken_word(request->cause, placement->flags);
	uint64_t boundary = placement->boundary;

	if (err == -EOPNOTSUPP && untaken)
		set_why(&refusal, "Use a fit, tlsf, zones or buddy.",
			"this heap's policy does not take %s", untaken);
	else if (err == -EINVAL && placement->high && placement->low >= placement->high)
		set_why(&refusal, NULL, "the window is empty: its end must be above its start");
	else if (err == -EINVAL && boundary & (boundary - 1))
		set_why(&refusal, NULL, "a boundary must be a power of two");
	else if (err == -EINVAL && boundary && request->size > boundary)
		set_why(&refusal, NULL,
			"%llu bytes cannot lie between boundaries that are %llu apart",
			request->size, placement->boundary);
	return refusal;
}

struct refusal refusal_of_handle(int heap, int err, uint64_t handle, const char *name)
{
	static const char see_handles[] = "/proc/kheap/heap/NAME/handles lists the live blocks.";
	struct refusal refusal = { .error = -err };
	struct kheap_block block;

	if (err == -ESTALE || err == -ENOENT)
		refusal.cause = KHEAP_CAUSE_BAD_BLOCK;

	if (err == -ESTALE)
		set_why(&refusal, see_handles, "block %s was freed", name);
	else if (err == -ENOENT)
		set_why(&refusal, see_handles, "this heap has no block %s", name);
	else if (err == -ERANGE && !kheap_locate(heap, handle, &block))
		set_why(&refusal, "Keep within the block, or grow it with realloc.",
			"that passes the end of block %s, which has %llu bytes", name, block.size);
	else if (err == -EBUSY && handle)
		set_why(&refusal, "Unpin it first.", "block %s is pinned", name);
	else if (err == -EPERM)
		explain_forbidden(&refusal, heap, handle, name);
	else if (err == -ENXIO)
		set_why(&refusal, "Make the heap without --bare.", "a bare heap has no bytes");
	else if (err == -EDQUOT)
		set_why(&refusal,
			"Destroy one of your heaps, or have root raise the limit: see /proc/kheap/limits.",
			"you have reached your limit on blocks or on their bookkeeping");
	else if (err == -ENOMEM)
		set_why(&refusal, "Free some blocks, or some of the system's memory.",
			"there is no memory for bookkeeping");
	else if (err == -EUCLEAN && kheap_check(heap, refusal.why) == -EUCLEAN)
		refusal.remedy = "The policy is at fault. Mend it, and make a new heap.";
	else if (err == -ENODEV)
		set_why(&refusal, NULL, "the heap has been destroyed");
	else
		set_why(&refusal, NULL, "%s", strerror(-err));
	return refusal;
}

struct refusal refusal_of_link(int heap, int err, uint64_t handle, const char *name,
			       const char *target_name)
{
	struct kheap_block block;
	bool holder_lives = !kheap_locate(heap, handle, &block);
	struct refusal refusal = refusal_of_handle(heap, err, handle,
						   holder_lives ? target_name : name);

	if (err == -ERANGE)
		set_why(&refusal, "Allocate the block with more pointers.",
			"no such slot: block %.80s has %u pointer%s, counted from 0", name,
			block.pointers, plural(block.pointers));
	return refusal;
}

struct refusal refusal_of_count(int heap, int err, uint64_t handle, const char *name,
				const char *reference)
{
	struct refusal refusal = refusal_of_handle(heap, err, handle, name);

	if (err == -EINVAL)
		set_why(&refusal, NULL, "block %.80s has no %s", name, reference);
	else if (err == -EOVERFLOW)
		set_why(&refusal, NULL, "block %.80s has %d %ss already", name, KHEAP_COUNT_MAX,
			reference);
	return refusal;
}

void row_refusal(struct json_object *row, const struct refusal *refusal)
{
	row_string(row, "error", errno_name(refusal->error));
	if (refusal->cause)
		row_string(row, "cause", kheap_cause_name(refusal->cause));
	row_string(row, "why", refusal->why);
}
