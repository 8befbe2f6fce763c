// SPDX-License-Identifier: GPL-2.0
/* Serves the grader's requests in the guest, from standard input to standard output. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../referee/protocol.h"

#define NOBODY 65534

static void send_reply(unsigned int status, const void *bytes, size_t length)
{
	struct reply reply = { status, length };

	fwrite(&reply, sizeof(reply), 1, stdout);
	fwrite(bytes, 1, length, stdout);
	fflush(stdout);
}

static void exec_command(const char *command, bool as_root, int output)
{
	if (dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) < 0 ||
	    dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0)
		err(127, "dup2");
	if (!as_root && (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY)))
		err(127, "setuid");
	execl("/bin/sh", "sh", "-c", command, NULL);
	err(127, "sh");
}

/* Output goes to a file, so that a process left behind cannot hold up the reply. */
static unsigned int run_command(const char *command, bool as_root, char *output, size_t *length)
{
	int file = memfd_create("output", MFD_CLOEXEC), status;
	pid_t child = fork();
	ssize_t got;

	if (file < 0 || child < 0)
		err(1, "cannot start a command");
	if (!child)
		exec_command(command, as_root, file);
	waitpid(child, &status, 0);
	got = pread(file, output, COMMAND_OUTPUT_MAX, 0);
	*length = got < 0 ? 0 : got;
	close(file);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(void)
{
	int referee = open(REFEREE_DEVICE, O_RDWR | O_CLOEXEC);
	static char output[COMMAND_OUTPUT_MAX];
	struct request request;

	if (referee < 0)
		err(1, REFEREE_DEVICE);
	send_reply(0, "", 0);
	while (fread(&request, sizeof(request), 1, stdin)) {
		char *body = calloc(1, request.length + 1);
		size_t length = request.length;
		unsigned int status;

		if (!body || fread(body, 1, length, stdin) != length)
			errx(1, "a request is cut short");
		/* The limit covers no waiting for the host, whose speed must not matter. */
		ioctl(referee, REFEREE_LIMIT, (unsigned long)request.limit);
		if (request.kind == REQUEST_REPLAY)
			status = ioctl(referee, REFEREE_PLAY, body) ? errno : 0;
		else
			status = run_command(body, request.kind == REQUEST_ROOT_COMMAND, output,
					     &length);
		ioctl(referee, REFEREE_LIMIT, 0UL);
		send_reply(status, request.kind == REQUEST_REPLAY ? body : output, length);
		free(body);
	}
	return 0;
}
