// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "common/error.h"

#define VERSION "0.1.0"

static void print_overview(FILE *out)
{
	g_autofree const struct command **sorted = registry_sorted(kheap_commands);

	fputs("Usage: kheap COMMAND [OPTION]... [OPERAND]...\n"
	      "Drive, measure, explain and draw the allocators of the kheap module.\n"
	      "\nCommands:\n", out);
	for (size_t i = 0; sorted[i]; i++)
		fprintf(out, "  %-10s %s\n", sorted[i]->name, sorted[i]->summary);
	fputs("\nExamples:\n"
	      "  kheap alloc 100\n"
	      "  kheap run --explain --heap buddy,size=1M\n"
	      "  kheap compare ls.rep\n"
	      "\n'kheap COMMAND --help' says more. 'kheap --version' is the version.\n", out);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < registry_count(kheap_commands); i++)
		if (!strcmp(registry_entry(kheap_commands, i)->name, name))
			return registry_entry(kheap_commands, i);
	if (*name == '-')
		usage_error("'%s' has to come after a command", name);
	if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
		usage_error("'%s' is a file: give it to 'kheap run' or 'kheap compare'", name);
	usage_error("there is no command '%s'", name);
}

static bool asks_for_help(const char *word)
{
	return !strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h");
}

static int dispatch(int argc, char **argv)
{
	if (!argc) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[0], "--version")) {
		puts("kheap " VERSION);
		return EXIT_SUCCESS;
	}
	if (!asks_for_help(argv[0]))
		return command_run(find_command(argv[0]), argc, argv);
	if (argc > 1 && !asks_for_help(argv[1]))
		return command_run(find_command(argv[1]), 2, (char *[]){ argv[1], "--help", NULL });
	print_overview(stdout);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	int status;

	/* Only the character set: numbers read and print the same everywhere. */
	setlocale(LC_CTYPE, "");
	status = dispatch(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout))
		fail(EXIT_FAILURE, NULL, "cannot write the output: %s", strerror(errno));
	return status;
}
