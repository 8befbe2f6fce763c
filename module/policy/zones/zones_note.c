// SPDX-License-Identifier: GPL-2.0
/*
 * A block that shrinks stays in its slot. If its tag cannot say that much slack, a
 * note does: one of the fit's records, in a table of its own.
 */
#include "zones.h"

static struct fit_extent *add_note(struct kheap_arena *arena, u64 offset)
{
	struct zones *zones = kheap_state(arena);
	struct fit_extent *note;

	if ((!zones->notes.segments && kheap_fit_lookup_init(arena, &zones->notes)) ||
	    fit_lookup_make_room(arena, &zones->notes))
		return NULL;
	note = kheap_pool_get(arena, &zones->large.fit.records);
	if (note) {
		note->offset = offset;
		note->kind = FIT_SPARE;
		fit_lookup_add(&zones->notes, note);
	}
	return note;
}

/* Record the bytes asked for in a live slot. Only adding a note can fail. */
int kheap_zones_set_size(struct kheap_arena *arena, struct zones_run *run, unsigned long slot,
			 u64 size)
{
	struct zones *zones = kheap_state(arena);
	u64 offset = run_slot_offset(run, slot), slack = run->slot_size - size;
	struct fit_extent *note = NULL;

	if (run->tag[slot] == TAG_NOTED)
		note = fit_lookup_find(&zones->notes, offset);
	if (slack >= TAG_NOTED) {
		note = note ?: add_note(arena, offset);
		if (!note)
			return -ENOMEM;
		note->size = run->slot_size;
		note->slack = slack;
	} else if (note) {
		kheap_pool_put(&zones->large.fit.records, fit_lookup_remove(&zones->notes, offset));
	}
	WRITE_ONCE(run->tag[slot], min_t(u64, slack, TAG_NOTED));
	return 0;
}

/* Report the sizes of the slot at the request's offset, if it has a note. */
bool kheap_zones_find_noted(struct zones *zones, struct kheap_request *request)
{
	struct fit_extent *note;

	if (!zones->notes.segments)
		return false;
	note = fit_lookup_find(&zones->notes, request->offset);
	if (note)
		fit_report(note, request);
	return note;
}
