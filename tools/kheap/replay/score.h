/* SPDX-License-Identifier: GPL-2.0 */
/* The figures by which replays are compared. */
#ifndef KHEAP_REPLAY_SCORE_H
#define KHEAP_REPLAY_SCORE_H

#include "replay.h"

/* The peak of live bytes over the high water, without and with the records; NaN for 0 over 0. */
double utilization(const struct kheap_stats *stats);
double utilization_total(const struct kheap_stats *stats);
double ns_per_op(const struct replay_result *result);

/* If they are, the heading of a column of times has a star, and the note goes below. */
bool times_are_emulated(void);
const char *time_heading(void);
#define EMULATED_NOTE "* Timed under emulation, which says little about real hardware."

#endif
