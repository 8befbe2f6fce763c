// SPDX-License-Identifier: GPL-2.0
/* Recording the events of kmalloc, a heap or a probed allocator, whichever task they fire in. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "child.h"
#include "common/error.h"
#include "common/progress.h"
#include "common/trace/ftrace.h"
#include "heap/device.h"
#include "probe.h"
#include "record.h"
#include "tracefs.h"

#define IDLE_MS 20

/* An event can be two operations: a free that was missed, and an allocation. */
#define EVENTS_MAX (TRACE_OPS_MAX / 2)

static struct kheap_info find_heap(const char *name)
{
	int fd = device_connect();
	struct kheap_info info;
	int err;

	/* Search the list of heaps, since a driver's heap cannot be opened by name. */
	for (uint32_t id = 0; !(err = kheap_list(fd, id, &info)); id = info.id + 1)
		if (*name && !strcmp(info.name, name))
			break;
	if (err == -ENOENT)
		fail(EXIT_FAILURE, "'kheap list' shows the heaps, and --new waits for one.",
		     "there is no heap '%s'", name);
	if (err)
		device_fail_heap(name, err);
	close(fd);
	return info;
}

/* Tracing must be on already, so that whatever changes during the reading has an event. */
static struct inherited *read_map(const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/kheap/heap/%s/map", name);
	struct inherited *inherited = inherited_new();
	FILE *map = fopen(path, "re");
	struct kheap_extent extent;
	char line[128], kind[8];

	while (map && fgets(line, sizeof(line), map)) {
		if (sscanf(line, "%llu %llu %llu %7s", &extent.offset, &extent.size,
			   &extent.requested, kind) != 4 || !strcmp(kind, "hole"))
			continue;
		extent.kind = strcmp(kind, "block") ? KHEAP_EXTENT_SLOT : KHEAP_EXTENT_BLOCK;
		inherited_add_extent(inherited, &extent);
	}
	if (!map || ferror(map))
		fail(EXIT_FAILURE, NULL, "cannot read %s: %s", path, strerror(errno));
	fclose(map);
	return inherited;
}

static void follow_existing_heap(struct followed_heap *heap, struct trace *trace)
{
	struct kheap_info info = find_heap(heap->name);
	g_autofree char *filter = g_strdup_printf("heap == %" PRIu32, info.id);

	heap->found = true;
	heap->id = info.id;
	trace_set_heap(trace, info.granule, info.flags & KHEAP_HEAP_ATOMIC);
	tracefs_set("events/kheap/filter", filter);
}

static void begin_heap(struct reader *reader, struct followed_heap *heap, bool is_new)
{
	ftrace_follow(reader, heap);
	/* Without the module there are no events to wait for, and this says what to do. */
	close(device_connect());
	if (!is_new)
		follow_existing_heap(heap, reader->builder.trace);
	tracefs_set("events/kheap/enable", "1");
	tracefs_set("tracing_on", "1");
	if (!is_new)
		heap->inherited = read_map(heap->name);
}

static void end_heap(struct reader *reader, const struct followed_heap *heap)
{
	if (!heap->found)
		fail(EXIT_FAILURE, NULL, "no heap '%s' was made during the recording", heap->name);
	if (heap->made_again)
		reader_warn(reader, "only the first heap named '%s' is recorded", heap->name);
	if (heap->inherited)
		inherited_finish(heap->inherited, &reader->builder);
	if (reader->builder.full)
		input_fail(reader->in, "there is no room for the blocks that were live already");
}

