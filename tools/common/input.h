/* SPDX-License-Identifier: GPL-2.0 */
/* The one reader of users' text files, a line at a time. */
#ifndef KHEAP_INPUT_H
#define KHEAP_INPUT_H

#include <glib.h>
#include <stdbool.h>

#define INPUT_LINE_MAX 65536

/**
 * struct input - a file being read
 * @name: for messages: the path as given, or "standard input"
 * @line: the number of the line last returned, from 1
 * @unended: that line is the last and has no line ending, so it may have been cut short
 * @error: empty, or a whole message that starts with @name
 * @state: private
 */
struct input {
	const char *name;
	unsigned long line;
	bool unended;
	char error[1024];
	struct input_state *state;
};

/* Opens @path, or standard input for "-". On false, see @in->error; there is nothing to close. */
bool input_open(struct input *in, const char *path);

/*
 * The next line, unpacked if the file is gzip, without its ending or a byte order mark. The
 * caller may change it, until the next call. NULL at the end, or once @in->error is set.
 */
char *input_line(struct input *in);

/* Sets @in->error to "NAME:LINE: MESSAGE", and returns false. */
bool input_fail(struct input *in, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The share of the file read so far, from 0 to 1; negative for a pipe. */
double input_progress(const struct input *in);

/* @in->error stays readable. */
void input_close(struct input *in);

#endif
