// SPDX-License-Identifier: GPL-2.0
/*
 * The malloc labs' form, in all its dialects:
 *
 *	a ID SIZE [align=N]
 *	r ID SIZE
 *	f ID [SIZE]
 *
 * Up to four numbers may come first. Dialects disagree on most of them, but the
 * last but one of four, and the last of two, always counts the operations.
 */
#include <string.h>

#include "reader.h"
#include "size.h"

#define HEADER_MAX 4

struct rep {
	uint64_t header[HEADER_MAX];
	unsigned int header_length;
	bool has_size;
	uint64_t last_size;
	struct oddity no_size;
	struct oddity still_live;
};

static bool at_end(const char *text)
{
	text = skip_blanks(text);
	return !*text || *text == '#';
}

static bool starts_operation(const char *line)
{
	char letter = *line | 0x20;

	return (letter == 'a' || letter == 'r' || letter == 'f') && ends_word(line[1]);
}

static bool claims(const char *line)
{
	return g_ascii_isdigit(*line) || starts_operation(line);
}

/* Nearly every number is plain decimal, and @parse is for the rest. */
static inline bool take_number(struct reader *reader, char **text, const char *what,
			       const char *(*parse)(const char *, uint64_t *), uint64_t *number)
{
	char *end = scan_number(skip_blanks(*text), 10, number);
	const char *word, *problem;

	if (end && (ends_word(*end) || *end == '#')) {
		*text = end;
		return true;
	}
	if (at_end(*text))
		return input_fail(reader->in, "the %s is missing", what);
	word = next_word(text);
	problem = parse(word, number);
	return !problem || input_fail(reader->in, "the %s '%.60s' %s", what, word, problem);
}

static bool expect_end(struct reader *reader, char *text)
{
	return at_end(text) ||
	       input_fail(reader->in, "unexpected '%.60s' after the operation", next_word(&text));
}

static bool read_header(struct reader *reader, char *text)
{
	struct rep *rep = reader->state;

	while (!at_end(text)) {
		if (rep->header_length == HEADER_MAX)
			return input_fail(reader->in, "a header has at most %d numbers",
					  HEADER_MAX);
		if (!take_number(reader, &text, "header's number", parse_number,
				 &rep->header[rep->header_length++]))
			return false;
	}
	return true;
}

static bool take_size(struct reader *reader, char **text, uint64_t *size)
{
	struct rep *rep = reader->state;

	/* A widely used trace relies on its driver's scanf() leaving the variable alone. */
	if (rep->has_size && at_end(*text))
		oddity_note(reader, &rep->no_size);
	else if (!take_number(reader, text, "size", parse_size, &rep->last_size))
		return false;
	rep->has_size = true;
	*size = rep->last_size;
	return true;
}

static bool take_alignment(struct reader *reader, char **text, uint64_t *align)
{
	static const char key[] = "align=";

	*align = 0;
	*text = skip_blanks(*text);
	if (!**text || g_ascii_strncasecmp(*text, key, strlen(key)))
		return true;
	*text += strlen(key);
	if (!take_number(reader, text, "alignment", parse_size, align))
		return false;
	return !(*align & (*align - 1)) ||
	       input_fail(reader->in, "the alignment %" PRIu64 " is not a power of two", *align);
}

static bool read_alloc(struct reader *reader, char *text)
{
	struct rep *rep = reader->state;
	uint64_t id, size, align;

	if (!take_number(reader, &text, "id", parse_number, &id) ||
	    !take_size(reader, &text, &size) || !take_alignment(reader, &text, &align))
		return false;
	if (builder_alloc(&reader->builder, block_name(0, id), size, align))
		oddity_note(reader, &rep->still_live);
	return expect_end(reader, text);
}

static bool read_realloc(struct reader *reader, char *text)
{
	uint64_t id, size;

	if (!take_number(reader, &text, "id", parse_number, &id) ||
	    !take_size(reader, &text, &size))
		return false;
	builder_realloc(&reader->builder, block_name(0, id), block_name(0, id), size);
	return expect_end(reader, text);
}

static bool read_free(struct reader *reader, char *text)
{
	uint64_t id, size;

	text = skip_blanks(text);
	if (text[0] == '-' && text[1] == '1' && ends_word(text[2]))
		text += 2;
	else if (take_number(reader, &text, "id", parse_number, &id))
		builder_free(&reader->builder, block_name(0, id));
	else
		return false;
	return at_end(text) ||
	       (take_number(reader, &text, "size", parse_size, &size) && expect_end(reader, text));
}

static bool read_line(struct reader *reader, char *line)
{
	struct trace *trace = reader->builder.trace;

	if (*line == '#')
		return true;
	if (!trace->ops_read && g_ascii_isdigit(*line))
		return read_header(reader, line);
	if (!starts_operation(line))
		return input_fail(reader->in, "'%.60s' is not an operation: a, r or f",
				  next_word(&line));
	trace->ops_read++;
	switch (*line | 0x20) {
	case 'a':
		return read_alloc(reader, line + 1);
	case 'r':
		return read_realloc(reader, line + 1);
	default:
		return read_free(reader, line + 1);
	}
}

static void finish(struct reader *reader)
{
	size_t found = reader->builder.trace->ops_read;
	const struct rep *rep = reader->state;
	uint64_t promised = rep->header[rep->header_length / 2];

	oddity_warn(reader, &rep->no_size, "the size is missing, so the last one is used again");
	oddity_warn(reader, &rep->still_live, "the id is still live, so its old block is freed");
	if (rep->header_length != 2 && rep->header_length != HEADER_MAX)
		return;
	reader->may_be_empty = !promised;
	if (promised != found)
		reader_warn(reader, "the header says %" PRIu64 " operations, but there are %zu",
			    promised, found);
}

const struct trace_form rep_form = {
	.claims = claims,
	.state_size = sizeof(struct rep),
	.read_line = read_line,
	.finish = finish,
};
