// SPDX-License-Identifier: GPL-2.0
#include "figures.h"
#include "markup.h"

static double external(const struct kheap_stats *stats)
{
	return stats->external_ppm / 1e4;
}

static double internal(const struct kheap_stats *stats)
{
	return stats->internal_ppm / 1e4;
}

static double largest_hole(const struct kheap_stats *stats)
{
	return stats->largest_hole;
}

static double holes(const struct kheap_stats *stats)
{
	return stats->holes;
}

const struct chart charts[] = {
	{ "external", "External fragmentation", "free bytes that one request cannot have",
	  UNIT_PERCENT, external },
	{ "largest-hole", "Largest hole", "the most that one request can have", UNIT_BYTES,
	  largest_hole },
	{ "internal", "Internal fragmentation", "granted bytes that were not asked for",
	  UNIT_PERCENT, internal },
	{ "holes", "Holes", "how many there are", UNIT_COUNT, holes },
	{}
};

uint32_t line_colour(size_t index)
{
	static const uint32_t colours[] = {
		0x0072b2, 0xe69f00, 0x009e73, 0xd55e00, 0x7b52ab, 0x56b4e9, 0xcc79a7, 0x3e4c59,
		0x8c6d31, 0x9ab01c,
	};

	return colours[index % G_N_ELEMENTS(colours)];
}

static const struct sample *sample_at(const struct history *history, size_t index)
{
	return &g_array_index(history->samples, struct sample, index);
}

static double highest_value(const struct report *report, const struct chart *chart)
{
	double highest = 1;

	for (size_t i = 0; i < report->histories->len; i++) {
		const struct history *history = history_at(report, i);

		for (size_t j = 0; j < history->samples->len; j++)
			highest = MAX(highest, chart->value(&sample_at(history, j)->stats));
	}
	return highest;
}

static void draw_line(const struct plot *plot, const struct chart *chart, size_t index)
{
	const struct history *history = history_at(plot->report, index);
	g_autoptr(GString) points = g_string_new(NULL);
	g_autoptr(GString) values = g_string_new(NULL);

	for (size_t i = 0; i < history->samples->len; i++) {
		const struct sample *sample = sample_at(history, i);
		double value = chart->value(&sample->stats);

		g_string_append_printf(points, "%.1f,%.1f ",
				       plot_x(plot, sample->step - plot->report->is_script / 2.0),
				       plot_y(plot, value));
		g_string_append_printf(values, "%.*f ", chart->unit == UNIT_PERCENT, value);
	}
	/* Each is thinner than the last, so that lines which coincide all show. */
	put(plot->out, "<polyline data-heap='%zu' stroke='#%06x' stroke-width='%.1f'", index,
	    line_colour(index), 2.8 - 2.0 * index / plot->report->histories->len);
	put(plot->out, " points='%s' data-values='%s'/>\n", points->str, values->str);
}

void draw_chart(GString *out, const struct report *report, const struct chart *chart)
{
	const struct plot plot = { out, report, chart->unit, 1.04 * highest_value(report, chart) };

	plot_begin(&plot, "chart", chart->title, chart->remark);
	put(out, "<g fill='none' stroke-linejoin='round'>\n");
	for (size_t i = 0; i < report->histories->len; i++)
		draw_line(&plot, chart, i);
	put(out, "</g>\n");
	plot_end(&plot);
}
