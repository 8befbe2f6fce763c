// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "common/error.h"
#include "common/progress.h"
#include "common/size.h"
#include "common/text.h"
#include "heap/device.h"
#include "instance.h"
#include "probe.h"
#include "tracefs.h"

#define PROBE_FILE	"/proc/kheap/probe"
#define EVENT_PREFIX	"kheap_probe_"

/* A GPU may have an instance for each process. */
#define LISTED_MAX	10

struct probe {
	const struct recording *recording;
	struct reader *reader;
	/* The probes stay while this is open. */
	int fd;
	/* Each struct instance, by its id. */
	GHashTable *instances;
};

const char *probe_argument(const char *word)
{
	static const char *const names[] = { "gen_pool", "drm_mm", "drm_buddy", NULL };

	if (!strcmp(word, "gpu_buddy"))
		return "drm_buddy";
	if (!g_strv_contains(names, word))
		usage_error("--probe takes gen_pool, drm_mm or drm_buddy, not '%s'", word);
	return word;
}

static G_NORETURN void fail_to_probe(const char *allocator, int err)
{
	g_autofree char *load = g_strdup_printf("Load its module first: modprobe %s",
						strcmp(allocator, "drm_mm") ? "drm_buddy" : "drm");

	if (err == ENOENT)
		fail(EXIT_FAILURE, strcmp(allocator, "gen_pool") ? load : NULL,
		     "the kernel has no %s", allocator);
	if (err == EBUSY)
		fail(EXIT_FAILURE, "Wait for it to end.", "another recording has the probes");
	fail(EXIT_FAILURE, NULL, "cannot probe %s: %s", allocator, strerror(err));
}

struct probe *probe_begin(const struct recording *recording, struct reader *reader)
{
	struct probe *probe = g_new(struct probe, 1);

	/* Without the module there are no probes, and this says what to do. */
	close(device_connect());
	*probe = (struct probe){ recording, reader, .fd = open(PROBE_FILE, O_RDWR | O_CLOEXEC) };
	if (probe->fd < 0 && errno == ENOENT)
		fail(EXIT_FAILURE, "Use a kernel with CONFIG_KPROBES, such as the stock guest.",
		     "the module was built without probes");
	if (probe->fd < 0)
		fail_to_probe(recording->allocator, errno);
	probe->instances = g_hash_table_new(NULL, NULL);
	tracefs_set("events/kheap_probe/enable", "1");
	tracefs_set("tracing_on", "1");
	if (write(probe->fd, recording->allocator, strlen(recording->allocator)) < 0)
		fail_to_probe(recording->allocator, errno);
	return probe;
}

static struct instance *find_instance(struct probe *probe, unsigned int id)
{
	struct instance *instance = g_hash_table_lookup(probe->instances, GUINT_TO_POINTER(id));

	if (!instance) {
		instance = instance_new();
		g_hash_table_insert(probe->instances, GUINT_TO_POINTER(id), instance);
	}
	instance->builder.trace->facts[FACT_LOST] = probe->reader->builder.trace->facts[FACT_LOST];
	return instance;
}

static bool is_buddy(const struct probe *probe)
{
	return !strcmp(probe->recording->allocator, "drm_buddy");
}

static bool read_alloc(const struct probe *probe, struct instance *instance, const char *fields)
{
	struct probed_request request = {};
	uint64_t offset, granted;
	int top, fixed;

	if (sscanf(fields, "offset=%" SCNu64 " granted=%" SCNu64 " size=%" SCNu64 " align=%" SCNu64
		   " low=%llu high=%llu top=%d fixed=%d", &offset, &granted, &request.size,
		   &request.align, &request.placement.low, &request.placement.high, &top,
		   &fixed) != 8)
		return false;
	request.placement.flags = top ? KHEAP_PLACE_TOP : 0;
	/* The DRM buddy does not round up to a power of two, so a port would not let ours do so. */
	if (is_buddy(probe) && (request.size & (request.size - 1)))
		request.placement.flags |= KHEAP_PLACE_EXACT;
	request.fixed = fixed;
	instance_alloc(instance, &request, offset, granted);
	return true;
}

static bool read_extent(struct instance *instance, const char *event, const char *fields)
{
	static const struct {
		const char *event;
		void (*take)(struct instance *instance, uint64_t offset, uint64_t size);
	} takers[] = {
		{ "free", instance_free },
		{ "piece", instance_piece },
		{ "old", instance_old },
		{ "trim", instance_trim },
	};
	uint64_t offset, size;

	if (sscanf(fields, "offset=%" SCNu64 " size=%" SCNu64, &offset, &size) != 2)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(takers); i++) {
		if (!strcmp(event, takers[i].event)) {
			takers[i].take(instance, offset, size);
			return true;
		}
	}
	return false;
}

bool probe_line(struct probe *probe, const char *line)
{
	struct instance *instance;
	char event[8];
	unsigned int id;
	int length;

	if (sscanf(line, EVENT_PREFIX "%7[a-z]: id=%u %n", event, &id, &length) != 2)
		return false;
	instance = find_instance(probe, id);
	line += length;
	if (!strcmp(event, "alloc"))
		return read_alloc(probe, instance, line);
	if (!strcmp(event, "range"))
		return sscanf(line, "base=%" SCNu64 " size=%" SCNu64 " granule=%" SCNu64,
			      &instance->base, &instance->size, &instance->granule) == 3;
	if (!strcmp(event, "caller"))
		return sscanf(line, "name=%127[^\n]", instance->caller) == 1;
	return read_extent(instance, event, line);
}

