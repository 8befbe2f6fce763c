// SPDX-License-Identifier: GPL-2.0
#include "cli/command.h"
#include "common/output.h"
#include "common/trace/trace.h"

enum { OPTION_PLAIN = OPTION_LONG_ONLY };

static const struct command_option options[] = {
	OPTION_TRACE_OUTPUT,
	{ "first", 'n', "N", "keep only the first N operations" },
	{ "plain", OPTION_PLAIN, NULL, "keep only sizes, for a malloc lab's driver" },
	{ "alignments", 'a', NULL, "keep alignments and all else, which is the default" },
	{}
};

static int convert(int argc, char **argv)
{
	uint64_t first = UINT64_MAX;
	const char *path = "-";
	bool whole = true;
	struct trace *trace;
	int key;

	while ((key = command_option(argc, argv)) != -1) {
		if (key == 'o')
			path = optarg;
		else if (key == 'n')
			first = number_argument("--first", optarg);
		else
			whole = key != OPTION_PLAIN;
	}
	command_operands(argc, argv, 1, 1);
	output_prepare(path);
	trace = trace_load(argv[optind]);
	trace->count = MIN(trace->count, first);
	trace_save(trace, whole);
	trace_free(trace);
	return 0;
}

static const struct command convert_command = {
	.name = "convert",
	.operands = "TRACE",
	.summary = "write any trace in the .rep form",
	.details =
		"The header is a weight of 1, the numbers of ids and operations, and the peak of\n"
		"live bytes. Ids count up from 0, each realloc and free is of a live block, and\n"
		"no size is 0. It needs no module.\n",
	.examples = "kheap convert kmem.txt.gz -o kmem.rep\n"
		    "kheap convert --first 50000 long.rep -o short.rep.gz\n",
	.options = options,
	.run = convert,
};

REGISTER_COMMAND(convert_command);
