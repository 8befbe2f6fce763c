// SPDX-License-Identifier: GPL-2.0
#include "score.h"

double utilization(const struct kheap_stats *stats)
{
	return (double)stats->peak / stats->high_water;
}

double utilization_total(const struct kheap_stats *stats)
{
	return stats->peak / ((double)stats->high_water + stats->bookkeeping_peak);
}

double ns_per_op(const struct replay_result *result)
{
	return (double)result->nanoseconds / result->done;
}

bool times_are_emulated(void)
{
	const char *accelerator = g_getenv("KHEAP_VM_ACCEL");

	return !g_strcmp0(accelerator, "tcg") || !g_strcmp0(accelerator, "icount");
}

const char *time_heading(void)
{
	return times_are_emulated() ? ">NS/OP*" : ">NS/OP";
}
