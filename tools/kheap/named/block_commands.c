// SPDX-License-Identifier: GPL-2.0
/* alloc, realloc, free, read, write, link and drop: one request to a named heap. */
#include <errno.h>
#include <libkheap_reclaim.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "common/error.h"
#include "common/size.h"
#include "common/text.h"
#include "heap/block.h"
#include "heap/device.h"
#include "named.h"

struct request {
	const char *heap_name;
	/* The operands after the heap's name. */
	char **operands;
	bool json;
	bool quiet;
	bool wait;
	/* Negative for none. */
	int64_t timeout_ms;
	struct kheap_block block;
	struct kheap_placement placement;
};

static void parse_constraint_option(struct request *request, const char *option,
				    const char *(*parse)(const char *, struct kheap_placement *))
{
	const char *problem = parse(optarg, &request->placement);

	if (problem)
		usage_error("%s '%s' %s", option, optarg, problem);
}

static void parse_fit_option(struct request *request)
{
	uint64_t fit;
	const char *problem = parse_fit(optarg, &fit);

	if (problem)
		usage_error("the policy '%s' %s", optarg, problem);
	request->block.fit = fit;
}

static int64_t parse_timeout(const char *text)
{
	char *end;
	double seconds = g_ascii_strtod(text, &end);

	if (end == text || *end || !(seconds >= 0))
		usage_error("the timeout '%s' is not a number of seconds", text);
	return MIN(seconds, INT32_MAX) * 1000;
}

/* Joins the last two operands if they are one size, as in "300 KB". Returns the new argc. */
static int join_unit(int argc, char **argv)
{
	if (argc - optind < 2 || !g_ascii_isdigit(*argv[argc - 2]) || !is_size_unit(argv[argc - 1]))
		return argc;
	argv[argc - 2] = g_strjoin(" ", argv[argc - 2], argv[argc - 1], NULL);
	return argc - 1;
}

static struct request parse_request(int argc, char **argv, int operands, bool ends_in_size)
{
	struct request request = { .heap_name = DEFAULT_HEAP, .timeout_ms = -1 };
	int key;

	while ((key = command_option(argc, argv)) != -1) {
		request.json |= key == 'j';
		request.quiet |= key == 'q';
		if (key == 'a')
			kheap_set_align(&request.block, size_argument("--align", optarg));
		if (key == 'W')
			parse_constraint_option(&request, "--within", parse_within);
		if (key == 'B')
			parse_constraint_option(&request, "--boundary", parse_boundary);
		if (key == 'F')
			parse_constraint_option(&request, "--from", parse_from);
		if (key == 'E')
			request.placement.flags |= KHEAP_PLACE_EXACT;
		request.wait |= key == 'w' || key == 't';
		if (key == 't')
			request.timeout_ms = parse_timeout(optarg);
		if (key == 'n')
			request.block.pointers = clamp_to_u32(size_argument("the count", optarg));
		if (key == 'p')
			parse_fit_option(&request);
	}
	if (ends_in_size)
		argc = join_unit(argc, argv);
	/* "--policy best fit" leaves one operand too many. Otherwise, fit is a heap's name. */
	if (request.block.fit && argc - optind > operands + 1 &&
	    !g_ascii_strcasecmp(argv[optind], "fit"))
		optind++;
	if (command_operands(argc, argv, operands, operands + 1) > operands)
		request.heap_name = argv[optind++];
	request.operands = argv + optind;
	return request;
}

static struct request parse_handle_request(int argc, char **argv, int operands, bool ends_in_size)
{
	struct request request = parse_request(argc, argv, operands, ends_in_size);

	request.block.handle = number_argument("the handle", request.operands[0]);
	return request;
}

static struct json_object *success_row(const struct request *request)
{
	struct json_object *row = heap_row(request->json, request->heap_name);

	row_bool(row, "ok", true);
	return row;
}

static G_NORETURN void refuse(const struct request *request, struct refusal refusal)
{
	fail_refused(heap_row(request->json, request->heap_name), request->heap_name, refusal);
}

static int alloc_block(int heap, struct request *request)
{
	if (request->wait)
		return kheap_place_wait(heap, &request->block, &request->placement,
					request->timeout_ms);
	return kheap_place(heap, &request->block, &request->placement);
}

static int realloc_block(int heap, struct request *request)
{
	return kheap_realloc(heap, &request->block);
}

