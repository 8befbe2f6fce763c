// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include "cli/command.h"
#include "common/error.h"
#include "common/output.h"
#include "probe.h"
#include "record.h"

#define DEFAULT_BUFFER (8 << 20)

enum {
	OPTION_NO_CHILDREN = OPTION_LONG_ONLY,
	OPTION_BUFFER,
	OPTION_NEW,
	OPTION_PLAIN,
	OPTION_PROBE,
	OPTION_CALLER,
	OPTION_RANGE,
	OPTION_UNIT,
};

static const struct command_option options[] = {
	OPTION_TRACE_OUTPUT,
	{ "plain", OPTION_PLAIN, NULL, "keep only sizes, for a malloc lab's driver" },
	{ "alignments", 'a', NULL, "keep alignments, even if none is above malloc's own" },
	{ "no-children", OPTION_NO_CHILDREN, NULL, "leave out the processes that PROGRAM starts" },
	{ "kernel", 'k', NULL, "record the kernel's kmalloc and slab calls instead" },
	{ "heap", 'H', "NAME", "record the calls on this heap instead, with alignments" },
	{ "probe", OPTION_PROBE, "KIND", "record a driver's gen_pool, drm_mm or drm_buddy" },
	{ "buffer", OPTION_BUFFER, "N", "for those three: each CPU's trace buffer (8M)" },
	{ "new", OPTION_NEW, NULL, "with --heap or --probe: a new one, to miss no call" },
	{ "caller", OPTION_CALLER, "NAME", "with --probe: the one this function or module uses" },
	{ "range", OPTION_RANGE, "N", "with --probe: the one whose range has this size" },
	{ "unit", OPTION_UNIT, "N", "with --probe: the bytes that the driver counts as 1" },
	{}
};

struct request {
	struct recording recording;
	const char *path;
	bool kernel;
	bool plain;
	bool alignments;
};

static bool records_kernel(const struct request *request)
{
	return request->kernel || request->recording.heap || request->recording.allocator;
}

static void check_request(const struct request *request)
{
	const struct recording *recording = &request->recording;
	int sources = request->kernel + !!recording->heap + !!recording->allocator;

	if (sources + recording->no_children > 1)
		usage_error("give only one of --kernel, --heap, --probe and --no-children");
	if (request->plain && request->alignments)
		usage_error("give only one of --plain and --alignments");
	if (recording->new_heap && !recording->heap && !recording->allocator)
		usage_error("--new goes with --heap or --probe");
	if ((recording->caller || recording->range || recording->unit) && !recording->allocator)
		usage_error("--caller, --range and --unit go with --probe");
	if (recording->unit & (recording->unit - 1))
		usage_error("--unit must be a power of two");
}

static uint64_t positive_size_argument(const char *option)
{
	uint64_t size = size_argument(option, optarg);

	if (!size)
		usage_error("%s cannot be 0", option);
	return size;
}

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
		else if (key == OPTION_PROBE)
			recording->allocator = probe_argument(optarg);
		else if (key == OPTION_CALLER)
			recording->caller = optarg;
		else if (key == OPTION_RANGE)
			recording->range = positive_size_argument("--range");
		else if (key == OPTION_UNIT)
			recording->unit = positive_size_argument("--unit");
		else if (key == OPTION_NEW)
			recording->new_heap = true;
		else if (key == OPTION_BUFFER)
			recording->buffer_size = size_argument("--buffer", optarg);
		else
			recording->no_children = true;
	}
	check_request(&request);
	command_operands(argc, argv, !records_kernel(&request), INT_MAX);
	recording->command = argv + optind;
	return request;
}

/* A program's trace is plain, unless advice from it would then be wrong. */
static bool needs_more_than_sizes(const struct request *request, const struct trace *trace)
{
	if (request->alignments || records_kernel(request) || trace->facts[FACT_TRUNCATED])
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
	const char *subject = recording->heap ?: recording->allocator ?:
			      request.kernel ? "kernel" : *recording->command;
	struct trace *trace;

	if (request.path)
		output_prepare(request.path);
	else
		output_prepare_unused(subject, "rep");
	if (records_kernel(&request))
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
	.summary = "write a trace of a program's, the kernel's or a driver's allocations",
	.details =
		"PROGRAM keeps its input, output and exit status. The trace goes to PROGRAM.rep,\n"
		"or the next free name. Recording a program needs no module.\n"
		"\n"
		"--kernel, --heap and --probe need root. They record the whole system while\n"
		"PROGRAM runs or, with none, until Ctrl-C. --probe needs no change to the driver.\n"
		"If several instances of the allocator are in use, it lists them and takes the\n"
		"busiest.\n",
	.examples = "kheap record -- ls -l /usr/bin\n"
		    "kheap record --kernel -o find.rep.gz -- find /etc\n"
		    "kheap record --heap default -- kheap alloc 100\n"
		    "kheap record --probe drm_mm --caller ttm -o vram.rep -- ./workload\n",
	.options = options,
	.wraps_program = true,
	.run = record,
};

REGISTER_COMMAND(record_command);
