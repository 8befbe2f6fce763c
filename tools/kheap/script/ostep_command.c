// SPDX-License-Identifier: GPL-2.0
/* Takes a command line of OSTEP's malloc.py, and runs it as a script. */
#include <inttypes.h>
#include <string.h>

#include "cli/command.h"
#include "heap/description.h"
#include "ostep.h"

struct translation {
	const char *theirs, *ours;
};

static const struct translation policies[] = {
	{ "BEST", "best-fit" }, { "WORST", "worst-fit" }, { "FIRST", "first-fit" },
	{ "NEXT", "next-fit" }, {}
};

static const struct translation orders[] = {
	{ "ADDRSORT", "address" }, { "SIZESORT+", "smallest" }, { "SIZESORT-", "largest" },
	{ "INSERT-FRONT", "lifo" }, { "INSERT-BACK", "fifo" }, {}
};

struct exercise {
	uint64_t size, base, header, alignment;
	const char *policy, *order, *list;
	bool coalesce;
	/* For when there is no list. */
	struct ostep_random random;
	struct script_options options;
};

static const char *translate(const struct translation *table, const char *what, const char *word)
{
	for (; table->theirs; table++)
		if (!g_ascii_strcasecmp(table->theirs, word) ||
		    !g_ascii_strcasecmp(table->ours, word))
			return table->ours;
	usage_error("there is no %s '%s'", what, word);
}

static void apply_option(struct exercise *exercise, int key, char **argv)
{
	g_autofree char *policy = NULL;

	switch (key) {
	case 'S':
		exercise->size = size_argument("the size", optarg);
		break;
	case 'b':
		exercise->base = size_argument("the base address", optarg);
		break;
	case 'H':
		exercise->header = size_argument("the header", optarg);
		break;
	case 'a':
		exercise->alignment = strcmp(optarg, "-1") ? size_argument("-a", optarg) : 0;
		break;
	case 'p':
		policy = description_argument(argv);
		exercise->policy = translate(policies, "policy", policy);
		break;
	case 'l':
		exercise->order = translate(orders, "list order", optarg);
		break;
	case 'A':
		exercise->list = optarg;
		break;
	case 's':
		exercise->random.seed = limited_argument("the seed", optarg, UINT32_MAX);
		break;
	case 'n':
		exercise->random.operations = number_argument("-n", optarg);
		break;
	case 'r':
		exercise->random.range = limited_argument("-r", optarg, UINT32_MAX);
		break;
	case 'P':
		exercise->random.percent_allocs = limited_argument("-P", optarg, 100);
		break;
	case 'C':
		exercise->coalesce = true;
		break;
	case 'e':
		exercise->options.explain = true;
		break;
	case 'j':
		exercise->options.output = SCRIPT_JSON;
		break;
	}
}

static int run_exercise(const struct exercise *exercise)
{
	struct script *script = script_new("the list", &exercise->options);
	g_autofree char *settings = NULL;
	g_autofree char *heap = NULL;

	heap = g_strdup_printf("heap %s,size=%" PRIu64 ",granule=1,header=%" PRIu64
			       ",order=%s,coalesce=%s", exercise->policy, exercise->size,
			       exercise->header, exercise->order,
			       exercise->coalesce ? "on" : "off");
	settings = g_strdup_printf("ostep base=%" PRIu64 " align=%" PRIu64, exercise->base,
				   exercise->alignment);
	if (!script_run_line(script, 1, heap) || !script_run_line(script, 1, settings))
		return script_finish(script);
	if (*exercise->list)
		script_run_ostep_list(script, exercise->list);
	else
		script_run_ostep_random(script, &exercise->random);
	return script_finish(script);
}

static int run_ostep(int argc, char **argv)
{
	struct exercise exercise = {
		.size = 100,
		.base = OSTEP_BASE_DEFAULT,
		.policy = policies[0].ours,
		.order = orders[0].ours,
		.random = { .operations = 10, .range = 10, .percent_allocs = 50 },
		.options.bare = true,
	};
	g_autofree char *operands = NULL;
	int key;

	while ((key = command_option(argc, argv)) != -1)
		apply_option(&exercise, key, argv);
	if (!exercise.random.range || !exercise.random.percent_allocs)
		usage_error("-r and -P cannot be 0");
	command_operands(argc, argv, 0, exercise.list ? 0 : INT_MAX);
	operands = g_strjoinv(",", argv + optind);
	exercise.list = exercise.list ?: operands;
	return run_exercise(&exercise);
}

static const struct command_option ostep_options[] = {
	{ "size", 'S', "N", "of the heap; by default 100" },
	{ "baseAddr", 'b', "N", "the heap's first address; by default 1000" },
	{ "headerSize", 'H', "N", "bytes before each block; by default 0" },
	{ "alignment", 'a', "N", "round each size up to a multiple of N" },
	{ "policy", 'p', "POLICY", "BEST (the default), WORST, FIRST or NEXT" },
	{ "listOrder", 'l', "ORDER", "ADDRSORT, SIZESORT+ or -, INSERT-FRONT or INSERT-BACK" },
	{ "coalesce", 'C', NULL, "merge adjacent holes" },
	{ "allocList", 'A', "LIST", "another way to give the list" },
	{ "seed", 's', "N", "of the random list; by default 0" },
	{ "numOps", 'n', "N", "its length; by default 10" },
	{ "range", 'r', "N", "its largest size; by default 10" },
	{ "percentAlloc", 'P', "N", "its share of allocations; by default 50" },
	{ "compute", 'c', NULL, "ignored: the answers are always shown" },
	{ "explain", 'e', NULL, "show the holes considered, the choice, splits and merges" },
	OPTION_JSON,
	{}
};

static const struct command ostep_command = {
	.name = "ostep",
	.operands = "[LIST]",
	.summary = "run an exercise of OSTEP's malloc.py, with its options",
	.details = "In LIST, +N allocates N bytes, and -N frees allocation N, counting from 0.\n"
		   "With no LIST, the requests are those that malloc.py draws from the seed.\n"
		   "Holes are shown in address order, whatever the order of the search.\n",
	.examples = "kheap ostep -n 10 -H 0 -p BEST -s 0\n"
		    "kheap ostep -p FIRST +10,+10,-0,+5\n"
		    "kheap ostep -S 100 -b 1000 -H 4 -a 4 -C -A +3,-0,+5 -c\n",
	.options = ostep_options,
	.run = run_ostep,
};

REGISTER_COMMAND(ostep_command);
