// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>

#include "common/size.h"
#include "markup.h"
#include "plot.h"

#define MOST_TICKS	6
#define PLOT_BOTTOM	(PLOT_TOP + PLOT_HEIGHT)

double plot_x(const struct plot *plot, double step)
{
	return PLOT_LEFT + PLOT_WIDTH * step / MAX(plot->report->steps, 1);
}

double plot_y(const struct plot *plot, double value)
{
	return PLOT_BOTTOM - PLOT_HEIGHT * MIN(value / plot->top, 1);
}

/* A power of two for many bytes; otherwise 1, 2 or 5 times a power of ten. */
static double tick_spacing(enum unit unit, double top)
{
	double least = MAX(top / MOST_TICKS, 1), power = pow(10, floor(log10(least)));

	if (unit == UNIT_BYTES && top > 1000)
		return exp2(ceil(log2(least)));
	return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static struct size_text tick_label(enum unit unit, double value)
{
	struct size_text label;

	if (unit == UNIT_BYTES)
		return size_rounded(value);
	if (unit == UNIT_PERCENT)
		snprintf(label.text, sizeof(label.text), "%g%%", value);
	else if (value >= 1e6)
		snprintf(label.text, sizeof(label.text), "%gM", value / 1e6);
	else if (value >= 1e4)
		snprintf(label.text, sizeof(label.text), "%gk", value / 1e3);
	else
		snprintf(label.text, sizeof(label.text), "%g", value);
	return label;
}

static void draw_value_axis(const struct plot *plot)
{
	double spacing = tick_spacing(plot->unit, plot->top);

	for (int tick = 0; tick * spacing <= plot->top; tick++) {
		double y = plot_y(plot, tick * spacing);

		put(plot->out, "<path d='M%d %.1fh%d' stroke='#e4e7eb'/>", PLOT_LEFT - 4, y,
		    PLOT_WIDTH + 4);
		put(plot->out, "<text x='%d' y='%.1f' text-anchor='end'>%s</text>\n", PLOT_LEFT - 8,
		    y + 4, tick_label(plot->unit, tick * spacing).text);
	}
}

static void draw_time_axis(const struct plot *plot)
{
	const struct report *report = plot->report;
	double spacing = tick_spacing(UNIT_COUNT, report->steps / (report->is_script ? 2.0 : 1));

	/* A script's step is a column, with its number under the middle. */
	for (int tick = report->is_script; tick * spacing <= report->steps; tick++) {
		double x = plot_x(plot, tick * spacing - report->is_script / 2.0);

		put(plot->out, "<path d='M%.1f %dv4' stroke='#9aa5b1'/>", x, PLOT_BOTTOM);
		put(plot->out, "<text x='%.1f' y='%d' text-anchor='middle'>%s</text>\n", x,
		    PLOT_BOTTOM + 17, tick_label(UNIT_COUNT, tick * spacing).text);
	}
	put(plot->out, "<text x='%d' y='%d' text-anchor='middle'>%s</text>\n",
	    PLOT_LEFT + PLOT_WIDTH / 2, PLOT_BOTTOM + 33,
	    report->is_script ? "step" : "operations");
}

void plot_begin(const struct plot *plot, const char *kind, const char *title, const char *remark)
{
	put(plot->out,
	    "<g class='%s' font-size='11.5' fill='%s' data-top='%.0f' data-unit='%s'>\n",
	    kind, FAINT_INK, plot->top,
	    plot->unit == UNIT_BYTES ? "bytes" : plot->unit == UNIT_PERCENT ? "percent" : "count");
	put(plot->out,
	    "<text x='%d' y='22' font-size='15' font-weight='bold' fill='%s'>%s</text>\n",
	    PLOT_LEFT, INK, title);
	put(plot->out, "<text x='%d' y='22' text-anchor='end'>%s</text>\n", PLOT_LEFT + PLOT_WIDTH,
	    remark);
	draw_value_axis(plot);
	draw_time_axis(plot);
}

void plot_end(const struct plot *plot)
{
	put(plot->out,
	    "<rect class='frame' x='%d' y='%d' width='%d' height='%d' fill='none' stroke='#9aa5b1'/></g>\n",
	    PLOT_LEFT, PLOT_TOP, PLOT_WIDTH, PLOT_HEIGHT);
}
