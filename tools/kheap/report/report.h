/* SPDX-License-Identifier: GPL-2.0 */
/* What a report shows: the history of one trace or script on each of several heaps. */
#ifndef KHEAP_REPORT_H
#define KHEAP_REPORT_H

#include "replay/replay.h"
#include "script/script.h"

#define SCRIPT_STEPS_MAX 2000

/* The heap after some step. Step 0 is the start. */
struct sample {
	size_t step;
	struct kheap_stats stats;
};

/* A block or hole of a script, which stood from step @first to step @last. */
struct span {
	struct kheap_extent extent;
	/* Interned, and NULL if it has none. */
	const char *name;
	size_t first, last;
};

static inline bool span_is_reserved(const struct span *span)
{
	return !g_strcmp0(span->name, SEPARATOR_NAME);
}

struct step_note {
	char *text;
	char *message;
	bool refused;
};

struct history {
	char *label;
	struct replay_result result;
	GArray *samples;
	/* The steps that were refused, as size_t; for a trace, one in each column at most. */
	GArray *refusals;
	/* The address at the top of the picture. */
	uint64_t top;
	/* For a trace: the picture, as a PNG file. */
	GByteArray *picture;
	/* For a script. */
	GArray *spans;
	GArray *notes;
};

struct report {
	const char *name;
	bool is_script;
	size_t steps;
	GPtrArray *histories;
};

static inline struct history *history_at(const struct report *report, size_t index)
{
	return report->histories->pdata[index];
}

/* history.c */
struct history *history_new(const char *label);
void history_free(void *history);
void history_sample(struct history *history, size_t step, int heap);

/* Each fills in the report. @choice may be empty, and @size 0, for the defaults. */
void report_trace(struct report *report, const struct trace *trace, GPtrArray *choice,
		  uint64_t size);

struct input;

/* @first is the line that was last read from @in. */
void report_script(struct report *report, struct input *in, const char *first, GPtrArray *choice,
		   uint64_t size);

/* html.c */
extern const char page_style[], page_script[];

void write_html(GString *out, const struct report *report);

#endif
