/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How to add a step to the script language. In a new file in this folder:
 *
 *	static void run_pin(struct step *step)
 *	{
 *		struct named_block *block = step_ready_block(step, take_word(step, "NAME"));
 *		int heap = step->script->heap;
 *
 *		if (block)
 *			step_check_handle(step, block, kheap_pin(heap, block->handle, NULL));
 *	}
 *
 *	static const struct step_type pin_step = { "pin", "NAME", "fix a block", run_pin };
 *	REGISTER_STEP(pin_step);
 *
 * A step takes all its words first, without testing each: the first mistake is
 * kept, and makes step_ready() false. It touches the heap only after that.
 */
#ifndef KHEAP_STEP_H
#define KHEAP_STEP_H

#include "cli/registry.h"
#include "heap/reclaim.h"
#include "script.h"

#define PROMPT "kheap>"

/* A name keeps its handle once the block is freed, so that the module refuses its use. */
struct named_block {
	/* 0 if no allocation under this name has succeeded. */
	uint64_t handle;
	bool freed;
	/* It is no longer a root, and may be given to another block. */
	bool dropped;
	/* Where the block was last seen. */
	uint64_t offset;
	/* Not 0 while its allocation is waiting. */
	uint64_t ticket;
	/* The next block whose name differs from this one's only in letter case. */
	struct named_block *next_spelling;
	char name[];
};

/* The heap that steps of one origin expect. */
struct dialect {
	/* Stands in for a missing `heap` line. */
	const char *description;
	/* It counts single bytes, and searches a list of holes. */
	bool textbook;
};

/* What a step prepares for those that follow. A heap comes before its holes. */
enum setup {
	SETUP_NONE,
	SETUP_HOLES,
	SETUP_HEAP,
};

struct script {
	const char *source;
	struct script_options options;
	unsigned long line;
	bool ended;
	bool malformed;
	bool dynamic_scope;
	bool has_heap_line;
	unsigned long failed_expectations, first_failed_line;

	/* The last step that was not an `expect`: its refusal, and what it read. */
	struct refusal last;
	GString *last_value;
	enum setup last_setup;

	/*
	 * If that step had to succeed and no `expect` has allowed its refusal: its line.
	 * Otherwise 0.
	 */
	unsigned long halt_line;
	/* At the prompt a failed set-up ends nothing, but no answer comes until it is redone. */
	enum setup failed_setup;

	/* From here on, all is reset by a `heap` step. */
	int heap;
	struct kheap_info info;
	/* The description as chosen, before a dialect added to it. */
	char *description;
	const struct dialect *dialect;
	/* The heap is bare only because it could not have its bytes. */
	bool outgrew_region;
	GHashTable *names;
	/* The handles, as uint64_t, of what `holes` put between and after the holes. */
	GArray *separators;
	/*
	 * NULL until a step has used procedures. That step sets it to a function which returns
	 * the label of an activation record, such as "fact#2", or NULL if @handle is no record.
	 */
	const char *(*record_label)(struct script *script, uint64_t handle);
	/* For steps to keep state of their own in, with g_datalist_set_data_full(). */
	GData *data;
};

struct step_type;

struct step {
	struct script *script;
	const struct step_type *type;
	/* NULL, or the words that come before the type's name. */
	const char *prefix;
	/* "op" in the row. A step may change it before it is ready. */
	const char *op;
	const char *text;
	/* The words not yet taken. */
	char *rest;
	/* For the step's own fields; NULL unless JSON is wanted and the step is ready. */
	struct json_object *row;
	/* Its error is 0 unless the step was refused. */
	struct refusal refusal;
	char *message;
	bool malformed;
	bool shown;
	/* An `expect` leaves the script's record of the last step alone. */
	bool observes_only;
	/*
	 * If set, a refusal stops the script, since later answers would be wrong. A refused
	 * set-up always does.
	 */
	bool must_succeed;
	enum setup setup;
	/* For --explain: what was asked of the policy, and whether to keep quiet about it. */
	struct kheap_block request;
	struct kheap_placement placement;
	bool unexplained;
};

struct step_type {
	const char *name;
	const char *operands;
	const char *summary;
	void (*run)(struct step *step);
};

extern const struct step_type *const __start_kheap_steps[];
extern const struct step_type *const __stop_kheap_steps[];
#define REGISTER_STEP(type) REGISTRY_ADD(kheap_steps, type)

/* A KEY=VALUE word of `alloc`. */
struct alloc_option {
	const char *key;
	const char *(*parse)(const char *text, uint64_t *value);
	void (*apply)(struct kheap_block *request, uint64_t value);
};

extern const struct alloc_option *const __start_kheap_alloc_options[];
extern const struct alloc_option *const __stop_kheap_alloc_options[];
#define REGISTER_ALLOC_OPTION(option) REGISTRY_ADD(kheap_alloc_options, option)

/* The word after `expect` picks one of these, which is written like a step. */
extern const struct step_type *const __start_kheap_expectations[];
extern const struct step_type *const __stop_kheap_expectations[];
#define REGISTER_EXPECTATION(type) REGISTRY_ADD(kheap_expectations, type)

/* script.c: running steps, and their results */

/* Runs one more step on the current line, with a row of its own. */
void script_run_step(struct script *script, const struct step_type *type, const char *text,
		     const char *operands);

