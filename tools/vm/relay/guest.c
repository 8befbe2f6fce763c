// SPDX-License-Identifier: GPL-2.0
/*
 * relay-guest LINE COMMAND...
 *
 * The guest's process 1. Runs COMMAND on pipes or a terminal, as the host asks,
 * and relays its streams and its status over the device LINE.
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "frame.h"

/* The most that a pipe holds. A process left behind could write for ever. */
#define TAIL_BYTES (1024 * 1024)

static int line;
static struct start start;

/* Our ends of the command's streams, by its descriptors; -1 if unused. */
static int streams[3] = { -1, -1, -1 };

static void open_line(const char *path)
{
	struct termios modes;

	line = open(path, O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (line < 0)
		err(1, "%s", path);
	if (!tcgetattr(line, &modes)) {
		cfmakeraw(&modes);
		tcsetattr(line, TCSANOW, &modes);
	}
}

/* Returns the command's end of a new pipe for its descriptor @fd. */
static int make_pipe(int fd)
{
	int ours = fd == STDIN_FILENO;
	int ends[2];

	if (pipe(ends))
		err(1, "pipe");
	streams[fd] = ends[ours];
	return ends[!ours];
}

static void make_streams(int theirs[3])
{
	if (start.terminal) {
		if (openpty(&streams[STDIN_FILENO], &theirs[STDIN_FILENO], NULL, NULL,
			    &start.window))
			err(1, "openpty");
		streams[STDOUT_FILENO] = dup(streams[STDIN_FILENO]);
		theirs[STDOUT_FILENO] = dup(theirs[STDIN_FILENO]);
	} else {
		theirs[STDIN_FILENO] = make_pipe(STDIN_FILENO);
		theirs[STDOUT_FILENO] = make_pipe(STDOUT_FILENO);
	}
	theirs[STDERR_FILENO] = start.merged ? dup(theirs[STDOUT_FILENO]) :
					       make_pipe(STDERR_FILENO);
}

static pid_t start_command(char **command)
{
	int theirs[3];
	sigset_t none;
	pid_t child;

	make_streams(theirs);
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (child) {
		for (int fd = 0; fd < 3; fd++)
			close(theirs[fd]);
		return child;
	}

	for (int fd = 0; fd < 3; fd++)
		dup2(theirs[fd], fd);
	closefrom(3);
	setsid();
	if (start.terminal)
		ioctl(STDIN_FILENO, TIOCSCTTY, 0);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execv(command[0], command);
	err(127, "%s", command[0]);
}

/* Input that the command has stopped reading is dropped: process 1 gets no SIGPIPE. */
static void *receive_input(void *unused)
{
	struct frame frame;

	while (receive_frame(line, &frame) && frame.length) {
		if (frame.type == FRAME_RESIZE)
			ioctl(streams[STDIN_FILENO], TIOCSWINSZ, &frame.window);
		else
			write_all(streams[STDIN_FILENO], frame.bytes, frame.length);
	}
	close(streams[STDIN_FILENO]);
	return unused;
}

/* Sends what is waiting on the command's descriptor @fd, and returns its length. */
static size_t forward(int fd)
{
	struct frame frame;
	ssize_t length = read(streams[fd], frame.bytes, sizeof(frame.bytes));

	if (length <= 0) {
		streams[fd] = -1;
		return 0;
	}
	send_frame(line, &frame, fd == STDOUT_FILENO ? FRAME_STDOUT : FRAME_STDERR, length);
	return length;
}

static void forward_tail(int fd)
{
	fcntl(streams[fd], F_SETFL, O_NONBLOCK);
	for (size_t sent = 0; streams[fd] >= 0 && sent < TAIL_BYTES;)
		sent += forward(fd);
}

/* Reaps orphans too. */
static bool has_ended(pid_t command, int deaths, int *status)
{
	struct signalfd_siginfo death;
	pid_t pid;

	if (read(deaths, &death, sizeof(death)) < 0)
		err(1, "signalfd");
	do {
		pid = waitpid(-1, status, WNOHANG);
	} while (pid > 0 && pid != command);
	return pid == command;
}

static int forward_until_exit(pid_t command, int deaths)
{
	int status;

	for (;;) {
		struct pollfd events[] = {
			{ .fd = deaths, .events = POLLIN },
			[STDOUT_FILENO] = { .fd = streams[STDOUT_FILENO], .events = POLLIN },
			[STDERR_FILENO] = { .fd = streams[STDERR_FILENO], .events = POLLIN },
		};

		poll(events, 3, -1);
		for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
			if (events[fd].revents)
				forward(fd);
		if (events[0].revents && has_ended(command, deaths, &status))
			break;
	}
	forward_tail(STDOUT_FILENO);
	forward_tail(STDERR_FILENO);
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
	struct frame frame;
	sigset_t sigchld;
	pthread_t thread;
	pid_t command;
	int deaths;

	if (argc < 3)
		errx(1, "usage: relay-guest LINE COMMAND...");
	open_line(argv[1]);
	if (!send_frame(line, &frame, FRAME_READY, 0) || !receive_frame(line, &frame))
		errx(1, "the host does not answer");
	start = frame.start;

	sigemptyset(&sigchld);
	sigaddset(&sigchld, SIGCHLD);
	sigprocmask(SIG_BLOCK, &sigchld, NULL);
	deaths = signalfd(-1, &sigchld, 0);
	command = start_command(argv + 2);
	if (deaths < 0 || pthread_create(&thread, NULL, receive_input, NULL))
		errx(1, "cannot watch the command");

	frame.status = forward_until_exit(command, deaths);
	sync();
	send_frame(line, &frame, FRAME_EXIT, sizeof(frame.status));

	/* The host stops the machine when it has everything. */
	for (;;)
		pause();
}