static int place_block(struct request *request, int (*call)(int, struct request *))
{
	struct kheap_block *block = &request->block;
	int heap = device_open_heap(request->heap_name);
	int err = call(heap, request);
	struct json_object *row;

	if (err)
		refuse(request, refusal_of_placement(heap, err, block, &request->placement,
						     request->operands[0]));
	row = success_row(request);
	row_block(row, block);
	row_print(row);
	if (request->json)
		return 0;
	if (request->quiet)
		printf("%#llx\n", block->handle);
	else
		printf("handle %#llx: %llu bytes at offset %llu of heap '%s', %llu granted\n",
		       block->handle, block->size, block->offset, request->heap_name,
		       block->granted);
	return 0;
}

static int report_result(const struct request *request, int heap, int err)
{
	if (err)
		refuse(request, refusal_of_handle(heap, err, request->block.handle,
						  request->operands[0]));
	row_print(success_row(request));
	return 0;
}

static int run_alloc(int argc, char **argv)
{
	struct request request = parse_request(argc, argv, 1, true);

	request.block.size = size_argument("the size", request.operands[0]);
	return place_block(&request, alloc_block);
}

static int run_realloc(int argc, char **argv)
{
	struct request request = parse_handle_request(argc, argv, 2, true);

	request.block.size = size_argument("the size", request.operands[1]);
	return place_block(&request, realloc_block);
}

static int run_free(int argc, char **argv)
{
	struct request request = parse_handle_request(argc, argv, 1, false);
	int heap = device_open_heap(request.heap_name);

	return report_result(&request, heap, kheap_free(heap, request.block.handle));
}

static int run_link(int argc, char **argv)
{
	struct request request = parse_handle_request(argc, argv, 3, false);
	uint32_t slot = clamp_to_u32(number_argument("the slot", request.operands[1]));
	const char *name = request.operands[2];
	bool null = !g_ascii_strcasecmp(name, "null");
	uint64_t target = null ? 0 : number_argument("the target", name);
	int heap = device_open_heap(request.heap_name);
	int err = kheap_link(heap, request.block.handle, slot, target);

	if (err)
		refuse(&request, refusal_of_link(heap, err, request.block.handle,
						 request.operands[0], name));
	return report_result(&request, heap, 0);
}

static int run_drop(int argc, char **argv)
{
	struct request request = parse_handle_request(argc, argv, 1, false);
	int heap = device_open_heap(request.heap_name);
	int err = kheap_drop(heap, request.block.handle);

	if (err)
		refuse(&request, refusal_of_count(heap, err, request.block.handle,
						  request.operands[0], "root"));
	return report_result(&request, heap, 0);
}

static int run_read(int argc, char **argv)
{
	struct request request = parse_handle_request(argc, argv, 3, true);
	uint64_t offset = size_argument("the offset", request.operands[1]);
	uint64_t length = size_argument("the length", request.operands[2]);
	g_autoptr(GString) bytes = NULL;
	struct refusal refusal;
	struct json_object *row;

	bytes = block_read(device_open_heap(request.heap_name), request.block.handle,
			   request.operands[0], offset, length,
			   request.json ? READ_AS_TEXT_MAX : G_MAXSSIZE, &refusal);
	if (!bytes)
		refuse(&request, refusal);
	row = success_row(&request);
	row_bytes(row, "value", bytes->str, bytes->len);
	row_print(row);
	if (request.json)
		return 0;
	if (isatty(STDOUT_FILENO)) {
		g_autofree char *text = printable_bytes(bytes->str, bytes->len);

		puts(text);
	} else {
		fwrite(bytes->str, 1, bytes->len, stdout);
	}
	return 0;
}

/* Stops once it has more than @limit bytes, which is enough to be refused. */
static void read_standard_input(GString *bytes, uint64_t limit)
{
	char chunk[BUFSIZ];
	size_t count;

	while (bytes->len <= limit && (count = fread(chunk, 1, sizeof(chunk), stdin)))
		g_string_append_len(bytes, chunk, count);
	if (ferror(stdin))
		fail(EXIT_USAGE, NULL, "standard input: %s", strerror(errno));
}

