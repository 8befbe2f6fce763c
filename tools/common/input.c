// SPDX-License-Identifier: GPL-2.0
/*
 * This drives inflate() itself because gzread() waits until its buffer is
 * full, and a script that arrives through a pipe must run as each line comes.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "input.h"

#define CHUNK		65536
#define GZIP_FIRST_BYTE	0x1f
#define GZIP_WINDOW	(16 + MAX_WBITS)
#define UTF8_BOM	"\xef\xbb\xbf"

struct input_state {
	int fd;
	off_t file_size;
	off_t consumed;
	bool gzip;
	bool in_member;		/* the gzip data may not end here */
	bool after_cr;		/* a line feed that follows belongs to the last line */
	bool ended;
	z_stream zlib;
	char *next, *end;	/* the unread part of @text; a NUL follows it */
	unsigned char packed[CHUNK];
	char text[INPUT_LINE_MAX + CHUNK + 1];
};

bool input_fail(struct input *in, const char *format, ...)
{
	int used;
	va_list args;

	if (in->line)
		used = snprintf(in->error, sizeof(in->error), "%.700s:%lu: ", in->name, in->line);
	else
		used = snprintf(in->error, sizeof(in->error), "%.700s: ", in->name);
	va_start(args, format);
	vsnprintf(in->error + used, sizeof(in->error) - used, format, args);
	va_end(args);
	return false;
}

bool input_open(struct input *in, const char *path)
{
	bool standard = !strcmp(path, "-");
	struct input_state *state;
	struct stat status;

	*in = (struct input){ .name = standard ? "standard input" : path };
	state = g_new0(struct input_state, 1);
	in->state = state;
	state->next = state->text;
	state->end = state->text;
	state->fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			       open(path, O_RDONLY | O_CLOEXEC);

	if (state->fd < 0 || fstat(state->fd, &status))
		input_fail(in, "%s", strerror(errno));
	else if (S_ISDIR(status.st_mode))
		input_fail(in, "this is a folder; name the files in it");
	else if (S_ISREG(status.st_mode))
		state->file_size = status.st_size;

	if (in->error[0])
		input_close(in);
	return !in->error[0];
}

void input_close(struct input *in)
{
	struct input_state *state = in->state;

	if (!state)
		return;
	if (state->gzip)
		inflateEnd(&state->zlib);
	if (state->fd >= 0)
		close(state->fd);
	g_free(state);
	in->state = NULL;
}

double input_progress(const struct input *in)
{
	const struct input_state *state = in->state;

	return state->file_size ? (double)state->consumed / state->file_size : -1;
}

/*
 * read_raw(), read_packed() and read_text() return how many bytes they stored, which is 0 at
 * the end or after an error.
 */
static size_t read_raw(struct input *in, void *to)
{
	ssize_t count;

	/* Whoever writes our input may be waiting for the last answer. */
	fflush(stdout);
	count = read(in->state->fd, to, CHUNK);
	if (count < 0)
		return input_fail(in, "%s", strerror(errno));
	in->state->consumed += count;
	return count;
}

static size_t read_packed(struct input *in, char *to)
{
	struct input_state *state = in->state;
	z_stream *zlib = &state->zlib;

	zlib->next_out = (unsigned char *)to;
	zlib->avail_out = CHUNK;
	for (;;) {
		int result;

		state->in_member |= zlib->avail_in > 0;
		result = inflate(zlib, Z_SYNC_FLUSH);
		if (result == Z_STREAM_END) {
			state->in_member = false;
			inflateReset(zlib);
		} else if (result != Z_OK && result != Z_BUF_ERROR) {
			return input_fail(in, "the gzip data is damaged: %s",
					  zlib->msg ?: zError(result));
		}
		if (zlib->avail_out < CHUNK)
			return CHUNK - zlib->avail_out;
		if (zlib->avail_in)
			continue;

		zlib->next_in = state->packed;
		zlib->avail_in = read_raw(in, state->packed);
		if (!zlib->avail_in && state->in_member && !in->error[0])
			input_fail(in, "the gzip data is cut short; copy or record the file again");
		if (!zlib->avail_in)
			return 0;
	}
}

static size_t read_text(struct input *in, char *to)
{
	struct input_state *state = in->state;
	bool first = !state->consumed;
	size_t count;

	if (state->gzip)
		return read_packed(in, to);

	count = read_raw(in, to);
	if (!first || !count || to[0] != GZIP_FIRST_BYTE)
		return count;

	if (inflateInit2(&state->zlib, GZIP_WINDOW) != Z_OK)
		return input_fail(in, "%s", strerror(ENOMEM));
	state->gzip = true;
	state->zlib.next_in = memcpy(state->packed, to, count);
	state->zlib.avail_in = count;
	return read_packed(in, to);
}

static void refill(struct input *in)
{
	struct input_state *state = in->state;
	size_t kept = state->end - state->next;
	size_t added;

	state->next = memmove(state->text, state->next, kept);
	added = read_text(in, state->text + kept);
	state->end = state->text + kept + added;
	*state->end = '\0';
	state->ended = !added;
}

static bool is_utf16(const char *text)
{
	return !memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2);
}

/* Returns the line that ends at @stop, if it is text. */
static char *take_line(struct input *in, char *stop)
{
	struct input_state *state = in->state;
	char *line = state->next;

	in->line++;
	if (in->line == 1 && is_utf16(line))
		input_fail(in, "this is UTF-16 text; save it as UTF-8, or use `iconv -f UTF-16`");
	else if (stop - line > INPUT_LINE_MAX)
		input_fail(in, "the line is longer than the limit of %d bytes", INPUT_LINE_MAX);
	else if (!*stop && stop < state->end)
		input_fail(in, "this holds a NUL byte, so it is not UTF-8 text or gzip");
	if (in->error[0])
		return NULL;

	in->unended = stop == state->end;
	state->after_cr = *stop == '\r';
	state->next = stop + (stop < state->end);
	*stop = '\0';
	/* A byte order mark can start any line, since people join files with cat. */
	if (line[0] == UTF8_BOM[0] && !strncmp(line, UTF8_BOM, strlen(UTF8_BOM)))
		line += strlen(UTF8_BOM);
	return line;
}

char *input_line(struct input *in)
{
	struct input_state *state = in->state;

	while (!in->error[0]) {
		char *stop;

		if (state->after_cr && state->next < state->end) {
			state->next += *state->next == '\n';
			state->after_cr = false;
		}
		stop = state->next + strcspn(state->next, "\r\n");
		if (stop < state->end || stop - state->next > INPUT_LINE_MAX)
			return take_line(in, stop);
		if (state->ended)
			return stop > state->next ? take_line(in, stop) : NULL;
		refill(in);
	}
	return NULL;
}
