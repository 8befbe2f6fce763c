// SPDX-License-Identifier: GPL-2.0
/*
 * A log that a program wrote lacks its last line ending because the program was
 * killed or the disk was full, and "0x4" may then be the start of "0x400". A file
 * that a person saved may lack it too, and be whole. So the line is read if all
 * that it is needed for is sure to be there.
 */
#include <string.h>

#include "cut.h"

static void warn(struct reader *reader, const char *message)
{
	struct oddity line = {};

	oddity_note(reader, &line);
	oddity_warn(reader, &line, message);
}

static bool leave_out(struct reader *reader)
{
	warn(reader, "the file ends in the middle of this line, so it is left out");
	return true;
}

/*
 * People type this form by hand, so a missing line ending proves nothing. Only a header that
 * counts more operations shows that the file was cut.
 */
static bool read_malloc_lab_line(struct reader *reader, char *line)
{
	size_t ops_read = reader->builder.trace->ops_read;
	uint64_t promised;
	bool counted = rep_promised_ops(reader, &promised);

	/* This line belongs to the header. */
	if (!ops_read && g_ascii_isdigit(*line))
		return reader_line(reader, line);
	if (counted && promised > ops_read + 1)
		return leave_out(reader);
	if (!counted && !strchr(line, '#') && !is_blank(line[strlen(line) - 1]))
		warn(reader, "this line has no ending: check that its last number is whole");
	return reader_line(reader, line);
}

static char *last_word(char *line)
{
	char *word = line + strlen(line);

	while (word > line && !is_blank(word[-1]))
		word--;
	return word;
}

/* No pointer has more digits than these. */
static bool is_full_pointer(const char *word)
{
	return g_regex_match_simple("^ptr=(0x)?[0-9a-f]{16}$", word,
				    G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* Returns whether the words that are sure to be whole make an operation. */
static bool read_whole_words(struct reader *reader, char *line)
{
	struct trace *trace = reader->builder.trace;
	size_t before = trace->ops_read;
	char *word = last_word(line);

	if (!is_full_pointer(word) &&
	    !(reader->form->is_whole && reader->form->is_whole(reader, line, word)))
		*word = '\0';
	if (!*line || reader->form->read_line(reader, line))
		return trace->ops_read > before;
	reader->in->error[0] = '\0';
	trace->ops_read = before;
	return false;
}

bool cut_read_line(struct reader *reader, char *line)
{
	line = skip_blanks(line);
	/* Neither a comment nor mtrace's "= End" holds an operation. */
	if (!*line || strchr("#=", *line))
		return reader_line(reader, line);
	if (reader->form == &rep_form)
		return read_malloc_lab_line(reader, line);
	return read_whole_words(reader, line) || leave_out(reader);
}
