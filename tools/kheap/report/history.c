// SPDX-License-Identifier: GPL-2.0
#include "heap/stats.h"
#include "report.h"

static void clear_note(void *data)
{
	struct step_note *note = data;

	g_free(note->text);
	g_free(note->message);
}

struct history *history_new(const char *label)
{
	struct history *history = g_new0(struct history, 1);

	history->label = g_strdup(label);
	history->samples = g_array_new(false, false, sizeof(struct sample));
	history->refusals = g_array_new(false, false, sizeof(size_t));
	history->spans = g_array_new(false, false, sizeof(struct span));
	history->notes = g_array_new(false, false, sizeof(struct step_note));
	g_array_set_clear_func(history->notes, clear_note);
	return history;
}

void history_free(void *data)
{
	struct history *history = data;

	g_free(history->label);
	g_array_unref(history->samples);
	g_array_unref(history->refusals);
	g_array_unref(history->spans);
	g_array_unref(history->notes);
	g_clear_pointer(&history->picture, g_byte_array_unref);
	g_free(history);
}

void history_sample(struct history *history, size_t step, int heap)
{
	struct sample sample = { step, stats_of(heap) };

	g_array_append_val(history->samples, sample);
}
