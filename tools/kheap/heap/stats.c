// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "cli/table.h"
#include "common/error.h"
#include "stats.h"

struct statistic {
	const char *name;
	size_t offset;
	const char *meaning;
};

#define STATISTIC(field, meaning) { #field, offsetof(struct kheap_stats, field), meaning }

static const struct statistic statistics[] = {
	STATISTIC(size, "bytes in the heap"),
	STATISTIC(requested, "bytes that the live blocks asked for"),
	STATISTIC(granted, "bytes that they take"),
	STATISTIC(free_bytes, "bytes left"),
	STATISTIC(peak, "the most requested at once"),
	STATISTIC(high_water, "the highest end of any block"),
	STATISTIC(live_blocks, "blocks not yet freed"),
	STATISTIC(holes, "free extents"),
	STATISTIC(largest_hole, "bytes in the largest"),
	STATISTIC(internal_ppm, "internal fragmentation"),
	STATISTIC(external_ppm, "external fragmentation"),
	STATISTIC(allocs, "blocks allocated"),
	STATISTIC(reallocs, "blocks resized"),
	STATISTIC(frees, "blocks freed"),
	STATISTIC(splits, "extents cut in two"),
	STATISTIC(merges, "pairs of holes joined"),
	STATISTIC(search_steps, "holes examined"),
	STATISTIC(bookkeeping, "bytes of kernel memory in records"),
	STATISTIC(bookkeeping_peak, "the most that has been"),
	STATISTIC(handle_bytes, "bytes of kernel memory in handles and pointers"),
	STATISTIC(pinned_blocks, "blocks that have a pin"),
	STATISTIC(compactions, "times compacted"),
	STATISTIC(moved_blocks, "moves that took"),
	STATISTIC(moved_bytes, "bytes in those moves"),
	STATISTIC(waiters, "requests waiting now"),
	STATISTIC(waits, "requests that have had to wait"),
	STATISTIC(collections, "times marked and swept"),
	STATISTIC(reclaimed_blocks, "blocks freed by a collector or a count"),
	STATISTIC(garbage_blocks, "live blocks that no root reaches"),
	STATISTIC(garbage_bytes, "bytes that they take"),
	STATISTIC(poison_faults, "writes to free space found"),
};

#define STATISTICS_END (statistics + G_N_ELEMENTS(statistics))

const struct statistic *statistic_named(const char *name)
{
	for (const struct statistic *each = statistics; each < STATISTICS_END; each++)
		if (!g_ascii_strcasecmp(each->name, name))
			return each;
	return NULL;
}

uint64_t statistic_value(const struct statistic *statistic, const struct kheap_stats *stats)
{
	return G_STRUCT_MEMBER(__u64, stats, statistic->offset);
}

struct kheap_stats stats_of(int heap)
{
	struct kheap_stats stats;

	must(kheap_stats(heap, &stats), "read the statistics");
	return stats;
}

void stats_print(const struct kheap_stats *stats)
{
	struct table *table = table_new("STATISTIC", ">VALUE", "MEANING", NULL);

	for (const struct statistic *each = statistics; each < STATISTICS_END; each++) {
		uint64_t value = statistic_value(each, stats);

		/*
		 * The statistics of reclamation come last. Most heaps leave them at 0, and
		 * then they are not shown.
		 */
		if (!value && each->offset >= offsetof(struct kheap_stats, pinned_blocks))
			continue;
		table_cell(table, "%s", each->name);
		table_cell(table, "%" PRIu64, value);
		if (g_str_has_suffix(each->name, "_ppm"))
			table_cell(table, "%s: %.1f%%", each->meaning, value / 1e4);
		else
			table_cell(table, "%s", each->meaning);
	}
	for (unsigned int cause = 0; cause < KHEAP_CAUSES; cause++) {
		if (!stats->failures[cause])
			continue;
		table_cell(table, "failed_%s", kheap_cause_name(cause));
		table_cell(table, "%llu", stats->failures[cause]);
		table_cell(table, "requests refused");
	}
	table_print(table);
}

void row_stats(struct json_object *row, const struct kheap_stats *stats)
{
	struct json_object *failures;

	for (const struct statistic *each = statistics; each < STATISTICS_END; each++)
		row_u64(row, each->name, statistic_value(each, stats));
	failures = row_object(row, "failures");
	for (unsigned int cause = KHEAP_CAUSE_NONE + 1; cause < KHEAP_CAUSES; cause++)
		row_u64(failures, kheap_cause_name(cause), stats->failures[cause]);
}
