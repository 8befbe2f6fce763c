// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "heap/description.h"
#include "heap/device.h"
#include "step.h"

enum { OPTION_HEAP = OPTION_LONG_ONLY };

/* In "--heap FILE", the file is taken for a description, and we would wait for a script. */
static void check_policy(const char *heap)
{
	if (!device_policy(heap))
		usage_error("--heap takes POLICY[,KEY=VALUE]... and 'kheap policies' has no '%.*s'",
			    (int)strcspn(heap, ","), heap);
}

static int run_script(int argc, char **argv)
{
	g_autofree char *heap = NULL;
	struct script_options options = {};
	const char *path;
	int key;

	while ((key = command_option(argc, argv)) != -1) {
		if (key == OPTION_HEAP) {
			g_free(heap);
			heap = description_argument(argv);
		}
		if (key == 'j')
			options.output = SCRIPT_JSON;
		options.explain |= key == 'e';
		options.bare |= key == 'b';
		options.check_only |= key == 'n';
	}
	path = command_operands(argc, argv, 0, 1) ? argv[optind] : NULL;
	options.heap = heap;
	if (heap && !options.check_only)
		check_policy(heap);

	if (!path && isatty(STDIN_FILENO))
		return script_run_prompt(&options);
	if (path && path[0] == '+' && access(path, F_OK)) {
		struct script *script = script_new("the list", &options);

		script_run_line(script, 1, path);
		return script_finish(script);
	}
	return script_run_file(path ?: "-", &options);
}

static const struct command_option run_options[] = {
	{ "heap", OPTION_HEAP, "DESCRIPTION", "use this in place of the script's heap line" },
	{ "explain", 'e', NULL, "show the holes considered, the choice, splits and merges" },
	{ "bare", 'b', NULL, "keep no bytes, and so allow any alignment" },
	{ "dry-run", 'n', NULL, "only check the syntax, which needs no module" },
	OPTION_JSON,
	{}
};

static const struct command run_command = {
	.name = "run",
	.operands = "[FILE]",
	.summary = "run a script, or steps typed at a prompt",
	.details = "A script has one step on each line, and runs on a private heap:\n"
		   "\n"
		   "  heap best fit\n"
		   "  holes 100 KB, 500 KB, 300 KB\n"
		   "  alloc A 212 KB\n"
		   "  free A\n"
		   "  map\n"
		   "\n"
		   "The step 'help' lists the others. Silberschatz's RQ, RL, C, STAT and X work,\n"
		   "and so do OSTEP's lists, also in place of FILE. A --heap that gives no size\n"
		   "keeps the script's size and granule.\n"
		   "\n"
		   "A refused step is a result, and the script goes on. The status is 1 if an\n"
		   "expectation failed, and 2 for a mistake in the script or a failed set-up.\n",
	.examples = "kheap run --explain --heap buddy,size=1M\n"
		    "kheap run --heap best-fit Documentation/examples/fits.kheap\n"
		    "kheap run --heap first-fit +10,+10,-0,+5\n"
		    "echo help | kheap run\n",
	.options = run_options,
	.run = run_script,
};

REGISTER_COMMAND(run_command);
