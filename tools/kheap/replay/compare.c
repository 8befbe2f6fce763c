// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "choice.h"
#include "cli/command.h"
#include "cli/table.h"
#include "common/error.h"
#include "common/progress.h"
#include "common/row.h"
#include "common/size.h"
#include "common/text.h"
#include "heap/device.h"
#include "heap/stats.h"
#include "score.h"

struct outcome {
	const char *policy;
	struct replay_result result;
	/* Over the whole run, sampled after each batch. */
	double mean_holes;
	double mean_blocks;
};

/* One policy's sums over the traces. */
struct total {
	unsigned int traces;
	size_t failed;
	double utilization;
	double utilization_total;
	double log_ns_per_op;
};

struct comparison {
	GPtrArray *choice;
	/* The user gave the policies, so none may be skipped. */
	bool named;
	uint64_t size;
	bool json;
	struct total *totals;
	unsigned int traces;
	bool too_small;
};

static struct outcome play(const struct trace *trace, const char *description, uint64_t size)
{
	struct outcome outcome = { .policy = description };
	struct replay replay;
	size_t count;

	replay_open(&replay, trace, description, size);
	while ((count = replay_step(&replay, REPLAY_BATCH))) {
		struct kheap_stats stats = stats_of(replay.heap);
		double weight = (double)count / trace->count;

		outcome.mean_holes += weight * stats.holes;
		outcome.mean_blocks += weight * stats.live_blocks;
		progress_show((double)replay.done / trace->count, "%s on %s", trace->name,
			      description);
	}
	outcome.result = replay_close(&replay);
	return outcome;
}

static void print_row(const struct trace *trace, const struct outcome *outcome)
{
	const struct replay_result *result = &outcome->result;
	const struct kheap_stats *stats = &result->stats;
	struct json_object *row = row_new();

	row_string(row, "trace", trace->name);
	row_string(row, "policy", outcome->policy);
	row_u64(row, "ops", trace->ops_read);
	row_u64(row, "failed", result->failed);
	row_u64(row, "peak_live", stats->peak);
	row_u64(row, "high_water", stats->high_water);
	row_u64(row, "metadata_peak", stats->bookkeeping_peak);
	row_double(row, "utilization", utilization(stats));
	row_double(row, "utilization_total", utilization_total(stats));
	row_u64(row, "size", stats->size);
	if (result->failed)
		row_string(row, "first_cause", kheap_cause_name(result->first_cause));
	if (*result->fault)
		row_string(row, "fault", result->fault);
	row_u64(row, "failed_frees", result->failed_frees);
	row_u64(row, "allocs", stats->allocs);
	row_u64(row, "splits", stats->splits);
	row_u64(row, "merges", stats->merges);
	row_u64(row, "search_steps", stats->search_steps);
	row_double(row, "mean_holes", outcome->mean_holes);
	row_double(row, "mean_live_blocks", outcome->mean_blocks);
	row_double(row, "ns_per_op", ns_per_op(result));
	row_bool(row, "emulated", times_are_emulated());
	progress_clear();
	row_print(row);
	fflush(stdout);
}

static void add_scores(struct table *table, double used, double used_in_all, double time)
{
	if (isnan(used))
		table_cell(table, "-");
	else
		table_cell(table, "%.1f%%", 100 * used);
	table_cell(table, "%.1f%%", 100 * used_in_all);
	if (isnan(time))
		table_cell(table, "-");
	else
		table_cell(table, "%.0f", time);
}

static void add_line(struct table *table, const char *policy, const struct replay_result *result)
{
	const struct kheap_stats *stats = &result->stats;

	table_cell(table, "%s", policy);
	table_cell(table, "%zu", result->failed);
	table_cell(table, "%s", size_rounded(stats->peak).text);
	table_cell(table, "%s", size_rounded(stats->high_water).text);
	table_cell(table, "%s", size_rounded(stats->bookkeeping_peak).text);
	add_scores(table, utilization(stats), utilization_total(stats), ns_per_op(result));
}

/* Returns whether a larger heap might refuse less. */
static bool explain_refusals(const char *policy, const struct trace *trace,
			     const struct replay_result *result)
{
	g_autofree char *name = printable(policy);
	g_autofree char *obstacle = replay_obstacle(result);
	g_autofree char *reason = printable(obstacle ?: "");

	if (result->failed)
		printf("%s first refused %" PRIu64 " bytes, in a heap of %s: %s.\n", name,
		       trace->ops[result->first_failed].size, size_exact(result->stats.size).text,
		       kheap_cause_name(result->first_cause));
	if (result->failed_frees)
		printf("%s refused %zu free%s.\n", name, result->failed_frees,
		       plural(result->failed_frees));
	if (obstacle)
		printf("%s cannot serve the trace: %s.\n", name, reason);
	return result->failed && !obstacle;
}

