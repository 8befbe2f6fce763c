/* SPDX-License-Identifier: GPL-2.0 */
/* Judging a policy's answers, each of which is checked against the host's own model. */
#ifndef GRADE_PLACEMENT_H
#define GRADE_PLACEMENT_H

#include "plan.h"

struct finding {
	/* NULL if every answer is right. The same pointer means the same kind of mistake. */
	const char *kind;
	char words[400];
	/* The steps that were judged, the wrong one included. */
	size_t steps;
	uint64_t peak_live, high_water;
};

/* The questions are read from @plan, and only the answers from @played. */
struct finding judge_placements(const struct plan *plan, const struct replay *played);

#endif
