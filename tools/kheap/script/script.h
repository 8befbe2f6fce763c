/* SPDX-License-Identifier: GPL-2.0 */
/* Running a script. To add a step to the language, see step.h. */
#ifndef KHEAP_SCRIPT_H
#define KHEAP_SCRIPT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The name of what `holes` puts between and after the holes. */
#define SEPARATOR_NAME "(reserved)"

struct script;

/* What a step did. Its strings last until the observer returns. */
struct script_outcome {
	unsigned long line;
	/* The step as it was typed, and its name, such as "alloc". */
	const char *text;
	const char *op;
	/* 0, or the positive errno of a refusal. */
	int error;
	/* The result or the reason for the refusal, in words. It may be empty. */
	const char *message;
	/* It was a request that named its own fit. */
	bool picks_fit;
	/* The heap's descriptor. A `heap` step changes it. */
	int heap;
};

enum script_output {
	SCRIPT_TEXT,
	SCRIPT_JSON,
	SCRIPT_SILENT,
};

struct script_options {
	/* NULL, or a description that replaces the script's own. */
	const char *heap;
	enum script_output output;
	/* Show the policy's steps. */
	bool explain;
	/* Make heaps that have no bytes, even where the region has room for them. */
	bool bare;
	/* Only check the syntax, which needs no module. */
	bool check_only;
	/* A person types the steps, so they are not echoed, and a mistake ends nothing. */
	bool interactive;
	/* The caller is only trying this heap, so a mistake stops the script with no message. */
	bool tentative;
	/* Optional, and called after each step. */
	void (*observe)(struct script *script, const struct script_outcome *outcome, void *context);
	void *context;
};

/*
 * Runs a file, or standard input for "-". Returns 0, EXIT_FAILURE if an
 * expectation failed, or EXIT_USAGE once it has reported why the script stopped.
 */
int script_run_file(const char *path, const struct script_options *options);

/*
 * The names of the live blocks, by where they are now: the keys point to
 * uint64_t offsets. Free it with g_hash_table_unref() before the next step.
 */
GHashTable *script_block_names(struct script *script);

/* For callers that have lines and no file. @source names them in messages. */
struct script *script_new(const char *source, const struct script_options *options);

/* The step alone, without a prompt, a comment or space around it. Free it. */
char *script_clean_line(const char *line);

/* Returns false after a syntax error, which it has reported, or a step that ends the script. */
bool script_run_line(struct script *script, unsigned long line, const char *text);

/* As `expect refused` does, lets the script go on after a step that had to succeed. */
void script_allow_refusal(struct script *script);

/* Frees the script and its heap. Returns as script_run_file() does. */
int script_finish(struct script *script);

#endif