/* A module's name may be typed with hyphens, as its file's is. */
static bool has_caller(const struct instance *instance, const char *name)
{
	g_auto(GStrv) words = g_strsplit_set(instance->caller, " [].", 0);
	g_autofree char *wanted = g_strdelimit(g_strdup(name), "-", '_');

	return *wanted && g_strv_contains((const char *const *)words, wanted);
}

/* Nothing in a drm_mm says what it counts, but DRM's own two users of it count pages. */
static uint64_t unit_of(const struct probe *probe, const struct instance *instance)
{
	if (probe->recording->unit)
		return probe->recording->unit;
	if (has_caller(instance, "ttm_range_man_alloc") ||
	    has_caller(instance, "drm_vma_offset_add"))
		return getpagesize();
	return 1;
}

/* The range's size in bytes, or 0 if that overflows. */
static uint64_t range_of(const struct probe *probe, const struct instance *instance)
{
	uint64_t bytes;

	return __builtin_mul_overflow(instance->size, unit_of(probe, instance), &bytes) ? 0 : bytes;
}

static bool is_wanted(const struct probe *probe, const struct instance *instance)
{
	const struct recording *recording = probe->recording;

	return (!recording->caller || has_caller(instance, recording->caller)) &&
	       (!recording->range || range_of(probe, instance) == recording->range) &&
	       (!recording->new_heap || !instance->old->len);
}

static int busiest_first(const void *a, const void *b)
{
	const struct instance *first = a, *second = b;

	return (first->calls < second->calls) - (first->calls > second->calls);
}

static void describe(const struct probe *probe, const struct instance *instance, const char *verb)
{
	complain("%s a %s of %s: %zu call%s%s%s%s", verb, probe->recording->allocator,
		 size_exact(range_of(probe, instance)).text, instance->calls,
		 plural(instance->calls), *instance->caller ? ", the first allocation by " : "",
		 instance->caller, instance->old->len ? "; it had blocks already" : "");
}

/* Takes the busiest of those that are wanted, and says what there was to choose from. */
static struct instance *select_instance(const struct probe *probe)
{
	g_autoptr(GList) all = g_hash_table_get_values(probe->instances);
	struct instance *chosen = NULL;
	size_t others = 0;

	all = g_list_sort(all, busiest_first);
	progress_clear();
	for (GList *item = all; item; item = item->next) {
		if (!chosen && is_wanted(probe, item->data)) {
			chosen = item->data;
			describe(probe, chosen, "recorded");
		} else if (others++ < LISTED_MAX) {
			describe(probe, item->data, "left out");
		}
	}
	if (others > LISTED_MAX)
		complain("left out %zu more", others - LISTED_MAX);
	if (!all)
		fail(EXIT_FAILURE, "The driver must allocate or free while it is recorded.",
		     "no %s was used during the recording", probe->recording->allocator);
	if (!chosen)
		fail(EXIT_FAILURE, NULL, "none of those meets --caller, --range and --new");
	if (others)
		complain("--caller, --range and --new choose among them");
	return chosen;
}

/* Returns how many calls they missed. */
static uint64_t remove_probes(int fd)
{
	char text[64] = "";
	uint64_t missed;

	if (pread(fd, text, sizeof(text) - 1, 0) < 0 ||
	    sscanf(text, "missed %" SCNu64, &missed) != 1)
		fail(EXIT_FAILURE, NULL, "cannot read " PROBE_FILE);
	close(fd);
	return missed;
}

void probe_end(struct probe *probe)
{
	struct builder *builder = &probe->reader->builder;
	uint64_t lost = builder->trace->facts[FACT_LOST] + remove_probes(probe->fd);
	bool truncated = builder->trace->facts[FACT_TRUNCATED];
	struct instance *instance = select_instance(probe);
	uint64_t unit = unit_of(probe, instance);

	if (!instance->size)
		fail(EXIT_FAILURE, "Raise --buffer.", "the range is empty, or its size was lost");
	if (!range_of(probe, instance))
		fail(EXIT_USAGE, NULL, "with that --unit, the range does not fit in 64 bits");
	if (!instance->granule && !probe->recording->unit && unit == 1)
		complain("sizes are as the driver counts them; if that is in pages, give --unit");
	if (instance->padded)
		reader_warn(probe->reader,
			    "requests are padded where the alignment is no power of two: %zu",
			    instance->padded);
	trace_free(builder_finish(builder));
	/* gen_pool and drm_mm never sleep, so their drivers may need an atomic heap. */
	*builder = instance_finish(instance, unit, !is_buddy(probe));
	builder->trace->facts[FACT_LOST] = lost;
	builder->trace->facts[FACT_TRUNCATED] = truncated;
	if (builder->full)
		input_fail(probe->reader->in, "the trace has too many operations");
}
