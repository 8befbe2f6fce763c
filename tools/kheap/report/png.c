// SPDX-License-Identifier: GPL-2.0
/* A PNG file is four chunks around zlib's output. Writing them here saves loading libpng. */
#include <string.h>
#include <zlib.h>

#include "common/error.h"
#include "png.h"

#define SIGNATURE	"\x89PNG\r\n\x1a\n"
#define INDEXED_COLOUR	3

static void put_number(GByteArray *file, uint32_t number)
{
	number = GUINT32_TO_BE(number);
	g_byte_array_append(file, (uint8_t *)&number, sizeof(number));
}

static void put_chunk(GByteArray *file, const char *type, const void *data, size_t length)
{
	size_t start;

	put_number(file, length);
	start = file->len;
	g_byte_array_append(file, (const uint8_t *)type, strlen(type));
	g_byte_array_append(file, data, length);
	put_number(file, crc32(0, file->data + start, file->len - start));
}

static void put_pixels(GByteArray *file, const uint8_t *pixels, size_t width, size_t height)
{
	/* Each row starts with its filter, 0 for none. */
	size_t length = (1 + width) * height;
	g_autofree uint8_t *rows = g_malloc0(length);
	unsigned long packed_length = compressBound(length);
	g_autofree uint8_t *packed = g_malloc(packed_length);

	for (size_t y = 0; y < height; y++)
		memcpy(rows + y * (1 + width) + 1, pixels + y * width, width);
	if (compress(packed, &packed_length, rows, length) != Z_OK)
		fail(EXIT_FAILURE, NULL, "there is no memory for a picture");
	put_chunk(file, "IDAT", packed, packed_length);
}

GByteArray *png_encode(const uint8_t *pixels, uint32_t width, uint32_t height,
		       const uint8_t *palette, size_t colours)
{
	g_autoptr(GByteArray) header = g_byte_array_new();
	const uint8_t format[] = { 8, INDEXED_COLOUR, 0, 0, 0 };
	GByteArray *file = g_byte_array_new();

	put_number(header, width);
	put_number(header, height);
	g_byte_array_append(header, format, sizeof(format));

	g_byte_array_append(file, (const uint8_t *)SIGNATURE, strlen(SIGNATURE));
	put_chunk(file, "IHDR", header->data, header->len);
	put_chunk(file, "PLTE", palette, 3 * colours);
	put_pixels(file, pixels, width, height);
	put_chunk(file, "IEND", "", 0);
	return file;
}
