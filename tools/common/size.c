// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "size.h"

#define UNIT_SHIFT 10
/* Ten to this power still fits in 64 bits. */
#define DECIMALS_MAX 19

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

static bool skip_text(const char **at, const char *text)
{
	bool found = !g_ascii_strncasecmp(*at, text, strlen(text));

	if (found)
		*at += strlen(text);
	return found;
}

/* The power of two that a unit stands for, or -1 if @text is no unit. */
static int unit_shift(const char *text)
{
	static const char * const prefixes[][4] = {
		{ "kilo", "kibi", "Ki", "K" }, { "mega", "mebi", "Mi", "M" },
		{ "giga", "gibi", "Gi", "G" }, { "tera", "tebi", "Ti", "T" },
	};
	const char *at = text;
	int shift = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		for (size_t j = 0; j < G_N_ELEMENTS(prefixes[i]) && !shift; j++)
			if (skip_text(&at, prefixes[i][j]))
				shift = UNIT_SHIFT * (i + 1);
	if (!skip_text(&at, "bytes") && !skip_text(&at, "byte"))
		skip_text(&at, "B");
	return *at || at == text ? -1 : shift;
}

bool is_size_unit(const char *text)
{
	return unit_shift(text) >= 0;
}

/* Adds the bytes that the @count digits after a point stand for. Rounding would change answers. */
static const char *add_fraction(const char *digits, size_t count, int shift, uint64_t *size)
{
	static const char inexact[] =
		"is not a whole number of bytes, since K is 1024; use a smaller unit";
	uint64_t numerator = 0, denominator = 1;

	if (!shift)
		return "is not a whole number";
	if (*size && count == 3 && digits[2] == '0')
		return "is ambiguous: its point may mark thousands; drop the point or the last 0";
	if (count > DECIMALS_MAX)
		return inexact;
	for (size_t i = 0; i < count; i++) {
		numerator = 10 * numerator + g_ascii_digit_value(digits[i]);
		denominator *= 10;
	}
	for (; shift && denominator % 2 == 0; shift--)
		denominator /= 2;
	if (numerator % denominator)
		return inexact;
	*size += numerator / denominator << shift;
	return NULL;
}

const char *parse_size(const char *text, uint64_t *size)
{
	char *rest;
	const char *problem = parse_digits(text, size, &rest);
	const char *unit;
	size_t decimals = 0;
	int shift;

	if (problem || !*rest)
		return problem;
	if (*rest == '.' && g_ascii_tolower(text[1]) != 'x')
		decimals = strspn(rest + 1, G_CSET_DIGITS);
	unit = decimals ? rest + 1 + decimals : rest;
	shift = *unit ? unit_shift(unit + strspn(unit, " ")) : 0;
	if (shift < 0)
		return "is not a whole number of bytes, K, M or G";
	if (*size > UINT64_MAX >> shift)
		return too_large;
	*size <<= shift;
	return decimals ? add_fraction(rest + 1, decimals, shift, size) : NULL;
}

const char *parse_window(const char *text, uint64_t *low, uint64_t *high)
{
	g_auto(GStrv) ends = g_strsplit(text, ":", 0);

	if (g_strv_length(ends) != 2 || parse_size(ends[0], low) || parse_size(ends[1], high))
		return "is not two sizes, as in 64K:1M";
	return NULL;
}

uint32_t clamp_to_u32(uint64_t number)
{
	return MIN(number, UINT32_MAX);
}

struct size_text size_exact(uint64_t size)
{
	/* The module reads no unit above G in a description. */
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
