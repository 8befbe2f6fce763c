// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "size.h"

#define UNIT_SHIFT 10

static const char units[] = "KMGT";
static const char too_large[] = "is too large for 64 bits";

static const char *parse_digits(const char *text, uint64_t *number, char **rest)
{
	bool hexadecimal = text[0] == '0' && g_ascii_tolower(text[1]) == 'x';

	if (text[0] == '-' && g_ascii_isdigit(text[1]))
		return "is negative";
	if (!g_ascii_isdigit(text[0]))
		return "is not a number";
	errno = 0;
	*number = strtoull(text, rest, hexadecimal ? 16 : 10);
	if (errno)
		return too_large;
	if (**rest == ',' && g_ascii_isdigit((*rest)[1]))
		return "is not a whole number: write no commas in a number, and spaces between two";
	return NULL;
}

const char *parse_number(const char *text, uint64_t *number)
{
	char *rest;
	const char *problem = parse_digits(text, number, &rest);

	return problem ?: *rest ? "is not a whole number" : NULL;
}

const char *parse_size(const char *text, uint64_t *size)
{
	char *rest;
	const char *problem = parse_digits(text, size, &rest);
	const char *unit;
	int shift = 0;

	if (problem || !*rest)
		return problem;
	unit = strchr(units, g_ascii_toupper(*rest));
	if (unit) {
		shift = UNIT_SHIFT * (unit - units + 1);
		rest++;
	}
	if (*rest && g_ascii_strcasecmp(rest, "B") && (!unit || g_ascii_strcasecmp(rest, "iB")))
		return "is not a whole number of bytes, K, M or G";
	if (*size > UINT64_MAX >> shift)
		return too_large;
	*size <<= shift;
	return NULL;
}

uint32_t clamp_to_u32(uint64_t number)
{
	return MIN(number, UINT32_MAX);
}

struct size_text size_exact(uint64_t size)
{
	/* Descriptions go no higher than G. */
	static const char * const suffixes[] = { "", "K", "M", "G" };
	struct size_text out;
	size_t unit = 0;

	for (; size && size % 1024 == 0 && unit + 1 < G_N_ELEMENTS(suffixes); unit++)
		size /= 1024;
	snprintf(out.text, sizeof(out.text), "%" PRIu64 "%s", size, suffixes[unit]);
	return out;
}

struct size_text size_rounded(uint64_t size)
{
	const char *unit = units;
	double scaled = size / 1024.0;
	struct size_text out;

	if (size < 1024)
		return size_exact(size);
	for (; scaled >= 1024 && unit[1]; unit++)
		scaled /= 1024;
	snprintf(out.text, sizeof(out.text), "%.*f%c",
		 scaled < 100 && scaled != (uint64_t)scaled, scaled, *unit);
	return out;
}
