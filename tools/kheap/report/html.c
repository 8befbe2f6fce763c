// SPDX-License-Identifier: GPL-2.0
/* The page. It is whole without its script, which adds the slider and the read-outs. */
#include <math.h>

#include "common/size.h"
#include "figures.h"
#include "markup.h"
#include "raster.h"
#include "replay/score.h"

/* Defines the string @name as the text of a file. */
#define EMBED(name, path) \
	__asm__(".pushsection .rodata\n.globl " #name "\n" \
		#name ": .incbin \"" path "\"\n.byte 0\n.popsection")

EMBED(page_style, "kheap/report/report.css");
EMBED(page_script, "kheap/report/report.js");

static void write_head(GString *out, const struct report *report)
{
	g_autofree char *file = g_path_get_basename(report->name);

	put(out, "<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n");
	put(out, "<meta name='viewport' content='width=device-width, initial-scale=1'>\n");
	put(out, "<title>%s · kheap</title>\n<link rel='icon' href='data:,'>\n", file);
	g_string_append_printf(out, "<style>\n%s</style>\n", page_style);
	put(out, "<body data-steps='%zu'>\n<header><h1>%s</h1>\n", report->steps, file);
	put(out, "<p>%zu %s, placed by the kheap module.</p></header>\n", report->steps,
	    report->is_script ? "steps" : "operations");
}

static void write_size(GString *out, uint64_t size)
{
	put(out, "<td title='%" PRIu64 " bytes'>%s", size, size_rounded(size).text);
}

static void write_share(GString *out, double share)
{
	if (isnan(share))
		put(out, "<td>-");
	else
		put(out, "<td class='share'><span style='--share: %.1f%%'></span>%.1f%%",
		    100 * share, 100 * share);
}

static void write_row(GString *out, const struct report *report, size_t index)
{
	const struct history *history = history_at(report, index);
	const struct replay_result *result = &history->result;
	const struct kheap_stats *stats = &result->stats;

	put(out, "<tr><th scope='row' title='%s'><i style='background: #%06x'></i>%s",
	    result->info.description, line_colour(index), history->label);
	put(out, "<td class='%s'>%zu", result->failed ? "refused" : "", result->failed);
	write_size(out, stats->size);
	if (report->is_script) {
		put(out, "<td>%llu<td>%llu", stats->live_blocks, stats->holes);
		write_size(out, stats->free_bytes);
		write_size(out, stats->largest_hole);
		put(out, "<td>%llu<td>%llu\n", stats->splits, stats->merges);
		return;
	}
	write_size(out, stats->peak);
	write_size(out, stats->high_water);
	write_size(out, stats->bookkeeping_peak);
	write_share(out, utilization(stats));
	write_share(out, utilization_total(stats));
	put(out, "<td>%.0f\n", ns_per_op(result));
}

static void write_table(GString *out, const struct report *report)
{
	put(out, "<section><h2>%s</h2><div class='card scroll'><table>\n",
	    report->is_script ? "At the end" : "Space and time");
	put(out, "<thead><tr><th>Policy<th>Refused<th>Heap");
	if (report->is_script) {
		put(out, "<th>Blocks<th>Holes<th>Free<th>Largest hole<th>Splits<th>Merges");
	} else {
		put(out, "<th>Peak live<th>High water<th>Records<th>Utilization<th>With records");
		put(out, "<th>ns/op%s", times_are_emulated() ? "*" : "");
	}
	put(out, "\n<tbody>\n");
	for (size_t i = 0; i < report->histories->len; i++)
		write_row(out, report, i);
	put(out, "</table></div>\n");
	if (!report->is_script)
		put(out, "<p class='note'>%s %s %s</p>",
		    "Utilization is the peak of live bytes over the high water.",
		    "Records are the kernel memory that the policy keeps.",
		    times_are_emulated() ? EMULATED_NOTE : "");
	put(out, "</section>\n");
}

static void begin_figure(GString *out, const char *label)
{
	put(out, "<figure class='card'><svg viewBox='0 0 %d %d' role='img' aria-label='%s'>\n",
	    FIGURE_WIDTH, FIGURE_HEIGHT, label);
}

static void write_notes(GString *out, const GArray *notes)
{
	put(out, "<details><summary>Every step</summary><ol>\n");
	for (size_t i = 0; i < notes->len; i++) {
		const struct step_note *note = &g_array_index(notes, struct step_note, i);

		put(out, "<li%s><code>%s</code> <span>%s%s</span>\n",
		    note->refused ? " class=refused" : "", note->text,
		    note->refused ? "refused: " : "", note->message);
	}
	put(out, "</ol></details>");
}

static void write_heap_key(GString *out, const struct report *report)
{
	put(out, "<p class='key'>");
	for (size_t i = 0; i < SIZE_CLASSES && !report->is_script; i++)
		put(out, "<span><i style='background: #%06x'></i>%s</span>", size_classes[i].colour,
		    size_classes[i].label);
	if (report->is_script)
		put(out, "<span><i style='background: #9aa5b1'></i>reserved</span>");
	else
		put(out, "<span><i class='dashes'></i>peak live</span>");
	put(out, "<span><b class='refused'>▼</b> refused</span>");
	put(out, "<span>White is free%s. Each figure has its own scale.</span></p>\n",
	    report->is_script ? "" : ", and paler is partly free");
}

static void write_heaps(GString *out, const struct report *report)
{
	put(out, "<section><h2>Address against time</h2>\n");
	write_heap_key(out, report);
	put(out, "<div class='figures'>\n");
	for (size_t i = 0; i < report->histories->len; i++) {
		const struct history *history = history_at(report, i);

		begin_figure(out, history->label);
		draw_heap(out, report, history);
		put(out, "</svg>");
		if (report->is_script)
			write_notes(out, history->notes);
		put(out, "</figure>\n");
	}
	put(out, "</div></section>\n");
}

static void write_charts(GString *out, const struct report *report)
{
	put(out, "<section><h2>Fragmentation over time</h2>\n<p class='key'>");
	for (size_t i = 0; i < report->histories->len; i++)
		put(out,
		    "<button data-heap='%zu' aria-pressed='true'><i style='background: #%06x'></i>%s</button>",
		    i, line_colour(i), history_at(report, i)->label);
	put(out, "</p>\n<div class='figures'>\n");
	for (const struct chart *chart = charts; chart->name; chart++) {
		begin_figure(out, chart->title);
		draw_chart(out, report, chart);
		put(out, "</svg></figure>\n");
	}
	put(out, "</div></section>\n");
}

static void write_stepper(GString *out, const struct report *report)
{
	put(out, "<section id='stepper' class='card' hidden><div class='controls'>\n");
	put(out, "<button id='back' aria-label='Previous step'>‹</button>");
	put(out, "<input type='range' min='1' max='%zu' value='1' aria-label='Step'>",
	    report->steps);
	put(out, "<button id='forward' aria-label='Next step'>›</button>");
	put(out, "<output></output></div>\n");
	put(out, "<p><code id='step-text'></code></p><div id='strips'></div></section>\n");
}

void write_html(GString *out, const struct report *report)
{
	write_head(out, report);
	if (report->is_script)
		write_stepper(out, report);
	else
		write_table(out, report);
	write_heaps(out, report);
	write_charts(out, report);
	if (report->is_script)
		write_table(out, report);
	g_string_append_printf(out, "<script>\n%s</script>\n</html>\n", page_script);
}
