// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "common/error.h"
#include "common/input.h"
#include "common/size.h"
#include "common/trace/workload.h"

#include "../referee/protocol.h"
#include "lab.h"
#include "model.h"

#define LAB_GROUP "lab"

/* A group of the file. Each key is removed as it is read, so that what is left is a mistake. */
struct group {
	GKeyFile *file;
	const char *name;
};

static G_NORETURN void bad_key(struct group group, const char *key, const char *complaint)
{
	fail(EXIT_USAGE, "Documentation/teaching.rst lists the keys.", "[%s] %s %s", group.name,
	     key, complaint);
}

static char *take_text(struct group group, const char *key, const char *fallback)
{
	char *text = g_key_file_get_value(group.file, group.name, key, NULL);

	g_key_file_remove_key(group.file, group.name, key, NULL);
	return text ? g_strstrip(text) : g_strdup(fallback);
}

static char *take_required(struct group group, const char *key)
{
	char *text = take_text(group, key, NULL);

	if (!text)
		bad_key(group, key, "is missing");
	return text;
}

static uint64_t take_size(struct group group, const char *key, uint64_t fallback, uint64_t most)
{
	g_autofree char *text = take_text(group, key, NULL);
	const char *complaint = text ? parse_size(text, &fallback) : NULL;

	if (complaint || fallback > most)
		bad_key(group, key, complaint ?: "is too large");
	return fallback;
}

static double take_real(struct group group, const char *key)
{
	g_autofree char *text = take_text(group, key, "0");
	char *end;
	double value = g_ascii_strtod(text, &end);

	if (*end || end == text || !(value >= 0 && value <= 1e5))
		bad_key(group, key, "is not a number from 0 to 100000, such as 2.5");
	return value;
}

static bool take_flag(struct group group, const char *key)
{
	g_autofree char *text = take_text(group, key, "false");

	if (g_ascii_strcasecmp(text, "true") && g_ascii_strcasecmp(text, "false"))
		bad_key(group, key, "is neither true nor false");
	return !g_ascii_strcasecmp(text, "true");
}

static void check_no_key_is_left(struct group group)
{
	g_auto(GStrv) keys = g_key_file_get_keys(group.file, group.name, NULL, NULL);

	if (keys && *keys)
		bad_key(group, *keys, "is not a key that this group takes");
}

static struct goal take_goal(struct group group, const char *points, const char *target)
{
	struct goal goal = { lround(MARK * take_real(group, points)), take_real(group, target) };

	if (goal.points && !goal.target)
		bad_key(group, target, "is missing");
	return goal;
}

static struct distribution take_distribution(struct group group, const char *key,
					     const char *fallback)
{
	g_autofree char *text = take_text(group, key, fallback);
	struct distribution distribution;
	g_autofree char *problem = distribution_parse(text, &distribution);

	if (problem)
		bad_key(group, key, problem);
	return distribution;
}

static struct trace *generate(struct group group, size_t ops)
{
	struct workload workload = {
		.seed = take_size(group, "seed", 1, UINT32_MAX),
		.ops = ops,
		.shape = shape_named("steady"),
		.sizes = take_distribution(group, "sizes", "log:1:1K"),
		.lifetimes = take_distribution(group, "lifetimes", "exp:20"),
		.realloc_share = take_size(group, "reallocs", 0, 100) / 100.0,
	};

	return workload_generate(&workload);
}

static struct trace *take_trace(struct group group)
{
	size_t ops = take_size(group, "ops", 0, REPLAY_STEPS_MAX), allocs = 0;
	size_t align_every = take_size(group, "align-every", 0, REPLAY_STEPS_MAX);
	g_autofree char *path = take_text(group, "trace", NULL);
	struct trace *trace = path ? trace_load(path) : generate(group, ops ?: 200);

	if (ops)
		trace->count = MIN(trace->count, ops);
	if (!trace->count || trace->count > REPLAY_STEPS_MAX)
		bad_key(group, "trace",
			"must have from 1 to 200000 operations; ops= takes its start");
	for (struct trace_op *op = trace->ops; op < trace->ops + trace->count; op++)
		if (align_every && op->code == KHEAP_OP_ALLOC && ++allocs % align_every == 0)
			op->align_shift = 4 + allocs / align_every % 6;
	return trace;
}

static void take_trace_test(struct group group, struct test *test)
{
	g_autofree char *rule = take_text(group, "rule", "any");

	test->policy = take_required(group, "policy");
	test->rule = rule_named(rule);
	if (!test->rule)
		bad_key(group, "rule", "is none of first, best, buddy, stack and any");
	test->heap = take_size(group, "heap", 1 << 30, UINT64_C(1) << 60);
	test->granule = take_size(group, "granule", 8, 1 << 30);
	if (__builtin_popcountll(test->granule) != 1 || !test->heap || test->heap % test->granule)
		bad_key(group, "granule", "must be a power of two that divides heap");
	test->base = take_size(group, "base", 0, UINT64_C(1) << 60);
	if (test->base % test->granule)
		bad_key(group, "base", "must be a multiple of granule");
	test->starve = take_flag(group, "starve");
	test->compact_every = take_size(group, "compact-every", 0, REPLAY_STEPS_MAX);
	test->pin_every = take_size(group, "pin-every", 0, UINT32_MAX);
	test->space = take_goal(group, "space-points", "space-target");
	test->cost = take_goal(group, "cost-points", "cost-target");
	test->trace = take_trace(group);
	for (size_t i = 0; i < test->trace->count; i++)
		if (test->trace->ops[i].size > test->heap || test->trace->ops[i].align_shift > 60)
			bad_key(group, "heap", "is smaller than a request in the trace");
}

