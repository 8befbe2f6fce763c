/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A picture of address against time whose size does not depend on the trace's.
 * A pixel shows its addresses at their fullest during its time: the hue is the
 * size class that has most of them, and the shade is how many are in use.
 */
#ifndef KHEAP_REPORT_RASTER_H
#define KHEAP_REPORT_RASTER_H

#include <glib.h>
#include <stdint.h>

#define RASTER_ROWS	384
#define SIZE_CLASSES	4

struct size_class {
	uint64_t largest;
	const char *label;
	uint32_t colour;
};

extern const struct size_class size_classes[SIZE_CLASSES];

struct raster;

/* Raises *@top to a whole number of bytes for each row. */
struct raster *raster_new(unsigned int columns, uint64_t *top);

void raster_add(struct raster *raster, uint64_t offset, uint64_t size);
void raster_remove(struct raster *raster, uint64_t offset, uint64_t size);
void raster_remove_all(struct raster *raster);
void raster_end_column(struct raster *raster);

/* Frees the raster, and returns it as a PNG file. */
GByteArray *raster_finish(struct raster *raster);

#endif
