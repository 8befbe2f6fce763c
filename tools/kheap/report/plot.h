/* SPDX-License-Identifier: GPL-2.0 */
/* The frame that every figure has: a title, and a value against time. */
#ifndef KHEAP_REPORT_PLOT_H
#define KHEAP_REPORT_PLOT_H

#include "report.h"

#define FIGURE_WIDTH	590
#define FIGURE_HEIGHT	330

/* The area inside the axes. */
#define PLOT_LEFT	58
#define PLOT_TOP	34
#define PLOT_WIDTH	512
#define PLOT_HEIGHT	256

#define INK		"#1f2933"
#define FAINT_INK	"#616e7c"
#define ALARM		"#d1242f"

enum unit {
	UNIT_BYTES,
	UNIT_COUNT,
	UNIT_PERCENT,
};

struct plot {
	GString *out;
	const struct report *report;
	enum unit unit;
	double top;
};

double plot_x(const struct plot *plot, double step);
double plot_y(const struct plot *plot, double value);

/* What is drawn between these two goes over the grid, and under the axes. */
void plot_begin(const struct plot *plot, const char *kind, const char *title, const char *remark);
void plot_end(const struct plot *plot);

#endif