/* An instructor's own expect= takes the place of the lab's secret one. */
static void take_expectation(struct group group, struct test *test)
{
	g_autofree char *digest = take_text(group, "expect-sha256", NULL);
	g_autofree char *escaped = take_text(group, "expect", NULL);

	if (!escaped && !digest)
		bad_key(group, "expect", "is missing");
	if (digest && !g_regex_match_simple("^[0-9a-f]{64}$", digest, 0, 0))
		bad_key(group, "expect-sha256", "is not 64 digits, as sha256sum prints them");
	test->expected = g_strcompress(escaped ?: "(an answer that is yours to work out)");
	test->expected_digest = escaped ? NULL : g_steal_pointer(&digest);
}

bool test_accepts(const struct test *test, const char *output)
{
	g_autofree char *line = g_strconcat(output, "\n", NULL);
	g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, line, -1);

	return test->expected_digest ? g_str_equal(digest, test->expected_digest) :
				       g_str_equal(output, test->expected);
}

static char **take_needs(struct group group, GHashTable *earlier)
{
	g_autofree char *text = take_text(group, "needs", "");
	char **names = g_strsplit(text, ";", 0);

	for (char **name = names; *name; name++)
		if (!g_hash_table_contains(earlier, g_strstrip(*name)))
			bad_key(group, "needs", "must name earlier tests, with ';' between them");
	return names;
}

static void take_test(struct group group, struct test *test, GHashTable *earlier)
{
	test->name = g_strdup(group.name);
	test->hint = take_text(group, "hint", NULL);
	test->points = lround(MARK * take_real(group, "points"));
	test->hidden = take_flag(group, "hidden");
	test->needs = take_needs(group, earlier);
	g_hash_table_add(earlier, test->name);
	test->command = take_text(group, "run", NULL);
	if (test->command) {
		take_expectation(group, test);
		test->as_root = take_flag(group, "root");
	} else {
		take_trace_test(group, test);
	}
	test->limit = take_size(group, "limit", test->command ? 3000 : 500 + test->trace->count / 2,
				1000000);
	check_no_key_is_left(group);
}

static GKeyFile *read_file(const char *path)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GError) error = NULL;
	GKeyFile *file = g_key_file_new();
	struct input in;

	if (!input_open(&in, path))
		fail(EXIT_USAGE, NULL, "%s", in.error);
	for (const char *line; (line = input_line(&in));)
		g_string_append_printf(text, "%s\n", line);
	input_close(&in);
	if (*in.error)
		fail(EXIT_USAGE, NULL, "%s", in.error);
	if (!g_key_file_load_from_data(file, text->str, text->len, G_KEY_FILE_NONE, &error))
		fail(EXIT_USAGE, NULL, "%s: %s", path, error->message);
	return file;
}

/* Lay the file at @path over @all. A trace's path is relative to the file that names it. */
static void overlay(GKeyFile *all, const char *path, bool hide_new_tests)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	g_autofree char *folder = g_path_get_dirname(absolute);
	g_autoptr(GKeyFile) file = read_file(path);
	g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);

	for (char **group = groups; *group; group++) {
		g_auto(GStrv) keys = g_key_file_get_keys(file, *group, NULL, NULL);

		if (hide_new_tests && !g_key_file_has_group(all, *group))
			g_key_file_set_boolean(all, *group, "hidden", true);
		for (char **key = keys; *key; key++) {
			g_autofree char *value = g_key_file_get_value(file, *group, *key, NULL);
			g_autofree char *trace = g_canonicalize_filename(value, folder);

			g_key_file_set_value(all, *group, *key,
					     strcmp(*key, "trace") ? value : trace);
		}
	}
}

struct lab *lab_load(const char *folder, int number, const char *private_file)
{
	g_autofree char *path = g_strdup_printf("%s/%d.ini", folder, number);
	g_autoptr(GKeyFile) file = g_key_file_new();
	g_autoptr(GHashTable) earlier = g_hash_table_new(g_str_hash, g_str_equal);
	struct group head = { file, LAB_GROUP };
	struct lab *lab = g_new0(struct lab, 1);
	g_auto(GStrv) groups = NULL;

	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		fail(EXIT_USAGE, "Documentation/labs/ has the labs.", "there is no lab %d", number);
	overlay(file, path, false);
	if (private_file)
		overlay(file, private_file, true);

	lab->number = number;
	lab->title = take_required(head, "title");
	lab->is_program = take_flag(head, "program");
	lab->needs_tool = take_flag(head, "tool");
	lab->imports = take_text(head, "imports", "tools/lab/imports.ini");
	lab->guests = take_size(head, "guests", 2, 100) ?: 1;
	lab->cpu_seconds = take_size(head, "cpu-seconds", 120, 86400);
	check_no_key_is_left(head);

	groups = g_key_file_get_groups(file, NULL);
	lab->tests = g_new0(struct test, g_strv_length(groups));
	for (char **name = groups; *name; name++)
		if (strcmp(*name, LAB_GROUP))
			take_test((struct group){ file, *name }, &lab->tests[lab->count++],
				  earlier);
	return lab;
}
