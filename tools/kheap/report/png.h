/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KHEAP_REPORT_PNG_H
#define KHEAP_REPORT_PNG_H

#include <glib.h>
#include <stdint.h>

/* @pixels, from the top row down, are indices in @palette, which is of red, green and blue. */
GByteArray *png_encode(const uint8_t *pixels, uint32_t width, uint32_t height,
		       const uint8_t *palette, size_t colours);

#endif
