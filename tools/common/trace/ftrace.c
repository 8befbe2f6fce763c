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

#include "ftrace.h"

/* The name space of kmalloc's blocks. A heap's blocks are in the space of its id. */
#define KMEM_SPACE UINT32_MAX

struct ftrace {
	bool has_space, mixed;
	uint32_t space;
	/* NULL if every heap's events are wanted. */
	struct followed_heap *followed;
};

struct event {
	const char *name;
	size_t length;
	/* An event has one of these two readers. A heap's event starts with the heap's number. */
	bool (*read)(struct reader *reader, const char *fields);
	bool (*read_heap)(struct reader *reader, uint32_t heap, const char *fields);
};

/* Finds " KEY=", and moves *@fields to its value. Fields come in a fixed order. */
static inline bool seek_field(const char **fields, const char *key)
{
	size_t length = strlen(key);

	for (const char *at = *fields; (at = strchr(at, '=')); at++) {
		if ((size_t)(at - *fields) > length && is_blank(*(at - length - 1)) &&
		    !strncasecmp(at - length, key, length)) {
			*fields = at + 1;
			return true;
		}
	}
	return false;
}

static inline bool find_field(struct reader *reader, const char **fields, const char *key)
{
	return seek_field(fields, key) || input_fail(reader->in, "the event has no '%s'", key);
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

/* Is a field there, with this one digit? A text from an older module may lack it. */
static bool field_is(const char *fields, const char *key, char digit)
{
	return seek_field(&fields, key) && *fields == digit;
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

/* NULL unless the events are of a heap that is older than they are. */
static struct inherited *inherited_of(const struct reader *reader)
{
	const struct ftrace *ftrace = reader->state;

	return ftrace->followed ? ftrace->followed->inherited : NULL;
}

/* Before a free or realloc: if no event has made the block, it is older than the recording. */
static bool note_old_block(struct reader *reader, struct block_name name, const char *fields,
			   const char *size_key, const char *granted_key)
{
	struct kheap_extent block = { .offset = name.id, .kind = KHEAP_EXTENT_BLOCK };
	uint64_t size, granted;

	if (!inherited_of(reader) || builder_is_live(&reader->builder, name))
		return true;
	if (!take_decimal(reader, &fields, size_key, &size) ||
	    !take_decimal(reader, &fields, granted_key, &granted))
		return false;
	block.requested = size;
	block.size = granted;
	inherited_note_use(inherited_of(reader), &reader->builder, name, &block);
	return true;
}

static void note_new_block(struct reader *reader, struct block_name name)
{
	if (inherited_of(reader))
		inherited_note_alloc(inherited_of(reader), name.id);
}

/* A text from an older module has none of these fields. */
static bool take_placement(struct reader *reader, const char *fields,
			   struct kheap_placement *placement)
{
	uint64_t low, high, boundary, top, exact;
	const char *rest = fields;

	if (!seek_field(&rest, "low"))
		return true;
	if (!take_decimal(reader, &fields, "low", &low) ||
	    !take_decimal(reader, &fields, "high", &high) ||
	    !take_decimal(reader, &fields, "boundary", &boundary) ||
	    !take_decimal(reader, &fields, "top", &top) ||
	    !take_decimal(reader, &fields, "exact", &exact))
		return false;
	if ((high && low >= high) || (boundary & (boundary - 1)))
		return input_fail(reader->in, "the window or the boundary makes no sense");
	*placement = (struct kheap_placement){ .low = low, .high = high, .boundary = boundary };
	placement->flags = (top ? KHEAP_PLACE_TOP : 0) | (exact ? KHEAP_PLACE_EXACT : 0);
	return true;
}

static bool read_heap_alloc(struct reader *reader, uint32_t heap, const char *fields)
{
	struct block_name name = { .space = heap };
	struct kheap_placement placement = {};
	uint64_t size, align;

	if (!take_decimal(reader, &fields, "offset", &name.id) ||
	    !take_decimal(reader, &fields, "size", &size) ||
	    !take_decimal(reader, &fields, "align", &align) ||
	    !take_placement(reader, fields, &placement))
		return false;
	note_new_block(reader, name);
	if (field_is(fields, "reserved", '1'))
		builder_reserve(&reader->builder, name, size, name.id);
	else
		builder_place(&reader->builder, name, size, align, &placement);
	return true;
}

static bool read_heap_realloc(struct reader *reader, uint32_t heap, const char *fields)
{
	struct block_name from = { .space = heap }, to = from;
	uint64_t size;

	if (!take_decimal(reader, &fields, "old", &from.id) ||
	    !take_decimal(reader, &fields, "offset", &to.id) ||
	    !take_decimal(reader, &fields, "size", &size) ||
	    !note_old_block(reader, from, fields, "old_size", "old_granted"))
		return false;
	note_new_block(reader, to);
	if (field_is(fields, "may_move", '0'))
		builder_realloc_in_place(&reader->builder, from, size);
	else
		builder_realloc(&reader->builder, from, to, size);
	return true;
}

static bool read_heap_free(struct reader *reader, uint32_t heap, const char *fields)
{
	struct block_name name = { .space = heap };

	if (!take_decimal(reader, &fields, "offset", &name.id) ||
	    !note_old_block(reader, name, fields, "size", "granted"))
		return false;
	builder_free(&reader->builder, name);
	return true;
}

static bool read_heap_fail(struct reader *reader, uint32_t heap G_GNUC_UNUSED,
			   const char *fields G_GNUC_UNUSED)
{
	reader->builder.trace->facts[FACT_REFUSED]++;
	return true;
}

/* Returns whether the new heap is the one to follow. */
static bool follow_new_heap(struct followed_heap *followed, uint32_t heap, const char *name)
{
	size_t length = strlen(followed->name);
	bool named = !strncmp(name, followed->name, length) && ends_word(name[length]);

	if (followed->found) {
		followed->gone |= named || heap == followed->id;
		followed->made_again |= named;
		return false;
	}
	followed->found = named;
	followed->id = heap;
	return named;
}

static bool read_heap_create(struct reader *reader, const char *fields)
{
	struct ftrace *ftrace = reader->state;
	uint64_t heap, granule;
	const char *name;

	if (!take_decimal(reader, &fields, "heap", &heap) || !find_field(reader, &fields, "name"))
		return false;
	name = fields;
	if (!take_decimal(reader, &fields, "granule", &granule))
		return false;
	if (granule & (granule - 1))
		return input_fail(reader->in, "the granule is not a power of two");
	/* If no heap was named, the trace is of the last heap made before any call. */
	if (ftrace->followed ? follow_new_heap(ftrace->followed, heap, name) : !ftrace->has_space)
		trace_set_heap(reader->builder.trace, granule, field_is(fields, "atomic", '1'));
	return true;
}

static bool read_heap_event(struct reader *reader, const struct event *event, const char *fields)
{
	struct ftrace *ftrace = reader->state;
	const struct followed_heap *followed = ftrace->followed;
	uint64_t heap;

	if (!take_decimal(reader, &fields, "heap", &heap))
		return false;
	if (followed && (!followed->found || followed->gone || heap != followed->id))
		return true;
	note_space(reader, heap);
	reader->builder.trace->ops_read++;
	return event->read_heap(reader, heap, fields);
}

#define EVENT(name, how, function) { #name, sizeof(#name) - 1, .how = function }

static const struct event events[] = {
	EVENT(kmalloc, read, read_kmalloc),
	EVENT(kfree, read, read_kfree),
	EVENT(kmem_cache_alloc, read, read_kmalloc),
	EVENT(kmem_cache_free, read, read_kfree),
	EVENT(kmalloc_node, read, read_kmalloc),
	EVENT(kmem_cache_alloc_node, read, read_kmalloc),
	EVENT(kheap_alloc, read_heap, read_heap_alloc),
	EVENT(kheap_realloc, read_heap, read_heap_realloc),
	EVENT(kheap_free, read_heap, read_heap_free),
	EVENT(kheap_fail, read_heap, read_heap_fail),
	EVENT(kheap_create, read, read_heap_create),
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

/* If @line is a note of lost events, returns how many were lost; otherwise 0. */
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

static bool recognises(const char *line)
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
	const struct event *event = NULL;
	const char *fields;

	if (*line != '#')
		event = find_event(line, &fields);
	if (!event) {
		reader->builder.trace->facts[FACT_LOST] += count_lost(line);
		return true;
	}
	if (event->read_heap)
		return read_heap_event(reader, event, fields);
	reader->builder.trace->ops_read += event->read != read_heap_create;
	return event->read(reader, fields);
}

static void finish(struct reader *reader)
{
	const uint64_t *facts = reader->builder.trace->facts;
	const struct ftrace *ftrace = reader->state;

	if (ftrace->mixed)
		reader_warn(reader, "the events are of several heaps, and are replayed as of one");
	if (facts[FACT_REFUSED])
		reader_warn(reader, "requests that the heap refused are left out: %" PRIu64,
			    facts[FACT_REFUSED]);
}

const struct trace_form ftrace_form = {
	.recognises = recognises,
	.state_size = sizeof(struct ftrace),
	.read_line = read_line,
	.finish = finish,
};

void ftrace_follow(struct reader *reader, struct followed_heap *heap)
{
	struct ftrace *ftrace = reader->state;

	ftrace->followed = heap;
}
