// SPDX-License-Identifier: GPL-2.0
/* Seeded exercises. Each is a script, so its key comes from the module. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "script.h"

#define HOLES		5
#define REQUESTS	4
#define BUDDY_STEPS	8

enum { OPTION_SCRIPT = OPTION_LONG_ONLY };

struct quiz {
	GRand *random;
	GString *question;
	GString *script;
};

static void pose_fits(struct quiz *quiz)
{
	g_string_append(quiz->question,
			"The holes start at 0, one byte apart, and have sizes:\n\n ");
	g_string_append(quiz->script, "heap first-fit,size=4K,granule=1\nholes");
	for (int i = 0; i < HOLES; i++) {
		int size = 50 * g_rand_int_range(quiz->random, 2, 15);

		g_string_append_printf(quiz->question, " %d", size);
		g_string_append_printf(quiz->script, " %d", size);
	}
	g_string_append(quiz->question, "\n\nThese requests arrive in order:\n\n");
	g_string_append_c(quiz->script, '\n');
	for (int i = 0; i < REQUESTS; i++) {
		int size = g_rand_int_range(quiz->random, 80, 450);

		g_string_append_printf(quiz->question, "  %c asks for %d\n", 'A' + i, size);
		g_string_append_printf(quiz->script, "alloc %c %d\n", 'A' + i, size);
	}
	g_string_append(quiz->question,
			"\nWhere do first, next, best and worst fit put each, if anywhere?\n");
}

static void pose_buddy(struct quiz *quiz)
{
	g_autoptr(GString) live = g_string_new(NULL);
	char next = 'A';

	g_string_append(quiz->question, "A buddy system manages 1024 bytes. In order:\n\n");
	g_string_append(quiz->script, "heap buddy,size=1K\n");
	for (int i = 0; i < BUDDY_STEPS; i++) {
		/* Three blocks of up to 256 bytes always fit, so each free has its block. */
		if (live->len == 3 || (live->len == 2 && !g_rand_int_range(quiz->random, 0, 3))) {
			int victim = g_rand_int_range(quiz->random, 0, live->len);

			g_string_append_printf(quiz->question, "  %c is freed\n",
					       live->str[victim]);
			g_string_append_printf(quiz->script, "free %c\n", live->str[victim]);
			g_string_erase(live, victim, 1);
		} else {
			int size = g_rand_int_range(quiz->random, 20, 257);

			g_string_append_printf(quiz->question, "  %c asks for %d\n", next, size);
			g_string_append_printf(quiz->script, "alloc %c %d\n", next, size);
			g_string_append_c(live, next++);
		}
	}
	g_string_append(quiz->question,
			"\nGive each block's size and offset, and draw the final tree.\n");
	g_string_append(quiz->script, "map\n");
}

static const struct topic {
	const char *name;
	void (*pose)(struct quiz *quiz);
	/* The key runs the script on each. */
	const char *policies[5];
} topics[] = {
	{ "fits", pose_fits, { "first-fit", "next-fit", "best-fit", "worst-fit" } },
	{ "buddy", pose_buddy, { "buddy" } },
};

static const struct topic *topic_named(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(topics); i++)
		if (!g_ascii_strcasecmp(topics[i].name, name))
			return &topics[i];
	usage_error("there is no topic '%s'", name);
}

static int print_key(const struct quiz *quiz, const struct topic *topic, bool explain)
{
	g_auto(GStrv) lines = g_strsplit(quiz->script->str, "\n", 0);
	int status = 0;

	for (const char * const *policy = topic->policies; *policy && !status; policy++) {
		struct script_options options = { .explain = explain, .bare = true };
		struct script *script = script_new("the quiz", &options);
		g_autofree char *heap = g_strconcat("heap ", *policy, strchr(lines[0], ','), NULL);

		putchar('\n');
		for (int i = 0; lines[i] &&
		     script_run_line(script, i + 1, i ? lines[i] : heap); i++)
			continue;
		status = script_finish(script);
	}
	return status;
}

static int run_quiz(int argc, char **argv)
{
	g_autoptr(GString) question = g_string_new(NULL);
	g_autoptr(GString) script = g_string_new(NULL);
	struct quiz quiz = { .question = question, .script = script };
	bool with_key = false, explain = false, as_script = false;
	uint32_t seed = g_random_int_range(1, 100000);
	const struct topic *topic;
	int key;

	while ((key = command_option(argc, argv)) != -1) {
		if (key == 's')
			seed = limited_argument("the seed", optarg, UINT32_MAX);
		with_key |= key == 'k' || key == 'e';
		explain |= key == 'e';
		as_script |= key == OPTION_SCRIPT;
	}
	topic = command_operands(argc, argv, 0, 1) ? topic_named(argv[optind]) : topics;
	if (as_script && with_key)
		usage_error("--script has no key; pass the script to 'kheap run'");
	quiz.random = g_rand_new_with_seed(seed);
	topic->pose(&quiz);
	g_rand_free(quiz.random);

	printf("# kheap quiz --seed %" PRIu32 " %s\n\n%s", seed, topic->name,
	       as_script ? script->str : question->str);
	return with_key ? print_key(&quiz, topic, explain) : 0;
}

static const struct command_option quiz_options[] = {
	{ "seed", 's', "N", "the same seed gives the same exercise" },
	{ "key", 'k', NULL, "add the answers, which needs the module" },
	{ "explain", 'e', NULL, "add the answers, with their working" },
	{ "script", OPTION_SCRIPT, NULL, "print the exercise as a script for 'kheap run'" },
	{}
};

static const struct command quiz_command = {
	.name = "quiz",
	.operands = "[fits|buddy]",
	.summary = "print an exercise and, on request, its key",
	.examples = "kheap quiz --seed 7 buddy\n"
		    "kheap quiz --seed 7 --key buddy\n",
	.options = quiz_options,
	.run = run_quiz,
};

REGISTER_COMMAND(quiz_command);
