// SPDX-License-Identifier: GPL-2.0
/*
 * The heap as one line. While there is room, each extent gets a cell of its own
 * and a share of the rest, so that no small block is invisible:
 *
 *	[A====].........[B]#.......
 *
 * In a crowded heap, each cell shows how full its share of the heap is.
 */
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/size.h"
#include "common/text.h"
#include "map.h"

#define WIDTH_DEFAULT	80
#define WIDTH_MIN	16
#define WIDTH_MAX	1000

#define PAINT_HOLE	"2"

/* Black on each background in turn, so that neighbours differ. */
static const char * const block_paints[] = { "30;46", "30;43", "30;42", "30;45" };

static const struct shade {
	char glyph;
	const char *paint;
} shades[] = { { '.', PAINT_HOLE }, { ':', "32" }, { '+', "33" }, { '*', "35" }, { '#', "31" } };

static size_t terminal_width(void)
{
	struct winsize window;
	uint64_t width;

	if (parse_number(g_getenv("COLUMNS") ?: "", &width))
		width = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) ? 0 : window.ws_col;
	return width ? CLAMP(width, WIDTH_MIN, WIDTH_MAX) : WIDTH_DEFAULT;
}

static bool wants_colour(void)
{
	return isatty(STDOUT_FILENO) && !*(g_getenv("NO_COLOR") ?: "") &&
	       g_strcmp0(g_getenv("TERM"), "dumb");
}

static void paint(bool colour, const char *attributes)
{
	if (colour)
		printf("\033[0;%sm", attributes);
}

static void repeat(char glyph, size_t count)
{
	while (count--)
		putchar(glyph);
}

static void draw_block(const char *name, size_t cells)
{
	g_autofree char *label = printable(name ?: "");
	size_t width = text_width(label);

	if (width + 2 <= cells) {
		printf("[%s", label);
		repeat('=', cells - width - 2);
		putchar(']');
	} else if (width <= cells) {
		fputs(label, stdout);
		repeat('#', cells - width);
	} else {
		repeat('#', cells);
	}
}

static void draw_extents(const struct map *map, size_t width, bool colour)
{
	size_t drawn = 0, blocks = 0;

	for (size_t i = 0; i < map->count; i++) {
		const struct kheap_extent *extent = &map->extents[i];
		double reached = (double)(extent->offset + extent->size) / map->info.size;
		size_t end = i + 1 + (size_t)(reached * (width - map->count) + 0.5);

		if (extent_is_used(extent)) {
			paint(colour, block_paints[blocks++ % G_N_ELEMENTS(block_paints)]);
			draw_block(map_name(map, extent), end - drawn);
		} else {
			paint(colour, PAINT_HOLE);
			repeat(extent->kind == KHEAP_EXTENT_SLOT ? '_' : '.', end - drawn);
		}
		drawn = end;
	}
}

static const struct shade *shade_of(double used, double unused)
{
	size_t last = G_N_ELEMENTS(shades) - 1;

	if (!used || !unused)
		return &shades[used ? last : 0];
	return &shades[1 + (size_t)(used / (used + unused) * (last - 1))];
}

static void draw_shades(const struct map *map, size_t width, bool colour)
{
	const struct kheap_extent *extent = map->extents, *last = extent + map->count - 1;

	for (size_t cell = 0; cell < width; cell++) {
		double start = (double)map->info.size * cell / width;
		double end = (double)map->info.size * (cell + 1) / width;
		double used = 0, unused = 0;
		const struct shade *shade;

		for (;; extent++) {
			double extent_end = extent->offset + extent->size;
			double overlap = MIN(extent_end, end) - MAX(extent->offset, start);

			*(extent_is_used(extent) ? &used : &unused) += MAX(overlap, 0);
			if (extent_end >= end || extent == last)
				break;
		}
		shade = shade_of(used, unused);
		paint(colour, shade->paint);
		putchar(shade->glyph);
	}
}

void map_print_strip(const struct map *map)
{
	size_t width = terminal_width();
	bool crowded = map->count > width * 2 / 3;
	bool colour = wants_colour();

	if (crowded)
		draw_shades(map, width, colour);
	else
		draw_extents(map, width, colour);
	paint(colour, "0");
	printf("\n0%*s\n", (int)width - 1, size_exact(map->info.size).text);
	if (crowded)
		puts(". free   :+* partly used   # full");
}
