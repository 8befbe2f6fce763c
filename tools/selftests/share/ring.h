/* SPDX-License-Identifier: GPL-2.0 */
/* Just enough of io_uring to pin a buffer, and to read or write it later. */
#ifndef KHEAP_SELFTEST_RING_H
#define KHEAP_SELFTEST_RING_H

#include <errno.h>
#include <linux/io_uring.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

struct ring {
	int fd;
	struct io_uring_params params;
	struct iovec buffer;
};

/* -EOPNOTSUPP if there is no io_uring, and on Linux 6.1, where it takes no device's memory. */
static inline int ring_pin(struct ring *ring, void *buffer, size_t size)
{
	int err;

	*ring = (struct ring){ .buffer = { buffer, size } };
	ring->fd = syscall(SYS_io_uring_setup, 1, &ring->params);
	if (ring->fd < 0)
		return -EOPNOTSUPP;
	if (!syscall(SYS_io_uring_register, ring->fd, IORING_REGISTER_BUFFERS, &ring->buffer, 1))
		return 0;
	err = -errno;
	close(ring->fd);
	return err;
}

/* Closing the ring would unpin too, but in the background. */
static inline void ring_unpin(struct ring *ring)
{
	syscall(SYS_io_uring_register, ring->fd, IORING_UNREGISTER_BUFFERS, NULL, 0);
	close(ring->fd);
}

/* Do IORING_OP_READ_FIXED or WRITE_FIXED on the buffer's first @size bytes; returns its result. */
static inline int ring_transfer(struct ring *ring, int opcode, int fd, unsigned int size)
{
	const struct io_uring_params *params = &ring->params;
	size_t length = params->cq_off.cqes + params->cq_entries * sizeof(struct io_uring_cqe);
	void *queues = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
	struct io_uring_sqe *entry = mmap(NULL, sizeof(*entry), PROT_READ | PROT_WRITE, MAP_SHARED,
					  ring->fd, IORING_OFF_SQES);
	struct io_uring_cqe *results = queues + params->cq_off.cqes;
	uint32_t *submitted = queues + params->sq_off.tail, *seen = queues + params->cq_off.head;
	int result = -EIO;

	if (queues == MAP_FAILED || entry == MAP_FAILED)
		return -errno;
	*entry = (struct io_uring_sqe){
		.opcode = opcode, .fd = fd, .addr = (uintptr_t)ring->buffer.iov_base, .len = size,
	};
	++*submitted;
	if (syscall(SYS_io_uring_enter, ring->fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1)
		result = results[(*seen)++ % params->cq_entries].res;
	munmap(entry, sizeof(*entry));
	munmap(queues, length);
	return result;
}

#endif
