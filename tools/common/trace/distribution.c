// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "common/size.h"
#include "distribution.h"

/* Up to here a double holds every whole number. */
#define LARGEST (UINT64_C(1) << 53)

struct distribution_kind {
	const char *name;
	/* For messages. */
	const char *form;
	/* How many parameters it takes, or 0 if it takes any number. */
	unsigned int parameters;
	bool is_range;
	/* The result is rounded down. */
	double (*draw)(const struct distribution *of, GRand *random);
};

/* Returns a number above 0 and at most 1, so that its logarithm exists. */
static double random_fraction(GRand *random)
{
	return 1 - g_rand_double(random);
}

static double draw_choice(const struct distribution *of, GRand *random)
{
	return of->parameters[g_rand_int_range(random, 0, of->count)];
}

static double draw_uniform(const struct distribution *of, GRand *random)
{
	return g_rand_double_range(random, of->parameters[0], of->parameters[1] + 1.0);
}

static double draw_log(const struct distribution *of, GRand *random)
{
	double low = of->parameters[0], high = of->parameters[1];

	return MIN(low * pow((high + 1) / low, g_rand_double(random)), high);
}

static double draw_exp(const struct distribution *of, GRand *random)
{
	/* Geometric, the exponential's form in whole numbers, so that the mean is exact. */
	return 1 + log(random_fraction(random)) / log1p(-1.0 / of->parameters[0]);
}

static double draw_normal(const struct distribution *of, GRand *random)
{
	double radius = sqrt(-2 * log(random_fraction(random)));
	double angle = 2 * G_PI * random_fraction(random);

	return 0.5 + of->parameters[0] + of->parameters[1] * radius * cos(angle);
}

static double draw_pareto(const struct distribution *of, GRand *random)
{
	double low = of->parameters[0], high = of->parameters[1];

	return MIN(low / (1 - g_rand_double(random) * (1 - low / (high + 1))), high);
}

static const struct distribution_kind kinds[] = {
	{ "fixed", "N", 1, false, draw_choice },
	{ "choice", "A:B:...", 0, false, draw_choice },
	{ "uniform", "LOW:HIGH", 2, true, draw_uniform },
	{ "log", "LOW:HIGH", 2, true, draw_log },
	{ "pareto", "LOW:HIGH", 2, true, draw_pareto },
	{ "exp", "MEAN", 1, false, draw_exp },
	{ "normal", "MEAN:DEVIATION", 2, false, draw_normal },
};

static const struct distribution_kind *find_kind(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (!g_ascii_strcasecmp(kinds[i].name, name))
			return &kinds[i];
	return NULL;
}

char *distribution_parse(const char *text, struct distribution *result)
{
	g_autofree char *named = g_strconcat(g_ascii_isalpha(*text) ? "" : "fixed:", text, NULL);
	g_auto(GStrv) words = g_strsplit(named, ":", 0);
	const struct distribution_kind *kind = find_kind(words[0]);

	*result = (struct distribution){ .kind = kind, .count = g_strv_length(words) - 1 };
	if (!kind)
		return g_strdup_printf("names no distribution '%s'", words[0]);
	if (!result->count || (kind->parameters && result->count != kind->parameters))
		return g_strdup_printf("'%s' should be %s:%s", text, kind->name, kind->form);
	if (result->count > DISTRIBUTION_PARAMETERS_MAX)
		return g_strdup_printf("takes at most %d values", DISTRIBUTION_PARAMETERS_MAX);
	for (unsigned int i = 0; i < result->count; i++) {
		const char *problem = parse_size(words[i + 1], &result->parameters[i]);

		if (!problem && (!result->parameters[i] || result->parameters[i] > LARGEST))
			problem = "is not from 1 to 2^53";
		if (problem)
			return g_strdup_printf("'%s' %s", words[i + 1], problem);
	}
	if (kind->is_range && result->parameters[0] > result->parameters[1])
		return g_strdup_printf("'%s' has LOW above HIGH", text);
	return NULL;
}

uint64_t distribution_draw(const struct distribution *distribution, GRand *random)
{
	double value = distribution->kind->draw(distribution, random);

	return CLAMP(value, 1, LARGEST);
}
