/* SPDX-License-Identifier: GPL-2.0 */
/* The exercises of malloc.py, from Operating Systems: Three Easy Pieces. */
#ifndef KHEAP_SCRIPT_OSTEP_H
#define KHEAP_SCRIPT_OSTEP_H

#include "step.h"

#define OSTEP_BASE_DEFAULT 1000

struct ostep_random {
	uint32_t seed;
	uint64_t operations;
	/* The largest size, and the chance of an allocation; neither is 0. */
	uint32_t range;
	unsigned int percent_allocs;
};

bool is_ostep_list(const char *text);
void script_run_ostep_list(struct script *script, const char *text);
void script_run_ostep_random(struct script *script, const struct ostep_random *recipe);

#endif
