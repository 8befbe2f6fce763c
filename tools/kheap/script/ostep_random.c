// SPDX-License-Identifier: GPL-2.0
/*
 * The random exercises of OSTEP's malloc.py. Python's generator is GLib's, the Mersenne
 * Twister, so a seed gives the homework's own requests if the draws come in its order.
 */
#include <inttypes.h>

#include "ostep.h"

/* Python's random(), which makes a double of 27 bits and then 26. */
static double draw(GRand *random)
{
	uint64_t high = g_rand_int(random) >> 5, low = g_rand_int(random) >> 6;

	return (high << 26 | low) / 0x1p53;
}

/* Returns whether the module granted it. */
static bool request(struct script *script, char sign, uint64_t number)
{
	g_autofree char *item = g_strdup_printf("%c%" PRIu64, sign, number);

	script_run_ostep_list(script, item);
	return !script->last.error;
}

void script_run_ostep_random(struct script *script, const struct ostep_random *recipe)
{
	g_autoptr(GRand) random = g_rand_new_with_seed_array(&recipe->seed, 1);
	g_autoptr(GArray) live = g_array_new(false, false, sizeof(uint64_t));
	uint64_t allocations = 0;

	for (uint64_t done = 0; done < recipe->operations;) {
		if (draw(random) < recipe->percent_allocs / 100.0) {
			if (request(script, '+', 1 + (uint64_t)(draw(random) * recipe->range)))
				g_array_append_val(live, allocations);
			allocations++;
			done++;
		} else if (live->len) {
			size_t victim = draw(random) * live->len;

			request(script, '-', g_array_index(live, uint64_t, victim));
			g_array_remove_index(live, victim);
			done++;
		}
	}
}
