// SPDX-License-Identifier: GPL-2.0
/*
 * Notes each program that a process is about to run. One that never loads this
 * library cannot speak for itself, so this is how the recorder learns of it.
 * The C library's functions call each other directly, so each needs a stand-in.
 */
#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "next.h"
#include "writer.h"

static enum log_obstacle foresee_obstacle(char *const *environment)
{
	if (!writer_is_passed_on(environment))
		return LOG_NO_VARIABLES;
	return getuid() != geteuid() || getgid() != getegid() ? LOG_MIXED_IDS : LOG_NO_OBSTACLE;
}

/*
 * @searched says that a @name with no slash is looked for in PATH. Returns the entry's
 * sequence number.
 */
static uint32_t note_program(pid_t pid, const char *name, bool searched, char *const *environment)
{
	bool relative = *name != '/' && (!searched || strchr(name, '/'));
	struct log_entry entry = { .address = pid };
	int saved_errno = errno;
	char folder[PATH_MAX];
	uint32_t seq;

	set_up();
	entry.detail = foresee_obstacle(environment);
	seq = writer_program(entry, relative ? getcwd(folder, sizeof(folder)) : NULL, name);
	errno = saved_errno;
	return seq;
}

/* An exec returns only if it fails. */
static int note_failure(uint32_t seq, int result)
{
	writer_append(LOG_PROGRAM_FAILED, (struct log_entry){ .detail = seq });
	return result;
}

int execve(const char *path, char *const words[], char *const environment[])
{
	uint32_t seq = note_program(getpid(), path, false, environment);

	return note_failure(seq, next.execve(path, words, environment));
}

int execvpe(const char *name, char *const words[], char *const environment[])
{
	uint32_t seq = note_program(getpid(), name, true, environment);

	return note_failure(seq, next.execvpe(name, words, environment));
}

/* These two are given a descriptor, so the program goes by its first word. */
int fexecve(int fd, char *const words[], char *const environment[])
{
	uint32_t seq = note_program(getpid(), words[0] ?: "", true, environment);

	return note_failure(seq, next.fexecve(fd, words, environment));
}

int execveat(int fd, const char *path, char *const words[], char *const environment[], int flags)
{
	uint32_t seq = note_program(getpid(), words[0] ?: path, true, environment);

	return note_failure(seq, next.execveat(fd, path, words, environment, flags));
}

int execv(const char *path, char *const words[])
{
	return execve(path, words, environ);
}

int execvp(const char *name, char *const words[])
{
	return execvpe(name, words, environ);
}

static size_t count_words(const char *first, va_list rest)
{
	size_t count = 0;
	va_list copy;

	va_copy(copy, rest);
	for (const char *word = first; word; word = va_arg(copy, char *))
		count++;
	va_end(copy);
	return count;
}

/* The words are @first and @rest, up to a NULL. An environment may follow them. */
static int exec_list(typeof(execve) *exec, const char *name, const char *first, va_list rest,
		     bool has_environment)
{
	size_t count = count_words(first, rest);
	char *words[count + 1];

	words[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		words[i] = va_arg(rest, char *);
	return exec(name, words, has_environment ? va_arg(rest, char **) : environ);
}

int execl(const char *path, const char *first, ...)
{
	va_list rest;

	va_start(rest, first);
	exec_list(execve, path, first, rest, false);
	va_end(rest);
	return -1;
}

int execle(const char *path, const char *first, ...)
{
	va_list rest;

	va_start(rest, first);
	exec_list(execve, path, first, rest, true);
	va_end(rest);
	return -1;
}

int execlp(const char *name, const char *first, ...)
{
	va_list rest;

	va_start(rest, first);
	exec_list(execvpe, name, first, rest, false);
	va_end(rest);
	return -1;
}

static int spawn(bool searched, pid_t *result, const char *name,
		 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
		 char *const words[], char *const environment[])
{
	uint32_t seq = note_program(0, name, searched, environment);
	typeof(posix_spawn) *real = searched ? next.posix_spawnp : next.posix_spawn;
	pid_t pid;
	int err = real(&pid, name, actions, attributes, words, environment);

	if (err)
		return note_failure(seq, err);
	writer_append(LOG_PROGRAM_SPAWNED, (struct log_entry){ .address = pid, .detail = seq });
	if (result)
		*result = pid;
	return 0;
}

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
		const posix_spawnattr_t *attributes, char *const words[], char *const environment[])
{
	return spawn(false, pid, path, actions, attributes, words, environment);
}

int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
		 const posix_spawnattr_t *attributes, char *const words[],
		 char *const environment[])
{
	return spawn(true, pid, name, actions, attributes, words, environment);
}

/* The shell's pid cannot be learned, so the shell is logged only if it is sure to be missed. */
static void note_shell(void)
{
	if (set_up() && foresee_obstacle(environ))
		note_program(0, "/bin/sh", false, environ);
}

int system(const char *command)
{
	note_shell();
	return next.system(command);
}

FILE *popen(const char *command, const char *mode)
{
	note_shell();
	return next.popen(command, mode);
}
