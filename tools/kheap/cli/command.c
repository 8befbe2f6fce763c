// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "common/error.h"
#include "common/size.h"

static const struct command_option help_option = { "help", 'h', NULL, "show this help" };

const struct command_option json_only_options[] = { OPTION_JSON, {} };

static const struct command *running;
static GArray *long_options;
static GString *short_options;

static void visit_options(void (*visit)(const struct command_option *option))
{
	for (const struct command_option *each = running->options; each && each->name; each++)
		visit(each);
	visit(&help_option);
}

static void print_option(const struct command_option *option)
{
	g_autofree char *form = g_strjoin(" ", option->name, option->value, NULL);

	if (option->key < OPTION_LONG_ONLY)
		printf("  -%c, ", option->key);
	else
		printf("      ");
	printf("--%-17s  %s\n", form, option->help);
}

static char *usage_line(void)
{
	return g_strdup_printf("Usage: kheap %s [OPTION]...%s%s", running->name,
			       running->operands ? " " : "", running->operands ?: "");
}

static void print_help(void)
{
	g_auto(GStrv) examples = g_strsplit(running->examples ?: "", "\n", 0);
	g_autofree char *usage = usage_line();

	puts(usage);
	printf("%c%s.\n", g_ascii_toupper(running->summary[0]), running->summary + 1);
	if (running->details)
		printf("\n%s", running->details);
	printf("\nOptions:\n");
	visit_options(print_option);
	if (*examples)
		printf("\nExamples:\n");
	for (char **line = examples; *line && **line; line++)
		printf("  %s\n", *line);
}

static void fill_getopt_tables(const struct command_option *option)
{
	struct option entry = {
		.name = option->name,
		.has_arg = option->value ? required_argument : no_argument,
		.val = option->key,
	};

	g_array_append_val(long_options, entry);
	if (option->key < OPTION_LONG_ONLY)
		g_string_append_printf(short_options, "%c%s", option->key,
				       option->value ? ":" : "");
}

int command_run(const struct command *command, int argc, char **argv)
{
	running = command;
	long_options = g_array_new(true, true, sizeof(struct option));
	short_options = g_string_new(command->wraps_program ? "+:" : ":");
	visit_options(fill_getopt_tables);
	return command->run(argc, argv);
}

/*
 * @word is the last word that getopt has finished. While it is inside a group such as "-xy",
 * that is the word before the group.
 */
static G_NORETURN void reject_option(const char *word)
{
	g_autoptr(GString) known = g_string_new(NULL);

	for (const struct option *each = (void *)long_options->data; each->name; each++) {
		if (each->val == optopt)
			usage_error("--%s takes no value", each->name);
		g_string_append_printf(known, " --%s", each->name);
	}
	if (g_ascii_isdigit(optopt))
		usage_error("a number cannot be negative; put -- before text that starts with -");
	if (optopt)
		usage_error("bad option '-%c'; %s has%s", optopt, running->name, known->str);
	usage_error("bad option '%s'; %s has%s", word, running->name, known->str);
}

int command_option(int argc, char **argv)
{
	int key = getopt_long(argc, argv, short_options->str,
			      &g_array_index(long_options, struct option, 0), NULL);

	if (key == help_option.key) {
		print_help();
		exit(EXIT_SUCCESS);
	}
	if (key == ':')
		usage_error("option '%s' needs a value", argv[optind - 1]);
	if (key == '?')
		reject_option(argv[optind - 1]);
	return key;
}

bool command_wants_json(int argc, char **argv)
{
	bool json = false;

	while (command_option(argc, argv) != -1)
		json = true;
	return json;
}

int command_operands(int argc, char **argv, int least, int most)
{
	int count = argc - optind;

	if (count < least)
		usage_error("%s needs %s", running->name, running->operands);
	if (count > most)
		usage_error("unexpected '%s'", argv[optind + most]);
	return count;
}

static uint64_t argument(const char *(*parse)(const char *, uint64_t *), const char *what,
			 const char *text)
{
	uint64_t value;
	const char *problem = parse(text, &value);

	if (problem)
		usage_error("%s '%s' %s", what, text, problem);
	return value;
}

uint64_t number_argument(const char *what, const char *text)
{
	return argument(parse_number, what, text);
}

uint64_t size_argument(const char *what, const char *text)
{
	return argument(parse_size, what, text);
}

uint64_t limited_argument(const char *what, const char *text, uint64_t limit)
{
	uint64_t number = number_argument(what, text);

	if (number > limit)
		usage_error("%s '%s' is too large: the limit is %" PRIu64, what, text, limit);
	return number;
}

void usage_error(const char *format, ...)
{
	g_autofree char *usage = running ? usage_line() : NULL;
	g_autofree char *remedy = NULL;
	g_autofree char *cause = NULL;
	va_list args;

	va_start(args, format);
	cause = g_strdup_vprintf(format, args);
	va_end(args);
	if (running)
		remedy = g_strdup_printf("%s\nSee 'kheap %s --help'.", usage, running->name);
	fail(EXIT_USAGE, remedy ?: "'kheap --help' lists the commands.", "%s", cause);
}
