/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers and sizes, as users type and read them. */
#ifndef KHEAP_SIZE_H
#define KHEAP_SIZE_H

#include <inttypes.h>
#include <stdbool.h>

/*
 * Both take decimal or 0x hexadecimal. A size may have a unit, and then a
 * fraction that comes to whole bytes: "4K", "300 KB", "2.5MiB". They return
 * NULL, or what is wrong, in words that follow the text: "is too large".
 */
const char *parse_number(const char *text, uint64_t *number);
const char *parse_size(const char *text, uint64_t *size);

/* The same for two sizes, as in "64K:1M". It does not compare them. */
const char *parse_window(const char *text, uint64_t *low, uint64_t *high);

/* Such as "K", "KB", "KiB", "kilobytes" or "bytes", in any letter case. */
bool is_size_unit(const char *text);

/* For a field of 32 bits: what is too large for it becomes a value that the module refuses. */
uint32_t clamp_to_u32(uint64_t number);

/* Returned by value, so that size_exact(n).text can be an argument of printf(). */
struct size_text {
	char text[24];
};

/* "64K" or "65537": parse_size() and the module read it back. */
struct size_text size_exact(uint64_t size);

/* "999", "1.5K" or "64M". */
struct size_text size_rounded(uint64_t size);

#endif
