// SPDX-License-Identifier: GPL-2.0
/*
 * The kmem and kheap events, as tracefs, trace-cmd and perf script print them:
 *
 *	TASK-PID [CPU] FLAGS TIME: EVENT: KEY=VALUE...
 *
 * What comes before the event's name varies, and other events are passed over.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "reader.h"

/* Heaps' ids name the other spaces. */
#define KMEM_SPACE UINT32_MAX

struct ftrace {
	uint64_t lost;
	bool has_space, mixed;
	uint32_t space;
	unsigned long refused;
};

struct event {
	const char *name;
	size_t length;
	bool (*read)(struct reader *reader, const char *fields);
};

/* Finds " KEY=", and moves *@fields to its value. Fields come in a fixed order. */
static inline bool find_field(struct reader *reader, const char **fields, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = *fields; (at = strchr(at, '=')); at++) {
		if ((size_t)(at - *fields) > length && is_blank(*(at - length - 1)) &&
		    !strncasecmp(at - length, key, length)) {
			*fields = at + 1;
			return true;
		}
	}
	return input_fail(reader->in, "the event has no '%s'", key);
}

static bool bad_field(struct reader *reader, const char *key, const char *value)
{
	return input_fail(reader->in, "%s '%.*s' is not a number", key,
			  (int)MIN(strcspn(value, " \t"), 60), value);
}

static inline bool take_decimal(struct reader *reader, const char **fields, const char *key,
				uint64_t *number)
{
	const char *end;

	*number = 0;
	if (!find_field(reader, fields, key))
		return false;
	end = scan_number(*fields, 10, number);
	return (end && ends_word(*end)) || bad_field(reader, key, *fields);
}

static void note_space(struct reader *reader, uint32_t space)
{
	struct ftrace *ftrace = reader->state;

	ftrace->mixed |= ftrace->has_space && ftrace->space != space;
	ftrace->has_space = true;
	ftrace->space = space;
}

static bool take_pointer(struct reader *reader, const char **fields, struct block_name *name)
{
	name->space = KMEM_SPACE;
	note_space(reader, name->space);
	if (!find_field(reader, fields, "ptr"))
		return false;
	if (scan_pointer(skip_blanks(*fields), &name->id))
		return true;
	if (strstr(*fields, "ptrval"))
		return input_fail(reader->in,
				  "the kernel hid the pointers; record with options/hash-ptr off");
	return bad_field(reader, "ptr", *fields);
}

static bool take_block(struct reader *reader, const char **fields, const char *key,
		       struct block_name *name)
{
	uint64_t heap;

	if (!take_decimal(reader, fields, "heap", &heap))
		return false;
	name->space = heap;
	note_space(reader, name->space);
	return take_decimal(reader, fields, key, &name->id);
}

static bool read_kmalloc(struct reader *reader, const char *fields)
{
	struct block_name name;
	uint64_t size;

	if (!take_pointer(reader, &fields, &name) ||
	    !take_decimal(reader, &fields, "bytes_req", &size))
		return false;
	if (name.id)
		builder_alloc(&reader->builder, name, size, 0);
	return true;
}

static bool read_kfree(struct reader *reader, const char *fields)
{
	struct block_name name;

	if (!take_pointer(reader, &fields, &name))
		return false;
	builder_free(&reader->builder, name);
	return true;
}

static bool read_heap_alloc(struct reader *reader, const char *fields)
{
	struct block_name name;
	uint64_t size, align;

	if (!take_block(reader, &fields, "offset", &name) ||
	    !take_decimal(reader, &fields, "size", &size) ||
	    !take_decimal(reader, &fields, "align", &align))
		return false;
	builder_alloc(&reader->builder, name, size, align);
	return true;
}

static bool read_heap_realloc(struct reader *reader, const char *fields)
{
	struct block_name from;
	uint64_t offset, size;

	if (!take_block(reader, &fields, "old", &from) ||
	    !take_decimal(reader, &fields, "offset", &offset) ||
	    !take_decimal(reader, &fields, "size", &size))
		return false;
	builder_realloc(&reader->builder, from, block_name(from.space, offset), size);
	return true;
}

