// SPDX-License-Identifier: GPL-2.0
/* Recording kmalloc's or a heap's tracepoints, whichever task they fire in. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "child.h"
#include "device.h"
#include "error.h"
#include "record.h"
#include "trace/reader.h"
#include "tracefs.h"

#define IDLE_MS 20

/* An event can be two operations: a free that was missed, and an allocation. */
#define EVENTS_MAX (TRACE_OPS_MAX / 2)

static uint32_t find_heap(const char *name)
{
	int fd = device_connect();
	struct kheap_info info;
	int err;

	/* By the list, since a driver's heap cannot be opened. */
	for (uint32_t id = 0; !(err = kheap_list(fd, id, &info)); id = info.id + 1)
		if (*name && !strcmp(info.name, name))
			break;
	if (err)
		device_fail_heap(name, err);
	close(fd);
	return info.id;
}

static void enable_heap_events(uint32_t heap)
{
	g_autofree char *filter = g_strdup_printf("heap == %" PRIu32, heap);

	tracefs_set("events/kheap/filter", filter);
	tracefs_set("events/kheap/enable", "1");
}

static void enable_kmem_events(void)
{
	/* Kernels before 6.1 have separate events for allocations on a given node. */
	static const char *const allocations[] = {
		"kmalloc", "kmem_cache_alloc", "kmalloc_node", "kmem_cache_alloc_node",
	};
	g_autofree char *not_ours = g_strdup_printf("common_pid != %d", getpid());

	for (size_t i = 0; i < G_N_ELEMENTS(allocations); i++) {
		g_autofree char *filter = g_strdup_printf("events/kmem/%s/filter", allocations[i]);
		g_autofree char *enable = g_strdup_printf("events/kmem/%s/enable", allocations[i]);

		if (tracefs_try(filter, not_ours))
			tracefs_set(enable, "1");
	}
	/* Frees are not filtered: RCU makes them in whichever task it interrupts. */
	tracefs_set("events/kmem/kfree/enable", "1");
	tracefs_set("events/kmem/kmem_cache_free/enable", "1");
}

static void configure(uint64_t buffer_size)
{
	g_autofree char *kilobytes = g_strdup_printf("%" PRIu64, MAX(buffer_size / 1024, 1));

	/* A block freed on another CPU must come after its allocation. */
	tracefs_set("trace_clock", "counter");
	tracefs_set("buffer_size_kb", kilobytes);
	/* Only in this mode does the pipe say what was lost. */
	tracefs_set("options/overwrite", "1");
	tracefs_set("options/context-info", "0");
	/* Hashes can collide, and no address goes into the trace. */
	tracefs_try("options/hash-ptr", "0");
}

/* Takes what one read gives, which is whole lines. Returns false if there was nothing. */
static bool read_events(struct reader *reader, int pipe_fd)
{
	char text[INPUT_LINE_MAX + 1], *rest = text, *line;
	ssize_t length = read(pipe_fd, text, INPUT_LINE_MAX);

	if (length < 0 && errno != EAGAIN)
		return input_fail(reader->in, "%s", strerror(errno));
	if (length <= 0)
		return false;
	text[length] = '\0';
	/* At the limit, keep what there is. */
	while ((line = strsep(&rest, "\n")) && reader->builder.trace->ops_read < EVENTS_MAX)
		if (!reader_line(reader, line))
			return false;
	return true;
}

struct trace *record_kernel(struct recording *recording)
{
	uint32_t heap = recording->heap ? find_heap(recording->heap) : 0;
	struct input source = { .name = "tracefs" };
	int pipe_fd = tracefs_begin();
	struct reader reader;
	bool busy = false;
	pid_t child;

	configure(recording->buffer_size);
	if (recording->heap)
		enable_heap_events(heap);
	else
		enable_kmem_events();
	reader_init(&reader, &source);
	reader_use_form(&reader, &ftrace_form);
	reader.may_be_empty = true;

	tracefs_set("tracing_on", "1");
	child = child_start(recording->command, environ);
	if (!child)
		complain("recording until Ctrl-C");
	while (!child_has_ended(child, busy ? 0 : IDLE_MS, &recording->status))
		busy = read_events(&reader, pipe_fd);
	tracefs_set("tracing_on", "0");
	while (read_events(&reader, pipe_fd))
		;
	if (reader.builder.trace->ops_read >= EVENTS_MAX)
		reader_warn(&reader, "there is room only for the first %d events", EVENTS_MAX);
	return reader_finish_or_exit(&reader);
}
