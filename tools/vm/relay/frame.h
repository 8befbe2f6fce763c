/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The relay carries a command's three streams and its status between host and
 * guest over one serial line, which by itself has no end of file and no way to
 * tell output from errors.
 *
 *	guest: READY         STDOUT and STDERR ...        EXIT
 *	host:         START  STDIN and RESIZE ...
 *
 * Each end serves each direction from a thread of its own, so a command that
 * does not read its input can still write. Both ends have one byte order.
 */
#ifndef RELAY_FRAME_H
#define RELAY_FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/ioctl.h>

enum frame_type {
	FRAME_READY,
	FRAME_START,	/* start */
	FRAME_STDIN,	/* bytes; none at the end of the input */
	FRAME_RESIZE,	/* window */
	FRAME_STDOUT,	/* bytes */
	FRAME_STDERR,	/* bytes */
	FRAME_EXIT,	/* status, as a shell reports it */
};

struct start {
	bool terminal;	/* input and output are a terminal */
	bool merged;	/* output and errors go to one file, so their order matters */
	struct winsize window;
};

struct frame {
	enum frame_type type;
	unsigned int length;
	union {
		char bytes[32768];
		struct start start;
		struct winsize window;
		int status;
	};
};

bool write_all(int fd, const void *data, size_t length);
bool send_frame(int line, struct frame *frame, enum frame_type type, size_t length);
bool receive_frame(int line, struct frame *frame);

#endif
