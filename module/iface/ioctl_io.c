// SPDX-License-Identifier: GPL-2.0
/* The ioctls that read and write a block's bytes, following its chain if it has one. */
#include <linux/pagemap.h>
#include <linux/uaccess.h>

#include "heap/block.h"
#include "heap/handle.h"
#include "iface.h"

struct transfer {
	void *memory;
	char __user *buffer;
	/* Bytes of the block to pass over, and then to copy. */
	u64 skip;
	u64 left;
	bool write;
};

static bool copy_piece(const struct kheap_extent *piece, void *context)
{
	struct transfer *transfer = context;
	u64 done = min(transfer->skip, piece->size);

	transfer->skip -= done;
	while (done < piece->size && transfer->left) {
		size_t step = min3(piece->size - done, transfer->left, (u64)KHEAP_BYTES_PER_YIELD);
		void *bytes = transfer->memory + piece->offset + done;

		if (transfer->write ? copy_from_user(bytes, transfer->buffer, step) :
				      copy_to_user(transfer->buffer, bytes, step))
			return false;
		transfer->buffer += step;
		transfer->left -= step;
		done += step;
		cond_resched();
	}
	return transfer->left;
}

static int transfer(struct kheap *heap, const struct kheap_io *io, bool write)
{
	struct kheap_block block = { .handle = io->handle };
	struct transfer transfer = {
		.memory = heap->range.memory,
		.buffer = u64_to_user_ptr(io->buffer),
		.skip = io->offset,
		.left = io->length,
		.write = write,
	};
	int err = kheap_handle_locate(heap, &block);

	if (err)
		return err;
	if (io->offset > block.size || io->length > block.size - io->offset)
		return -ERANGE;
	/* A buffer that is bad part of the way must not leave the block half written. */
	if (write && fault_in_readable(transfer.buffer, io->length))
		return -EFAULT;
	kheap_block_pieces(heap, &(struct kheap_request){ block.offset, .granted = block.granted },
			   copy_piece, &transfer);
	return transfer.left ? -EFAULT : 0;
}

static long read_or_write(struct kheap *heap, const void __user *arg, bool write)
{
	struct kheap_io io;
	int err;

	if (copy_from_user(&io, arg, sizeof(io)))
		return -EFAULT;
	if (!heap->range.memory)
		return -ENXIO;
	err = kheap_enter(heap);
	if (err)
		return err;
	err = transfer(heap, &io, write);
	kheap_leave(heap);
	return err;
}

long kheap_ioctl_read(struct kheap *heap, void __user *arg)
{
	return read_or_write(heap, arg, false);
}

long kheap_ioctl_write(struct kheap *heap, void __user *arg)
{
	return read_or_write(heap, arg, true);
}