static int run_write(int argc, char **argv)
{
	struct request request = parse_handle_request(argc, argv, 3, false);
	uint64_t offset = size_argument("the offset", request.operands[1]);
	int heap = device_open_heap(request.heap_name);
	g_autoptr(GString) bytes = g_string_new(NULL);
	uint64_t handle = request.block.handle;
	struct kheap_block block;

	if (strcmp(request.operands[2], "-"))
		g_string_assign(bytes, request.operands[2]);
	else if (!kheap_locate(heap, handle, &block))
		read_standard_input(bytes, block.size);
	return report_result(&request, heap,
			     kheap_write(heap, handle, offset, bytes->str, bytes->len));
}

static const struct command_option alloc_options[] = {
	{ "align", 'a', "N", "start at a multiple of N, a power of two" },
	{ "within", 'W', "LOW:HIGH", "start at or after LOW, and end at or before HIGH" },
	{ "boundary", 'B', "N", "cross no multiple of N, a power of two" },
	{ "from", 'F', "top", "prefer high addresses" },
	{ "exact", 'E', NULL, "take whole granules and no more, even under buddy" },
	{ "policy", 'p', "FIT", "use first, next, best or worst fit; needs index=list" },
	{ "pointers", 'n', "N", "give the block N pointer slots, for 'kheap link'" },
	{ "wait", 'w', NULL, "wait in turn for room, as on-failure=wait always does" },
	{ "timeout", 't', "SECONDS", "wait, but no longer than this" },
	{ "quiet", 'q', NULL, "print only the handle" },
	OPTION_JSON,
	{}
};

static const struct command alloc_command = {
	.name = "alloc",
	.operands = "[HEAP] SIZE",
	.summary = "allocate a block and print its handle",
	.details = ON_DEFAULT_HEAP,
	.examples = "kheap alloc 100\n"
		    "handle=$(kheap alloc --quiet --align 64 lab 4K)\n"
		    "kheap alloc --timeout 2.5 lab 1M\n",
	.options = alloc_options,
	.run = run_alloc,
};

REGISTER_COMMAND(alloc_command);

static const struct command realloc_command = {
	.name = "realloc",
	.operands = "[HEAP] HANDLE SIZE",
	.summary = "resize a block",
	.details = "The block keeps its handle and its bytes, but may move.\n" ON_DEFAULT_HEAP,
	.examples = "kheap realloc $handle 300\n",
	.options = json_only_options,
	.run = run_realloc,
};

REGISTER_COMMAND(realloc_command);

static const struct command free_command = {
	.name = "free",
	.operands = "[HEAP] HANDLE",
	.summary = "free a block",
	.details = ON_DEFAULT_HEAP,
	.examples = "kheap free $handle\n",
	.options = json_only_options,
	.run = run_free,
};

REGISTER_COMMAND(free_command);

static const struct command link_command = {
	.name = "link",
	.operands = "[HEAP] HANDLE SLOT TARGET",
	.summary = "store a pointer in a block",
	.details = "TARGET is a handle, or null. Slots count from 0.\n" ON_DEFAULT_HEAP,
	.examples = "kheap link lab $(kheap alloc --quiet --pointers 2 lab 16) 0 $handle\n",
	.options = json_only_options,
	.run = run_link,
};

REGISTER_COMMAND(link_command);

static const struct command drop_command = {
	.name = "drop",
	.operands = "[HEAP] HANDLE",
	.summary = "give up a block's root, so that only pointers keep it",
	.details = ON_DEFAULT_HEAP,
	.examples = "kheap drop lab $handle\n",
	.options = json_only_options,
	.run = run_drop,
};

REGISTER_COMMAND(drop_command);

static const struct command read_command = {
	.name = "read",
	.operands = "[HEAP] HANDLE OFFSET LENGTH",
	.summary = "print bytes of a block",
	.details = "A file or a pipe gets the exact bytes, and a terminal gets them escaped.\n"
		   ON_DEFAULT_HEAP,
	.examples = "kheap read $handle 3 8\n"
		    "kheap read lab $handle 0 4K > block.bin\n",
	.options = json_only_options,
	.run = run_read,
};

REGISTER_COMMAND(read_command);

static const struct command write_command = {
	.name = "write",
	.operands = "[HEAP] HANDLE OFFSET TEXT",
	.summary = "store bytes in a block",
	.details = "If TEXT is -, the bytes come from standard input.\n" ON_DEFAULT_HEAP,
	.examples = "kheap write $handle 0 'Hello buddy'\n"
		    "kheap write lab $handle 0 - < block.bin\n",
	.options = json_only_options,
	.run = run_write,
};

REGISTER_COMMAND(write_command);
