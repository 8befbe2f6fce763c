// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <string.h>

#include "png.h"
#include "raster.h"

/* The palette is white, then this many shades for each class. */
#define SHADES		12
#define COLOURS		(1 + SIZE_CLASSES * SHADES)
/* One small block in a row still has to be seen. */
#define FAINTEST	0.16

const struct size_class size_classes[SIZE_CLASSES] = {
	{ 64, "up to 64 bytes", 0xe39b17 },
	{ 512, "up to 512", 0x27a376 },
	{ 8192, "up to 8K", 0x3f8fd2 },
	{ UINT64_MAX, "larger", 0x6b4fa0 },
};

struct row {
	uint64_t used;
	uint64_t by_class[SIZE_CLASSES];
};

struct raster {
	unsigned int columns, column;
	uint64_t row_bytes;
	struct row now[RASTER_ROWS];
	struct row fullest[RASTER_ROWS];
	uint8_t pixels[];
};

struct raster *raster_new(unsigned int columns, uint64_t *top)
{
	struct raster *raster = g_malloc0(sizeof(*raster) + columns * RASTER_ROWS);

	raster->columns = columns;
	raster->row_bytes = MIN((MAX(*top, 1) - 1) / RASTER_ROWS + 1, UINT64_MAX / RASTER_ROWS);
	*top = raster->row_bytes * RASTER_ROWS;
	return raster;
}

static void change(struct raster *raster, uint64_t offset, uint64_t size, bool adding)
{
	uint64_t end = offset + size;
	unsigned int class = 0;

	while (size > size_classes[class].largest)
		class++;
	for (uint64_t y = offset / raster->row_bytes; offset < end && y < RASTER_ROWS; y++) {
		uint64_t bytes = MIN(end, (y + 1) * raster->row_bytes) - offset;
		struct row *row = &raster->now[y];

		row->used += adding ? bytes : -bytes;
		row->by_class[class] += adding ? bytes : -bytes;
		if (row->used > raster->fullest[y].used)
			raster->fullest[y] = *row;
		offset += bytes;
	}
}

void raster_add(struct raster *raster, uint64_t offset, uint64_t size)
{
	change(raster, offset, size, true);
}

void raster_remove(struct raster *raster, uint64_t offset, uint64_t size)
{
	change(raster, offset, size, false);
}

void raster_remove_all(struct raster *raster)
{
	memset(raster->now, 0, sizeof(raster->now));
}

static uint8_t colour_of(const struct row *row, uint64_t row_bytes)
{
	unsigned int class = 0, shade = (double)row->used / row_bytes * SHADES;

	if (!row->used)
		return 0;
	for (unsigned int other = 1; other < SIZE_CLASSES; other++)
		if (row->by_class[other] > row->by_class[class])
			class = other;
	return 1 + class * SHADES + MIN(shade, SHADES - 1);
}

void raster_end_column(struct raster *raster)
{
	uint8_t *pixel = raster->pixels + raster->column++;

	for (unsigned int y = RASTER_ROWS; y--; pixel += raster->columns) {
		const struct row *row = raster->fullest[y].used > raster->now[y].used ?
					&raster->fullest[y] : &raster->now[y];

		*pixel = colour_of(row, raster->row_bytes);
		raster->fullest[y].used = 0;
	}
}

GByteArray *raster_finish(struct raster *raster)
{
	uint8_t palette[COLOURS][3] = { { 255, 255, 255 } };
	GByteArray *file;

	for (unsigned int i = 0; i < SIZE_CLASSES * SHADES; i++) {
		double strength = FAINTEST + (1 - FAINTEST) * (i % SHADES) / (SHADES - 1);

		for (unsigned int channel = 0; channel < 3; channel++) {
			uint8_t full = size_classes[i / SHADES].colour >> (16 - 8 * channel);

			palette[1 + i][channel] = 255.5 - strength * (255 - full);
		}
	}
	file = png_encode(raster->pixels, raster->columns, RASTER_ROWS, (uint8_t *)palette,
			  COLOURS);
	g_free(raster);
	return file;
}
