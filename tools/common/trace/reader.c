// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "common/error.h"
#include "common/progress.h"
#include "cut.h"
#include "reader.h"

#define LINES_BETWEEN_PROGRESS 16384

/*
 * The forms are tried in this order. ftrace comes first because its lines start with a task's
 * name, which can look like a line of any other form.
 */
static const struct trace_form *const forms[] = { &ftrace_form, &mtrace_form, &rep_form };

char *next_word(char **text)
{
	char *word = skip_blanks(*text);
	char *end = word;

	while (!ends_word(*end))
		end++;
	*text = end + !!*end;
	*end = '\0';
	return word;
}

bool scan_pointer(const char *text, uint64_t *pointer)
{
	const char *end = scan_number(text, 16, pointer);

	if (end)
		return ends_word(*end);
	*pointer = 0;
	return !g_ascii_strncasecmp(text, "(nil)", 5) || !g_ascii_strncasecmp(text, "(null)", 6);
}

void reader_warn(struct reader *reader, const char *format, ...)
{
	g_autofree char *message = NULL;
	va_list args;

	va_start(args, format);
	message = g_strdup_vprintf(format, args);
	va_end(args);
	g_ptr_array_add(reader->warnings,
			g_strdup_printf("%s: warning: %s", reader->in->name, message));
}

void oddity_note(struct reader *reader, struct oddity *oddity)
{
	if (!oddity->count++)
		oddity->first_line = reader->in->line;
}

void oddity_warn(struct reader *reader, const struct oddity *oddity, const char *message)
{
	g_autofree char *more = NULL;

	if (oddity->count > 1)
		more = g_strdup_printf(" (and on %lu more)", oddity->count - 1);
	if (oddity->count)
		g_ptr_array_add(reader->warnings,
				g_strdup_printf("%s:%lu: warning: %s%s", reader->in->name,
						oddity->first_line, message, more ?: ""));
}

void reader_init(struct reader *reader, struct input *in)
{
	*reader = (struct reader){ .in = in, .warnings = g_ptr_array_new_with_free_func(g_free) };
	builder_init(&reader->builder);
}

void reader_use_form(struct reader *reader, const struct trace_form *form)
{
	reader->form = form;
	reader->state = g_malloc0(form->state_size);
}

/* Returns false if the line shows that the file has none of the forms. */
static bool detect_form(struct reader *reader, const char *line)
{
	line = skip_blanks(line);
	for (size_t i = 0; i < G_N_ELEMENTS(forms) && !reader->form; i++)
		if (forms[i]->recognises(line))
			reader_use_form(reader, forms[i]);
	return reader->form || !*line || *line == '#';
}

bool reader_line(struct reader *reader, char *line)
{
	const struct trace *trace = reader->builder.trace;

	line = skip_blanks(line);
	if (*line && !reader->form->read_line(reader, line))
		return false;
	if (trace->ops_read > TRACE_OPS_MAX || reader->builder.full)
		return input_fail(reader->in, "the trace passes the limit of %d operations",
				  TRACE_OPS_MAX);
	return true;
}

char *reader_read(struct reader *reader)
{
	struct input *in = reader->in;
	char *line;

	while ((line = input_line(in))) {
		if (!reader->form && !detect_form(reader, line))
			return line;
		if (reader->form && !(in->unended ? cut_read_line : reader_line)(reader, line))
			break;
		if (in->line % LINES_BETWEEN_PROGRESS == 0)
			progress_show(input_progress(in), "reading %s", in->name);
	}
	return NULL;
}

struct trace *reader_finish(struct reader *reader)
{
	struct trace *trace = builder_finish(&reader->builder);
	struct input *in = reader->in;

	progress_clear();
	if (reader->form && reader->form->finish)
		reader->form->finish(reader);
	if (trace->facts[FACT_LOST])
		reader_warn(reader, "the kernel lost %" PRIu64 " events; use a larger buffer",
			    trace->facts[FACT_LOST]);
	if (trace->facts[FACT_TRUNCATED])
		reader_warn(reader, TRUNCATED_WARNING, trace->count);
	if (!in->error[0] && !trace->ops_read && !reader->may_be_empty) {
		in->line = 0;
		input_fail(in, "there are no allocations or frees in it");
	}
	if (in->error[0])
		g_clear_pointer(&trace, trace_free);
	for (size_t i = 0; trace && i < reader->warnings->len; i++)
		complain("%s", (char *)reader->warnings->pdata[i]);
	g_ptr_array_unref(reader->warnings);
	g_free(reader->state);
	return trace;
}

struct trace *reader_finish_or_exit(struct reader *reader)
{
	struct trace *trace = reader_finish(reader);

	input_close(reader->in);
	if (!trace)
		fail(EXIT_USAGE, NULL, "%s", reader->in->error);
	return trace;
}

struct trace *trace_load(const char *path)
{
	struct reader reader;
	struct trace *trace;
	struct input in;
	char *foreign;

	if (!input_open(&in, path))
		fail(EXIT_USAGE, NULL, "%s", in.error);
	reader_init(&reader, &in);
	foreign = reader_read(&reader);
	if (foreign)
		fail(EXIT_USAGE,
		     "A trace is a malloc lab, mtrace or ftrace file. A script goes to 'kheap run'.",
		     "%s:%lu: no trace starts with '%.60s'", in.name, in.line, foreign);
	trace = reader_finish_or_exit(&reader);
	trace->name = path;
	return trace;
}
