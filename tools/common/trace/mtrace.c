// SPDX-License-Identifier: GPL-2.0
/*
 * glibc's mtrace log. Numbers are hexadecimal, and "@ CALLER[ADDRESS]" may come first.
 *
 *	+ POINTER SIZE		malloc
 *	- POINTER		free
 *	< POINTER		realloc, from here...
 *	> POINTER SIZE		...to here
 *	! POINTER SIZE		a realloc that failed
 */
#include <string.h>

#include "reader.h"

struct mtrace {
	bool in_realloc;
	uint64_t from;
	uint64_t highest_pointer;
};

static bool recognises(const char *line)
{
	return *line && strchr("=@+-<", *line) && is_blank(line[1]) &&
	       (strchr("=@", *line) || !g_ascii_strncasecmp(skip_blanks(line + 1), "0x", 2));
}

static bool take_hex(struct reader *reader, char **text, const char *what, uint64_t *number)
{
	const char *word = next_word(text);

	if (!*word)
		return input_fail(reader->in, "the %s is missing", what);
	return scan_pointer(word, number) ||
	       input_fail(reader->in, "the %s '%.60s' is not a hexadecimal number", what, word);
}

static bool apply(struct reader *reader, char sign, uint64_t pointer, uint64_t size)
{
	struct builder *builder = &reader->builder;
	struct block_name name = block_name(0, pointer);
	struct mtrace *mtrace = reader->state;

	if (mtrace->in_realloc != (sign == '>'))
		return input_fail(reader->in, "a realloc is a '<' line and then a '>' line");
	mtrace->in_realloc = sign == '<';
	mtrace->highest_pointer = MAX(mtrace->highest_pointer, pointer);
	builder->trace->ops_read += sign != '<';
	if (sign == '<')
		mtrace->from = pointer;
	else if (sign == '-')
		builder_free(builder, name);
	else if (sign == '+' && pointer)
		builder_alloc(builder, name, size, 0);
	else if (sign == '>' && pointer)
		builder_realloc(builder, block_name(0, mtrace->from), name, size);
	return true;
}

static bool read_line(struct reader *reader, char *line)
{
	uint64_t pointer, size = 0;
	const char *sign;

	if (*line == '=' || *line == '#')
		return true;
	if (*line == '@') {
		/* From the right, since the caller's path may hold anything. */
		line = strrchr(line, ']');
		if (!line)
			return input_fail(reader->in, "the line ends in the caller's name");
		line++;
	}
	sign = next_word(&line);
	if (!*sign || sign[1] || !strchr("+-<>!", *sign))
		return input_fail(reader->in, "'%.60s' is not an operation: + - < > or !", sign);
	if (!take_hex(reader, &line, "pointer", &pointer))
		return false;
	if (*sign != '-' && *sign != '<' && !take_hex(reader, &line, "size", &size))
		return false;
	if (*skip_blanks(line))
		return input_fail(reader->in, "unexpected '%.60s' after the operation",
				  next_word(&line));
	return apply(reader, *sign, pointer, size);
}

/* The pointer of a free has lost no digit if it is as long as the longest so far. */
static bool is_whole(const struct reader *reader, const char *line, const char *word)
{
	const struct mtrace *mtrace = reader->state;
	uint64_t number;

	if (word - line < 2 || word[-2] != '-')
		return false;
	return scan_number(word, 16, &number) && number && mtrace->highest_pointer &&
	       __builtin_clzll(number) / 4 <= __builtin_clzll(mtrace->highest_pointer) / 4;
}

static void finish(struct reader *reader)
{
	const struct mtrace *mtrace = reader->state;

	if (mtrace->in_realloc)
		reader_warn(reader, "the log ends in the middle of a realloc");
}

const struct trace_form mtrace_form = {
	.recognises = recognises,
	.state_size = sizeof(struct mtrace),
	.read_line = read_line,
	.is_whole = is_whole,
	.finish = finish,
};
