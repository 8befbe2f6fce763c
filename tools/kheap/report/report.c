// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "cli/command.h"
#include "common/error.h"
#include "common/output.h"
#include "common/progress.h"
#include "common/trace/reader.h"
#include "figures.h"
#include "replay/choice.h"

enum { OPTION_SVG = OPTION_LONG_ONLY, OPTION_FIGURE };

static const struct command_option options[] = {
	OPTION_POLICY,
	{ "size", 's', "N", "of each heap; by default a power of two that serves all" },
	{ "output", 'o', "FILE", "write it here; - is standard output" },
	{ "svg", OPTION_SVG, NULL, "write one figure, by default the heaps" },
	{ "figure", OPTION_FIGURE, "NAME", "heaps, external, internal, largest-hole or holes" },
	{}
};

struct request {
	GPtrArray *choice;
	uint64_t size;
	const char *path;
	bool svg;
	/* NULL for the heaps. */
	const struct chart *chart;
};

static const struct chart *figure_argument(const char *name)
{
	for (const struct chart *chart = charts; chart->name; chart++)
		if (!g_ascii_strcasecmp(chart->name, name))
			return chart;
	if (g_ascii_strcasecmp(name, "heaps"))
		usage_error("there is no figure '%s'", name);
	return NULL;
}

static bool is_same_file(const char *first, const char *second)
{
	struct stat a, b;

	return !stat(first, &a) && !stat(second, &b) && S_ISREG(a.st_mode) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void check_output(const char *path, const char *input, bool svg)
{
	if (is_same_file(path, input))
		usage_error("the report would replace its input, %s", input);
	if (g_regex_match_simple("\\.(png|jpe?g|pdf)$", path, G_REGEX_RAW | G_REGEX_CASELESS, 0))
		usage_error("a report is HTML or SVG, so '%s' should end in .html or .svg", path);
	if (svg && g_str_has_suffix(path, ".html"))
		usage_error("one figure is SVG, so '%s' should end in .svg", path);
}

static struct request parse_request(int argc, char **argv)
{
	struct request request = { .choice = choice_new() };
	int key;

	while ((key = command_option(argc, argv)) != -1) {
		if (key == 'p')
			choice_add(request.choice, argv);
		else if (key == 's')
			request.size = heap_size_argument(optarg);
		else if (key == 'o')
			request.path = optarg;
		else if (key == OPTION_FIGURE)
			request.chart = figure_argument(optarg);
		request.svg |= key == OPTION_SVG || key == OPTION_FIGURE;
	}
	command_operands(argc, argv, 1, 1);
	if (request.path) {
		check_output(request.path, argv[optind], request.svg);
		request.svg |= g_str_has_suffix(request.path, ".svg");
	}
	return request;
}

/* A file that starts as no trace does is a script. */
static void gather(struct report *report, const char *path, const struct request *request)
{
	struct reader reader;
	struct trace *trace;
	struct input in;
	const char *first;

	if (!input_open(&in, path))
		fail(EXIT_USAGE, NULL, "%s", in.error);
	report->name = in.name;
	reader_init(&reader, &in);
	first = reader_read(&reader);
	if (first)
		report_script(report, &in, first, request->choice, request->size);
	reader.may_be_empty = first;
	trace = reader_finish_or_exit(&reader);
	if (!first && !trace->count)
		fail(EXIT_USAGE, NULL, "%s allocates nothing to draw", in.name);
	if (!first)
		report_trace(report, trace, request->choice, request->size);
	trace_free(trace);
}

static int run_report(int argc, char **argv)
{
	struct request request = parse_request(argc, argv);
	struct report report = { .histories = g_ptr_array_new_with_free_func(history_free) };
	g_autoptr(GString) text = g_string_new(NULL);

	if (request.path)
		output_prepare(request.path);
	else
		output_prepare_unused(argv[optind], request.svg ? "svg" : "html");
	gather(&report, argv[optind], &request);
	if (request.svg)
		write_svg(text, &report, request.chart);
	else
		write_html(text, &report);
	progress_clear();
	output_write(text->str, text->len);
	output_close();
	if (!request.path)
		complain("wrote %s", output_name());
	g_ptr_array_unref(report.histories);
	g_ptr_array_unref(request.choice);
	return 0;
}

static const struct command report_command = {
	.name = "report",
	.operands = "TRACE|SCRIPT",
	.summary = "draw a trace or a script on each policy, as one HTML file",
	.details =
		"The page needs no other file. It shows address against time, fragmentation and\n"
		"the largest hole over time, a table and, for a script, a slider through the\n"
		"steps. For ls.rep it is written to ls.html, or the next free name.\n",
	.examples = "kheap report ls.rep\n"
		    "kheap report --policy first-fit,best-fit exercise.kheap\n"
		    "kheap report --svg --policy buddy -o buddy.svg ls.rep\n",
	.options = options,
	.run = run_report,
};

REGISTER_COMMAND(report_command);
