/* SPDX-License-Identifier: GPL-2.0 */
/* Random whole numbers from 1 up, as a user describes them: "uniform:1:1000". */
#ifndef KHEAP_TRACE_DISTRIBUTION_H
#define KHEAP_TRACE_DISTRIBUTION_H

#include <glib.h>
#include <stdint.h>

#define DISTRIBUTION_PARAMETERS_MAX 64

struct distribution {
	const struct distribution_kind *kind;
	uint64_t parameters[DISTRIBUTION_PARAMETERS_MAX];
	unsigned int count;
};

/* Returns NULL, or what is wrong, in words that follow the option's name. Free them. */
char *distribution_parse(const char *text, struct distribution *result);

uint64_t distribution_draw(const struct distribution *distribution, GRand *random);

#endif
