// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "frame.h"

#define HEADER_SIZE offsetof(struct frame, bytes)

/* Waits even if @fd is non-blocking, as an inherited one may be. */
bool write_all(int fd, const void *data, size_t length)
{
	while (length) {
		ssize_t done = write(fd, data, length);

		if (done >= 0) {
			data += done;
			length -= done;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return false;
		}
	}
	return true;
}

static bool read_all(int fd, void *data, size_t length)
{
	while (length) {
		ssize_t done = read(fd, data, length);

		if (done > 0) {
			data += done;
			length -= done;
		} else if (!done || errno != EINTR) {
			return false;
		}
	}
	return true;
}

bool send_frame(int line, struct frame *frame, enum frame_type type, size_t length)
{
	frame->type = type;
	frame->length = length;
	return write_all(line, frame, HEADER_SIZE + length);
}

/* Fails when the other end has gone, or sends nonsense. */
bool receive_frame(int line, struct frame *frame)
{
	return read_all(line, frame, HEADER_SIZE) && frame->length <= sizeof(frame->bytes) &&
	       read_all(line, frame->bytes, frame->length);
}
