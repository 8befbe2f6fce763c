// SPDX-License-Identifier: GPL-2.0
/*
 * The ioctls that read and write a block's bytes, following its chain if it has one.
 *
 * The block must stay in place during the copy, so the heap is entered, and then no page may be
 * faulted in. The copy runs with faults turned off, as write() does on a locked page. If it stops
 * short, the buffer is faulted in with the heap left, and the copy goes on from where it stopped.
 */
#include <linux/pagemap.h>
#include <linux/sched/signal.h>

#include "ioctl.h"

struct transfer {
	/* The part of the request that is still to be done. */
	struct kheap_io io;
	bool write;
	/* The buffer is known to be bad. */
	bool bad_buffer;
	void *memory;
	/* During a walk along the block's pieces: the bytes that are still to be passed over. */
	u64 skip;
};

/* Returns how many bytes were copied. */
static size_t copy_resident(const struct transfer *transfer, void *bytes, size_t size)
{
	void __user *buffer = u64_to_user_ptr(transfer->io.buffer);
	size_t left;

	pagefault_disable();
	left = transfer->write ? __copy_from_user_inatomic(bytes, buffer, size) :
				 __copy_to_user_inatomic(buffer, bytes, size);
	pagefault_enable();
	return size - left;
}

static bool copy_piece(const struct kheap_extent *piece, void *context)
{
	struct transfer *transfer = context;
	struct kheap_io *io = &transfer->io;
	u64 done = min(transfer->skip, piece->size);

	transfer->skip -= done;
	while (done < piece->size && io->length) {
		size_t step = min3(piece->size - done, io->length, (u64)KHEAP_BYTES_PER_YIELD);
		void *bytes = transfer->memory + piece->offset + done;
		size_t copied = copy_resident(transfer, bytes, step);

		io->buffer += copied;
		io->offset += copied;
		io->length -= copied;
		if (copied < step)
			return false;
		done += step;
		cond_resched();
	}
	return io->length;
}

/* Copy as much as can be copied without a fault. */
static int copy_some(struct kheap *heap, struct transfer *transfer)
{
	const struct kheap_io *io = &transfer->io;
	struct kheap_request block = {};
	struct kheap_entry *entry;
	int err = kheap_entry_find(&heap->handles, io->handle, &entry);

	if (!err) {
		block.offset = entry->offset;
		err = kheap_block_find(heap, &block);
	}
	if (err)
		return kheap_count_failure(heap, &block, err);
	if (io->offset > block.size || io->length > block.size - io->offset)
		return -ERANGE;
	if (transfer->bad_buffer)
		return -EFAULT;
	transfer->skip = io->offset;
	kheap_block_pieces(heap, &block, copy_piece, transfer);
	return 0;
}

/* Returns whether any of what is left of the buffer is bad. */
static bool fault_in(const struct transfer *transfer)
{
	char __user *buffer = u64_to_user_ptr(transfer->io.buffer);

	return transfer->write ? fault_in_readable(buffer, transfer->io.length) :
				 fault_in_safe_writeable(buffer, transfer->io.length);
}

static long read_or_write(struct kheap *heap, const void __user *arg, bool write)
{
	struct transfer transfer = { .write = write, .memory = heap->range.memory };
	const struct kheap_io *io = &transfer.io;
	int err = kheap_copy_in(&transfer.io, arg, sizeof(transfer.io));

	if (err)
		return err;
	if (!transfer.memory)
		return -ENXIO;
	/* A buffer that is bad part of the way must not leave the block half written. */
	transfer.bad_buffer = !access_ok(u64_to_user_ptr(io->buffer), io->length) ||
			      (write && io->length <= heap->range.size && fault_in(&transfer));
	for (;;) {
		err = kheap_call(heap, copy_some(heap, &transfer));
		if (err || !io->length)
			return err;
		if (fatal_signal_pending(current))
			return -EINTR;
		transfer.bad_buffer = fault_in(&transfer);
	}
}

long kheap_ioctl_read(struct kheap_file *file, void __user *arg)
{
	return read_or_write(file->heap, arg, false);
}

long kheap_ioctl_write(struct kheap_file *file, void __user *arg)
{
	return read_or_write(file->heap, arg, true);
}
