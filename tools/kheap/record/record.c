// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include "cli/command.h"
#include "common/error.h"
#include "common/output.h"
#include "record.h"

#define DEFAULT_BUFFER (8 << 20)

enum { OPTION_NO_CHILDREN = OPTION_LONG_ONLY, OPTION_BUFFER, OPTION_NEW, OPTION_PLAIN };

static const struct command_option options[] = {
	OPTION_TRACE_OUTPUT,
	{ "plain", OPTION_PLAIN, NULL, "keep only sizes, for a malloc lab's driver" },
	{ "alignments", 'a', NULL, "keep alignments, even if none is above malloc's own" },
	{ "no-children", OPTION_NO_CHILDREN, NULL, "leave out the processes that PROGRAM starts" },
	{ "kernel", 'k', NULL, "record the kernel's kmalloc and slab calls instead" },
	{ "heap", 'H', "NAME", "record the calls on this heap instead, with alignments" },
	{ "buffer", OPTION_BUFFER, "N", "for those two: each CPU's trace buffer (8M)" },
	{ "new", OPTION_NEW, NULL, "with --heap: wait for the heap to be made, and miss no call" },
	{}
};

struct request {
	struct recording recording;
	const char *path;
	bool kernel;
	bool plain;
	bool alignments;
};

static struct request parse_request(int argc, char **argv)
{
	struct request request = { .recording.buffer_size = DEFAULT_BUFFER };
	struct recording *recording = &request.recording;
	int key;

	while ((key = command_option(argc, argv)) != -1) {
		if (key == 'o')
			request.path = optarg;
		else if (key == 'a')
			request.alignments = true;
		else if (key == OPTION_PLAIN)
			request.plain = true;
		else if (key == 'k')
			request.kernel = true;
		else if (key == 'H')
			recording->heap = optarg;
		else if (key == OPTION_NEW)
			recording->new_heap = true;
		else if (key == OPTION_BUFFER)
			recording->buffer_size = size_argument("--buffer", optarg);
		else
			recording->no_children = true;
	}
	if (request.kernel + !!recording->heap + recording->no_children > 1)
		usage_error("give only one of --kernel, --heap and --no-children");
	if (request.plain && request.alignments)
		usage_error("give only one of --plain and --alignments");
	if (recording->new_heap && !recording->heap)
		usage_error("--new goes with --heap");
	command_operands(argc, argv, !request.kernel && !recording->heap, INT_MAX);
	recording->command = argv + optind;
	return request;
}

/* A program's trace is plain, unless advice from it would then be wrong. */
static bool needs_more_than_sizes(const struct request *request, const struct trace *trace)
{
	if (request->alignments || request->kernel || request->recording.heap)
		return true;
	for (size_t i = 0; i < trace->count; i++)
		if (UINT64_C(1) << trace->ops[i].align_shift > _Alignof(max_align_t))
			return true;
	return false;
}

static int record(int argc, char **argv)
{
	struct request request = parse_request(argc, argv);
	struct recording *recording = &request.recording;
	const char *subject = recording->heap ?: request.kernel ? "kernel" : *recording->command;
	struct trace *trace;

	if (request.path)
		output_prepare(request.path);
	else
		output_prepare_unused(subject, "rep");
	if (request.kernel || recording->heap)
		trace = record_kernel(recording);
	else
		trace = record_program(recording);
	trace_save(trace, !request.plain && needs_more_than_sizes(&request, trace));
	if (!request.path)
		complain("wrote %zu operations to %s", trace->count, output_name());
	trace_free(trace);
	return recording->status;
}

static const struct command record_command = {
	.name = "record",
	.operands = "[--] PROGRAM [ARGUMENT]...",
	.summary = "write a trace of a program's, the kernel's or a heap's allocations",
	.details =
		"PROGRAM keeps its input, output and exit status. The trace goes to PROGRAM.rep,\n"
		"or the next free name. Recording a program needs no module.\n"
		"\n"
		"--kernel and --heap need root. They record the whole system while PROGRAM runs\n"
		"or, with none, until Ctrl-C.\n",
	.examples = "kheap record -- ls -l /usr/bin\n"
		    "kheap record --kernel -o find.rep.gz -- find /etc\n"
		    "kheap record --heap default -- kheap alloc 100\n",
	.options = options,
	.wraps_program = true,
	.run = record,
};

REGISTER_COMMAND(record_command);