static void begin_kmem(void)
{
	/* Kernels before 6.1 have separate events for allocations on a given node. */
	static const char *const allocations[] = {
		"kmalloc", "kmem_cache_alloc", "kmalloc_node", "kmem_cache_alloc_node",
	};
	g_autofree char *not_ours = g_strdup_printf("common_pid != %d", getpid());

	/* Hashes can collide, and no address goes into the trace. */
	tracefs_try("options/hash-ptr", "0");
	for (size_t i = 0; i < G_N_ELEMENTS(allocations); i++) {
		g_autofree char *filter = g_strdup_printf("events/kmem/%s/filter", allocations[i]);
		g_autofree char *enable = g_strdup_printf("events/kmem/%s/enable", allocations[i]);

		if (tracefs_try(filter, not_ours))
			tracefs_set(enable, "1");
	}
	/* Frees are not filtered: RCU makes them in whichever task it interrupts. */
	tracefs_set("events/kmem/kfree/enable", "1");
	tracefs_set("events/kmem/kmem_cache_free/enable", "1");
	tracefs_set("tracing_on", "1");
}

/* A new instance copies the system's options, and any of these might be on. */
static const char *const unwanted_options[] = {
	/* These print an event in another form, or with more around it. */
	"raw", "hex", "bin", "fields", "context-info", "latency-format", "verbose", "sym-addr",
	/* These fill the buffer with stacks. */
	"stacktrace", "userstacktrace",
	/* With these, another reader of the instance would stop the recording. */
	"pause-on-trace", "disable_on_free",
};

static void configure(uint64_t buffer_size)
{
	g_autofree char *kilobytes = g_strdup_printf("%" PRIu64, MAX(buffer_size / 1024, 1));

	/* A block freed on another CPU must come after its allocation. */
	tracefs_set("trace_clock", "counter");
	tracefs_set("buffer_size_kb", kilobytes);
	/* Only in this mode does the pipe say what was lost. */
	tracefs_set("options/overwrite", "1");
	/* Without this, Linux 6.1 prints nothing for a string, such as a heap's name. */
	tracefs_try("options/hash-ptr", "1");
	for (size_t i = 0; i < G_N_ELEMENTS(unwanted_options); i++) {
		g_autofree char *option = g_strconcat("options/", unwanted_options[i], NULL);

		tracefs_try(option, "0");
	}
}

/* Takes what one read gives, which is whole lines. Returns false if there was nothing. */
static bool read_events(struct reader *reader, struct probe *probe, int pipe_fd)
{
	char text[INPUT_LINE_MAX + 1], *rest = text, *line;
	struct trace *trace = reader->builder.trace;
	ssize_t length = read(pipe_fd, text, INPUT_LINE_MAX);

	if (length < 0 && errno != EAGAIN)
		return input_fail(reader->in, "%s", strerror(errno));
	progress_show(-1, "recording: %zu events", trace->ops_read);
	if (length <= 0)
		return false;
	text[length] = '\0';
	while ((line = strsep(&rest, "\n"))) {
		/* At the limit, keep what there is. */
		if (trace->ops_read >= EVENTS_MAX)
			trace->facts[FACT_TRUNCATED] |= !!*line;
		else if (probe && probe_line(probe, line))
			trace->ops_read++;
		else if (!reader_line(reader, line))
			return false;
	}
	return true;
}

struct trace *record_kernel(struct recording *recording)
{
	struct followed_heap heap = { .name = recording->heap };
	struct input source = { .name = "tracefs" };
	int pipe_fd = tracefs_begin();
	struct probe *probe = NULL;
	struct reader reader;
	bool busy = false;
	pid_t child;

	configure(recording->buffer_size);
	reader_init(&reader, &source);
	reader_use_form(&reader, &ftrace_form);
	reader.may_be_empty = true;
	if (heap.name)
		begin_heap(&reader, &heap, recording->new_heap);
	else if (recording->allocator)
		probe = probe_begin(recording, &reader);
	else
		begin_kmem();

	child = child_start(recording->command, environ);
	if (!child)
		complain("recording until Ctrl-C");
	while (!child_has_ended(child, busy ? 0 : IDLE_MS, &recording->status))
		busy = read_events(&reader, probe, pipe_fd);
	tracefs_set("tracing_on", "0");
	while (read_events(&reader, probe, pipe_fd))
		;
	if (heap.name)
		end_heap(&reader, &heap);
	if (probe)
		probe_end(probe);
	return reader_finish_or_exit(&reader);
}
