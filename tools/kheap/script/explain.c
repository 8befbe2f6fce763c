// SPDX-License-Identifier: GPL-2.0
/* Retells the journal that the module keeps of its policy's steps. */
#include <stdio.h>

#include "common/error.h"
#include "common/size.h"
#include "common/trace/trace.h"
#include "heap/block.h"
#include "heap/device.h"
#include "step.h"

static const char *event_name(const struct kheap_event *event)
{
	static const char * const names[] = {
		[KHEAP_EVENT_ROUND] = "round",
		[KHEAP_EVENT_CONSIDER] = "consider",
		[KHEAP_EVENT_CHOOSE] = "choose",
		[KHEAP_EVENT_SPLIT] = "split",
		[KHEAP_EVENT_MERGE] = "merge",
	};

	return event->kind < G_N_ELEMENTS(names) ? names[event->kind] : "unknown";
}

static const char *rule_of(const struct step *step)
{
	const char *name = fit_name(step->request.fit) ?: step->script->info.policy;
	const struct kheap_policy_info *policy = device_policy(name);

	return policy ? policy->summary : name;
}

/* What a reader should see in a hole that the policy looked at. */
static const char *verdict_on(const struct step *step, const struct kheap_event *hole,
			      uint64_t needed)
{
	const struct kheap_placement *placement = &step->placement;
	uint64_t start = MAX(hole->offset, placement->low), boundary = placement->boundary;
	uint64_t end = MIN(hole->offset + hole->size, placement->high ?: UINT64_MAX);
	uint64_t align = step->request.align ?: 1;

	if (hole->size < needed)
		return "too small";
	if (!constrains(placement))
		return "large enough";
	if (start > end || needed > end - start)
		return "large enough, but too little of it is within the window";
	if (step->request.flags & KHEAP_BLOCK_ALIGN_ORDER)
		align = UINT64_C(1) << step->request.align;
	start += -start & (MAX(align, step->script->info.granule) - 1);
	if (start + needed > end)
		return "large enough, but not at an aligned place";
	if (boundary && start % boundary + needed > boundary &&
	    start - start % boundary + boundary + needed > end)
		return "large enough, but the block would cross a boundary";
	return "large enough";
}

static void print_constraints(const struct kheap_placement *placement)
{
	if (placement->high)
		printf("    keep within the window from %s to %s\n",
		       size_exact(placement->low).text, size_exact(placement->high).text);
	if (placement->boundary)
		printf("    cross no boundary, which is each multiple of %s\n",
		       size_exact(placement->boundary).text);
	if (placement->flags & KHEAP_PLACE_TOP)
		printf("    prefer high addresses, and cut from a hole's high end\n");
}

static void print_event(const struct step *step, const struct kheap_event *event, uint64_t needed)
{
	struct size_text size = size_exact(event->size), offset = size_exact(event->offset);
	struct size_text lower = size_exact(event->detail);
	struct size_text upper = size_exact(event->size - event->detail);

	switch (event->kind) {
	case KHEAP_EVENT_ROUND:
		if (event->size == event->detail)
			printf("    need %s, as asked\n", size.text);
		else
			printf("    round %s up to %s\n", size.text, size_exact(needed).text);
		break;
	case KHEAP_EVENT_CONSIDER:
		printf("    consider the hole of %s at %s: %s\n", size.text, offset.text,
		       verdict_on(step, event, needed));
		break;
	case KHEAP_EVENT_CHOOSE:
		printf("    choose the hole of %s at %s: %s\n", size.text, offset.text,
		       rule_of(step));
		break;
	case KHEAP_EVENT_SPLIT:
		printf("    split %s at %s into %s and %s\n", size.text, offset.text, lower.text,
		       upper.text);
		break;
	case KHEAP_EVENT_MERGE:
		printf("    merge %s and %s into %s at %s\n", lower.text, upper.text, size.text,
		       offset.text);
		break;
	}
}

static void print_events(const struct step *step, const struct kheap_event *events, int count,
			 unsigned int lost)
{
	uint64_t needed = step->request.size;

	print_constraints(&step->placement);
	for (int i = 0; i < count; i++) {
		if (events[i].kind == KHEAP_EVENT_ROUND)
			needed = events[i].detail;
		print_event(step, &events[i], needed);
	}
	if (lost)
		printf("    (and %u more, for which the journal had no room)\n", lost);
}

static void row_events(const struct step *step, const struct kheap_event *events, int count,
		       unsigned int lost)
{
	struct json_object *list = row_array(step->row, "events");

	for (const struct kheap_event *event = events; event < events + count; event++) {
		struct json_object *row = row_object(list, NULL);

		row_string(row, "event", event_name(event));
		if (event->kind != KHEAP_EVENT_ROUND)
			row_u64(row, "offset", event->offset);
		row_u64(row, "size", event->size);
		if (event->kind == KHEAP_EVENT_ROUND)
			row_u64(row, "rounded", event->detail);
		if (event->kind == KHEAP_EVENT_CHOOSE)
			row_string(row, "rule", rule_of(step));
		if (event->kind == KHEAP_EVENT_SPLIT || event->kind == KHEAP_EVENT_MERGE)
			row_u64(row, "lower", event->detail);
	}
	if (lost)
		row_u64(step->row, "events_lost", lost);
}

void step_explain(struct step *step)
{
	struct kheap_event events[KHEAP_JOURNAL_MAX];
	const struct script *script = step->script;
	unsigned int lost;
	int count;

	if (!script->options.explain || script->heap < 0)
		return;
	count = must(kheap_explain(script->heap, events, &lost), "read the journal");
	if (!count || step->unexplained)
		return;
	if (step_show(step))
		print_events(step, events, count, lost);
	else
		row_events(step, events, count, lost);
}
