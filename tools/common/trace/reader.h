/* SPDX-License-Identifier: GPL-2.0 */
/* Turning lines into a trace. Each form of file is a struct trace_form, in a file of its own. */
#ifndef KHEAP_TRACE_READER_H
#define KHEAP_TRACE_READER_H

#include "builder.h"
#include "common/input.h"

struct reader {
	/* The file being read. It knows the line's number, and holds the first error. */
	struct input *in;
	struct builder builder;
	/* NULL until a line shows which it is. */
	const struct trace_form *form;
	/* Private to the form. */
	void *state;
	/* A trace may be empty only if it says so. */
	bool may_be_empty;
	GPtrArray *warnings;
};

struct trace_form {
	/* Does a file that starts with this line, less its indentation, have this form? */
	bool (*recognises)(const char *line);
	/* The size of &reader.state, which starts as zeroes. */
	size_t state_size;
	/* Takes a line that is not blank. Returns the result of input_fail(), or true. */
	bool (*read_line)(struct reader *reader, char *line);
	/* Optional: is @word, which ends @line and the file, known not to have been cut short? */
	bool (*is_whole)(const struct reader *reader, const char *line, const char *word);
	/* Optional: adds warnings at the end. */
	void (*finish)(struct reader *reader);
};

extern const struct trace_form rep_form, mtrace_form, ftrace_form;

/* For a reader of rep_form: returns whether the header counts the operations, and how many. */
bool rep_promised_ops(const struct reader *reader, uint64_t *count);

/* Something odd that may be on a million lines, and gets one warning. */
struct oddity {
	unsigned long first_line;
	unsigned long count;
};

void reader_init(struct reader *reader, struct input *in);
void reader_use_form(struct reader *reader, const struct trace_form *form);

/* Returns false once there is an error. */
bool reader_line(struct reader *reader, char *line);

/*
 * Reads the input to its end or its first error, and returns NULL. If it is no
 * trace at all, returns at once the first line that is not blank or a comment.
 */
char *reader_read(struct reader *reader);

/* Ends the reading: prints the warnings and returns the trace, or NULL if there is an error. */
struct trace *reader_finish(struct reader *reader);

/* The same, but it closes the input, and exits on an error. */
struct trace *reader_finish_or_exit(struct reader *reader);

/* For the forms. */
void reader_warn(struct reader *reader, const char *format, ...) G_GNUC_PRINTF(2, 3);
void oddity_note(struct reader *reader, struct oddity *oddity);
void oddity_warn(struct reader *reader, const struct oddity *oddity, const char *message);

static inline bool is_blank(char letter)
{
	return letter == ' ' || letter == '\t';
}

static inline char *skip_blanks(const char *text)
{
	while (is_blank(*text))
		text++;
	return (char *)text;
}

static inline bool ends_word(char letter)
{
	return !letter || is_blank(letter);
}

/* Cuts the next word out of *@text, and moves past it. The word is empty at the line's end. */
char *next_word(char **text);

/*
 * Reads digits in base 10, or 16 with or without 0x, and returns what follows them; NULL if
 * there are none or too many. It is several times as fast as strtoull().
 */
static inline char *scan_number(const char *text, unsigned int base, uint64_t *number)
{
	const char *start;
	uint64_t value = 0;

	if (base == 16 && text[0] == '0' && (text[1] | 0x20) == 'x')
		text += 2;
	for (start = text; base == 16 ? g_ascii_isxdigit(*text) : g_ascii_isdigit(*text); text++) {
		/* Letters have bit 6 set, and count from 1 in their low bits. */
		unsigned int digit = (*text & 0xf) + (base == 16 ? 9 * (*text >> 6) : 0);

		if (__builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			return NULL;
	}
	*number = value;
	return text > start ? (char *)text : NULL;
}

/* A pointer as printf() and printk() write it, up to the end of its word. */
bool scan_pointer(const char *text, uint64_t *pointer);

#endif
