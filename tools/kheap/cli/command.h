/* SPDX-License-Identifier: GPL-2.0 */
/* A subcommand of kheap: its help, its options and its entry point. */
#ifndef KHEAP_COMMAND_H
#define KHEAP_COMMAND_H

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

#include "registry.h"

struct command_option {
	const char *name;
	/* What command_option() returns. A letter is also the short form. */
	int key;
	/* The value's name in the help, or NULL if the option takes none. */
	const char *value;
	const char *help;
};

/* Keys from here up have no short form. */
#define OPTION_LONG_ONLY 256

#define OPTION_JSON { "json", 'j', NULL, "print one JSON object a line" }
#define OPTION_TRACE_OUTPUT \
	{ "output", 'o', "FILE", "write the trace here; a name in .gz is compressed" }

struct command {
	const char *name;
	/* What follows the options, such as "[HEAP] SIZE". */
	const char *operands;
	/* One line, in lower case, for the list of commands. */
	const char *summary;
	/* Optional paragraphs, and example command lines. Each line ends in a newline. */
	const char *details;
	const char *examples;
	/* Optional. Ends with an empty entry. --help is added. */
	const struct command_option *options;
	/* Options end at the first operand, which begins another program's command line. */
	bool wraps_program;
	/* argv[0] is the command's name. Returns the exit status. */
	int (*run)(int argc, char **argv);
};

extern const struct command *const __start_kheap_commands[];
extern const struct command *const __stop_kheap_commands[];
#define REGISTER_COMMAND(command) REGISTRY_ADD(kheap_commands, command)

int command_run(const struct command *command, int argc, char **argv);

/*
 * getopt_long() over the running command's options: returns a key and sets
 * optarg, or returns -1 and leaves the operands at argv[optind]. Deals with
 * --help and with mistakes itself.
 */
int command_option(int argc, char **argv);

/* For a command whose only option is OPTION_JSON: was it given? */
bool command_wants_json(int argc, char **argv);
extern const struct command_option json_only_options[];

/* The number of operands, which has to be from @least to @most. */
int command_operands(int argc, char **argv, int least, int most);

/* As parse_number() and parse_size(), but a mistake is a usage error that names @what. */
uint64_t number_argument(const char *what, const char *text);
uint64_t limited_argument(const char *what, const char *text, uint64_t limit);
uint64_t size_argument(const char *what, const char *text);

/* Exits with EXIT_USAGE, and points to the running command's help. */
G_NORETURN void usage_error(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
