// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "common/error.h"
#include "common/progress.h"
#include "common/trace/builder.h"
#include "merge.h"

/*
 * During a realloc, a block's name is the sequence number of the call's first entry. Such
 * names are in this space, which belongs to no process.
 */
#define IN_REALLOC 0

#define ENTRIES_BETWEEN_PROGRESS 65536
#define SPOOL_BUFFER 65536

struct process {
	uint32_t number;
	bool has_calls;
	size_t last_entry;
	/* Every address that it has been given, if its blocks are to be freed. */
	GArray *addresses;
};

static G_NORETURN void fail_to_keep(int error)
{
	fail(EXIT_FAILURE, "Record a shorter run, or raise 'ulimit -f' if it is set.",
	     "cannot keep the calls: %s", strerror(error));
}

void merger_init(struct merger *merger, bool no_children)
{
	static char buffer[SPOOL_BUFFER];
	/* A file in memory that is never mapped does not count against `ulimit -v`. */
	int fd = memfd_create("kheap-record", MFD_CLOEXEC);

	*merger = (struct merger){
		.no_children = no_children,
		/* If standard error is closed, its number must not become the spool's. */
		.spool = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w+"),
		.processes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	if (!merger->spool)
		fail_to_keep(errno);
	close(fd);
	setbuffer(merger->spool, buffer, sizeof(buffer));
}

/* NULL for a process that is left out. */
static struct process *find_process(struct merger *merger, uint32_t number)
{
	if (!merger->recent || merger->recent->number != number)
		merger->recent = g_hash_table_lookup(merger->processes, GUINT_TO_POINTER(number));
	return merger->recent;
}

static void add_process(struct merger *merger, const struct log_entry *entry)
{
	bool is_first = entry->address == (uint64_t)merger->first;
	struct process *process;

	if ((merger->no_children && !is_first) || find_process(merger, entry->process))
		return;
	process = g_new0(struct process, 1);
	process->number = entry->process;
	g_hash_table_insert(merger->processes, GUINT_TO_POINTER(entry->process), process);
	if (is_first)
		merger->last_program = process;
}

void merger_add(struct merger *merger, const struct logged *logged)
{
	struct process *process = find_process(merger, logged->entry.process);

	if (logged->kind == LOG_PROCESS)
		add_process(merger, &logged->entry);
	if (!process || logged->kind < LOG_ALLOC || logged->kind > LOG_REALLOC_FAILED)
		return;
	process->has_calls = true;
	process->last_entry = merger->length++;
	if (!fwrite_unlocked(logged, sizeof(*logged), 1, merger->spool))
		merger->error = errno;
}

bool merger_has_calls(struct merger *merger, uint32_t number)
{
	const struct process *process = find_process(merger, number);

	return process && process->has_calls;
}

static void apply(struct builder *builder, const struct logged *logged)
{
	const struct log_entry *entry = &logged->entry;
	struct block_name name = block_name(entry->process, entry->address);
	struct block_name resizing = block_name(IN_REALLOC, entry->detail);

	switch (logged->kind) {
	case LOG_ALLOC:
		builder_alloc(builder, name, entry->size, UINT64_C(1) << entry->detail % 64);
		break;
	case LOG_FREE:
		builder_free(builder, name);
		break;
	case LOG_REALLOC_BEGIN:
		builder_rename(builder, name, block_name(IN_REALLOC, logged->seq));
		break;
	case LOG_REALLOC_END:
		builder_realloc(builder, resizing, name, entry->size);
		break;
	case LOG_REALLOC_FAILED:
		builder_rename(builder, resizing, name);
		break;
	}
}

static void free_after_last_call(struct builder *builder, struct process *process,
				 const struct logged *logged, size_t index)
{
	GArray *addresses = process->addresses ?: g_array_new(false, false, sizeof(uint64_t));

	process->addresses = addresses;
	if (logged->kind == LOG_ALLOC || logged->kind == LOG_REALLOC_END)
		g_array_append_val(addresses, logged->entry.address);
	if (index < process->last_entry)
		return;
	for (size_t i = 0; i < addresses->len; i++)
		builder_free(builder,
			     block_name(process->number, g_array_index(addresses, uint64_t, i)));
	g_clear_pointer(&process->addresses, g_array_unref);
}

struct trace *merger_finish(struct merger *merger)
{
	struct builder builder;

	if (merger->error || fseek(merger->spool, 0, SEEK_SET))
		fail_to_keep(merger->error ?: errno);
	builder_init(&builder);
	for (size_t i = 0; i < merger->length; i++) {
		struct process *process;
		struct logged logged;

		if (i % ENTRIES_BETWEEN_PROGRESS == 0)
			progress_show((double)i / merger->length, "making the trace");
		if (!fread_unlocked(&logged, sizeof(logged), 1, merger->spool))
			fail_to_keep(errno);
		process = find_process(merger, logged.entry.process);
		apply(&builder, &logged);
		if (process != merger->last_program)
			free_after_last_call(&builder, process, &logged, i);
	}
	progress_clear();
	builder.trace->facts[FACT_TRUNCATED] = builder.full || merger->cut_short;
	if (builder.trace->facts[FACT_TRUNCATED])
		complain("warning: " TRUNCATED_WARNING, builder.trace->count);
	fclose(merger->spool);
	g_hash_table_unref(merger->processes);
	return builder_finish(&builder);
}
