/* SPDX-License-Identifier: GPL-2.0 */
/* The figures, as SVG with no style sheet, since programs for slides ignore one. */
#ifndef KHEAP_REPORT_FIGURES_H
#define KHEAP_REPORT_FIGURES_H

#include "plot.h"

/* heap_figure.c: address against time. */
void draw_heap(GString *out, const struct report *report, const struct history *history);

/* chart.c: one statistic against time, with a line for each heap. */
struct chart {
	const char *name;
	const char *title;
	const char *remark;
	enum unit unit;
	double (*value)(const struct kheap_stats *stats);
};

/* Ends with an empty entry. */
extern const struct chart charts[];

void draw_chart(GString *out, const struct report *report, const struct chart *chart);

/* The colour of the line of the heap with this index. */
uint32_t line_colour(size_t index);

/* svg.c: a whole SVG file of @chart, or of the heaps if that is NULL. */
void write_svg(GString *out, const struct report *report, const struct chart *chart);

#endif