static bool read_heap_free(struct reader *reader, const char *fields)
{
	struct block_name name;

	if (!take_block(reader, &fields, "offset", &name))
		return false;
	builder_free(&reader->builder, name);
	return true;
}

static bool read_heap_fail(struct reader *reader, const char *fields G_GNUC_UNUSED)
{
	struct ftrace *ftrace = reader->state;

	ftrace->refused++;
	return true;
}

#define EVENT(name, read) { #name, sizeof(#name) - 1, read }

static const struct event events[] = {
	EVENT(kmalloc, read_kmalloc),
	EVENT(kfree, read_kfree),
	EVENT(kmem_cache_alloc, read_kmalloc),
	EVENT(kmem_cache_free, read_kfree),
	EVENT(kmalloc_node, read_kmalloc),
	EVENT(kmem_cache_alloc_node, read_kmalloc),
	EVENT(kheap_alloc, read_heap_alloc),
	EVENT(kheap_realloc, read_heap_realloc),
	EVENT(kheap_free, read_heap_free),
	EVENT(kheap_fail, read_heap_fail),
};

/* The first known event whose name, as a whole word, comes before a colon. */
static const struct event *find_event(const char *line, const char **fields)
{
	for (const char *colon = line; (colon = strchr(colon, ':')); colon++) {
		if (colon == line || !g_ascii_isalpha(colon[-1]))
			continue;
		for (const struct event *event = events; event < events + G_N_ELEMENTS(events);
		     event++) {
			const char *name;

			if ((size_t)(colon - line) < event->length)
				continue;
			name = colon - event->length;
			if ((name == line || is_blank(name[-1]) || name[-1] == ':') &&
			    !strncasecmp(name, event->name, event->length)) {
				*fields = colon + 1;
				return event;
			}
		}
	}
	return NULL;
}

/* How many events a line that is not one says were lost. */
static uint64_t count_lost(const char *line)
{
	uint64_t kept, count;
	int end = 0;

	if (sscanf(line, "# entries-in-buffer/entries-written: %" SCNu64 "/%" SCNu64,
		   &kept, &count) == 2)
		return count > kept ? count - kept : 0;
	if (sscanf(line, "CPU:%*u [LOST %" SCNu64, &count) == 1)
		return count;
	if (sscanf(line, "CPU:%*u [%" SCNu64 " EVENTS DROPPED%n", &count, &end) == 1 && end)
		return count;
	return strstr(line, "[LOST EVENTS]") || strstr(line, "[EVENTS DROPPED]");
}

static bool claims(const char *line)
{
	/* What trace-cmd prints first, a note of lost events, or any other event. */
	static const char others[] =
		"^(cpus=|version = |CPU[ :])\\d|^[^#]*\\[\\d+\\][^#]* [\\d.]+: ";
	const char *fields;

	if (*line == '#')
		return !g_ascii_strncasecmp(skip_blanks(line + 1), "tracer:", strlen("tracer:"));
	return find_event(line, &fields) ||
	       g_regex_match_simple(others, line, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static bool read_line(struct reader *reader, char *line)
{
	struct ftrace *ftrace = reader->state;
	const struct event *event = NULL;
	const char *fields;

	if (*line != '#')
		event = find_event(line, &fields);
	if (!event) {
		ftrace->lost += count_lost(line);
		return true;
	}
	reader->builder.trace->ops_read++;
	return event->read(reader, fields);
}

static void finish(struct reader *reader)
{
	const struct ftrace *ftrace = reader->state;

	if (ftrace->lost)
		reader_warn(reader, "the kernel lost %" PRIu64 " events; use a larger buffer",
			    ftrace->lost);
	if (ftrace->mixed)
		reader_warn(reader, "the events are of several heaps, and are replayed as of one");
	if (ftrace->refused)
		reader_warn(reader, "requests that the heap refused are left out: %lu",
			    ftrace->refused);
}

const struct trace_form ftrace_form = {
	.claims = claims,
	.state_size = sizeof(struct ftrace),
	.read_line = read_line,
	.finish = finish,
};
