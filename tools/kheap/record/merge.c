// SPDX-License-Identifier: GPL-2.0
#include "error.h"
#include "merge.h"
#include "progress.h"
#include "trace/builder.h"

/* While it is being resized a block is named by its log entry, in the space of no process. */
#define IN_REALLOC 0

#define ENTRIES_BETWEEN_PROGRESS 65536

struct process {
	bool wanted;
	size_t last_entry;
	/* Every address that it has been given, if its blocks are to be freed. */
	GArray *addresses;
};

struct merger {
	struct builder builder;
	struct process *processes;
	uint32_t process_count;
};

/* The program could write anything in the log. */
static struct process *process_of(const struct merger *merger, const struct log_entry *entry)
{
	if (!entry->kind || !entry->process || entry->process > merger->process_count)
		return NULL;
	return &merger->processes[entry->process - 1];
}

/* Returns the last program that @first ran, or NULL. */
static struct process *survey(struct merger *merger, const struct log *log, size_t length,
			      pid_t first, bool no_children)
{
	struct process *survivor = NULL;

	for (size_t i = 0; i < length; i++) {
		const struct log_entry *entry = &log->entries[i];
		struct process *process = process_of(merger, entry);

		if (!process)
			continue;
		process->last_entry = i;
		if (entry->kind != LOG_PROCESS)
			continue;
		process->wanted = !no_children || entry->address == (uint64_t)first;
		if (entry->address == (uint64_t)first)
			survivor = process;
	}
	return survivor;
}

static void apply(struct builder *builder, const struct log_entry *entry, size_t index)
{
	struct block_name name = block_name(entry->process, entry->address);
	struct block_name resizing = block_name(IN_REALLOC, entry->detail);

	switch (entry->kind) {
	case LOG_ALLOC:
		builder_alloc(builder, name, entry->size, entry->detail);
		break;
	case LOG_FREE:
		builder_free(builder, name);
		break;
	case LOG_REALLOC_BEGIN:
		builder_rename(builder, name, block_name(IN_REALLOC, index));
		break;
	case LOG_REALLOC_END:
		builder_realloc(builder, resizing, name, entry->size);
		break;
	case LOG_REALLOC_FAILED:
		builder_rename(builder, resizing, name);
		break;
	}
}

static void follow_mortal(struct builder *builder, struct process *process,
			  const struct log_entry *entry, size_t index)
{
	GArray *addresses = process->addresses ?: g_array_new(false, false, sizeof(uint64_t));

	process->addresses = addresses;
	if (entry->kind == LOG_ALLOC || entry->kind == LOG_REALLOC_END)
		g_array_append_val(addresses, entry->address);
	if (index < process->last_entry)
		return;
	for (size_t i = 0; i < addresses->len; i++)
		builder_free(builder,
			     block_name(entry->process, g_array_index(addresses, uint64_t, i)));
	g_clear_pointer(&process->addresses, g_array_unref);
}

struct trace *merge_log(const struct log *log, size_t length, pid_t first, bool no_children)
{
	struct merger merger = { .process_count = MIN(log->processes, length) };
	const struct process *survivor;

	merger.processes = g_new0(struct process, merger.process_count);
	survivor = survey(&merger, log, length, first, no_children);
	builder_init(&merger.builder);
	for (size_t i = 0; i < length; i++) {
		const struct log_entry *entry = &log->entries[i];
		struct process *process = process_of(&merger, entry);

		if (i % ENTRIES_BETWEEN_PROGRESS == 0)
			progress_show((double)i / length, "making the trace");
		if (!process || !process->wanted)
			continue;
		apply(&merger.builder, entry, i);
		if (process != survivor)
			follow_mortal(&merger.builder, process, entry, i);
	}
	progress_clear();
	if (merger.builder.full || length == log->capacity)
		complain("warning: there is room only for the first %zu operations",
			 merger.builder.trace->count);
	g_free(merger.processes);
	return builder_finish(&merger.builder);
}