/* Ends the parsing. If true, the step is to run, and there is a heap. */
bool step_ready(struct step *step);
bool step_ready_for(struct step *step, const struct dialect *dialect);
/* The same for a step that needs no heap. */
bool step_parsed(struct step *step);

/* Reports a syntax error, unless the step has one already. */
void step_malformed(struct step *step, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets the result in words. The old @step->message may be among them. */
void step_say(struct step *step, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* @error is a positive errno. */
void step_refuse(struct step *step, int error, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Prints the step's line now. If true, text is wanted, and the step may print more. */
bool step_show(struct step *step);

/* words.c: @what names the word in messages; after a mistake they return "" or 0 */

typedef const char *(*value_parser)(const char *text, uint64_t *value);

bool step_has_words(const struct step *step);
const char *take_word(struct step *step, const char *what);
/* One word, or two that make one value: "300 KB", or "best fit". */
const char *take_phrase(struct step *step, const char *what);
/* A word, and the ':' or '=' that may stand between it and its value. */
const char *take_label(struct step *step, const char *what);
void skip_sign(struct step *step);
const char *take_rest(struct step *step, const char *what);
uint64_t take_value(struct step *step, const char *what, value_parser parse);
/* It takes a unit that stands apart. Where a name or text follows, use take_value(). */
uint64_t take_size(struct step *step, const char *what);
/* Takes the next word only if it is @keyword. */
bool take_keyword(struct step *step, const char *keyword);
/* Takes KEY=VALUE, and returns the key. */
const char *take_option(struct step *step, const char **value);
/* The rest of the line; in double quotes, it may hold C's escapes. Free it. */
GString *take_text(struct step *step);
uint64_t parse_operand(struct step *step, const char *what, const char *text, value_parser parse);
/* As step_malformed(), and adds the step's form. */
void step_bad_usage(struct step *step, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Reports the next word as one too many. */
void step_unexpected(struct step *step);
/* Words to add to such a report if the line looks like a list of steps; or "". */
const char *step_list_hint(const struct step *step);

/* names.c */

/* For hash tables whose keys are names in any letter case. */
guint name_hash(const void *name);
gboolean name_equal(const void *a, const void *b);
GHashTable *names_new(void);
/* Refuses the step and returns NULL if the name has never had a block. */
struct named_block *step_block(struct step *step, const char *name);
/* The same for a step's second block, whose name goes in the row under @key. */
struct named_block *step_other_block(struct step *step, const char *key, const char *name);
/* NULL if the script has never used the name. */
struct named_block *script_find_name(const struct script *script, const char *name);
/* Brings a live block's offset up to date, since compaction may have moved it. */
void script_track(const struct script *script, struct named_block *block);
/* step_ready(), then step_block(). */
struct named_block *step_ready_block(struct step *step, const char *name);
/* Refuses the step and returns NULL if the name has a live block. */
struct named_block *step_new_block(struct step *step, const char *name);
/* Refuses the step if @err, from a call on @block, says so. Returns true if it does not. */
bool step_check_handle(struct step *step, const struct named_block *block, int err);

/* heap.c */

/* Makes sure that there is a heap which suits @dialect, which may be NULL. */
bool step_need_heap(struct step *step, const struct dialect *dialect);
/* Remakes an unused heap, if that leaves room for @count holes of these sizes. */
bool step_suit_heap(struct step *step, const uint64_t *sizes, size_t count);
void script_drop_heap(struct script *script);
/* The bytes that the heap charges to each block. */
uint64_t script_header_size(const struct script *script);

/* holes.c */

/*
 * After `holes`, adds to the step's result which of them the block at @place lies in.
 * If @just_cut, nothing has happened since its allocation.
 */
void step_mention_hole(struct step *step, const struct kheap_block *place, bool just_cut);

/* page_steps.c */

/* Runs a line such as "P1 = 212K". Returns false if @text has another form. */
bool script_run_equation(struct script *script, const char *text);

/* block_steps.c */

/* Takes SIZE and the options of `alloc` into @step->request. */
void take_request(struct step *step);
/* `alloc`, which takes @step->request, and `free`, once they are ready. */
bool step_alloc(struct step *step, const char *name);
bool step_free(struct step *step, const char *name);
/* Gives @block's name to the block at @place, and reports where that is. */
void step_name_block(struct step *step, struct named_block *block, const struct kheap_block *place);

/* reclaim_steps.c: `compact` or `collect`, once it is ready */

void step_reclaim(struct step *step, reclaim_action action);

/* wait_steps.c */

/* As kheap_alloc() on @step->request; or -EINPROGRESS, with @block now waiting. */
int step_alloc_or_wait(struct step *step, struct named_block *block);
void script_report_grants(struct script *script, const struct step_type *after);

/* stack_steps.c */

/* What is on top of a stack heap, in words; NULL under another policy. Free it. */
char *script_top_name(struct script *script);
/* If a stack heap refused to change the block @name, says which is on top, by its name. */
void step_mention_top(struct step *step, const char *name);

/* expect.c */

void expectation_failed(struct step *step, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* explain.c */

/* Empties the heap's journal into the step's row or text. */
void step_explain(struct step *step);

/* prompt.c */

int script_run_prompt(const struct script_options *options);

#endif
