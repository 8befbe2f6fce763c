/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Given for lab 7: the interface of /dev/tinyheap, for the module and for programs.
 *
 * A block is named by its offset in the region. It belongs to the open file that
 * allocated it: no other file can reach it, and it is freed when that file is closed.
 *
 * Each call returns 0, or fails with an errno and leaves every block allocated or free
 * as it was. Any call fails with EFAULT if it is given a bad pointer, and any other
 * command fails with ENOTTY.
 *
 * Every field has 64 bits, so the structures are the same for 32-bit programs.
 */
#ifndef LAB_TINYHEAP_H
#define LAB_TINYHEAP_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* The region has 2^order pages, where order is the module's parameter. */
#define TINYHEAP_ORDER_DEFAULT	4
#define TINYHEAP_ORDER_MAX	8

struct tinyheap_alloc {
	__u64 size;	/* in: the bytes wanted */
	__u64 block;	/* out: the new block */
};

struct tinyheap_io {
	__u64 block;
	__u64 start;	/* the first byte, counted from the start of the block */
	__u64 length;
	__u64 buffer;	/* the address of the program's own bytes */
};

#define TINYHEAP_MAGIC 0xD8

/*
 * The new block's bytes are all zero. EINVAL if the size is 0; ENOSPC if no hole is
 * large enough; ENOMEM if the kernel has no memory for the block's record.
 */
#define TINYHEAP_ALLOC	_IOWR(TINYHEAP_MAGIC, 0, struct tinyheap_alloc)

/* The argument points to the block's name. ENOENT if this file has no such block. */
#define TINYHEAP_FREE	_IOW(TINYHEAP_MAGIC, 1, __u64)

/* ENOENT as above; ERANGE if start + length is more than the size that was asked for. */
#define TINYHEAP_READ	_IOW(TINYHEAP_MAGIC, 2, struct tinyheap_io)
#define TINYHEAP_WRITE	_IOW(TINYHEAP_MAGIC, 3, struct tinyheap_io)

#endif /* LAB_TINYHEAP_H */
