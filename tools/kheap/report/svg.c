// SPDX-License-Identifier: GPL-2.0
/* One figure as a file of its own, with its key below it. */
#include "figures.h"
#include "markup.h"
#include "raster.h"

#define KEY_WIDTH	128
#define KEY_HEIGHT	20
#define KEYS_IN_A_ROW	(PLOT_WIDTH / KEY_WIDTH)

static void begin(GString *out, const struct report *report, size_t width, size_t height,
		  size_t keys)
{
	height += KEY_HEIGHT * ((keys + KEYS_IN_A_ROW - 1) / KEYS_IN_A_ROW) + KEY_HEIGHT / 2;
	put(out, "<svg xmlns='http://www.w3.org/2000/svg'");
	put(out, " xmlns:xlink='http://www.w3.org/1999/xlink'");
	put(out, " width='%zu' height='%zu' viewBox='0 0 %zu %zu' font-family='sans-serif'>\n",
	    width, height, width, height);
	put(out, "<title>%s</title><rect width='100%%' height='100%%' fill='#fff'/>\n",
	    report->name);
}

static void draw_key(GString *out, size_t top, size_t index, uint32_t colour, const char *label)
{
	size_t x = PLOT_LEFT + index % KEYS_IN_A_ROW * KEY_WIDTH;
	size_t y = top + index / KEYS_IN_A_ROW * KEY_HEIGHT + 4;

	put(out, "<rect x='%zu' y='%zu' width='12' height='12' fill='#%06x'/>", x, y, colour);
	put(out, "<text x='%zu' y='%zu' font-size='12' fill='" INK "'>%s</text>\n", x + 17, y + 10,
	    label);
}

static void write_chart(GString *out, const struct report *report, const struct chart *chart)
{
	size_t count = report->histories->len, spread = 1;

	/* A whole description needs a row to itself. */
	for (size_t i = 0; i < count; i++)
		if (strchr(history_at(report, i)->label, ','))
			spread = KEYS_IN_A_ROW;
	begin(out, report, FIGURE_WIDTH, FIGURE_HEIGHT, count * spread);
	draw_chart(out, report, chart);
	for (size_t i = 0; i < count; i++)
		draw_key(out, FIGURE_HEIGHT, i * spread, line_colour(i),
			 history_at(report, i)->label);
}

static void write_heaps(GString *out, const struct report *report)
{
	size_t count = report->histories->len, across = count > 4 ? 3 : MIN(count, 2);
	size_t height = (count + across - 1) / across * FIGURE_HEIGHT;
	size_t keys = report->is_script ? 0 : SIZE_CLASSES;

	begin(out, report, across * FIGURE_WIDTH, height, keys);
	for (size_t i = 0; i < count; i++) {
		put(out, "<g transform='translate(%zu %zu)'>\n", i % across * FIGURE_WIDTH,
		    i / across * FIGURE_HEIGHT);
		draw_heap(out, report, history_at(report, i));
		put(out, "</g>\n");
	}
	for (size_t i = 0; i < keys; i++)
		draw_key(out, height, i, size_classes[i].colour, size_classes[i].label);
}

void write_svg(GString *out, const struct report *report, const struct chart *chart)
{
	if (chart)
		write_chart(out, report, chart);
	else
		write_heaps(out, report);
	put(out, "</svg>\n");
}
