// SPDX-License-Identifier: GPL-2.0
/*
 * The malloc labs' form, in all its dialects:
 *
 *	a ID SIZE [align=N] [within=LOW:HIGH] [boundary=N] [from=top] [exact]
 *	a ID SIZE at=OFFSET
 *	r ID SIZE [in-place]
 *	f ID [SIZE]
 *
 * Up to four numbers may come first. Dialects disagree on most of them, but the
 * last but one of four, and the last of two, always counts the operations.
 * The facts of a recording, each a line of KEY=N, also come before the operations.
 */
#include <string.h>

#include "common/size.h"
#include "reader.h"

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

/* Moves *@text past @word, if that comes next. */
static inline bool take_word(char **text, const char *word)
{
	char *start = skip_blanks(*text);

	if (!*start || g_ascii_strncasecmp(start, word, strlen(word)))
		return false;
	*text = start + strlen(word);
	return true;
}

/* Moves *@text past the KEY= of a fact, and returns which it is; FACTS if there is none. */
static enum trace_fact take_fact_key(char **text)
{
	for (enum trace_fact fact = 0; fact < FACTS; fact++) {
		char *rest = *text;

		if (take_word(&rest, trace_fact_names[fact]) && take_word(&rest, "=")) {
			*text = rest;
			return fact;
		}
	}
	return FACTS;
}

/* A script may start with "1. alloc A 100" or "A = 100K", and neither is a trace's line. */
static bool recognises(const char *line)
{
	char *text = (char *)line;

	if (g_ascii_isdigit(*line))
		return !g_regex_match_simple("^[0-9]+[.)](?![0-9])", line, G_REGEX_RAW, 0);
	if (starts_operation(line))
		return !strspn(skip_blanks(line + 1), "=:");
	return take_fact_key(&text) != FACTS;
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

static bool take_power_of_two(struct reader *reader, char **text, const char *what,
			      uint64_t *number)
{
	if (!take_number(reader, text, what, parse_size, number))
		return false;
	return !(*number & (*number - 1)) ||
	       input_fail(reader->in, "the %s %" PRIu64 " is not a power of two", what, *number);
}

static bool read_fact(struct reader *reader, char *text)
{
	struct trace *trace = reader->builder.trace;
	enum trace_fact fact = take_fact_key(&text);
	const char *key;
	bool taken;

	if (fact == FACTS)
		return input_fail(reader->in, "'%.60s' is not an operation: a, r or f",
				  next_word(&text));
	key = trace_fact_names[fact];
	if (trace->ops_read)
		return input_fail(reader->in, "%s= has to come before the operations", key);
	if (fact == FACT_GRANULE)
		taken = take_power_of_two(reader, &text, key, &trace->facts[fact]);
	else
		taken = take_number(reader, &text, "value", parse_number, &trace->facts[fact]);
	return taken && (at_end(text) || input_fail(reader->in, "%s= needs its own line", key));
}

static bool take_window(struct reader *reader, char **text, struct kheap_placement *placement)
{
	const char *word = next_word(text), *problem;
	uint64_t low, high;

	problem = parse_window(word, &low, &high);
	if (!problem && low >= high)
		problem = "is empty";
	if (problem)
		return input_fail(reader->in, "the window '%.60s' %s", word, problem);
	placement->low = low;
	placement->high = high;
	return true;
}

/* The words may come in any order. This stops at an unknown one, or at a second value. */
static bool take_constraints(struct reader *reader, char **text, uint64_t *align,
			     struct kheap_placement *placement)
{
	uint64_t boundary = 0;
	bool good = true;

	while (good && !at_end(*text)) {
		if (!*align && take_word(text, "align="))
			good = take_power_of_two(reader, text, "alignment", align);
		else if (!placement->high && take_word(text, "within="))
			good = take_window(reader, text, placement);
		else if (!boundary && take_word(text, "boundary="))
			good = take_power_of_two(reader, text, "boundary", &boundary);
		else if (take_word(text, "from=top"))
			placement->flags |= KHEAP_PLACE_TOP;
		else if (take_word(text, "exact"))
			placement->flags |= KHEAP_PLACE_EXACT;
		else
			break;
	}
	placement->boundary = boundary;
	return good;
}

static bool read_alloc(struct reader *reader, char *text)
{
	struct rep *rep = reader->state;
	struct kheap_placement placement = {};
	uint64_t id, size, offset, align = 0;
	bool was_live;

	if (!take_number(reader, &text, "id", parse_number, &id) ||
	    !take_size(reader, &text, &size))
		return false;
	if (take_word(&text, "at=")) {
		if (!take_number(reader, &text, "offset", parse_size, &offset))
			return false;
		was_live = builder_reserve(&reader->builder, block_name(0, id), size, offset);
	} else {
		if (!take_constraints(reader, &text, &align, &placement))
			return false;
		was_live = builder_place(&reader->builder, block_name(0, id), size, align,
					 &placement);
	}
	if (was_live)
		oddity_note(reader, &rep->still_live);
	return expect_end(reader, text);
}

static bool read_realloc(struct reader *reader, char *text)
{
	uint64_t id, size;

	if (!take_number(reader, &text, "id", parse_number, &id) ||
	    !take_size(reader, &text, &size))
		return false;
	if (take_word(&text, "in-place"))
		builder_realloc_in_place(&reader->builder, block_name(0, id), size);
	else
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
		return read_fact(reader, line);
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

bool rep_promised_ops(const struct reader *reader, uint64_t *count)
{
	const struct rep *rep = reader->state;

	*count = rep->header[rep->header_length / 2];
	return rep->header_length == 2 || rep->header_length == HEADER_MAX;
}

static void finish(struct reader *reader)
{
	size_t found = reader->builder.trace->ops_read;
	const struct rep *rep = reader->state;
	uint64_t promised;

	oddity_warn(reader, &rep->no_size, "the size is missing, so the last one is used again");
	oddity_warn(reader, &rep->still_live, "the id is still live, so its old block is freed");
	if (!rep_promised_ops(reader, &promised))
		return;
	reader->may_be_empty = !promised;
	if (promised != found)
		reader_warn(reader, "the header says %" PRIu64 " operations, but there are %zu",
			    promised, found);
}

const struct trace_form rep_form = {
	.recognises = recognises,
	.state_size = sizeof(struct rep),
	.read_line = read_line,
	.finish = finish,
};