static void print_table(struct comparison *comparison, const struct trace *trace,
			const struct outcome *outcomes, size_t count)
{
	struct table *table = table_new("POLICY", ">FAILED", ">PEAK", ">HIGH WATER", ">RECORDS",
					">UTIL", ">TOTAL", time_heading(), NULL);
	g_autofree char *name = printable(trace->name);

	progress_clear();
	printf("%s: %zu operations\n", name, trace->ops_read);
	for (size_t i = 0; i < count; i++)
		add_line(table, outcomes[i].policy, &outcomes[i].result);
	table_print(table);
	for (size_t i = 0; i < count; i++)
		comparison->too_small |=
			explain_refusals(outcomes[i].policy, trace, &outcomes[i].result);
	putchar('\n');
	fflush(stdout);
}

static void add_to_total(struct total *total, const struct replay_result *result)
{
	total->traces++;
	total->failed += result->failed;
	total->utilization += utilization(&result->stats);
	total->utilization_total += utilization_total(&result->stats);
	total->log_ns_per_op += log(ns_per_op(result));
}

static void compare_on(struct comparison *comparison, const struct trace *trace)
{
	const GPtrArray *choice = comparison->choice;
	g_autofree struct outcome *outcomes = g_new(struct outcome, choice->len);
	size_t count = 0;

	if (comparison->named)
		choice_check(choice, trace, comparison->size);
	for (size_t i = 0; i < choice->len; i++) {
		const char *policy = choice->pdata[i];

		if (!comparison->named && !choice_can_make(trace, policy, comparison->size))
			continue;
		outcomes[count] = play(trace, policy, comparison->size);
		if (trace->count)
			add_to_total(&comparison->totals[i], &outcomes[count].result);
		if (comparison->json)
			print_row(trace, &outcomes[count]);
		count++;
	}
	if (!count)
		fail(EXIT_USAGE, NULL, "no policy can make a heap for %s", trace->name);
	comparison->traces += !!trace->count;
	if (!comparison->json)
		print_table(comparison, trace, outcomes, count);
}

static void print_means(const struct comparison *comparison)
{
	struct table *table = table_new("POLICY", ">FAILED", ">UTIL", ">TOTAL", time_heading(),
					NULL);
	unsigned int traces = comparison->traces;

	printf("Mean of %u traces\n", traces);
	for (size_t i = 0; i < comparison->choice->len; i++) {
		const struct total *total = &comparison->totals[i];

		/* A mean over fewer traces could not be set beside the others. */
		if (total->traces < traces)
			continue;
		table_cell(table, "%s", (char *)comparison->choice->pdata[i]);
		table_cell(table, "%zu", total->failed);
		add_scores(table, total->utilization / traces, total->utilization_total / traces,
			   exp(total->log_ns_per_op / traces));
	}
	table_print(table);
	putchar('\n');
}

static void print_footer(const struct comparison *comparison)
{
	if (comparison->traces > 1)
		print_means(comparison);
	puts("UTIL is the peak of live bytes over the high water. TOTAL counts the records too.");
	if (times_are_emulated())
		puts(EMULATED_NOTE);
	if (comparison->too_small)
		puts("--size gives larger heaps, and 'kheap advise' finds the size needed.");
}

/* In "--policy buddy tlsf TRACE", the second policy would be taken for a trace. */
static void check_not_a_policy(const char *path)
{
	if (access(path, F_OK) && device_policy(path))
		usage_error("'%s' is a policy, not a file; join policies with commas", path);
}

static int compare(int argc, char **argv)
{
	struct comparison comparison = { .choice = choice_new() };
	int key;

	while ((key = command_option(argc, argv)) != -1) {
		if (key == 'p')
			choice_add(comparison.choice, argv);
		else if (key == 's')
			comparison.size = heap_size_argument(optarg);
		else
			comparison.json = true;
	}
	command_operands(argc, argv, 1, INT_MAX);
	comparison.named = comparison.choice->len;
	if (comparison.named)
		check_not_a_policy(argv[optind]);

	for (int i = optind; i < argc; i++) {
		struct trace *trace = trace_load(argv[i]);

		if (!comparison.totals) {
			choice_default(comparison.choice);
			comparison.totals = g_new0(struct total, comparison.choice->len);
		}
		compare_on(&comparison, trace);
		trace_free(trace);
	}
	if (!comparison.json)
		print_footer(&comparison);
	g_ptr_array_unref(comparison.choice);
	g_free(comparison.totals);
	return 0;
}

static const struct command_option options[] = {
	OPTION_POLICY,
	{ "size", 's', "N", "of each heap; the default is the region's size" },
	OPTION_JSON,
	{}
};

static const struct command compare_command = {
	.name = "compare",
	.operands = "TRACE...",
	.summary = "replay traces on each policy, and compare space and time",
	.details =
		"A TRACE is a malloc lab file, a glibc mtrace log or ftrace's kmem or kheap\n"
		"events, plain or gzip; - is standard input. The heaps have no bytes, so they\n"
		"may be larger than the region.\n",
	.examples = "kheap compare ls.rep\n"
		    "kheap compare --policy buddy,best-fit --size 1G --json *.rep.gz\n"
		    "kheap compare --policy first-fit,first-fit,order=lifo ls.rep\n",
	.options = options,
	.run = compare,
};

REGISTER_COMMAND(compare_command);
