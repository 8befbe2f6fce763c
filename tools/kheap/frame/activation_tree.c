// SPDX-License-Identifier: GPL-2.0
/* `tree`: the activation tree, in which each call is a child of its caller. */
#include <stdio.h>
#include <string.h>

#include "program.h"

/* Without `all`, the drawing stops at these limits. */
#define DEPTH_SHOWN	16
#define ROWS_SHOWN	100
/* Deeper rows give their depth as a number, so that the drawing stays linear in size. */
#define INDENT_MAX	32
#define BRANCH_WIDTH	3

struct tree {
	bool all;
	/* NULL if text is wanted. */
	struct json_object *rows;
	size_t drawn;
	/* The activations left out since the last row, and the deepest of them. */
	size_t left_out;
	uint32_t deepest;
	/* For each depth from 2, the line that leads to a later sibling, or spaces. */
	char indent[INDENT_MAX * BRANCH_WIDTH];
	uint32_t last_depth;
};

static void print_indent(const struct tree *tree, uint32_t depth)
{
	printf("  %.*s", depth > 2 ? (int)(MIN(depth, INDENT_MAX) - 2) * BRANCH_WIDTH : 0,
	       tree->indent);
}

static void print_activation(struct tree *tree, const struct activation *activation)
{
	uint32_t depth = activation->depth;
	bool more = activation->has_later_sibling;

	print_indent(tree, depth);
	if (depth > INDENT_MAX) {
		printf("[depth %u] ", depth);
	} else if (depth > 1) {
		fputs(more ? "|- " : "`- ", stdout);
		memcpy(tree->indent + (depth - 2) * BRANCH_WIDTH, more ? "|  " : "   ",
		       BRANCH_WIDTH);
	}
	printf("%s(%s)", activation->procedure->name, activation->arguments);
	if (activation->result)
		printf(" = %s", activation->result);
	puts(activation->ended ? "" : "  *");
}

static void row_activation(struct tree *tree, const struct activation *activation)
{
	struct json_object *row = row_object(tree->rows, NULL);

	row_u64(row, "activation", activation->serial);
	row_u64(row, "caller", activation->caller->serial);
	row_u64(row, "depth", activation->depth);
	row_string(row, "name", activation->procedure->name);
	row_string(row, "arguments", activation->arguments);
	row_bool(row, "running", !activation->ended);
	if (activation->result)
		row_string(row, "result", activation->result);
}

static void note_left_out(struct tree *tree)
{
	if (tree->left_out && tree->rows) {
		row_u64(row_object(tree->rows, NULL), "left_out", tree->left_out);
	} else if (tree->left_out) {
		print_indent(tree, tree->last_depth + 1);
		printf("... %zu more, down to depth %u; 'tree all' draws them\n", tree->left_out,
		       tree->deepest);
	}
	tree->left_out = 0;
	tree->deepest = 0;
}

/* The order of the calls is the tree's preorder. */
static void draw_activity(struct tree *tree, const struct activity *activity)
{
	tree->drawn = 0;
	for (size_t i = 0; i < activity->history->len; i++) {
		const struct activation *activation = activity->history->pdata[i];

		if (!tree->all && (activation->depth > DEPTH_SHOWN || tree->drawn == ROWS_SHOWN)) {
			tree->left_out++;
			tree->deepest = MAX(tree->deepest, activation->depth);
			continue;
		}
		note_left_out(tree);
		(tree->rows ? row_activation : print_activation)(tree, activation);
		tree->last_depth = activation->depth;
		tree->drawn++;
	}
	note_left_out(tree);
}

static void run_tree(struct step *step)
{
	struct tree tree = { .all = take_keyword(step, "all") };
	struct program *program = program_ready(step);

	if (!program)
		return;
	tree.rows = row_array(step->row, "activations");
	step_say(step, "* marks a call that has not ended");
	if (!step_show(step) && !tree.rows)
		return;
	for (size_t i = 0; i < program->activities->len; i++) {
		const struct activity *activity = program->activities->pdata[i];

		if (!tree.rows && program->activities->len > 1 && activity->history->len)
			printf("  activity %s\n", activity->name);
		draw_activity(&tree, activity);
	}
}

static const struct step_type tree_step = { "tree", "[all]", "draw the activation tree", run_tree };

REGISTER_STEP(tree_step);
