// SPDX-License-Identifier: GPL-2.0
/*
 * relay-host OUTCOME LOG SECONDS MACHINE...
 *
 * Runs MACHINE with the guest's line as descriptor 3 and its own output added
 * to LOG, and kills it once the guest's command has ended, or after SECONDS
 * (0 is for ever). The file OUTCOME gets the command's status, or else
 * "unbooted", "stopped" or "timeout". MACHINE never outlives this program.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <stdnoreturn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "frame.h"

#define MACHINE_LINE	3
#define BOOT_SECONDS	180
#define QUIT_KEY	CTRL(']')

static int line, outcome_file;
static pid_t machine;
static struct termios saved_modes;
static atomic_bool terminal_is_raw;

/* Safe in a signal handler, as is finish(). */
static void clean_up(void)
{
	/* User-Mode Linux is a whole group of processes. */
	kill(-machine, SIGKILL);
	kill(machine, SIGKILL);
	waitpid(machine, NULL, 0);
	if (terminal_is_raw)
		tcsetattr(STDIN_FILENO, TCSANOW, &saved_modes);
}

static noreturn void finish(const char *outcome)
{
	clean_up();
	_exit(!write_all(outcome_file, outcome, strlen(outcome)));
}

static void on_alarm(int number)
{
	(void)number;
	finish("timeout");
}

static void on_fatal_signal(int number)
{
	clean_up();
	signal(number, SIG_DFL);
	raise(number);
}

/* Its only job is to interrupt the input thread's poll. */
static void on_resize(int number)
{
	(void)number;
}

static void catch_signals(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM };
	sigset_t resize;

	for (size_t i = 0; i < sizeof(fatal) / sizeof(*fatal); i++)
		signal(fatal[i], on_fatal_signal);
	signal(SIGALRM, on_alarm);
	signal(SIGWINCH, on_resize);
	sigemptyset(&resize);
	sigaddset(&resize, SIGWINCH);
	sigprocmask(SIG_SETMASK, &resize, NULL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static void start_machine(const char *log, char **command)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		err(1, "socketpair");
	machine = fork();
	if (machine < 0)
		err(1, "fork");
	if (machine) {
		line = ends[0];
		close(ends[1]);
		return;
	}

	setsid();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (!freopen("/dev/null", "r", stdin) || !freopen(log, "a", stdout))
		err(1, "%s", log);
	dup2(STDOUT_FILENO, STDERR_FILENO);
	dup2(ends[1], MACHINE_LINE);
	closefrom(MACHINE_LINE + 1);
	execvp(command[0], command);
	err(1, "%s", command[0]);
}

/* A background job that reads its terminal is stopped, so it gets no input. */
static bool in_background(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

static void *send_input(void *unused)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	struct frame frame;
	sigset_t blocked;

	/* With this blocked, a send to a dead machine fails and the main thread reports it. */
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &blocked, NULL);

	while (!in_background()) {
		ssize_t length;

		if (ppoll(&input, 1, NULL, &blocked) < 0) {
			if (terminal_is_raw && !ioctl(STDIN_FILENO, TIOCGWINSZ, &frame.window))
				send_frame(line, &frame, FRAME_RESIZE, sizeof(frame.window));
			continue;
		}
		length = read(STDIN_FILENO, frame.bytes, sizeof(frame.bytes));
		if (length < 0 && errno == EAGAIN)
			continue;
		if (terminal_is_raw && length == 1 && frame.bytes[0] == QUIT_KEY)
			kill(getpid(), SIGINT);
		if (length <= 0 || !send_frame(line, &frame, FRAME_STDIN, length))
			break;
	}
	send_frame(line, &frame, FRAME_STDIN, 0);
	return unused;
}

static bool same_file(int one, int other)
{
	struct stat a, b;

	return !fstat(one, &a) && !fstat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void start_command(void)
{
	struct frame frame = { .start.merged = same_file(STDOUT_FILENO, STDERR_FILENO) };
	pthread_t thread;

	if (isatty(STDOUT_FILENO) && !in_background() && !tcgetattr(STDIN_FILENO, &saved_modes)) {
		struct termios raw = saved_modes;

		frame.start.terminal = true;
		ioctl(STDIN_FILENO, TIOCGWINSZ, &frame.start.window);
		cfmakeraw(&raw);
		terminal_is_raw = true;
		tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
	}
	send_frame(line, &frame, FRAME_START, sizeof(frame.start));
	if (pthread_create(&thread, NULL, send_input, NULL))
		finish("unbooted");
}

static bool wait_for_boot(void)
{
	struct pollfd guest = { .fd = line, .events = POLLIN };
	struct frame frame;

	return poll(&guest, 1, BOOT_SECONDS * 1000) > 0 && receive_frame(line, &frame) &&
	       frame.type == FRAME_READY;
}

static void deliver(int fd, const struct frame *frame)
{
	if (write_all(fd, frame->bytes, frame->length))
		return;
	warn("cannot write the command's output");
	clean_up();
	exit(1);
}

int main(int argc, char **argv)
{
	struct frame frame;
	char status[16];

	if (argc < 5)
		errx(1, "usage: relay-host OUTCOME LOG SECONDS MACHINE...");
	outcome_file = creat(argv[1], 0644);
	if (outcome_file < 0)
		err(1, "%s", argv[1]);

	start_machine(argv[2], argv + 4);
	catch_signals();
	alarm(strtoul(argv[3], NULL, 10));
	if (!wait_for_boot())
		finish("unbooted");
	start_command();

	while (receive_frame(line, &frame)) {
		if (frame.type == FRAME_EXIT) {
			snprintf(status, sizeof(status), "%d", frame.status);
			finish(status);
		}
		deliver(frame.type == FRAME_STDOUT ? STDOUT_FILENO : STDERR_FILENO, &frame);
	}
	finish("stopped");
}
