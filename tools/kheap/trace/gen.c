// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"
#include "common/output.h"
#include "common/trace/workload.h"

#define DEFAULT_OPS		100000
#define DEFAULT_SIZES		"log:8:4K"
#define DEFAULT_LIFETIMES	"exp:1000"

enum { OPTION_SEED = OPTION_LONG_ONLY, OPTION_SHAPE, OPTION_REALLOCS };

static const struct command_option options[] = {
	{ "ops", 'n', "N", "how many operations (" G_STRINGIFY(DEFAULT_OPS) ")" },
	{ "sizes", 's', "DIST", "in bytes (" DEFAULT_SIZES ")" },
	{ "lifetimes", 'l', "DIST", "in allocations (" DEFAULT_LIFETIMES ")" },
	{ "shape", OPTION_SHAPE, "SHAPE", "steady (the default), ramp, peak or plateau" },
	{ "reallocs", OPTION_REALLOCS, "PERCENT", "resize this share of the new blocks (0)" },
	{ "seed", OPTION_SEED, "N", "the same seed gives the same trace (1)" },
	OPTION_TRACE_OUTPUT,
	{}
};

static struct distribution distribution_argument(const char *option, const char *text)
{
	struct distribution distribution;
	g_autofree char *problem = distribution_parse(text, &distribution);

	if (problem)
		usage_error("%s %s", option, problem);
	return distribution;
}

static void take_option(struct workload *workload, int key)
{
	switch (key) {
	case 'n':
		workload->ops = limited_argument("--ops", optarg, TRACE_OPS_MAX);
		break;
	case 's':
		workload->sizes = distribution_argument("--sizes", optarg);
		break;
	case 'l':
		workload->lifetimes = distribution_argument("--lifetimes", optarg);
		break;
	case OPTION_SHAPE:
		workload->shape = shape_named(optarg);
		if (!workload->shape)
			usage_error("there is no shape '%s'", optarg);
		break;
	case OPTION_REALLOCS:
		workload->realloc_share = limited_argument("--reallocs", optarg, 100) / 100.0;
		break;
	case OPTION_SEED:
		workload->seed = number_argument("--seed", optarg);
		break;
	}
}

static int gen(int argc, char **argv)
{
	struct workload workload = {
		.seed = 1,
		.ops = DEFAULT_OPS,
		.shape = shape_named("steady"),
		.sizes = distribution_argument("--sizes", DEFAULT_SIZES),
		.lifetimes = distribution_argument("--lifetimes", DEFAULT_LIFETIMES),
	};
	const char *path = "-";
	struct trace *trace;
	int key;

	while ((key = command_option(argc, argv)) != -1) {
		if (key == 'o')
			path = optarg;
		else
			take_option(&workload, key);
	}
	command_operands(argc, argv, 0, 0);
	output_prepare(path);
	trace = workload_generate(&workload);
	trace_save(trace, false);
	trace_free(trace);
	return 0;
}

static const struct command gen_command = {
	.name = "gen",
	.summary = "write a seeded random trace",
	.details =
		"A DIST is N, choice:A:B:..., uniform:LOW:HIGH, log:LOW:HIGH, pareto:LOW:HIGH,\n"
		"exp:MEAN or normal:MEAN:DEVIATION. As many blocks are live as the mean lifetime,\n"
		"and a shape holds more: ramp for good, peak until the middle, and plateau from\n"
		"the first tenth to the last. It needs no module.\n",
	.examples = "kheap gen --sizes uniform:1:1000 --lifetimes exp:500 | kheap compare -\n"
		    "kheap gen --shape peak --ops 1000000 --seed 7 -o peak.rep.gz\n",
	.options = options,
	.run = gen,
};

REGISTER_COMMAND(gen_command);
