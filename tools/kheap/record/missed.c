// SPDX-License-Identifier: GPL-2.0
/*
 * A process logs each program that it is about to run, and a program that loads the
 * library logs its own arrival. So a program that never arrived was missed.
 */
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "common/error.h"
#include "missed.h"

struct program {
	GString *name;
	/* 0 if it is not known. */
	pid_t pid;
	uint32_t seq;
	uint32_t process;
	enum log_obstacle obstacle;
	bool failed;
};

/* Programs that have one name and one reason get one warning. */
struct warning {
	const struct program *first;
	const char *reason;
	unsigned long more;
};

static const char *const obstacles[LOG_OBSTACLES] = {
	[LOG_NO_VARIABLES] = "LD_PRELOAD or " LOG_VARIABLE " was taken from its environment",
	[LOG_MIXED_IDS] = "its real and effective ids differ, so it ignores LD_PRELOAD",
	[LOG_SANITIZER] = "it is built with a sanitizer, which has its own allocator",
	[LOG_OWN_MALLOC] = "it has a malloc of its own",
};

static void free_program(void *program)
{
	g_string_free(((struct program *)program)->name, true);
	g_free(program);
}

static struct program *add_program(struct missed *missed, pid_t pid, const char *name)
{
	struct program *program = g_new0(struct program, 1);

	program->name = g_string_new(name);
	program->pid = pid;
	g_ptr_array_add(missed->programs, program);
	return program;
}

void missed_init(struct missed *missed, pid_t pid, const char *name)
{
	missed->programs = g_ptr_array_new_with_free_func(free_program);
	missed->by_seq = g_hash_table_new(NULL, NULL);
	missed->arrivals = g_hash_table_new(NULL, NULL);
	add_program(missed, pid, name);
}

static void amend_program(struct program *program, const struct logged *logged)
{
	const struct log_entry *entry = &logged->entry;

	if (logged->kind == LOG_PROGRAM_TEXT)
		g_string_append_len(program->name, entry->text,
				    strnlen(entry->text, sizeof(entry->text)));
	else if (logged->kind == LOG_PROGRAM_SPAWNED)
		program->pid = entry->address;
	else
		program->failed = true;
}

void missed_add(struct missed *missed, const struct logged *logged)
{
	const struct log_entry *entry = &logged->entry;
	struct program *program;

	if (logged->kind == LOG_PROCESS) {
		g_hash_table_insert(missed->arrivals, GINT_TO_POINTER((pid_t)entry->address),
				    GUINT_TO_POINTER(logged->seq + 1));
	} else if (logged->kind == LOG_PROGRAM) {
		program = add_program(missed, entry->address, "");
		program->seq = logged->seq;
		program->process = entry->process;
		program->obstacle = entry->detail % LOG_OBSTACLES;
		g_hash_table_insert(missed->by_seq, GUINT_TO_POINTER(logged->seq), program);
	} else if (logged->kind > LOG_PROGRAM) {
		program = g_hash_table_lookup(missed->by_seq, GUINT_TO_POINTER(entry->detail));
		if (program)
			amend_program(program, logged);
	}
}

static bool was_missed(const struct missed *missed, const struct program *program,
		       struct merger *merger)
{
	void *arrival = g_hash_table_lookup(missed->arrivals, GINT_TO_POINTER(program->pid));

	if (program->failed || (merger->no_children && program->pid != merger->first))
		return false;
	/* Its malloc may be only a wrapper around the C library's. */
	if (program->obstacle == LOG_OWN_MALLOC)
		return !merger_has_calls(merger, program->process);
	if (program->obstacle == LOG_SANITIZER)
		return true;
	return GPOINTER_TO_UINT(arrival) <= program->seq;
}

/* What in the executable file @fd keeps the library out, or NULL. */
static const char *examine(int fd)
{
	struct stat status;
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	if (fstat(fd, &status) || pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG))
		return NULL;
	if (status.st_mode & (S_ISUID | S_ISGID) ||
	    fgetxattr(fd, "security.capability", NULL, 0) > 0)
		return "it is set-uid, set-gid or has capabilities, so it ignores LD_PRELOAD";
	if (header.e_ident[EI_CLASS] != ELFCLASS64)
		return "it is a 32-bit program";
	for (size_t i = 0; i < header.e_phnum; i++)
		if (pread(fd, &segment, sizeof(segment), header.e_phoff + i * sizeof(segment)) !=
		    sizeof(segment) || segment.p_type == PT_INTERP)
			return NULL;
	return "it is linked statically";
}

static const char *find_reason(const struct program *program)
{
	g_autofree char *path = g_find_program_in_path(program->name->str);
	const char *reason = obstacles[program->obstacle];
	int fd = path && !reason ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;

	if (fd >= 0) {
		reason = examine(fd);
		close(fd);
	}
	return reason ?: "it could not open the recorder's library or log, or had not yet started";
}

static void warn(const struct warning *warning)
{
	g_autoptr(GString) who = g_string_new(warning->first->name->str);

	g_string_replace(who, "/./", "/", 0);
	if (warning->first->pid)
		g_string_append_printf(who, " (process %d)", warning->first->pid);
	if (warning->more)
		g_string_append_printf(who, " and %lu more of that name", warning->more);
	complain("warning: could not follow %s: %s", who->str, warning->reason);
}

bool missed_finish(struct missed *missed, struct merger *merger)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < missed->programs->len; i++) {
		const struct program *program = missed->programs->pdata[i];
		g_autofree char *key = NULL;
		struct warning *warning;

		if (!was_missed(missed, program, merger))
			continue;
		key = g_strdup_printf("%d %s", program->obstacle, program->name->str);
		warning = g_hash_table_lookup(seen, key);
		if (warning) {
			warning->more++;
			continue;
		}
		warning = g_new(struct warning, 1);
		*warning = (struct warning){ .first = program, .reason = find_reason(program) };
		g_hash_table_insert(seen, g_steal_pointer(&key), warning);
		g_ptr_array_add(warnings, warning);
	}
	for (guint i = 0; i < warnings->len; i++)
		warn(warnings->pdata[i]);
	g_hash_table_unref(missed->arrivals);
	g_hash_table_unref(missed->by_seq);
	g_ptr_array_unref(missed->programs);
	return warnings->len;
}
