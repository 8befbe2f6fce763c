// SPDX-License-Identifier: GPL-2.0
#include "common/size.h"
#include "figures.h"
#include "map/map.h"
#include "markup.h"
#include "replay/score.h"

/* The room that a block's name needs. */
#define LETTER_WIDTH	7.5
#define LETTER_HEIGHT	11

static const char *fill_of(const struct span *span)
{
	static const char *const fills[] = {
		"#f7c06b", "#8fd6b4", "#f2a1a8", "#c3aef0", "#e6dc74", "#86d5e0",
		"#f0a9d8", "#b5d67f", "#a9b4f5", "#d9b08f", "#8fc1f0",
	};

	if (span->extent.kind == KHEAP_EXTENT_HOLE)
		return "none";
	if (span->extent.kind == KHEAP_EXTENT_SLOT)
		return "#f0f2f5";
	if (span_is_reserved(span))
		return "#9aa5b1";
	return span->name ? fills[g_str_hash(span->name) % G_N_ELEMENTS(fills)] : "#cbd2d9";
}

/* The page's script reads a span back from its rectangle, to draw the heap at one step. */
static void draw_span(const struct plot *plot, const struct span *span)
{
	const struct kheap_extent *extent = &span->extent;
	double x = plot_x(plot, span->first - 1), width = plot_x(plot, span->last) - x;
	double y = plot_y(plot, extent->offset + extent->size);
	double height = plot_y(plot, extent->offset) - y;
	bool used = extent_is_used(extent);

	put(plot->out, "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='%s'", x, y, width,
	    height, fill_of(span));
	/* Only a hole's top edge is drawn. It separates buddies; sides would be clutter. */
	if (!used)
		put(plot->out, " stroke-dasharray='%.1f 9999'", width);
	put(plot->out, " data-span='%zu %zu %llu %llu %llu %d'><title>%s</title></rect>\n",
	    span->first, span->last, extent->offset, extent->size, extent->requested, used,
	    span->name ?: extent_kind_name(extent));
	if (span->name && !span_is_reserved(span) && height >= LETTER_HEIGHT &&
	    width >= LETTER_WIDTH * strlen(span->name))
		put(plot->out,
		    "<text x='%.1f' y='%.1f' text-anchor='middle' fill='%s' stroke='none'>%s</text>\n",
		    x + width / 2, y + height / 2 + 4, INK, span->name);
}

static void draw_spans(const struct plot *plot, const GArray *spans)
{
	put(plot->out, "<g stroke='#52606d' stroke-opacity='.35' stroke-width='%.2f'>\n",
	    MIN(0.7, 40.0 / plot->report->steps));
	for (size_t i = 0; i < spans->len; i++)
		draw_span(plot, &g_array_index(spans, struct span, i));
	put(plot->out, "</g>\n");
}

static void draw_picture(const struct plot *plot, const struct history *history)
{
	g_autofree char *base64 = g_base64_encode(history->picture->data, history->picture->len);
	double peak = plot_y(plot, history->result.stats.peak);

	put(plot->out, "<image x='%d' y='%d' width='%d' height='%d' preserveAspectRatio='none'",
	    PLOT_LEFT, PLOT_TOP, PLOT_WIDTH, PLOT_HEIGHT);
	put(plot->out, " xlink:href='data:image/png;base64,%s'/>\n", base64);
	put(plot->out, "<path d='M%d %.1fh%d' stroke='#fff' stroke-width='2.5' opacity='.6'/>",
	    PLOT_LEFT, peak, PLOT_WIDTH);
	put(plot->out, "<path d='M%d %.1fh%d' stroke='" INK "' stroke-dasharray='5 4'/>\n",
	    PLOT_LEFT, peak, PLOT_WIDTH);
}

static void mark_refusals(const struct plot *plot, const GArray *refusals)
{
	for (size_t i = 0; i < refusals->len; i++)
		put(plot->out, "<path class='refusal' d='M%.1f %dl-4 -7h8z' fill='" ALARM "'/>\n",
		    plot_x(plot, g_array_index(refusals, size_t, i) - 0.5), PLOT_TOP);
}

static char *summarise(const struct report *report, const struct replay_result *result)
{
	const struct kheap_stats *stats = &result->stats;
	GString *text = g_string_new(NULL);

	if (result->failed)
		g_string_printf(text, "%zu refused · ", result->failed);
	if (report->is_script || !stats->high_water)
		g_string_append_printf(text, "heap of %s", size_exact(stats->size).text);
	else
		g_string_append_printf(text, "reaches %s · %.1f%% used",
				       size_rounded(stats->high_water).text,
				       100 * utilization(stats));
	return g_string_free(text, false);
}

void draw_heap(GString *out, const struct report *report, const struct history *history)
{
	const struct plot plot = { out, report, UNIT_BYTES, history->top };
	g_autofree char *summary = summarise(report, &history->result);

	plot_begin(&plot, "heap", history->label, summary);
	if (report->is_script)
		draw_spans(&plot, history->spans);
	else
		draw_picture(&plot, history);
	mark_refusals(&plot, history->refusals);
	plot_end(&plot);
}
