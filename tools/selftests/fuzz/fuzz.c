// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"

static GString *written;

static void collect(const void *bytes, size_t length)
{
	g_string_append_len(written, bytes, length);
}

static GString *text_of(const struct trace *trace)
{
	written = g_string_new(NULL);
	trace_write(trace, true, collect);
	return written;
}

/* There is one file, and each call replaces its contents. */
static const char *file_of(const void *bytes, size_t length)
{
	static char path[32];
	static int fd;

	if (!*path) {
		fd = memfd_create("fuzz", 0);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	}
	if (ftruncate(fd, length) || pwrite(fd, bytes, length, 0) != (ssize_t)length)
		abort();
	return path;
}

static struct trace *read_trace(const char *path, const struct trace_form *form)
{
	struct reader reader;
	struct trace *trace;
	struct input in;

	g_assert(input_open(&in, path));
	reader_init(&reader, &in);
	if (form)
		reader_use_form(&reader, form);
	reader_read(&reader);
	trace = reader_finish(&reader);
	input_close(&in);
	g_assert(!trace == !!in.error[0]);
	return trace;
}

static void check_sound(const struct trace *trace)
{
	g_autofree bool *live = g_new0(bool, trace->tags);

	for (size_t i = 0; i < trace->count; i++) {
		const struct trace_op *op = &trace->ops[i];

		g_assert(op->tag < trace->tags);
		g_assert(live[op->tag] == (op->code != KHEAP_OP_ALLOC));
		live[op->tag] = op->code != KHEAP_OP_FREE;
		g_assert(live[op->tag] == !!op->size);
	}
}

static void check_round_trip(const struct trace *trace)
{
	g_autoptr(GString) first = text_of(trace);
	struct trace *again = read_trace(file_of(first->str, first->len), NULL);
	g_autoptr(GString) second = text_of(again);

	g_assert(g_string_equal(first, second));
	trace_free(again);
}

void fuzz_trace(const char *path, const struct trace_form *form)
{
	struct trace *trace = read_trace(path, form);

	if (!trace)
		return;
	check_sound(trace);
	check_round_trip(trace);
	trace_free(trace);
}

int test_one_input(const uint8_t *bytes, size_t length) __asm__("LLVMFuzzerTestOneInput");

int test_one_input(const uint8_t *bytes, size_t length)
{
	fuzz(file_of(bytes, length));
	return 0;
}
